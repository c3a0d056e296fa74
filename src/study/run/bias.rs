//! Measuring the bias at each step size.

use super::Replicas;
use crate::estimate::{Summary, student_quantile};
use crate::linalg::l2_norm;
use crate::study::predict::theory::Theory;
use crate::study::subject::Subject;
use crate::study::warnings::advice::{Adviser, MORE_STEPS, Suggestion};
use crate::study::warnings::alphas;
use crate::study::{Approximation, BiasEstimator, Level, Status, Warning, WarningKind};
use crate::theory::{Linearised, control_variate};

/// The chance that pure noise passes for bias somewhere in a table.
const FALSE_BIAS_RATE: f64 = 0.01;
/// A predicted bias that needs more than this many times the steps to show is as good as none.
const MAX_GROWTH: f64 = 1000.0;

pub(super) struct Measurement<'a> {
    pub replicas: &'a Replicas,
    pub subject: &'a Subject<'a>,
    pub status: &'a [Status],
    /// For each entry, whether no noise can reach it.
    pub is_noiseless: Vec<bool>,
    pub theory: &'a Theory,
    /// Only if the replicas summed the control variate.
    pub linearised: Option<&'a Linearised<'a>>,
}

impl Measurement<'_> {
    pub fn level(&self, level: usize) -> Level {
        let samples = &self.replicas.averages.samples;
        let windows = &self.replicas.windows[level];
        let mean = &self.replicas.averages.means[level];
        let alpha = samples.step_sizes().as_slice()[level];
        let entries = || 0..self.status.len();
        let ok = Status::Ok.positions_in(self.status);
        let visits: Vec<u64> = entries()
            .map(|entry| windows.iter().map(|window| window.visits.get(entry) as u64).sum())
            .collect();

        let noise = |summary: &Summary| l2_norm(ok.iter().map(|&entry| summary.noise(entry)));
        let floors = samples.rounding_floors();
        // Where the noise is all rounding, there is nothing to gain.
        let floor = ok.iter().map(|&entry| floors[entry]).fold(f64::INFINITY, f64::min);
        let controlled = self
            .controlled(level, &visits)
            .filter(|controlled| noise(controlled) + floor < noise(mean));
        // An entry that is not ok shows its plain error, leftover transient and all.
        let source = |entry: usize| {
            controlled.as_ref().filter(|_| self.status[entry] == Status::Ok).unwrap_or(mean)
        };
        let bias_of = |entry: usize| {
            // Such an entry is ok only once its error is negligible, and that rest is of the initial table.
            if self.is_noiseless[entry] && self.status[entry] == Status::Ok {
                return Some(0.0);
            }
            self.status[entry]
                .has_bias()
                .then(|| source(entry).mean[entry] - self.subject.problem.fixed_point[entry])
        };
        let stderr_of = |entry: usize| {
            bias_of(entry)
                .and(source(entry).stderr.as_ref())
                .map(|stderr| stderr[entry].max(floors[entry]))
        };
        let (bias, bias_stderr): (Vec<_>, Vec<_>) =
            entries().map(|entry| (bias_of(entry), stderr_of(entry))).unzip();

        Level {
            alpha,
            mean: mean.mean.clone(),
            stderr: mean
                .stderr
                .as_ref()
                .map(|stderr| stderr.iter().zip(&floors).map(|(s, &floor)| s.max(floor)).collect()),
            visits,

            bias,
            bias_stderr,
            bias_estimator: if controlled.is_some() {
                BiasEstimator::ControlVariate
            } else {
                BiasEstimator::Plain
            },
            predicted_bias: self.theory.bias(alpha),
            explanation: self.theory.explanation(self.subject, alpha),
            ..Level::default()
        }
        .with_norms(self.status)
    }

    /// θ̄ plus the control variate, which is built from the entries that are ok.
    fn controlled(&self, level: usize, visits: &[u64]) -> Option<Summary> {
        let linearised = self.linearised?;
        let windows = &self.replicas.windows[level];
        let mean_visits = |(&n, &status): (&u64, &Status)| {
            if status == Status::Ok { n as f64 / windows.len() as f64 } else { 0.0 }
        };
        let visits: Vec<f64> = visits.iter().zip(self.status).map(mean_visits).collect();
        let corrected = windows.iter().map(|window| {
            let correction = control_variate(linearised, &window.innovation, &visits).ok()?;
            Some(window.mean.iter().zip(correction).map(|(mean, c)| mean + c).collect::<Vec<f64>>())
        });
        Some(Summary::of(corrected.collect::<Option<Vec<_>>>()?))
    }

    /// Names the step sizes at which no entry's bias is significant.
    pub fn noise_warning(&self, levels: &[Level], adviser: Adviser) -> Option<Warning> {
        let ok = Status::Ok.positions_in(self.status);
        let is_exactly_zero = |level: &Level| {
            level.explanation.approximation == Some(Approximation::Exact)
                && level.predicted_bias_norm == Some(0.0)
        };
        if ok.iter().all(|&entry| self.is_noiseless[entry]) || levels.iter().all(is_exactly_zero) {
            return None;
        }
        let t = student_quantile(
            FALSE_BIAS_RATE / ok.len() as f64,
            self.replicas.averages.samples.replicas(),
        )?;
        let is_noise = |level: &&Level| {
            ok.iter()
                .filter_map(|&entry| level.bias[entry].zip(level.bias_stderr[entry]))
                .all(|(bias, stderr)| bias.abs() <= t * stderr)
        };
        let affected: Vec<&Level> = levels.iter().filter(is_noise).collect();
        let suggestion = match growth_to_see_the_prediction(affected.first()?, &ok, t) {
            None => Suggestion::new(
                "It may be zero. With {} a bias of a third the size would show.",
                adviser.more_steps(MORE_STEPS),
            ),
            Some(growth) if growth <= MAX_GROWTH => Suggestion::new(
                "The predicted bias would show with {}.",
                adviser.more_steps(growth.max(MORE_STEPS)),
            ),
            Some(_) => Suggestion::in_words("The predicted bias is zero, or far below that noise."),
        };
        Some(
            WarningKind::BiasWithinNoise
                .with_message(format!(
                    "At {} the bias cannot be told from noise in any entry.",
                    alphas(affected.iter().map(|level| level.alpha)),
                ))
                .with_suggestion(suggestion),
        )
    }
}

/// How many times the steps it takes for the predicted bias of some entry to be twice `t` standard errors.
fn growth_to_see_the_prediction(level: &Level, ok: &[usize], t: f64) -> Option<f64> {
    let predicted = level.predicted_bias.as_ref()?;
    let growth =
        |&entry: &usize| Some((2.0 * t * level.bias_stderr[entry]? / predicted[entry]?).powi(2));
    ok.iter().filter_map(growth).reduce(f64::min)
}
