//! Ensemble Q-learning (Anschel, Baram and Shimkin, 2017, in the form of Lan et al., 2020): v = maxₐ meanₖ Qₖ(s′, a) over N
//! tables.

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::backup::{Backup, Kinks, Properties, Target};
use crate::td::greedy::maximum_of;
use crate::td::policy::Policy;
use crate::td::registry::{Spec, table_count};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ensemble {
    tables: usize,
}

impl Backup for Ensemble {
    #[inline(always)]
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        let actions = 0..next.rows.actions();
        maximum_of(actions.map(move |action| self.acting_value(next.rows.across(action))))
    }

    fn tables(&self) -> usize {
        self.tables
    }
}

impl Properties for Ensemble {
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

impl Spec for Ensemble {
    const EXAMPLE: &'static str = "ensemble:3";
    const RULE: &'static str =
        "N tables: v = max over actions of the mean over tables (Anschel et al. 2017)";
    const ARGUMENT: &'static str = "a number of tables from 1 to 64";

    fn parse(argument: Option<&str>) -> Option<Self> {
        table_count(argument, 1).map(|tables| Self { tables })
    }

    fn argument(&self) -> Option<String> {
        Some(self.tables.to_string())
    }
}
