//! Maxmin Q-learning: v = maxₐ minᵢ Qᵢ(s′, a) over N tables. Behaviour follows the minimum.

use super::{Backup, Kinks, Shortcut, Target};
use crate::sa::Scalar;
use crate::td::greedy::{greedy_shares, maximum_of};
use crate::td::policy::Behaviour;
use crate::td::registry::Spec;
use crate::td::rows::Rows;

/// Several times what published experiments use.
const MAX_TABLES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Maxmin {
    tables: usize,
}

impl Backup for Maxmin {
    const SHORTCUT: Option<Shortcut> = Some(Shortcut::Maximum);

    #[inline(always)]
    fn backup<T: Scalar>(&self, next: Rows<'_, T>, _: usize, _: &impl Behaviour) -> T {
        maximum_of((0..next.actions()).map(move |action| self.combine(next.across(action))))
    }

    fn slopes(&self, _: usize, row: &[f64], _: &impl Behaviour) -> Vec<f64> {
        greedy_shares(row)
    }

    fn target(&self, _: &impl Behaviour) -> Target {
        Target::QStar
    }

    fn kinks(&self) -> Kinks {
        if self.tables > 1 { Kinks::AtEqualTables } else { Kinks::AtTiedActions }
    }

    fn tables(&self) -> usize {
        self.tables
    }

    #[inline(always)]
    fn combine<T: Scalar>(&self, values: impl Iterator<Item = T> + Clone) -> T {
        -maximum_of(values.map(|q| -q))
    }
}

impl Spec for Maxmin {
    const EXAMPLE: &'static str = "maxmin:2";
    const ARGUMENT: &'static str = "a number of tables from 1 to 64";

    fn parse(argument: Option<&str>) -> Option<Self> {
        let tables = argument?.parse().ok()?;
        (1..=MAX_TABLES).contains(&tables).then_some(Self { tables })
    }

    fn argument(&self) -> Option<String> {
        Some(self.tables.to_string())
    }
}
