//! Running one cell.

use serde::{Deserialize, Serialize};

use super::episodes::curves;
use super::plan::{Cell, Plan};
use super::result::{Checkpoint, EpisodeCurve, Estimator, Metrics};
use super::score::Scorer;
use crate::estimate::{Samples, Statistic, StepSizes, extrapolate_judging};
use crate::mdp::Mdp;
use crate::study::crew::Crew;
use crate::study::run::{Pilot, Replicas, init_warning, not_extrapolated, one_replica};
use crate::study::subject::Subject;
use crate::study::trust::{Diagnosis, screen};
use crate::study::{Error, RunSettings, Status, Warning};
use crate::td::{Diary, Kernel, Linearised, Rate, Reaction, Schedule, Track};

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

/// The findings, or why there are none. Only a cancellation is an error.
pub(super) fn attempt(
    plan: &Plan,
    mdp: &Mdp,
    cell: &Cell,
    crew: &Crew<'_>,
) -> Result<Result<Findings, String>, Error> {
    match run_cell(plan, mdp, cell, crew) {
        Err(Error::Cancelled) => Err(Error::Cancelled),
        outcome => Ok(outcome.map_err(|error| error.to_string())),
    }
}

/// All cells use the same seed, so that their replicas share random numbers pair by pair.
fn run_cell(plan: &Plan, mdp: &Mdp, cell: &Cell, crew: &Crew<'_>) -> Result<Findings, Error> {
    let subject = Subject::new(mdp, &cell.algorithm, &cell.policy, plan.time_limit)?;
    // A policy that ignores the table lets one trajectory feed all step sizes.
    let trajectories = if subject.problem.reaction() == Reaction::None {
        1
    } else {
        plan.extrapolated_levels().max(1)
    };
    let (rates, diary) = (plan.rates(), Diary { episodes: plan.episodes, entry: cell.watched });
    let schedule = Schedule {
        rates: &rates,
        table: &plan.init.table(&subject.problem.fixed_point),
        stops: &plan.stops(trajectories),
        glances: &[],
        diary,
    };
    let tracks = crew.simulate(
        &Kernel::new(&subject.problem),
        &schedule,
        (plan.seed, plan.replicas),
        |tracks| tracks,
    )?;

    let outcome = Outcome {
        plan,
        subject: &subject,
        scorer: Scorer::new(&subject, plan.time_limit.is_some()),
        yardsticks: (!plan.alpha.is_empty())
            .then(|| (Linearised::new(&subject.problem).ok(), Pilot::fly(&subject))),
        tracks,
    };
    let (judged, mut doubts) = outcome.diagnose(plan.samples)?;
    // An extrapolation's trajectories are shorter, and may be too short where a whole one is not.
    let (judged, shorter_doubts) = if trajectories > 1 {
        outcome.diagnose(plan.samples / trajectories as u64)?
    } else {
        (judged, Vec::new())
    };
    let is_ambiguous = subject
        .status
        .iter()
        .any(|status| matches!(status, Status::NotUnique | Status::SeveralClasses));
    let mut estimates = Vec::new();
    for (lane, &rate) in rates.iter().enumerate() {
        let of = |estimator, table: &dyn Fn(&Track, u64) -> Vec<f64>| {
            outcome.estimate(rate, estimator, 1, |tracks, steps| table(&tracks[lane], steps))
        };
        estimates.push(of(Estimator::Last, &|track, steps| track.last(steps)));
        estimates.push(of(Estimator::Full, &|track, steps| track.mean(0..steps)));
        estimates.push(of(Estimator::Tail, &|track, steps| track.mean(plan.tail(steps))));
    }
    let (extrapolated, fallback) = outcome.extrapolated(trajectories, &judged)?;
    estimates.extend(
        extrapolated
            .map(|estimate| Estimate { is_flagged: !shorter_doubts.is_empty(), ..estimate }),
    );
    estimates
        .iter_mut()
        .for_each(|estimate| estimate.is_flagged |= is_ambiguous || !doubts.is_empty());
    if doubts.is_empty() {
        let about = |doubt: Warning| {
            doubt.kind.saying(format!("For the extrapolation alone, whose trajectories have 1/{trajectories} of the samples: {}", doubt.message))
        };
        doubts.extend(shorter_doubts.into_iter().map(about));
    }

    let (episodes, few_episodes) = curves(&outcome.tracks, &rates, diary);
    let others = [fallback, few_episodes, init_warning(plan.init), one_replica(plan.replicas)]
        .into_iter()
        .flatten();
    let warnings = subject.warnings().into_iter().chain(doubts).chain(others).collect();
    Ok(Findings {
        distance_to_q_star: outcome.scorer.distance_to_q_star(),
        estimates,
        episodes,
        warnings,
    })
}

struct Outcome<'a> {
    plan: &'a Plan,
    subject: &'a Subject<'a>,
    scorer: Scorer<'a>,
    /// What every diagnosis of the cell is held against. Only constant step sizes are diagnosed.
    yardsticks: Option<(Option<Linearised<'a>>, Pilot)>,
    /// By replica, then rate.
    tracks: Vec<Vec<Track>>,
}

impl Outcome<'_> {
    /// `table` gives a replica's estimate from trajectories of so many steps each.
    fn estimate(
        &self,
        rate: Rate,
        estimator: Estimator,
        trajectories: usize,
        table: impl Fn(&[Track], u64) -> Vec<f64>,
    ) -> Estimate {
        let tables = |budget: u64| {
            self.tracks
                .iter()
                .map(|tracks| table(tracks, budget / trajectories as u64))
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

    /// The tests of a run, on the constant step sizes after so many steps: the entries that the samples show to have
    /// converged, and the warnings.
    fn diagnose(&self, steps: u64) -> Result<(Vec<usize>, Vec<Warning>), Error> {
        let (plan, subject) = (self.plan, self.subject);
        let (Some((linearised, pilot)), 1..) = (&self.yardsticks, steps) else {
            return Ok(Default::default());
        };
        let settings = RunSettings {
            setting: subject.setting(),
            alpha: plan.alpha.clone(),
            steps: steps - plan.tail(steps).start,
            burn_in: plan.tail(steps).start,
            replicas: plan.replicas,
            seed: plan.seed,
            init: plan.init,
            extrapolation: plan.extrapolation.clone(),
            predict: false,
            tolerance: None,
        };
        let replicas = Replicas::new(
            self.tracks.iter().map(|tracks| Replicas::windows(tracks, &settings)).collect(),
            &settings,
        )?;
        let screened = screen(&replicas, &settings);
        let judged = Status::Ok.positions_in(&screened.status);
        let diagnosis = Diagnosis {
            subject,
            linearised: linearised.as_ref(),
            pilot,
            settings: &settings,
            replicas: &replicas,
        };
        Ok((judged, diagnosis.conclude(screened).1))
    }

    /// The weights are chosen once, from all replicas at the whole budget.
    fn extrapolated(
        &self,
        trajectories: usize,
        judged: &[usize],
    ) -> Result<(Option<Estimate>, Option<Warning>), Error> {
        let (plan, levels) = (self.plan, self.plan.extrapolated_levels());
        if levels == 0 || plan.samples < trajectories as u64 {
            return Ok((None, None));
        }
        let tails = |tracks: &[Track], steps: u64| {
            tracks[..levels].iter().map(|track| track.mean(plan.tail(steps))).collect::<Vec<_>>()
        };
        let averages = self
            .tracks
            .iter()
            .map(|tracks| tails(tracks, plan.samples / trajectories as u64))
            .collect();
        let samples = Samples::new(StepSizes::new(&plan.alpha[..levels])?, averages)?;
        let (chosen, fallback) = extrapolate_judging(&samples, &plan.extrapolation, judged)?;
        let combine = |tracks: &[Track], steps: u64| {
            let tails = tails(tracks, steps);
            (0..tails[0].len())
                .map(|entry| {
                    chosen.weights.iter().zip(&tails).map(|(c, tail)| c * tail[entry]).sum()
                })
                .collect()
        };
        let estimate = self.estimate(
            Rate::Constant(plan.alpha[0]),
            Estimator::Extrapolated,
            trajectories,
            combine,
        );
        Ok((
            Some(Estimate { exponents: chosen.exponents, ..estimate }),
            fallback.map(not_extrapolated),
        ))
    }
}
