//! Richardson-Romberg extrapolation to α = 0, with intervals.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::auto::Fallback;
use super::auto::{AUTO_LEVELS, choose_exponents};
use super::remainder::{NoInterval, margins};
use super::step_sizes::sort_and_find_repeat;
use super::weights::weights;
use super::{EstimateError, Samples, StepSizes};

/// Which powers of α to remove from the averages.
///
/// It parses from, and prints as, `auto`, `none` or a list such as `0.5,1`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Extrapolation {
    /// Choose from the samples alone.
    #[default]
    Auto,
    /// Keep the plain average at the smallest step size.
    None,
    /// Remove α^p for each p, using the smallest step sizes, one more than there are exponents.
    Exponents(Vec<f64>),
}

/// An estimate of the limit α → 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Extrapolated {
    /// The powers of α that were removed; empty for the plain average.
    pub exponents: Vec<f64>,
    /// The weights of the smallest step sizes, in ascending order of α.
    pub weights: Vec<f64>,
    /// The estimate.
    pub mean: Vec<f64>,
    /// Its standard error across replicas; `None` for a single replica.
    pub stderr: Option<Vec<f64>>,
    /// What is left of the error, as `remainder_source` explains; `None` for a single step size, or if
    /// bare averages get no intervals.
    pub remainder: Vec<Option<f64>>,
    /// The interval's lower end; `None` for a single replica or step size, and if bare averages follow no clean power of α.
    pub lower: Vec<Option<f64>>,
    /// The interval's upper end.
    pub upper: Vec<Option<f64>>,
    /// Where the remainder and the interval come from. A saved result that does not say has the heuristic.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remainder_source: Option<RemainderSource>,
}

/// How the interval of an [`Extrapolated`] was found. It prints as its name in the JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RemainderSource {
    /// The remainder is the measured distance to the plug-in estimate. The half-width is that plus the plug-in's own, and
    /// with a chance of 95% or more all the intervals hold at once.
    PlugIn,
    /// There were no transitions to count, so the remainder is a guess from how the averages change with α, and there is one
    /// only if they follow a clean power of it. The half-width adds a 95% margin for the noise of all coordinates at once.
    Heuristic,
}

impl fmt::Display for RemainderSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Extrapolated {
    /// Replaces the heuristic by the distance to the plug-in estimate. `plug_in` gives a coordinate's estimate and
    /// half-width, if it has them. There were this many `step_sizes`.
    pub(crate) fn measure_remainder(
        &mut self,
        step_sizes: usize,
        plug_in: impl Fn(usize) -> Option<(f64, f64)>,
    ) {
        self.remainder_source = Some(RemainderSource::PlugIn);
        for coordinate in 0..self.mean.len() {
            let Some((estimate, half_width)) = plug_in(coordinate).filter(|_| step_sizes > 1)
            else {
                self.drop_interval(coordinate);
                continue;
            };
            let mean = self.mean[coordinate];
            let remainder = (mean - estimate).abs();
            self.remainder[coordinate] = Some(remainder);
            if self.stderr.is_some() {
                self.lower[coordinate] = Some(mean - (remainder + half_width));
                self.upper[coordinate] = Some(mean + (remainder + half_width));
            }
        }
    }

    /// Withdraws the interval of a coordinate whose samples cannot support one.
    pub(crate) fn drop_interval(&mut self, coordinate: usize) {
        self.remainder[coordinate] = None;
        self.lower[coordinate] = None;
        self.upper[coordinate] = None;
    }
}

/// What an estimate lacks, and why.
#[derive(Clone, Copy)]
pub(crate) struct Doubts {
    pub fallback: Option<Fallback>,
    pub no_interval: Option<NoInterval>,
}

/// Extrapolates within each replica, and takes the errors across replicas. There are intervals only if the averages at three or
/// more step sizes follow a clean power of α.
///
/// ```
/// use qbias::{Extrapolation, Samples, StepSizes, extrapolate};
///
/// // One replica whose averages are 5 + 3α.
/// let averages = vec![vec![vec![5.3], vec![5.6]]];
/// let samples = Samples::new(StepSizes::new([0.1, 0.2])?, averages)?;
/// let estimate = extrapolate(&samples, &Extrapolation::Exponents(vec![1.0]))?;
/// assert!((estimate.mean[0] - 5.0).abs() < 1e-12);
/// # Ok::<(), qbias::EstimateError>(())
/// ```
pub fn extrapolate(samples: &Samples, how: &Extrapolation) -> Result<Extrapolated, EstimateError> {
    let all: Vec<usize> = (0..samples.dimension()).collect();
    Ok(extrapolate_judging(samples, how, &all)?.0)
}

/// As [`extrapolate`], but only the `judged` coordinates choose the exponent and the remainder,
/// so that those which have not converged cannot spoil the others.
pub(crate) fn extrapolate_judging(
    samples: &Samples,
    how: &Extrapolation,
    judged: &[usize],
) -> Result<(Extrapolated, Doubts), EstimateError> {
    let alphas = samples.step_sizes().as_slice();
    let (exponents, fallback) = match how {
        Extrapolation::Auto => match choose_exponents(samples, judged) {
            Ok(exponents) if check_weights(alphas, &exponents).is_ok() => (exponents, None),
            Ok(_) => (Vec::new(), Some(Fallback::TooClose)),
            Err(reason) => (Vec::new(), Some(reason)),
        },
        fixed => (fixed.fixed_exponents(samples.step_sizes())?, None),
    };
    let weights = weights(&alphas[..=exponents.len()], &exponents)?;
    let estimate = samples.combine(0, &weights);

    let margins = margins(samples, &estimate.mean, judged);
    let mut extrapolated = Extrapolated {
        exponents,
        weights,
        mean: estimate.mean,
        stderr: estimate.stderr,
        remainder: vec![None; samples.dimension()],
        lower: vec![None; samples.dimension()],
        upper: vec![None; samples.dimension()],
        remainder_source: Some(RemainderSource::Heuristic),
    };
    if let Ok(margins) = &margins {
        for &i in judged {
            let half_width = margins.remainder[i] + margins.noise[i];
            extrapolated.remainder[i] = Some(margins.remainder[i]);
            extrapolated.lower[i] = Some(extrapolated.mean[i] - half_width);
            extrapolated.upper[i] = Some(extrapolated.mean[i] + half_width);
        }
    }
    Ok((extrapolated, Doubts { fallback, no_interval: margins.err() }))
}

fn check_weights(alphas: &[f64], exponents: &[f64]) -> Result<(), EstimateError> {
    weights(&alphas[..=exponents.len()], exponents).map(drop)
}

impl Extrapolation {
    /// How many of the smallest step sizes the estimate rests on, when so many are `available`.
    pub(crate) fn levels_needed(&self, available: usize) -> usize {
        match self {
            Self::Auto => available.min(AUTO_LEVELS),
            Self::None => 1,
            Self::Exponents(exponents) => exponents.len() + 1,
        }
    }

    /// The exponents that were asked for, sorted, once they are known to suit the step sizes.
    pub(crate) fn fixed_exponents(
        &self,
        step_sizes: &StepSizes,
    ) -> Result<Vec<f64>, EstimateError> {
        let Self::Exponents(exponents) = self else {
            return Ok(Vec::new());
        };
        let exponents = checked_exponents(exponents.clone())?;
        if exponents.len() >= step_sizes.len() {
            return Err(EstimateError::TooFewStepSizes {
                exponents: exponents.len(),
                levels: step_sizes.len(),
            });
        }
        check_weights(step_sizes.as_slice(), &exponents)?;
        Ok(exponents)
    }
}

fn checked_exponents(mut exponents: Vec<f64>) -> Result<Vec<f64>, EstimateError> {
    if let Some(&p) = exponents.iter().find(|p| !(p.is_finite() && **p > 0.0)) {
        return Err(EstimateError::ExponentRange(p));
    }
    match sort_and_find_repeat(&mut exponents) {
        Some(p) => Err(EstimateError::RepeatedExponent(p)),
        None => Ok(exponents),
    }
}

impl FromStr for Extrapolation {
    type Err = EstimateError;

    fn from_str(text: &str) -> Result<Self, EstimateError> {
        match text.trim() {
            "auto" => Ok(Self::Auto),
            "none" => Ok(Self::None),
            list => {
                let exponents: Result<Vec<f64>, _> =
                    list.split(',').map(|p| p.trim().parse()).collect();
                let exponents =
                    exponents.map_err(|_| EstimateError::UnknownExtrapolation(text.to_owned()))?;
                checked_exponents(exponents).map(Self::Exponents)
            }
        }
    }
}

impl fmt::Display for Extrapolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Exponents(exponents) if !exponents.is_empty() => {
                f.write_str(&exponents.iter().map(f64::to_string).collect::<Vec<_>>().join(","))
            }
            Self::None | Self::Exponents(_) => f.write_str("none"),
        }
    }
}

crate::text_form::as_text!(Extrapolation);
