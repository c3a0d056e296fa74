//! The plug-in estimate with linear features: the root of the method's mean update in the empirical MDP.
//!
//! The entries are weighted by how often the root's own policy would play them in that MDP. The observed visits, which least-squares
//! TD takes, are those of a learner with a step size, and would bring its bias back.

use std::borrow::Cow;

use super::PlugIn;
use crate::estimate::{Summary, TAIL, student_quantile};
use crate::linalg::sup_norm;
use crate::mdp::TransitionCounts;
use crate::td::Problem;
use crate::td::features::MeanField;

/// What Newton's method may leave in a root, as a share of the largest value.
const ROUNDING: f64 = 1e-9;

/// What is asked of the end of Newton's method.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    AttractingRoot,
    /// If it goes round among greedy policies, the root for one of them will do.
    AnyEnd,
}

/// Of the `problem` it reads the states and actions, the discount and the method, and nothing of how the environment behaves.
fn solve(
    problem: &Problem<'_>,
    counts: &TransitionCounts,
    start: &[f64],
    wanted: Wanted,
) -> Option<Vec<f64>> {
    let features = problem.features.as_ref()?;
    let rows: Vec<_> = problem.dynamics.rows().collect();
    let empirical = Problem {
        algorithm: problem.algorithm.clone(),
        policy: problem.policy.clone(),
        time_limit: problem.time_limit,
        ..Problem::q_learning_on(
            Cow::Owned(counts.with_all_entries(&rows, problem.dynamics.discount)),
            Vec::new(),
        )
    };
    let field = MeanField::new(&empirical, features, &|entry| counts.visits(entry) > 0.0).ok()?;
    let end = field.newton(features.weights_of(start).ok()?, start.to_vec()).ok()?;
    let table = features.table(&end.weights);
    let is_wanted =
        wanted == Wanted::AnyEnd || end.is_root && field.attracting(end.weights).is_some();
    is_wanted.then_some(table)
}

/// One replica's estimate, which is searched for from its learner's `table`.
pub(in crate::study) fn of_replica(
    problem: &Problem<'_>,
    counts: &TransitionCounts,
    table: &[f64],
) -> Option<Vec<f64>> {
    solve(problem, counts, table, Wanted::AnyEnd)
}

/// The estimate from the `counts` of all replicas. Its intervals come from the spread of the `replicas`' own estimates, which takes
/// in the noise of the visits, and any jump of the root with a greedy action.
pub(in crate::study) fn pooled(
    problem: &Problem<'_>,
    counts: &TransitionCounts,
    replicas: &[Option<Vec<f64>>],
) -> Option<PlugIn> {
    /// Policy iteration may go round from one start and not from another.
    const STARTS: usize = 4;
    let solved: Vec<&Vec<f64>> = replicas.iter().flatten().collect();
    let spread = Summary::of(&solved);
    let mut starts = [&spread.mean]
        .into_iter()
        .chain(solved.iter().copied())
        .filter(|start| !start.is_empty())
        .take(STARTS);
    let mean = starts.find_map(|start| solve(problem, counts, start, Wanted::AttractingRoot))?;

    let entries = mean.len();
    // Bonferroni's correction shares the 5% among the entries.
    let t = student_quantile(TAIL / entries as f64, solved.len())
        .filter(|_| solved.len() == replicas.len());
    let rounding = ROUNDING * sup_norm(mean.iter().copied());
    let mut plug_in = PlugIn::without_values(counts, entries);
    for (entry, &value) in mean.iter().enumerate() {
        plug_in.mean[entry] = Some(value);
        if let Some(t) = t {
            let stderr = spread.noise(entry);
            // The replicas' mean differs from the pooled root by the bias of a short sample, which bounds that of a long one.
            let half_width = t * stderr + (spread.mean[entry] - value).abs() + rounding;
            plug_in.stderr[entry] = Some(stderr);
            plug_in.lower[entry] = Some(value - half_width);
            plug_in.upper[entry] = Some(value + half_width);
        }
    }
    Some(plug_in)
}
