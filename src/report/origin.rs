//! Where a result comes from: its title, and the command that repeats it.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::number::grouped;
use super::sections::text;
use crate::message::{flag, shell_word};
use crate::study::{
    Comparison, EstimateSettings, Estimates, ModelSettings, Prediction, RunSettings, Setting,
};
use crate::td::{Policy, Sampling};

/// The result of a run, a log or a recursion.
pub(super) type AnyEstimates = Estimates<dyn Origin>;

/// The options of such a result.
pub(super) trait Origin {
    fn title(&self) -> String;

    /// How many samples there were, as a sentence.
    fn length(&self) -> String;

    /// What to call the limit, unless a model shows it to be another.
    fn limit(&self) -> &'static str;

    fn command(&self) -> Command;

    fn tolerance(&self) -> Option<f64> {
        None
    }

    /// A recursion has coordinates, and no command line.
    fn is_recursion(&self) -> bool {
        false
    }
}

pub(super) struct Command {
    pub line: String,
    /// What stands for a file that the result does not name, and why.
    pub remark: Option<&'static str>,
}

/// A flag for each of the `options` that has a value, apart from those that are `implied` by the others.
fn command(
    verb: &str,
    options: impl Serialize,
    implied: &[&str],
    (file, remark): (&str, &'static str),
) -> Command {
    let options = serde_json::to_value(options).unwrap_or_default();
    let source = options["source"].as_array().into_iter().flatten();
    let mut words: Vec<String> = source.filter_map(Value::as_str).map(shell_word).collect();
    let remark = words.is_empty().then_some(remark);
    words.extend(remark.map(|_| file.to_owned()));
    for (name, value) in options.as_object().into_iter().flatten() {
        match (name.as_str(), value) {
            (name, _) if name == "source" || implied.contains(&name) => {}
            ("predict", Value::Bool(predict)) => {
                words.extend((!predict).then(|| "--no-predict".to_owned()))
            }
            (_, Value::Null | Value::Bool(false)) => {}
            (name, Value::Bool(true)) => words.push(flag(name, &Value::Null)),
            (name, value) => words.push(flag(name, value)),
        }
    }
    Command { line: format!("qbias {verb} {}", words.join(" ")), remark }
}

const ENV_FILE: (&str, &str) = (
    "ENV.ron",
    "ENV.ron stands for the environment's file; `to_ron` writes one for a model that was built in code.",
);

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, γ = {}", text(&self.env), self.discount)?;
        if let Some(count) = self.features {
            write!(f, ", {count} feature{}", if count == 1 { "" } else { "s" })?;
        }
        write!(f, ": {}", self.algorithm)?;
        if self.algorithm.sampling() != Sampling::Sweep {
            write!(f, " under {}", text(&self.policy.to_string()))?;
        }
        self.time_limit.map_or(Ok(()), |limit| write!(f, ", episodes cut off after {limit} steps"))
    }
}

fn replicas(count: usize, steps: u64, burn_in: u64) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!(
        "{count} replica{plural} × {} steps after {} of burn-in",
        grouped(steps),
        grouped(burn_in)
    )
}

impl Origin for RunSettings {
    fn title(&self) -> String {
        self.setting.to_string()
    }

    fn length(&self) -> String {
        format!(
            "{}, init {}, seed {}.",
            replicas(self.replicas, self.steps, self.burn_in),
            self.init,
            self.seed
        )
    }

    fn limit(&self) -> &'static str {
        "Q*"
    }

    fn command(&self) -> Command {
        command("run", self, &["env", "features", "tolerance"], ENV_FILE)
    }

    fn tolerance(&self) -> Option<f64> {
        self.tolerance
    }
}

impl Origin for EstimateSettings {
    fn title(&self) -> String {
        let log = self
            .source
            .first()
            .map_or_else(|| "observed transitions".to_owned(), |path| text(path));
        let reads_policy = self.algorithm.is_expected_sarsa() || self.policy != Policy::default();
        let policy = if reads_policy { format!(" under {}", self.policy) } else { String::new() };
        format!("{log}, γ = {}: {}{policy}", self.discount, self.algorithm)
    }

    fn length(&self) -> String {
        let [all, steps, burn_in] = [self.transitions, self.steps, self.burn_in].map(grouped);
        format!(
            "{all} transitions, of which {steps} were averaged after {burn_in} of burn-in, init {}.",
            self.init
        )
    }

    fn limit(&self) -> &'static str {
        if self.algorithm.estimates_q_star(&self.policy) {
            "Q*"
        } else {
            "the method's fixed point"
        }
    }

    fn command(&self) -> Command {
        let file = ("LOG.csv", "LOG.csv stands for a file with the same transitions.");
        command("estimate", self, &["transitions", "burn_in", "steps", "batches"], file)
    }
}

impl Origin for ModelSettings {
    fn title(&self) -> String {
        "Stochastic approximation".to_owned()
    }

    fn length(&self) -> String {
        match (self.steps, self.burn_in, self.seed) {
            (Some(steps), Some(burn_in), Some(seed)) => {
                format!("{}, seed {seed}.", replicas(self.replicas, steps, burn_in))
            }
            _ => format!("The averages of {} replicas were given.", self.replicas),
        }
    }

    fn limit(&self) -> &'static str {
        "θ*"
    }

    fn is_recursion(&self) -> bool {
        true
    }

    fn command(&self) -> Command {
        Command {
            line: json!(self).to_string(),
            remark: Some("Run the same model with these options."),
        }
    }
}

impl AnyEstimates {
    pub(super) fn title(&self) -> String {
        self.options.title()
    }

    pub(super) fn command(&self) -> Command {
        self.options.command()
    }
}

impl Prediction {
    pub(super) fn title(&self) -> String {
        self.options.to_string()
    }

    pub(super) fn command(&self) -> Command {
        let mut options = json!(self.options);
        options["alpha"] = self.levels.iter().map(|level| level.alpha).collect();
        options["first_order"] = self.first_order.into();
        command("predict", options, &["env", "features"], ENV_FILE)
    }
}

impl Comparison {
    pub(super) fn command(&self) -> Command {
        let file = (
            "EXPERIMENT.ron",
            "EXPERIMENT.ron stands for a file with the `options` of `comparison.json`.",
        );
        command("compare", json!({ "source": self.source.as_slice() }), &[], file)
    }
}
