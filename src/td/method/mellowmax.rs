//! Mellowmax (Asadi and Littman, 2017): v = τ log meanₐ exp(Q(s′, a)/τ).

use crate::sa::Scalar;
use crate::td::NextState;
use crate::td::backup::{Backup, Kinks, Properties, Target};
use crate::td::policy::Policy;
use crate::td::registry::{Spec, temperature};
use crate::td::soft_maximum::{log_mean_exp, softmax_shares};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mellowmax {
    temperature: f64,
}

impl Backup for Mellowmax {
    #[inline(always)]
    fn value<T: Scalar>(&self, next: NextState<'_, T>) -> T {
        log_mean_exp(next.q(), self.temperature)
    }
}

impl Properties for Mellowmax {
    fn temperature(&self) -> Option<f64> {
        Some(self.temperature)
    }

    fn target(&self, _: &Policy) -> Target {
        Target::Own
    }

    fn kinks(&self) -> Kinks {
        Kinks::None
    }

    fn slopes(&self, _: usize, row: &[f64], _: &Policy) -> Vec<f64> {
        softmax_shares(row, self.temperature)
    }
}

impl Spec for Mellowmax {
    const EXAMPLE: &'static str = "mellowmax:2";
    const RULE: &'static str = "v = τ log mean exp(Q(s′, ·)/τ) (Asadi and Littman 2017)";
    const ARGUMENT: &'static str = "a positive temperature";

    fn parse(argument: Option<&str>) -> Option<Self> {
        temperature(argument).map(|temperature| Self { temperature })
    }

    fn argument(&self) -> Option<String> {
        Some(self.temperature.to_string())
    }
}
