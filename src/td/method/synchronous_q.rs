//! Synchronous Q-learning: v = maxₐ Q(s′, a), and each sweep draws one transition for every entry.
//! A step is still one sample, so a sweep takes as many steps as there are entries.

use super::{Backup, Kinks, Sampling, Shortcut, Target};
use crate::sa::Scalar;
use crate::td::greedy::{greedy_shares, maximum};
use crate::td::policy::Behaviour;
use crate::td::registry::Spec;
use crate::td::rows::Rows;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SynchronousQ;

impl Backup for SynchronousQ {
    const SHORTCUT: Option<Shortcut> = Some(Shortcut::Swept);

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

    fn sampling(&self) -> Sampling {
        Sampling::Sweep
    }
}

impl Spec for SynchronousQ {
    const EXAMPLE: &'static str = "synchronous-q";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
