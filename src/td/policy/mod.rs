//! Behaviour policies. Each is one file, and one line in the list below.

mod behaviour;
mod epsilon_decay;

use std::path::Path;

pub(crate) use behaviour::{Behaviour, QDependence};
pub(crate) use epsilon_decay::EpsilonDecay;
pub(crate) use epsilon_greedy::EpsilonGreedy;

use super::registry::register;
use crate::mdp::{Mdp, MdpError};
use crate::sa::Scalar;

register! { $ Policy, PolicyKind, with_policy;
    epsilon_greedy::EpsilonGreedy,
    softmax::Softmax,
    uniform::Uniform,
    table::TablePolicy,
}

/// How the learner chooses its actions from its current table.
///
/// It parses from, and prints as, one of these:
///
/// | text | plays |
/// |---|---|
/// | `epsilon-greedy:ε` | any action with probability ε, else a greedy one; both uniformly |
/// | `epsilon-greedy:visits:P` | the same, with ε = n⁻ᴾ at a state's n-th visit |
/// | `epsilon-greedy:linear:FROM:TO:STEPS` | the same, with an ε that falls linearly over so many steps, and then stays |
/// | `softmax:T` | action a with weight exp(Q(s, a)/T) |
/// | `uniform` | every action equally often |
/// | `table:FILE` | the fixed probabilities in a RON file, `{"state": {"action": 0.7, …}, …}` |
#[derive(Clone, Debug, PartialEq)]
pub struct Policy(pub(crate) PolicyKind);

impl Default for Policy {
    /// `epsilon-greedy:0.3`, which explores enough for every entry of a small model to converge.
    fn default() -> Self {
        Self::epsilon_greedy(0.3)
    }
}

impl Policy {
    pub(crate) fn epsilon_greedy(epsilon: f64) -> Self {
        Self(PolicyKind::EpsilonGreedy(EpsilonGreedy::new(epsilon)))
    }

    pub(crate) fn uniform() -> Self {
        Self(PolicyKind::Uniform(uniform::Uniform))
    }

    pub(crate) fn epsilon(&self) -> Option<f64> {
        if let PolicyKind::EpsilonGreedy(policy) = &self.0 { Some(policy.epsilon) } else { None }
    }

    /// Its [`Behaviour`] is that of the decay's limit. The simulator plays the ε of the moment.
    pub(crate) fn epsilon_decay(&self) -> Option<EpsilonDecay> {
        if let PolicyKind::EpsilonGreedy(policy) = &self.0 { policy.decay } else { None }
    }

    pub(crate) fn is_uniform(&self) -> bool {
        matches!(self.0, PolicyKind::Uniform(_))
    }

    /// The policy ready for use on this MDP: a table is read, from a path relative to `folder`,
    /// unless that has been done.
    pub(crate) fn bound_to(&self, mdp: &Mdp, folder: &Path) -> Result<Self, MdpError> {
        self.bound_after_editing(mdp, folder, &str::to_owned)
    }

    /// The same, with an `edit` of the table's text before it is parsed.
    pub(crate) fn bound_after_editing(
        &self,
        mdp: &Mdp,
        folder: &Path,
        edit: &dyn Fn(&str) -> String,
    ) -> Result<Self, MdpError> {
        match &self.0 {
            PolicyKind::TablePolicy(table) => {
                Ok(Self(PolicyKind::TablePolicy(table.bound_to(mdp, folder, edit)?)))
            }
            _ => Ok(self.clone()),
        }
    }

    /// A bound table's probabilities by entry; empty for any other policy.
    pub(crate) fn given_probabilities(&self) -> &[f64] {
        if let PolicyKind::TablePolicy(table) = &self.0 { &table.probabilities } else { &[] }
    }

    /// Binds a table to what `given_probabilities` gave.
    pub(crate) fn with_probabilities(mut self, probabilities: Vec<f64>) -> Self {
        if let PolicyKind::TablePolicy(table) = &mut self.0 {
            table.probabilities = probabilities;
        }
        self
    }

    /// The bound policy on some of the entries, renumbered in the order given.
    pub(crate) fn restricted_to(&self, entries: &[usize]) -> Self {
        let mut restricted = self.clone();
        if let PolicyKind::TablePolicy(table) = &mut restricted.0 {
            table.probabilities = entries.iter().map(|&entry| table.probabilities[entry]).collect();
        }
        restricted
    }
}

/// Every call goes to the policy that was chosen.
impl Behaviour for Policy {
    fn probabilities<T: Scalar>(&self, first_entry: usize, row: &[T], out: &mut [T]) {
        with_policy!(self, policy => policy.probabilities(first_entry, row, out));
    }

    #[inline(always)]
    fn expectation<T: Scalar>(&self, first_entry: usize, row: &[T]) -> T {
        with_policy!(self, policy => policy.expectation(first_entry, row))
    }

    fn expectation_slopes(&self, first_entry: usize, row: &[f64]) -> Vec<f64> {
        with_policy!(self, policy => policy.expectation_slopes(first_entry, row))
    }

    fn q_dependence(&self) -> QDependence {
        with_policy!(self, policy => policy.q_dependence())
    }

    fn temperature(&self) -> Option<f64> {
        with_policy!(self, policy => policy.temperature())
    }

    fn sample(&self, first_entry: usize, row: &[f64], bits: u64) -> usize {
        with_policy!(self, policy => policy.sample(first_entry, row, bits))
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::sa::replica_streams;

    fn probabilities(policy: &str, row: &[f64]) -> Vec<f64> {
        let mut out = vec![0.0; row.len()];
        policy.parse::<Policy>().unwrap().probabilities(0, row, &mut out);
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
                (text.parse::<Policy>().unwrap().expectation(0, &row) - mean).abs() < 1e-14,
                "{text}"
            );
        }
    }

    fn counts(policy: &Policy, row: &[f64], draws: usize) -> Vec<f64> {
        let mut stream = replica_streams(1, 1).remove(0);
        let mut counts = vec![0.0; row.len()];
        for _ in 0..draws {
            counts[policy.sample(0, row, stream.next_u64())] += 1.0;
        }
        counts
    }

    /// A measurement of bias hardly notices unfair tie-breaking, so it is tested directly.
    #[test]
    fn actions_are_drawn_with_those_probabilities() {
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
                let counts = counts(&text.parse().unwrap(), row, draws);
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
        for text in [
            "uniform",
            "epsilon-greedy:0.05",
            "softmax:3",
            "epsilon-greedy:visits:0.5",
            "epsilon-greedy:linear:1:0.1:5000",
        ] {
            assert_eq!(text.parse::<Policy>().unwrap().to_string(), text);
        }
        for text in [
            "uniform:1",
            "epsilon-greedy",
            "epsilon-greedy:1.1",
            "epsilon-greedy:visits:0",
            "epsilon-greedy:linear:1:0.1",
            "epsilon-greedy:linear:2:0.1:10",
            "softmax:0",
            "softmax:NaN",
            "softmax:inf",
            "",
        ] {
            assert!(text.parse::<Policy>().is_err(), "{text}");
        }
    }
}
