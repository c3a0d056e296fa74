//! When a run keeps its tables, for the picture of its error against the samples.

use super::RunSettings;
use crate::simulate::{History, Snapshot};

/// In ratio 2, so three decades, and one more at which the first tail begins.
const SNAPSHOTS: u32 = 12;

/// Replicas × step sizes × entries that are followed. Each takes 200 bytes, so 400 MB here.
const MAX_VALUES: usize = 2_000_000;

/// When a run is looked at, and at which entries.
pub(super) struct SnapshotPlan {
    pub steps: Vec<u64>,
    pub stride: usize,
}

impl SnapshotPlan {
    pub fn new(settings: &RunSettings, entries: usize, is_wanted: bool) -> Self {
        let halvings = (0..SNAPSHOTS).rev().map(|k| (settings.burn_in + settings.steps) >> k);
        Self {
            steps: halvings.filter(|&steps| is_wanted && steps > 0).collect(),
            stride: (settings.replicas * settings.alpha.len() * entries).div_ceil(MAX_VALUES),
        }
    }

    /// One replica's snapshots, by level and then time.
    pub fn keep(&self, histories: &[History]) -> Vec<Vec<Snapshot>> {
        let thin = |values: &[f64]| values.iter().step_by(self.stride).copied().collect();
        let kept =
            |snapshot: &Snapshot| Snapshot { last: thin(&snapshot.last), sum: thin(&snapshot.sum) };
        histories.iter().map(|history| history.snapshots.iter().map(kept).collect()).collect()
    }
}
