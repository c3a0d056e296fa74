//! Expected SARSA: v = Σₐ π(a | Q) Q(s′, a), with π the behaviour policy. Under a fixed policy
//! this is policy evaluation.

use super::{Backup, Shortcut, Target};
use crate::sa::Scalar;
use crate::td::policy::Behaviour;
use crate::td::policy::Reaction;
use crate::td::registry::Spec;
use crate::td::rows::Rows;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ExpectedSarsa;

impl Backup for ExpectedSarsa {
    const SHORTCUT: Option<Shortcut> = Some(Shortcut::Expectation);

    #[inline(always)]
    fn backup<T: Scalar>(&self, next: Rows<'_, T>, _: usize, policy: &impl Behaviour) -> T {
        policy.expectation(next.first_entry(), next.table(0))
    }

    fn slopes(&self, first_entry: usize, row: &[f64], policy: &impl Behaviour) -> Vec<f64> {
        policy.expectation_slopes(first_entry, row)
    }

    fn target(&self, policy: &impl Behaviour) -> Target {
        // The mean under a softmax can fall when a poor action's value rises (Asadi and Littman, 2017).
        if policy.reaction() == Reaction::Smooth { Target::Several } else { Target::Own }
    }
}

impl Spec for ExpectedSarsa {
    const EXAMPLE: &'static str = "expected-sarsa";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
