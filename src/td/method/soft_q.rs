//! Soft Q-learning: v = τ log Σₐ exp(Q(s′, a)/τ).

use super::Backup;
use super::mellowmax::{log_mean_exp, softmax_shares};
use crate::sa::Scalar;
use crate::td::policy::Behaviour;
use crate::td::registry::{Spec, temperature};
use crate::td::rows::Rows;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SoftQ {
    temperature: f64,
}

impl Backup for SoftQ {
    #[inline(always)]
    fn backup<T: Scalar>(&self, next: Rows<'_, T>, _: usize, _: &impl Behaviour) -> T {
        log_mean_exp(next.table(0), self.temperature)
            + self.temperature * (next.actions() as f64).ln()
    }

    fn slopes(&self, _: usize, row: &[f64], _: &impl Behaviour) -> Vec<f64> {
        softmax_shares(row, self.temperature)
    }

    fn temperature(&self) -> Option<f64> {
        Some(self.temperature)
    }
}

impl Spec for SoftQ {
    const EXAMPLE: &'static str = "soft-q:2";
    const ARGUMENT: &'static str = "a positive temperature";

    fn parse(argument: Option<&str>) -> Option<Self> {
        temperature(argument).map(|temperature| Self { temperature })
    }

    fn argument(&self) -> Option<String> {
        Some(self.temperature.to_string())
    }
}
