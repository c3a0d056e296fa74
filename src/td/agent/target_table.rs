//! A target table (Mnih et al., 2015): v is read from a copy of the tables that is taken before steps 0, C, 2C, ….

use super::Tables;
use crate::td::registry::{Spec, count};

/// C.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TargetPeriod(pub u64);

/// Only the coordinates that have changed are copied, so a step's cost does not grow with the model.
pub(super) struct TargetTable {
    pub values: Vec<f64>,
    period: u64,
    steps_since_copy: u64,
    changed: Vec<usize>,
    /// By coordinate.
    is_changed: Vec<bool>,
}

impl TargetTable {
    pub fn new(TargetPeriod(period): TargetPeriod, tables: &Tables<'_>) -> Self {
        let is_changed = vec![false; tables.coordinates()];
        Self {
            values: tables.values.clone(),
            period,
            steps_since_copy: 0,
            changed: Vec::new(),
            is_changed,
        }
    }

    pub fn note_change(&mut self, coordinate: usize) {
        if !self.is_changed[coordinate] {
            self.is_changed[coordinate] = true;
            self.changed.push(coordinate);
        }
    }

    pub fn end_step(&mut self, tables: &Tables<'_>) {
        self.steps_since_copy += 1;
        if self.steps_since_copy == self.period {
            self.steps_since_copy = 0;
            for coordinate in self.changed.drain(..) {
                self.values[coordinate] = tables.get(coordinate);
                self.is_changed[coordinate] = false;
            }
        }
    }
}

impl Spec for TargetPeriod {
    const EXAMPLE: &'static str = "target:100";
    const RULE: &'static str =
        "v is read from a copy of the tables that is taken every so many steps (Mnih et al. 2015)";
    const ARGUMENT: &'static str = "a number of steps from 1 to 1e15";

    fn parse(argument: Option<&str>) -> Option<Self> {
        /// The longest run.
        const MAX_PERIOD: u64 = 1_000_000_000_000_000;
        count(argument?, MAX_PERIOD).map(Self)
    }

    fn argument(&self) -> Option<String> {
        Some(self.0.to_string())
    }
}
