//! The noise of each entry at its own updates: that of its own TD errors, and that which it inherits from later states.
//!
//! Time is counted in units of 1/α steps, in which entry x relaxes at its visit frequency μₓ. The value v of a later
//! state t is taken to be independent of the other states' values, with variance uₜ and autocorrelation e^(−λₜ · time).

use faer::Mat;

use super::iterate::{RowNoise, ValueNoise};
use super::mixture::{Component, Mixture};
use super::{Iterate, LocalClosure};
use crate::linalg::Lu;
use crate::sa::Noise;
use crate::td::Sampling;

/// An action keeps this share of the variance of its own TD errors as independent noise, whatever it shares with its rivals.
const LEAST_OWN_SHARE: f64 = 0.5;
/// The share of the old variance that a round keeps. Without it, the variances and the policy can oscillate together.
const VARIANCE_DAMPING: f64 = 0.5;
/// Inherited noise that adds less than this to an entry's excess kurtosis counts as normal. That is so for nearly all
/// later states where an entry has many, and saves most of the time there.
const NEGLIGIBLE_KURTOSIS: f64 = 0.003;

impl LocalClosure<'_> {
    /// Cov(γ Σₙ Pₐₙ vₙ, vₜ) for each action a of the `state`, where t is `next`.
    pub(super) fn covariances_with_targets(
        &self,
        iterate: &Iterate,
        state: usize,
        next: usize,
    ) -> Vec<f64> {
        let links = &self.links[state];
        let mut covariances = vec![0.0; self.problem.dynamics.row(state).len()];
        for (other, correlation) in iterate.correlations_with(next) {
            let Ok(link) = links.binary_search_by_key(&other, |link| link.next) else { continue };
            let covariance = correlation
                * (iterate.values[next].variance * iterate.values[other].variance).sqrt();
            for &(action, p) in &links[link].actions {
                covariances[action] += self.problem.dynamics.discount * p * covariance;
            }
        }
        covariances
    }

    /// The rate at which the entries that decide a state's v are updated.
    pub(super) fn row_rate(&self, iterate: &Iterate, state: usize) -> f64 {
        let mut rate = 0.0;
        let mut total = 0.0;
        for (entry, influence) in
            self.problem.dynamics.row(state).zip(&iterate.rows[state].influence)
        {
            rate += influence * self.frequency(iterate, entry);
            total += influence;
        }
        if total > 0.0 { rate / total } else { iterate.chain.stationary[state] }
    }

    /// Solves the Lyapunov equation of one row, for the covariance C of its values:
    ///
    /// ```text
    /// (μₐ + μ_b) C_ab = μₐ X_ab + μ_b X_ba + 2 μₐ [a = b] α/(2 − α) Var δₐ,   X_ab = Cov(γ Σₜ Pₐₜ vₜ, q_b).
    /// ```
    pub(super) fn row_noise(&self, alpha: f64, iterate: &Iterate, state: usize) -> RowNoise {
        let dynamics = &self.problem.dynamics;
        let discount = dynamics.discount;
        let entries = dynamics.row(state);
        let row = &iterate.rows[state];
        let actions = entries.len();
        let rates: Vec<f64> = entries.clone().map(|entry| self.frequency(iterate, entry)).collect();

        let mut errors: Vec<f64> =
            entries.clone().map(|entry| self.td_variance(iterate, entry)).collect();
        // X, and γ times each action's probability of staying in this state.
        let mut driven = vec![0.0; actions * actions];
        let mut staying = vec![0.0; actions];
        let mut linear_memory = 0.0;
        for link in &self.links[state] {
            let value = iterate.values[link.next];
            let with_targets = self.covariances_with_targets(iterate, state, link.next);
            for &(a, p) in &link.actions {
                // Which of the later values a step reads is noise too.
                errors[a] += discount * p * (discount * value.variance - with_targets[a]);
                if link.next == state {
                    staying[a] = discount * p;
                    continue;
                }
                for b in 0..actions {
                    driven[a * actions + b] +=
                        discount * p * with_targets[b] * value.share_followed(rates[b]);
                    if value.rate > 0.0 {
                        linear_memory +=
                            row.slopes[a] * discount * p * row.slopes[b] * with_targets[b]
                                / value.rate;
                    }
                }
            }
        }
        let own_variances: Vec<f64> =
            errors.iter().map(|error| alpha / (2.0 - alpha) * error.max(0.0)).collect();

        let mut covariance = vec![0.0; actions * actions];
        for a in 0..actions {
            for b in 0..actions {
                let share = rates[a] / (rates[a] + rates[b]);
                covariance[a * actions + b] =
                    share * driven[a * actions + b] + (1.0 - share) * driven[b * actions + a];
            }
            covariance[a * actions + a] += own_variances[a];
        }
        if staying.iter().any(|&p| p > 0.0) {
            add_self_loops(&mut covariance, &staying, &rates, &row.slopes);
        }

        // Only the differences between actions decide the maximum and the policy. So what an action has in common with
        // its rivals counts as shared, which gives the difference of two actions its exact variance.
        let mut noise = RowNoise { own_variances, linear_memory, ..RowNoise::default() };
        let mut feedback = 0.0;
        for a in 0..actions {
            let with = |b: usize| covariance[a * actions + b];
            let mut variance = (with(a) - row.mean_over_rivals(a, with))
                .max(LEAST_OWN_SHARE * noise.own_variances[a]);
            if let Some(before) = iterate.noises[state].variances.get(a) {
                variance += VARIANCE_DAMPING * (before - variance);
            }
            noise.variances.push(if self.can_move[entries.start + a] { variance } else { 0.0 });
            let with_value: f64 = (0..actions).map(|b| row.slopes[b] * with(b)).sum();
            noise.covariances_with_value.push(with_value);
            noise.linear_variance += row.slopes[a] * with_value;
            noise.shared_variance -= row.slopes[a].powi(2) * variance;
            noise.linear_memory += row.slopes[a].powi(2) * noise.own_variances[a] / rates[a];
            feedback += row.slopes[a] * staying[a];
        }
        noise.shared_variance += noise.linear_variance;
        noise.linear_memory /= (1.0 - feedback).powi(2);
        noise
    }

    /// u and λ. The part of v that is not linear in the row forgets twice as fast as the row does.
    pub(super) fn value_noise(&self, iterate: &Iterate, state: usize) -> ValueNoise {
        let row = &iterate.rows[state];
        let noise = &iterate.noises[state];
        let variance = (row.variance + noise.shared_variance).max(0.0);
        let curved = (variance - noise.linear_variance).max(0.0);
        let memory = noise.linear_memory + curved / (2.0 * self.row_rate(iterate, state));
        let rate = variance.max(noise.linear_variance) / memory;
        if rate.is_finite() && rate > 0.0 {
            ValueNoise { variance, rate }
        } else {
            ValueNoise::default()
        }
    }

    /// The law of r + γ E[v], with one component for each outcome, and two for a reward that a coin decides.
    fn targets(&self, iterate: &Iterate, entry: usize) -> impl Iterator<Item = Component> {
        let dynamics = &self.problem.dynamics;
        dynamics.outcomes(entry).iter().flat_map(move |outcome| {
            let mut target =
                Component { weight: outcome.probability, mean: outcome.reward, variance: 0.0 };
            if let Some(next) = outcome.next {
                target.mean += dynamics.discount * iterate.rows[next].value;
                if self.problem.algorithm.sampling() == Sampling::StateAction {
                    target.variance +=
                        dynamics.discount.powi(2) * self.next_action_variance(iterate, next);
                }
            }
            if let Noise::Coin { size } = outcome.noise {
                let half = |mean: f64| Component { weight: target.weight / 2.0, mean, ..target };
                return [Some(half(target.mean - size)), Some(half(target.mean + size))]
                    .into_iter()
                    .flatten();
            }
            target.variance += outcome.noise.variance();
            [Some(target), None].into_iter().flatten()
        })
    }

    /// SARSA's variance of Q(s′, a′) over the action a′.
    fn next_action_variance(&self, iterate: &Iterate, state: usize) -> f64 {
        let row = &iterate.rows[state];
        let mut variance = 0.0;
        for (action, entry) in self.problem.dynamics.row(state).enumerate() {
            let own = iterate.noises[state].variances.get(action).unwrap_or(&0.0);
            variance += row.played[action] * ((iterate.means[entry] - row.value).powi(2) + own);
        }
        (variance - row.variance).max(0.0)
    }

    fn td_variance(&self, iterate: &Iterate, entry: usize) -> f64 {
        // Differences from the first target are exactly 0 where all targets are the same.
        let first = self.targets(iterate, entry).next().map_or(0.0, |target| target.mean);
        let mut mean = 0.0;
        let mut square = 0.0;
        for target in self.targets(iterate, entry) {
            mean += target.weight * (target.mean - first);
            square += target.weight * ((target.mean - first).powi(2) + target.variance);
        }
        (square - mean * mean).max(0.0)
    }

    /// For each action, the correlation of its noise in two tables. They share only what they inherit.
    pub(super) fn table_correlations(&self, iterate: &Iterate, state: usize) -> Vec<f64> {
        let dynamics = &self.problem.dynamics;
        let mut correlations = Vec::new();
        for (action, entry) in dynamics.row(state).enumerate() {
            let mut shared = 0.0;
            let mut total = f64::MIN_POSITIVE;
            for (next, p) in dynamics.successors(entry) {
                let weight = p * p * iterate.values[next].variance;
                shared += weight * iterate.rows[next].table_correlation.clamp(0.0, 1.0);
                total += weight;
            }
            correlations.push(iterate.noises[state].inherited_share(action) * shared / total);
        }
        correlations
    }

    /// The shape of each action's independent noise. What it inherits is normal, unless it comes from rare jumps.
    pub(super) fn shapes(&self, alpha: f64, iterate: &Iterate, state: usize) -> Vec<Mixture> {
        let dynamics = &self.problem.dynamics;
        let entries = dynamics.row(state);
        let noise = &iterate.noises[state];
        let mut shapes = Vec::with_capacity(entries.len());
        for (action, entry) in entries.clone().enumerate() {
            let errors = Mixture::centred(self.targets(iterate, entry).collect());
            let own = alpha / (2.0 - alpha) * errors.variance();
            let averaged = errors.averaged(alpha / self.problem.algorithm.tables() as f64);
            shapes.push(averaged.with_variance(own.min(noise.variances[action])));
        }
        for link in self.links[state].iter().filter(|link| link.next != state) {
            let Some(law) = &iterate.rows[link.next].heavy_tailed else { continue };
            let kurtosis = law.excess_kurtosis();
            for &(action, p) in &link.actions {
                let value = iterate.values[link.next];
                let share = value.share_followed(self.frequency(iterate, entries.start + action));
                let unexplained = (noise.variances[action] - shapes[action].variance()).max(0.0);
                let inherited =
                    ((dynamics.discount * p).powi(2) * share * value.variance).min(unexplained);
                // A jump of v reaches the entry as e^(−λt) − e^(−μt), which multiplies the excess kurtosis by this factor.
                // A sum with the weights (1 − step)ᵏ does the same.
                let factor = 3.0 * share / ((1.0 + 2.0 * share) * (3.0 - 2.0 * share));
                let fourth_cumulant = factor * kurtosis * inherited.powi(2);
                if fourth_cumulant <= NEGLIGIBLE_KURTOSIS * noise.variances[action].powi(2) {
                    continue;
                }
                let step = 1.0 - ((1.0 - factor).max(0.0) / (1.0 + factor)).sqrt();
                shapes[action] = shapes[action].plus(&law.averaged(step).with_variance(inherited));
            }
        }
        for (shape, variance) in shapes.iter_mut().zip(&noise.variances) {
            let rest = Mixture::normal((variance - shape.variance()).max(0.0));
            *shape = shape.plus(&rest).simplified();
        }
        shapes
    }
}

/// An action that stays in its state with probability p adds γ p c_b to X_ab, where c_b = Cov(v, q_b) = Σₐ Dvₐ C_ab.
/// That is a linear system for c.
fn add_self_loops(covariance: &mut [f64], staying: &[f64], rates: &[f64], slopes: &[f64]) {
    let actions = staying.len();
    let gain = |a: usize, b: usize| staying[a] * rates[a] / (rates[a] + rates[b]);
    let mut system = Mat::<f64>::identity(actions, actions);
    let mut without_loops = vec![0.0; actions];
    for a in 0..actions {
        for b in 0..actions {
            system[(b, b)] -= slopes[a] * gain(a, b);
            system[(b, a)] -= slopes[a] * gain(b, a);
            without_loops[b] += slopes[a] * covariance[a * actions + b];
        }
    }
    // The system is singular only for an iterate whose greedy action never leaves, at γ = 1. Later ones mend that.
    let with_value = Lu::new(system.as_ref()).solve_vector(&without_loops).unwrap_or(without_loops);
    for a in 0..actions {
        for b in 0..actions {
            covariance[a * actions + b] += gain(a, b) * with_value[b] + gain(b, a) * with_value[a];
        }
    }
}
