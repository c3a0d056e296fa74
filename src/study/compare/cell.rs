//! Running one cell.

use serde::{Deserialize, Serialize};

use super::episodes::curves;
use super::plan::{Cell, Plan};
use super::result::{Checkpoint, EpisodeCurve, Estimator, Metrics};
use super::score::Scorer;
use crate::estimate::Statistic;
use crate::mdp::{Mdp, TransitionCounts};
use crate::simulate::{EpisodeLog, History, Schedule, Simulator, Window};
use crate::study::advice::Interface;
use crate::study::convergence::diagnose_decay;
use crate::study::option_warnings::option_warnings;
use crate::study::plug_in::{PlugInEstimator, error_floor, no_plug_in};
use crate::study::run::{ModelFacts, Pilot, Replicas, Trial};
use crate::study::subject::Subject;
use crate::study::theory::Theory;
use crate::study::workers::WorkerPool;
use crate::study::{Error, PlugIn, RunSettings, Status, VERSION, Warning, WarningKind};
use crate::td::{Rate, Reaction};
use crate::theory::Linearised;

/// For advice about an estimate that has the whole budget.
const WHOLE_BUDGET: Interface = Interface::Experiment { trajectories: 1 };

/// What a cell found, with enough of each replica left in to pair it with other cells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Findings {
    pub distance_to_q_star: f64,
    pub estimates: Vec<Estimate>,
    pub episodes: Vec<EpisodeCurve>,
    pub warnings: Vec<Warning>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_floor: Option<f64>,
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

/// A cell that has been run.
#[derive(Clone, Debug)]
pub(super) struct Finished {
    /// The release of qbias that ran it.
    pub version: String,
    /// The findings, or why there are none.
    pub outcome: Result<Findings, String>,
}

/// Only a cancellation is an error; any other failure is the cell's outcome.
pub(super) fn attempt(
    plan: &Plan,
    mdp: &Mdp,
    cell: &Cell,
    workers: &WorkerPool<'_>,
) -> Result<Finished, Error> {
    let outcome = match run_cell(plan, mdp, cell, workers) {
        Err(Error::Cancelled) => return Err(Error::Cancelled),
        outcome => outcome.map_err(|error| error.to_string()),
    };
    Ok(Finished { version: VERSION.to_owned(), outcome })
}

/// All cells use the same seed, so that their replicas share random numbers pair by pair.
fn run_cell(
    plan: &Plan,
    mdp: &Mdp,
    cell: &Cell,
    workers: &WorkerPool<'_>,
) -> Result<Findings, Error> {
    let subject = Subject::new(mdp, &cell.algorithm, &cell.policy, plan.time_limit)?;
    // A policy that ignores the table lets one trajectory feed all step sizes.
    let trajectories = if subject.problem.reaction() == Reaction::None {
        1
    } else {
        plan.extrapolated_levels().max(1)
    };
    let (rates, episode_log) =
        (plan.rates(), EpisodeLog { episodes: plan.episodes, entry: cell.watched });
    let simulator = Simulator::new(&subject.problem);
    let plug_in_budgets = plan.plug_in_checkpoints(simulator.outcomes());
    let schedule = Schedule {
        rates: &rates,
        table: &plan.init.table(&subject.problem.fixed_point),
        stops: &plan.stops(trajectories),
        snapshots: &[],
        counted_stops: &plug_in_budgets,
        episode_log,
    };
    let estimator = PlugInEstimator::for_problem(&subject.problem);
    let digest = |histories: Vec<History>, counts: &[TransitionCounts]| {
        let tables: Vec<_> =
            counts.iter().map(|counts| estimator.table(counts, schedule.table)).collect();
        (histories, tables)
    };
    let (digests, transitions) =
        workers.simulate(&simulator, &schedule, (plan.seed, plan.replicas), digest)?;
    let (histories, plug_in_tables): (_, Vec<_>) = digests.into_iter().unzip();

    let linearised = Linearised::new(&subject.problem).ok();
    // The tests ask only about entries that one trajectory should update often, so a longer pilot would tell no more.
    let pilot = Pilot::new(&subject, linearised.as_ref(), plan.samples);
    let simulated = Simulated {
        plan,
        facts: ModelFacts { subject: &subject, linearised: linearised.as_ref(), pilot: &pilot },
        scorer: Scorer::new(&subject, plan.time_limit.is_some()),
        histories,
        pooled_plug_in: estimator.estimate(&transitions),
    };
    let mut warnings = subject.warnings(WHOLE_BUDGET);
    // The advice must do for the extrapolation's shorter trajectories too.
    let interface = Interface::Experiment { trajectories: trajectories as u64 };
    let whole = simulated.trial(1, interface)?;
    let doubts = whole.as_ref().map_or(&[][..], |trial| &trial.assessment.status_warnings);
    warnings.extend_from_slice(doubts);

    let mut estimates = Vec::new();
    for (level, &rate) in rates.iter().enumerate() {
        let own_doubt = simulated.decay_warning(level, rate);
        for estimate in simulated.plain_estimates(level, rate) {
            estimates.push(Estimate { is_flagged: own_doubt.is_some(), ..estimate });
        }
        warnings.extend(own_doubt);
    }
    // An extrapolation's trajectories are shorter, and may be too short where a whole one is not.
    let shorter = if trajectories > 1 { simulated.trial(trajectories, interface)? } else { None };
    let extrapolation = if trajectories > 1 { &shorter } else { &whole };
    if let Some(trial) = extrapolation.as_ref().filter(|_| plan.extrapolated_levels() > 0) {
        estimates.push(simulated.extrapolated(trial, trajectories));
        if doubts.is_empty() {
            let context = format!(
                "For the extrapolation alone, whose trajectories have 1/{trajectories} of the samples"
            );
            warnings
                .extend(trial.assessment.status_warnings.iter().map(|doubt| doubt.about(&context)));
        }
        let theory = Theory::of_ties(&subject);
        warnings.extend(theory.tie_warning(
            &subject,
            "The errors in this comparison are measured, and hold all the same.",
        ));
        warnings.extend(trial.estimate_warnings(&subject, &theory));
    }
    match simulated.plug_in(rates[0], &plug_in_budgets, &plug_in_tables) {
        Some(estimate) => estimates.push(estimate),
        None => {
            warnings.retain(|warning| warning.kind != WarningKind::NoPlugIn);
            warnings.push(no_plug_in("The comparison has no row for it.", WHOLE_BUDGET));
        }
    }
    let is_ambiguous = subject.status.contains(&Status::NotUnique)
        || subject.status.contains(&Status::SeveralClasses);
    for estimate in &mut estimates {
        estimate.is_flagged |= is_ambiguous || !doubts.is_empty() || !subject.cut_off.is_empty();
    }

    let (episodes, few_episodes) = curves(&simulated.histories, &rates, episode_log, plan.samples);
    warnings.extend(few_episodes);
    warnings.extend(option_warnings(plan.replicas, plan.init, WHOLE_BUDGET));
    Ok(Findings {
        distance_to_q_star: simulated.scorer.distance_to_q_star(),
        estimates,
        episodes,
        warnings,
        error_floor: simulated.error_floor(),
    })
}

struct Simulated<'a> {
    plan: &'a Plan,
    facts: ModelFacts<'a>,
    scorer: Scorer<'a>,
    /// By replica, then rate.
    histories: Vec<Vec<History>>,
    /// From the transitions of all replicas. The rows have each replica's own.
    pooled_plug_in: Option<PlugIn>,
}

impl Simulated<'_> {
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

    fn plain_estimates(&self, level: usize, rate: Rate) -> [Estimate; 3] {
        let of = |estimator, table: &dyn Fn(&History, u64) -> Vec<f64>| {
            self.estimate(rate, estimator, 1, |histories, steps| table(&histories[level], steps))
        };
        [
            of(Estimator::Last, &|history, steps| history.last(steps)),
            of(Estimator::Full, &|history, steps| history.mean(0..steps)),
            of(Estimator::Tail, &|history, steps| history.mean(self.plan.tail(steps))),
        ]
    }

    /// The options of the run whose trajectories have so many steps, burn-in included.
    fn settings(&self, steps: u64) -> RunSettings {
        let plan = self.plan;
        RunSettings {
            setting: self.facts.subject.setting(),
            alpha: plan.alpha.clone(),
            steps: steps - plan.tail(steps).start,
            burn_in: plan.tail(steps).start,
            replicas: plan.replicas,
            seed: plan.seed,
            init: plan.init,
            extrapolation: plan.extrapolation.clone(),
            predict: false,
            tolerance: None,
        }
    }

    /// What `run` would make of the constant step sizes, if so many trajectories share the budget. `None` if there are
    /// no such step sizes, or no steps.
    fn trial(&self, trajectories: usize, interface: Interface) -> Result<Option<Trial>, Error> {
        let steps = self.plan.samples / trajectories as u64;
        if self.plan.alpha.is_empty() || steps == 0 {
            return Ok(None);
        }
        let settings = self.settings(steps);
        let windows =
            self.histories.iter().map(|histories| Replicas::windows(histories, &settings));
        let replicas = Replicas::new(windows.collect(), &settings)?;
        Trial::new(self.facts, settings, interface, replicas, self.pooled_plug_in.as_ref())
            .map(Some)
    }

    fn decay_warning(&self, level: usize, rate: Rate) -> Option<Warning> {
        if rate.constant().is_some() {
            return None;
        }
        let settings = self.settings(self.plan.samples);
        let windows: Vec<Window> = self
            .histories
            .iter()
            .map(|histories| histories[level].window(settings.burn_in, settings.steps))
            .collect();
        let ModelFacts { subject, pilot, .. } = self.facts;
        let warning = diagnose_decay(subject, pilot, &settings, WHOLE_BUDGET, &windows)?;
        Some(warning.about(&format!("With the step size {rate}")))
    }

    /// `tables` are by replica and then budget. The curve leaves out a budget at which some replica has no table, and there
    /// is no estimate if that is the whole budget.
    fn plug_in(
        &self,
        rate: Rate,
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
            step_size: rate.to_string(),
            estimator: Estimator::PlugIn,
            exponents: Vec::new(),
            trajectories: 1,
            is_flagged: false,
            metrics: self.scorer.metrics(&tables_at(budgets.len() - 1)?),
            curve,
        })
    }

    fn error_floor(&self) -> Option<f64> {
        let visits = &self.pooled_plug_in.as_ref()?.visits;
        error_floor(self.facts.linearised?, visits, &self.scorer.entries)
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
