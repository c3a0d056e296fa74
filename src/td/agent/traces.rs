//! Replacing eligibility traces (Singh and Sutton, 1996): z(s, a) = 1; Q += α δ z; z ← γλ z.
//!
//! They leave the method's fixed point where it is. There δ has mean zero given the past and the step's state and action, and z
//! is known from just those, so δ z has mean zero too.

use crate::td::registry::Spec;

/// Smaller traces are dropped, so that a step changes at most log(10⁻⁶)/log(γλ) coordinates, however large the model is. That changes
/// the updates by about this share, and the fixed point not at all.
const LEAST_TRACE: f64 = 1e-6;

/// λ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Lambda(pub f64);

/// The coordinates whose z is not 0, each with its z.
#[derive(Default)]
pub(super) struct Traces(pub Vec<(usize, f64)>);

impl Traces {
    pub fn visit(&mut self, coordinate: usize) {
        match self.0.iter_mut().find(|(traced, _)| *traced == coordinate) {
            Some((_, trace)) => *trace = 1.0,
            None => self.0.push((coordinate, 1.0)),
        }
    }

    /// A `factor` of 0 clears them.
    pub fn decay(&mut self, factor: f64) {
        self.0.retain_mut(|(_, trace)| {
            *trace *= factor;
            *trace >= LEAST_TRACE
        });
    }
}

impl Spec for Lambda {
    const EXAMPLE: &'static str = "trace:0.8";
    const RULE: &'static str = "replacing eligibility traces with this λ; Q-learning cuts them at an action that is not greedy (Watkins 1989)";
    const ARGUMENT: &'static str = "a λ from 0 to 1";

    fn parse(argument: Option<&str>) -> Option<Self> {
        argument?.parse().ok().filter(|lambda| (0.0..=1.0).contains(lambda)).map(Self)
    }

    fn argument(&self) -> Option<String> {
        Some(self.0.to_string())
    }
}
