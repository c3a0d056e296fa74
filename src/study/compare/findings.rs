//! From the trajectories of a cell to its estimates and warnings.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::result::{Checkpoint, EpisodeCurve, Estimator, Metrics};
use super::score::Scorer;
use crate::estimate::Statistic;
use crate::simulate::{History, Window};
use crate::study::advice::Interface;
use crate::study::convergence::diagnose_decay;
use crate::study::option_warnings::option_warnings;
use crate::study::run::{ModelFacts, Replicas, Trial};
use crate::study::subject::Subject;
use crate::study::theory::Theory;
use crate::study::{Error, PlugIn, RunSettings, Status, Warning};
use crate::td::Rate;

/// What a cell found, with enough of each replica left in to pair it with other cells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Findings {
    pub distance_to_q_star: f64,
    pub estimates: Vec<Estimate>,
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
}

/// What the replicas of a cell did.
pub(super) struct Trajectories<'a> {
    pub plan: &'a Plan,
    pub subject: &'a Subject<'a>,
    /// `None` if they ran elsewhere. Their visits are then unknown, so only the test of drift applies.
    pub facts: Option<ModelFacts<'a>>,
    pub scorer: Scorer<'a>,
    /// By replica, then rate.
    pub histories: Vec<Vec<History>>,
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
    pub fn interface(&self, trajectories: usize) -> Interface {
        // Episodes change in length as the learner improves, and further ones will be like the later ones.
        let tail = self.plan.tail(self.plan.samples);
        let length =
            mean_steps(&self.histories, tail.clone()) as f64 / (tail.end - tail.start) as f64;
        Interface::Experiment {
            trajectories: trajectories as u64,
            steps_per_episode: self.plan.in_episodes.then_some(length),
        }
    }

    /// The estimates from the learners' own tables, with their warnings. An extrapolation shares its budget among so many
    /// `trajectories`.
    pub fn findings(&self, trajectories: usize) -> Result<Findings, Error> {
        let Self { plan, subject, .. } = *self;
        let mut warnings = subject.warnings(self.interface(1));
        // The advice must do for the extrapolation's shorter trajectories too.
        let interface = self.interface(trajectories);
        let whole = self.trial(1, interface)?;
        let status_warnings =
            whole.as_ref().map_or(&[][..], |trial| &trial.assessment.status_warnings);
        warnings.extend_from_slice(status_warnings);

        let mut estimates = Vec::new();
        for (level, rate) in plan.rates().into_iter().enumerate().take(self.histories[0].len()) {
            let own_doubt = self.decay_warning(level, rate);
            for estimate in self.plain_estimates(level, rate) {
                estimates.push(Estimate { is_flagged: own_doubt.is_some(), ..estimate });
            }
            warnings.extend(own_doubt);
        }
        // An extrapolation's trajectories are shorter, and may be too short where a whole one is not.
        let shorter = if trajectories > 1 { self.trial(trajectories, interface)? } else { None };
        let extrapolation = if trajectories > 1 { &shorter } else { &whole };
        if let Some(trial) = extrapolation.as_ref().filter(|_| plan.extrapolated_levels() > 0) {
            estimates.push(self.extrapolated(trial, trajectories));
            if status_warnings.is_empty() {
                let context = format!(
                    "For the extrapolation alone, whose trajectories have 1/{trajectories} of the samples"
                );
                warnings.extend(
                    trial.assessment.status_warnings.iter().map(|doubt| doubt.about(&context)),
                );
            }
            let theory = Theory::of_ties(subject);
            warnings.extend(theory.tie_warning(
                subject,
                "The errors in this comparison are measured, and hold all the same.",
            ));
            warnings.extend(trial.estimate_warnings(subject, &theory));
        }
        let is_ambiguous = subject.status.contains(&Status::NotUnique)
            || subject.status.contains(&Status::SeveralClasses);
        for estimate in &mut estimates {
            estimate.is_flagged |=
                is_ambiguous || !status_warnings.is_empty() || !subject.cut_off.is_empty();
        }

        warnings.extend(option_warnings(plan.replicas, plan.init, self.interface(1)));
        Ok(Findings {
            distance_to_q_star: self.scorer.distance_to_q_star(),
            estimates,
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
            step_size: rate.to_string(),
            estimator,
            exponents: Vec::new(),
            trajectories,
            is_flagged: false,
            metrics: self.scorer.metrics(&tables(self.plan.samples)),
            curve: self.plan.checkpoints(trajectories).into_iter().map(checkpoint).collect(),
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
        let plan = self.plan;
        let tail = plan.tail(budget);
        RunSettings {
            setting: self.subject.setting(),
            alpha: plan.alpha.clone(),
            burn_in: mean_steps(&self.histories, 0..tail.start),
            steps: mean_steps(&self.histories, tail),
            replicas: plan.replicas,
            seed: plan.seed,
            init: plan.init,
            extrapolation: plan.extrapolation.clone(),
            predict: false,
            tolerance: None,
        }
    }

    /// The tail of a trajectory with this `budget`.
    fn window(&self, history: &History, budget: u64) -> Window {
        let tail = self.plan.tail(budget);
        history.window(tail.start, tail.end - tail.start)
    }

    /// What `run` would make of the constant step sizes, if so many trajectories share the budget. `None` if there are
    /// no such step sizes, or no steps.
    fn trial(&self, trajectories: usize, interface: Interface) -> Result<Option<Trial>, Error> {
        let steps = self.plan.samples / trajectories as u64;
        if self.plan.alpha.is_empty() || steps == 0 {
            return Ok(None);
        }
        let settings = self.settings(steps);
        let mut windows = Vec::new();
        for histories in &self.histories {
            let levels = &histories[..settings.alpha.len()];
            windows.push(levels.iter().map(|history| self.window(history, steps)).collect());
        }
        let replicas = Replicas::new(windows, &settings)?;
        let trial = match self.facts {
            Some(facts) => Trial::new(facts, settings, interface, replicas, self.pooled_plug_in),
            None => Trial::without_visits(self.subject, settings, interface, replicas),
        };
        trial.map(Some)
    }

    fn decay_warning(&self, level: usize, rate: Rate) -> Option<Warning> {
        if rate.constant().is_some() {
            return None;
        }
        let settings = self.settings(self.plan.samples);
        let windows: Vec<Window> = self
            .histories
            .iter()
            .map(|histories| self.window(&histories[level], self.plan.samples))
            .collect();
        let ModelFacts { subject, pilot, .. } = self.facts?;
        let warning = diagnose_decay(subject, pilot, &settings, self.interface(1), &windows)?;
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
        Some(Estimate {
            step_size: learner.step_size.clone(),
            estimator: Estimator::PlugIn,
            exponents: Vec::new(),
            trajectories: 1,
            is_flagged: learner.is_flagged,
            metrics: self.scorer.metrics(&tables_at(budgets.len() - 1)?),
            curve,
        })
    }

    /// The weights are those of the `trial`, so they are chosen once, from all replicas at the whole budget.
    fn extrapolated(&self, trial: &Trial, trajectories: usize) -> Estimate {
        let weights = &trial.assessment.extrapolated.weights;
        let combine = |histories: &[History], steps: u64| {
            let tails: Vec<Vec<f64>> = histories[..weights.len()]
                .iter()
                .map(|history| history.mean(self.plan.tail(steps)))
                .collect();
            (0..tails[0].len())
                .map(|entry| weights.iter().zip(&tails).map(|(c, tail)| c * tail[entry]).sum())
                .collect()
        };
        let rate = Rate::Constant(self.plan.alpha[0]);
        Estimate {
            exponents: trial.assessment.extrapolated.exponents.clone(),
            is_flagged: !trial.assessment.status_warnings.is_empty(),
            ..self.estimate(rate, Estimator::Extrapolated, trajectories, combine)
        }
    }
}
