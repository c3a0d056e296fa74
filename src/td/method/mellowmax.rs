//! Mellowmax: v = τ log meanₐ exp(Q(s′, a)/τ).

use super::Backup;
use crate::sa::Scalar;
use crate::td::greedy::top;
use crate::td::policy::Behaviour;
use crate::td::registry::{Spec, temperature};
use crate::td::rows::Rows;

/// Taken from the maximum, so that nothing overflows, and through exp − 1 and log(1 + ·), so that a
/// large τ gives the mean and not rounding.
#[inline(always)]
pub(super) fn log_mean_exp<T: Scalar>(row: &[T], temperature: f64) -> T {
    let top = top(row);
    let excess: T = row.iter().map(|&q| ((q - top) / temperature).exp_m1()).sum();
    (excess / row.len() as f64).ln_1p() * temperature + top
}

/// The derivative of that by each value: exp(Q(a)/τ) over the sum of those.
pub(super) fn softmax_shares(row: &[f64], temperature: f64) -> Vec<f64> {
    let top = top(row);
    let weights: Vec<f64> = row.iter().map(|q| ((q - top) / temperature).exp()).collect();
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mellowmax {
    temperature: f64,
}

impl Backup for Mellowmax {
    #[inline(always)]
    fn backup<T: Scalar>(&self, next: Rows<'_, T>, _: usize, _: &impl Behaviour) -> T {
        log_mean_exp(next.table(0), self.temperature)
    }

    fn slopes(&self, _: usize, row: &[f64], _: &impl Behaviour) -> Vec<f64> {
        softmax_shares(row, self.temperature)
    }

    fn temperature(&self) -> Option<f64> {
        Some(self.temperature)
    }
}

impl Spec for Mellowmax {
    const EXAMPLE: &'static str = "mellowmax:2";
    const ARGUMENT: &'static str = "a positive temperature";

    fn parse(argument: Option<&str>) -> Option<Self> {
        temperature(argument).map(|temperature| Self { temperature })
    }

    fn argument(&self) -> Option<String> {
        Some(self.temperature.to_string())
    }
}
