//! π(a) = 1/|A|, whatever the table says.

use super::{Behaviour, QDependence};
use crate::sa::Scalar;
use crate::td::greedy::below;
use crate::td::registry::Spec;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Uniform;

impl Behaviour for Uniform {
    fn probabilities<T: Scalar>(&self, _: usize, row: &[T], out: &mut [T]) {
        out.fill(T::from(1.0 / row.len() as f64));
    }

    #[inline(always)]
    fn expectation<T: Scalar>(&self, _: usize, row: &[T]) -> T {
        row.iter().copied().sum::<T>() * (1.0 / row.len() as f64)
    }

    fn q_dependence(&self) -> QDependence {
        QDependence::None
    }

    fn sample(&self, _: usize, row: &[f64], bits: u64) -> usize {
        below(row.len(), bits as u32)
    }
}

impl Spec for Uniform {
    const EXAMPLE: &'static str = "uniform";
    const RULE: &'static str = "every action equally often";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument.is_none().then_some(Self)
    }
}
