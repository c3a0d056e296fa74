//! Which fixed points a method with features has, and whether the learner goes to one.

use faer::Mat;
use rand::RngExt;

use super::{FlowEnd, MeanField};
use crate::linalg::{IllConditioned, spectral_abscissa, sup_distance, sup_norm};
use crate::mdp::Features;
use crate::sa::replica_streams;
use crate::td::{Problem, ProblemError, Properties, QDependence, Sampling};

/// Nanoseconds for Newton's method from all starts but the first, each of which takes about `ROUNDS`.
const WORK: f64 = 1e9;
const ROUNDS: f64 = 8.0;
/// With up to so many greedy policies, each is tried. Under ε-greedy that finds every root of Q-learning and the SARSAs, ties apart.
const MAX_POLICIES: f64 = 1024.0;
/// Random tables, from `NEAREST` times the size of the first root away from it to three times that size.
const RANDOM_STARTS: usize = 64;
const NEAREST: f64 = 1e-3;
/// Roots closer than this share of their size are the same.
const SAME: f64 = 1e-6;
/// A root this near to Q*, as a share of its size, differs from it by rounding alone.
const ROUNDING: f64 = 1e-9;

/// A root of the mean field that attracts the weights near it.
#[derive(Clone, Debug)]
pub(crate) struct Root {
    pub weights: Vec<f64>,
    /// μ there.
    pub shares: Vec<f64>,
    /// H there.
    pub jacobian: Mat<f64>,
    /// The least −Re λ over the eigenvalues of H. The learner forgets its past in 1/(α · rate) steps.
    pub rate: f64,
}

/// What a learner with features does from a table of zeros.
#[derive(Clone, Debug)]
pub(crate) struct Settling {
    /// That of the problem's fixed point. Without one, that table is only about where the flow ends.
    pub root: Option<Root>,
    pub from_zeros: FlowEnd,
}

impl Problem<'_> {
    /// Replaces Q* by the fixed points with these `features`.
    pub(in crate::td) fn search_with(&mut self, features: &Features) -> Result<(), ProblemError> {
        let algorithm = &self.algorithm;
        if algorithm.tables() > 1
            || algorithm.has_own_state()
            || algorithm.sampling() == Sampling::Sweep
        {
            return Err(ProblemError::NeedsTable(algorithm.to_string()));
        }
        let q_star = self.fixed_point.clone();
        features.weights_of(&q_star)?;
        let mut search = Search {
            field: MeanField::new(self, features, &|_| true)?,
            roots: Vec::new(),
            tables: Vec::new(),
            repelling: Vec::new(),
        };
        search.try_starts(&q_star);
        let from_zeros = search.follow_from_zeros(sup_norm(q_star.iter().copied()))?;
        let Search { mut roots, mut tables, .. } = search;
        match &from_zeros {
            &FlowEnd::Root(reached) => {
                roots.swap(0, reached);
                tables.swap(0, reached);
            }
            _ if !roots.is_empty() => {}
            FlowEnd::Elsewhere { weights, .. } => tables.push(features.table(weights)),
            FlowEnd::Diverges => {
                return Err(ProblemError::Diverges {
                    algorithm: algorithm.to_string(),
                    policy: self.policy.to_string(),
                });
            }
        }
        let table = tables.remove(0);
        if sup_distance(&table, &q_star) > ROUNDING * sup_norm(q_star.iter().copied()) {
            self.fixed_point = table;
        }
        self.other_fixed_points = tables;
        self.settling = Some(Settling { root: roots.into_iter().next(), from_zeros });
        Ok(())
    }

    /// With features: the root, if it is the only one and the learner goes there.
    pub fn only_root(&self) -> Option<&Root> {
        let Settling { root, from_zeros } = self.settling.as_ref()?;
        root.as_ref().filter(|_| {
            matches!(from_zeros, FlowEnd::Root(_)) && self.other_fixed_points.is_empty()
        })
    }

    /// Whether `fixed_point` is one.
    pub fn has_fixed_point(&self) -> bool {
        self.settling.as_ref().is_none_or(|settling| settling.root.is_some())
    }
}

impl MeanField<'_> {
    /// The root with these `weights`, if it attracts.
    pub fn attracting(&self, weights: Vec<f64>) -> Option<Root> {
        let table = self.table(&weights);
        let frozen = self.frozen_at(&table).ok()?;
        let jacobian = self.jacobian(&table, &frozen).ok()?;
        let rate = -spectral_abscissa(jacobian.as_ref()).ok()?;
        (rate > 0.0).then_some(Root { weights, shares: frozen.shares, jacobian, rate })
    }
}

struct Search<'a> {
    field: MeanField<'a>,
    /// The attracting roots so far, and their tables.
    roots: Vec<Root>,
    tables: Vec<Vec<f64>>,
    /// The tables of the other roots.
    repelling: Vec<Vec<f64>>,
}

impl Search<'_> {
    fn try_start(&mut self, table: Vec<f64>) {
        let zeros = vec![0.0; self.field.features.dimension()];
        let Some(end) = self.field.newton(zeros, table).ok().filter(|end| end.is_root) else {
            return;
        };
        let table = self.field.table(&end.weights);
        let tolerance = SAME * self.field.size(&table);
        if self
            .tables
            .iter()
            .chain(&self.repelling)
            .any(|known| sup_distance(known, &table) <= tolerance)
        {
            return;
        }
        match self.field.attracting(end.weights) {
            Some(root) => {
                self.roots.push(root);
                self.tables.push(table);
            }
            None => self.repelling.push(table),
        }
    }

    fn try_starts(&mut self, q_star: &[f64]) {
        let problem = self.field.problem;
        self.try_start(q_star.to_vec());
        let is_linear = problem.q_dependence() == QDependence::None
            && (problem.algorithm.method.is_expectation()
                || problem.algorithm.method.is_maximum() && problem.dynamics.widest_row() == 1);
        if is_linear {
            return;
        }
        let affordable = WORK / ROUNDS / self.field.cost();
        let size = self.field.size(q_star);
        let policies: f64 = problem.dynamics.rows().map(|row| row.len() as f64).product();
        if policies <= MAX_POLICIES.min(affordable) {
            for mut policy in 0..policies as usize {
                let mut table = vec![0.0; q_star.len()];
                for row in problem.dynamics.rows() {
                    table[row.start + policy % row.len()] = size;
                    policy /= row.len();
                }
                self.try_start(table);
            }
        }
        let count = RANDOM_STARTS.min(affordable as usize);
        let mut stream = replica_streams(0, 1).remove(0);
        for start in 1..=count {
            let centre = self.tables.first().map_or(q_star, Vec::as_slice);
            let reach =
                3.0 * self.field.size(centre) * NEAREST.powf(1.0 - start as f64 / count as f64);
            self.try_start(
                centre.iter().map(|q| q + reach * stream.random_range(-1.0..1.0)).collect(),
            );
        }
    }

    /// Q* is at most `bound` in size.
    fn follow_from_zeros(&mut self, bound: f64) -> Result<FlowEnd, IllConditioned> {
        let mut start = vec![0.0; self.field.features.dimension()];
        let mut stream = replica_streams(0, 1).remove(0);
        let mut is_last_try = false;
        loop {
            let end = self.field.follow(start, &self.tables, bound)?;
            let FlowEnd::Elsewhere { weights, tied_states } = &end else { return Ok(end) };
            let table = self.field.table(weights);
            let known = self.tables.len();
            self.try_start(table.clone());
            if self.tables.len() > known {
                return self.field.follow(weights.clone(), &self.tables, bound);
            }
            if is_last_try || !tied_states.is_empty() {
                return Ok(end);
            }
            // The flow may rest at a root that repels, which noise would take the learner away from.
            let size = self.field.size(&table);
            let moved: Vec<f64> =
                table.iter().map(|q| q + size * stream.random_range(-1.0..1.0)).collect();
            start = self.field.features.weights_of(&moved)?;
            is_last_try = true;
        }
    }
}
