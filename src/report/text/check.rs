//! A [`Check`] as text.

use std::fmt;

use super::table::{entry_name, text, write_table};
use crate::report::number::{optional, significant, value};
use crate::study::Check;

/// Q* of a model up to this size fits on a screen.
const SHOWN_ENTRIES: usize = 20;

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} is a valid environment.", text(&self.env))?;
        writeln!(f, "  discount             {}", self.discount)?;
        writeln!(
            f,
            "  non-terminal states  {} ({} reachable)",
            self.states.len(),
            self.reachable_states
        )?;
        writeln!(f, "  entries              {}", self.entries.len())?;
        writeln!(f, "  V* at the start      {}", significant(self.start_value, 8))?;
        writeln!(f, "  states with a tie    {}", self.tied_states)?;
        writeln!(f, "  smallest other gap   {}\n", optional(self.smallest_gap, 3))?;
        if self.entries.len() > SHOWN_ENTRIES && !f.alternate() {
            return writeln!(f, "  --all shows Q* for every entry.");
        }
        let row = |i: usize| {
            vec![
                entry_name(&self.entries[i]),
                self.status[i].to_string(),
                value(self.fixed_point[i]),
            ]
        };
        write_table(f, 2, &["entry", "status", "Q*"], (0..self.entries.len()).map(row))
    }
}
