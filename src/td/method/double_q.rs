//! Double Q-learning: v is the other table's value of the action that the updated table finds
//! best. Behaviour follows the mean of the two.

use super::{Backup, Kinks, Shortcut, Target};
use crate::sa::Scalar;
use crate::td::greedy::{Greedy, greedy_shares, top};
use crate::td::policy::Behaviour;
use crate::td::registry::Spec;
use crate::td::rows::Rows;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DoubleQ;

impl Backup for DoubleQ {
    const SHORTCUT: Option<Shortcut> = Some(Shortcut::Crossed);

    #[inline(always)]
    fn backup<T: Scalar>(&self, next: Rows<'_, T>, table: usize, policy: &impl Behaviour) -> T {
        let values = self.lottery(next, table, policy);
        values.clone().sum::<T>() / values.count() as f64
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

    /// Without the lottery's branches, which no processor can foresee.
    #[inline(always)]
    fn draw(&self, next: Rows<'_, f64>, table: usize, _: &impl Behaviour, bits: u32) -> f64 {
        next.table(1 - table)[Greedy::of(next.table(table)).pick(next.table(table), bits)]
    }

    fn tables(&self) -> usize {
        2
    }

    #[inline(always)]
    fn lottery<T: Scalar>(
        &self,
        next: Rows<'_, T>,
        table: usize,
        _: &impl Behaviour,
    ) -> impl Iterator<Item = T> + Clone {
        let best = top(next.table(table));
        next.table(table)
            .iter()
            .zip(next.table(1 - table))
            .filter(move |(own, _)| own.re() == best)
            .map(|(_, &other)| other)
    }
}

impl Spec for DoubleQ {
    const EXAMPLE: &'static str = "double-q";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
