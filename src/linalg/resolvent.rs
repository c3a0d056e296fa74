//! Solving (I − M) x = b for a sparse substochastic M, as policy evaluation does.

use std::sync::OnceLock;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::solvers::Solve;
use faer::matrix_free::IdentityPrecond;
use faer::matrix_free::bicgstab::{BicgParams, bicgstab, bicgstab_scratch};
use faer::sparse::{SparseColMat, Triplet, linalg::solvers::Lu as SparseLu};
use faer::{Mat, MatRef, Par};

use super::{IllConditioned, Lu, RESIDUAL_TOLERANCE};

/// Up to here a dense factorisation takes a millisecond or so, and nothing can go wrong with it.
const DENSE_LIMIT: usize = 256;
/// A chain that mixes fast needs a few dozen iterations. One that needs more than this is local
/// in structure, like a grid, and then its sparse factors fill in little.
const MAX_ITERATIONS: usize = 300;
/// What one pass of the iteration must gain; refinement supplies the remaining digits.
const ITERATION_TOLERANCE: f64 = 1e-9;
/// That holds for the Euclidean norm, and this leaves room for the largest element.
const ROUGH_TOLERANCE: f64 = 10.0 * ITERATION_TOLERANCE;
/// In so many steps a chain with two successors a state reaches 65,000 states.
const SPREADING_STEPS: usize = 16;
/// Two passes reach rounding level, and a third is spare.
const MAX_PASSES: usize = 3;
/// ‖x‖/‖b‖ bounds the condition number from below. Past this, under four digits are left.
const MAX_GROWTH: f64 = 1e12;

/// (I − M)⁻¹ as an operator.
pub(crate) struct Resolvent {
    system: SparseColMat<usize, f64>,
    dense: Option<Lu>,
    /// Computed once iteration has failed, and used from then on.
    sparse: OnceLock<Option<SparseLu<usize, f64>>>,
}

impl Resolvent {
    /// `elements` are the (row, column, value) of M; repeats add up.
    pub fn new(
        n: usize,
        elements: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self, IllConditioned> {
        let identity = (0..n).map(|i| Triplet::new(i, i, 1.0));
        let triplets: Vec<_> =
            identity.chain(elements.into_iter().map(|(i, j, m)| Triplet::new(i, j, -m))).collect();
        let system =
            SparseColMat::try_new_from_triplets(n, n, &triplets).map_err(|_| IllConditioned)?;
        let dense = (n <= DENSE_LIMIT).then(|| Lu::new(system.to_dense().as_ref()));
        Ok(Self { system, dense, sparse: OnceLock::new() })
    }

    /// (I − M)⁻¹ b, refined until the residual is at rounding level.
    pub fn solve(&self, b: &[f64]) -> Result<Vec<f64>, IllConditioned> {
        let b = MatRef::from_column_major_slice(b, b.len(), 1);
        let mut x = Mat::<f64>::zeros(b.nrows(), 1);
        let mut residual = b.to_owned();
        for _ in 0..MAX_PASSES {
            if residual.norm_max() <= f64::EPSILON * x.norm_max() {
                break;
            }
            x += self.pass(residual.as_ref())?;
            residual = b - &self.system * &x;
        }
        let is_accurate = x.is_all_finite()
            && residual.norm_max() <= RESIDUAL_TOLERANCE * x.norm_max()
            && x.norm_max() <= MAX_GROWTH * b.norm_max();
        if is_accurate { Ok(x.col_as_slice(0).to_vec()) } else { Err(IllConditioned) }
    }

    /// The same with a residual of at most 10⁻⁸ of b. One pass mostly gives that, in a third of the time.
    pub fn solve_roughly(&self, b: &[f64]) -> Result<Vec<f64>, IllConditioned> {
        let column = MatRef::from_column_major_slice(b, b.len(), 1);
        let x = self.pass(column)?;
        let is_accurate = x.is_all_finite()
            && (column - &self.system * &x).norm_max() <= ROUGH_TOLERANCE * column.norm_max()
            && x.norm_max() <= MAX_GROWTH * column.norm_max();
        if is_accurate { Ok(x.col_as_slice(0).to_vec()) } else { self.solve(b) }
    }

    /// (I − M)⁻¹ as a dense matrix.
    pub fn to_dense(&self) -> Result<Mat<f64>, IllConditioned> {
        Lu::new(self.system.to_dense().as_ref()).inverse()
    }

    fn pass(&self, b: MatRef<'_, f64>) -> Result<Mat<f64>, IllConditioned> {
        if let Some(lu) = &self.dense {
            return lu.solve(b);
        }
        if self.sparse.get().is_none() {
            if let Some(x) = self.iterate(b, Mat::zeros(b.nrows(), 1)) {
                return Ok(x);
            }
            if let Some(start) = self.start_with_wide_residual(b)
                && let Some(x) = self.iterate(b, start)
            {
                return Ok(x);
            }
        }
        let factors = self.sparse.get_or_init(|| self.system.sp_lu().ok());
        Ok(factors.as_ref().ok_or(IllConditioned)?.solve(b))
    }

    /// BiCGSTAB divides by zero if its first residual r is orthogonal to M r and M² r, as it is when only a few states
    /// have a reward. From this start the residual is ((I + M)/2)ᵏ b, which also covers the states that lead to those.
    ///
    /// There is none if b covers most states already, or if k steps do not reach most of them. Such a chain is local in
    /// structure, and only its factors give the tiny values far from a reward to full relative accuracy.
    fn start_with_wide_residual(&self, b: MatRef<'_, f64>) -> Option<Mat<f64>> {
        let covers_most = |x: MatRef<'_, f64>| {
            2 * x.col(0).iter().filter(|&&value| value != 0.0).count() > x.nrows()
        };
        let mut x = Mat::zeros(b.nrows(), 1);
        for _ in 0..SPREADING_STEPS {
            x += (b - &self.system * &x) * 0.5;
        }
        if !covers_most(b) && covers_most(x.as_ref()) { Some(x) } else { None }
    }

    /// BiCGSTAB (van der Vorst, 1992), starting from `x`.
    fn iterate(&self, b: MatRef<'_, f64>, mut x: Mat<f64>) -> Option<Mat<f64>> {
        let none = IdentityPrecond { dim: b.nrows() };
        let system = self.system.as_ref();
        let params = BicgParams {
            rel_tolerance: ITERATION_TOLERANCE,
            max_iters: MAX_ITERATIONS,
            ..Default::default()
        };
        let mut workspace = MemBuffer::new(bicgstab_scratch(none, none, system, 1, Par::Seq));
        let stack = MemStack::new(&mut workspace);
        bicgstab(x.as_mut(), none, none, system, b, params, |_| {}, Par::Seq, stack).ok()?;
        // The iteration's own residual can drift from the true one, so judge by the latter.
        let gain = (b - system * &x).norm_l2() / b.norm_l2();
        (gain <= ITERATION_TOLERANCE.sqrt()).then_some(x)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_corridor_is_solved_by_the_sparse_factors() {
        // Steps to the end of a corridor: information travels one cell per iteration.
        let n = 5000;
        let resolvent = Resolvent::new(n, (1..n).map(|i| (i, i - 1, 1.0))).unwrap();
        let x = resolvent.solve(&vec![1.0; n]).unwrap();
        assert!(x.iter().enumerate().all(|(i, x)| (x - (i + 1) as f64).abs() < 1e-9));
        assert!(resolvent.sparse.get().is_some());
    }

    #[test]
    fn a_fast_mixing_chain_is_solved_by_iteration() {
        let n = 3001;
        let next = |i: usize| [2, 3, 5, 7].map(|k| (k * i + k * k) % n);
        let resolvent =
            Resolvent::new(n, (0..n).flat_map(|i| next(i).map(|j| (i, j, 0.999 / 4.0)))).unwrap();
        let wanted: Vec<f64> = (0..n).map(|i| (i as f64).sin()).collect();
        let b: Vec<f64> = (0..n)
            .map(|i| wanted[i] - next(i).iter().map(|&j| 0.999 / 4.0 * wanted[j]).sum::<f64>())
            .collect();
        let x = resolvent.solve(&b).unwrap();
        assert!(x.iter().zip(&wanted).all(|(x, w)| (x - w).abs() < 1e-12));
        assert!(resolvent.sparse.get().is_none());
    }

    /// The sparse factors of such a chain are nearly dense, so they would take time like n³.
    #[test]
    fn a_single_reward_in_a_fast_mixing_chain_is_solved_by_iteration() {
        let n = 3001;
        for factors in [&[2, 3][..], &[2, 3, 5, 7]] {
            let probability = 0.9 / factors.len() as f64;
            let next = |i: usize| factors.iter().map(move |k| (k * i + k * k) % n);
            for rewarded in (0..n).step_by(300) {
                let elements = (0..n).flat_map(|i| next(i).map(move |j| (i, j, probability)));
                let resolvent = Resolvent::new(n, elements).unwrap();
                let mut b = vec![0.0; n];
                b[rewarded] = 1.0;
                let x = resolvent.solve(&b).unwrap();
                for i in 0..n {
                    let lookahead = b[i] + next(i).map(|j| probability * x[j]).sum::<f64>();
                    assert!((x[i] - lookahead).abs() < 1e-13);
                }
                assert!(resolvent.sparse.get().is_none(), "{factors:?}, state {rewarded}");
            }
        }
    }

    #[test]
    fn a_chain_that_never_ends_is_an_error() {
        for n in [3, 1000] {
            let ring = (0..n).flat_map(|i| [(i, (i + 1) % n, 0.3), (i, (i + 2) % n, 0.7)]);
            assert_eq!(Resolvent::new(n, ring).unwrap().solve(&vec![1.0; n]), Err(IllConditioned));
        }
    }
}
