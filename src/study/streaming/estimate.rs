//! The estimates from a trajectory's batches and counts.

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::StreamingEstimator;
use super::batches::{Batch, MAX_BATCHES};
use super::convergence::Trajectory;
use super::entries::Growth;
use super::unexplored::Exploration;
use crate::estimate::{Extrapolated, Extrapolation, Samples, StepSizes};
use crate::linalg::sort_by_number;
use crate::study::assess::{Assessment, Averages, assess};
use crate::study::plug_in::PlugInEstimator;
use crate::study::{Error, Estimates, Level, PlugIn, Status, Warning};
use crate::td::backup::Properties;
use crate::td::{Algorithm, Policy};

/// One batch in this many is burn-in, so at least four.
const BURN_IN_SHARE: usize = 4;

/// The estimates from one trajectory. Batches of it stand in for replicas, and the bias is taken from the plug-in estimate.
pub type EstimateResult = Estimates<EstimateSettings>;

/// Everything that an [`EstimateResult`] depends on, beside the transitions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EstimateSettings {
    /// The log's path, and the flags that it was read with; empty if the transitions came from no file.
    pub source: Vec<String>,
    /// γ.
    pub discount: f64,
    /// The method.
    #[serde(default)]
    pub algorithm: Algorithm,
    /// The policy whose values it learns, if it reads one.
    #[serde(default)]
    pub policy: Policy,
    /// The step sizes, in ascending order.
    pub alpha: Vec<f64>,
    /// The value that every entry started from.
    pub init: f64,
    /// Which powers of α were to be removed.
    pub extrapolation: Extrapolation,
    /// All the transitions.
    pub transitions: u64,
    /// Those before averaging began.
    pub burn_in: u64,
    /// Those that were averaged: the whole batches after the burn-in.
    pub steps: u64,
    /// The number of those batches.
    pub batches: usize,
}

/// The main parts of an [`EstimateResult`], for states and actions that have numbers and no names.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StreamEstimate {
    /// The (state, action) numbers, in the order of every vector here: state by state, without those that a mask rules
    /// out.
    pub entries: Vec<(usize, usize)>,
    /// Whether each entry's numbers can be trusted.
    pub status: Vec<Status>,
    /// The estimate of Q*, with errors across batches. An entry that was not visited has no interval.
    pub extrapolated: Extrapolated,
    /// The plug-in estimate of Q*, from all steps. `None` if the warning `no-plug-in` says why.
    pub plug_in: Option<PlugIn>,
    /// The step sizes, in ascending order.
    pub alpha: Vec<f64>,
    /// The plain average at each of them.
    pub averages: Vec<Vec<f64>>,
    /// The updates of each entry within the averaged steps.
    pub visits: Vec<u64>,
    /// The steps that were averaged: the whole batches after the first quarter of them.
    pub averaged_steps: u64,
    /// Reasons for doubt.
    pub warnings: Vec<Warning>,
}

impl StreamingEstimator {
    /// The estimate so far. It takes 16 steps at the least, and may be asked for at any time.
    pub fn estimate(&self) -> Result<StreamEstimate, Error> {
        let numbers =
            |count: usize| (0..count).map(|number| number.to_string()).collect::<Vec<_>>();
        let result = self.result(&numbers(self.rows.len()), &numbers(self.actions()))?;
        let mut entries = Vec::new();
        for (state, row) in self.rows.iter().enumerate() {
            entries.extend(row.entries.iter().map(|&(action, _)| (state, action)));
        }
        Ok(StreamEstimate {
            entries,
            status: result.status,
            extrapolated: result.extrapolated,
            plug_in: result.plug_in,
            alpha: result.options.alpha,
            visits: result.levels[0].visits.clone(),
            averages: result.levels.into_iter().map(|level| level.mean).collect(),
            averaged_steps: result.options.steps,
            warnings: result.warnings,
        })
    }

    /// The same as a result that can be printed and saved, with a name for each state and each action.
    pub fn result(&self, states: &[String], actions: &[String]) -> Result<EstimateResult, Error> {
        let result = self.result_for(states, actions, false)?;
        Ok(EstimateResult {
            warnings: result.warnings.iter().map(Warning::with_fields).collect(),
            ..result
        })
    }

    /// The most actions that a state has.
    fn actions(&self) -> usize {
        self.rows.iter().map(|row| row.width).max().unwrap_or(0)
    }

    pub(super) fn result_for(
        &self,
        states: &[String],
        actions: &[String],
        is_log: bool,
    ) -> Result<EstimateResult, Error> {
        Error::check_count("transitions", Some(self.steps), MAX_BATCHES as u64 / 2, u64::MAX)?;
        for (what, names, needed) in
            [("states", states, self.rows.len()), ("actions", actions, self.actions())]
        {
            let distinct = names.iter().take(needed).collect::<HashSet<_>>().len();
            Error::check_count(what, Some(distinct as u64), needed as u64, u64::MAX)?;
        }
        let (order, rows) = self.entries_in_order(&states[..self.rows.len()], actions);
        let mut names = vec![Default::default(); order.len()];
        for (row, state) in self.rows.iter().zip(states) {
            for &(action, entry) in &row.entries {
                names[entry] = (state.clone(), actions[action].clone());
            }
        }
        let entries: Vec<(String, String)> =
            order.iter().map(|&entry| std::mem::take(&mut names[entry])).collect();

        let all = &self.batches.closed;
        let burn_in_batches = all.len().div_ceil(BURN_IN_SHARE);
        let batches = &all[burn_in_batches..];
        let averages = self.averages(batches, &order)?;
        let visits: Vec<u64> = order
            .iter()
            .map(|&entry| batches.iter().map(|batch| batch.visits[entry]).sum())
            .collect();
        let estimator = PlugInEstimator {
            rows: rows.clone(),
            discount: self.discount,
            algorithm: &self.options.algorithm,
            policy: &self.options.policy,
        };
        let counts = self.transitions.of_entries(order.iter().copied());
        let mut plug_in = estimator.estimate(&counts);
        let exploration = Exploration {
            counts: &counts,
            rows: &rows,
            discount: self.discount,
            is_greedy: self.options.algorithm.method.is_maximum(),
            possible_actions: (self.growth == Growth::StatesAndActions).then_some(actions.len()),
        };
        let unbounded = plug_in.as_mut().map(|own| exploration.withhold_ends(own));
        let trajectory = Trajectory {
            estimator: self,
            states,
            actions,
            entries: &entries,
            order: &order,
            rows: &rows,
            burn_in_batches,
            table: &averages.means[0].mean,
            visits: &visits,
            plug_in: plug_in.as_ref(),
        };
        let assessment = assess(&averages, &self.options.extrapolation, &trajectory)?;

        let levels = (0..self.options.alpha.len())
            .map(|position| level(&averages, position, &visits, &assessment))
            .collect();
        let mut warnings = trajectory.coverage_warnings(is_log);
        warnings.extend(trajectory.unbounded_warning(&unbounded.unwrap_or_default(), &exploration));
        let options = EstimateSettings {
            source: Vec::new(),
            discount: self.discount,
            algorithm: self.options.algorithm.clone(),
            policy: self.options.policy.clone(),
            alpha: self.options.alpha.clone(),
            init: self.options.init,
            extrapolation: self.options.extrapolation.clone(),
            transitions: self.steps,
            burn_in: self.batches.length * burn_in_batches as u64,
            steps: self.batches.length * batches.len() as u64,
            batches: batches.len(),
        };
        Ok(Estimates::new(options, entries, levels, assessment, warnings))
    }

    /// The entries in the order of the result, and where in that order each state's entries are. States and actions are
    /// sorted if all their names are whole numbers, and otherwise stay as they are.
    fn entries_in_order(
        &self,
        states: &[String],
        actions: &[String],
    ) -> (Vec<usize>, Vec<Range<usize>>) {
        let sort_keys = |names: &[String]| -> Vec<i64> {
            let numbers: Option<Vec<i64>> = names.iter().map(|name| name.parse().ok()).collect();
            numbers.unwrap_or_else(|| vec![0; names.len()])
        };
        let state_keys = sort_keys(states);
        let action_keys = sort_keys(actions);
        let mut sorted_states: Vec<usize> = (0..states.len()).collect();
        sort_by_number(&mut sorted_states, |&state| state_keys[state] as f64);

        let mut order = Vec::new();
        let mut rows = vec![0..0; states.len()];
        for state in sorted_states {
            let mut own = self.rows[state].entries.clone();
            sort_by_number(&mut own, |&(action, _)| action_keys[action] as f64);
            rows[state] = order.len()..order.len() + own.len();
            order.extend(own.into_iter().map(|(_, entry)| entry));
        }
        (order, rows)
    }

    /// The batches stand in for replicas. For the test of drift, each batch of the later half is paired with one of the
    /// earlier half.
    fn averages(&self, batches: &[Batch], order: &[usize]) -> Result<Averages, Error> {
        let levels = self.options.alpha.len();
        let by_level = |value: &dyn Fn(usize) -> f64| -> Vec<Vec<f64>> {
            (0..levels)
                .map(|level| order.iter().map(|entry| value(entry * levels + level)).collect())
                .collect()
        };
        let means = batches.iter().map(|batch| by_level(&|i| batch.means[i]));
        let pairs = batches.iter().zip(&batches[batches.len().div_ceil(2)..]);
        let drifts = pairs.map(|(early, late)| by_level(&|i| late.means[i] - early.means[i]));
        let step_sizes = StepSizes::new(self.options.alpha.clone())?;
        let means = Samples::new(step_sizes.clone(), means.collect())?;
        Ok(Averages::new(means, Some(Samples::new(step_sizes, drifts.collect())?)))
    }
}

fn level(averages: &Averages, position: usize, visits: &[u64], assessment: &Assessment) -> Level {
    let mut level = Level { visits: visits.to_vec(), ..Level::of(averages, position) };
    if let Some(plug_in) = &assessment.plug_in {
        for entry in (0..visits.len()).filter(|&entry| visits[entry] > 0) {
            if let (Some(estimate), Some(stderr)) = (plug_in.mean[entry], plug_in.stderr[entry]) {
                level.bias[entry] = Some(level.mean[entry] - estimate);
                level.bias_stderr[entry] =
                    Some(averages.means[position].noise(entry).hypot(stderr));
            }
        }
    }
    level.with_norms(&assessment.status)
}
