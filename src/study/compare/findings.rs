//! From the trajectories of a cell to its estimates and warnings.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::ComparisonSettings;
use super::metric::Metric;
use super::plan::Follower;
use super::result::{Checkpoint, EpisodeCurve, Estimator, Metrics};
use super::score::Scorer;
use crate::estimate::{Extrapolation, Statistic};
use crate::simulate::{History, Window};
use crate::study::assess::Assessment;
use crate::study::convergence::{diagnose_decay, diagnose_progress};
use crate::study::predict::theory::Theory;
use crate::study::run::{ModelFacts, Replicas, Trial};
use crate::study::subject::Subject;
use crate::study::warnings::advice::{Budget, Suggestion};
use crate::study::warnings::options::option_warnings;
use crate::study::{Error, PlugIn, RunSettings, Status, Warning, WarningKind};
use crate::td::Rate;

/// What a cell found, with enough of each replica left in to pair it with other cells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Findings {
    pub distance_to_q_star: f64,
    pub estimates: Vec<Estimate>,
    /// The tail averages after other burn-ins. They get no rows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub windows: Vec<Estimate>,
    pub episodes: Vec<EpisodeCurve>,
    pub warnings: Vec<Warning>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_floor: Option<f64>,
    /// Whether its replicas drew other random numbers than those of the other cells.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unpaired: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Estimate {
    pub step_size: String,
    pub estimator: Estimator,
    pub exponents: Vec<f64>,
    pub trajectories: usize,
    pub is_flagged: bool,
    pub metrics: Metrics<Statistic>,
    pub curve: Vec<Checkpoint>,
    /// The step sizes that an extrapolation looked at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alphas: Vec<f64>,
    /// Of one of the `windows`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub burn_in: Option<u64>,
    /// Those about an extrapolation. They are shown if it is the learner's best.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

impl Findings {
    /// With the advice in the fields of an experiment.
    pub fn with_fields(mut self) -> Self {
        let of_estimates = self.estimates.iter_mut().flat_map(|estimate| &mut estimate.warnings);
        for warning in self.warnings.iter_mut().chain(of_estimates) {
            *warning = warning.with_fields();
        }
        self
    }
}

impl Estimate {
    /// With the errors against Q* that a cell does not save, because they follow from the others.
    pub fn completed(&self, distance_to_q_star: f64) -> Self {
        let mut estimate = self.clone();
        let metrics = &mut estimate.metrics;
        metrics.bias_to_q_star =
            metrics.sd.as_ref().map(|sd| Statistic::bias(&metrics.rmse_to_q_star, sd));
        if distance_to_q_star == 0.0 {
            metrics.sup_error_to_q_star = Some(metrics.sup_error.clone());
            metrics.mean_error_to_q_star = Some(metrics.mean_error.clone());
            for point in &mut estimate.curve {
                point.rmse_to_q_star = Some(point.rmse);
            }
        }
        estimate
    }

    /// What it is ranked by: the size of this `metric`, which is infinite if there is none.
    pub fn error(&self, metric: Metric) -> f64 {
        self.metrics.get(metric).map_or(f64::INFINITY, |statistic| statistic.value().abs())
    }
}

/// What the replicas of a cell did.
pub(super) struct Trajectories<'a> {
    pub plan: &'a ComparisonSettings,
    pub subject: &'a Subject<'a>,
    /// `None` if they ran elsewhere. Their visits are then unknown, so only the tests of drift and of progress apply.
    pub facts: Option<ModelFacts<'a>>,
    pub scorer: Scorer<'a>,
    /// By replica. Each has one for each rate, and then one for each of the plan's followers.
    pub histories: Vec<Vec<History>>,
    /// Whether one trajectory feeds all step sizes.
    pub is_shared: bool,
    /// From the transitions of all replicas. The rows have each replica's own.
    pub pooled_plug_in: Option<&'a PlugIn>,
}

/// The mean number of steps that the learners took between two stops, which may count episodes.
pub(super) fn mean_steps(histories: &[Vec<History>], stops: Range<u64>) -> u64 {
    let steps: Vec<u64> =
        histories.iter().flatten().map(|history| history.steps_within(stops.clone())).collect();
    (steps.iter().map(|&own| u128::from(own)).sum::<u128>() / steps.len() as u128) as u64
}

impl Trajectories<'_> {
    /// For advice about an estimate whose budget so many `trajectories` share.
    fn budget(&self, trajectories: usize) -> Budget {
        // Episodes change in length as the learner improves, and further ones will be like the later ones.
        let tail = self.plan.tail(self.plan.samples);
        let length =
            mean_steps(&self.histories, tail.clone()) as f64 / (tail.end - tail.start) as f64;
        Budget {
            steps: mean_steps(&self.histories, 0..self.plan.samples),
            trajectories: trajectories as u64,
            steps_per_episode: self.plan.in_episodes.then_some(length),
        }
    }

    /// The estimates from the learners' own tables, with their warnings.
    pub fn findings(&self) -> Result<Findings, Error> {
        let Self { plan, subject, .. } = *self;
        let mut warnings = subject.warnings();
        for warning in &mut warnings {
            if warning.kind == WarningKind::Assumed
                && warning.names_options()
                && !subject.mdp.arguments().is_empty()
            {
                let remark = "An experiment has no such option: give it to `qbias convert`, and use the converted file.";
                *warning = warning.clone().with_suggestion(Suggestion::in_words(remark));
            }
        }
        // The advice must do for an extrapolation's shorter trajectories too.
        let budget = self.budget(plan.trajectory_counts(self.is_shared).pop().unwrap_or(1));
        let all_levels: Vec<usize> = (0..plan.alpha.len()).collect();
        let whole = self.trial(&all_levels, &all_levels, 1, budget)?;
        let has_doubts = |trial: &Trial| !trial.assessment.status_warnings.is_empty();
        let is_any_in_doubt = whole.as_ref().is_some_and(has_doubts);
        warnings.extend(whole.into_iter().flat_map(|trial| trial.assessment.status_warnings));

        let mut estimates = Vec::new();
        let mut windows = Vec::new();
        let mut flags = Vec::new();
        for (level, rate) in plan.rates().into_iter().enumerate().take(self.histories[0].len()) {
            let own_warning = self.step_size_warning(level, rate);
            let mut is_flagged = own_warning.is_some();
            if is_any_in_doubt && rate.constant().is_some() {
                is_flagged |=
                    self.trial(&[level], &[level], 1, budget)?.as_ref().is_some_and(has_doubts);
            }
            for estimate in self.plain_estimates(level, rate) {
                estimates.push(Estimate { is_flagged, ..estimate });
            }
            for burn_in in plan.other_burn_ins() {
                windows.push(Estimate { is_flagged, ..self.tail_after(burn_in, level, rate) });
            }
            flags.push(is_flagged);
            warnings.extend(own_warning);
        }

        let theory = Theory::of_ties(subject);
        for levels in plan.extrapolated_sets() {
            let has_flagged_level = levels.iter().any(|&level| flags[level]);
            estimates.extend(self.extrapolated(&levels, has_flagged_level, &theory)?);
        }
        let is_ambiguous = subject.status.contains(&Status::NotUnique)
            || subject.status.contains(&Status::NoFixedPoint)
            || subject.status.contains(&Status::SeveralClasses);
        for estimate in estimates.iter_mut().chain(&mut windows) {
            estimate.is_flagged |= is_ambiguous || !subject.cut_off.is_empty();
        }

        warnings.extend(option_warnings(plan.replicas, plan.init));
        Ok(Findings {
            distance_to_q_star: self.scorer.distance_to_q_star(),
            estimates,
            windows,
            episodes: Vec::new(),
            warnings,
            error_floor: None,
            is_unpaired: self.facts.is_none(),
        })
    }

    /// `table` gives a replica's estimate from trajectories of so many steps each.
    fn estimate(
        &self,
        rate: Rate,
        estimator: Estimator,
        trajectories: usize,
        table: impl Fn(&[History], u64) -> Vec<f64>,
    ) -> Estimate {
        let tables = |budget: u64| {
            self.histories
                .iter()
                .map(|histories| table(histories, budget / trajectories as u64))
                .collect::<Vec<_>>()
        };
        let checkpoint = |budget: u64| self.scorer.checkpoint(budget, &tables(budget));
        Estimate {
            trajectories,
            curve: self.plan.checkpoints(trajectories).into_iter().map(checkpoint).collect(),
            ..self.scored(rate.to_string(), estimator, &tables(self.plan.samples))
        }
    }

    /// From each replica's table at the whole budget, without a curve.
    fn scored(&self, step_size: String, estimator: Estimator, tables: &[Vec<f64>]) -> Estimate {
        Estimate {
            step_size,
            estimator,
            exponents: Vec::new(),
            trajectories: 1,
            is_flagged: false,
            metrics: self.scorer.metrics(tables),
            curve: Vec::new(),
            alphas: Vec::new(),
            burn_in: None,
            warnings: Vec::new(),
        }
    }

    fn tail_after(&self, burn_in: u64, level: usize, rate: Rate) -> Estimate {
        let tail = |histories: &Vec<History>| histories[level].mean(burn_in..self.plan.samples);
        let tables: Vec<Vec<f64>> = self.histories.iter().map(tail).collect();
        Estimate {
            burn_in: Some(burn_in),
            ..self.scored(rate.to_string(), Estimator::Tail, &tables)
        }
    }

    fn plain_estimates(&self, level: usize, rate: Rate) -> Vec<Estimate> {
        let mut estimates = Vec::new();
        for estimator in [Estimator::Last, Estimator::Full, Estimator::Tail] {
            let table = |histories: &[History], steps: u64| match estimator {
                Estimator::Last => histories[level].last(steps),
                Estimator::Full => histories[level].mean(0..steps),
                _ => histories[level].mean(self.plan.tail(steps)),
            };
            if self.plan.wants(estimator) {
                estimates.push(self.estimate(rate, estimator, 1, table));
            }
        }
        estimates
    }

    /// The options of the run whose trajectories have this `budget`, burn-in included. They count steps in any case.
    fn settings(&self, budget: u64) -> RunSettings {
        let tail = self.plan.tail(budget);
        let burn_in = mean_steps(&self.histories, 0..tail.start);
        self.plan.of_run(self.subject.setting(), burn_in, mean_steps(&self.histories, tail))
    }

    /// The tail of a trajectory with this `budget`.
    fn window(&self, history: &History, budget: u64) -> Window {
        let tail = self.plan.tail(budget);
        history.window(tail.start, tail.end - tail.start)
    }

    /// What `run` would make of the constant step sizes at these `levels`, if this many `trajectories` share the budget.
    /// Their histories are at these `positions`. `None` if there are no levels, or no steps.
    fn trial(
        &self,
        levels: &[usize],
        positions: &[usize],
        trajectories: usize,
        budget: Budget,
    ) -> Result<Option<Trial>, Error> {
        let steps = self.plan.samples / trajectories as u64;
        if levels.is_empty() || steps == 0 {
            return Ok(None);
        }
        let mut settings = self.settings(steps);
        settings.alpha = self.plan.step_sizes(levels);
        if levels.len() == 1 {
            settings.extrapolation = Extrapolation::None;
        }
        let mut windows = Vec::new();
        for histories in &self.histories {
            windows.push(positions.iter().map(|&at| self.window(&histories[at], steps)).collect());
        }
        let replicas = Replicas::new(windows, &settings)?;
        let trial = match self.facts {
            Some(facts) => Trial::new(facts, settings, Some(budget), replicas, self.pooled_plug_in),
            None => Trial::without_visits(self.subject, settings, Some(budget), replicas),
        };
        trial.map(Some)
    }

    /// The tests for a learner that the model cannot vouch for: one whose step size decays, or that ran elsewhere.
    fn step_size_warning(&self, level: usize, rate: Rate) -> Option<Warning> {
        if rate.constant().is_some() && self.facts.is_some() {
            return None;
        }
        let settings = self.settings(self.plan.samples);
        let windows: Vec<Window> = self
            .histories
            .iter()
            .map(|histories| self.window(&histories[level], self.plan.samples))
            .collect();
        let of_decay = self.facts.and_then(|facts| {
            diagnose_decay(facts, &settings, settings.adviser(Some(self.budget(1))), &windows)
        });
        let warning =
            of_decay.or_else(|| diagnose_progress(self.subject, settings.init, &windows))?;
        Some(warning.about(&format!("With the step size {rate}")))
    }

    /// From the transitions of this `learner`. `tables` are by replica and then budget.
    /// The curve leaves out a budget at which some replica has no table, and there
    /// is no estimate if that is the whole budget.
    pub fn plug_in(
        &self,
        learner: &Estimate,
        budgets: &[u64],
        tables: &[Vec<Option<Vec<f64>>>],
    ) -> Option<Estimate> {
        let tables_at = |checkpoint: usize| -> Option<Vec<Vec<f64>>> {
            tables.iter().map(|replica| replica[checkpoint].clone()).collect()
        };
        let mut curve = Vec::new();
        for (checkpoint, &budget) in budgets.iter().enumerate() {
            if let Some(tables) = tables_at(checkpoint) {
                curve.push(self.scorer.checkpoint(budget, &tables));
            }
        }
        let estimate = self.scored(
            learner.step_size.clone(),
            Estimator::PlugIn,
            &tables_at(budgets.len() - 1)?,
        );
        Some(Estimate { is_flagged: learner.is_flagged, curve, ..estimate })
    }

    /// The extrapolation over these `levels`. Its weights are chosen once, from all replicas at the whole budget. `None` if
    /// the budget is too small to share.
    fn extrapolated(
        &self,
        levels: &[usize],
        has_flagged_level: bool,
        theory: &Theory,
    ) -> Result<Option<Estimate>, Error> {
        let trajectories = if self.is_shared { 1 } else { levels.len() };
        let followers = self.plan.followers(&self.subject.problem.algorithm);
        let mut positions = Vec::new();
        for &level in levels {
            let follower =
                followers.iter().position(|&own| own == Follower { leader: levels[0], level });
            positions.push(follower.map_or(level, |index| self.plan.rates().len() + index));
        }
        let Some(trial) =
            self.trial(levels, &positions, trajectories, self.budget(trajectories))?
        else {
            return Ok(None);
        };
        let Assessment { extrapolated, status_warnings, .. } = &trial.assessment;
        let mut warnings = Vec::new();
        // Its trajectories may be too short where a whole one is not.
        if !has_flagged_level {
            let context = format!(
                "For the extrapolation alone, with 1/{trajectories} of the samples for each step size"
            );
            warnings.extend(status_warnings.iter().map(|doubt| doubt.about(&context)));
        }
        warnings.extend(theory.tie_warning(self.subject, false));
        warnings.extend(trial.estimate_warnings(self.subject, theory));

        let combine = |histories: &[History], steps: u64| {
            let mut table = vec![0.0; extrapolated.mean.len()];
            for (&position, weight) in positions.iter().zip(&extrapolated.weights) {
                let tail = histories[position].mean(self.plan.tail(steps));
                for (sum, mean) in table.iter_mut().zip(tail) {
                    *sum += weight * mean;
                }
            }
            table
        };
        let rate = Rate::Constant(self.plan.alpha[levels[0]]);
        Ok(Some(Estimate {
            exponents: extrapolated.exponents.clone(),
            is_flagged: has_flagged_level || !status_warnings.is_empty(),
            alphas: trial.settings.alpha.clone(),
            warnings,
            ..self.estimate(rate, Estimator::Extrapolated, trajectories, combine)
        }))
    }
}
