//! Synchronous Q-learning: v = maxₐ Q(s′, a), and each sweep draws one transition for every entry.
//! A step is still one sample, so a sweep takes as many steps as there are entries.

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::backup::{Backup, Kinks, Properties, Sampling, Target};
use crate::td::greedy::maximum;
use crate::td::policy::Policy;
use crate::td::registry::Spec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SynchronousQ;

impl Backup for SynchronousQ {
    #[inline(always)]
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        maximum(next.q())
    }
}

impl Properties for SynchronousQ {
    fn sampling(&self) -> Sampling {
        Sampling::Sweep
    }

    fn target(&self, _: &Policy) -> Target {
        Target::QStar
    }

    fn kinks(&self) -> Kinks {
        Kinks::AtTiedActions
    }

    fn is_maximum(&self) -> bool {
        true
    }
}

impl Spec for SynchronousQ {
    const EXAMPLE: &'static str = "synchronous-q";
    const RULE: &'static str = "v = max Q(s′, ·) of the last sweep; each sweep updates every entry once (Kearns and Singh 1999)";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
