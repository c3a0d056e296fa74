//! What makes two experiments the same.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::ComparisonSettings;
use super::Experiment;
use super::metric::Metric;
use super::result::{Learner, SweepPoint};
use crate::mdp::Mdp;
use crate::study::hex;
use crate::study::storage::version::FORMAT;
use crate::td::Policy;

/// The options, and the contents of the files that they name. Paths and the version of
/// qbias do not count, so that work can move to another machine and outlive an upgrade.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub format: u32,
    pub options: ComparisonSettings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sweep: Vec<SweepPoint>,
    pub cells: Vec<CellId>,
    /// For each cell that the swept values make no difference to, the earlier cell that is run in its place.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub copies: BTreeMap<usize, usize>,
    /// Only for a report to say how to repeat it.
    #[serde(default)]
    pub source: Option<String>,
    /// How the experiment's file was read, where that is not obvious.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    /// It changes no cell, so the same folder serves any.
    #[serde(default)]
    pub rank_by: Metric,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct CellId {
    pub learner: Learner,
    /// SHA-256 of the environment and of the policy's table.
    pub contents: String,
}

impl CellId {
    pub fn of(learner: Learner, mdp: &Mdp, policy: &Policy) -> Self {
        Self::after(hash(mdp), learner, policy)
    }

    /// From a hash that has taken in the environment.
    fn after(mut hash: Sha256, learner: Learner, policy: &Policy) -> Self {
        for p in policy.given_probabilities().iter() {
            hash.update(p.to_le_bytes());
        }
        Self { learner, contents: hex(&hash.finalize()) }
    }
}

impl Manifest {
    pub fn of(experiment: &Experiment) -> Self {
        let envs: Vec<Sha256> = experiment.envs.iter().map(hash).collect();
        let mut cells = Vec::new();
        for cell in &experiment.cells {
            let learner = Learner {
                env: cell.env_name.clone(),
                algorithm: cell.name.clone(),
                policy: cell.policy.to_string(),
                parameters: experiment.points[cell.point].parameters.clone(),
            };
            cells.push(CellId::after(envs[cell.env].clone(), learner, &cell.policy));
        }
        let mut sweep = experiment.points.clone();
        sweep.retain(|point| !point.parameters.is_empty());
        Self {
            format: FORMAT,
            options: experiment.settings.clone(),
            sweep,
            cells,
            copies: copies(experiment),
            source: experiment.source.clone(),
            assumptions: experiment.assumptions.clone(),
            rank_by: experiment.rank_by,
        }
    }

    /// The cell that is run for this one.
    pub fn original(&self, cell: usize) -> usize {
        *self.copies.get(&cell).unwrap_or(&cell)
    }

    /// The options that a cell runs with.
    pub fn options_of(&self, cell: usize) -> &ComparisonSettings {
        let parameters = &self.cells[cell].learner.parameters;
        let point = self.sweep.iter().find(|point| point.parameters == *parameters);
        point.map_or(&self.options, |point| &point.options)
    }

    /// The option in which another experiment differs, or else the contents of its files.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let values = |manifest: &Self| {
            manifest.sweep.iter().map(|point| point.parameters.clone()).collect::<Vec<_>>()
        };
        if values(self) != values(other) {
            return Some("`sweep`".to_owned());
        }
        let at_points = self
            .sweep
            .iter()
            .zip(&other.sweep)
            .map(|(own, others)| (&own.options, &others.options));
        for (own, others) in [(&self.options, &other.options)].into_iter().chain(at_points) {
            if let Some(option) = differing_option(own, others) {
                return Some(option);
            }
        }
        let is_same = self.format == other.format && self.cells == other.cells;
        (!is_same).then(|| "the contents of an environment or a policy".to_owned())
    }
}

fn differing_option(own: &ComparisonSettings, others: &ComparisonSettings) -> Option<String> {
    let [own, others] = [own, others]
        .map(|options| serde_json::to_value(options.without_code()).unwrap_or_default());
    let mut names = [&own, &others]
        .into_iter()
        .filter_map(|options| options.as_object())
        .flat_map(|fields| fields.keys());
    let name = names.find(|&name| own[name] != others[name])?;
    Some(match name.as_str() {
        "samples" | "in_episodes" => "`steps`".to_owned(),
        "labels" => "the method behind a label".to_owned(),
        _ => format!("`{name}`"),
    })
}

/// A cell can repeat only one that has the same position within an earlier point.
fn copies(Experiment { cells, points, .. }: &Experiment) -> BTreeMap<usize, usize> {
    let plans: Vec<_> = points.iter().map(|point| point.options.without_names()).collect();
    let cells_per_point = cells.len() / plans.len();
    let mut copies = BTreeMap::new();
    for (index, cell) in cells.iter().enumerate() {
        let is_same = |&earlier: &usize| {
            let other = &cells[earlier];
            (other.env, &other.name, other.watched) == (cell.env, &cell.name, cell.watched)
                && (&other.algorithm, &other.policy) == (&cell.algorithm, &cell.policy)
                && plans[other.point] == plans[cell.point]
        };
        if let Some(original) =
            (index % cells_per_point..index).step_by(cells_per_point).find(is_same)
        {
            copies.insert(index, original);
        }
    }
    copies
}

/// Saved folders hold this hash, so it must stay the same in every release.
fn hash(mdp: &Mdp) -> Sha256 {
    let dynamics = mdp.dynamics();
    let mut hash = Sha256::new();
    let mut add = |numbers: &[f64]| {
        for number in numbers {
            hash.update(number.to_le_bytes());
        }
    };
    add(&[dynamics.discount, dynamics.start.len() as f64]);
    for &(state, p) in dynamics.start.iter() {
        add(&[state as f64, p]);
    }
    for entry in 0..dynamics.entries() {
        add(&[dynamics.state_of(entry) as f64, dynamics.outcomes(entry).len() as f64]);
        for outcome in dynamics.outcomes(entry) {
            let (scale, shape) = outcome.noise.scaled_shape();
            add(&[
                outcome.probability,
                outcome.reward,
                scale,
                f64::from(shape as u8),
                outcome.next.map_or(-1.0, |next| next as f64),
            ]);
        }
    }
    if let Some(features) = &mdp.features {
        for entry in 0..features.entries() {
            add(&[features.dimension() as f64, features.row(entry).len() as f64]);
            for term in features.row(entry) {
                add(&[term.column as f64, term.value]);
            }
        }
    }
    hash
}
