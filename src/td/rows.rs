//! How a method's tables are laid out: state by state, and within a state table by table.

use std::ops::Range;

use crate::mdp::Dynamics;

/// Several times what published experiments use.
pub(crate) const MAX_TABLES: usize = 64;

/// One state's row in each of a method's tables.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, T> {
    coordinates: &'a [T],
    actions: usize,
    /// From the start of one row to that of the next.
    stride: usize,
    tables: usize,
    first_entry: usize,
}

impl<'a, T: Copy> Rows<'a, T> {
    /// The rows of the state with these `entries`, within all `tables` tables.
    #[inline(always)]
    pub fn within(all: &'a [T], entries: Range<usize>, tables: usize) -> Self {
        let count = (entries.end - entries.start) * tables;
        Self::new(&all[entries.start * tables..][..count], entries, tables)
    }

    /// `coordinates` holds this state's rows alone.
    #[inline(always)]
    pub fn new(coordinates: &'a [T], entries: Range<usize>, tables: usize) -> Self {
        let actions = entries.end - entries.start;
        Self { coordinates, actions, stride: actions, tables, first_entry: entries.start }
    }

    /// The same, if each row is padded to this length.
    #[inline(always)]
    pub fn padded_to(self, stride: usize) -> Self {
        Self { stride, ..self }
    }

    #[inline(always)]
    pub fn table(self, table: usize) -> &'a [T] {
        &self.coordinates[table * self.stride..][..self.actions]
    }

    /// One action's value in each table.
    #[inline(always)]
    pub fn across(self, action: usize) -> impl Iterator<Item = T> + Clone {
        (0..self.tables).map(move |table| self.coordinates[table * self.stride + action])
    }

    pub fn actions(self) -> usize {
        self.actions
    }

    pub fn tables(self) -> usize {
        self.tables
    }

    /// Tells a policy which state this is.
    pub fn first_entry(self) -> usize {
        self.first_entry
    }
}

/// Where one table's value of an action stands, for the state with these `entries`.
#[inline(always)]
pub(crate) fn coordinate(
    entries: &Range<usize>,
    tables: usize,
    table: usize,
    action: usize,
) -> usize {
    entries.start * tables + table * (entries.end - entries.start) + action
}

/// The entry of each coordinate, in order.
pub(crate) fn entries_of_coordinates(
    dynamics: &Dynamics,
    tables: usize,
) -> impl Iterator<Item = usize> {
    dynamics.rows().flat_map(move |row| std::iter::repeat_n(row, tables).flatten())
}
