//! What happens along a run.

use ndarray::{Array1, Array2, aview1, s};

use super::flow::{check_size, recurrence};
use super::{Model, ModelError, Recursion, Simulation};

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
    simulation.walks(recursion, theta, |mut walk, _| {
        let mut lasts = vec![theta.to_vec()];
        let mut sums = vec![Array1::<f64>::zeros(theta.len())];
        for (i, segment) in stops.windows(2).map(|ends| ends[1] - ends[0]).enumerate() {
            sums.push(&sums[i] + Array1::from(walk.advance(segment)?) * segment as f64);
            lasts.push(walk.theta.clone());
        }
        let table = |value: &dyn Fn(u64, usize) -> f64| {
            Array2::from_shape_fn((at.len(), theta.len()), |(row, i)| value(at[row], i))
        };
        let mean = |from: u64, n: u64, i: usize| {
            if n == 0 {
                theta[i]
            } else {
                (sums[index(n)][i] - sums[index(from)][i]) / (n - from) as f64
            }
        };
        Ok(Trajectory {
            last: table(&|n, i| lasts[index(n)][i]),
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
    simulation.walks(model, theta, |mut walk, alpha| {
        let mut path = Array2::zeros((steps + 1, theta.len()));
        for n in 0..k {
            path.row_mut(n).assign(&aview1(&walk.theta));
            walk.advance(1)?;
        }
        path.slice_mut(s![k.., ..]).assign(&recurrence(model, &walk.theta, alpha, steps - k)?);
        Ok(path)
    })
}
