//! Temporal-difference methods. Each is one file, and one line in the list below.

pub(super) use custom::Custom;
pub(crate) use formula::{
    EntryFormula, FIRST_STATE, Formula, NextStates, OwnFormulas, PADDING, Room,
};

use super::NextState;
use super::backup::{Backup, Kinks, Properties, Sampling, Target};
use super::policy::Policy;
use super::registry::register;
use crate::sa::Scalar;

register! { $ Method, MethodKind, with_method;
    q_learning::QLearning,
    sarsa::Sarsa,
    expected_sarsa::ExpectedSarsa,
    double_q::DoubleQ,
    maxmin::Maxmin,
    ensemble::Ensemble,
    ebql::Ebql,
    clipped_double::ClippedDouble,
    weighted_double::WeightedDouble,
    soft_q::SoftQ,
    mellowmax::Mellowmax,
    synchronous_q::SynchronousQ,
    speedy_q::SpeedyQ,
    formula::Formula,
    custom::Custom,
}

/// One of the rules for v.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Method(pub MethodKind);

impl Default for Method {
    fn default() -> Self {
        Self(MethodKind::QLearning(q_learning::QLearning))
    }
}

impl Method {
    pub fn one_table_formula(&self) -> Option<&Formula> {
        match &self.0 {
            MethodKind::Formula(formula) if formula.tables() == 1 => Some(formula),
            _ => None,
        }
    }

    /// Whether the mean of v is that of Q under the behaviour policy, as for both SARSAs.
    pub fn is_expectation(&self) -> bool {
        matches!(self.0, MethodKind::Sarsa(_) | MethodKind::ExpectedSarsa(_))
    }
}

/// Every call goes to the method that was chosen.
impl Backup for Method {
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        with_method!(self, method => method.value(next))
    }

    fn tables(&self) -> usize {
        with_method!(self, method => Backup::tables(method))
    }
}

impl Properties for Method {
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
        with_method!(self, method => Properties::sampling(method))
    }

    fn acting_value<T: Scalar>(&self, values: impl Iterator<Item = T> + Clone) -> T {
        with_method!(self, method => method.acting_value(values))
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
        let methods = "q-learning sarsa expected-sarsa double-q maxmin:3 soft-q:0.7 mellowmax:2 synchronous-q ensemble:2 ebql:3 clipped-double weighted-double:1";
        for method in methods.split(' ').map(|text| text.parse::<Method>().unwrap()) {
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
