//! What happens along a run.

use std::ops::ControlFlow;

use ndarray::{Array2, s};

use super::walks;
use crate::sa::{Model, ModelError, Recursion, Simulation, check_size, recurrence};
use crate::simulate::Snapshot;

/// One run at one step size, with a row for each step that was asked for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trajectory {
    /// θₙ.
    pub last: Array2<f64>,
    /// θ̄ₙ, the mean of θ₁ … θₙ; θ₀ at n = 0.
    pub average: Array2<f64>,
    /// θ̄_{n/2:n}, the mean of the iterates after ⌊n/2⌋ up to n; θ₀ at n = 0.
    pub tail_average: Array2<f64>,
}

/// The runs of a `simulation` from `theta`, by replica and then by step size, seen after each of the
/// numbers of steps in `at`. They count from the start: the simulation's own lengths play no part.
pub fn trajectories(
    recursion: &impl Recursion,
    theta: &[f64],
    simulation: &Simulation,
    at: &[u64],
) -> Result<Vec<Vec<Trajectory>>, ModelError> {
    check_size(&[3, simulation.replicas, simulation.step_sizes.len(), at.len(), theta.len()])?;
    let mut stops: Vec<u64> = at.iter().flat_map(|&n| [n / 2, n]).chain([0]).collect();
    stops.sort_unstable();
    stops.dedup();
    let index = |n: u64| stops.partition_point(|&stop| stop < n);
    let end = stops[stops.len() - 1];
    walks(recursion, theta, simulation, end, &|_| ControlFlow::Continue(()), |mut walk, report| {
        let mut seen = vec![Snapshot { last: theta.to_vec(), sum: vec![0.0; theta.len()] }];
        seen.extend(walk.run(&[end], &stops[1..], report)?.snapshots);
        let table = |value: &dyn Fn(u64, usize) -> f64| {
            Array2::from_shape_fn((at.len(), theta.len()), |(row, i)| value(at[row], i))
        };
        let mean = |from: u64, n: u64, i: usize| {
            if n == 0 {
                theta[i]
            } else {
                (seen[index(n)].sum[i] - seen[index(from)].sum[i]) / (n - from) as f64
            }
        };
        Ok(Trajectory {
            last: table(&|n, i| seen[index(n)].last[i]),
            average: table(&|n, i| mean(0, n, i)),
            tail_average: table(&|n, i| mean(n / 2, n, i)),
        })
    })
}

/// Runs that are random for `k` steps and deterministic from there: row n is θₙ up to k, and φₙ₋ₖ(θₖ) on to
/// the simulation's `steps`. They come by replica and then by step size, and begin as [`trajectories`] do.
///
/// The mean over replicas of h(row n) is the z_{n,k} of the proofs. Only the random part is projected.
pub fn hybrid(
    model: &impl Model,
    theta: &[f64],
    simulation: &Simulation,
    k: u64,
) -> Result<Vec<Vec<Array2<f64>>>, ModelError> {
    let steps = simulation.steps as usize;
    let k = k.min(simulation.steps) as usize;
    check_size(&[
        simulation.replicas,
        simulation.step_sizes.len(),
        steps.saturating_add(1),
        theta.len(),
    ])?;
    let at: Vec<u64> = (0..=k as u64).collect();
    let mut replicas = Vec::new();
    for random in trajectories(model, theta, simulation, &at)? {
        let mut paths = Vec::new();
        for (Trajectory { last, .. }, &alpha) in random.iter().zip(simulation.step_sizes.as_slice())
        {
            let mut path = Array2::zeros((steps + 1, theta.len()));
            path.slice_mut(s![..=k, ..]).assign(last);
            path.slice_mut(s![k.., ..]).assign(&recurrence(
                model,
                &last.row(k).to_vec(),
                alpha,
                steps - k,
            )?);
            paths.push(path);
        }
        replicas.push(paths);
    }
    Ok(replicas)
}
