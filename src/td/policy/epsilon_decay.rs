//! An ε that decays while the learner runs.

use std::fmt;

use crate::td::registry::count;

/// The longest run.
const MAX_STEPS: u64 = 1_000_000_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EpsilonDecay {
    /// `visits:P`: ε = n⁻ᴾ at a state's n-th visit (van Hasselt, 2010).
    Visits { power: f64 },
    /// `linear:FROM:TO:STEPS`: ε falls linearly over so many steps, and then stays (Mnih et al., 2015).
    Linear { from: f64, to: f64, steps: u64 },
}

impl EpsilonDecay {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let fraction = |text: &str| text.parse().ok().filter(|x| (0.0..=1.0).contains(x));
        let parts: Vec<&str> = text.split(':').map(str::trim).collect();
        match parts[..] {
            // Above the power 1, a state would explore only finitely often.
            ["visits", power] => {
                Some(Self::Visits { power: fraction(power).filter(|&p| p > 0.0)? })
            }
            ["linear", from, to, steps] => Some(Self::Linear {
                from: fraction(from)?,
                to: fraction(to)?,
                steps: count(steps, MAX_STEPS)?,
            }),
            _ => None,
        }
    }

    /// ε after so many `earlier` visits or steps.
    pub fn after(self, earlier: u64) -> f64 {
        match self {
            Self::Visits { power } => (1.0 + earlier as f64).powf(-power),
            Self::Linear { to, steps, .. } if earlier >= steps => to,
            Self::Linear { from, to, steps } => from + (to - from) * earlier as f64 / steps as f64,
        }
    }

    /// ε in the long run. Fixed points are those of this ε.
    pub fn limit(self) -> f64 {
        match self {
            Self::Visits { .. } => 0.0,
            Self::Linear { to, .. } => to,
        }
    }
}

impl fmt::Display for EpsilonDecay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Visits { power } => write!(f, "visits:{power}"),
            Self::Linear { from, to, steps } => write!(f, "linear:{from}:{to}:{steps}"),
        }
    }
}
