//! What one step does to the moments of a Gaussian table.
//!
//! Write d = θ − m, and let z be the standard normal scores of the one or two rows that a step
//! reads. The rest of the table is linear in z plus independent noise, so for any g(z),
//! E[g d] = E[g] E[d] + L E[g z], and only expectations over those rows are needed.

use std::collections::BTreeMap;

use faer::{Col, Mat, Scale};

use super::GaussianClosure;
use super::chain::{Decision, Event, Onward};
use super::law::{Law, SampledRow};
use crate::td::QDependence;

/// A policy that differs by less than this between points is constant.
const CONSTANT: f64 = 1e-12;

/// The update of one event, with p its probability, the policy's included.
pub(super) struct Update {
    pub from: usize,
    pub to: usize,
    pub coordinate: usize,
    /// E[p].
    pub probability: f64,
    /// E[p δ].
    pub drift: f64,
    /// E[p δ d].
    pub cross: Col<f64>,
    /// E[p δ²].
    pub square: f64,
    /// E[p δ dᵧ²], E[p δ² dᵧ] and E[p δ³], in units of the coordinate's spread.
    pub cubes: [f64; 3],
}

/// How the policy favours some tables on the way between two chain states.
pub(super) struct PolicyCovariance {
    pub from: usize,
    pub to: usize,
    /// Cov(p, d).
    pub shift: Col<f64>,
    /// Cov(p, d dᵀ) = U Vᵀ + V Uᵀ.
    pub factors: [Mat<f64>; 2],
}

#[derive(Default)]
pub(super) struct Step {
    pub updates: Vec<Update>,
    pub policy_covariances: Vec<PolicyCovariance>,
}

/// A decision's row, and the policy there as points × actions.
struct Deciding {
    factor: Mat<f64>,
    scores: Mat<f64>,
    row: SampledRow,
    policy: Mat<f64>,
}

impl GaussianClosure<'_> {
    pub(super) fn add_decision(&self, decision: &Decision, law: Law<'_>, step: &mut Step) {
        let coordinates = self.coordinates_of(decision.state);
        let factor = law.factor(coordinates.clone(), Mat::new().as_ref());
        let scores = law.scores(coordinates.clone(), &self.points[0]);
        let row = law.sample(coordinates, &[(&factor, &scores)]);
        let deciding =
            Deciding { policy: self.policy_at(decision.state, &row), factor, scores, row };
        for (&other, events) in &decision.events {
            step.updates.extend(self.updates(decision, law, &deciding, other, events));
        }
        let varies = |played: faer::ColRef<'_, f64>| {
            played.iter().any(|p| (p - played[0]).abs() > CONSTANT * p)
        };
        if self.problem.q_dependence() != QDependence::None
            && deciding.policy.col_iter().any(varies)
        {
            step.policy_covariances.extend(self.policy_covariances(decision, law, &deciding));
        }
    }

    fn updates(
        &self,
        decision: &Decision,
        law: Law<'_>,
        deciding: &Deciding,
        other: Option<usize>,
        events: &[Event],
    ) -> Vec<Update> {
        let count = self.points[0].nrows();
        let coordinates = other.map_or(0..0, |state| self.coordinates_of(state));
        let first = &deciding.scores;
        let second = &law.scores(coordinates.clone(), &self.points[1]);
        let factor = law.factor(coordinates.clone(), deciding.factor.as_ref());
        let other_row =
            other.map(|_| law.sample(coordinates, &[(&deciding.factor, first), (&factor, second)]));
        let row_of = |coordinate: usize| {
            other_row
                .as_ref()
                .filter(|row| row.coordinates.contains(&coordinate))
                .unwrap_or(&deciding.row)
        };

        let mut values = BTreeMap::<(usize, usize), Vec<f64>>::new();
        let update = |event: &Event| {
            let onward: &[f64] = match event.onward {
                Onward::Nothing => &vec![0.0; count],
                Onward::Cell(coordinate) => {
                    &deciding.row.of_coordinate(coordinate).collect::<Vec<_>>()
                }
                Onward::Value { state, table } => {
                    values.entry((state, table)).or_insert_with(|| {
                        row_of(self.coordinates_of(state).start)
                            .iter()
                            .map(|coordinates| self.problem.bootstrap(state, coordinates, table))
                            .collect()
                    })
                }
            };
            let mut weighted = Col::<f64>::zeros(count);
            let mut square = 0.0;
            let centre = law.centre(event.coordinate);
            let unit = law.spread(event.coordinate).recip();
            let mut cubes = [0.0; 3];
            let played = deciding.policy.col_as_slice(event.action);
            for (((weighted, own), value), p) in weighted
                .iter_mut()
                .zip(row_of(event.coordinate).of_coordinate(event.coordinate))
                .zip(onward)
                .zip(played)
            {
                let delta = event.reward + self.problem.dynamics.discount * value - own;
                *weighted = p * delta;
                square += p * (delta * delta + event.noise_variance);
                let d = (own - centre) * unit;
                let delta = delta * unit;
                let variance = event.noise_variance * unit * unit;
                cubes[0] += p * delta * d * d;
                cubes[1] += p * (delta * delta + variance) * d;
                cubes[2] += p * delta * (delta * delta + 3.0 * variance);
            }
            let weight = event.probability / count as f64;
            let drift = weighted.sum();
            let mut cross =
                Col::from_fn(factor.nrows(), |coordinate| drift * law.offset(coordinate));
            for (factor, points) in [(&deciding.factor, first), (&factor, second)] {
                cross += factor * (points.transpose() * &weighted);
            }
            let probability = weight * deciding.policy.col(event.action).sum();
            Update {
                from: decision.from,
                to: event.to,
                coordinate: event.coordinate,
                probability,
                drift: weight * drift,
                cross: Scale(weight) * cross,
                square: weight * square,
                cubes: cubes.map(|cube| weight * cube),
            }
        };
        events.iter().map(update).collect()
    }

    /// Cov(p, d dᵀ) = E[d] uᵀ + u E[d]ᵀ + L Cov(p, z zᵀ) Lᵀ, with u = L Cov(p, z).
    fn policy_covariances(
        &self,
        decision: &Decision,
        law: Law<'_>,
        deciding: &Deciding,
    ) -> Vec<PolicyCovariance> {
        let factor = &deciding.factor;
        let width = deciding.factor.ncols();
        let points = &deciding.scores;
        let count = points.nrows() as f64;
        // p for each next chain state, at each point. Summing over the actions first leaves one matrix product for each
        // next state, which is far less work where many actions lead to the same few states.
        let mut by_target = BTreeMap::<usize, Vec<f64>>::new();
        for event in decision.events.values().flatten() {
            let chances = by_target.entry(event.to).or_insert_with(|| vec![0.0; points.nrows()]);
            let played = deciding.policy.col_as_slice(event.action);
            for (chance, played) in chances.iter_mut().zip(played) {
                *chance += event.probability * played;
            }
        }
        let beside = |matrix: &Mat<f64>, last: &dyn Fn(usize) -> f64| {
            Mat::from_fn(matrix.nrows(), width + 1, |i, k| {
                if k < width { matrix[(i, k)] } else { last(i) }
            })
        };
        let covariance = |(to, chances): (usize, Vec<f64>)| {
            let mean = chances.iter().sum::<f64>() / count;
            let centred = Col::from_fn(points.nrows(), |i| (chances[i] - mean) / count);
            let first = points.transpose() * &centred;
            // Half of Cov(p, z zᵀ), since U Vᵀ + V Uᵀ counts it twice.
            let second = Scale(0.5) * (points.transpose() * (centred.as_diagonal() * points));
            let shift = factor * first;
            PolicyCovariance {
                from: decision.from,
                to,
                factors: [
                    beside(factor, &|coordinate| law.offset(coordinate)),
                    beside(&(factor * second), &|coordinate| shift[coordinate]),
                ],
                shift,
            }
        };
        by_target.into_iter().map(covariance).collect()
    }
}
