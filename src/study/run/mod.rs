//! A run: plan, simulate, extrapolate, diagnose, measure.

mod bias;
mod details;
mod options;
mod pilot;
mod replicas;
mod result;
mod tolerance;
mod trial;
mod verdict;

use std::ops::ControlFlow;

pub use details::{Details, ErrorCurve};
pub use options::{Init, RunOptions, RunSettings};
pub(super) use options::{MAX_REPLICAS, MAX_STEPS};
pub(super) use pilot::Pilot;
pub(super) use replicas::Replicas;
pub use result::{BiasEstimator, Level, RunResult, Verdict};
pub(super) use verdict::{init_warning, not_extrapolated, one_replica};

use super::crew::Crew;
use super::subject::Subject;
use super::theory::{Depth, Theory};
use super::{Error, FORMAT, Observer, VERSION};
use crate::estimate::StepSizes;
use crate::mdp::Mdp;
use crate::td::Linearised;
use bias::Measurement;
use trial::{Bench, Trial};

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
    let crew = Crew::new(options.threads, observer)?;
    let subject = Subject::new(mdp, &options.algorithm, &options.policy, options.time_limit)?;
    let pilot = Pilot::fly(&subject);
    let linearised = Linearised::new(&subject.problem).ok();
    let bench = Bench {
        subject: &subject,
        linearised: linearised.as_ref(),
        pilot: &pilot,
        crew: &crew,
        has_details: options.details,
    };
    let settings = resolve(&subject, &pilot, options)?;
    let Trial { settings, replicas, extrapolated, fallback, status, warnings: trust_warnings } =
        match options.tolerance {
            Some(tolerance) => bench.pursue(tolerance, options, settings)?,
            None => bench.trial(settings)?,
        };

    let fixed_point = &subject.problem.fixed_point;
    let theory = if settings.predict {
        crew.install(|| Theory::of(&subject, Depth::Bias, &settings.alpha))
    } else {
        Theory::of(&subject, Depth::Ties, &[])
    };
    let linearised = linearised.as_ref().filter(|_| settings.predict);
    let measurement = Measurement {
        replicas: &replicas,
        subject: &subject,
        status: &status,
        theory: &theory,
        linearised,
    };
    let levels: Vec<Level> =
        (0..settings.alpha.len()).map(|level| measurement.level(level)).collect();
    let verdict = verdict::judge(
        fixed_point,
        &status,
        &levels[0].mean,
        &extrapolated,
        &replicas.samples.rounding_floors(),
    );
    let warnings = [
        subject.warnings(),
        trust_warnings,
        theory.warnings(&subject, &settings.alpha),
        measurement.noise_warning(&levels).into_iter().collect(),
        theory
            .exponent_warning(&subject, settings.alpha[0], &extrapolated.exponents)
            .into_iter()
            .collect(),
        verdict::warnings(&settings, fallback, verdict),
    ];
    let details = options
        .details
        .then(|| Details::of(&replicas, &settings, fixed_point, &status, &extrapolated.weights));
    Ok(RunResult {
        format: FORMAT,
        version: VERSION.to_owned(),
        options: settings,
        entries: subject.entry_names(),
        fixed_point: fixed_point.clone(),
        target: subject.target(),
        status,
        levels,
        extrapolated,
        verdict,
        warnings: warnings.concat(),
        grid: mdp.grid_map(),
        details,
    })
}

fn resolve(
    subject: &Subject<'_>,
    pilot: &Pilot,
    options: &RunOptions,
) -> Result<RunSettings, Error> {
    let step_sizes = options.alpha.clone().map_or_else(|| pilot.step_sizes(), StepSizes::new)?;
    // Exponents that do not suit the step sizes are refused before the work, not after it.
    options.extrapolation.fixed_exponents(&step_sizes)?;
    let steps = options.steps.unwrap_or_else(|| pilot.steps(&step_sizes));
    Ok(RunSettings {
        setting: subject.setting(),
        alpha: step_sizes.as_slice().to_vec(),
        steps,
        burn_in: options.burn_in.unwrap_or_else(|| pilot.burn_in(&step_sizes, steps)),
        replicas: options.replicas,
        seed: options.seed,
        init: options.init,
        extrapolation: options.extrapolation.clone(),
        predict: options.predict,
        tolerance: options.tolerance,
    })
}
