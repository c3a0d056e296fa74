//! What is known of some averages beside their values.

use crate::study::warnings::advice::Adviser;
use crate::study::{PlugIn, Status, Warning};

/// Where averages come from: a simulated model, a real trajectory, or a recursion of which nothing else is known.
pub(in crate::study) trait AveragesSource {
    /// The entries by name, as in "2 entries (good/run, worn/run)".
    fn list(&self, entries: &[usize]) -> String;

    fn adviser(&self) -> Adviser;

    /// The tests of whether each entry was updated often enough. They may use the samples alone, because they choose the
    /// entries that the exponents are fitted to.
    fn check_visits(&self) -> VisitCheck;

    /// The final status of each entry, and a warning for each status that is not ok. This may use a model.
    fn diagnose(&self, visit_check: VisitCheck) -> (Vec<Status>, Vec<Warning>);

    /// Whether transitions were counted, so that there should be a plug-in estimate.
    fn has_transitions(&self) -> bool;

    fn plug_in(&self) -> Option<&PlugIn>;

    /// Whether the plug-in estimate has an interval for every entry that has been learnt.
    fn expects_intervals(&self) -> bool {
        true
    }

    /// The right answer, if it is known.
    fn fixed_point(&self) -> Option<&[f64]>;

    /// Whether it is known that no noise reaches any entry.
    fn is_noiseless(&self) -> bool {
        false
    }
}

/// What the samples alone say of each entry.
pub(in crate::study) struct VisitCheck {
    pub status: Vec<Status>,
    /// The entries that had too few updates to be learnt, whose values may be anything.
    pub is_undersampled: Vec<bool>,
}
