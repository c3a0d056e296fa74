//! Maxmin Q-learning (Lan, Pan, Fyshe and White, 2020): v = maxₐ minᵢ Qᵢ(s′, a) over N tables. Behaviour follows the
//! minimum.

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::backup::{Backup, Kinks, Properties, Target};
use crate::td::greedy::maximum_of;
use crate::td::policy::Policy;
use crate::td::registry::{Spec, table_count};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Maxmin {
    tables: usize,
}

impl Backup for Maxmin {
    #[inline(always)]
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        let actions = 0..next.rows.actions();
        maximum_of(actions.map(move |action| self.acting_value(next.rows.across(action))))
    }

    fn tables(&self) -> usize {
        self.tables
    }
}

impl Properties for Maxmin {
    #[inline(always)]
    fn acting_value<T: Scalar>(&self, values: impl Iterator<Item = T> + Clone) -> T {
        -maximum_of(values.map(|q| -q))
    }

    fn target(&self, _: &Policy) -> Target {
        Target::QStar
    }

    fn kinks(&self) -> Kinks {
        if self.tables > 1 { Kinks::AtEqualTables } else { Kinks::AtTiedActions }
    }

    fn is_maximum(&self) -> bool {
        true
    }
}

impl Spec for Maxmin {
    const EXAMPLE: &'static str = "maxmin:2";
    const RULE: &'static str =
        "N tables: v = max over actions of the minimum over tables (Lan et al. 2020)";
    const ARGUMENT: &'static str = "a number of tables from 1 to 64";

    fn parse(argument: Option<&str>) -> Option<Self> {
        table_count(argument, 1).map(|tables| Self { tables })
    }

    fn argument(&self) -> Option<String> {
        Some(self.tables.to_string())
    }
}
