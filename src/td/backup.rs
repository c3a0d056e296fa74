//! A method as a rule for v in the update Q(s, a) += α (r + γ v − Q(s, a)).

use num_dual::Dual64;

use super::greedy::Greedy;
use super::policy::Policy;
use super::rows::Rows;
use crate::sa::Scalar;

/// A rule for v, the value of the next state that an update bootstraps from. The fixed point, the mapping onto stochastic
/// approximation, the theory and both engines of the simulator follow from it.
///
/// What the theory must know of a rule has no default, so that nothing is assumed of a rule that does not declare it.
pub(crate) trait Backup: Sync {
    /// v. It is generic so that the theory can differentiate it. At the end of an episode v is 0, whatever this gives.
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T;

    fn target(&self, policy: &Policy) -> Target;

    fn kinks(&self) -> Kinks;

    /// The difference of values over which a smooth rule bends, if it does.
    fn temperature(&self) -> Option<f64> {
        None
    }

    fn sampling(&self) -> Sampling {
        Sampling::State
    }

    /// Each step updates one of the tables, drawn uniformly.
    fn tables(&self) -> usize {
        1
    }

    /// With several tables: the value of an action that the policy acts on, from its value in each.
    #[inline(always)]
    fn acting_value<T: Scalar>(&self, values: impl Iterator<Item = T> + Clone) -> T {
        values.sum::<T>() / self.tables() as f64
    }

    /// For a rule that calls [`NextState::argmax`]: how many actions tie there. v then has so many equally likely values.
    fn tied_actions<T: Scalar>(&self, _next: NextState<'_, T>) -> usize {
        1
    }

    /// Whether v is the largest of the acting values. The fast engine keeps that at hand, and then does not call `value`.
    fn is_maximum(&self) -> bool {
        false
    }

    /// The derivative of v by each value of `row`, when every table has that row. The default takes one pass over the row
    /// for each action; a formula takes one in all.
    fn slopes(&self, first_entry: usize, row: &[f64], policy: &Policy) -> Vec<f64> {
        differentiate(self, first_entry, row, policy)
    }
}

/// What a [`Backup`] may read.
#[derive(Clone, Copy)]
pub(crate) struct NextState<'a, T> {
    /// Q(s′, ·) in each table.
    pub rows: Rows<'a, T>,
    /// The table that is being updated.
    pub table: usize,
    /// The behaviour policy.
    pub policy: &'a Policy,
    /// Random bits that choose among tied actions.
    pub tie_break: u32,
}

impl<'a, T: Scalar> NextState<'a, T> {
    /// For a rule's mean, or its equally likely values, which try every way to break a tie.
    pub fn new(rows: Rows<'a, T>, table: usize, policy: &'a Policy) -> Self {
        Self { rows, table, policy, tie_break: 0 }
    }

    /// Q(s′, ·) in the table that is being updated.
    #[inline(always)]
    pub fn q(self) -> &'a [T] {
        self.rows.table(self.table)
    }

    /// An action with the largest value in `row`, drawn uniformly if several have it.
    #[inline(always)]
    pub fn argmax(self, row: &[T]) -> usize {
        Greedy::of(row).pick(row, self.tie_break)
    }
}

/// The values of v, one for each way to break a tie.
pub(crate) fn equally_likely_values<T: Scalar>(
    backup: &(impl Backup + ?Sized),
    next: NextState<'_, T>,
) -> impl ExactSizeIterator<Item = T> {
    let count = backup.tied_actions(next);
    (0..count).map(move |choice| {
        // The least bits that pick this one of the tied actions.
        let tie_break = ((choice as u64) << 32).div_ceil(count as u64) as u32;
        backup.value(NextState { tie_break, ..next })
    })
}

/// The mean of v over the ways to break a tie.
pub(crate) fn mean_value<T: Scalar>(backup: &(impl Backup + ?Sized), next: NextState<'_, T>) -> T {
    let values = equally_likely_values(backup, next);
    let count = values.len() as f64;
    values.sum::<T>() / count
}

/// Where a method's samples come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sampling {
    /// The action is drawn from the current table, so the chain's state is s.
    State,
    /// The next action is drawn before the update, is bootstrapped from, and is then played, so
    /// the chain's state is (s, a). For one table only.
    StateAction,
    /// No trajectory: every entry in turn, bootstrapping from the last sweep. For one table only.
    Sweep,
}

/// Where a backup is not differentiable, which is where αV fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kinks {
    /// Nowhere, or only where the policy jumps.
    None,
    /// Where the best actions tie.
    AtTiedActions,
    /// Where its tables are equal, as they all are at the fixed point.
    AtEqualTables,
}

/// What a method's mean update vanishes at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    QStar,
    /// Its own fixed point, which is unique because the backup never amplifies a difference.
    Own,
    /// Its own, of which there may be several.
    Several,
}

/// The row with a unit derivative at one action.
pub(crate) fn seeded(row: &[f64], action: usize) -> Vec<Dual64> {
    row.iter().enumerate().map(|(a, &q)| Dual64::new(q, f64::from(a == action))).collect()
}

/// [`Backup::slopes`] by automatic differentiation.
pub(super) fn differentiate(
    backup: &(impl Backup + ?Sized),
    first_entry: usize,
    row: &[f64],
    policy: &Policy,
) -> Vec<f64> {
    let slope = |action: usize| {
        let cells = seeded(row, action).repeat(backup.tables());
        let rows = Rows::new(&cells, first_entry..first_entry + row.len(), backup.tables());
        mean_value(backup, NextState::new(rows, 0, policy)).eps
    };
    (0..row.len()).map(slope).collect()
}
