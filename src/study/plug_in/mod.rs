//! The plug-in estimate: the method's fixed point in the empirical MDP.
//!
//! That MDP gives each transition its observed frequency and its mean observed reward. This is also called the
//! certainty-equivalence or model-based estimate (Kearns and Singh, "Finite-sample convergence rates for Q-learning and
//! indirect algorithms", 1999). It uses the samples alone, and has no step size.

pub(super) mod features;
mod floor;
mod interval;
mod standard_errors;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::warnings::advice::Change;
use super::warnings::subject::USUAL_DISCOUNT;
use super::{Warning, WarningKind};
use crate::mdp::{EmpiricalMdp, TransitionCounts};
use crate::td::{Algorithm, Policy, Problem};
use crate::theory::Linearised;
pub(super) use floor::error_floor;
pub(super) use interval::MIN_VISITS;

/// The method's fixed point in the MDP that the observed transitions define, entry by entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PlugIn {
    /// The estimate; `None` for an entry that was never tried.
    pub mean: Vec<Option<f64>>,
    /// Its standard error; `None` where there is no interval.
    pub stderr: Vec<Option<f64>>,
    /// The lower end of an interval. With a chance of 95% or more, all the intervals hold at once, if every outcome that
    /// matters was drawn. `None` for an entry
    /// that was tried fewer than 30 times, or whose value rests on a state in which nothing was tried.
    pub lower: Vec<Option<f64>>,
    /// The upper end. From a log, it is also `None` where the entry can lead to actions that were barely tried.
    pub upper: Vec<Option<f64>>,
    /// The transitions that were counted from each entry.
    pub visits: Vec<u64>,
}

impl PlugIn {
    fn without_values(counts: &TransitionCounts, entries: usize) -> Self {
        Self {
            mean: vec![None; entries],
            stderr: vec![None; entries],
            lower: vec![None; entries],
            upper: vec![None; entries],
            visits: (0..entries).map(|entry| counts.visits(entry) as u64).collect(),
        }
    }

    /// The estimate of an entry and the half-width of its interval, if it has one.
    pub(crate) fn interval(&self, entry: usize) -> Option<(f64, f64)> {
        let mean = self.mean[entry]?;
        Some((mean, self.upper[entry]? - mean))
    }

    /// The estimate, with NaN for an entry that was never tried.
    pub(crate) fn table(&self) -> Vec<f64> {
        self.mean.iter().map(|mean| mean.unwrap_or(f64::NAN)).collect()
    }

    pub(super) fn drop_interval(&mut self, entry: usize) {
        self.stderr[entry] = None;
        self.lower[entry] = None;
        self.upper[entry] = None;
    }
}

/// What the plug-in estimate must know beside the transitions. None of it says how the environment behaves.
pub(super) struct PlugInEstimator<'a> {
    /// The entries of each state.
    pub rows: Vec<Range<usize>>,
    pub discount: f64,
    pub algorithm: &'a Algorithm,
    /// Some methods, such as SARSA, learn the values of their policy.
    pub policy: &'a Policy,
}

impl<'a> PlugInEstimator<'a> {
    pub fn for_problem(problem: &'a Problem<'_>) -> Self {
        Self {
            rows: problem.dynamics.rows().collect(),
            discount: problem.dynamics.discount,
            algorithm: &problem.algorithm,
            policy: &problem.policy,
        }
    }

    /// The estimate with its intervals. `None` if the empirical MDP has no finite values, as can happen with γ = 1.
    pub fn estimate(&self, counts: &TransitionCounts) -> Option<PlugIn> {
        let empirical = counts.empirical_mdp(&self.rows, self.discount)?;
        let problem = self.solve(&empirical)?;
        let linearised = Linearised::new(&problem).ok()?;
        let margins = interval::margins(&empirical, &linearised).ok()?;

        let entries = self.rows.iter().map(|row| row.len()).sum();
        let mut plug_in = PlugIn::without_values(counts, entries);
        for (tried, &entry) in empirical.entries.iter().enumerate() {
            let mean = problem.fixed_point[tried];
            plug_in.mean[entry] = Some(mean);
            if let Some(margin) = margins[tried] {
                plug_in.stderr[entry] = Some(margin.stderr);
                plug_in.lower[entry] = Some(mean - margin.half_width);
                plug_in.upper[entry] = Some(mean + margin.half_width);
            }
        }
        Some(plug_in)
    }

    /// The estimate alone. An entry that was never tried keeps its `initial` value, as it does in a learner.
    pub fn table(&self, counts: &TransitionCounts, initial: &[f64]) -> Option<Vec<f64>> {
        let empirical = counts.empirical_mdp(&self.rows, self.discount)?;
        let problem = self.solve(&empirical)?;
        let mut table = initial.to_vec();
        for (&entry, &value) in empirical.entries.iter().zip(&problem.fixed_point) {
            table[entry] = value;
        }
        Some(table)
    }

    fn solve<'b>(&self, empirical: &'b EmpiricalMdp) -> Option<Problem<'b>> {
        let policy = self.policy.restricted_to(&empirical.entries);
        Problem::empirical(&empirical.dynamics, self.algorithm, policy)
    }
}

/// The warning for an empirical MDP that could not be solved.
pub(super) fn no_plug_in(consequence: &str) -> Warning {
    let warning = WarningKind::NoPlugIn.with_message(format!(
        "The observed transitions give the method no fixed point, as with a discount of 1 and no end in sight, so there is \
         no plug-in estimate. {consequence}"
    ));
    warning.with_advice("Try {} instead.", Change::set("discount", USUAL_DISCOUNT))
}

/// The same with features.
pub(super) fn no_plug_in_with_features(consequence: &str) -> Warning {
    WarningKind::NoPlugIn.with_message(format!(
        "With these features the observed transitions give the method no fixed point, as a near tie can, so there is no plug-in \
         estimate. {consequence}"
    ))
}
