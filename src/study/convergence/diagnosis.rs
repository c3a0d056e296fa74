//! The tests that use the model. They set statuses and warnings, and never touch an estimate.

use super::greedy::unsettled_losses;
use super::noise::{narrowing_entries, noiseless_entries};
use super::stuck::starved_entries;
use super::visits::{MIN_RELAXATIONS, check_visits};
use crate::estimate::scales;
use crate::linalg::sup_norm;
use crate::study::assess::{AveragesSource, NEGLIGIBLE, VisitCheck};
use crate::study::run::{Pilot, Replicas};
use crate::study::subject::Subject;
use crate::study::warnings::advice::Adviser;
use crate::study::{PlugIn, RunSettings, Status, Warning};
use crate::td::QDependence;
use crate::theory::Linearised;

/// Outcomes that spreading the errors may visit at one level: a fraction of a second.
const SPREAD_WORK: usize = 100_000_000;

/// The bias changes by about the share of the steps that are played otherwise.
const MISPLAYED_SHARE: f64 = 0.01;
/// With fewer draws of an outcome in all replicas together, the standard errors may not show it.
pub(super) const MIN_DRAWS: f64 = 10.0;

/// A simulated model as a source of averages.
pub(in crate::study) struct Diagnosis<'a> {
    pub subject: &'a Subject<'a>,
    pub linearised: Option<&'a Linearised<'a>>,
    pub pilot: &'a Pilot,
    pub settings: &'a RunSettings,
    pub adviser: Adviser,
    pub replicas: &'a Replicas,
    pub plug_in: Option<&'a PlugIn>,
}

impl AveragesSource for Diagnosis<'_> {
    fn list(&self, entries: &[usize]) -> String {
        self.subject.list_entries(entries)
    }

    fn adviser(&self) -> Adviser {
        self.adviser
    }

    fn check_visits(&self) -> VisitCheck {
        check_visits(self.replicas, self.settings)
    }

    fn diagnose(&self, visit_check: VisitCheck) -> (Vec<Status>, Vec<Warning>) {
        self.conclude(visit_check)
    }

    fn has_transitions(&self) -> bool {
        true
    }

    fn plug_in(&self) -> Option<&PlugIn> {
        self.plug_in
    }

    fn fixed_point(&self) -> Option<&[f64]> {
        Some(self.target())
    }

    fn is_noiseless(&self) -> bool {
        let is_noiseless = noiseless_entries(self.subject, self.linearised);
        self.recurrent().all(|entry| is_noiseless[entry])
    }
}

impl Diagnosis<'_> {
    /// The final status of each entry, and the warnings about convergence.
    fn conclude(&self, visit_check: VisitCheck) -> (Vec<Status>, Vec<Warning>) {
        let VisitCheck { status: sampled, is_undersampled } = visit_check;
        let first_fault = |(&structural, sampled): (&Status, Status)| {
            if structural == Status::Ok { sampled } else { structural }
        };
        let mut status: Vec<Status> =
            self.subject.status.iter().zip(sampled).map(first_fault).collect();

        // The entries that are still on their way themselves, and do not merely bootstrap from such.
        let mut is_moving: Vec<bool> =
            status.iter().map(|&status| status == Status::Unconverged).collect();
        let mut longest_relaxation: f64 = 0.0;
        let is_noiseless = noiseless_entries(self.subject, self.linearised);
        let levels = self.replicas.windows.len();
        for (level, mean) in self.replicas.averages.means.iter().enumerate() {
            let relaxation_times = self.relaxation_times(level, &is_undersampled);
            let distance = self.initial_distance(level, &is_undersampled);
            let negligible = self.negligible(level, &is_undersampled);
            let inherited = self.inherited_errors(level, &is_undersampled, &negligible);
            let is_policy_distorted = self.policy_distorted(level, &is_undersampled);
            let unseen = self.unseen_shares(level, &is_undersampled);
            let windows = &self.replicas.windows[level];
            let is_narrowing =
                narrowing_entries(windows, levels, self.iterate_noise(level), &negligible);
            for entry in Status::Ok.positions_in(&status) {
                let error = (mean.mean[entry] - self.target()[entry]).abs();
                let remembered = distance * self.memory(relaxation_times[entry]);
                let tolerance = mean.noise(entry) + negligible[entry];
                if unseen[entry] > tolerance {
                    status[entry] = Status::RareOutcome;
                } else if remembered + inherited[entry] > tolerance || is_policy_distorted[entry] {
                    status[entry] = Status::Unconverged;
                    is_moving[entry] = remembered > tolerance;
                } else if is_narrowing[entry] || is_noiseless[entry] && error > negligible[entry] {
                    status[entry] = Status::Unconverged;
                    is_moving[entry] = true;
                }
            }
            longest_relaxation = longest_relaxation.max(sup_norm(relaxation_times));
        }

        for entry in self.spoiled_by_greedy_actions(&is_undersampled) {
            if status[entry] == Status::Ok {
                status[entry] = Status::Unconverged;
            }
        }

        // Relaxation times follow the optimal actions, but a slow action that is still overrated passes its error on as well.
        if is_moving
            .iter()
            .zip(&is_undersampled)
            .any(|(&moving, &undersampled)| moving && !undersampled)
        {
            let is_held: Vec<bool> =
                is_moving.iter().zip(&is_undersampled).map(|(a, b)| a | b).collect();
            for entry in self.spoiled_by(&is_held, &is_undersampled) {
                if status[entry] == Status::Ok {
                    status[entry] = Status::Unconverged;
                }
            }
        }

        let is_starved = self.starved(&is_undersampled);
        let starved: Vec<usize> = (0..status.len()).filter(|&entry| is_starved[entry]).collect();
        if !starved.is_empty() {
            for entry in
                self.spoiled_by(&is_starved, &is_undersampled).into_iter().chain(starved.clone())
            {
                if matches!(status[entry], Status::RarelyVisited | Status::Unconverged) {
                    status[entry] = Status::Stuck;
                }
            }
        }
        let warnings =
            self.warnings(&status, &starved, longest_relaxation * self.settings.steps as f64);
        (status, warnings)
    }

    /// The entries that take more than their standard error from the errors of the held ones, at some step size.
    fn spoiled_by(&self, is_held: &[bool], is_undersampled: &[bool]) -> Vec<usize> {
        let mut spoiled = Vec::new();
        for (level, mean) in self.replicas.averages.means.iter().enumerate() {
            let negligible = self.negligible(level, is_undersampled);
            let inherited = self.inherited_errors(level, is_held, &negligible);
            spoiled.extend(
                self.recurrent()
                    .filter(|&entry| inherited[entry] > mean.noise(entry) + negligible[entry]),
            );
        }
        spoiled
    }

    /// With `averaged-greedy`: the entries of the states whose greedy action has not settled, and those that lose more than their
    /// standard error by it.
    fn spoiled_by_greedy_actions(&self, is_undersampled: &[bool]) -> Vec<usize> {
        let Some(linearised) =
            self.linearised.filter(|_| self.subject.problem.reads_averaged_table())
        else {
            return Vec::new();
        };
        let dynamics = &self.subject.problem.dynamics;
        let negligible = self.negligible(0, is_undersampled);
        let RunSettings { alpha, steps, .. } = self.settings;
        let mut losses =
            unsettled_losses(linearised, &self.replicas.windows[0], alpha[0], *steps, &negligible);
        // The other tests judge a state that was hardly visited.
        for (loss, row) in losses.iter_mut().zip(dynamics.rows()) {
            if is_undersampled[row].contains(&true) {
                *loss = 0.0;
            }
        }
        let push: Vec<f64> = (0..dynamics.entries())
            .map(|entry| dynamics.discounted(entry, |state| losses[state]))
            .collect();
        let inherited = linearised.response(&push).unwrap_or(push);
        let mean = &self.replicas.averages.means[0];
        let is_spoiled = |&entry: &usize| {
            losses[dynamics.state_of(entry)] > 0.0
                || inherited[entry] > mean.noise(entry) + negligible[entry]
        };
        self.recurrent().filter(is_spoiled).collect()
    }

    /// For each entry, whether it is undersampled because the learner underrates and avoids it, at some step size.
    fn starved(&self, is_undersampled: &[bool]) -> Vec<bool> {
        let mut is_starved = vec![false; is_undersampled.len()];
        let steps = self.settings.steps;
        for (pace, windows) in self.replicas.paces.iter().zip(&self.replicas.windows) {
            for entry in
                starved_entries(self.subject, self.pilot, windows, steps, MIN_RELAXATIONS / pace)
            {
                is_starved[entry] = is_undersampled[entry];
            }
        }
        is_starved
    }

    /// About the standard deviation of the noisiest entry's iterates: √(α Var δ).
    fn iterate_noise(&self, level: usize) -> f64 {
        let variances = self.linearised.map(|linearised| linearised.variances.iter().copied());
        (self.settings.alpha[level] * variances.map_or(f64::INFINITY, sup_norm)).sqrt()
    }

    /// The method's fixed point.
    fn target(&self) -> &[f64] {
        &self.subject.problem.fixed_point
    }

    /// The entries that the learner keeps updating in theory, and those that only the time limit keeps it from.
    fn recurrent(&self) -> impl Iterator<Item = usize> {
        (0..self.subject.status.len())
            .filter(|&entry| self.subject.status[entry] == Status::Ok)
            .chain(self.subject.cut_off.iter().copied())
    }

    /// For each entry, an error that matters to nobody.
    fn negligible(&self, level: usize, is_undersampled: &[bool]) -> Vec<f64> {
        let mean = &self.replicas.averages.means[level].mean;
        let initial = self.settings.init.table(&[0.0])[0];
        let size = |entry: usize| {
            if is_undersampled[entry] { 0.0 } else { sup_norm([mean[entry], self.target()[entry]]) }
        };
        // Rounding leaves this much of the initial table, which counts where Q* is all zero.
        let of_scale = |scale: f64| {
            NEGLIGIBLE * scale + f64::EPSILON * (initial.abs() + self.settings.init.sd())
        };
        scales((0..mean.len()).map(size)).into_iter().map(of_scale).collect()
    }

    /// The fixed point, with the undersampled entries at their measured averages.
    fn with_undersampled(&self, level: usize, is_undersampled: &[bool]) -> Vec<f64> {
        let mut table = self.target().to_vec();
        let undersampled = self.recurrent().filter(|&entry| is_undersampled[entry]);
        for entry in undersampled {
            table[entry] = self.replicas.averages.means[level].mean[entry];
        }
        table
    }

    /// The mean visits of an entry in one replica's window.
    fn visits(&self, level: usize, entry: usize) -> f64 {
        let windows = &self.replicas.windows[level];
        windows.iter().map(|window| window.visits.get(entry)).sum::<f64>() / windows.len() as f64
    }

    /// Where undersampled entries change how the learner plays, the bias of every noisy entry is that
    /// of another policy.
    fn policy_distorted(&self, level: usize, is_undersampled: &[bool]) -> Vec<bool> {
        let problem = &self.subject.problem;
        let played = problem.behaviour_at(&self.with_undersampled(level, is_undersampled));
        let due = problem.behaviour();
        let misplayed = problem.dynamics.rows().map(|row| {
            let share: f64 =
                row.clone().map(|entry| (played[entry] - due[entry]).abs() / 2.0).sum();
            share * row.map(|entry| self.visits(level, entry)).sum::<f64>()
        });
        let is_policy_distorted = problem.q_dependence() != QDependence::None
            && misplayed.sum::<f64>() > MISPLAYED_SHARE * self.settings.steps as f64;
        self.linearised
            .filter(|_| is_policy_distorted)
            .map_or_else(|| vec![false; due.len()], Linearised::noisy_entries)
    }

    /// For each outcome of an entry that was hardly drawn: p δ*, and how often all replicas together should draw it.
    pub(super) fn rare_outcomes(&self, level: usize, entry: usize) -> Vec<(f64, f64)> {
        let Some(linearised) = self.linearised else { return Vec::new() };
        let visits = self.visits(level, entry) * self.settings.replicas as f64;
        let outcomes = self.subject.problem.dynamics.outcomes(entry).iter();
        outcomes
            .filter(|o| o.probability * visits < MIN_DRAWS)
            .map(|o| (o.probability * linearised.td_error(entry, o), o.probability * visits))
            .collect()
    }

    /// What each entry owes to outcomes that were hardly drawn: (−B)⁻¹ |Σ p δ*| over those.
    fn unseen_shares(&self, level: usize, is_undersampled: &[bool]) -> Vec<f64> {
        let mut own = vec![0.0; is_undersampled.len()];
        for entry in (0..own.len()).filter(|&entry| !is_undersampled[entry]) {
            own[entry] =
                self.rare_outcomes(level, entry).iter().map(|(share, _)| share).sum::<f64>().abs();
        }
        self.linearised.and_then(|linearised| linearised.response(&own).ok()).unwrap_or(own)
    }

    /// The time in which each entry forgets its past, in windows: (−B)⁻¹ (1/(α · visits)). Its own
    /// wait is added to those of the entries that it bootstraps from, so a long horizon counts. A target table
    /// lengthens every wait by its period.
    fn relaxation_times(&self, level: usize, is_undersampled: &[bool]) -> Vec<f64> {
        let alpha = self.replicas.paces[level];
        let windows = &self.replicas.windows[level];
        let delay = self.subject.problem.algorithm.modifiers.delay() / self.settings.steps as f64;
        let wait = |entry: usize| {
            delay
                + windows.iter().map(|window| 1.0 / (alpha * window.visits.get(entry))).sum::<f64>()
                    / windows.len() as f64
        };
        let waits: Vec<f64> = is_undersampled
            .iter()
            .enumerate()
            .map(|(entry, &undersampled)| if undersampled { 0.0 } else { wait(entry) })
            .collect();
        // Equations too ill-conditioned to solve have a horizon that no run outlasts.
        self.linearised
            .and_then(|linearised| linearised.response(&waits).ok())
            .unwrap_or_else(|| vec![1.0 / f64::EPSILON; waits.len()])
    }

    /// The mean of exp(−t/relaxation) over the window: the share of the initial error in the average.
    fn memory(&self, relaxation: f64) -> f64 {
        let burn_in = self.settings.burn_in as f64 / self.settings.steps as f64;
        if relaxation > 0.0 {
            (-burn_in / relaxation).exp() * relaxation * -(-1.0 / relaxation).exp_m1()
        } else {
            0.0
        }
    }

    /// How far the table had to travel: to the fixed point, or to where it went if that is further.
    fn initial_distance(&self, level: usize, is_undersampled: &[bool]) -> f64 {
        let initial = self.settings.init.table(self.target());
        let mean = &self.replicas.averages.means[level].mean;
        let learnt = self.recurrent().filter(|&entry| !is_undersampled[entry]);
        sup_norm(learnt.flat_map(|entry| {
            [mean[entry] - initial[entry], self.target()[entry] - initial[entry]]
        })) + self.settings.init.sd()
    }

    /// The error that each entry takes over from undersampled ones: value iteration from the fixed
    /// point, with those held at their measured averages.
    fn inherited_errors(
        &self,
        level: usize,
        is_undersampled: &[bool],
        negligible: &[f64],
    ) -> Vec<f64> {
        let problem = &self.subject.problem;
        let (undersampled, learnt): (Vec<usize>, Vec<usize>) =
            self.recurrent().partition(|&entry| is_undersampled[entry]);
        let mut table = self.with_undersampled(level, is_undersampled);
        let sweeps = if undersampled.is_empty() || learnt.is_empty() {
            0
        } else {
            SPREAD_WORK.div_ceil(problem.dynamics.all_outcomes().len())
        };
        let settled = negligible.iter().copied().fold(f64::INFINITY, f64::min)
            * (1.0 - problem.dynamics.discount).max(NEGLIGIBLE);
        for _ in 0..sweeps {
            let values = problem.values(&table);
            let change = sup_norm(learnt.iter().map(|&entry| {
                let new = problem.dynamics.lookahead(entry, &values);
                new - std::mem::replace(&mut table[entry], new)
            }));
            if change <= settled {
                break;
            }
        }
        table.iter().zip(self.target()).map(|(q, fixed)| (q - fixed).abs()).collect()
    }
}
