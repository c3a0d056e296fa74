//! Temporal-difference methods. Each is one file, and one line in the list below.

use super::backup::{Backup, Kinks, NextState, Sampling, Target};
use super::policy::Policy;
use super::registry::register;
use crate::sa::Scalar;

register! { $ Algorithm, MethodKind, with_method;
    q_learning::QLearning,
    sarsa::Sarsa,
    expected_sarsa::ExpectedSarsa,
    double_q::DoubleQ,
    maxmin::Maxmin,
    soft_q::SoftQ,
    mellowmax::Mellowmax,
    synchronous_q::SynchronousQ,
}

/// The learning rule: Q(s, a) += α (r + γ v − Q(s, a)), for its own value v of the next state.
///
/// It parses from, and prints as, one of these:
///
/// | text | v |
/// |---|---|
/// | `q-learning` | max Q |
/// | `sarsa` | Q of the action played next |
/// | `expected-sarsa` | the mean of Q under the behaviour policy |
/// | `double-q` | of two tables, the other's Q at this one's greedy action |
/// | `maxmin:N` | the maximum over actions of the minimum over N tables |
/// | `soft-q:τ` | τ log Σ exp(Q/τ) |
/// | `mellowmax:τ` | τ log mean exp(Q/τ) |
/// | `synchronous-q` | max Q, with every entry updated in each sweep |
#[derive(Clone, Debug, PartialEq)]
pub struct Algorithm(pub(crate) MethodKind);

impl Default for Algorithm {
    /// `q-learning`.
    fn default() -> Self {
        Self(MethodKind::QLearning(q_learning::QLearning))
    }
}

impl Algorithm {
    /// Whether it has one table and v = max Q, in steps or in sweeps.
    pub(crate) fn is_q_learning(&self) -> bool {
        self.is_maximum() && self.tables() == 1
    }
}

/// Every call goes to the method that was chosen.
impl Backup for Algorithm {
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        with_method!(self, method => method.value(next))
    }

    fn target(&self, policy: &Policy) -> Target {
        with_method!(self, method => method.target(policy))
    }

    fn kinks(&self) -> Kinks {
        with_method!(self, method => method.kinks())
    }

    fn temperature(&self) -> Option<f64> {
        with_method!(self, method => method.temperature())
    }

    fn sampling(&self) -> Sampling {
        with_method!(self, method => method.sampling())
    }

    fn tables(&self) -> usize {
        with_method!(self, method => method.tables())
    }

    fn acting_value<T: Scalar>(&self, values: impl Iterator<Item = T> + Clone) -> T {
        with_method!(self, method => method.acting_value(values))
    }

    fn tied_actions<T: Scalar>(&self, next: NextState<'_, T>) -> usize {
        with_method!(self, method => method.tied_actions(next))
    }

    fn is_maximum(&self) -> bool {
        with_method!(self, method => method.is_maximum())
    }

    fn slopes(&self, first_entry: usize, row: &[f64], policy: &Policy) -> Vec<f64> {
        with_method!(self, method => method.slopes(first_entry, row, policy))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::td::backup::differentiate;

    #[test]
    fn the_formulas_for_the_slopes_are_the_derivatives() {
        let methods = "q-learning sarsa expected-sarsa double-q maxmin:3 soft-q:0.7 mellowmax:2 synchronous-q";
        for method in methods.split(' ').map(|text| text.parse::<Algorithm>().unwrap()) {
            for policy in ["uniform", "epsilon-greedy:0.3", "softmax:0.6"] {
                let policy: Policy = policy.parse().unwrap();
                for row in [&[4.0][..], &[1.0, 2.5, -3.0], &[2.0, 0.5, 2.0, 2.0]] {
                    let formula = method.slopes(0, row, &policy);
                    let derivative = differentiate(&method, 0, row, &policy);
                    let agree = formula.iter().zip(&derivative).all(|(a, b)| (a - b).abs() < 1e-13);
                    assert!(agree, "{method} under {policy}: {formula:?} against {derivative:?}");
                }
            }
        }
    }
}
