//! Advice: which options to change, as data and in the words of the interface at hand.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

/// Where nothing says how many more steps are needed, ten times as many are the next thing to try. They leave a third of
/// the noise.
pub(super) const MORE_STEPS: f64 = 10.0;
/// A step's number must be exact as a double, which it is up to 9·10¹⁵.
pub(super) const MAX_STEPS: u64 = 1_000_000_000_000_000;

/// No longer run is advised, so advice ends. With 16 replicas and four step sizes, this takes some minutes.
const MAX_ADVISED_STEPS: f64 = 5e8;

/// A change of options that a [`Warning`](super::Warning) suggests.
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

impl Advice {
    /// The same, where it also multiplies the samples by `factor`.
    pub(super) fn costing(self, factor: f64) -> Self {
        let cost = rounded(factor * self.factor());
        Self { cost: Number::from_f64(cost).filter(|_| cost > 1.0), ..self }
    }

    fn factor(&self) -> f64 {
        self.cost.as_ref().and_then(Number::as_f64).unwrap_or(1.0)
    }

    /// Whether it takes too long to be advised. It then has a cost, but no options.
    pub(super) fn is_too_long(&self) -> bool {
        self.cost.is_some() && self.options.is_empty()
    }

    /// The statements that follow this advice in a Rust program, if its text is a list of flags.
    pub(super) fn in_rust(&self) -> Option<String> {
        if !self.text.starts_with("--") {
            return None;
        }
        let mut statements = Vec::new();
        for (name, value) in &self.options {
            statements.push(match (name.as_str(), value) {
                // It belongs to the model, and is no field of the options.
                ("discount", _) => return Some(format!("a discount of {value}")),
                ("replicas", _) => format!("options.replicas = {value}"),
                ("init", Value::Number(_)) => format!("options.init = Init::Constant({value})"),
                (_, Value::String(_)) => format!("options.{name} = {value}.parse()?"),
                (_, Value::Array(_)) => format!("options.{name} = vec!{value}.into()"),
                _ => format!("options.{name} = Some({value})"),
            });
        }
        Some(format!("`{}`", statements.join("; ")))
    }
}

/// Two significant digits, in a form that the command line takes back.
pub(super) fn two_digits(x: f64) -> String {
    let scientific = format!("{x:.1e}");
    match scientific.parse::<f64>() {
        Ok(rounded) if rounded == 0.0 || (1e-4..1e5).contains(&rounded.abs()) => {
            rounded.to_string()
        }
        _ => scientific.replace(".0e", "e"),
    }
}

/// The number that [`two_digits`] shows.
pub(super) fn rounded(x: f64) -> f64 {
    two_digits(x).parse().unwrap_or(x)
}

/// Where the user sets the options.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Interface {
    /// The flags of a command.
    Flags,
    /// An experiment's file. Its `budget` of steps is shared by this many `trajectories`. If it is given in episodes, those
    /// had `steps_per_episode`.
    Experiment { budget: u64, trajectories: u64, steps_per_episode: Option<f64> },
    /// The fields of a struct, or the arguments of a function.
    Fields,
}

impl Interface {
    /// `--time-limit 20`, or `time_limit: 20`.
    pub fn count(self, option: &str, value: f64) -> Advice {
        self.spell(option, &two_digits(value), &two_digits(value), (rounded(value) as u64).into())
    }

    /// `--discount 0.99`, or `discount: 0.99`.
    pub fn number(self, option: &str, value: f64) -> Advice {
        self.spell(option, &two_digits(value), &two_digits(value), rounded(value).into())
    }

    /// `--extrapolation 1,2`, or `extrapolation: "1,2"`.
    pub fn word(self, option: &str, value: &str) -> Advice {
        let quoted = format!("{value:?}");
        self.spell(option, if value.contains(' ') { &quoted } else { value }, &quoted, value.into())
    }

    pub fn uniform_policy(self) -> Advice {
        match self {
            Self::Experiment { .. } => {
                self.spell("policies", "", "[\"uniform\"]", ["uniform"].into())
            }
            Self::Flags | Self::Fields => self.word("policy", "uniform"),
        }
    }

    pub fn step_sizes(self, alphas: &[f64]) -> Advice {
        let texts: Vec<String> = alphas.iter().map(f64::to_string).collect();
        self.spell("alpha", &texts.join(","), &format!("[{}]", texts.join(", ")), alphas.into())
    }

    /// Several options, as they can be pasted.
    pub fn together(self, parts: impl IntoIterator<Item = Advice>) -> Advice {
        let mut whole = Advice::default();
        let mut is_too_long = false;
        for part in parts {
            is_too_long |= part.is_too_long();
            whole = whole.costing(part.factor());
            if !whole.text.is_empty() && !part.text.is_empty() {
                let are_flags = whole.text.starts_with("--") && part.text.starts_with("--");
                whole.text += match self {
                    _ if are_flags => " ",
                    Self::Experiment { .. } => ", ",
                    Self::Flags | Self::Fields => " and ",
                };
            }
            whole.text += &part.text;
            whole.options.extend(part.options);
        }
        if is_too_long { Advice { cost: whole.cost, ..Advice::default() } } else { whole }
    }

    fn spell(self, option: &str, as_flag: &str, as_field: &str, value: Value) -> Advice {
        let text = match self {
            Self::Flags => format!("--{} {as_flag}", option.replace('_', "-")),
            Self::Experiment { .. } | Self::Fields => format!("`{option}: {as_field}`"),
        };
        Advice { text, options: Map::from_iter([(option.to_owned(), value)]), cost: None }
    }
}

/// How long the trajectories are.
#[derive(Clone, Copy, Debug)]
pub(super) enum Length {
    /// qbias simulated them, and the options `steps` and `burn_in` set their length.
    Simulated { steps: u64, burn_in: u64 },
    /// The user gave so many transitions.
    Observed { steps: u64 },
    /// The user gave only the averages.
    Unknown,
}

/// Changes to a run that has been made.
#[derive(Clone, Copy)]
pub(super) struct Adviser {
    pub interface: Interface,
    pub length: Length,
}

impl Adviser {
    /// The advice for at least so many averaged steps, after at least so much burn-in. If the length is unknown, it is the
    /// unit of `steps`.
    pub fn lengths(self, steps: f64, burn_in: f64) -> Advice {
        let (steps_now, burn_in_now) = match self.length {
            Length::Simulated { steps, burn_in } => (steps as f64, burn_in as f64),
            Length::Observed { .. } => {
                let text = format!("about {} transitions in all", two_digits(steps.ceil()));
                return Advice { text, ..Advice::default() };
            }
            Length::Unknown => {
                return Advice {
                    text: format!("{} times the steps", two_digits(steps)),
                    ..Advice::default()
                };
            }
        };
        let length = steps.max(steps_now) + burn_in.max(burn_in_now);
        let (length, length_now) = match self.interface {
            Interface::Experiment { budget, trajectories, .. } => {
                (length * trajectories as f64, budget as f64)
            }
            Interface::Flags | Interface::Fields => (length, steps_now + burn_in_now),
        };
        let cost = Advice::default().costing(length / length_now);
        if length > MAX_ADVISED_STEPS && cost.cost.is_some() {
            return cost;
        }
        let mut parts = Vec::new();
        for (option, wanted, now) in
            [("steps", steps, steps_now), ("burn_in", burn_in, burn_in_now)]
        {
            let count = match self.interface {
                // Both are given, because `steps` alone would be the whole budget.
                Interface::Experiment { trajectories, .. } => wanted.max(now) * trajectories as f64,
                _ if wanted <= now => continue,
                _ => wanted,
            };
            let count = count.min(MAX_STEPS as f64);
            parts.push(match self.interface {
                Interface::Experiment { steps_per_episode: Some(length), .. } => self
                    .interface
                    .word(option, &format!("{} episodes", two_digits((count / length).ceil()))),
                _ => self.interface.count(option, count.ceil()),
            });
        }
        Advice { cost: cost.cost, ..self.interface.together(parts) }
    }

    /// The same run with `factor` times the steps and the burn-in.
    pub fn longer(self, factor: f64) -> Advice {
        let burn_in = match self.length {
            Length::Simulated { burn_in, .. } => burn_in as f64,
            Length::Observed { .. } | Length::Unknown => 0.0,
        };
        self.lengths(factor * self.steps(), factor * burn_in)
    }

    /// The same run with `factor` times the steps. Smaller standard errors show more of what is left of the start, so the
    /// burn-in is kept at a tenth of the steps or more.
    pub fn more_steps(self, factor: f64) -> Advice {
        let steps = factor * self.steps();
        self.lengths(steps, steps / 10.0)
    }

    /// Four step sizes in ratio 2 from about `smallest` up, which is as many as `auto` looks at. They replace `levels`.
    pub fn doubling_step_sizes(self, smallest: f64, levels: usize) -> Advice {
        /// The largest is then 0.8.
        const MAX_SMALLEST: f64 = 0.1;
        let smallest = rounded(smallest.min(MAX_SMALLEST));
        let alphas = [1.0, 2.0, 4.0, 8.0].map(|ratio| ratio * smallest);
        let advice = self.interface.step_sizes(&alphas);
        match (self.length, self.interface) {
            (Length::Simulated { .. }, Interface::Flags | Interface::Fields) => {
                advice.costing(alphas.len() as f64 / levels as f64)
            }
            // A log feeds any number of step sizes, and an experiment's estimates keep their budget.
            _ => advice,
        }
    }

    fn steps(self) -> f64 {
        match self.length {
            Length::Simulated { steps, .. } | Length::Observed { steps } => steps as f64,
            Length::Unknown => 1.0,
        }
    }
}

/// Sentences that say what to do, and the advice in them.
#[derive(Clone, Default)]
pub(super) struct Suggestion {
    pub sentences: String,
    pub advice: Vec<Advice>,
}

impl Suggestion {
    /// One that changes no option.
    pub fn in_words(sentences: &str) -> Self {
        Self { sentences: sentences.to_owned(), advice: Vec::new() }
    }

    /// `sentences` has `{}` where the `advice` is named. Its cost follows them, or stands alone if it is too high.
    pub fn new(sentences: &str, advice: Advice) -> Self {
        let cost = two_digits(advice.factor());
        if advice.is_too_long() {
            return Self::in_words(&format!(
                "A longer run is not advised: it would take about {cost} times the samples."
            ));
        }
        let mut sentences = sentences.replace("{}", &advice.text);
        if advice.cost.is_some() {
            sentences += &format!(" That takes {cost} times the samples.");
        }
        Self { sentences, advice: vec![advice] }
    }

    /// This, and after it another way to the same end.
    pub fn or(mut self, alternative: Self) -> Self {
        self.sentences += " ";
        self.sentences += &alternative.sentences;
        self.advice.extend(alternative.advice);
        self
    }
}
