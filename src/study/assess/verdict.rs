//! What the estimates achieved, held against the known fixed point.

use serde::{Deserialize, Serialize};

use super::Averages;
use crate::estimate::Extrapolated;
use crate::linalg::l2_norm;
use crate::study::PlugIn;

/// The errors of the estimates: over the entries that are ok, and with the replicas pooled, unless a name says otherwise.
/// A saved result may lack the fields after `cut`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The number of entries that are ok.
    pub entries: usize,
    /// How many of them have the fixed point inside their interval; `None` without intervals.
    pub covered: Option<usize>,
    /// The L2 error of the average at the smallest step size.
    pub plain_error: f64,
    /// The L2 error of the extrapolated estimate.
    pub extrapolated_error: f64,
    /// `plain_error / extrapolated_error`; `None` if nothing was extrapolated or both are at rounding level.
    pub cut: Option<f64>,
    /// `plain_error` of a single replica's average, as a root mean square over the replicas.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plain_error_of_one_replica: Option<f64>,
    /// The same of `extrapolated_error`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extrapolated_error_of_one_replica: Option<f64>,
    /// `plain_error` over all entries, ok or not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plain_error_of_all_entries: Option<f64>,
    /// The same of `extrapolated_error`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extrapolated_error_of_all_entries: Option<f64>,
    /// The L2 error of the plug-in estimate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plug_in_error: Option<f64>,
    /// How many of the entries have the fixed point inside the plug-in's interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plug_in_covered: Option<usize>,
    /// Whether no noise reaches any entry, so that there is no bias at any step size.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_noiseless: bool,
}

impl Verdict {
    /// `None` if no entry is `ok`.
    pub(super) fn of(
        averages: &Averages,
        extrapolated: &Extrapolated,
        plug_in: Option<&PlugIn>,
        ok: &[usize],
        fixed_point: &[f64],
    ) -> Option<Self> {
        if ok.is_empty() {
            return None;
        }
        let samples = &averages.samples;
        let plain = &averages.means[0].mean;
        let error =
            |table: &[f64]| l2_norm(ok.iter().map(|&entry| table[entry] - fixed_point[entry]));
        let error_of_all =
            |table: &[f64]| l2_norm(table.iter().zip(fixed_point).map(|(a, b)| a - b));
        let error_of_one_replica = |weights: &[f64]| {
            let tables = samples.combinations(0, weights);
            l2_norm(tables.map(|table| error(&table))) / (samples.replicas() as f64).sqrt()
        };
        let covered = |lower: &[Option<f64>], upper: &[Option<f64>]| {
            let mut count = 0;
            for &entry in ok {
                count += usize::from((lower[entry]?..=upper[entry]?).contains(&fixed_point[entry]));
            }
            Some(count)
        };
        // Errors below the floors are rounding, and their ratio means nothing.
        let floors = samples.rounding_floors();
        let is_real = |&entry: &usize| (plain[entry] - fixed_point[entry]).abs() > floors[entry];
        let cut = error(plain) / error(&extrapolated.mean);
        let has_cut =
            cut.is_finite() && ok.iter().any(is_real) && !extrapolated.exponents.is_empty();
        Some(Self {
            entries: ok.len(),
            covered: covered(&extrapolated.lower, &extrapolated.upper),
            plain_error: error(plain),
            extrapolated_error: error(&extrapolated.mean),
            cut: has_cut.then_some(cut),
            plain_error_of_one_replica: Some(error_of_one_replica(&[1.0])),
            extrapolated_error_of_one_replica: Some(error_of_one_replica(&extrapolated.weights)),
            plain_error_of_all_entries: Some(error_of_all(plain)),
            extrapolated_error_of_all_entries: Some(error_of_all(&extrapolated.mean)),
            plug_in_error: plug_in.map(|plug_in| error(&plug_in.table())),
            plug_in_covered: plug_in.and_then(|plug_in| covered(&plug_in.lower, &plug_in.upper)),
            is_noiseless: false,
        })
    }
}
