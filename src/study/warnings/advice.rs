//! Advice: which options to change, and what that costs.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use crate::message::{Message, message, rounded, two_digits};

/// Where nothing says how many more steps are needed, ten times as many are the next thing to try. They leave a third of
/// the noise.
pub(in crate::study) const MORE_STEPS: f64 = 10.0;
/// A step's number must be exact as a double, which it is up to 9·10¹⁵.
pub(in crate::study) const MAX_STEPS: u64 = 1_000_000_000_000_000;

/// No longer run is advised, so advice ends. With 16 replicas and four step sizes, this takes some minutes.
const MAX_ADVISED_STEPS: f64 = 5e8;

/// A change of options that a [`Warning`](crate::study::Warning) suggests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Advice {
    /// The part of the warning's message that names these options.
    pub text: String,
    /// The new value of each option, such as `{"burn_in": 2000000, "init": 21.0}`. Set them all together.
    pub options: Map<String, Value>,
    /// How many times the samples of this run it takes, if that is more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<Number>,
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// What to do differently, before it is put into a sentence.
#[derive(Clone)]
pub(in crate::study) struct Change {
    options: Map<String, Value>,
    /// What no option sets, such as the length of a log.
    words: Option<String>,
    /// The factor by which it multiplies the samples.
    cost: f64,
    /// Whether it takes too long to be advised.
    pub is_too_long: bool,
}

impl Change {
    fn none() -> Self {
        Self { options: Map::new(), words: None, cost: 1.0, is_too_long: false }
    }

    pub fn set(option: &str, value: impl Into<Value>) -> Self {
        Self { options: Map::from_iter([(option.to_owned(), value.into())]), ..Self::none() }
    }

    /// To a whole number, rounded to two digits.
    pub fn count(option: &str, value: f64) -> Self {
        Self::set(option, rounded(value) as u64)
    }

    pub fn costing(self, factor: f64) -> Self {
        Self { cost: rounded(factor * self.cost).max(1.0), ..self }
    }

    /// Both at once.
    pub fn and(mut self, other: Self) -> Self {
        self.options.extend(other.options);
        self.words = self.words.or(other.words);
        self.is_too_long |= other.is_too_long;
        self.costing(other.cost)
    }
}

/// How long the trajectories were, which advice on their length starts from.
#[derive(Clone, Copy, Debug)]
pub(in crate::study) enum Adviser {
    /// qbias simulated them, and the options `steps` and `burn_in` set their length.
    Simulated { steps: u64, burn_in: u64, budget: Option<Budget> },
    /// The user gave so many transitions.
    Observed { steps: u64 },
    /// The user gave only the averages.
    Unknown,
}

/// In an experiment, `steps` and `burn_in` add up to a budget that several trajectories may share.
#[derive(Clone, Copy, Debug)]
pub(in crate::study) struct Budget {
    pub steps: u64,
    pub trajectories: u64,
    /// If the budget is given in episodes.
    pub steps_per_episode: Option<f64>,
}

impl Adviser {
    /// At least `steps` averaged steps, after at least `burn_in`. If the length is unknown, it is the unit of `steps`.
    pub fn lengths(self, steps: f64, burn_in: f64) -> Change {
        let in_words = |words: String| Change { words: Some(words), ..Change::none() };
        let (steps_now, burn_in_now, budget) = match self {
            Self::Simulated { steps, burn_in, budget } => (steps as f64, burn_in as f64, budget),
            Self::Observed { .. } => {
                return in_words(format!("about {} transitions in all", two_digits(steps.ceil())));
            }
            Self::Unknown => return in_words(format!("{} times the steps", two_digits(steps))),
        };
        let trajectories = budget.map_or(1.0, |budget| budget.trajectories as f64);
        let length = (steps.max(steps_now) + burn_in.max(burn_in_now)) * trajectories;
        let length_now = budget.map_or(steps_now + burn_in_now, |budget| budget.steps as f64);
        let mut change = Change::none().costing(length / length_now);
        change.is_too_long = length > MAX_ADVISED_STEPS && change.cost > 1.0;
        for (option, wanted, now) in
            [("steps", steps, steps_now), ("burn_in", burn_in, burn_in_now)]
        {
            // An experiment needs both, because `steps` alone would be the whole budget.
            if wanted <= now && budget.is_none() {
                continue;
            }
            let count = (wanted.max(now) * trajectories).min(MAX_STEPS as f64);
            change = change.and(match budget.and_then(|budget| budget.steps_per_episode) {
                Some(length) => {
                    Change::set(option, format!("{} episodes", two_digits((count / length).ceil())))
                }
                None => Change::count(option, count.ceil()),
            });
        }
        change
    }

    /// The same run with `factor` times the steps and the burn-in.
    pub fn longer(self, factor: f64) -> Change {
        let burn_in = if let Self::Simulated { burn_in, .. } = self { burn_in as f64 } else { 0.0 };
        self.lengths(factor * self.steps(), factor * burn_in)
    }

    /// The same run with `factor` times the steps. Smaller standard errors show more of what is left of the start, so the
    /// burn-in is kept at a tenth of the steps or more.
    pub fn more_steps(self, factor: f64) -> Change {
        let steps = factor * self.steps();
        self.lengths(steps, steps / 10.0)
    }

    /// Four step sizes in ratio 2 from about `smallest` up, which is as many as `auto` looks at. They replace `levels`.
    pub fn doubling_step_sizes(self, smallest: f64, levels: usize) -> Change {
        /// The largest is then 0.8.
        const MAX_SMALLEST: f64 = 0.1;
        let smallest = rounded(smallest.min(MAX_SMALLEST));
        let alphas = [1.0, 2.0, 4.0, 8.0].map(|ratio| ratio * smallest);
        // A log feeds any number of step sizes, and an experiment's estimates keep their budget.
        let takes_samples = matches!(self, Self::Simulated { budget: None, .. });
        Change::set("alpha", alphas).costing(if takes_samples {
            alphas.len() as f64 / levels as f64
        } else {
            1.0
        })
    }

    fn steps(self) -> f64 {
        match self {
            Self::Simulated { steps, .. } | Self::Observed { steps } => steps as f64,
            Self::Unknown => 1.0,
        }
    }
}

/// Sentences that say what to do, and the advice in them.
#[derive(Clone)]
pub(in crate::study) struct Suggestion {
    pub sentences: Message,
    pub advice: Vec<Advice>,
}

impl Suggestion {
    /// One that changes no option.
    pub fn in_words(sentences: impl Into<Message>) -> Self {
        Self { sentences: sentences.into(), advice: Vec::new() }
    }

    /// `sentences` has `{}` where the `change` is named. Its cost follows that, or stands alone if it is too high.
    pub fn new(sentences: &str, change: Change) -> Self {
        let Change { options, words, cost, is_too_long } = change;
        let samples = format!("{} times the samples", two_digits(cost));
        if is_too_long {
            return Self::in_words(format!(
                "A longer run is not advised: it would take about {samples}."
            ));
        }
        let changes = Message::changes(options.clone());
        let mut named = changes.clone();
        if let Some(words) = words {
            named = message![named, if options.is_empty() { "" } else { " and " }, words];
        }
        if cost > 1.0 {
            named = message![named, format!(" ({samples})")];
        }
        let (before, after) = sentences.split_once("{}").unwrap_or((sentences, ""));
        let mut advice = Vec::new();
        if !options.is_empty() {
            advice.push(Advice {
                text: changes.to_string(),
                options,
                cost: Number::from_f64(cost).filter(|_| cost > 1.0),
            });
        }
        Self { sentences: message![before, named, after], advice }
    }

    /// This, and after it another way to the same end.
    pub fn or(mut self, alternative: Self) -> Self {
        self.sentences = message![self.sentences, " ", alternative.sentences];
        self.advice.extend(alternative.advice);
        self
    }
}
