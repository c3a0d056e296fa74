//! What to try when a learner has not converged. Each suggestion is worked out from the model and the run.

use super::visits::MIN_RELAXATIONS;
use crate::linalg::sup_norm;
use crate::mdp::visit_frequencies;
use crate::message::rounded;
use crate::simulate::Window;
use crate::study::run::{ModelFacts, Pilot};
use crate::study::subject::Subject;
use crate::study::warnings::advice::{Adviser, Change, MORE_STEPS, Suggestion};
use crate::study::{Init, RunSettings, Status, Warning, WarningKind};
use crate::td::Sampling;

/// The burn-in to suggest, in relaxation times of the slowest entry: e⁻²⁰ of the initial error is left.
pub(super) const SUGGESTED_RELAXATIONS: f64 = 20.0;

/// The updates to suggest for an entry, over those that it needs. One replica's visits scatter around the mean.
const VISIT_MARGIN: f64 = 3.0;

pub(super) struct Suggestions<'a> {
    subject: &'a Subject<'a>,
    pilot: &'a Pilot,
    settings: &'a RunSettings,
    adviser: Adviser,
    /// Each entry's updates while averaging, as a mean over replicas.
    visits: Vec<f64>,
    /// The options for a run under the uniform policy, if that would update the rare entries much more often.
    uniform_policy: Option<Change>,
}

impl<'a> Suggestions<'a> {
    /// `windows` are those of the slowest step size.
    pub fn new(
        facts: ModelFacts<'a>,
        settings: &'a RunSettings,
        adviser: Adviser,
        windows: &[Window],
    ) -> Self {
        let ModelFacts { subject, pilot, .. } = facts;
        let mean_visits = |entry: usize| {
            windows.iter().map(|window| window.visits.get(entry)).sum::<f64>()
                / windows.len() as f64
        };
        let visits: Vec<f64> = (0..subject.status.len()).map(mean_visits).collect();
        let uniform_policy = better_uniform_frequencies(subject, pilot, &visits, settings.steps)
            .and_then(|frequencies| uniform_run(facts, settings, adviser, &frequencies));
        Self { subject, pilot, settings, adviser, visits, uniform_policy }
    }

    /// The `suggestion`, and after it the uniform policy if that helps too.
    pub fn or_exploring(&self, suggestion: Suggestion) -> Suggestion {
        match self.uniform_policy.clone() {
            Some(advice) => suggestion.or(Suggestion::new("Or explore more, with {}.", advice)),
            None => suggestion,
        }
    }

    /// For `entries` that need `enough` updates while averaging.
    pub fn for_few_visits(&self, entries: &[usize], enough: f64) -> Suggestion {
        let settings = self.settings;
        let played = self.subject.problem.behaviour();
        if entries.iter().any(|&entry| played[entry] == 0.0) {
            return Suggestion::new(
                "The policy never plays some of them at the fixed point, so more steps will not help; {} does.",
                Change::set("policy", "uniform"),
            );
        }
        let visits = |&entry: &usize| {
            if self.visits[entry] > 0.0 {
                return self.visits[entry];
            }
            let predicted = self.pilot.frequencies[entry] * settings.steps as f64;
            // Less than one visit in all replicas together.
            let unseen = 1.0 / settings.replicas as f64;
            if predicted > 0.0 { predicted.min(unseen) } else { unseen }
        };
        let fewest = entries.iter().map(visits).fold(enough, f64::min);
        let steps = VISIT_MARGIN * enough / fewest * settings.steps as f64;
        self.or_exploring(Suggestion::new("Try {}.", self.adviser.lengths(steps, steps)))
    }

    /// `pace` is how far one visit moves the reported table, if the step size is constant.
    pub fn stuck_warning(&self, starved: &[usize], pace: Option<f64>) -> Warning {
        let warning = WarningKind::Stuck.with_message(format!(
            "The learner is stuck on a worse policy: it underrates, and so avoids, {}.",
            self.subject.list_entries(starved),
        ));
        warning.with_suggestion(self.for_being_stuck(pace))
    }

    fn for_being_stuck(&self, pace: Option<f64>) -> Suggestion {
        let began_at = match self.settings.init {
            Init::Constant(value) => value,
            Init::Zeros | Init::FixedPoint | Init::Normal(_) => 0.0,
        };
        let start = self.optimistic_start();
        if start <= began_at {
            let burn_in = MORE_STEPS * (self.settings.steps + self.settings.burn_in) as f64;
            return self.or_exploring(Suggestion::new(
                "Give it more time to get out, with {}.",
                self.adviser.lengths(0.0, burn_in),
            ));
        }
        let mut change = Change::set("init", start);
        if let Some(burn_in) = pace.map(|pace| self.forgetting_time() / pace)
            && burn_in > self.settings.burn_in as f64
        {
            change = change.and(self.adviser.lengths(0.0, burn_in));
        }
        self.or_exploring(Suggestion::new("Start just above the largest Q*, with {}.", change))
    }

    /// A round number just above the whole fixed point. A higher one would only take longer to forget.
    fn optimistic_start(&self) -> f64 {
        /// Of the largest value in size.
        const MARGIN: f64 = 0.02;
        let q = &self.subject.problem.fixed_point;
        let value = q.iter().copied().fold(f64::NEG_INFINITY, f64::max)
            + MARGIN * sup_norm(q.iter().copied());
        if value == 0.0 {
            return 0.0;
        }
        // Rounded up to two digits.
        let unit = 10f64.powf(value.abs().log10().floor() - 1.0);
        rounded((value / unit).ceil() * unit)
    }

    /// α times the steps that an optimistic table takes to come down. A greedy policy plays whatever is overrated most,
    /// so all entries sink together, by a factor of e in entries × horizon updates over α.
    fn forgetting_time(&self) -> f64 {
        /// e⁻¹⁰ of the start is left.
        const FOLDS: f64 = 10.0;
        /// With longer horizons it is the ends of episodes that bring values down, and the pilot sees those.
        const MAX_HORIZON: f64 = 100.0;
        let problem = &self.subject.problem;
        let horizon = (1.0 / (1.0 - problem.dynamics.discount)).min(MAX_HORIZON);
        let together = FOLDS * problem.fixed_point.len() as f64 * horizon;
        together
            .max(SUGGESTED_RELAXATIONS * self.pilot.relaxation / problem.algorithm.tables() as f64)
    }
}

/// The uniform policy, with the steps and the burn-in that a learner with these `frequencies` needs. It visits the optimal
/// actions less often, so it may need more than the present run has. `None` if that is too long.
fn uniform_run(
    facts: ModelFacts<'_>,
    settings: &RunSettings,
    adviser: Adviser,
    frequencies: &[f64],
) -> Option<Change> {
    let uniform = Change::set("policy", "uniform");
    let Some(smallest) = settings.alpha.first() else { return Some(uniform) };
    let pace = smallest / facts.subject.problem.algorithm.tables() as f64;
    let mut waits = vec![0.0; frequencies.len()];
    for entry in Status::Ok.positions_in(&facts.subject.status) {
        waits[entry] = 1.0 / (pace * frequencies[entry].max(1.0 / facts.pilot.length as f64));
    }
    let steps = VISIT_MARGIN * MIN_RELAXATIONS * sup_norm(waits.iter().copied());
    let burn_in = SUGGESTED_RELAXATIONS * sup_norm(facts.linearised?.response(&waits).ok()?);
    Some(uniform.and(adviser.lengths(steps, burn_in))).filter(|change| !change.is_too_long)
}

/// The uniform policy's visit frequencies, if it would at least halve the mean wait of an entry for its next update. It need
/// not: in a maze, it hardly gets away from the start.
fn better_uniform_frequencies(
    subject: &Subject<'_>,
    pilot: &Pilot,
    visits: &[f64],
    steps: u64,
) -> Option<Vec<f64>> {
    let problem = &subject.problem;
    if problem.policy.is_uniform() || problem.algorithm.sampling() == Sampling::Sweep {
        return None;
    }
    let uniform: Vec<f64> =
        problem.dynamics.rows().flat_map(|row| vec![1.0 / row.len() as f64; row.len()]).collect();
    let frequencies =
        visit_frequencies(&problem.dynamics, &uniform, problem.time_limit, pilot.length);
    // An entry that was never seen waits at least as long as the shorter of the two trajectories.
    let least = 1.0 / steps.min(pilot.length) as f64;
    let mut wait_now = 0.0;
    let mut wait_then = 0.0;
    for entry in Status::Ok.positions_in(&subject.status) {
        wait_now += 1.0 / (visits[entry] / steps as f64).max(least);
        wait_then += 1.0 / frequencies[entry].max(least);
    }
    (2.0 * wait_then < wait_now).then_some(frequencies)
}
