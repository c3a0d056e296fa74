//! Where the theory does not apply, in words.

use crate::message::two_digits;
use crate::study::predict::explanation::Regime;
use crate::study::predict::theory::{NoPrediction, Theory};
use crate::study::subject::Subject;
use crate::study::warnings::advice::Change;
use crate::study::warnings::alphas;
use crate::study::{Warning, WarningKind};
use crate::td::{Kinks, Properties, QDependence};
use crate::theory::{ActionGap, TheoryError};

const RELY_ON_A_RUN: &str = "A run can still measure the bias.";

impl Theory {
    pub(in crate::study) fn warnings(
        &self,
        subject: &Subject<'_>,
        step_sizes: &[f64],
    ) -> Vec<Warning> {
        let is_predicted = self.coefficient.is_some() || self.has_prediction_at(step_sizes);
        let largest = step_sizes.last().copied().filter(|_| is_predicted);
        let all = [
            self.tie_warning(subject, self.is_wanted && !is_predicted),
            largest.and_then(|largest| self.jump_warning(subject, largest)),
            largest.and_then(|largest| self.near_tie_warning(subject, largest)),
            self.failure_warning(step_sizes),
            self.missing_warning(),
        ];
        all.into_iter().flatten().collect()
    }

    fn has_prediction_at(&self, step_sizes: &[f64]) -> bool {
        step_sizes.iter().any(|&alpha| self.prediction_at(alpha).is_some())
    }

    /// With `averaged-greedy` a tie matters only if the prediction `is_missing` for it. An exact one covers every choice with its
    /// uncertainty, and the extrapolation holds for any.
    pub(in crate::study) fn tie_warning(
        &self,
        subject: &Subject<'_>,
        is_missing: bool,
    ) -> Option<Warning> {
        let algorithm = &subject.problem.algorithm;
        if self.has_tied_tables {
            return Some(WarningKind::TiedTables.with_message(format!(
                "{algorithm} takes a minimum or maximum of noisy tables that tie, so its bias grows like √α."
            )));
        }
        let states = self.contested_states(0.0);
        if states.is_empty() || algorithm.is_averaged_greedy() && !is_missing {
            return None;
        }
        let cause = if algorithm.method.kinks() == Kinks::Unknown {
            "Noisy values tie, or sit at another kink of the rule,"
        } else {
            "Noisy optimal actions tie"
        };
        let effect = if algorithm.is_averaged_greedy() {
            "the bias depends on which of them the learner settles on, and there is no one V"
        } else {
            "part of the bias grows like √α"
        };
        Some(
            WarningKind::TiedActions
                .with_message(format!("{cause} in {}, so {effect}.", subject.list_states(&states))),
        )
    }

    fn jump_warning(&self, subject: &Subject<'_>, largest: f64) -> Option<Warning> {
        let jumped: Vec<&ActionGap> = self
            .action_gaps
            .iter()
            .flatten()
            .filter(|action_gap| action_gap.is_jumped(largest))
            .collect();
        let limit = jumped.iter().map(|action_gap| action_gap.clear_of_jumps()).reduce(f64::min)?;
        Some(WarningKind::NearlyTiedActions.with_message(format!(
            "In {} an unlikely outcome can change the greedy action in one update, at any step size above {}{}.",
            subject.list_states(&jumped.iter().map(|action_gap| action_gap.state).collect::<Vec<_>>()),
            two_digits(limit),
            beyond_the_limit(subject),
        )))
    }

    fn near_tie_warning(&self, subject: &Subject<'_>, largest: f64) -> Option<Warning> {
        let is_inside_the_spread = |action_gap: &ActionGap| action_gap.clear_of_spread() < largest;
        if self.is_tied() || !self.action_gaps.iter().flatten().any(is_inside_the_spread) {
            return None;
        }
        Some(WarningKind::NearlyTiedActions.with_message(format!(
            "In {} the noise in Q reaches the action gap{}, so the bias is proportional to α only below α ≈ {}{}.",
            subject.list_states(&self.contested_states(largest)),
            if subject.problem.q_dependence() == QDependence::Smooth { " or the temperature" } else { "" },
            two_digits(self.action_gaps.as_ref()?.first()?.safe_step_size()),
            beyond_the_limit(subject),
        )))
    }

    /// A gap well inside the noise takes about half of itself off a tie's bias, at every step size alike. So the
    /// samples cannot show it, and only the model can.
    pub(in crate::study) fn exponent_warning(
        &self,
        subject: &Subject<'_>,
        exponents: &[f64],
        alphas: &[f64],
    ) -> Option<Warning> {
        let &lead =
            exponents.first().filter(|_| !subject.problem.algorithm.is_averaged_greedy())?;
        // Two exponents take three step sizes.
        let option = |first: &str, second: &str| {
            let exponents =
                if alphas.len() > 2 { format!("{first},{second}") } else { first.to_owned() };
            Change::set("extrapolation", exponents)
        };
        if lead >= 1.0 {
            return (self.regime(alphas[0]) == Some(Regime::Tied)).then(|| {
                WarningKind::DoubtfulExponent.with_message(
                    "A tie makes part of the bias grow like √α, and the extrapolation does not remove that part.",
                ).with_advice("Try {} instead.", option("0.5", "1"))
            });
        }
        let near = self
            .action_gaps
            .iter()
            .flatten()
            .filter(|action_gap| action_gap.is_nearly_tied(alphas[0]));
        let states: Vec<usize> = near.map(|action_gap| action_gap.state).collect();
        (!states.is_empty()).then(|| {
            WarningKind::DoubtfulExponent
                .with_message(format!(
                    "The extrapolation takes a near tie in {} for a tie, and may overshoot.",
                    subject.list_states(&states),
                ))
                .with_advice("With {} it removes less.", option("1", "2"))
        })
    }

    fn failure_warning(&self, step_sizes: &[f64]) -> Option<Warning> {
        let cause = cause(self.failure?);
        Some(WarningKind::NoPrediction.with_message(match self.coefficient {
            Some(_) => format!("The stationary variance is left out, because {cause}."),
            None if self.has_prediction_at(step_sizes) => {
                format!("V and the variances are left out, because {cause}.")
            }
            None => format!("There is no prediction, because {cause}. {RELY_ON_A_RUN}"),
        }))
    }

    /// About the step sizes that have no prediction, for the first reason that is not the `failure` of the whole theory.
    fn missing_warning(&self) -> Option<Warning> {
        let is_own =
            |reason: &NoPrediction| Some(*reason) != self.failure.map(NoPrediction::Failed);
        let missing: Vec<(f64, NoPrediction)> = self
            .predictions
            .iter()
            .filter_map(|(alpha, prediction)| {
                Some((*alpha, prediction.as_ref().err().copied().filter(is_own)?))
            })
            .collect();
        let at = alphas(missing.iter().map(|&(alpha, _)| alpha));
        Some(match missing.first()?.1 {
            NoPrediction::Failed(error) => (if error == TheoryError::GapInsideNoise { WarningKind::NearlyTiedActions } else { WarningKind::NoClosure })
                .with_message(format!("There is no predicted bias at {at}, because {}. {RELY_ON_A_RUN}", cause(error))),
            NoPrediction::Withheld => WarningKind::NoPrediction.with_message(format!(
                "The predicted bias at {at} is withheld, because a short simulation does not confirm it. {RELY_ON_A_RUN}"
            )),
        })
    }
}

/// A table has the closures there.
fn beyond_the_limit(subject: &Subject<'_>) -> &'static str {
    if subject.problem.features.is_some() { "; above that there is no prediction" } else { "" }
}

fn cause(error: TheoryError) -> String {
    match error {
        TheoryError::TooManyStates { limit } => return format!("the model has more than {limit} recurrent states"),
        TheoryError::TooManyEntries { limit } => return format!("it takes a dense matrix over more than {limit} entries"),
        TheoryError::TooManyActions { limit } => return format!("a state has more than {limit} actions"),
        TheoryError::PolicyIgnoresMean => "this method's policy does not follow the mean of its tables, which the local closure needs, and the model is too large for the Gaussian closure",
        TheoryError::TooLargeForClosure => "the model is too large for a covariance matrix in each state",
        TheoryError::TooLargeForExact => "the model is too large for the exact bias",
        TheoryError::TooLargeForSarsa => "the model has too many entries for the theory of SARSA",
        TheoryError::NotConverged => "the theory's iteration did not converge (a smaller step size or a policy that explores more may help)",
        TheoryError::TooManyTables => "the method has too many tables for a model of this size",
        TheoryError::TimeLimit => "the theory does not cover a time limit, which makes an episode's age part of the chain",
        TheoryError::DecayingEpsilon => "the theory is about a policy that does not change with time, and this ε decays",
        TheoryError::Synchronous => "the theory is about a Markov chain, and a synchronous method follows none (away from ties it has no bias of order α)",
        TheoryError::OwnState => "the theory is about learners that keep nothing but their tables, and this one keeps more",
        TheoryError::RandomValues => "even at the fixed point this rule's v depends on how a tie is broken, and the theory leaves that noise out",
        TheoryError::GapInsideNoise => "an action gap is inside the noise",
        TheoryError::GapInsideBias => "the bias itself changes a greedy action",
        TheoryError::Unstable => "the weights may have no finite variance there",
        TheoryError::NoExploration => "at the fixed point the policy never plays some entries, or as good as never (raise ε or the temperature)",
        TheoryError::IllConditioned => "double precision cannot solve its equations (a policy that explores more may help)",
    }
    .to_owned()
}
