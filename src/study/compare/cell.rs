//! Running one cell.

use serde::{Deserialize, Serialize};

use super::episodes::curves;
use super::plan::{Cell, Plan};
use super::result::{Checkpoint, EpisodeCurve, Estimator, Metrics};
use super::score::Scorer;
use crate::estimate::Statistic;
use crate::mdp::Mdp;
use crate::simulate::{EpisodeLog, History, Schedule, Simulator, Window};
use crate::study::advice::{Adviser, Interface};
use crate::study::convergence::diagnose_decay;
use crate::study::run::{ModelFacts, Pilot, Replicas, Trial, option_warnings};
use crate::study::subject::Subject;
use crate::study::theory::Theory;
use crate::study::workers::WorkerPool;
use crate::study::{Error, RunSettings, Status, VERSION, Warning};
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
    let schedule = Schedule {
        rates: &rates,
        table: &plan.init.table(&subject.problem.fixed_point),
        stops: &plan.stops(trajectories),
        snapshots: &[],
        counted_stops: &[],
        episode_log,
    };
    let histories = workers.simulate(
        &Simulator::new(&subject.problem),
        &schedule,
        (plan.seed, plan.replicas),
        |histories| histories,
    )?;

    let linearised = Linearised::new(&subject.problem).ok();
    // The tests ask only about entries that one trajectory should update often, so a longer pilot would tell no more.
    let pilot = Pilot::new(&subject, linearised.as_ref(), plan.samples);
    let simulated = Simulated {
        plan,
        facts: ModelFacts { subject: &subject, linearised: linearised.as_ref(), pilot: &pilot },
        scorer: Scorer::new(&subject, plan.time_limit.is_some()),
        histories,
    };
    let mut warnings = subject.warnings(WHOLE_BUDGET);
    // The advice must do for the extrapolation's shorter trajectories too.
    let interface = Interface::Experiment { trajectories: trajectories as u64 };
    let whole = simulated.trial(1, interface)?;
    let doubts = whole.as_ref().map_or(&[][..], |trial| &trial.warnings);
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
            warnings.extend(trial.warnings.iter().map(|doubt| {
                doubt.kind.saying(format!(
                    "For the extrapolation alone, whose trajectories have 1/{trajectories} of the samples: {}",
                    doubt.message
                ))
            }));
        }
        let theory = Theory::of_ties(&subject);
        warnings.extend(theory.tie_warning(
            &subject,
            "The errors in this comparison are measured, and hold all the same.",
        ));
        warnings.extend(trial.estimate_warnings(simulated.facts, &theory));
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
    })
}

struct Simulated<'a> {
    plan: &'a Plan,
    facts: ModelFacts<'a>,
    scorer: Scorer<'a>,
    /// By replica, then rate.
    histories: Vec<Vec<History>>,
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
        Trial::new(self.facts, settings, interface, replicas).map(Some)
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
        let adviser = Adviser { interface: WHOLE_BUDGET, settings: &settings };
        let warning = diagnose_decay(self.facts.subject, self.facts.pilot, adviser, &windows)?;
        Some(warning.kind.saying(format!("With the step size {rate}: {}", warning.message)))
    }

    /// The weights are those of the `trial`, so they are chosen once, from all replicas at the whole budget.
    fn extrapolated(&self, trial: &Trial, trajectories: usize) -> Estimate {
        let weights = &trial.extrapolated.weights;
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
            exponents: trial.extrapolated.exponents.clone(),
            is_flagged: !trial.warnings.is_empty(),
            ..self.estimate(rate, Estimator::Extrapolated, trajectories, combine)
        }
    }
}
