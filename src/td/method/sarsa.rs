//! SARSA: v = Q(s′, a′), for the action a′ that is played next. Its mean is Expected SARSA's v.

use super::expected_sarsa::ExpectedSarsa;
use super::{Backup, Sampling, Shortcut, Target};
use crate::sa::Scalar;
use crate::td::policy::Behaviour;
use crate::td::registry::Spec;
use crate::td::rows::Rows;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sarsa;

impl Backup for Sarsa {
    const SHORTCUT: Option<Shortcut> = Some(Shortcut::Played);

    #[inline(always)]
    fn backup<T: Scalar>(&self, next: Rows<'_, T>, table: usize, policy: &impl Behaviour) -> T {
        ExpectedSarsa.backup(next, table, policy)
    }

    fn slopes(&self, first_entry: usize, row: &[f64], policy: &impl Behaviour) -> Vec<f64> {
        policy.expectation_slopes(first_entry, row)
    }

    fn target(&self, policy: &impl Behaviour) -> Target {
        ExpectedSarsa.target(policy)
    }

    fn sampling(&self) -> Sampling {
        Sampling::StateAction
    }
}

impl Spec for Sarsa {
    const EXAMPLE: &'static str = "sarsa";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
