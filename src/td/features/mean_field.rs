//! The mean update of the weights, f̄(θ) = Φᵀ diag(μ(Φθ)) δ̄(Φθ), its Jacobian, and its roots by Newton's method.

use faer::{ColRef, Mat};
use num_dual::Dual64;

use super::visits::Visits;
use crate::linalg::{Anderson, IllConditioned, Lu, SparseChain, null_projector, sup_norm};
use crate::mdp::Features;
use crate::td::divergence::has_diverged;
use crate::td::{Problem, ProblemError, QDependence};

/// Policy iteration takes a dozen rounds, and a softmax's accelerated iteration a few dozen.
const MAX_ROUNDS: usize = 100;
/// After so many rounds in which its steps have not halved, it is going round.
const PATIENCE: usize = 10;
/// The rounds that the acceleration remembers.
const DEPTH: usize = 8;
/// A round that changes the values by this share is the last. So is one within `ROUGH`, if it gains nothing on the one before.
const FINE: f64 = 1e-12;
const ROUGH: f64 = 1e-9;
/// Values of one state that differ by less than this share tie, and differ only by the rounding of φᵀθ.
const TIED: f64 = 1e-11;

/// Features that hold less than this share of the rewards hold nothing but rounding.
const LEAST_HELD: f64 = 1e-4;

pub(crate) struct MeanField<'a> {
    pub problem: &'a Problem<'a>,
    pub features: &'a Features,
    visits: Visits<'a>,
    /// By entry.
    pub is_updated: Vec<bool>,
    /// N, the projector on the directions of θ that no update moves, if there are any. The roots form a line along each.
    null: Option<Mat<f64>>,
    /// μ, if the policy does not follow Q.
    fixed_shares: Option<Vec<f64>>,
    /// The size of the rewards, as far as the features can hold them. No table counts as smaller.
    pub scale: f64,
}

/// The learner with its policy frozen at one table. Vectors are by entry.
pub(crate) struct Frozen {
    /// The probability in its state.
    pub played: Vec<f64>,
    /// μ.
    pub shares: Vec<f64>,
    /// The derivative of its state's v.
    pub slopes: Vec<f64>,
    /// δ̄ = r + γ P v − Q.
    pub td_errors: Vec<f64>,
}

/// Where Newton's method ended.
pub(crate) struct NewtonEnd {
    pub weights: Vec<f64>,
    /// Otherwise it went round among greedy policies, or did not converge.
    pub is_root: bool,
}

impl<'a> MeanField<'a> {
    /// `is_known` says of each entry whether its transitions are. The others are left out of the mean.
    pub fn new(
        problem: &'a Problem<'a>,
        features: &'a Features,
        is_known: &dyn Fn(usize) -> bool,
    ) -> Result<Self, ProblemError> {
        let dynamics = &problem.dynamics;
        let visits = Visits::new(problem)?;
        let played = visits.played(&vec![0.0; dynamics.entries()]);
        let is_updated: Vec<bool> = (0..played.len())
            .map(|entry| {
                visits.is_recurrent[dynamics.state_of(entry)]
                    && played[entry] > 0.0
                    && is_known(entry)
            })
            .collect();
        let counted: Vec<f64> =
            is_updated.iter().map(|&is_updated| f64::from(is_updated)).collect();
        let null = null_projector(features.gram(&counted).as_ref())?;
        let shares = visits.shares(&played)?;
        let rewards: Vec<f64> =
            (0..shares.len()).map(|entry| dynamics.mean_reward(entry)).collect();
        let mean_size: f64 =
            rewards.iter().zip(&shares).map(|(reward, share)| share * reward.abs()).sum();
        let held = sup_norm(features.table(&features.weights_of(&rewards)?));
        let scale = held.clamp(LEAST_HELD * mean_size, mean_size);
        let fixed_shares = (problem.q_dependence() == QDependence::None).then_some(shares);
        Ok(Self {
            problem,
            features,
            visits,
            is_updated,
            null,
            fixed_shares,
            scale: if scale > 0.0 { scale } else { 1.0 },
        })
    }

    /// That of a problem with features, whose model is known.
    pub fn of(problem: &'a Problem<'a>) -> Option<Self> {
        Self::new(problem, problem.features.as_deref()?, &|_| true).ok()
    }

    /// Φθ, with exact ties where rounding alone parts the best actions.
    pub fn table(&self, weights: &[f64]) -> Vec<f64> {
        let mut table = self.features.table(weights);
        let rounding = TIED * sup_norm(table.iter().copied());
        for row in self.problem.dynamics.rows() {
            let top = table[row.clone()].iter().copied().fold(f64::NEG_INFINITY, f64::max);
            for value in table[row].iter_mut().filter(|value| top - **value <= rounding) {
                *value = top;
            }
        }
        table
    }

    /// What differences from this table are measured against.
    pub fn size(&self, table: &[f64]) -> f64 {
        sup_norm(table.iter().copied()).max(self.scale)
    }

    /// The chain of states under the probabilities `played`, without a time limit.
    pub fn chain(&self, played: &[f64]) -> Result<SparseChain, IllConditioned> {
        self.visits.chain(played)
    }

    pub fn frozen_at(&self, table: &[f64]) -> Result<Frozen, IllConditioned> {
        let dynamics = &self.problem.dynamics;
        if has_diverged(table) {
            return Err(IllConditioned);
        }
        let played = self.visits.played(table);
        let mut shares = match &self.fixed_shares {
            Some(shares) => shares.clone(),
            None => self.visits.shares(&played)?,
        };
        let values = self.problem.values(table);
        let mut td_errors = vec![0.0; table.len()];
        for (entry, &is_updated) in self.is_updated.iter().enumerate() {
            if is_updated {
                td_errors[entry] = dynamics.lookahead(entry, &values) - table[entry];
            } else {
                shares[entry] = 0.0;
            }
        }
        Ok(Frozen { played, shares, slopes: self.problem.slopes(table), td_errors })
    }

    /// Φᵀ diag(`shares`) `td_errors`.
    pub fn drift(&self, shares: &[f64], td_errors: &[f64]) -> Vec<f64> {
        let factors: Vec<f64> =
            shares.iter().zip(td_errors).map(|(share, error)| share * error).collect();
        let mut drift = self.features.combine(&factors);
        if let Some(null) = &self.null {
            let rounding = null * ColRef::from_slice(&drift);
            for (drift, rounding) in drift.iter_mut().zip(rounding.iter()) {
                *drift -= rounding;
            }
        }
        drift
    }

    /// What a `change` of the table adds to δ̄, when v has these `slopes`: (γ P Dv − I) `change`.
    pub fn change_of_td_errors(&self, slopes: &[f64], change: &[f64]) -> Vec<f64> {
        let dynamics = &self.problem.dynamics;
        let of_values: Vec<f64> = dynamics
            .rows()
            .map(|row| row.map(|entry| slopes[entry] * change[entry]).sum())
            .collect();
        (0..change.len())
            .map(|entry| dynamics.discounted(entry, |state| of_values[state]) - change[entry])
            .collect()
    }

    /// Φᵀ diag(μ) (γ P Dv − I) Φ, which leaves out that μ follows θ. The directions that no update moves are given a
    /// fast decay in place of none, so that the matrix can be inverted and its slowest rate is the learner's.
    pub fn frozen_jacobian(&self, shares: &[f64], slopes: &[f64]) -> Mat<f64> {
        let dynamics = &self.problem.dynamics;
        let jacobian = self.features.outer_sum(|entry, gradient| {
            for (state, p) in dynamics.successors(entry) {
                for next in dynamics.row(state) {
                    self.features.add_row(
                        next,
                        shares[entry] * dynamics.discount * p * slopes[next],
                        gradient,
                    );
                }
            }
            self.features.add_row(entry, -shares[entry], gradient);
        });
        let Some(null) = &self.null else { return jacobian };
        let rate = jacobian.diagonal().column_vector().norm_l1();
        jacobian - (if rate > 0.0 { rate } else { 1.0 }) * null
    }

    /// H = Df̄ at the `table` where the learner is `frozen`, through μ too.
    pub fn jacobian(&self, table: &[f64], frozen: &Frozen) -> Result<Mat<f64>, IllConditioned> {
        let mut jacobian = self.frozen_jacobian(&frozen.shares, &frozen.slopes);
        if self.problem.q_dependence() != QDependence::Smooth {
            return Ok(jacobian);
        }
        let chain =
            self.problem.time_limit.is_none().then(|| self.chain(&frozen.played)).transpose()?;
        for column in 0..jacobian.ncols() {
            let mut axis = vec![0.0; jacobian.ncols()];
            axis[column] = 1.0;
            let moved: Vec<Dual64> = table
                .iter()
                .zip(self.features.table(&axis))
                .map(|(&q, change)| Dual64::new(q, change))
                .collect();
            let mut played = moved.clone();
            for (state, row) in self.problem.dynamics.rows().enumerate() {
                self.problem.play(state, &moved[row.clone()], &mut played[row]);
            }
            let change: Vec<f64> = played.iter().map(|probability| probability.eps).collect();
            let of_shares =
                self.visits.change_of_shares(chain.as_ref(), &frozen.played, &change)?;
            for (sum, drift) in jacobian
                .col_as_slice_mut(column)
                .iter_mut()
                .zip(self.drift(&of_shares, &frozen.td_errors))
            {
                *sum += drift;
            }
        }
        Ok(jacobian)
    }

    /// I − N: the identity on the directions that updates move.
    pub fn moved_directions(&self) -> Mat<f64> {
        let identity = Mat::identity(self.features.dimension(), self.features.dimension());
        match &self.null {
            Some(null) => identity - null,
            None => identity,
        }
    }

    /// Freezes the policy and the slopes of v at a table, goes to the root of that linear learner, and so on. Under ε-greedy
    /// this is least-squares policy iteration (Lagoudakis and Parr, 2003). The first `table` may be any, and the directions that
    /// no update moves stay as in `weights`.
    pub fn newton(
        &self,
        mut weights: Vec<f64>,
        mut table: Vec<f64>,
    ) -> Result<NewtonEnd, IllConditioned> {
        let is_smooth = self.problem.q_dependence() == QDependence::Smooth;
        let mut anderson = Anderson::new(DEPTH, 1.0);
        let mut changes: Vec<f64> = Vec::new();
        for round in 0..MAX_ROUNDS {
            let Frozen { shares, slopes, mut td_errors, .. } = self.frozen_at(&table)?;
            let offset: Vec<f64> =
                self.features.table(&weights).iter().zip(&table).map(|(a, b)| a - b).collect();
            for (error, change) in
                td_errors.iter_mut().zip(self.change_of_td_errors(&slopes, &offset))
            {
                *error += change;
            }
            let system = -self.frozen_jacobian(&shares, &slopes);
            let mut step =
                Lu::new(system.as_ref()).solve_vector(&self.drift(&shares, &td_errors))?;
            let change = sup_norm(self.features.table(&step)) / self.size(&table);
            let is_stalled = change <= ROUGH && changes.last().is_some_and(|&last| change >= last);
            let is_root = round > 0 && (change <= FINE || is_stalled);
            if is_smooth && round > 0 && !is_root {
                step = anderson.step(step).to_vec();
            }
            for (weight, step) in weights.iter_mut().zip(step) {
                *weight += step;
            }
            // A step that has been taken before closes a cycle.
            let is_cycle = changes.iter().any(|earlier| (change - earlier).abs() <= ROUGH * change);
            let (earlier, recent) = changes.split_at(changes.len().saturating_sub(PATIENCE));
            let least = |changes: &[f64]| changes.iter().copied().fold(f64::INFINITY, f64::min);
            if is_root || is_cycle || least(earlier) / 2.0 < least(recent).min(change) {
                return Ok(NewtonEnd { weights, is_root });
            }
            if round > 0 {
                changes.push(change);
            }
            table = self.table(&weights);
        }
        Ok(NewtonEnd { weights, is_root: false })
    }

    /// About the nanoseconds of one round of that.
    pub(super) fn cost(&self) -> f64 {
        let dynamics = &self.problem.dynamics;
        let outcomes = dynamics.all_outcomes().len() as f64;
        let dimension = self.features.dimension() as f64;
        let passes = self.problem.time_limit.map_or(500.0, |limit| 3.0 * limit as f64);
        2e4 + outcomes * passes
            + dimension * (self.features.nonzeros() as f64 + dimension * dimension / 10.0) / 2.0
    }
}
