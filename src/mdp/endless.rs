//! Whether episodes end, which matters when γ = 1.

use std::collections::VecDeque;

use super::best_actions::DeterministicPolicy;
use super::{Dynamics, best_two};
use crate::linalg::Graph;

/// A mean reward this small beside its terms is zero: 0.1 × 9 − 0.9 × 1 is, up to rounding.
const CANCELLATION: f64 = 1e-14;

/// A policy that ends every episode or idles without reward, or else a state where none does.
pub(super) fn proper_policy(dynamics: &Dynamics) -> Result<DeterministicPolicy, usize> {
    let is_free = |entry: usize| {
        let terms: f64 =
            dynamics.outcomes(entry).iter().map(|o| o.probability * o.reward.abs()).sum();
        dynamics.mean_reward(entry).abs() <= CANCELLATION * terms
    };
    let can_idle = can_stay_for_ever(dynamics, is_free);

    // Breadth first, backwards from the states where the episode can be over.
    let is_exit =
        |state: usize| can_idle[state] || dynamics.row(state).any(|entry| dynamics.can_end(entry));
    let mut distance: Vec<Option<usize>> =
        (0..dynamics.states()).map(|state| is_exit(state).then_some(1)).collect();
    let mut queue: VecDeque<usize> =
        (0..dynamics.states()).filter(|&state| is_exit(state)).collect();
    let arrivals = arrivals(dynamics);
    while let Some(state) = queue.pop_front() {
        for from in arrivals[state].iter().map(|&entry| dynamics.state_of(entry)) {
            if distance[from].is_none() {
                distance[from] = distance[state].map(|steps| steps + 1);
                queue.push_back(from);
            }
        }
    }
    let distance: Vec<usize> =
        distance.iter().enumerate().map(|(state, d)| d.ok_or(state)).collect::<Result<_, _>>()?;

    // Any entry that can get closer would do in theory. The one that gets closest on average
    // keeps episodes short, and so the first evaluation well conditioned.
    let choose = |state: usize| {
        let mean_distance = |entry: usize| dynamics.discounted(entry, |next| distance[next] as f64);
        let can_get_closer = |&entry: &usize| {
            dynamics.can_end(entry)
                || dynamics.successors(entry).any(|(next, _)| distance[next] < distance[state])
        };
        dynamics
            .row(state)
            .filter(can_get_closer)
            .min_by(|&a, &b| mean_distance(a).total_cmp(&mean_distance(b)))
    };
    Ok((0..dynamics.states())
        .map(|state| if can_idle[state] { None } else { choose(state) })
        .collect())
}

/// A state from which the policy neither ends the episode nor comes to idle.
pub(super) fn first_trapped(dynamics: &Dynamics, policy: &DeterministicPolicy) -> Option<usize> {
    let backwards = policy.iter().flatten().flat_map(|&entry| {
        dynamics.successors(entry).map(move |(next, _)| (next, dynamics.state_of(entry)))
    });
    let exits = (0..dynamics.states())
        .filter(|&state| policy[state].is_none_or(|entry| dynamics.can_end(entry)));
    Graph::new(dynamics.states(), backwards).reachable_from(exits).iter().position(|&ends| !ends)
}

/// Whether γ = 1 and optimal actions alone can keep an episode going for ever, from one of the
/// states that `counts`. The Bellman equation then has other solutions beside Q*.
pub(crate) fn has_endless_optimum(
    dynamics: &Dynamics,
    q_star: &[f64],
    counts: impl Fn(usize) -> bool,
) -> bool {
    if dynamics.discount < 1.0 {
        return false;
    }
    let values: Vec<f64> = dynamics.rows().map(|row| q_star[best_two(q_star, row).0]).collect();
    let can_stay =
        can_stay_for_ever(dynamics, |entry| q_star[entry] == values[dynamics.state_of(entry)]);
    (0..dynamics.states()).any(|state| can_stay[state] && counts(state))
}

/// The largest set of states that `allowed` entries never have to leave.
fn can_stay_for_ever(dynamics: &Dynamics, allowed: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut is_safe: Vec<bool> =
        (0..dynamics.entries()).map(|entry| allowed(entry) && !dynamics.can_end(entry)).collect();
    let mut safe_count: Vec<usize> =
        dynamics.rows().map(|row| row.filter(|&entry| is_safe[entry]).count()).collect();
    let mut lost: Vec<usize> =
        (0..dynamics.states()).filter(|&state| safe_count[state] == 0).collect();
    let arrivals = arrivals(dynamics);
    while let Some(state) = lost.pop() {
        for &entry in &arrivals[state] {
            if std::mem::take(&mut is_safe[entry]) {
                let from = dynamics.state_of(entry);
                safe_count[from] -= 1;
                if safe_count[from] == 0 {
                    lost.push(from);
                }
            }
        }
    }
    safe_count.iter().map(|&count| count > 0).collect()
}

/// For each state, the entries that can lead to it.
fn arrivals(dynamics: &Dynamics) -> Vec<Vec<usize>> {
    let mut arrivals = vec![Vec::new(); dynamics.states()];
    for entry in 0..dynamics.entries() {
        for (next, _) in dynamics.successors(entry) {
            arrivals[next].push(entry);
        }
    }
    arrivals
}
