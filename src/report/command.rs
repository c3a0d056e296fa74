//! The command that repeats a result.

use crate::study::{Comparison, EstimateResult, Prediction, RunResult, Setting};

/// Quoted for a POSIX shell where that is needed.
fn word(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./:,=+@".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// What stands for a file that the result does not name, and why.
pub(super) struct Command {
    pub line: String,
    pub remark: Option<&'static str>,
}

fn learner(
    verb: &str,
    setting: &Setting,
    alphas: impl Iterator<Item = f64>,
    rest: &str,
) -> Command {
    let source: Vec<String> = setting.source.iter().map(|argument| word(argument)).collect();
    let alphas: Vec<String> = alphas.map(|alpha| alpha.to_string()).collect();
    Command {
        line: format!(
            "qbias {verb} {} --discount {} --algorithm {} --policy {} --alpha {}{rest}",
            if source.is_empty() { "ENV.ron".to_owned() } else { source.join(" ") },
            setting.discount,
            word(&setting.algorithm.to_string()),
            word(&setting.policy.to_string()),
            alphas.join(",")
        ),
        remark: source.is_empty().then_some("ENV.ron stands for the environment's file; `to_ron` writes one for a model that was built in code."),
    }
}

pub(super) fn run(result: &RunResult) -> Command {
    let options = &result.options;
    let rest = format!(
        " --steps {} --burn-in {} --replicas {} --seed {} --init {} --extrapolation {}{}{}",
        options.steps,
        options.burn_in,
        options.replicas,
        options.seed,
        options.init,
        options.extrapolation,
        options
            .setting
            .time_limit
            .map(|limit| format!(" --time-limit {limit}"))
            .unwrap_or_default(),
        if options.predict { "" } else { " --no-predict" }
    );
    learner("run", &options.setting, options.alpha.iter().copied(), &rest)
}

pub(super) fn predict(result: &Prediction) -> Command {
    learner(
        "predict",
        &result.options,
        result.levels.iter().map(|level| level.alpha),
        if result.first_order { " --first-order" } else { "" },
    )
}

pub(super) fn compare(result: &Comparison) -> Command {
    Command {
        line: format!(
            "qbias compare {}",
            result.source.as_deref().map_or_else(|| "EXPERIMENT.ron".to_owned(), word)
        ),
        remark: result
            .source
            .is_none()
            .then_some("EXPERIMENT.ron stands for a file with the `options` of `comparison.json`."),
    }
}

pub(super) fn estimate(result: &EstimateResult) -> Command {
    let options = &result.options;
    let source: Vec<String> = options.source.iter().map(|argument| word(argument)).collect();
    let alphas: Vec<String> = options.alpha.iter().map(f64::to_string).collect();
    Command {
        line: format!(
            "qbias estimate {} --discount {} --alpha {} --init {} --extrapolation {}",
            if source.is_empty() { "LOG.csv".to_owned() } else { source.join(" ") },
            options.discount,
            alphas.join(","),
            options.init,
            options.extrapolation
        ),
        remark: source.is_empty().then_some("LOG.csv stands for a file with the same transitions."),
    }
}
