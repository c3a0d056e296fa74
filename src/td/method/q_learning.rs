//! Q-learning: v = maxₐ Q(s′, a).

use super::{Backup, Kinks, Shortcut, Target};
use crate::sa::Scalar;
use crate::td::greedy::{greedy_shares, maximum};
use crate::td::policy::Behaviour;
use crate::td::registry::Spec;
use crate::td::rows::Rows;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct QLearning;

impl Backup for QLearning {
    const SHORTCUT: Option<Shortcut> = Some(Shortcut::Maximum);

    #[inline(always)]
    fn backup<T: Scalar>(&self, next: Rows<'_, T>, _: usize, _: &impl Behaviour) -> T {
        maximum(next.table(0))
    }

    fn slopes(&self, _: usize, row: &[f64], _: &impl Behaviour) -> Vec<f64> {
        greedy_shares(row)
    }

    fn target(&self, _: &impl Behaviour) -> Target {
        Target::QStar
    }

    fn kinks(&self) -> Kinks {
        Kinks::AtTiedActions
    }
}

impl Spec for QLearning {
    const EXAMPLE: &'static str = "q-learning";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
