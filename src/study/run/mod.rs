//! A run: plan, simulate, extrapolate, diagnose, measure.

mod bias;
mod close_gaps;
mod details;
mod disagreement;
mod options;
mod pilot;
mod replicas;
mod snapshots;
mod stable_step_sizes;
mod tolerance;
mod trial;

use std::ops::ControlFlow;

pub use details::{Details, ErrorCurve};
pub(super) use options::MAX_REPLICAS;
pub use options::{Init, RunOptions, RunSettings};
pub(super) use pilot::Pilot;
pub(super) use replicas::Replicas;
pub(super) use stable_step_sizes::length_factor;
pub(super) use trial::{ModelFacts, Trial};

use super::convergence::noiseless_entries;
use super::predict::theory::{Depth, Theory};
use super::subject::Subject;
use super::warnings::options::option_warnings;
use super::workers::WorkerPool;
use super::{Error, Estimates, Level, Observer, Weights};
use crate::mdp::Mdp;
use crate::simulate::engine_for;
use crate::td::features::MeanField;
use crate::theory::Linearised;
use bias::Measurement;
use close_gaps::advise_averaged_greedy;
use disagreement::disagreement_warning;
use trial::RunContext;

/// The result of a run.
pub type RunResult = Estimates<RunSettings>;

/// Runs the learner at several step sizes, measures its bias, and extrapolates it away.
///
/// The same options give the same result on any number of threads.
pub fn run(mdp: &Mdp, options: &RunOptions) -> Result<RunResult, Error> {
    run_observed(mdp, options, &|_| ControlFlow::Continue(()))
}

/// As [`run`], with an observer that sees the progress and may cancel.
pub fn run_observed(
    mdp: &Mdp,
    options: &RunOptions,
    observer: &dyn Observer,
) -> Result<RunResult, Error> {
    options.check()?;
    let workers = WorkerPool::new(options.threads, observer)?;
    // An allocator keeps freed memory for the thread that took it. On the pool's threads, the diagnosis reuses what the replicas leave.
    workers.install(|| run_on(&workers, mdp, options))?
}

fn run_on(workers: &WorkerPool<'_>, mdp: &Mdp, options: &RunOptions) -> Result<RunResult, Error> {
    let subject = Subject::new(mdp, &options.algorithm, &options.policy, options.time_limit)?;
    let linearised = Linearised::new(&subject.problem).ok();
    let pilot = Pilot::new(&subject, linearised.as_ref(), u64::MAX);
    let field = MeanField::of(&subject.problem);
    let facts = ModelFacts {
        subject: &subject,
        linearised: linearised.as_ref(),
        field: field.as_ref(),
        pilot: &pilot,
    };
    let context = RunContext { facts, workers, has_details: options.details };
    let settings = options.settings(&subject, &pilot)?;
    let trial = match options.tolerance {
        Some(tolerance) => context.run_to_tolerance(tolerance, options, settings)?,
        None => context.trial(settings)?,
    };

    let alphas = &trial.settings.alpha;
    let theory = if options.predict {
        // A run's progress counts updates, so the closure's rounds add nothing to it.
        workers.install(|| Theory::of(&subject, Depth::Bias, alphas, &|_| workers.advance(0)))?
    } else {
        Theory::of_ties(&subject)
    };
    let measurement = Measurement {
        replicas: &trial.replicas,
        subject: &subject,
        status: &trial.assessment.status,
        is_noiseless: match trial.assessment.verdict {
            Some(verdict) if field.is_some() => vec![verdict.is_noiseless; subject.status.len()],
            _ => noiseless_entries(&subject, linearised.as_ref()),
        },
        theory: &theory,
        linearised: linearised.as_ref().filter(|_| trial.settings.has_control_variate()),
    };
    let levels: Vec<Level> = (0..alphas.len()).map(|level| measurement.level(level)).collect();
    let mut warnings = subject.warnings();
    warnings.extend_from_slice(&trial.assessment.status_warnings);
    warnings.extend(theory.warnings(&subject, alphas));
    advise_averaged_greedy(&mut warnings, &subject, &theory, &trial);
    warnings.extend(measurement.noise_warning(&levels, trial.adviser));
    warnings.extend(disagreement_warning(facts, &trial, &levels));
    warnings.extend(trial.estimate_warnings(&subject, &theory));
    warnings.extend(option_warnings(options.replicas, options.init));

    let details = options.details.then(|| Details::of(facts, &trial));
    let Trial { settings, assessment, replicas, .. } = trial;
    // The result needs their room.
    drop(replicas);
    let result = RunResult {
        fixed_point: subject.fixed_point(),
        target: subject.target(),
        warnings,
        grid: subject.grid_map(),
        details,
        engine: Some(engine_for(&subject.problem)),
        ..Estimates::new(settings, subject.entry_names(), levels, assessment, Vec::new())
    };
    Ok(RunResult { weights: Weights::of_run(&subject, &result), ..result })
}
