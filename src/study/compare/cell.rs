//! Running one cell.

use super::ComparisonSettings;
use super::episodes::curves;
use super::findings::{Findings, Trajectories, mean_steps};
use super::plan::Cell;
use super::result::Estimator;
use super::score::Scorer;
use crate::mdp::{Mdp, TransitionCounts};
use crate::simulate::{EpisodeLog, History, Schedule, Simulator};
use crate::study::plug_in::{
    PlugInEstimator, error_floor, features, no_plug_in, no_plug_in_with_features,
};
use crate::study::run::{ModelFacts, Pilot};
use crate::study::storage::version::VERSION;
use crate::study::subject::Subject;
use crate::study::workers::WorkerPool;
use crate::study::{Error, WarningKind};
use crate::td::features::MeanField;
use crate::td::{Algorithm, Sampling};
use crate::theory::Linearised;

/// A cell that has been run.
#[derive(Clone, Debug)]
pub(super) struct Finished {
    /// The release of qbias that ran it.
    pub version: String,
    /// The findings, or why there are none.
    pub outcome: Result<Findings, String>,
}

impl Finished {
    /// Whether what ran is this `algorithm`. In the first two releases, `speedy-q` named another rule than the paper's.
    pub fn has_run(&self, algorithm: &Algorithm) -> bool {
        let is_early = ["0.1.0", "0.2.0"].contains(&self.version.as_str());
        !(is_early && algorithm.to_string() == "speedy-q")
    }
}

/// Only a cancellation is an error; any other failure is the cell's outcome.
pub(super) fn attempt(
    plan: &ComparisonSettings,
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
    plan: &ComparisonSettings,
    mdp: &Mdp,
    cell: &Cell,
    workers: &WorkerPool<'_>,
) -> Result<Findings, Error> {
    let subject = Subject::new(mdp, &cell.algorithm, &cell.policy, plan.time_limit)?;
    if plan.in_episodes && cell.algorithm.sampling() == Sampling::Sweep {
        return Err(Error::EpisodeBudget(
            "this method sweeps over all entries, and has no episodes",
        ));
    }
    let is_shared = subject.problem.has_shared_trajectory();
    let mut rates = plan.rates();
    let mut leaders: Vec<usize> = (0..rates.len()).collect();
    let followers = plan.followers(&cell.algorithm);
    for follower in &followers {
        rates.push(rates[follower.level]);
        leaders.push(follower.leader);
    }
    workers.expect(plan.samples.saturating_mul((plan.replicas * followers.len()) as u64));
    let episode_log = EpisodeLog { episodes: plan.recorded_episodes(), entry: cell.watched };
    let simulator = Simulator::new(&subject.problem);
    let plug_in_budgets = plan.plug_in_checkpoints(simulator.outcomes());
    let schedule = Schedule {
        rates: &rates,
        leaders: &leaders,
        table: &plan.init.table(&subject.problem.fixed_point),
        table_sd: plan.init.sd(),
        in_episodes: plan.in_episodes,
        stops: &plan.stops(is_shared),
        snapshots: &[],
        counted_stops: &plug_in_budgets,
        episode_log,
    };
    let problem = &subject.problem;
    let estimator = PlugInEstimator::for_problem(problem);
    let digest = |histories: Vec<History>, counts: &[TransitionCounts]| {
        let mut tables = Vec::new();
        for (counts, &budget) in counts.iter().zip(&plug_in_budgets) {
            let is_wanted = plan.wants(Estimator::PlugIn);
            tables.push(match problem.features {
                // The pooled estimate's intervals need each replica's last.
                Some(_)
                    if problem.only_root().is_some() && (is_wanted || budget == plan.samples) =>
                {
                    features::of_replica(problem, counts, &histories[0].mean(plan.tail(budget)))
                }
                None if is_wanted => estimator.table(counts, schedule.table),
                _ => None,
            });
        }
        (histories, tables)
    };
    let (digests, transitions) =
        workers.simulate(&simulator, &schedule, (plan.seed, plan.replicas), digest)?;
    let (histories, plug_in_tables): (Vec<_>, Vec<_>) = digests.into_iter().unzip();

    let linearised = Linearised::new(&subject.problem).ok();
    // The tests ask only about entries that one trajectory should update often, so a longer pilot would tell no more.
    let pilot = Pilot::new(&subject, linearised.as_ref(), mean_steps(&histories, 0..plan.samples));
    let field = MeanField::of(problem);
    let pooled_plug_in = match problem.features {
        Some(_) => {
            let last: Vec<_> =
                plug_in_tables.iter().map(|tables| tables.last().cloned().flatten()).collect();
            features::pooled(problem, &transitions, &last)
        }
        None => estimator.estimate(&transitions),
    };
    let simulated = Trajectories {
        plan,
        subject: &subject,
        facts: Some(ModelFacts {
            subject: &subject,
            linearised: linearised.as_ref(),
            field: field.as_ref(),
            pilot: &pilot,
        }),
        scorer: Scorer::new(&subject, plan.time_limit.is_some()),
        histories,
        is_shared,
        pooled_plug_in: pooled_plug_in.as_ref(),
    };
    let mut findings = simulated.findings()?;

    if plan.wants(Estimator::PlugIn)
        && (problem.features.is_none() || problem.only_root().is_some())
    {
        // The plug-in counts the transitions of the first learner, and shares its doubts.
        match simulated.plug_in(&findings.estimates[0], &plug_in_budgets, &plug_in_tables) {
            Some(estimate) => findings.estimates.push(estimate),
            None => {
                findings.warnings.retain(|warning| warning.kind != WarningKind::NoPlugIn);
                let warning =
                    if problem.features.is_some() { no_plug_in_with_features } else { no_plug_in };
                findings.warnings.push(warning("The comparison has no row for it."));
            }
        }
    }
    // The floor is for a number of steps.
    if let (Some(linearised), Some(plug_in), false) =
        (&linearised, &pooled_plug_in, plan.in_episodes)
    {
        findings.error_floor = error_floor(linearised, &plug_in.visits, &simulated.scorer.entries);
    }
    let (episodes, few_episodes) =
        curves(&simulated.histories, &plan.rates(), episode_log, plan.samples, mdp.dynamics());
    findings.episodes = episodes;
    findings.warnings.extend(few_episodes);
    Ok(findings.with_fields())
}
