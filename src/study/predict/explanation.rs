//! Why the bias is what it is at one step size.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::linalg::l2_norm;

/// What the theory says about one step size, beside the bias itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Explanation {
    /// Where the predicted bias comes from; `None` if there is none.
    pub approximation: Option<Approximation>,
    /// How the gaps stand to the noise; `None` where the chain allows no theory.
    pub regime: Option<Regime>,
    /// The states whose action gap is within three standard deviations of the iterates, the closest first.
    pub contested_states: Vec<String>,
    /// The predicted bias by cause; αV has none.
    pub parts: Option<BiasParts>,
    /// How far each entry's true bias is likely to be from the predicted one, as a short simulation shows. For an exact
    /// bias it is 0, unless the learner can settle on several policies. `None` for an αV that was not checked.
    pub uncertainty: Option<Vec<Option<f64>>>,
}

/// How a bias was predicted. It prints as its name in the JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Approximation {
    /// The table is taken to be Gaussian given the chain's state. This holds in every regime, approximately.
    GaussianClosure,
    /// αV, which holds in the smooth regime as α → 0.
    FirstOrder,
    /// Each state's values have a law of their own, which need not be Gaussian. This serves models of any size.
    LocalClosure,
    /// The learner is linear, so the equations for its mean are solved as they stand, at any step size.
    Exact,
}

/// How the action gaps stand to the noise. It prints as its name in the JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Regime {
    /// The noise changes no greedy action, and the bias is about αV.
    Smooth,
    /// Some noisy values tie exactly and all other gaps are clear, so the bias grows like √α. With `averaged-greedy` it grows
    /// like α, but depends on which of them the learner settles on.
    Tied,
    /// Some gap is comparable with the noise, and the bias is no power of α.
    Crossover,
}

/// Three vectors that add up to the predicted bias.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BiasParts {
    /// From Markov memory: an update is correlated with where the chain goes next.
    pub memory: Vec<Option<f64>>,
    /// From the maximum, or any other curvature of the bootstrap value.
    pub maximisation: Vec<Option<f64>>,
    /// From the policy's dependence on the table.
    pub policy: Vec<Option<f64>>,
}

impl BiasParts {
    /// The L2 norms of memory, maximisation and policy.
    pub(crate) fn norms(&self) -> [f64; 3] {
        [&self.memory, &self.maximisation, &self.policy]
            .map(|part| l2_norm(part.iter().flatten().copied()))
    }
}

impl fmt::Display for Approximation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Regime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
