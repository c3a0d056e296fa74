//! Double Q-learning (van Hasselt, 2010): an update of table i has v = Qⱼ(s′, argmaxₐ Qᵢ(s′, a)), where j is the other
//! table. Behaviour follows the mean of the two.

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::backup::{Backup, Kinks, Properties, Target};
use crate::td::policy::Policy;
use crate::td::registry::Spec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DoubleQ;

impl Backup for DoubleQ {
    #[inline(always)]
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        let other = next.rows.table(1 - next.table);
        other[next.best_action()]
    }

    fn tables(&self) -> usize {
        2
    }
}

impl Properties for DoubleQ {
    fn target(&self, _: &Policy) -> Target {
        Target::QStar
    }

    fn kinks(&self) -> Kinks {
        Kinks::AtTiedActions
    }
}

impl Spec for DoubleQ {
    const EXAMPLE: &'static str = "double-q";
    const RULE: &'static str =
        "two tables: v is the other's value of the updated one's best action (van Hasselt 2010)";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
