//! Warnings, and the phrases that they share.

pub(super) mod advice;
pub(super) mod options;
pub(super) mod precision;
pub(super) mod subject;
mod theory;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::message::{Dialect, Message, message};
use advice::{Advice, Change, Suggestion};

/// A reason to doubt a result, with its cause and what to try. It prints with its advice as Rust statements, where
/// `message` has the flags of the command line.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// What it is about. Scripts can rely on this.
    pub kind: WarningKind,
    /// For people; the wording may change.
    pub message: String,
    /// The changes of options that the message suggests. Each is a cure on its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub advice: Vec<Advice>,
    /// The message with its options as data; empty if it names none.
    #[serde(default, skip_serializing_if = "Message::is_plain")]
    parts: Message,
}

impl Warning {
    /// The message, with the options as they are typed in this `dialect`.
    pub fn render(&self, dialect: Dialect) -> String {
        self.parts().render(dialect)
    }

    pub(super) fn names_options(&self) -> bool {
        !self.parts.is_plain()
    }

    fn parts(&self) -> Message {
        if self.parts.is_plain() { self.message.as_str().into() } else { self.parts.clone() }
    }

    /// Ends the message with what to do.
    pub(super) fn with_suggestion(self, suggestion: Suggestion) -> Self {
        let longer = self.kind.with_message(message![self.parts(), " ", suggestion.sentences]);
        Self { advice: [self.advice, suggestion.advice].concat(), ..longer }
    }

    /// Ends the message with `sentences`, which have `{}` where the `change` is named.
    pub(super) fn with_advice(self, sentences: &str, change: Change) -> Self {
        self.with_suggestion(Suggestion::new(sentences, change))
    }

    /// The same warning, with its message after `context` and a colon.
    pub(super) fn about(&self, context: &str) -> Self {
        Self {
            advice: self.advice.clone(),
            ..self.kind.with_message(message![context, ": ", self.parts()])
        }
    }

    /// The same warning for a reader who has fields and no flags, as in an experiment. That has a list of policies.
    pub(super) fn with_fields(&self) -> Self {
        let list_the_policy = |options: &mut Map<String, Value>| {
            if let Some(policy) = options.remove("policy") {
                options.insert("policies".to_owned(), [policy].into());
            }
        };
        let mut advice = self.advice.clone();
        for own in &mut advice {
            list_the_policy(&mut own.options);
            own.text = Message::changes(own.options.clone()).as_fields(|_| ()).to_string();
        }
        Self { advice, ..self.kind.with_message(self.parts().as_fields(list_the_policy)) }
    }
}

/// One warning for each cause: the first that has advice, or else the first. How well the bias extrapolates and is predicted is left out
/// while there is advice for a learner that has not converged, since that comes first.
pub(crate) fn one_for_each_cause(warnings: &[Warning]) -> Vec<&Warning> {
    let mut shown: Vec<&Warning> = Vec::new();
    for warning in warnings {
        let has_same_cause = |earlier: &&mut &Warning| match warning.kind.cause() {
            Some(cause) => earlier.kind.cause() == Some(cause),
            // Each assumption is another one.
            None => earlier.kind == warning.kind && warning.kind != WarningKind::Assumed,
        };
        match shown.iter_mut().find(has_same_cause) {
            Some(earlier) if earlier.advice.is_empty() && !warning.advice.is_empty() => {
                *earlier = warning
            }
            Some(_) => {}
            None => shown.push(warning),
        }
    }
    if shown
        .iter()
        .any(|own| own.kind.cause() == Some(Cause::TooFewUpdates) && !own.advice.is_empty())
    {
        shown.retain(|own| {
            !matches!(own.kind.cause(), Some(Cause::NoPowerOfAlpha | Cause::BeyondTheTheory))
        });
    }
    shown
}

/// What several kinds of warning come down to.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    TooFewUpdates,
    /// Or none that stands out of the noise.
    NoPowerOfAlpha,
    BeyondTheTheory,
}

/// The kinds of [`Warning`]. Each prints as its stable name in the JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningKind {
    /// Some entries cannot be reached from the start.
    Unreachable,
    /// The chain leaves some entries for good.
    Transient,
    /// The chain has several recurrent classes.
    SeveralClasses,
    /// The method has other fixed points beside the one shown.
    NotUnique,
    /// With features: the method has no fixed point that attracts the learner, or the learner goes elsewhere.
    NoFixedPoint,
    /// Noisy optimal actions tie, so V does not exist.
    TiedActions,
    /// The method compares noisy tables that tie, so V does not exist.
    TiedTables,
    /// An action gap is inside the noise at some step size, so αV does not apply there.
    NearlyTiedActions,
    /// Some or all of the theory could not be computed, or its check showed it to be far off.
    NoPrediction,
    /// No closure gave an answer at some step size.
    NoClosure,
    /// Some entries were never updated.
    Unvisited,
    /// Some entries were hardly updated.
    RarelyVisited,
    /// Some entries owe much of their value to outcomes that were hardly drawn.
    RareOutcome,
    /// Some entries have not converged.
    Unconverged,
    /// The learner does not go where the optimal policy goes.
    Stuck,
    /// At some step size the bias cannot be told from noise.
    BiasWithinNoise,
    /// The data did not support extrapolation, so the estimate is the plain average.
    NotExtrapolated,
    /// The estimate takes a near tie for a tie, or a tie for none.
    DoubtfulExponent,
    /// The extrapolated estimate is further from the fixed point than the plain average.
    ExtrapolationWorse,
    /// Some interval is wider than the tolerance, or some entry is not ok.
    ToleranceNotMet,
    /// A recursion's iterates were projected while they were averaged.
    Projected,
    /// A single replica gives no standard errors.
    OneReplica,
    /// The run began at the fixed point, so its estimates lean on the answer.
    InitFixedPoint,
    /// Some replica did not finish all the episodes that were to be recorded.
    FewEpisodes,
    /// Something that a file does not say was assumed, or something that it says was dropped.
    Assumed,
    /// The fixed point is further outside the interval of an entry that is ok than chance explains.
    IntervalMisses,
    /// The predicted and the measured bias differ by more than their errors.
    PredictionDisagrees,
    /// The values are so large beside their differences that rounding may hide gaps and noise.
    Imprecise,
    /// Some cells of a comparison were run by another release of qbias.
    MixedReleases,
    /// The empirical MDP could not be solved, so there is no plug-in estimate.
    NoPlugIn,
    /// A trajectory never tried some of its actions in some of its states, or barely did.
    UntriedActions,
    /// A trajectory reached some states, but has no transition out of them.
    NeverLeft,
    /// The rows of a log are not in the order of a trajectory, so the bias is not that of a learner in the environment.
    NoTrajectory,
    /// Bare averages follow no clean power of α, so their estimate has no intervals.
    NoInterval,
    /// The method has an update of its own, so nothing says that it tends to the fixed point as α → 0.
    UnknownLimit,
    /// A method drew its own random numbers, so its differences from others are not paired.
    NotPaired,
    /// ε was still decaying while the iterates were averaged, so their bias is not a stationary one.
    DecayingEpsilon,
    /// Only in older saved results: the iteration that predicted the bias stopped short of its tolerance.
    ClosureUnconverged,
    /// Only in those too: the predicted value of a state was the largest that the rewards allow.
    PredictionAtBound,
    /// Only in those too: some step size was larger than those that the uncertainty was fitted on.
    PredictionAtLargeAlpha,
}

impl WarningKind {
    pub(super) fn with_message(self, message: impl Into<Message>) -> Warning {
        let parts: Message = message.into();
        let message = parts.to_string();
        let parts = if parts.is_plain() { Message::default() } else { parts };
        Warning { kind: self, message, advice: Vec::new(), parts }
    }

    /// `None` for a kind that has a cause of its own.
    fn cause(self) -> Option<Cause> {
        use WarningKind::*;
        match self {
            Stuck | Unvisited | RarelyVisited | Unconverged => Some(Cause::TooFewUpdates),
            TiedActions | TiedTables | NearlyTiedActions | DoubtfulExponent | BiasWithinNoise
            | NotExtrapolated | ExtrapolationWorse => Some(Cause::NoPowerOfAlpha),
            NoPrediction | NoClosure => Some(Cause::BeyondTheTheory),
            _ => None,
        }
    }
}

impl fmt::Display for WarningKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "warning[{}]: {}", self.kind, self.render(Dialect::Rust))
    }
}

/// "1 state (a)" or "5 states (a, b, c, …)".
pub(crate) fn counted(
    singular: &str,
    plural: &str,
    names: impl ExactSizeIterator<Item = String>,
) -> String {
    counted_lazily(singular, plural, names.len(), names)
}

/// The same for so many names that they should not all be made.
pub(super) fn counted_lazily(
    singular: &str,
    plural: &str,
    count: usize,
    names: impl Iterator<Item = String>,
) -> String {
    /// Enough to find the place, and few enough to keep the message short.
    const SHOWN: usize = 3;
    let shown: Vec<String> =
        names.take(SHOWN).chain((count > SHOWN).then(|| "…".to_owned())).collect();
    format!("{count} {} ({})", if count == 1 { singular } else { plural }, shown.join(", "))
}

/// "α = 0.1, 0.2".
pub(super) fn alphas(values: impl IntoIterator<Item = f64>) -> String {
    format!(
        "α = {}",
        values.into_iter().map(|alpha| format!("{alpha:?}")).collect::<Vec<_>>().join(", ")
    )
}
