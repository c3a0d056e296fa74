//! Averages of which neither the visits nor the transitions are known. Their only test of convergence is that of drift.

use super::{AveragesSource, VisitCheck};
use crate::study::warnings::advice::{Adviser, MORE_STEPS, Suggestion};
use crate::study::{PlugIn, Status, Warning, WarningKind};

pub(in crate::study) struct BareAverages<'a> {
    /// What is known of each entry beforehand.
    pub status: Vec<Status>,
    pub list: &'a dyn Fn(&[usize]) -> String,
    pub adviser: Adviser,
    pub fixed_point: Option<&'a [f64]>,
}

impl AveragesSource for BareAverages<'_> {
    fn list(&self, entries: &[usize]) -> String {
        (self.list)(entries)
    }

    fn adviser(&self) -> Adviser {
        self.adviser
    }

    fn check_visits(&self) -> VisitCheck {
        VisitCheck {
            status: vec![Status::Ok; self.status.len()],
            is_undersampled: vec![false; self.status.len()],
        }
    }

    fn diagnose(&self, VisitCheck { mut status, .. }: VisitCheck) -> (Vec<Status>, Vec<Warning>) {
        for (status, &known) in status.iter_mut().zip(&self.status) {
            if known != Status::Ok {
                *status = known;
            }
        }
        let drifting = Status::Unconverged.positions_in(&status);
        let mut warnings = Vec::new();
        if !drifting.is_empty() {
            let warning = WarningKind::Unconverged.with_message(format!(
                "The average still drifts in {}, which looks like bias.",
                self.list(&drifting)
            ));
            warnings.push(match self.adviser {
                Adviser::Simulated { steps, burn_in, .. } => {
                    let advice = self.adviser.lengths(0.0, MORE_STEPS * (steps + burn_in) as f64);
                    warning.with_advice("Try {} to let it settle.", advice)
                }
                _ => {
                    warning.with_suggestion(Suggestion::in_words("Give the runs a longer burn-in."))
                }
            });
        }
        (status, warnings)
    }

    fn has_transitions(&self) -> bool {
        false
    }

    fn plug_in(&self) -> Option<&PlugIn> {
        None
    }

    fn fixed_point(&self) -> Option<&[f64]> {
        self.fixed_point
    }
}
