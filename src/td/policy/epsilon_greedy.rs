//! π(a) = ε/|A| + (1 − ε) [a is greedy] / (number of greedy actions).

use super::{Behaviour, Reaction};
use crate::sa::Scalar;
use crate::td::greedy::{Greedy, below, maximum, top};
use crate::td::registry::Spec;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct EpsilonGreedy {
    epsilon: f64,
    /// ε · 2³², to compare with 32 random bits.
    threshold: u64,
}

impl EpsilonGreedy {
    /// The high half of the bits decides whether to explore, and the low half which action.
    #[inline(always)]
    pub fn explores(self, bits: u64) -> bool {
        bits >> 32 < self.threshold
    }

    pub fn new(epsilon: f64) -> Self {
        Self { epsilon, threshold: (epsilon * (1u64 << 32) as f64).ceil() as u64 }
    }
}

impl Behaviour for EpsilonGreedy {
    fn probabilities<T: Scalar>(&self, _: usize, row: &[T], out: &mut [T]) {
        let top = top(row);
        let greedy_share =
            (1.0 - self.epsilon) / row.iter().filter(|q| q.re() == top).count() as f64;
        for (p, q) in out.iter_mut().zip(row) {
            *p = T::from(
                self.epsilon / row.len() as f64 + if q.re() == top { greedy_share } else { 0.0 },
            );
        }
    }

    #[inline(always)]
    fn expectation<T: Scalar>(&self, _: usize, row: &[T]) -> T {
        let sum: T = row.iter().copied().sum();
        sum * (self.epsilon / row.len() as f64) + maximum(row) * (1.0 - self.epsilon)
    }

    fn reaction(&self) -> Reaction {
        if self.epsilon < 1.0 { Reaction::Jumps } else { Reaction::None }
    }

    fn sample(&self, _: usize, row: &[f64], bits: u64) -> usize {
        if self.explores(bits) {
            below(row.len(), bits as u32)
        } else {
            Greedy::of(row).pick(row, bits as u32)
        }
    }
}

impl Spec for EpsilonGreedy {
    const EXAMPLE: &'static str = "epsilon-greedy:0.3";
    const RULE: &'static str = "with probability ε any action, and else a greedy one";
    const ARGUMENT: &'static str = "an ε between 0 and 1";

    fn parse(argument: Option<&str>) -> Option<Self> {
        let epsilon = argument?.parse().ok()?;
        (0.0..=1.0).contains(&epsilon).then(|| Self::new(epsilon))
    }

    fn argument(&self) -> Option<String> {
        Some(self.epsilon.to_string())
    }
}
