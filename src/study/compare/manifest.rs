//! What makes two experiments the same.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Experiment;
use super::plan::Cell;
use super::result::{ComparisonSettings, Learner};
use crate::mdp::Mdp;
use crate::study::{FORMAT, hex};
use crate::td::Policy;

/// The options, and the contents of the files that they name. Paths and the version of
/// qbias do not count, so that work can move to another machine and outlive an upgrade.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub format: u32,
    pub options: ComparisonSettings,
    pub cells: Vec<CellId>,
    /// Only for a report to say how to repeat it.
    #[serde(default)]
    pub source: Option<String>,
    /// How the experiment's file was read, where that is not obvious.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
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
        policy.given_probabilities().iter().for_each(|p| hash.update(p.to_le_bytes()));
        Self { learner, contents: hex(&hash.finalize()) }
    }
}

impl Manifest {
    pub fn of(experiment: &Experiment) -> Self {
        let envs: Vec<Sha256> = experiment.envs.iter().map(hash).collect();
        let id = |cell: &Cell| {
            let learner = Learner {
                env: experiment.settings.envs[cell.env].clone(),
                algorithm: cell.name.clone(),
                policy: cell.policy.to_string(),
            };
            CellId::after(envs[cell.env].clone(), learner, &cell.policy)
        };
        Self {
            format: FORMAT,
            options: experiment.settings.clone(),
            cells: experiment.cells.iter().map(id).collect(),
            source: experiment.source.clone(),
            assumptions: experiment.assumptions.clone(),
        }
    }

    /// The option in which another experiment differs, or else the contents of its files.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let [own, others] = [self, other]
            .map(|manifest| serde_json::to_value(&manifest.options).unwrap_or_default());
        let option = own
            .as_object()
            .into_iter()
            .flatten()
            .find(|(name, value)| others[name.as_str()] != **value);
        let option = option.map(|(name, _)| match name.as_str() {
            "samples" => "`steps`".to_owned(),
            "labels" => "the method or the code behind a label".to_owned(),
            _ => format!("`{name}`"),
        });
        ((self.format, &self.options, &self.cells) != (other.format, &other.options, &other.cells))
            .then(|| {
                option.unwrap_or_else(|| "the contents of an environment or a policy".to_owned())
            })
    }
}

/// Saved folders hold this hash, so it must stay the same in every release.
fn hash(mdp: &Mdp) -> Sha256 {
    let (dynamics, mut hash) = (mdp.dynamics(), Sha256::new());
    let mut add =
        |numbers: &[f64]| numbers.iter().for_each(|number| hash.update(number.to_le_bytes()));
    add(&[dynamics.discount, dynamics.start.len() as f64]);
    dynamics.start.iter().for_each(|&(state, p)| add(&[state as f64, p]));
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
    hash
}
