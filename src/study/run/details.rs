//! What a run keeps only on request: its errors over time, and each replica's tables.

use serde::{Deserialize, Serialize};

use super::snapshots::SnapshotPlan;
use super::{ModelFacts, Trial};
use crate::estimate::{Interval, Samples, Statistic};
use crate::simulate::Snapshot;
use crate::study::plug_in::error_floor;
use crate::study::{Estimator, Status};

/// See [`RunOptions::details`](super::RunOptions::details).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Details {
    /// The updates of one replica at one step size, burn-in included, at which the errors were taken.
    pub samples: Vec<u64>,
    /// The number of entries that the errors are over: those that are ok, or all that have a bias if none is. Of a very
    /// large model, an evenly spaced share of them.
    pub entries: usize,
    /// The errors of each estimator.
    pub curves: Vec<ErrorCurve>,
    /// The averaged tables, by replica and then level.
    pub replicas: Vec<Vec<Vec<f64>>>,
    /// Divided by √n, this is the RMSE that no estimator beats with n samples, as n grows. `None` if there is no noise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error_floor: Option<f64>,
}

/// One estimator's error as a run goes on. A tail is the second half of the updates so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ErrorCurve {
    /// What is taken from the trajectories. An extrapolation has the final estimate's weights throughout.
    pub estimator: Estimator,
    /// The step size, or an extrapolation's smallest.
    pub alpha: f64,
    /// The root mean squared error of one replica's estimate, at each number of samples.
    pub rmse: Vec<Interval>,
}

impl Details {
    /// Without errors over time.
    pub(in crate::study) fn of_replicas(samples: &Samples) -> Self {
        let mut replicas = vec![Vec::new(); samples.replicas()];
        for level in 0..samples.step_sizes().len() {
            for (replica, averages) in replicas.iter_mut().zip(samples.at_level(level)) {
                replica.push(averages.to_vec());
            }
        }
        Self { samples: Vec::new(), entries: 0, curves: Vec::new(), replicas, error_floor: None }
    }

    pub(super) fn of(
        facts: ModelFacts<'_>,
        Trial { settings, replicas, assessment, .. }: &Trial,
    ) -> Self {
        let fixed_point = &facts.subject.problem.fixed_point;
        let status = &assessment.status;
        let weights = &assessment.extrapolated.weights;
        let SnapshotPlan { steps, stride } = SnapshotPlan::new(settings, fixed_point.len(), true);
        let kept = |is_such: &dyn Fn(Status) -> bool| -> Vec<usize> {
            (0..status.len().div_ceil(stride))
                .filter(|place| is_such(status[place * stride]))
                .collect()
        };
        let mut places = kept(&|status| status == Status::Ok);
        if places.is_empty() {
            places = kept(&Status::has_bias);
        }
        let tail = |own: &[Snapshot], time: usize, place: usize| {
            (own[time].sum[place] - own[time - 1].sum[place])
                / (steps[time] - steps[time - 1]) as f64
        };
        let curve = |estimator: Estimator, level: usize| {
            let estimate = |levels: &[Vec<Snapshot>], time: usize, place: usize| match estimator {
                Estimator::Last => levels[level][time].last[place],
                Estimator::Full => levels[level][time].sum[place] / steps[time] as f64,
                Estimator::Tail => tail(&levels[level], time, place),
                // Only the transitions at the end are kept, so the plug-in has no curve.
                Estimator::Extrapolated | Estimator::PlugIn => {
                    weights.iter().zip(levels).map(|(c, own)| c * tail(own, time, place)).sum()
                }
            };
            let rmse = |time: usize| {
                let errors = |levels: &Vec<Vec<Snapshot>>| {
                    places
                        .iter()
                        .map(|&place| estimate(levels, time, place) - fixed_point[place * stride])
                        .collect()
                };
                Statistic::rms(&replicas.snapshots.iter().map(errors).collect::<Vec<_>>())
                    .interval()
            };
            ErrorCurve {
                estimator,
                alpha: settings.alpha[level],
                rmse: (1..steps.len()).map(rmse).collect(),
            }
        };
        let plain = (0..settings.alpha.len()).flat_map(|level| {
            [Estimator::Last, Estimator::Full, Estimator::Tail].map(|estimator| (estimator, level))
        });
        let wanted = plain
            .chain((weights.len() > 1).then_some((Estimator::Extrapolated, 0)))
            .filter(|_| !places.is_empty());
        let entries: Vec<usize> = places.iter().map(|place| place * stride).collect();
        let floor =
            || error_floor(facts.linearised?, &assessment.plug_in.as_ref()?.visits, &entries);
        Self {
            error_floor: floor(),
            samples: steps[1..].to_vec(),
            entries: places.len(),
            curves: wanted.map(|(estimator, level)| curve(estimator, level)).collect(),
            replicas: (0..settings.replicas)
                .map(|replica| {
                    replicas.windows.iter().map(|level| level[replica].mean.to_vec()).collect()
                })
                .collect(),
        }
    }
}
