//! How the table at the visits of a state differs from its average over time.
//!
//! Where the chain goes from a state is correlated with a value y of the table, for two reasons: the step's update
//! depends on its outcome (memory), and its action depends on the table (policy). Let c(n) be the covariance of y after
//! that step with the event that the next node is n, and hₛ(n) the mean time from n to state s. Each state t adds
//!
//! ```text
//! −νₜ Σₙ c(n) hₛ(n)   to   E[y | the chain is in s] − E[y].
//! ```
//!
//! For a value of state t, the steps that count are those from t, and for the policy also those from states that lead
//! to t, since their entries follow vₜ.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::chain::HittingTimes;
use super::iterate::Offsets;
use super::links::sums_by_index;
use super::{Iterate, LocalClosure};

/// What the v of one state is correlated with.
#[derive(Clone, Default)]
struct Sources {
    /// Pairs of a node n and νₜ c(n), for the updates in the state itself.
    updates: Vec<(usize, f64)>,
    /// Pairs of a state and Cov(πₐ, v) for each of its actions, in ascending order of the states.
    policies: Vec<(usize, Vec<f64>)>,
}

/// The offsets of one state's entries, with each later v still measured from its mean over time, and that of its own v.
struct StateOffsets {
    entries: Vec<Offsets>,
    value: [f64; 2],
}

impl LocalClosure<'_> {
    /// By entry.
    pub(super) fn offsets(&self, alpha: f64, iterate: &Iterate) -> Vec<Offsets> {
        let dynamics = &self.problem.dynamics;
        let states = || (0..dynamics.states()).into_par_iter();
        let of_updates = |state| Sources {
            updates: self.update_covariances(alpha, iterate, state),
            policies: Vec::new(),
        };
        let mut sources: Vec<Sources> = states().map(of_updates).collect();
        let of_policies: Vec<_> =
            states().map(|state| self.policy_covariances(iterate, state)).collect();
        for (state, covariances) in of_policies.into_iter().enumerate() {
            for (next, by_action) in covariances {
                sources[next].policies.push((state, by_action));
            }
        }

        let of_state = |times: &mut HittingTimes<'_>, state: usize| {
            times.set_target(state);
            self.offsets_in(alpha, iterate, state, times, &sources)
        };
        let by_state: Vec<StateOffsets> =
            states().map_init(|| HittingTimes::new(&iterate.chain), of_state).collect();
        let mut offsets: Vec<Offsets> =
            by_state.iter().flat_map(|own| &own.entries).copied().collect();
        for (entry, own) in offsets.iter_mut().enumerate() {
            own.memory.target -= dynamics.discounted(entry, |next| by_state[next].value[0]);
            own.policy.target -= dynamics.discounted(entry, |next| by_state[next].value[1]);
        }
        offsets
    }

    fn offsets_in(
        &self,
        alpha: f64,
        iterate: &Iterate,
        state: usize,
        times: &HittingTimes<'_>,
        sources: &[Sources],
    ) -> StateOffsets {
        let dynamics = &self.problem.dynamics;
        let row = &iterate.rows[state];
        let frequencies = &iterate.chain.stationary;
        let time_after = |entry: usize| {
            let outcomes = dynamics.outcomes(entry).iter();
            outcomes
                .map(|o| o.probability * times.from(o.next.unwrap_or(iterate.chain.end())))
                .sum::<f64>()
        };
        let times_after = |state: usize| dynamics.row(state).map(time_after).collect::<Vec<f64>>();
        let mut known_times: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
        let mut from_policy = |(source, by_action): &(usize, Vec<f64>)| {
            let times = known_times.entry(*source).or_insert_with(|| times_after(*source));
            -frequencies[*source]
                * by_action.iter().zip(times).map(|(c, time)| c * *time).sum::<f64>()
        };
        let from_updates = |of: usize| {
            -sources[of].updates.iter().map(|&(node, c)| c * times.from(node)).sum::<f64>()
        };

        let mut entries = vec![Offsets::default(); row.played.len()];
        let mut value = [from_updates(state), 0.0];
        let mut from_earlier_states = 0.0;
        for source in &sources[state].policies {
            let offset = from_policy(source);
            value[1] += offset;
            if source.0 != state {
                from_earlier_states += offset;
            }
        }
        let own_times = times_after(state);
        for (action, entry) in dynamics.row(state).enumerate() {
            for (node, covariance) in self.covariances_of_update(alpha, iterate, entry) {
                entries[action].memory.at_visits -= covariance * times.from(node);
            }
            entries[action].policy.at_visits =
                -frequencies[state] * row.policy_covariance(action, |a| own_times[a]);
            // Earlier states see only v, so each entry takes its share by regression on v.
            if iterate.values[state].variance > 0.0 {
                let share = iterate.noises[state].covariances_with_value[action]
                    / iterate.values[state].variance;
                entries[action].policy.at_visits += share * from_earlier_states;
            }
        }

        for link in &self.links[state] {
            let policies = &sources[link.next].policies;
            let mut of_next = value;
            if link.next != state {
                // From further away, no action brings this state nearer than another does.
                let nearby = policies.iter().filter(|(source, _)| times.is_near(*source));
                of_next = [from_updates(link.next), nearby.map(&mut from_policy).sum()];
            }
            let own = policies.binary_search_by_key(&state, |(source, _)| *source).ok();
            for &(action, p) in &link.actions {
                // E[v | the action is played] − E[v | the chain is in this state].
                let selected = own.map_or(0.0, |own| {
                    policies[own].1[action] / row.played[action].max(f64::MIN_POSITIVE)
                });
                entries[action].memory.target += dynamics.discount * p * of_next[0];
                entries[action].policy.target += dynamics.discount * p * (of_next[1] + selected);
            }
        }
        StateOffsets { entries, value }
    }

    /// Pairs of n and νₜ c(n), for y an entry of state t: μ times the outcome's probability times the entry's change.
    fn covariances_of_update(
        &self,
        alpha: f64,
        iterate: &Iterate,
        entry: usize,
    ) -> impl Iterator<Item = (usize, f64)> {
        let dynamics = &self.problem.dynamics;
        let value = |state: usize| iterate.rows[state].value;
        let mean_target = dynamics.mean_reward(entry) + dynamics.discounted(entry, value);
        let rate = self.frequency(iterate, entry) * alpha / self.problem.algorithm.tables() as f64;
        dynamics.outcomes(entry).iter().map(move |outcome| {
            let target = outcome.reward + dynamics.discount * outcome.next.map_or(0.0, value);
            let node = outcome.next.unwrap_or(iterate.chain.end());
            (node, rate * outcome.probability * (target - mean_target))
        })
    }

    /// The same for y = v of the state.
    fn update_covariances(&self, alpha: f64, iterate: &Iterate, state: usize) -> Vec<(usize, f64)> {
        let mut terms = Vec::new();
        let row = &iterate.rows[state];
        for (action, entry) in self.problem.dynamics.row(state).enumerate() {
            if row.played_slopes[action] != 0.0 {
                let slope = row.played_slopes[action] / row.played[action];
                terms.extend(
                    self.covariances_of_update(alpha, iterate, entry)
                        .map(|(node, c)| (node, slope * c)),
                );
            }
        }
        sums_by_index(terms)
    }

    /// The rate at which an entry's chance of being played follows a change of its target.
    ///
    /// Under ε-greedy, an entry that has fallen behind is updated rarely, and stays behind however its target moves. So
    /// the rate lies between ν E[π] and ν/E[1/π]. Their geometric mean fits random models and grids alike.
    fn rate_of_being_greedy(&self, iterate: &Iterate, entry: usize) -> f64 {
        let dynamics = &self.problem.dynamics;
        let state = dynamics.state_of(entry);
        let frequency = self.frequency(iterate, entry);
        let Some(play) = self.epsilon_greedy(state) else { return frequency };
        let greedy = iterate.rows[state].influence[entry - dynamics.row(state).start];
        let mean_wait = greedy / play.if_greedy + (1.0 - greedy) / play.otherwise;
        (frequency * iterate.chain.stationary[state] / mean_wait).sqrt()
    }

    /// Pairs of a state t, which is this one or follows it, and Cov(πₐ, vₜ) for each action a of this state.
    fn policy_covariances(&self, iterate: &Iterate, state: usize) -> Vec<(usize, Vec<f64>)> {
        let row = &iterate.rows[state];
        let noise = &iterate.noises[state];
        if row.selection_effects.iter().all(|&effect| effect == 0.0) {
            return Vec::new();
        }
        let entries = self.problem.dynamics.row(state);
        let actions = 0..entries.len();
        let with_own_value = |action: usize| {
            let with_entry = |z: usize| row.policy_covariance(z, |a| f64::from(a == action));
            actions.clone().map(|z| row.slopes[z] * with_entry(z)).sum()
        };
        let mut all = vec![(state, actions.clone().map(with_own_value).collect())];

        for link in self.links[state].iter().filter(|link| link.next != state) {
            let value = iterate.values[link.next];
            // Cov(qₐ, vₜ).
            let mut with_entries = self.covariances_with_targets(iterate, state, link.next);
            for (entry, covariance) in entries.clone().zip(&mut with_entries) {
                *covariance *= value.share_followed(self.rate_of_being_greedy(iterate, entry));
            }
            // πₐ depends on vₜ through the gap between a and its rivals. No correlation exceeds 1.
            let mut by_action = vec![0.0; entries.len()];
            for action in actions.clone().filter(|&action| noise.variances[action] > 0.0) {
                let with_gap =
                    with_entries[action] - row.mean_over_rivals(action, |b| with_entries[b]);
                let played = row.played[action];
                let limit = (played * (1.0 - played) * value.variance).max(0.0).sqrt();
                let slope = played * row.selection_effects[action] / noise.variances[action];
                by_action[action] = (slope * with_gap).max(-limit).min(limit);
            }
            // The probabilities add up to 1, so their covariances must add up to 0.
            let size: f64 = by_action.iter().map(|c| c.abs()).sum();
            if size > 0.0 {
                let excess = by_action.iter().sum::<f64>() / size;
                all.push((link.next, by_action.iter().map(|c| c - excess * c.abs()).collect()));
            }
        }
        all
    }
}
