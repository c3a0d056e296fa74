//! The numbers that a model computes with.

use num_dual::DualNum;

/// A real number that may carry derivatives: `f64`, or a dual number.
///
/// Code that is generic over it is differentiated exactly. It has arithmetic and comparisons with
/// itself and with `f64` (on the right), `T::from(x)`, the usual functions (`exp`, `sin`, `powi`,
/// …), and `re()` for the plain value.
pub trait Scalar: DualNum<Primitive = f64> + Copy {}

impl<T: DualNum<Primitive = f64> + Copy> Scalar for T {}
