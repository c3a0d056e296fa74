//! One state's values at the moments when the chain visits it, from the law of each at its own updates.

use super::LocalClosure;
use super::grid::{Grid, Play};
use super::iterate::RowLaw;
use super::mixture::Mixture;
use super::quadrature::{Column, ProductLaw};
use crate::td::policy::Behaviour;
use crate::td::{Properties, QDependence};

/// An action without noise gets this share of the largest variance in its state, so that exact ties can be resolved.
const LEAST_VARIANCE: f64 = 1e-12;

impl LocalClosure<'_> {
    /// The policy in a state, if it is ε-greedy and not uniform.
    pub(super) fn epsilon_greedy(&self, state: usize) -> Option<Play> {
        if self.problem.q_dependence() != QDependence::Jumps {
            return None;
        }
        let epsilon = self.problem.policy.epsilon()?;
        let otherwise = epsilon / self.problem.dynamics.row(state).len() as f64;
        Some(Play { if_greedy: 1.0 - epsilon + otherwise, otherwise })
    }

    /// The row that has exactly these values.
    pub(super) fn row_without_noise(&self, state: usize, values: &[f64]) -> RowLaw {
        let problem = self.problem;
        let first_entry = problem.dynamics.row(state).start;
        let slopes = problem.algorithm.method.slopes(first_entry, values, &problem.policy);
        let played = problem.probabilities(state, values);
        RowLaw {
            played_slopes: played
                .iter()
                .zip(&slopes)
                .map(|(played, slope)| played * slope)
                .collect(),
            value: problem.backup(state, values),
            variance: 0.0,
            table_correlation: 0.0,
            heavy_tailed: None,
            influence: slopes.iter().map(|slope| slope.abs()).collect(),
            slopes,
            played,
            selection_effects: vec![0.0; values.len()],
            coupling: 0.0,
        }
    }

    /// At its own updates, each value is its mean plus a noise of the given law. The noises of different actions are
    /// independent, and those of one action in different tables have the given correlation.
    pub(super) fn row_law(
        &self,
        state: usize,
        means: &[f64],
        noises: &[Mixture],
        table_correlations: &[f64],
        coupling: f64,
    ) -> RowLaw {
        let problem = self.problem;
        let mut row = self.row_without_noise(state, means);
        let largest = noises.iter().map(Mixture::variance).fold(0.0, f64::max);
        if largest < f64::MIN_POSITIVE / LEAST_VARIANCE {
            return row;
        }
        // The policy sees the mean of the tables. Differences from the best mean keep their digits if the noise is small.
        let tables = problem.algorithm.tables();
        let best = means.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let mut laws = Vec::with_capacity(means.len());
        let mut table_deviations = Vec::with_capacity(means.len());
        for action in 0..means.len() {
            let variance = noises[action].variance().max(LEAST_VARIANCE * largest);
            let shared = table_correlations[action] * variance;
            let of_mean = shared + (variance - shared) / tables as f64;
            laws.push((means[action] - best, noises[action].with_variance(of_mean)));
            table_deviations.push((variance - shared).sqrt());
        }

        let is_maximum = tables == 1 && problem.algorithm.method.is_maximum();
        let products = match (problem.q_dependence(), problem.policy.temperature()) {
            (QDependence::Smooth, Some(temperature)) => softmax_law(&laws, temperature, &mut row),
            (QDependence::None, _) if !is_maximum => vec![ProductLaw::independent(&laws)],
            _ => {
                let play = self.epsilon_greedy(state);
                let (grid, contenders) = law_on_grid(&laws, play, coupling, &mut row);
                if is_maximum {
                    let (mean, variance) = grid.maximum();
                    let law = Mixture::centred(grid.components_of_maximum());
                    row.value = best + mean;
                    row.variance = variance;
                    row.heavy_tailed = law.has_heavy_tails().then_some(law);
                    row.slopes.clone_from(&row.influence);
                    for (action, slope) in row.slopes.iter().enumerate() {
                        // The greedy action alone has a slope.
                        let if_greedy = play.map(|play| play.if_greedy);
                        row.played_slopes[action] = slope * if_greedy.unwrap_or(row.played[action]);
                    }
                    return row;
                }
                let mut product = ProductLaw::independent(&laws);
                for (index, &action) in contenders.iter().enumerate() {
                    product.columns[action] = Column::new(&grid.distribution_of_factor(index));
                }
                product.grid = Some(grid);
                vec![product]
            }
        };
        self.integrate(state, means, &table_deviations, &products, &mut row);
        if problem.q_dependence() == QDependence::None {
            row.influence = row.slopes.iter().map(|slope| slope.abs()).collect();
        }
        row
    }
}

/// The grid of the actions that can be greedy, and which those are. It writes the influence, and for an ε-greedy policy
/// all that depends on the policy.
fn law_on_grid(
    laws: &[(f64, Mixture)],
    play: Option<Play>,
    coupling: f64,
    row: &mut RowLaw,
) -> (Grid, Vec<usize>) {
    let mut least_maximum = f64::NEG_INFINITY;
    for (mean, law) in laws {
        least_maximum = least_maximum.max(mean + law.range().0);
    }
    let can_be_greedy =
        |&action: &usize| laws[action].0 + laws[action].1.range().1 >= least_maximum;
    let contenders: Vec<usize> = (0..laws.len()).filter(can_be_greedy).collect();
    let contending: Vec<_> = contenders.iter().map(|&action| laws[action].clone()).collect();
    let mut grid = Grid::new(&contending);

    if let Some(play) = play {
        if contenders.len() > 1 {
            grid = grid.with_epsilon_greedy(play, coupling);
        }
        row.coupling = grid.coupling;
        row.played.fill(play.otherwise);
        for (index, &action) in contenders.iter().enumerate() {
            row.played[action] +=
                (play.if_greedy - play.otherwise) * grid.probability_greedy(index);
            if contenders.len() > 1 {
                row.selection_effects[action] = grid.selection_effect(index, play);
            }
        }
    }
    row.influence.fill(0.0);
    for (index, &action) in contenders.iter().enumerate() {
        row.influence[action] = grid.probability_greedy(index);
    }
    (grid, contenders)
}

/// The row's law under softmax, as a mixture of product laws. It writes all that depends on the policy.
///
/// In a bandit the stationary density is exactly p(q) ∝ Π_b g_b(q_b) e^(−q_b/T) · Σₐ e^(qₐ/T): given that a is played,
/// qₐ has the law gₐ whatever the other values are, and an update of a keeps that law. Term a of the sum is the case
/// that a is played, and has a weight ∝ 1/E[e^(−qₐ/T)].
fn softmax_law(laws: &[(f64, Mixture)], temperature: f64, row: &mut RowLaw) -> Vec<ProductLaw> {
    /// An action that is played less often than this has no visible effect on v.
    const LEAST_PROBABILITY: f64 = 1e-5;

    let mut when_not_played = Vec::with_capacity(laws.len());
    let mut log_weights = Vec::with_capacity(laws.len());
    for (mean, law) in laws {
        let (weighted, log_mean) = law.exponentially_weighted(-1.0 / temperature);
        when_not_played.push((*mean, weighted));
        log_weights.push(mean / temperature - log_mean);
    }
    let largest = log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total: f64 = log_weights.iter().map(|weight| (weight - largest).exp()).sum();

    let none_played = ProductLaw::independent(&when_not_played);
    let mut products = Vec::new();
    for (action, (mean, law)) in laws.iter().enumerate() {
        let played = (log_weights[action] - largest).exp() / total;
        row.played[action] = played;
        row.influence[action] = played;
        row.selection_effects[action] = -(1.0 - played) * when_not_played[action].1.mean();
        if played > LEAST_PROBABILITY {
            let mut product = ProductLaw { weight: played, ..none_played.clone() };
            product.columns[action] = Column::of_law(*mean, law);
            products.push(product);
        }
    }
    products
}
