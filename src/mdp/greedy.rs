//! What the greedy policy of a table is worth.

use super::{Dynamics, best_two};
use crate::linalg::Graph;

/// The probability of each entry under the greedy policy, which breaks ties uniformly.
pub(crate) fn greedy_policy(dynamics: &Dynamics, table: &[f64]) -> Vec<f64> {
    let in_row = |row: std::ops::Range<usize>| {
        let top = table[best_two(table, row.clone()).0];
        let tied = table[row.clone()].iter().filter(|&&q| q == top).count() as f64;
        table[row].iter().map(move |&q| f64::from(q == top) / tied)
    };
    dynamics.rows().flat_map(in_row).collect()
}

/// V* − V^π, averaged over the start distribution; `None` if γ = 1 and π may never end the episode.
///
/// It is (I − γP)⁻¹ of the gaps V* − Q* that π plays, which is exactly zero for an optimal policy.
pub(crate) fn value_lost(dynamics: &Dynamics, q_star: &[f64], policy: &[f64]) -> Option<f64> {
    let played = (0..policy.len()).filter(|&entry| policy[entry] > 0.0);
    let moves = played.flat_map(|entry| {
        dynamics.successors(entry).map(move |(next, _)| (dynamics.state_of(entry), next))
    });
    let is_reached = Graph::new(dynamics.states(), moves)
        .reachable_from(dynamics.start.iter().map(|&(state, _)| state));
    let weights: Vec<f64> = (0..policy.len())
        .map(|entry| if is_reached[dynamics.state_of(entry)] { policy[entry] } else { 0.0 })
        .collect();
    let gap = |row: std::ops::Range<usize>| {
        let top = q_star[best_two(q_star, row.clone()).0];
        row.map(|entry| weights[entry] * (top - q_star[entry])).sum()
    };
    let resolvent = dynamics.resolvent(&weights).ok()?;
    // An endless loop of optimal actions has no gaps, but its length is not finite.
    resolvent.solve(&vec![1.0; dynamics.states()]).ok()?;
    let lost = resolvent.solve(&dynamics.rows().map(gap).collect::<Vec<_>>()).ok()?;
    Some(dynamics.start.iter().map(|&(state, p)| p * lost[state]).sum())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mdp::{LoadOptions, Mdp};

    fn lost(mdp: &Mdp, table: &[f64]) -> Option<f64> {
        value_lost(mdp.dynamics(), mdp.q_star(), &greedy_policy(mdp.dynamics(), table))
    }

    #[test]
    fn a_wrong_choice_loses_its_gap_and_a_tie_half_of_it() {
        let twins = Mdp::load("twins").unwrap();
        let tables = [[1.0, 0.0, 0.0, 5.0], [0.0, 1.0, 0.0, 5.0], [0.0; 4]];
        assert_eq!(tables.map(|table| lost(&twins, &table)), [0.0, 2.0, 1.0].map(Some));
    }

    #[test]
    fn walking_into_a_wall_for_ever_has_no_value() {
        let cliff = Mdp::load_with(
            "cliff-walking",
            &LoadOptions { discount: Some(1.0), ..LoadOptions::default() },
        )
        .unwrap();
        let table: Vec<f64> = cliff.entries().map(|(_, action)| f64::from(action == "0")).collect();
        assert_eq!((lost(&cliff, &table), lost(&cliff, cliff.q_star())), (None, Some(0.0)));
    }
}
