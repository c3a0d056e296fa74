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

#![expect(clippy::needless_range_loop, reason = "these loops read several arrays at the same bin")]

use super::mixture::{Component, Mixture};

/// With these, the mean of a maximum of normal values is right to about 0.2%.
const BINS: usize = 32;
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
/// Keeps quotients finite in bins that an action never reaches.
const NEVER: f64 = 1e-30;

type ByBin = [f64; BINS];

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
    at_updates: ByBin,
    /// The mean of gₐ within each bin.
    positions: ByBin,
    /// The variance of gₐ that the bins hide.
    hidden_variance: f64,
    /// fₐ.
    factor: ByBin,
    /// The probability under fₐ of being below the middle of each bin.
    below: ByBin,
    /// The probability under p of being in each bin, and greedy.
    greedy: ByBin,
    /// The same, and not greedy.
    not_greedy: ByBin,
}

#[derive(Clone)]
pub(super) struct Grid {
    edges: [f64; BINS + 1],
    actions: Vec<Action>,
    /// z, by bin.
    scores: ByBin,
    /// β.
    pub coupling: f64,
}

impl Grid {
    /// For independent actions, each of which has a mean plus a centred law.
    pub fn new(laws: &[(f64, Mixture)]) -> Self {
        // Every action has a say in where the bins are, so that narrow and wide laws are both resolved.
        let mut knots = Vec::with_capacity(laws.len() * (BINS + 1));
        for (mean, law) in laws {
            knots.extend(law.knots(BINS + 1).map(|knot| mean + knot));
        }
        knots.sort_by(f64::total_cmp);
        let edges = std::array::from_fn(|edge| knots[edge * (knots.len() - 1) / BINS]);

        let actions = laws.iter().map(|(mean, law)| Action::new(*mean, law, &edges)).collect();
        let mut grid = Self { edges, actions, scores: [0.0; BINS], coupling: 0.0 };
        grid.find_greedy();
        grid
    }

    /// Fits the fₐ to an ε-greedy policy, and takes one Newton step in β from the `coupling` given.
    pub fn with_epsilon_greedy(mut self, play: Play, coupling: f64) -> Self {
        let (mean, variance) = self.maximum();
        for (bin, score) in self.scores.iter_mut().enumerate() {
            let middle = (self.edges[bin] + self.edges[bin + 1]) / 2.0;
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
                for bin in 0..BINS {
                    // The power ¾ damps the step, because all actions take theirs at once.
                    let root = ((action.at_updates[bin] + NEVER) / (played[bin] + NEVER)).sqrt();
                    action.factor[bin] *= root * root.sqrt();
                }
                normalise(&mut action.factor);
            }
        }
        self.find_greedy_with(&weights);
    }

    /// exp(β z), by bin.
    fn weights(&self) -> ByBin {
        self.scores.map(|score| (self.coupling * score).exp())
    }

    fn find_greedy(&mut self) {
        self.find_greedy_with(&[1.0; BINS]);
    }

    /// Computes the probabilities under p from the fₐ.
    fn find_greedy_with(&mut self, weights: &ByBin) {
        // P(max q ≤ x) = Πₐ Fₐ(x). Within a bin, the actions share the maximum in proportion to fₐ/Fₐ.
        let mut all_below = [1.0; BINS];
        let mut hazards = [NEVER; BINS];
        for action in &mut self.actions {
            let mut cumulative = 0.0;
            for bin in 0..BINS {
                action.below[bin] = cumulative + action.factor[bin] / 2.0 + NEVER;
                cumulative += action.factor[bin];
                all_below[bin] *= cumulative;
            }
            for bin in 0..BINS {
                action.greedy[bin] = action.factor[bin] / action.below[bin];
                hazards[bin] += action.greedy[bin];
            }
        }
        let mut maximum: ByBin = std::array::from_fn(|bin| {
            let before = if bin == 0 { 0.0 } else { all_below[bin - 1] };
            (all_below[bin] - before) * weights[bin]
        });
        normalise(&mut maximum);

        for action in &mut self.actions {
            let mut others = [0.0; BINS];
            for bin in 0..BINS {
                action.greedy[bin] *= maximum[bin] / hazards[bin];
                others[bin] = (maximum[bin] - action.greedy[bin]).max(0.0) / action.below[bin];
            }
            // If another action is greedy, this one has the law fₐ below the maximum.
            let mut above = 0.0;
            for bin in (0..BINS).rev() {
                action.not_greedy[bin] = action.factor[bin] * (above + others[bin] / 2.0);
                above += others[bin];
            }
        }
    }

    /// −Σ_{a ≠ b} E[πₐ dₐ d_b] is the drift of the sum of the products, where d is the row less its means at the updates.
    /// This is that sum without the sign. It falls as β grows.
    fn drift_of_products(&self, play: Play) -> f64 {
        let mut centres = Vec::with_capacity(self.actions.len());
        // E[d_b | q_b is below the middle of the bin], and its sums over the actions.
        let mut means_below = Vec::with_capacity(self.actions.len());
        let mut sums = [0.0; BINS];
        let mut sums_of_squares = [0.0; BINS];
        for action in &self.actions {
            let centre = dot(&action.when_played(play), &action.positions);
            let mut means = [0.0; BINS];
            let mut cumulative = 0.0;
            for bin in 0..BINS {
                let term = action.factor[bin] * (action.positions[bin] - centre);
                means[bin] = (cumulative + term / 2.0) / action.below[bin];
                cumulative += term;
                sums[bin] += means[bin];
                sums_of_squares[bin] += means[bin].powi(2);
            }
            centres.push(centre);
            means_below.push(means);
        }

        let mut total = 0.0;
        for ((action, centre), means) in self.actions.iter().zip(centres).zip(means_below) {
            for bin in 0..BINS {
                let own = action.positions[bin] - centre;
                let others = sums[bin] - means[bin];
                let among_others = others * others - (sums_of_squares[bin] - means[bin].powi(2));
                total += action.greedy[bin]
                    * ((play.if_greedy + play.otherwise) * own * others
                        + play.otherwise * among_others);
            }
        }
        total
    }

    /// The law of max q, with one component for each action and bin.
    pub fn components_of_maximum(&self) -> Vec<Component> {
        let mut hazards = [0.0; BINS];
        for action in &self.actions {
            for bin in 0..BINS {
                hazards[bin] += action.factor[bin] / action.below[bin];
            }
        }
        let mut components = Vec::with_capacity(self.actions.len() * BINS);
        for action in &self.actions {
            for bin in 0..BINS {
                // Within a bin, the chance of beating the others grows by the factor 1 + Σ f/F. That moves the mean
                // by a twelfth of the bin for each unit, and by half of it at most.
                let others = hazards[bin] - action.factor[bin] / action.below[bin];
                let width = self.edges[bin + 1] - self.edges[bin];
                components.push(Component {
                    weight: action.greedy[bin],
                    mean: action.positions[bin] + width * (others / 12.0).min(0.5),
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
        let mut pairs = Vec::with_capacity(BINS);
        for (&edge, probability) in self.edges[1..].iter().zip(&self.actions[action].factor) {
            cumulative += probability;
            pairs.push((edge, cumulative));
        }
        pairs
    }

    /// exp(β z) for a row with this maximum.
    pub fn weight_at(&self, maximum: f64) -> f64 {
        let bin = self.edges[1..BINS].partition_point(|&edge| edge < maximum);
        (self.coupling * self.scores[bin]).exp()
    }
}

impl Action {
    /// The first and the last bin also hold what lies beyond the edges.
    fn new(mean: f64, law: &Mixture, edges: &[f64; BINS + 1]) -> Self {
        /// Below this probability, rounding spoils the mean within a bin.
        const LEAST_PROBABILITY: f64 = 1e-9;

        let mut moments = law.partial_moments(mean, &edges[1..BINS]);
        moments.push([1.0, mean]);
        let mut at_updates = [0.0; BINS];
        let mut positions = [0.0; BINS];
        let mut hidden_variance = law.variance();
        let mut before = [0.0; 2];
        for (bin, moment) in moments.into_iter().enumerate() {
            at_updates[bin] = (moment[0] - before[0]).max(0.0);
            positions[bin] = if at_updates[bin] > LEAST_PROBABILITY {
                (moment[1] - before[1]) / at_updates[bin]
            } else {
                (edges[bin] + edges[bin + 1]) / 2.0
            };
            hidden_variance -= at_updates[bin] * (positions[bin] - mean).powi(2);
            before = moment;
        }
        Self {
            at_updates,
            positions,
            hidden_variance: hidden_variance.max(0.0),
            factor: at_updates,
            below: [0.0; BINS],
            greedy: [0.0; BINS],
            not_greedy: [0.0; BINS],
        }
    }

    /// The action's law under p, given that it is played.
    fn when_played(&self, play: Play) -> ByBin {
        let mut law = std::array::from_fn(|bin| {
            play.if_greedy * self.greedy[bin] + play.otherwise * self.not_greedy[bin]
        });
        normalise(&mut law);
        law
    }
}

fn dot(a: &ByBin, b: &ByBin) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn normalise(probabilities: &mut ByBin) {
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
