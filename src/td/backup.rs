//! A method as a rule for v in the update Q(s, a) += α (r + γ v − Q(s, a)).

use std::cell::Cell;

use super::greedy::greedy_shares;
use super::next_state::NextState;
use super::policy::Policy;
use super::rows::Rows;
use crate::sa::Scalar;
use num_dual::Dual64;

/// A rule for v, the value of the next state in the update Q(s, a) += α (r + γ v − Q(s, a)).
///
/// The simulation, the fixed point and the predicted bias all follow from it. Nothing else is assumed: qbias searches for
/// the rule's fixed points, and tests where it has kinks. [`Algorithm::from_backup`](crate::Algorithm::from_backup) makes it a
/// method, and `examples/own_backup.rs` is a whole example.
pub trait Backup {
    /// v. It is generic so that the theory can differentiate it, so keep to `T` and use `re()` only to compare. At the end
    /// of an episode v is 0, whatever this gives.
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T;

    /// Each step updates one of so many tables, drawn uniformly. The policy and the results see their mean.
    fn tables(&self) -> usize {
        1
    }
}

/// What is known of a rule beside its value. The defaults assume nothing.
pub(crate) trait Properties: Backup {
    fn target(&self, _policy: &Policy) -> Target {
        Target::Unknown
    }

    fn kinks(&self) -> Kinks {
        Kinks::Unknown
    }

    /// The difference of values over which a smooth rule bends, if it does.
    fn temperature(&self) -> Option<f64> {
        None
    }

    fn sampling(&self) -> Sampling {
        Sampling::State
    }

    /// With several tables: the value of an action that the policy acts on, from its value in each.
    #[inline(always)]
    fn acting_value<T: Scalar>(&self, values: impl Iterator<Item = T> + Clone) -> T {
        values.sum::<T>() / self.tables() as f64
    }

    /// Whether v may be NaN or grow without bound, so that the fast engine must check it.
    #[inline(always)]
    fn may_diverge(&self, policy: &Policy) -> bool {
        self.target(policy) == Target::Unknown
    }

    /// Whether v is the largest of the acting values. The fast engine keeps that at hand, and then does not call `value`.
    fn is_maximum(&self) -> bool {
        false
    }

    /// The derivative of v by each value of `row`, when every table has that row. A rule whose fixed point is always Q* is
    /// then the maximum. For any other the default takes one pass over the row for each action, where a formula takes one in all.
    fn slopes(&self, first_entry: usize, row: &[f64], policy: &Policy) -> Vec<f64> {
        match self.target(policy) {
            Target::QStar => greedy_shares(row),
            _ => differentiate(self, first_entry, row, policy),
        }
    }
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
    /// They must be searched for.
    Unknown,
}

/// What a method's mean update vanishes at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    QStar,
    /// Its own fixed point, which is unique because the backup never amplifies a difference.
    Own,
    /// Its own, of which there may be several.
    Several,
    /// There may be any number, and they may repel the learner.
    Unknown,
}

/// The row with a unit derivative at one action.
pub(crate) fn seeded(row: &[f64], action: usize) -> Vec<Dual64> {
    row.iter().enumerate().map(|(a, &q)| Dual64::new(q, f64::from(a == action))).collect()
}

/// [`Properties::slopes`] by automatic differentiation.
pub(super) fn differentiate(
    backup: &(impl Backup + ?Sized),
    first_entry: usize,
    row: &[f64],
    policy: &Policy,
) -> Vec<f64> {
    let slope = |action: usize| {
        let coordinates = seeded(row, action).repeat(backup.tables());
        let rows = Rows::new(&coordinates, first_entry..first_entry + row.len(), backup.tables());
        mean_value(backup, NextState::new(rows, 0, policy)).eps
    };
    (0..row.len()).map(slope).collect()
}

/// The values of v, one for each way to break the ties.
pub(crate) fn equally_likely_values<T: Scalar>(
    backup: &(impl Backup + ?Sized),
    next: NextState<'_, T>,
) -> impl ExactSizeIterator<Item = T> {
    let ways = [Cell::new(1), Cell::new(1)];
    let first = backup.value(NextState { tie_breaks: [0; 2], ways: Some(&ways), ..next });
    let [for_best, for_worst] = ways.map(Cell::into_inner);
    // The least bits that pick this one of so many.
    let bits = |choice: usize, count: usize| ((choice as u64) << 32).div_ceil(count as u64) as u32;
    (0..for_best * for_worst).map(move |way| {
        if way == 0 {
            return first;
        }
        let tie_breaks = [bits(way % for_best, for_best), bits(way / for_best, for_worst)];
        backup.value(NextState { tie_breaks, ..next })
    })
}

/// The mean of v over the ways to break the ties.
pub(crate) fn mean_value<T: Scalar>(backup: &(impl Backup + ?Sized), next: NextState<'_, T>) -> T {
    let values = equally_likely_values(backup, next);
    let count = values.len() as f64;
    values.sum::<T>() / count
}
