//! What can be said against a model before anything is run.

use crate::linalg::{l2_norm, sup_norm};
use crate::mdp::{Role, steps_from_start};
use crate::message::two_digits;
use crate::study::subject::Subject;
use crate::study::warnings::advice::Change;
use crate::study::warnings::precision::precision_warning;
use crate::study::{Status, Warning, WarningKind};
use crate::td::features::{FlowEnd, Settling};

/// A learner that explores takes several times the shortest path to a state.
const SHORTEST_PATH_FACTOR: f64 = 10.0;
/// That of most long-horizon experiments.
pub(in crate::study) const USUAL_DISCOUNT: f64 = 0.99;
const RESTART: &str = "To learn every entry, let a run restart its episodes with {}.";

impl Subject<'_> {
    pub(in crate::study) fn warnings(&self) -> Vec<Warning> {
        let assumed = self.mdp.assumed().iter();
        let mut warnings: Vec<Warning> =
            assumed.map(|own| WarningKind::Assumed.with_message(own.clone())).collect();
        warnings.extend(self.method_warning());
        warnings.extend(precision_warning(self));
        warnings.extend(self.unreachable_warning());
        warnings.extend(self.cut_off_warning());
        warnings.extend(self.transient_warning());
        warnings.extend(self.classes_warning());
        warnings.extend(self.uniqueness_warning());
        warnings.extend(self.settling_warning());
        warnings
    }

    /// A time limit within which episodes reach every state that they can.
    pub(in crate::study) fn ample_time_limit(&self) -> Change {
        let farthest = steps_from_start(self.mdp.dynamics()).into_iter().flatten().max();
        Change::count("time_limit", SHORTEST_PATH_FACTOR * (farthest.unwrap_or(0) + 1) as f64)
    }

    fn entries_with(&self, role: Role) -> Vec<usize> {
        let rows = self.mdp.dynamics().rows().zip(&self.structure.roles);
        rows.filter(|(_, own)| **own == role).flat_map(|(row, _)| row).collect()
    }

    fn method_warning(&self) -> Option<Warning> {
        let algorithm = &self.problem.algorithm;
        if algorithm.modifiers.has_uncut_off_policy_traces(algorithm.rule()) {
            return Some(WarningKind::Assumed.with_message(
                "This method's traces are cleared only when an episode ends, and not at an action that is not greedy.",
            ));
        }
        let is_q_star = self.problem.fixed_point == self.mdp.q_star();
        let reference = if is_q_star {
            "Q*".to_owned()
        } else {
            format!("the fixed point of {}", algorithm.method)
        };
        algorithm.is_agent().then(|| {
            WarningKind::UnknownLimit.with_message(format!(
                "This method's errors are measured from {reference}. Its averages may tend to another limit as α → 0, \
                 which extrapolation does not remove."
            ))
        })
    }

    fn unreachable_warning(&self) -> Option<Warning> {
        let entries = self.entries_with(Role::Unreachable);
        (!entries.is_empty()).then(|| {
            WarningKind::Unreachable.with_message(format!(
                "No path leads from the start to {}. To include a state, give it a start probability.",
                self.list_entries(&entries)
            ))
        })
    }

    fn cut_off_warning(&self) -> Option<Warning> {
        (!self.cut_off.is_empty()).then(|| {
            let warning = WarningKind::Unreachable.with_message(format!(
                "The time limit ends every episode before it can play {}, whose initial values spoil the others.",
                self.list_entries(&self.cut_off),
            ));
            warning.with_advice("Try {} instead.", self.ample_time_limit())
        })
    }

    fn transient_warning(&self) -> Option<Warning> {
        let entries = self.entries_with(Role::Transient);
        // A terminal state is worth 0, so this would change the Q* of any other.
        let can_end =
            self.entries_with(Role::Recurrent).iter().all(|&entry| self.mdp.q_star()[entry] == 0.0);
        let remark = if can_end {
            " The states that it never leaves are worth 0, so you may declare them terminal."
        } else {
            ""
        };
        (!entries.is_empty()).then(|| {
            let message =
                format!("The chain leaves {} for good.{remark}", self.list_entries(&entries));
            WarningKind::Transient
                .with_message(message)
                .with_advice(RESTART, self.ample_time_limit())
        })
    }

    fn classes_warning(&self) -> Option<Warning> {
        let classes = &self.structure.classes;
        (classes.len() > 1).then(|| {
            let warning = WarningKind::SeveralClasses.with_message(format!(
                "The chain has {} recurrent classes, which begin with {}, and a replica learns only one.",
                classes.len(),
                self.list_states(&classes.iter().map(|class| class[0]).collect::<Vec<_>>()),
            ));
            warning.with_advice(RESTART, self.ample_time_limit())
        })
    }

    /// With features, where the learner goes to no fixed point.
    fn settling_warning(&self) -> Option<Warning> {
        let Settling { root, from_zeros } = self.problem.settling.as_ref()?;
        let what_it_does = match from_zeros {
            FlowEnd::Root(_) => return None,
            FlowEnd::Diverges => "its weights grow without bound".to_owned(),
            FlowEnd::Elsewhere { tied_states, .. } if tied_states.is_empty() => {
                "it comes to no rest".to_owned()
            }
            FlowEnd::Elsewhere { tied_states, .. } => {
                format!("its greedy action keeps changing in {}", self.list_states(tied_states))
            }
        };
        Some(WarningKind::NoFixedPoint.with_message(match root {
            Some(_) => format!(
                "With these features the learner does not go to the fixed point from zeros: {what_it_does}. Its distance from that point is not bias."
            ),
            None => format!(
                "With these features no fixed point was found that attracts the learner: {what_it_does}. Its averages have no bias to measure."
            ),
        }))
    }

    fn uniqueness_warning(&self) -> Option<Warning> {
        let others = &self.problem.other_fixed_points;
        if !others.is_empty() {
            let distance = |other: &Vec<f64>| {
                l2_norm(other.iter().zip(&self.problem.fixed_point).map(|(a, b)| a - b))
            };
            let remark = match self.problem.features {
                Some(_) => {
                    "Each has its own policy, and the learner may settle at any of them, or hop between them."
                }
                None => "Mellowmax is a soft maximum with only one.",
            };
            return Some(WarningKind::NotUnique.with_message(format!(
                "The method has at least {} fixed points here, up to {} apart, so its distance from the one shown is not \
                 bias. {remark}",
                others.len() + 1,
                two_digits(sup_norm(others.iter().map(distance)))
            )));
        }
        self.status.contains(&Status::NotUnique).then(|| {
            let warning = WarningKind::NotUnique.with_message(
                "With discount 1, optimal actions can go on for ever here, and the learner may settle beside Q*.",
            );
            warning.with_advice("Try {} instead.", Change::set("discount", USUAL_DISCOUNT))
        })
    }
}
