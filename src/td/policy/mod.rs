//! Behaviour policies. Each is one file, and one line in the list below.

use std::path::Path;

pub(crate) use epsilon_greedy::EpsilonGreedy;

use super::registry::{Spec, register};
use crate::mdp::{Mdp, MdpError};
use crate::sa::Scalar;

register! { $ Policy, PolicyKind, with_policy;
    epsilon_greedy::EpsilonGreedy,
    softmax::Softmax,
    uniform::Uniform,
    table::Table,
}

/// How the learner chooses its actions from its current table.
///
/// It parses from, and prints as, one of these:
///
/// | text | plays |
/// |---|---|
/// | `epsilon-greedy:ε` | any action with probability ε, else a greedy one; both uniformly |
/// | `softmax:T` | action a with weight exp(Q(s, a)/T) |
/// | `uniform` | every action equally often |
/// | `table:FILE` | the fixed probabilities in a RON file, `{"state": {"action": 0.7, …}, …}` |
#[derive(Clone, Debug, PartialEq)]
pub struct Policy(pub(crate) PolicyKind);

impl Default for Policy {
    /// `epsilon-greedy:0.3`, which explores enough for every entry of a small model to converge.
    fn default() -> Self {
        Self(PolicyKind::EpsilonGreedy(epsilon_greedy::EpsilonGreedy::new(0.3)))
    }
}

impl Policy {
    pub(crate) fn is_uniform(&self) -> bool {
        matches!(self.0, PolicyKind::Uniform(_))
    }

    pub(crate) fn reaction(&self) -> Reaction {
        with_policy!(self, policy => policy.reaction())
    }

    /// The policy ready for use on this MDP: a table is read, from a path relative to `folder`,
    /// unless that has been done.
    pub(crate) fn bound_to(&self, mdp: &Mdp, folder: &Path) -> Result<Self, MdpError> {
        match &self.0 {
            PolicyKind::Table(table) => Ok(Self(PolicyKind::Table(table.bound_to(mdp, folder)?))),
            _ => Ok(self.clone()),
        }
    }

    /// A bound table's probabilities by entry; empty for any other policy.
    pub(crate) fn given_probabilities(&self) -> &[f64] {
        if let PolicyKind::Table(table) = &self.0 { &table.probabilities } else { &[] }
    }

    /// Binds a table to what `given_probabilities` gave.
    pub(crate) fn with_probabilities(mut self, probabilities: Vec<f64>) -> Self {
        if let PolicyKind::Table(table) = &mut self.0 {
            table.probabilities = probabilities;
        }
        self
    }

    /// The bound policy on some of the entries, renumbered in the order given.
    pub(crate) fn restricted_to(&self, entries: &[usize]) -> Self {
        let mut restricted = self.clone();
        if let PolicyKind::Table(table) = &mut restricted.0 {
            table.probabilities = entries.iter().map(|&entry| table.probabilities[entry]).collect();
        }
        restricted
    }
}

/// How a policy's probabilities follow the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reaction {
    /// Not at all, so all step sizes see the same trajectory.
    None,
    /// They jump where the greedy action changes, and are constant elsewhere.
    Jumps,
    Smooth,
}

/// A policy's definition, and the faster way in which the kernel draws from it. `row` holds one
/// state's values, and `first_entry` says which state that is.
pub(crate) trait Behaviour: Spec + Sync {
    /// What the kernel keeps for each state, so that a draw need not scan the row.
    type Cache: Copy + Default;

    /// π(· | row).
    fn probabilities<T: Scalar>(&self, first_entry: usize, row: &[T], out: &mut [T]);

    /// Σₐ π(a | row) row(a).
    fn expectation<T: Scalar>(&self, first_entry: usize, row: &[T]) -> T;

    /// The derivative of that by each value. The default, π itself, suits probabilities that are locally constant.
    fn expectation_slopes(&self, first_entry: usize, row: &[f64]) -> Vec<f64> {
        let mut slopes = vec![0.0; row.len()];
        self.probabilities(first_entry, row, &mut slopes);
        slopes
    }

    fn reaction(&self) -> Reaction;

    /// The difference of values over which a smooth policy changes its odds by a factor of e.
    fn temperature(&self) -> Option<f64> {
        None
    }

    /// The same policy, draw for draw, if it is one of these. They have a faster path.
    fn as_epsilon_greedy(&self) -> Option<EpsilonGreedy> {
        None
    }

    /// Brings a state's cache up to date after `changed` was updated, or anew for `None`. `memo`
    /// is the policy's own number for each action.
    fn refresh(
        &self,
        row: &[f64],
        changed: Option<usize>,
        cache: &mut Self::Cache,
        memo: &mut [f64],
    );

    /// Draws an action from 64 random bits.
    fn pick(
        &self,
        first_entry: usize,
        row: &[f64],
        cache: &Self::Cache,
        memo: &[f64],
        bits: u64,
    ) -> usize;
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::sa::replica_streams;

    fn probabilities(policy: &str, row: &[f64]) -> Vec<f64> {
        let mut out = vec![0.0; row.len()];
        with_policy!(policy.parse::<Policy>().unwrap(), p => p.probabilities(0, row, &mut out));
        out
    }

    #[test]
    fn probabilities_follow_the_definitions() {
        assert_eq!(probabilities("uniform", &[3.0, 1.0]), [0.5, 0.5]);
        assert_eq!(
            probabilities("epsilon-greedy:0.5", &[1.0, 2.0, 0.0, 2.0]),
            [0.125, 0.375, 0.125, 0.375]
        );
        assert!(
            (probabilities("softmax:2", &[5000.0, 5000.0 + 2.0 * 3f64.ln()])[1] - 0.75).abs()
                < 1e-12
        );
    }

    #[test]
    fn the_expectation_is_the_mean_under_those_probabilities() {
        let row = [1.0, 2.5, -3.0, 2.5];
        for text in ["uniform", "epsilon-greedy:0.3", "softmax:0.7"] {
            let mean: f64 = probabilities(text, &row).iter().zip(row).map(|(p, q)| p * q).sum();
            assert!(
                (with_policy!(text.parse::<Policy>().unwrap(), p => p.expectation(0, &row)) - mean)
                    .abs()
                    < 1e-14,
                "{text}"
            );
        }
    }

    /// The counts of draws from `row`, which is reached from zeros by one update at a time.
    fn counts<P: Behaviour>(policy: &P, row: &[f64], draws: usize) -> Vec<f64> {
        let (mut current, mut memo, mut cache) =
            (vec![0.0; row.len()], vec![0.0; row.len()], P::Cache::default());
        policy.refresh(&current, None, &mut cache, &mut memo);
        for action in 0..row.len() {
            current[action] = row[action];
            policy.refresh(&current, Some(action), &mut cache, &mut memo);
        }
        let mut stream = replica_streams(1, 1).remove(0);
        let mut counts = vec![0.0; row.len()];
        (0..draws)
            .for_each(|_| counts[policy.pick(0, row, &cache, &memo, stream.next_u64())] += 1.0);
        counts
    }

    /// A measurement of bias hardly notices unfair tie-breaking, so it is tested directly.
    #[test]
    fn the_kernel_draws_with_those_probabilities() {
        let rows: [&[f64]; 6] = [
            &[7.0],
            &[0.0; 4],
            &[1.0, 2.0, 0.0],
            &[2.0, 1.0, 2.0, 0.0, 2.0],
            &[-9e3, -9001.0],
            &[1.0, 9e3, 9001.0],
        ];
        let draws = 200_000;
        for text in
            ["uniform", "epsilon-greedy:0", "epsilon-greedy:0.3", "epsilon-greedy:1", "softmax:0.7"]
        {
            for row in rows {
                let counts =
                    with_policy!(text.parse::<Policy>().unwrap(), p => counts(p, row, draws));
                for (count, p) in counts.iter().zip(probabilities(text, row)) {
                    let expected = draws as f64 * p;
                    let tolerance = 4.5 * (expected * (1.0 - p)).sqrt();
                    assert!((count - expected).abs() <= tolerance, "{text} on {row:?}: {counts:?}");
                }
            }
        }
    }

    #[test]
    fn a_policy_prints_as_it_parses() {
        for text in ["uniform", "epsilon-greedy:0.05", "softmax:3"] {
            assert_eq!(text.parse::<Policy>().unwrap().to_string(), text);
        }
        for text in [
            "uniform:1",
            "epsilon-greedy",
            "epsilon-greedy:1.1",
            "softmax:0",
            "softmax:NaN",
            "softmax:inf",
            "",
        ] {
            assert!(text.parse::<Policy>().is_err(), "{text}");
        }
    }
}
