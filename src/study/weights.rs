//! The weights behind a result with linear features.

use serde::{Deserialize, Serialize};

use super::Estimates;
use super::subject::Subject;

/// The θ of each table Φθ in a result. Where features depend on each other, it is the shortest such θ, which is the one that a
/// learner reaches from zeros. A vector is empty where the result has no such table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Weights {
    /// θ*.
    pub fixed_point: Vec<f64>,
    /// V, of a prediction.
    pub coefficient: Vec<f64>,
    /// The average at each step size, of a run.
    pub mean: Vec<Vec<f64>>,
    /// The extrapolated estimate.
    pub extrapolated: Vec<f64>,
    /// The plug-in estimate.
    pub plug_in: Vec<f64>,
}

impl Weights {
    /// `None` for a table, here and below.
    pub(super) fn of_prediction(subject: &Subject<'_>, coefficient: &[f64]) -> Option<Self> {
        let root = &subject.problem.settling.as_ref()?.root;
        let fixed_point = root.as_ref().map_or_else(Vec::new, |root| root.weights.clone());
        Some(Self { fixed_point, coefficient: fit(subject, coefficient), ..Self::default() })
    }

    pub(super) fn of_run<Settings>(
        subject: &Subject<'_>,
        result: &Estimates<Settings>,
    ) -> Option<Self> {
        let of_theory = Self::of_prediction(subject, &[])?;
        Some(Self {
            mean: result.levels.iter().map(|level| fit(subject, &level.mean)).collect(),
            extrapolated: fit(subject, &result.extrapolated.mean),
            plug_in: result
                .plug_in
                .as_ref()
                .map_or_else(Vec::new, |own| fit(subject, &own.table())),
            ..of_theory
        })
    }
}

fn fit(subject: &Subject<'_>, table: &[f64]) -> Vec<f64> {
    let features = subject.problem.features.as_ref().filter(|_| !table.is_empty());
    features.and_then(|features| features.weights_of(table).ok()).unwrap_or_default()
}
