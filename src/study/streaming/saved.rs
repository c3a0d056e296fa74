//! A streaming estimator as text, so that it can be saved and go on later.

use serde::{Deserialize, Serialize};

use super::batches::Batches;
use super::bootstrap::RunningAverage;
use super::entries::{Growth, StateRow};
use super::ranked_rows::RankedRows;
use super::{MAX_VALUES, StreamOptions, StreamingEstimator};
use crate::mdp::TransitionCounts;
use crate::study::Error;
use crate::study::storage::version::FORMAT;

/// The estimator's fields once more, so that it cannot be deserialised without the checks below.
#[derive(Serialize, Deserialize)]
#[serde(remote = "StreamingEstimator")]
struct Fields {
    #[serde(flatten)]
    options: StreamOptions,
    running_average: Option<RunningAverage>,
    discount: f64,
    growth: Growth,
    rows: Vec<StateRow>,
    values: Vec<f64>,
    memories: Vec<f64>,
    batches: Batches,
    transitions: TransitionCounts,
    steps: u64,
    terminations: u64,
    #[serde(skip)]
    ranked_rows: RankedRows,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    format: u32,
    #[serde(with = "Fields")]
    estimator: StreamingEstimator,
}

impl StreamingEstimator {
    /// All that it has learnt. [`from_json`](Self::from_json) gives an estimator that goes on exactly as this one would.
    #[inline] // These two are then compiled only into the programs that call them.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&Saved { format: FORMAT, estimator: self.clone() })
            .expect("an estimator holds no maps and no fallible serialisers")
    }

    /// Reads what [`to_json`](Self::to_json) wrote.
    #[inline]
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let Saved { estimator, .. } =
            serde_json::from_str(text).map_err(|error| Error::Json(error.to_string()))?;

        let fresh = Self::empty(estimator.growth, estimator.discount, &estimator.options)?;
        if fresh.options == estimator.options && estimator.is_whole() {
            Ok(estimator)
        } else {
            Err(Error::Json("the estimator's parts do not fit each other".to_owned()))
        }
    }

    fn is_whole(&self) -> bool {
        let entries = self.memories.len();
        let mut numbers = Vec::new();
        for row in &self.rows {
            let is_within = row.width as u64 <= MAX_VALUES
                && row.entries.iter().all(|&(action, _)| action < row.width);
            if !is_within || !row.entries.is_sorted_by(|a, b| a.0 < b.0) {
                return false;
            }
            numbers.extend(row.entries.iter().map(|&(_, entry)| entry));
        }
        numbers.sort_unstable();
        let can_observe = match self.growth {
            Growth::Nothing => entries > 0,
            Growth::States { actions } => self.check_entries(actions).is_ok(),
            Growth::StatesAndActions => true,
        };
        can_observe
            && self.running_average.as_ref().map(|own| own.fits(entries))
                == self.options.algorithm.is_averaged_greedy().then_some(true)
            && numbers.into_iter().eq(0..entries)
            && self.values.len() == entries * self.options.alpha.len()
            && self.batches.fit(entries, self.options.alpha.len(), self.steps)
            && self.transitions.fit(self.rows.len())
    }
}
