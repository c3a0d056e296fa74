//! SARSA (Rummery and Niranjan, 1994): v = Q(s′, a′), for the action a′ that is played next. The engines draw a′; the
//! theory needs v's mean over it, which is Expected SARSA's v.

use super::expected_sarsa::ExpectedSarsa;
use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::backup::{Backup, Kinks, Properties, Sampling, Target};
use crate::td::policy::{Behaviour, Policy};
use crate::td::registry::Spec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sarsa;

impl Backup for Sarsa {
    #[inline(always)]
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        ExpectedSarsa.value(next)
    }
}

impl Properties for Sarsa {
    fn sampling(&self) -> Sampling {
        Sampling::StateAction
    }

    fn target(&self, policy: &Policy) -> Target {
        ExpectedSarsa.target(policy)
    }

    fn kinks(&self) -> Kinks {
        Kinks::None
    }

    fn slopes(&self, first_entry: usize, row: &[f64], policy: &Policy) -> Vec<f64> {
        policy.expectation_slopes(first_entry, row)
    }
}

impl Spec for Sarsa {
    const EXAMPLE: &'static str = "sarsa";
    const RULE: &'static str =
        "v = Q(s′, a′), for the action a′ that is played next (Rummery and Niranjan 1994)";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
