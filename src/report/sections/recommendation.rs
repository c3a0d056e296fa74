//! A comparison's recommendations, in words.

use super::text;
use crate::estimate::Interval;
use crate::report::number::{grouped, significant};
use crate::report::ranking::is_constant;
use crate::study::{Choice, Comparison, Edge, Recommendation, describe, without};

/// The JSON has them all.
const MAX_NAMED_TIES: usize = 4;

impl Comparison {
    /// What to use, and then what else might do.
    pub(super) fn recommendation(&self, own: &Recommendation) -> Vec<String> {
        let choice = &own.choice;
        let problem = without(&choice.learner.parameters, &self.tuned);
        let mut place = text(&choice.learner.env);
        if !problem.is_empty() {
            place += &format!(" with {}", text(&describe(&problem)));
        }
        let mut lines = vec![format!(
            "On {place}, use {}{}: {}. Its {} is {}{}.",
            self.name_of(choice),
            self.tried_alone(choice),
            self.estimate_of(choice),
            self.ranked_metric().title(),
            with_ends(own.error),
            if choice.is_flagged { " †" } else { "" },
        )];

        // Each other method is named once, at its best setting that ties.
        let is_alike = |a: &Choice, b: &Choice| {
            (&a.learner.algorithm, &a.learner.policy) == (&b.learner.algorithm, &b.learner.policy)
        };
        let mut rivals: Vec<&Choice> = Vec::new();
        let mut has_own_ties = own.own_ties > 0;
        for tie in &own.ties {
            has_own_ties |= is_alike(tie, choice);
            if !is_alike(tie, choice) && !rivals.iter().any(|rival| is_alike(rival, tie)) {
                rivals.push(tie);
            }
        }
        let mut ties: Vec<String> =
            rivals.iter().take(MAX_NAMED_TIES).map(|tie| self.name_of(tie)).collect();
        let unnamed = rivals.len() - ties.len();
        ties.extend((unnamed > 0).then(|| format!("{unnamed} more")));
        ties.extend(has_own_ties.then(|| "other settings of its own".to_owned()));
        let mut doubts = Vec::new();
        if !ties.is_empty() {
            doubts.push(format!("Tied with it: {}.", ties.join("; ")));
        }
        if !own.edges.is_empty() {
            let edges: Vec<String> = own.edges.iter().map(beyond).collect();
            doubts.push(format!("At the edge of those tried; try {}.", edges.join(" and ")));
        }
        lines.extend((!doubts.is_empty()).then(|| format!("  {}", doubts.join(" "))));
        lines
    }

    /// What tells its learner from the others.
    fn name_of(&self, choice: &Choice) -> String {
        let learner = &choice.learner;
        let mut name = text(&learner.algorithm);
        let mut tuned = learner.parameters.clone();
        tuned.retain(|name, _| {
            self.tuned.contains(name) && !["algorithms", "policies"].contains(&name.as_str())
        });
        if !tuned.is_empty() {
            name += &format!(" ({})", text(&describe(&tuned)));
        }
        if self.only_policy().is_none() {
            name += &format!(" under {}", text(&learner.policy));
        }
        name
    }

    fn only_policy(&self) -> Option<String> {
        self.common(|options| options.policies.clone()).filter(|all| all.len() == 1)?.pop()
    }

    /// The policy and the initial table, where its name leaves them out.
    fn tried_alone(&self, choice: &Choice) -> String {
        let mut words =
            self.only_policy().map_or(String::new(), |policy| format!(" under {}", text(&policy)));
        if !choice.learner.parameters.contains_key("init") {
            words += &format!(" from {}", choice.init);
        }
        words
    }

    fn estimate_of(&self, choice: &Choice) -> String {
        let unit = match self.common(|options| options.in_episodes) {
            Some(true) => " episodes",
            Some(false) => " steps",
            None => "",
        };
        let window = match choice.burn_in {
            None => "the last iterate".to_owned(),
            Some(0) => format!("the average of all {}{unit}", grouped(choice.length)),
            Some(burn_in) => format!(
                "the average of the last {} of {}{unit}",
                grouped(choice.length.saturating_sub(burn_in)),
                grouped(choice.length)
            ),
        };
        let list =
            |numbers: &[f64]| numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(", ");
        if !choice.exponents.is_empty() {
            return format!(
                "α = {}, {window} at each, extrapolated (exponents {})",
                list(&choice.alphas),
                list(&choice.exponents)
            );
        }
        let kind = if is_constant(&choice.step_size) { "α =" } else { "the decay" };
        format!("{kind} {}, {window}, not extrapolated", text(&choice.step_size))
    }
}

/// "0.0510 (0.0320 to 0.133)". On half of the replicas, an interval may be too lopsided for a ±.
fn with_ends(Interval { value, lower, upper }: Interval) -> String {
    let mut shown = significant(value, 3);
    if let Some((lower, upper)) = lower.zip(upper) {
        shown += &format!(" ({} to {})", significant(lower, 3), significant(upper, 3));
    }
    shown
}

/// "α above 0.4".
fn beyond(edge: &Edge) -> String {
    let name = if edge.name == "alpha" { "α" } else { &edge.name };
    format!("{} {} {}", text(name), if edge.is_largest { "above" } else { "below" }, edge.value)
}
