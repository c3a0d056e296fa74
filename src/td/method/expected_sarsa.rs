//! Expected SARSA (van Seijen, van Hasselt, Whiteson and Wiering, 2009): v = Σₐ π(a | Q) Q(s′, a), with π the behaviour
//! policy. Under a fixed policy this is policy evaluation.

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::backup::{Backup, Kinks, Properties, Target};
use crate::td::policy::{Behaviour, Policy, QDependence};
use crate::td::registry::Spec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ExpectedSarsa;

impl Backup for ExpectedSarsa {
    #[inline(always)]
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        next.policy.expectation(next.rows.first_entry(), next.q())
    }
}

impl Properties for ExpectedSarsa {
    fn target(&self, policy: &Policy) -> Target {
        // The mean under a softmax can fall when a poor action's value rises (Asadi and Littman, 2017).
        if policy.q_dependence() == QDependence::Smooth { Target::Several } else { Target::Own }
    }

    fn kinks(&self) -> Kinks {
        Kinks::None
    }

    fn slopes(&self, first_entry: usize, row: &[f64], policy: &Policy) -> Vec<f64> {
        policy.expectation_slopes(first_entry, row)
    }
}

impl Spec for ExpectedSarsa {
    const EXAMPLE: &'static str = "expected-sarsa";
    const RULE: &'static str =
        "v = Σ π(a) Q(s′, a), for the behaviour policy π (van Seijen et al. 2009)";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
