//! One real trajectory as a source of averages: whether its batches are long enough, and what it cannot tell.

use std::ops::Range;

use super::StreamingEstimator;
use super::batches::MAX_BATCHES;
use super::entries::Growth;
use super::unexplored::Exploration;
use crate::mdp::best_two;
use crate::message::{Message, message, option_with};
use crate::study::assess::{AveragesSource, VisitCheck};
use crate::study::convergence::MIN_RELAXATIONS;
use crate::study::plug_in::MIN_VISITS;
use crate::study::warnings::advice::{Adviser, MORE_STEPS, Suggestion};
use crate::study::warnings::{counted, counted_lazily};
use crate::study::{PlugIn, Status, Warning, WarningKind};

/// Batches this many relaxation times long are correlated by about a tenth, and the burn-in leaves e⁻²⁰ of the start.
const RELAXATIONS_PER_BATCH: f64 = 5.0;
/// The most weight that the initial value may keep. A run of 10⁸ steps resolves about this share of a value.
const MAX_MEMORY: f64 = 1e-4;

/// Entries are numbered here as in the result.
pub(super) struct Trajectory<'a> {
    pub estimator: &'a StreamingEstimator,
    pub states: &'a [String],
    pub actions: &'a [String],
    pub entries: &'a [(String, String)],
    /// The estimator's own number for each entry.
    pub order: &'a [usize],
    /// The entries of each state.
    pub rows: &'a [Range<usize>],
    pub burn_in_batches: usize,
    /// The average at the smallest step size.
    pub table: &'a [f64],
    /// While averaging.
    pub visits: &'a [u64],
    pub plug_in: Option<&'a PlugIn>,
}

impl AveragesSource for Trajectory<'_> {
    fn list(&self, entries: &[usize]) -> String {
        let names =
            entries.iter().map(|&entry| entry_name(&self.entries[entry].0, &self.entries[entry].1));
        counted("entry", "entries", names)
    }

    fn adviser(&self) -> Adviser {
        Adviser::Observed { steps: self.estimator.steps }
    }

    fn check_visits(&self) -> VisitCheck {
        let all = &self.estimator.batches.closed;
        let batches = (all.len() - self.burn_in_batches) as f64;
        let inherited = self.inherited_relaxation();
        let mut status = Vec::new();
        for (entry, &own_number) in self.order.iter().enumerate() {
            let is_too_slow =
                RELAXATIONS_PER_BATCH * (self.wait(entry) + inherited) * batches > 1.0;
            // An entry that the end of the burn-in or a later batch misses is not in a steady state.
            let is_missed =
                all[self.burn_in_batches - 1..].iter().any(|batch| batch.visits[own_number] == 0);
            status.push(if self.visits[entry] == 0 {
                Status::Unvisited
            } else if self.wait(entry) * MIN_RELAXATIONS > 1.0 {
                Status::RarelyVisited
            } else if self.estimator.memories[own_number] > MAX_MEMORY || is_too_slow || is_missed {
                Status::Unconverged
            } else {
                Status::Ok
            });
        }
        let is_undersampled = status
            .iter()
            .map(|status| matches!(status, Status::Unvisited | Status::RarelyVisited))
            .collect();
        VisitCheck { status, is_undersampled }
    }

    fn diagnose(&self, VisitCheck { status, .. }: VisitCheck) -> (Vec<Status>, Vec<Warning>) {
        let mut warnings = Vec::new();
        warnings.extend(self.unvisited_warning(&Status::Unvisited.positions_in(&status)));
        warnings.extend(self.rarely_visited_warning(&Status::RarelyVisited.positions_in(&status)));
        warnings.extend(self.unconverged_warning(&Status::Unconverged.positions_in(&status)));
        (status, warnings)
    }

    fn has_transitions(&self) -> bool {
        true
    }

    fn plug_in(&self) -> Option<&PlugIn> {
        self.plug_in
    }

    fn fixed_point(&self) -> Option<&[f64]> {
        None
    }
}

impl Trajectory<'_> {
    /// The time 1/(α · visits) in which an entry forgets its own past, as a share of the averaged steps.
    fn wait(&self, entry: usize) -> f64 {
        (1.0 / (self.estimator.options.alpha[0] * self.visits[entry] as f64)).min(1.0)
    }

    /// How long an entry waits for those that it bootstraps from: the horizon, times the mean wait of the
    /// greedy entry in the states where the learner is.
    fn inherited_relaxation(&self) -> f64 {
        let mut weighted_waits = 0.0;
        for row in self.rows.iter().filter(|row| !row.is_empty()) {
            let state_visits: u64 = self.visits[row.clone()].iter().sum();
            weighted_waits += state_visits as f64 * self.wait(best_two(self.table, row.clone()).0);
        }
        let StreamingEstimator { discount, terminations, steps, .. } = *self.estimator;
        let onward = discount * (1.0 - terminations as f64 / steps as f64);
        onward / (1.0 - onward).max(f64::EPSILON) * weighted_waits / self.averaged_steps()
    }

    fn averaged_steps(&self) -> f64 {
        self.visits.iter().sum::<u64>() as f64
    }

    fn unvisited_warning(&self, entries: &[usize]) -> Option<Warning> {
        if entries.is_empty() {
            return None;
        }
        let suggestion = if self.estimator.growth == Growth::Nothing {
            "Unless the state is terminal, explore more, or give an action mask if it lacks the action."
        } else {
            "Explore more."
        };
        let message = format!(
            "In {}, nothing was observed while averaging. {suggestion}",
            self.list(entries)
        );
        Some(WarningKind::Unvisited.with_message(message))
    }

    fn rarely_visited_warning(&self, entries: &[usize]) -> Option<Warning> {
        let fewest = entries.iter().map(|&entry| self.visits[entry]).min()?;
        let enough = (MIN_RELAXATIONS / self.estimator.options.alpha[0]).max(MIN_VISITS);
        let warning = WarningKind::RarelyVisited.with_message(format!(
            "In {}, there were fewer than the {enough:.0} updates that an average needs.{}",
            self.list(entries),
            self.plug_in_remark(entries)
        ));
        Some(warning.with_advice(
            "The averages need {}.",
            self.adviser().longer(MORE_STEPS * enough / fewest as f64),
        ))
    }

    fn unconverged_warning(&self, entries: &[usize]) -> Option<Warning> {
        let longest_wait = entries.iter().map(|&entry| self.wait(entry)).reduce(f64::max)?;
        let untried = self.untried_best_actions();
        if !untried.is_empty() && self.estimator.growth == Growth::Nothing {
            return Some(WarningKind::Unconverged.with_message(format!(
                "In {}, the value may rest on an action that was not played: the maximum takes the initial value of {}. If \
                 the states lack those actions, give the estimator an action mask; otherwise play them.",
                self.list(entries),
                self.list(&untried)
            )));
        }
        let relaxation = (longest_wait + self.inherited_relaxation()) * self.averaged_steps();
        let needed = (RELAXATIONS_PER_BATCH * relaxation * MAX_BATCHES as f64)
            .max(2.0 * self.estimator.steps as f64);
        let warning = WarningKind::Unconverged.with_message(format!(
            "In {}, the average has not converged.{}",
            self.list(entries),
            self.plug_in_remark(entries)
        ));
        Some(warning.with_suggestion(if self.never_left().is_empty() {
            Suggestion::new("The averages need {}.", self.adviser().lengths(needed, 0.0))
        } else {
            Suggestion::in_words("First see the warning `never-left`.")
        }))
    }

    fn plug_in_remark(&self, entries: &[usize]) -> &'static str {
        match self.plug_in {
            Some(plug_in) if entries.iter().any(|&entry| plug_in.interval(entry).is_some()) => {
                " The plug-in estimate and its intervals can be used."
            }
            _ => "",
        }
    }

    /// The entries that were not played, but whose initial value is the maximum of a state that was visited. No number of
    /// steps corrects what bootstraps from them.
    fn untried_best_actions(&self) -> Vec<usize> {
        let value = |entry: usize| {
            self.estimator.values[self.order[entry] * self.estimator.options.alpha.len()]
        };
        let mut untried = Vec::new();
        for row in self.rows {
            let tried = row.clone().filter(|&entry| self.visits[entry] > 0);
            if let Some(best_tried) = tried.map(value).reduce(f64::max) {
                untried.extend(
                    row.clone()
                        .filter(|&entry| self.visits[entry] == 0 && value(entry) > best_tried),
                );
            }
        }
        untried
    }

    /// The states that were reached without the episode ending, and in which no action was then tried.
    fn never_left(&self) -> Vec<usize> {
        let StreamingEstimator { rows, transitions, .. } = self.estimator;
        let mut is_reached = vec![false; rows.len()];
        for &entry in self.order {
            for next in transitions.after(entry).iter().filter_map(|&(next, _)| next) {
                is_reached[next] = true;
            }
        }
        let is_left = |state: usize| {
            rows[state].entries.iter().any(|&(_, entry)| transitions.visits(entry) > 0.0)
        };
        (0..rows.len()).filter(|&state| is_reached[state] && !is_left(state)).collect()
    }

    /// About the entries that are `unbounded` from above, unless the states that were never left are the only cause.
    pub fn unbounded_warning(
        &self,
        unbounded: &[usize],
        exploration: &Exploration<'_>,
    ) -> Option<Warning> {
        let mut barely_tried = Vec::new();
        for row in self
            .rows
            .iter()
            .filter(|&row| row.clone().any(|entry| exploration.counts.visits(entry) > 0.0))
        {
            barely_tried.extend(row.clone().filter(|&entry| exploration.is_barely_tried(entry)));
        }
        if unbounded.is_empty() || barely_tried.is_empty() && !self.never_left().is_empty() {
            return None;
        }
        let cause = if barely_tried.is_empty() {
            "states that were visited too seldom to have tried every action".to_owned()
        } else {
            format!(
                "actions that were tried fewer than {MIN_VISITS} times, as in {}",
                self.list(&barely_tried)
            )
        };
        Some(WarningKind::UntriedActions.with_message(format!(
            "The value has no upper end in {}. Those can lead to {cause}. Explore there.",
            self.list(unbounded)
        )))
    }

    /// What no estimate from these transitions can know.
    pub fn coverage_warnings(&self, is_log: bool) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let never_left = self.never_left();
        if !never_left.is_empty() {
            let names =
                never_left.iter().map(|&state| self.states[state].escape_debug().to_string());
            let or_option = if is_log {
                message![", or give ", option_with("terminal", "never-left")]
            } else {
                Message::default()
            };
            let finding = format!(
                "The transitions reach {} but never go on from there, so entries that lead there have no interval. If episodes \
                 end there, mark those transitions as terminated",
                counted("state", "states", names)
            );
            warnings.push(WarningKind::NeverLeft.with_message(message![finding, or_option, "."]));
        }

        let rows =
            self.estimator.rows.iter().zip(self.states).filter(|(row, _)| !row.entries.is_empty());
        let untried: usize =
            rows.clone().map(|(row, _)| self.actions.len() - row.entries.len()).sum();
        if untried > 0 && self.estimator.growth == Growth::StatesAndActions {
            let names = rows.flat_map(|(row, state)| {
                let actions =
                    (0..self.actions.len()).filter(|&action| row.entry_of(action).is_none());
                actions.map(|action| entry_name(state, &self.actions[action]))
            });
            warnings.push(WarningKind::UntriedActions.with_message(format!(
                "Some actions were tried in other states, but never in {}. If those states have them, the values may be higher.",
                counted_lazily("entry", "entries", untried, names)
            )));
        }
        warnings
    }
}

fn entry_name(state: &str, action: &str) -> String {
    format!("{}/{}", state.escape_debug(), action.escape_debug())
}
