//! What to use on each environment, with its budget.
//!
//! The best of many noisy estimates flatters itself. So the first half of the replicas chooses, and the second half scores.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::findings::{Estimate, Findings};
use super::manifest::Manifest;
use super::result::{Estimator, Learner};
use super::sweep::{Parameters, without};
use crate::estimate::{Interval, Statistic};
use crate::linalg::sort_by_number;
use crate::study::Init;

/// An interval takes two in each half.
const MIN_REPLICAS: usize = 4;

/// The best way that was tried to spend the budget on one environment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recommendation {
    /// What the first half of the replicas chose.
    #[serde(flatten)]
    pub choice: Choice,
    /// Its error by the comparison's `rank_by`, on the other replicas.
    pub error: Interval,
    /// Of each other learner, the best choice that is not clearly worse on those replicas, if it has one. The best comes first.
    pub ties: Vec<Choice>,
    /// How many other step sizes, windows and estimators of the same learner are not clearly worse.
    pub own_ties: usize,
    /// Its settings beyond which nothing was tried.
    pub edges: Vec<Edge>,
}

/// A learner with a step size and an estimator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// Its `parameters` leave out the tuned names that make no difference to it.
    #[serde(flatten)]
    pub learner: Learner,
    /// The initial table.
    pub init: Init,
    /// As in a [`Row`](super::Row).
    pub step_size: String,
    /// The same.
    pub estimator: Estimator,
    /// The step sizes that an extrapolation combines.
    pub alphas: Vec<f64>,
    /// The powers of α that it removes.
    pub exponents: Vec<f64>,
    /// The length of each trajectory, in steps or episodes as the budget is.
    pub length: u64,
    /// The part of that before averaging begins; `None` for the last iterate.
    pub burn_in: Option<u64>,
    /// As in a [`Row`](super::Row).
    pub is_flagged: bool,
}

/// A setting at the end of its range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Edge {
    /// `alpha`, or a swept name.
    pub name: String,
    /// Its value.
    pub value: f64,
    /// Whether that is the largest that was tried, and not the smallest.
    pub is_largest: bool,
}

struct Candidate {
    cell: usize,
    estimate: Estimate,
    /// Its error on each half of the replicas.
    halves: [Statistic; 2],
}

impl Manifest {
    /// The swept names that choose a setting. Any other changes an environment, the budget or the samples, so that its values do
    /// not compete.
    pub(super) fn tuned_names(&self) -> Vec<String> {
        let Some(first) = self.sweep.first() else { return Vec::new() };
        let per_point = self.cells.len() / self.sweep.len();
        let problem = |point: usize| {
            let options = &self.sweep[point].options;
            let cells = &self.cells[point * per_point..][..per_point];
            let envs = cells.iter().step_by(options.policies.len() * options.algorithms.len());
            let contents: Vec<_> = envs.map(|cell| (&cell.learner.env, &cell.contents)).collect();
            (
                contents,
                options.samples,
                options.in_episodes,
                options.time_limit,
                options.seed,
                options.replicas,
            )
        };
        let is_tuned = |name: &&String| {
            // Each point is held against the one that has the name's first value.
            (0..self.sweep.len()).all(|point| {
                let mut parameters = self.sweep[point].parameters.clone();
                parameters.insert((*name).clone(), first.parameters[*name].clone());
                let other = self.sweep.iter().position(|own| own.parameters == parameters);
                other.is_some_and(|other| problem(other) == problem(point))
            })
        };
        first.parameters.keys().filter(is_tuned).cloned().collect()
    }

    /// The values of a swept name at which this cell's learner is another one, its own among them.
    fn alternatives(&self, cell: usize, name: &String) -> Vec<&Value> {
        let per_point = self.cells.len() / self.sweep.len();
        let others =
            |cell: usize| without(&self.cells[cell].learner.parameters, std::slice::from_ref(name));
        let mut alike: Vec<usize> =
            (cell % per_point..self.cells.len()).step_by(per_point).collect();
        alike.retain(|&other| {
            others(other) == others(cell)
                && (other == cell || self.original(other) != self.original(cell))
        });
        alike.iter().filter_map(|&other| self.cells[other].learner.parameters.get(name)).collect()
    }
}

/// One for each environment, and each combination of the swept values that are not `tuned`. `findings` are by cell.
pub(super) fn recommend(
    manifest: &Manifest,
    tuned: &[String],
    findings: &[Option<&Findings>],
) -> Vec<Recommendation> {
    let mut problems: Vec<((&String, Parameters), Vec<usize>)> = Vec::new();
    let repeats = |cell: usize, earlier: &[usize]| {
        let original = manifest.original(cell);
        original != cell && earlier.iter().any(|&own| manifest.original(own) == original)
    };
    for (cell, id) in manifest.cells.iter().enumerate() {
        let key = (&id.learner.env, without(&id.learner.parameters, tuned));
        match problems.iter_mut().rev().find(|(known, _)| *known == key) {
            Some((_, cells)) if repeats(cell, cells) => {}
            Some((_, cells)) => cells.push(cell),
            None => problems.push((key, vec![cell])),
        }
    }
    let of_problem = |(_, mut cells): (_, Vec<usize>)| {
        // A learner that begins at the answer is no advice.
        let leans_on_answer = |&cell: &usize| manifest.options_of(cell).init == Init::FixedPoint;
        if !cells.iter().all(leans_on_answer) {
            cells.retain(|cell| !leans_on_answer(cell));
        }
        let own =
            cells.iter().filter_map(|&cell| Some(candidates(manifest, cell, findings[cell]?)));
        best_of(manifest, tuned, own.flatten().collect())
    };
    problems.into_iter().filter_map(of_problem).collect()
}

fn candidates(manifest: &Manifest, cell: usize, findings: &Findings) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for estimate in findings.estimates.iter().chain(&findings.windows) {
        let estimate = estimate.completed(findings.distance_to_q_star);
        if let Some(error) = estimate.metrics.get(manifest.rank_by)
            && error.pseudo_values.len() >= MIN_REPLICAS
            && (estimate.estimator.is_plain() || !estimate.exponents.is_empty())
        {
            candidates.push(Candidate { cell, halves: error.halves(), estimate });
        }
    }
    candidates
}

fn best_of(
    manifest: &Manifest,
    tuned: &[String],
    mut candidates: Vec<Candidate>,
) -> Option<Recommendation> {
    sort_by_number(&mut candidates, |candidate| candidate.halves[0].value().abs());
    let (best, others) = candidates.split_first()?;
    let is_tied = |other: &&Candidate| {
        let behind = other.halves[1].size().less(&best.halves[1].size());
        // Replicas that all agree give no interval.
        behind.lower.unwrap_or(behind.value) <= 0.0
    };
    let mut tied: Vec<&Candidate> = Vec::new();
    let mut own_ties = 0;
    for other in others.iter().filter(is_tied) {
        if other.cell == best.cell {
            own_ties += 1;
        } else if tied.iter().all(|known| known.cell != other.cell) {
            tied.push(other);
        }
    }
    let choice = best.choice(manifest, tuned);
    Some(Recommendation {
        error: best.halves[1].interval(),
        ties: tied.iter().map(|other| other.choice(manifest, tuned)).collect(),
        own_ties,
        edges: edges(manifest, tuned, best.cell, &choice),
        choice,
    })
}

impl Candidate {
    fn choice(&self, manifest: &Manifest, tuned: &[String]) -> Choice {
        let Self { cell, estimate, .. } = self;
        let options = manifest.options_of(*cell);
        let mut learner = manifest.cells[*cell].learner.clone();
        learner.parameters.retain(|name, _| {
            !tuned.contains(name) || manifest.alternatives(*cell, name).len() > 1
        });
        let length = options.samples / estimate.trajectories as u64;
        // `auto` may look at more step sizes than it combines.
        let combined = estimate.alphas.iter().take(estimate.exponents.len() + 1);
        Choice {
            learner,
            init: options.init,
            step_size: estimate.step_size.clone(),
            estimator: estimate.estimator,
            alphas: combined.copied().collect(),
            exponents: estimate.exponents.clone(),
            length,
            burn_in: match estimate.estimator {
                Estimator::Last => None,
                Estimator::Full => Some(0),
                _ => estimate.burn_in.or(Some(options.tail(length).start)),
            },
            is_flagged: estimate.is_flagged,
        }
    }
}

fn edges(manifest: &Manifest, tuned: &[String], cell: usize, choice: &Choice) -> Vec<Edge> {
    let edge = |name: &str, value: f64, tried: &[f64]| {
        let is_largest = tried.iter().all(|&other| other <= value);
        let is_smallest = tried.iter().all(|&other| other >= value);
        (is_largest != is_smallest).then(|| Edge { name: name.to_owned(), value, is_largest })
    };
    let mut edges = Vec::new();
    // An extrapolation could begin at any step size that leaves it enough larger ones.
    let alphas = &manifest.options_of(cell).alpha;
    let starts = &alphas[..alphas.len().saturating_sub(choice.exponents.len())];
    edges.extend(choice.step_size.parse().ok().and_then(|alpha| edge("alpha", alpha, starts)));
    for (name, value) in choice.learner.parameters.iter().filter(|(name, _)| tuned.contains(name)) {
        let tried: Vec<f64> =
            manifest.alternatives(cell, name).into_iter().filter_map(Value::as_f64).collect();
        edges.extend(value.as_f64().and_then(|value| edge(name, value, &tried)));
    }
    edges
}
