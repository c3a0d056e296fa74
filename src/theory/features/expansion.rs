//! V and the covariances with features.
//!
//! These are the formulas of [`analyse`](crate::analyse) (Allmeier and Gast, 2024), with the structure of a TD update put in, so
//! that no matrix over the states is dense. With G the solution of Poisson's equation, an entry j adds
//!
//! ```text
//! Aⱼ = δ̄ⱼ φⱼ + E[G(s′) | j]
//! ```
//!
//! to the future of the weights. Both drifts have the form Σⱼ aⱼ Aⱼ + bⱼ φⱼ, where a comes from the derivatives of the policy and b
//! from those of the TD error.

use faer::{ColRef, Mat};
use num_dual::{Dual2_64, Dual64};

use super::AtRoot;
use crate::linalg::{IllConditioned, Lu, SparseChain, solve_lyapunov, square_root_factors};
use crate::mdp::best_two;
use crate::td::QDependence;
use crate::td::features::Root;
use crate::theory::ties::{GapNoise, gaps_between, reach};
use crate::theory::{ActionGap, TheoryError};

/// States times features. Five such matrices are held, so 400 MB here.
const MAX_NUMBERS: usize = 10_000_000;

/// Vectors are by entry, of Φθ.
pub(crate) struct FeatureExpansion {
    /// V. It holds only if no gap is 0.
    pub coefficient: Vec<f64>,
    pub stationary_variance: Vec<f64>,
    pub asymptotic_variance: Vec<f64>,
    pub action_gaps: Vec<ActionGap>,
}

/// The a and b of a drift.
struct Drift {
    of_policy: Vec<f64>,
    of_td_errors: Vec<f64>,
}

/// Matrices have a row for each feature, and a column for each state and one for the restart.
struct Terms<'a> {
    at: &'a AtRoot<'a>,
    chain: SparseChain,
    /// G.
    poisson: Mat<f64>,
    /// U: Σ w δ* φ over the outcomes that arrive in a state, for their shares w of the steps.
    arrivals: Mat<f64>,
    /// For SARSA, M: Σ w φ over the same.
    arriving_features: Mat<f64>,
}

impl FeatureExpansion {
    pub fn of(at: &AtRoot<'_>, root: &Root) -> Result<Self, TheoryError> {
        let features = at.field.features;
        TheoryError::check_dynamics(at.problem)?;
        let limit = MAX_NUMBERS / features.dimension();
        if at.problem.dynamics.states() > limit {
            return Err(TheoryError::TooManyStates { limit });
        }
        let terms = Terms::new(at)?;
        let noise = terms.noise_covariance();
        // With `averaged-greedy` the policy follows only the average, so the iterates have the frozen learner's spread.
        let is_reactive = !at.problem.algorithm.is_averaged_greedy();
        let frozen =
            (!is_reactive).then(|| at.field.frozen_jacobian(&at.frozen.shares, &at.frozen.slopes));
        let covariance =
            solve_lyapunov(frozen.as_ref().unwrap_or(&root.jacobian).as_ref(), noise.as_ref())?;
        let factors = square_root_factors(covariance.as_ref())?;

        let mut drift = terms.memory_drift(is_reactive)?;
        for factor in factors.iter().filter(|_| is_reactive) {
            terms.add_curvature(&features.table(factor), &mut drift)?;
        }
        // V = −H⁻¹ (S + ½ H₂ : W).
        let inverse = -Lu::new(root.jacobian.as_ref()).inverse()?;
        let coefficient = &inverse * ColRef::from_slice(&terms.total(&drift));
        let of_average = square_root_factors((&inverse * noise * inverse.transpose()).as_ref())?;
        Ok(Self {
            coefficient: features.table(&coefficient.iter().copied().collect::<Vec<_>>()),
            stationary_variance: variances(at, &factors, |_| None),
            asymptotic_variance: variances(at, &of_average, |_| None),
            action_gaps: action_gaps(at, &factors),
        })
    }
}

/// By entry: the variance of its value, less that of its `partner` if it has one, when θ has the covariance Σ l lᵀ over the `factors`.
fn variances(
    at: &AtRoot<'_>,
    factors: &[Vec<f64>],
    partner: impl Fn(usize) -> Option<usize>,
) -> Vec<f64> {
    let mut variances = vec![0.0; at.frozen.shares.len()];
    for factor in factors {
        let table = at.field.features.table(factor);
        for (entry, variance) in variances.iter_mut().enumerate() {
            *variance += (table[entry] - partner(entry).map_or(0.0, |other| table[other])).powi(2);
        }
    }
    variances
}

fn action_gaps(at: &AtRoot<'_>, factors: &[Vec<f64>]) -> Vec<ActionGap> {
    let dynamics = &at.problem.dynamics;
    let features = at.field.features;
    let best: Vec<usize> =
        dynamics.rows().map(|row| best_two(&at.problem.fixed_point, row).0).collect();
    let of_gaps = variances(at, factors, |entry| Some(best[dynamics.state_of(entry)]));
    let of_entries = variances(at, factors, |_| None);
    let is_noisy: Vec<bool> = (0..dynamics.entries())
        .map(|entry| {
            of_entries[entry] > 0.0
                && dynamics.row(dynamics.state_of(entry)).any(|other| at.field.is_updated[other])
        })
        .collect();
    gaps_between(at.problem, &is_noisy, |best, rival| {
        if best == rival {
            return Some(GapNoise { variance: of_entries[best], jump: 0.0 });
        }
        // Actions with the same features never part.
        if features.row(best) == features.row(rival) {
            return None;
        }
        let mut towards_rival = vec![0.0; features.dimension()];
        features.add_row(rival, 1.0, &mut towards_rival);
        features.add_row(best, -1.0, &mut towards_rival);
        let mut jump: f64 = 0.0;
        for entry in [best, rival] {
            let gain = features.value(entry, &towards_rival);
            for outcome in dynamics.outcomes(entry) {
                jump = jump
                    .max(gain * at.td_error(entry, outcome) + gain.abs() * reach(outcome.noise));
            }
        }
        Some(GapNoise { variance: of_gaps[rival], jump })
    })
}

impl<'a> Terms<'a> {
    fn new(at: &'a AtRoot<'a>) -> Result<Self, IllConditioned> {
        let dynamics = &at.problem.dynamics;
        let features = at.field.features;
        let restart = dynamics.states();
        let zeros = Mat::zeros(features.dimension(), restart + 1);
        let mut drifts = zeros.clone();
        let mut arrivals = zeros.clone();
        let mut arriving_features = zeros;
        for entry in 0..dynamics.entries() {
            let own = at.frozen.played[entry] * at.frozen.td_errors[entry];
            features.add_row(entry, own, drifts.col_as_slice_mut(dynamics.state_of(entry)));
            for outcome in dynamics.outcomes(entry) {
                let share = at.frozen.shares[entry] * outcome.probability;
                let node = outcome.next.unwrap_or(restart);
                features.add_row(
                    entry,
                    share * at.td_error(entry, outcome),
                    arrivals.col_as_slice_mut(node),
                );
                if at.is_sarsa() {
                    features.add_row(entry, share, arriving_features.col_as_slice_mut(node));
                }
            }
        }
        let chain = at.field.chain(&at.frozen.played)?;
        Ok(Self { at, poisson: chain.poisson(&drifts)?, chain, arrivals, arriving_features })
    }

    /// `sum` += `factor` · Aⱼ.
    fn add_future(&self, entry: usize, factor: f64, sum: &mut [f64]) {
        let dynamics = &self.at.problem.dynamics;
        self.at.field.features.add_row(entry, factor * self.at.frozen.td_errors[entry], sum);
        for outcome in dynamics.outcomes(entry) {
            let onward = self.poisson.col_as_slice(outcome.next.unwrap_or(dynamics.states()));
            for (sum, onward) in sum.iter_mut().zip(onward) {
                *sum += factor * outcome.probability * onward;
            }
        }
    }

    fn total(&self, drift: &Drift) -> Vec<f64> {
        let mut sum = self.at.field.features.combine(&drift.of_td_errors);
        for (entry, &factor) in drift.of_policy.iter().enumerate() {
            self.add_future(entry, factor, &mut sum);
        }
        sum
    }

    /// For SARSA: π(a′) γ (Q(s′, a′) − v(s′)), what drawing this entry as the next action adds to δ*.
    fn next_action_term(&self, entry: usize) -> f64 {
        let AtRoot { problem, frozen, values, .. } = self.at;
        let advantage = problem.fixed_point[entry] - values[problem.dynamics.state_of(entry)];
        frozen.played[entry] * problem.dynamics.discount * advantage
    }

    /// Σ = Σ w [δ*² φφᵀ + G(x′) δ* φᵀ + δ* φ G(x′)ᵀ]. SARSA's chain is on the entries, where G is A.
    fn noise_covariance(&self) -> Mat<f64> {
        let AtRoot { field, problem, frozen, .. } = self.at;
        let squares = self.at.squared_td_errors();
        let shares: Vec<f64> =
            squares.iter().zip(&frozen.shares).map(|(square, share)| square * share).collect();
        if shares.iter().all(|&share| share == 0.0) {
            return field.features.gram(&shares);
        }
        let mut cross = &self.poisson * self.arrivals.transpose();
        if self.at.is_sarsa() {
            let mut futures = Mat::zeros(self.poisson.nrows(), self.poisson.ncols());
            for entry in 0..shares.len() {
                let state = problem.dynamics.state_of(entry);
                self.add_future(
                    entry,
                    self.next_action_term(entry),
                    futures.col_as_slice_mut(state),
                );
            }
            cross += futures * self.arriving_features.transpose();
        }
        field.features.gram(&shares) + &cross + cross.transpose()
    }

    /// The derivative of an entry's δ̄ along a `direction` of θ.
    fn change_of_td_error(&self, entry: usize, direction: &[f64]) -> f64 {
        let AtRoot { field, problem, frozen, .. } = self.at;
        let of_value = |state: usize| {
            let read = problem.dynamics.row(state).filter(|&next| frozen.slopes[next] != 0.0);
            read.map(|next| frozen.slopes[next] * field.features.value(next, direction)).sum()
        };
        problem.dynamics.discounted(entry, of_value) - field.features.value(entry, direction)
    }

    /// S = Σ w DG(x′) δ* φ. DG is Z times the derivative of a state's mean A, so S is the sum of those derivatives, each along
    /// its state's column of Y = U Z. The policy `is_reactive` if it follows the iterates.
    fn memory_drift(&self, is_reactive: bool) -> Result<Drift, IllConditioned> {
        let AtRoot { field, problem, frozen, .. } = self.at;
        let mut drift = Drift {
            of_policy: vec![0.0; frozen.played.len()],
            of_td_errors: vec![0.0; frozen.played.len()],
        };
        let directions = if self.at.is_sarsa() {
            self.chain.excess_visits_of_rows(&self.after_next_action(&mut drift))?
        } else {
            self.chain.excess_visits_of_rows(&self.arrivals)?
        };
        for (state, row) in problem.dynamics.rows().enumerate() {
            let direction = directions.col_as_slice(state);
            for entry in row.clone() {
                drift.of_td_errors[entry] +=
                    frozen.played[entry] * self.change_of_td_error(entry, direction);
            }
            if is_reactive && problem.q_dependence() == QDependence::Smooth {
                let moved = |entry: usize| {
                    Dual64::new(problem.fixed_point[entry], field.features.value(entry, direction))
                };
                let played =
                    problem.probabilities(state, &row.clone().map(moved).collect::<Vec<_>>());
                for (entry, probability) in row.zip(played) {
                    drift.of_policy[entry] += probability.eps;
                }
            }
        }
        Ok(drift)
    }

    /// SARSA has drawn its next action before the update. This adds that action's own term to the `drift`, and gives U as it is
    /// one step later.
    fn after_next_action(&self, drift: &mut Drift) -> Mat<f64> {
        let dynamics = &self.at.problem.dynamics;
        let restart = dynamics.states();
        let mut arrivals = self.arrivals.clone();
        for &(state, probability) in &dynamics.start {
            for (sum, ended) in
                arrivals.col_as_slice_mut(state).iter_mut().zip(self.arrivals.col_as_slice(restart))
            {
                *sum += probability * ended;
            }
        }
        let mut later = Mat::zeros(arrivals.nrows(), arrivals.ncols());
        for entry in 0..dynamics.entries() {
            let state = dynamics.state_of(entry);
            let own = self.at.frozen.played[entry] * arrivals.col(state)
                + self.next_action_term(entry) * self.arriving_features.col(state);
            let own: Vec<f64> = own.iter().copied().collect();
            drift.of_td_errors[entry] += self.change_of_td_error(entry, &own);
            for outcome in dynamics.outcomes(entry) {
                for (sum, own) in
                    later.col_as_slice_mut(outcome.next.unwrap_or(restart)).iter_mut().zip(&own)
                {
                    *sum += outcome.probability * own;
                }
            }
        }
        later
    }

    /// Adds ½ H₂[l, l] = ½ π (D²f + D²K·G + 2 DK·DG), for a direction l that gives the table this `change`.
    fn add_curvature(&self, change: &[f64], drift: &mut Drift) -> Result<(), IllConditioned> {
        let AtRoot { problem, frozen, .. } = self.at;
        let dynamics = &problem.dynamics;
        let moved: Vec<Dual2_64> = problem
            .fixed_point
            .iter()
            .zip(change)
            .map(|(&q, &change)| Dual2_64::new(q, change, 0.0))
            .collect();
        let mut played = moved.clone();
        let mut values = Vec::new();
        for (state, row) in dynamics.rows().enumerate() {
            problem.play(state, &moved[row.clone()], &mut played[row.clone()]);
            values.push(problem.backup(state, &moved[row]));
        }
        let share = |entry: usize| self.chain.stationary[dynamics.state_of(entry)];
        let flows: Vec<f64> =
            (0..played.len()).map(|entry| share(entry) * played[entry].v1).collect();
        let change_of_shares = self.chain.excess_visits(&dynamics.arrivals(&flows))?;
        for (entry, probability) in played.iter().enumerate() {
            let first = dynamics.discounted(entry, |state| values[state].v1) - change[entry];
            let second = dynamics.discounted(entry, |state| values[state].v2);
            let excess = change_of_shares[dynamics.state_of(entry)];
            drift.of_policy[entry] += share(entry) * probability.v2 / 2.0 + excess * probability.v1;
            drift.of_td_errors[entry] += (flows[entry] + excess * frozen.played[entry]) * first
                + frozen.shares[entry] * second / 2.0;
        }
        Ok(())
    }
}
