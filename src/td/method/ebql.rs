//! Ensemble bootstrapped Q-learning (Peer, Tessler, Merlis and Meir, 2021): an update of table i has
//! v = meanₖ≠ᵢ Qₖ(s′, a*), with a* = argmaxₐ Qᵢ(s′, a). With two tables it is Double Q-learning.

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::backup::{Backup, Kinks, Properties, Target};
use crate::td::policy::Policy;
use crate::td::registry::{Spec, table_count};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ebql {
    tables: usize,
}

impl Backup for Ebql {
    #[inline(always)]
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        let best = next.best_action();
        next.others().map(|other| other[best]).sum::<T>() / (self.tables - 1) as f64
    }

    fn tables(&self) -> usize {
        self.tables
    }
}

impl Properties for Ebql {
    fn target(&self, _: &Policy) -> Target {
        Target::QStar
    }

    fn kinks(&self) -> Kinks {
        Kinks::AtTiedActions
    }
}

impl Spec for Ebql {
    const EXAMPLE: &'static str = "ebql:3";
    const RULE: &'static str =
        "N tables: v is the others' mean value of the updated one's best action (Peer et al. 2021)";
    const ARGUMENT: &'static str = "a number of tables from 2 to 64";

    fn parse(argument: Option<&str>) -> Option<Self> {
        table_count(argument, 2).map(|tables| Self { tables })
    }

    fn argument(&self) -> Option<String> {
        Some(self.tables.to_string())
    }
}
