//! What the local closure solves for.

use super::chain::Chain;
use super::mixture::Mixture;

/// All that the iteration knows.
pub(super) struct Iterate {
    /// m, by entry.
    pub means: Vec<f64>,
    pub offsets: Vec<Offsets>,
    /// These five are by state.
    pub rows: Vec<RowLaw>,
    pub noises: Vec<RowNoise>,
    pub shapes: Vec<Vec<Mixture>>,
    pub values: Vec<ValueNoise>,
    pub correlations: Vec<Partners>,
    pub chain: Chain,
}

/// Keeps the weights of an action's rivals defined when none of them is ever greedy.
const LEAST_INFLUENCE: f64 = 1e-9;

/// What the rest of the closure needs to know of a row's law. The vectors are by action.
#[derive(Clone)]
pub(super) struct RowLaw {
    /// E[v].
    pub value: f64,
    /// The variance of v, without that of the noise which all actions share.
    pub variance: f64,
    /// The correlation between the v that the updates of two different tables read.
    pub table_correlation: f64,
    /// The centred law of v, if it has heavy tails.
    pub heavy_tailed: Option<Mixture>,
    /// E[Dv].
    pub slopes: Vec<f64>,
    /// E[πₐ Dvₐ]: how much the updates of an action move v.
    pub played_slopes: Vec<f64>,
    /// E[π].
    pub played: Vec<f64>,
    /// E[qₐ | a is played] − E[qₐ]. It is positive, because an action is played more often when its value is high.
    pub selection_effects: Vec<f64>,
    /// How much an action counts as a rival of the others: its chance of being greedy, or else of being played or read.
    pub influence: Vec<f64>,
    /// β of the [`Grid`].
    pub coupling: f64,
}

impl RowLaw {
    /// Lowers E[v] to the `bound` that v cannot exceed. A v whose mean is on its bound is constant, so it has no variance
    /// and does not follow the row.
    pub fn limit_value(&mut self, bound: f64) {
        if self.value > bound {
            self.value = bound;
            self.variance = 0.0;
            self.heavy_tailed = None;
            self.slopes.fill(0.0);
            self.played_slopes.fill(0.0);
        }
    }

    /// The mean of `of(b)` over the other actions b, weighted by their influence. It is 0 if there are none.
    pub fn mean_over_rivals(&self, action: usize, of: impl Fn(usize) -> f64) -> f64 {
        let mut sum = 0.0;
        let mut total = 0.0;
        for (rival, influence) in self.influence.iter().enumerate() {
            if rival != action {
                sum += (influence + LEAST_INFLUENCE) * of(rival);
                total += influence + LEAST_INFLUENCE;
            }
        }
        if total > 0.0 { sum / total } else { 0.0 }
    }

    /// Σₐ Cov(πₐ, q_z) `of(a)`. What z gains in probability as its value rises, its rivals lose.
    pub fn policy_covariance(&self, z: usize, of: impl Fn(usize) -> f64) -> f64 {
        let own = self.played[z] * self.selection_effects[z];
        if own == 0.0 { 0.0 } else { own * (of(z) - self.mean_over_rivals(z, &of)) }
    }
}

/// How a state's v fluctuates over time.
#[derive(Clone, Copy, Default)]
pub(super) struct ValueNoise {
    /// u.
    pub variance: f64,
    /// λ.
    pub rate: f64,
}

impl ValueNoise {
    /// An entry x covaries with v by μₓ/(μₓ + λ) of what its target does: it follows only as far as it is fast enough.
    pub fn share_followed(self, frequency: f64) -> f64 {
        frequency / (frequency + self.rate)
    }
}

/// The noise in one state's values, as an independent part for each action and a part that all of them share.
#[derive(Clone, Default)]
pub(super) struct RowNoise {
    /// The variance of each action's independent part.
    pub variances: Vec<f64>,
    /// The variance that each action would have from its own TD errors alone.
    pub own_variances: Vec<f64>,
    /// The covariance of each action with Dv · q.
    pub covariances_with_value: Vec<f64>,
    /// The variance of Dv · q.
    pub linear_variance: f64,
    /// The integral of the autocovariance of Dv · q over positive lags.
    pub linear_memory: f64,
    /// What the shared part adds to the variance of v.
    pub shared_variance: f64,
}

impl RowNoise {
    /// The share of an action's independent variance that comes from later states.
    pub fn inherited_share(&self, action: usize) -> f64 {
        if self.variances[action] == 0.0 {
            return 0.0;
        }
        (1.0 - self.own_variances[action] / self.variances[action]).max(0.0)
    }
}

/// The effects of one cause on one entry.
#[derive(Clone, Copy, Default)]
pub(super) struct Offset {
    /// What it adds to the entry's mean target, beyond r + γ P v with each v taken at the visits of its own state.
    pub target: f64,
    /// The entry's mean at the visits of its state, less its mean over time.
    pub at_visits: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Offsets {
    pub memory: Offset,
    pub policy: Offset,
}

/// Pairs of another state and the correlation with it.
pub(super) type Partners = Vec<(usize, f64)>;
