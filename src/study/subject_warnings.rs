//! What can be said against a model before anything is run.

use super::advice::{Advice, Interface, Suggestion, two_digits};
use super::precision::precision_warning;
use super::subject::Subject;
use super::{Status, Warning, WarningKind};
use crate::linalg::{l2_norm, sup_norm};
use crate::mdp::{Role, steps_from_start};

/// A learner that explores takes several times the shortest path to a state.
const SHORTEST_PATH_FACTOR: f64 = 10.0;

impl Subject<'_> {
    pub(super) fn warnings(&self, interface: Interface) -> Vec<Warning> {
        let mut warnings = self.assumptions(interface);
        warnings.extend(self.method_warning());
        warnings.extend(precision_warning(self));
        warnings.extend(self.unreachable_warning());
        warnings.extend(self.cut_off_warning(interface));
        warnings.extend(self.transient_warning(interface));
        warnings.extend(self.classes_warning(interface));
        warnings.extend(self.uniqueness_warning(interface));
        warnings
    }

    /// The option for a time limit within which episodes reach every state that they can.
    pub(super) fn ample_time_limit(&self, interface: Interface) -> Advice {
        let farthest = steps_from_start(self.mdp.dynamics()).into_iter().flatten().max();
        interface.count("time_limit", SHORTEST_PATH_FACTOR * (farthest.unwrap_or(0) + 1) as f64)
    }

    fn restart_suggestion(&self, interface: Interface) -> Suggestion {
        let place = if interface == Interface::Flags { " in `qbias run`" } else { "" };
        Suggestion::new(
            &format!(
                "To keep Q* as it is and learn every entry, restart the episodes with {{}}{place}."
            ),
            self.ample_time_limit(interface),
        )
    }

    fn entries_with(&self, role: Role) -> Vec<usize> {
        let rows = self.mdp.dynamics().rows().zip(&self.structure.roles);
        rows.filter(|(_, own)| **own == role).flat_map(|(row, _)| row).collect()
    }

    fn assumptions(&self, interface: Interface) -> Vec<Warning> {
        let is_file_of_experiment =
            interface != Interface::Flags && !self.mdp.arguments().is_empty();
        let mut warnings = Vec::new();
        for assumption in self.mdp.assumptions() {
            let mut message = assumption.clone();
            if is_file_of_experiment && assumption.contains(" --") {
                message += " An experiment has no such option: give it to `qbias convert`, and use the converted file.";
            }
            warnings.push(WarningKind::Assumed.with_message(message));
        }
        warnings
    }

    fn method_warning(&self) -> Option<Warning> {
        let algorithm = &self.problem.algorithm;
        if algorithm.modifiers.has_uncut_off_policy_traces(&algorithm.method) {
            return Some(WarningKind::Assumed.with_message(
                "This method's traces are cleared only when an episode ends. Of the built-in methods, `q-learning` also cuts them \
                 at an action that is not greedy.",
            ));
        }
        if !algorithm.is_agent() {
            return None;
        }
        let is_q_star = self.problem.fixed_point == self.mdp.q_star();
        let reference = if is_q_star {
            "Q*".to_owned()
        } else {
            format!("the fixed point of {}", algorithm.method)
        };
        Some(WarningKind::UnknownLimit.with_message(format!(
            "The errors of {algorithm} are measured from {reference}, which it is meant to estimate. Its averages may tend to \
             another limit as α → 0, and extrapolation does not remove that part of the bias."
        )))
    }

    fn unreachable_warning(&self) -> Option<Warning> {
        let entries = self.entries_with(Role::Unreachable);
        (!entries.is_empty()).then(|| {
            WarningKind::Unreachable.with_message(format!(
                "No path leads from the start to {}. What is never updated has no bias. To include a state, \
                 give it a start probability.",
                self.list_entries(&entries)
            ))
        })
    }

    fn cut_off_warning(&self, interface: Interface) -> Option<Warning> {
        (!self.cut_off.is_empty()).then(|| {
            WarningKind::Unreachable.with_message(format!(
                "The time limit ends every episode before it can play {}. They keep their initial values, which spoil \
                 the entries that bootstrap from them.",
                self.list_entries(&self.cut_off),
            )).with_advice("Try {} instead.", self.ample_time_limit(interface))
        })
    }

    fn transient_warning(&self, interface: Interface) -> Option<Warning> {
        let entries = self.entries_with(Role::Transient);
        if entries.is_empty() {
            return None;
        }
        let mut warning = WarningKind::Transient
            .with_message(format!(
                "The chain leaves {} for good. What stops being updated has no bias.",
                self.list_entries(&entries),
            ))
            .with_suggestion(self.restart_suggestion(interface));
        // A terminal state is worth 0, so this would change the Q* of any other.
        if self.entries_with(Role::Recurrent).iter().all(|&entry| self.mdp.q_star()[entry] == 0.0) {
            warning.message += " The states that are never left are worth 0, so you may also declare them terminal.";
        }
        Some(warning)
    }

    fn classes_warning(&self, interface: Interface) -> Option<Warning> {
        let classes = &self.structure.classes;
        (classes.len() > 1).then(|| {
            WarningKind::SeveralClasses.with_message(format!(
                "The chain has {} recurrent classes, which begin with {}. A replica falls into one and never \
                 learns the others, so no bias is given.",
                classes.len(),
                self.list_states(&classes.iter().map(|class| class[0]).collect::<Vec<_>>()),
            )).with_suggestion(self.restart_suggestion(interface))
        })
    }

    fn uniqueness_warning(&self, interface: Interface) -> Option<Warning> {
        /// The usual discount of long-horizon experiments.
        const DISCOUNT: f64 = 0.99;
        let others = &self.problem.other_fixed_points;
        if !others.is_empty() {
            let distance = |other: &Vec<f64>| {
                l2_norm(other.iter().zip(&self.problem.fixed_point).map(|(a, b)| a - b))
            };
            return Some(WarningKind::NotUnique.with_message(format!(
                "{} under {} has at least {} fixed points here, up to {} apart. The learner may settle at any, or \
                 hop between them, so its distance from the one shown is not bias. Mellowmax is a soft maximum with only one.",
                self.problem.algorithm,
                self.problem.policy,
                others.len() + 1,
                two_digits(sup_norm(others.iter().map(distance)))
            )));
        }
        self.status.contains(&Status::NotUnique).then(|| {
            WarningKind::NotUnique.with_message(
                "With discount 1, optimal actions can keep an episode going for ever. The Bellman equation then has other \
                 solutions beside Q*, and the learner may settle on any.",
            ).with_advice("Any discount below 1 leaves only one: try {} instead.", interface.number("discount", DISCOUNT))
        })
    }
}
