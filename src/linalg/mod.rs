//! Linear solves with residual checks, Markov chains and Lyapunov equations.

mod anderson;
mod chain;
mod dense;
mod graph;
mod lyapunov;
mod resolvent;
mod sparse_chain;

pub(crate) use anderson::Anderson;
pub(crate) use chain::{ChainError, Ergodic};
pub(crate) use dense::{Lu, euler_limit, null_projector, spectral_abscissa, square_root_factors};
pub(crate) use graph::Graph;
pub(crate) use lyapunov::{Lyapunov, solve_lyapunov};
pub(crate) use resolvent::Resolvent;
pub(crate) use sparse_chain::{Move, SparseChain};

/// Double precision did not suffice: a system is singular, or so nearly that its solution failed
/// the residual check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IllConditioned;

/// Largest accepted residual, relative to the terms that make it up. A stable solve leaves about
/// 10⁻¹⁶ times the dimension, so this rejects only real failures.
const RESIDUAL_TOLERANCE: f64 = 1e-10;

/// max |xᵢ|, or NaN if any element is NaN.
pub(crate) fn sup_norm(x: impl IntoIterator<Item = f64>) -> f64 {
    x.into_iter()
        .fold(0.0, |norm: f64, v| if v.abs() > norm || v.is_nan() { v.abs() } else { norm })
}

/// max |aᵢ − bᵢ|.
pub(crate) fn sup_distance(first: &[f64], second: &[f64]) -> f64 {
    sup_norm(first.iter().zip(second).map(|(a, b)| a - b))
}

/// √Σ xᵢ².
pub(crate) fn l2_norm(x: impl IntoIterator<Item = f64>) -> f64 {
    x.into_iter().fold(0.0, f64::hypot)
}

/// A stable sort by a number. All callers share one compiled sort, since each of the standard library's takes half a second to build.
pub(crate) fn sort_by_number<T>(items: &mut Vec<T>, number: impl Fn(&T) -> f64) {
    fn ascending(numbers: Vec<f64>) -> Vec<usize> {
        let mut order: Vec<usize> = (0..numbers.len()).collect();
        order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        order
    }
    let order = ascending(items.iter().map(number).collect());
    let mut unsorted: Vec<Option<T>> = items.drain(..).map(Some).collect();
    items.extend(order.into_iter().filter_map(|position| unsorted[position].take()));
}
