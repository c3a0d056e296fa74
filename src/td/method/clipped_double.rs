//! Clipped Double Q-learning (Fujimoto, van Hoof and Meger, 2018): an update of table i has
//! v = min(Qᵢ(s′, a*), Qⱼ(s′, a*)), with a* = argmaxₐ Qᵢ(s′, a) and j the other table.

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::backup::{Backup, Kinks, Properties, Target};
use crate::td::greedy::maximum;
use crate::td::policy::Policy;
use crate::td::registry::Spec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ClippedDouble;

impl Backup for ClippedDouble {
    #[inline(always)]
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        let own = next.q();
        let other = next.rows.table(1 - next.table);
        let best = next.best_action();
        -maximum(&[-own[best], -other[best]])
    }

    fn tables(&self) -> usize {
        2
    }
}

impl Properties for ClippedDouble {
    fn target(&self, _: &Policy) -> Target {
        Target::QStar
    }

    fn kinks(&self) -> Kinks {
        Kinks::AtEqualTables
    }
}

impl Spec for ClippedDouble {
    const EXAMPLE: &'static str = "clipped-double";
    const RULE: &'static str = "two tables: v is the lesser of their values of the updated one's best action (Fujimoto et al. 2018)";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
