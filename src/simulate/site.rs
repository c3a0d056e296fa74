//! One state's row in one table, padded to whole vectors and kept beside its tallies and its greedy actions.
//!
//! A row is only ever written a whole vector at a time, because a wide load stalls on a narrow store. An update
//! therefore moves four values, three of them by a step size of 0.

use std::array::from_fn;
use std::cell::Cell;
use std::ops::Range;

use super::scaled::Entry;
use super::vector::{Isa, Quad};

/// Far below any value, and finite, so that 0 times it is 0.
pub(super) const PADDING: f64 = -1e300;

/// `value` in an action's place of its quad, and 0 in the others.
pub(super) const fn one_hot(action: usize, value: f64) -> Quad {
    let mut places = [0.0; 4];
    places[action % 4] = value;
    Quad(places)
}

/// A row of Q quads. It changes through shared references, so that a loop can hold on to a site and need not look
/// it up again.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Site<const Q: usize> {
    values: [Cell<[f64; 4]>; Q],
    weighted_changes: [Cell<[f64; 4]>; Q],
    /// γ v, where v is the same for every table and is not drawn.
    pub onward: Cell<f64>,
    /// A bit for each greedy action.
    pub greedy: Cell<u32>,
    pub first: Entry,
    pub actions: u32,
    pub state: u32,
    /// Half as wide as a tally's, so that a row of eight stays within three cache lines.
    visits: [[Cell<u32>; 4]; Q],
}

impl<const Q: usize> Site<Q> {
    /// With the first action for greedy and a v of 0, until it is ranked.
    pub fn new(state: usize, first_entry: usize, row: &[f64]) -> Self {
        let quad = |i: usize| Quad(from_fn(|k| row.get(4 * i + k).copied().unwrap_or(PADDING)));
        Self {
            values: from_fn(|i| quad(i).0.into()),
            weighted_changes: from_fn(|_| Cell::default()),
            onward: 0.0.into(),
            greedy: 1.into(),
            actions: row.len() as u32,
            state: state as u32,
            first: Entry::new(first_entry),
            visits: from_fn(|_| Default::default()),
        }
    }

    #[inline(always)]
    pub fn entries(&self) -> Range<usize> {
        self.first.index()..self.first.index() + self.actions as usize
    }

    #[inline(always)]
    pub fn padded(&self) -> [[f64; 4]; Q] {
        from_fn(|i| self.values[i].get())
    }

    #[inline(always)]
    pub fn value(&self, action: Entry) -> f64 {
        self.values[Self::quad(action)].as_array_of_cells()[action.index() % 4].get()
    }

    #[inline(always)]
    fn quad(action: Entry) -> usize {
        action.index() / 4 % Q
    }

    /// `alphas` is [`one_hot`] for the action.
    #[inline(always)]
    pub fn learn(&self, isa: impl Isa, action: Entry, alphas: Quad, target: Quad, remaining: Quad) {
        let quad = Self::quad(action);
        isa.learn((&self.values[quad], &self.weighted_changes[quad]), alphas, target, remaining);
        action.of(self.visits.as_flattened()).update(|visits| visits.wrapping_add(1));
    }

    /// Makes an action's quad the least of other rows'.
    #[inline(always)]
    pub fn set_least<'a>(
        &self,
        isa: impl Isa,
        action: Entry,
        rows: impl Iterator<Item = &'a Self>,
    ) {
        let quad = Self::quad(action);
        let least = rows.fold(
            Quad::splat(f64::INFINITY),
            #[inline(always)]
            |least, row| isa.min(least, Quad(row.values[quad].get())),
        );
        self.values[quad].set(least.0);
    }

    /// Makes an action's quad the mean of two other rows'.
    #[inline(always)]
    pub fn set_mean(&self, isa: impl Isa, action: Entry, one: &Self, other: &Self) {
        let quad = Self::quad(action);
        let sum = isa.add(Quad(one.values[quad].get()), Quad(other.values[quad].get()));
        self.values[quad].set(isa.mul(sum, Quad::splat(0.5)).0);
    }

    /// Of the actions' values, in their order.
    #[inline(always)]
    pub fn sum(&self, isa: impl Isa) -> f64 {
        let mut sum = 0.0;
        for values in &self.values {
            let values = Quad(values.get());
            let Quad([a, b, c, d]) = isa.zero_unless_above(values, Quad::splat(PADDING));
            sum = sum + a + b + c + d;
        }
        sum
    }

    /// The maximum, and a bit for each action that has it.
    #[inline(always)]
    pub fn best(&self, isa: impl Isa) -> (f64, u32) {
        let mut row = [Quad::default(); Q];
        row.iter_mut().zip(&self.values).for_each(
            #[inline(always)]
            |(quad, values)| *quad = Quad(values.get()),
        );
        isa.best(&row)
    }

    pub fn weighted_change(&self, action: usize) -> f64 {
        self.weighted_changes[action / 4].get()[action % 4]
    }

    pub fn reopen(&mut self) {
        self.weighted_changes.fill(Cell::default());
    }

    pub fn take_visits(&mut self, action: usize) -> u64 {
        self.visits[action / 4][action % 4].take().into()
    }

    /// Begins to bring the row into the cache.
    #[inline(always)]
    pub fn prefetch(&self, isa: impl Isa) {
        isa.prefetch(&self.values);
        isa.prefetch(&self.weighted_changes);
        isa.prefetch(&self.onward);
    }
}
