//! The joint law of one state's values on a grid, under a fixed or an ε-greedy policy.
//!
//! At its own updates, action a has a known law gₐ. At the visits of the state the row is taken to have the density
//!
//! ```text
//! p(q) ∝ Πₐ fₐ(qₐ) · exp(β z(max q)),
//! ```
//!
//! where z is the standardised maximum, bounded by tanh. Each fₐ is such that a has the law gₐ when it is played. β is
//! such that the sum of the products qₐ q_b is stationary, which holds exactly in a bandit. Under a fixed policy fₐ = gₐ
//! and β = 0.

use super::mixture::{Component, Mixture};

/// With these, the mean of a maximum of normal values is right to about 0.2%.
const CELLS: usize = 32;
/// The fₐ are adjusted until the laws at the updates differ from the gₐ by this much probability.
const FIT_TOLERANCE: f64 = 2e-4;
/// About ten are needed at ε = 0.3.
const MAX_FIT_STEPS: usize = 60;
/// The finite difference for the derivative by β.
const COUPLING_STEP: f64 = 0.2;
/// Where a row's laws leave β without a solution, it stops at these bounds. Bandits stay well inside them.
const MIN_COUPLING: f64 = -2.0;
const MAX_COUPLING: f64 = 4.0;
/// If one action is nearly always greedy, β has nearly no effect. This share of the variance then keeps it near 0.
const COUPLING_RIDGE: f64 = 1e-4;
/// Keeps quotients finite in cells that an action never reaches.
const NEVER: f64 = 1e-30;

type ByCell = [f64; CELLS];

/// The probability of playing an action.
#[derive(Clone, Copy)]
pub(super) struct Play {
    pub if_greedy: f64,
    pub otherwise: f64,
}

/// One action's values on the grid.
#[derive(Clone)]
struct Action {
    /// gₐ.
    at_updates: ByCell,
    /// The mean of gₐ within each cell.
    positions: ByCell,
    /// The variance of gₐ that the cells hide.
    hidden_variance: f64,
    /// fₐ.
    factor: ByCell,
    /// The probability under fₐ of being below the middle of each cell.
    below: ByCell,
    /// The probability under p of being in each cell, and greedy.
    greedy: ByCell,
    /// The same, and not greedy.
    not_greedy: ByCell,
}

#[derive(Clone)]
pub(super) struct Grid {
    edges: [f64; CELLS + 1],
    actions: Vec<Action>,
    /// z, by cell.
    scores: ByCell,
    /// β.
    pub coupling: f64,
}

impl Grid {
    /// For independent actions, each of which has a mean plus a centred law.
    pub fn new(laws: &[(f64, Mixture)]) -> Self {
        // Every action has a say in where the cells are, so that narrow and wide laws are both resolved.
        let mut knots = Vec::with_capacity(laws.len() * (CELLS + 1));
        for (mean, law) in laws {
            knots.extend(law.knots(CELLS + 1).map(|knot| mean + knot));
        }
        knots.sort_by(f64::total_cmp);
        let edges = std::array::from_fn(|edge| knots[edge * (knots.len() - 1) / CELLS]);

        let actions = laws.iter().map(|(mean, law)| Action::new(*mean, law, &edges)).collect();
        let mut grid = Self { edges, actions, scores: [0.0; CELLS], coupling: 0.0 };
        grid.find_greedy();
        grid
    }

    /// Fits the fₐ to an ε-greedy policy, and takes one Newton step in β from the `coupling` given.
    pub fn with_epsilon_greedy(mut self, play: Play, coupling: f64) -> Self {
        let (mean, variance) = self.maximum();
        for (cell, score) in self.scores.iter_mut().enumerate() {
            let middle = (self.edges[cell] + self.edges[cell + 1]) / 2.0;
            *score = 2.0 * ((middle - mean) / variance.sqrt() / 2.0).tanh();
        }
        self.coupling = coupling;
        self.fit(play);
        let mut other = self.clone();
        other.coupling += COUPLING_STEP;
        other.fit(play);

        let drift = self.drift_of_products(play);
        let descent = ((drift - other.drift_of_products(play)) / COUPLING_STEP).max(0.0);
        let ridge = COUPLING_RIDGE * variance;
        let step = (drift - ridge * coupling) / (descent + ridge);
        self.coupling = (coupling + step.clamp(-1.0, 1.0)).clamp(MIN_COUPLING, MAX_COUPLING);
        self.fit(play);
        self
    }

    /// Scales each fₐ by the ratio of gₐ to the law that a has when it is played.
    fn fit(&mut self, play: Play) {
        let weights = self.weights();
        for _ in 0..MAX_FIT_STEPS {
            self.find_greedy_with(&weights);
            let mut misfit: f64 = 0.0;
            for action in &self.actions {
                let played = action.when_played(play);
                let distance = played.iter().zip(&action.at_updates).map(|(a, b)| (a - b).abs());
                misfit = misfit.max(distance.sum());
            }
            if misfit < FIT_TOLERANCE {
                return;
            }
            for action in &mut self.actions {
                let played = action.when_played(play);
                for cell in 0..CELLS {
                    // The power ¾ damps the step, because all actions take theirs at once.
                    let root = ((action.at_updates[cell] + NEVER) / (played[cell] + NEVER)).sqrt();
                    action.factor[cell] *= root * root.sqrt();
                }
                normalise(&mut action.factor);
            }
        }
        self.find_greedy_with(&weights);
    }

    /// exp(β z), by cell.
    fn weights(&self) -> ByCell {
        self.scores.map(|score| (self.coupling * score).exp())
    }

    fn find_greedy(&mut self) {
        self.find_greedy_with(&[1.0; CELLS]);
    }

    /// Computes the probabilities under p from the fₐ.
    fn find_greedy_with(&mut self, weights: &ByCell) {
        // P(max q ≤ x) = Πₐ Fₐ(x). Within a cell, the actions share the maximum in proportion to fₐ/Fₐ.
        let mut all_below = [1.0; CELLS];
        let mut hazards = [NEVER; CELLS];
        for action in &mut self.actions {
            let mut cumulative = 0.0;
            for cell in 0..CELLS {
                action.below[cell] = cumulative + action.factor[cell] / 2.0 + NEVER;
                cumulative += action.factor[cell];
                all_below[cell] *= cumulative;
            }
            for cell in 0..CELLS {
                action.greedy[cell] = action.factor[cell] / action.below[cell];
                hazards[cell] += action.greedy[cell];
            }
        }
        let mut maximum: ByCell = std::array::from_fn(|cell| {
            let before = if cell == 0 { 0.0 } else { all_below[cell - 1] };
            (all_below[cell] - before) * weights[cell]
        });
        normalise(&mut maximum);

        for action in &mut self.actions {
            let mut others = [0.0; CELLS];
            for cell in 0..CELLS {
                action.greedy[cell] *= maximum[cell] / hazards[cell];
                others[cell] = (maximum[cell] - action.greedy[cell]).max(0.0) / action.below[cell];
            }
            // If another action is greedy, this one has the law fₐ below the maximum.
            let mut above = 0.0;
            for cell in (0..CELLS).rev() {
                action.not_greedy[cell] = action.factor[cell] * (above + others[cell] / 2.0);
                above += others[cell];
            }
        }
    }

    /// −Σ_{a ≠ b} E[πₐ dₐ d_b] is the drift of the sum of the products, where d is the row less its means at the updates.
    /// This is that sum without the sign. It falls as β grows.
    fn drift_of_products(&self, play: Play) -> f64 {
        let mut centres = Vec::with_capacity(self.actions.len());
        // E[d_b | q_b is below the middle of the cell], and its sums over the actions.
        let mut means_below = Vec::with_capacity(self.actions.len());
        let mut sums = [0.0; CELLS];
        let mut sums_of_squares = [0.0; CELLS];
        for action in &self.actions {
            let centre = dot(&action.when_played(play), &action.positions);
            let mut means = [0.0; CELLS];
            let mut cumulative = 0.0;
            for cell in 0..CELLS {
                let term = action.factor[cell] * (action.positions[cell] - centre);
                means[cell] = (cumulative + term / 2.0) / action.below[cell];
                cumulative += term;
                sums[cell] += means[cell];
                sums_of_squares[cell] += means[cell].powi(2);
            }
            centres.push(centre);
            means_below.push(means);
        }

        let mut total = 0.0;
        for ((action, centre), means) in self.actions.iter().zip(centres).zip(means_below) {
            for cell in 0..CELLS {
                let own = action.positions[cell] - centre;
                let others = sums[cell] - means[cell];
                let among_others = others * others - (sums_of_squares[cell] - means[cell].powi(2));
                total += action.greedy[cell]
                    * ((play.if_greedy + play.otherwise) * own * others
                        + play.otherwise * among_others);
            }
        }
        total
    }

    /// The law of max q, with one component for each action and cell.
    pub fn components_of_maximum(&self) -> Vec<Component> {
        let mut hazards = [0.0; CELLS];
        for action in &self.actions {
            for cell in 0..CELLS {
                hazards[cell] += action.factor[cell] / action.below[cell];
            }
        }
        let mut components = Vec::with_capacity(self.actions.len() * CELLS);
        for action in &self.actions {
            for cell in 0..CELLS {
                // Within a cell, the chance of beating the others grows by the factor 1 + Σ f/F. That moves the mean
                // by a twelfth of the cell for each unit, and by half of it at most.
                let others = hazards[cell] - action.factor[cell] / action.below[cell];
                let width = self.edges[cell + 1] - self.edges[cell];
                components.push(Component {
                    weight: action.greedy[cell],
                    mean: action.positions[cell] + width * (others / 12.0).min(0.5),
                    variance: action.hidden_variance,
                });
            }
        }
        components
    }

    /// The mean and the variance of max q.
    pub fn maximum(&self) -> (f64, f64) {
        let components = self.components_of_maximum();
        let mean: f64 = components.iter().map(|c| c.weight * c.mean).sum();
        let variance = components.iter().map(|c| c.weight * ((c.mean - mean).powi(2) + c.variance));
        (mean, variance.sum())
    }

    pub fn probability_greedy(&self, action: usize) -> f64 {
        self.actions[action].greedy.iter().sum()
    }

    /// E[qₐ | a is played] − E[qₐ].
    pub fn selection_effect(&self, action: usize, play: Play) -> f64 {
        let action = &self.actions[action];
        let at_visits =
            dot(&action.greedy, &action.positions) + dot(&action.not_greedy, &action.positions);
        dot(&action.when_played(play), &action.positions) - at_visits
    }

    /// Pairs of x and Fₐ(x).
    pub fn distribution_of_factor(&self, action: usize) -> Vec<(f64, f64)> {
        let mut cumulative = 0.0;
        let mut pairs = Vec::with_capacity(CELLS);
        for (&edge, probability) in self.edges[1..].iter().zip(&self.actions[action].factor) {
            cumulative += probability;
            pairs.push((edge, cumulative));
        }
        pairs
    }

    /// exp(β z) for a row with this maximum.
    pub fn weight_at(&self, maximum: f64) -> f64 {
        let cell = self.edges[1..CELLS].partition_point(|&edge| edge < maximum);
        (self.coupling * self.scores[cell]).exp()
    }
}

impl Action {
    /// The first and the last cell also hold what lies beyond the edges.
    fn new(mean: f64, law: &Mixture, edges: &[f64; CELLS + 1]) -> Self {
        /// Below this probability, rounding spoils the mean within a cell.
        const LEAST_PROBABILITY: f64 = 1e-9;

        let mut moments = law.partial_moments(mean, &edges[1..CELLS]);
        moments.push([1.0, mean]);
        let mut at_updates = [0.0; CELLS];
        let mut positions = [0.0; CELLS];
        let mut hidden_variance = law.variance();
        let mut before = [0.0; 2];
        for (cell, moment) in moments.into_iter().enumerate() {
            at_updates[cell] = (moment[0] - before[0]).max(0.0);
            positions[cell] = if at_updates[cell] > LEAST_PROBABILITY {
                (moment[1] - before[1]) / at_updates[cell]
            } else {
                (edges[cell] + edges[cell + 1]) / 2.0
            };
            hidden_variance -= at_updates[cell] * (positions[cell] - mean).powi(2);
            before = moment;
        }
        Self {
            at_updates,
            positions,
            hidden_variance: hidden_variance.max(0.0),
            factor: at_updates,
            below: [0.0; CELLS],
            greedy: [0.0; CELLS],
            not_greedy: [0.0; CELLS],
        }
    }

    /// The action's law under p, given that it is played.
    fn when_played(&self, play: Play) -> ByCell {
        let mut law = std::array::from_fn(|cell| {
            play.if_greedy * self.greedy[cell] + play.otherwise * self.not_greedy[cell]
        });
        normalise(&mut law);
        law
    }
}

fn dot(a: &ByCell, b: &ByCell) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn normalise(probabilities: &mut ByCell) {
    let factor = probabilities.iter().sum::<f64>().recip();
    for probability in probabilities {
        *probability *= factor;
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn the_maximum_of_two_standard_normal_values_has_its_known_moments() {
        let law = (0.0, Mixture::normal(1.0));
        let grid = Grid::new(&[law.clone(), law]);
        let (mean, variance) = grid.maximum();
        assert!((mean * PI.sqrt() - 1.0).abs() < 0.005, "{mean}");
        assert!((variance / (1.0 - 1.0 / PI) - 1.0).abs() < 0.01, "{variance}");
        assert!((grid.probability_greedy(0) - 0.5).abs() < 1e-9);
    }
}
