//! Q-learning (Watkins, 1989): v = maxₐ Q(s′, a).

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::backup::{Backup, Kinks, Properties, Target};
use crate::td::greedy::maximum;
use crate::td::policy::Policy;
use crate::td::registry::Spec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct QLearning;

impl Backup for QLearning {
    #[inline(always)]
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        maximum(next.q())
    }
}

impl Properties for QLearning {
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

impl Spec for QLearning {
    const EXAMPLE: &'static str = "q-learning";
    const RULE: &'static str = "v = max Q(s′, ·) (Watkins 1989)";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
