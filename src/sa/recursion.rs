//! A recursion that can be sampled, whether or not it can be written down.

use rand::{RngExt, SeedableRng};

use super::model::check_start;
use super::{Model, ModelError, Noise, Outcomes, Stream};

/// The recursion θ ← θ + α · increment, as a simulator. Every [`Model`] is one. Implement it yourself
/// where the chain is too large to list, or comes from other code.
///
/// ```
/// use qbias::{Draws, ModelError, Noise, Recursion, Simulation, StepSizes, simulate};
///
/// /// Tracks the median of a Gaussian autoregression around 3.
/// struct Median;
///
/// impl Recursion for Median {
///     type State = f64;
///     fn begin(&self, _theta: &[f64], _draws: &mut Draws) -> Result<f64, ModelError> { Ok(0.0) }
///     fn step(&self, theta: &[f64], x: &mut f64, increment: &mut [f64], draws: &mut Draws) -> Result<(), ModelError> {
///         *x = 0.5 * *x + draws.noise(Noise::Normal { sd: 1.0 });
///         increment[0] = (3.0 + *x - theta[0]).signum();
///         Ok(())
///     }
/// }
///
/// let samples = simulate(&Median, &[0.0], &Simulation::new(StepSizes::new([0.1])?, 100_000))?;
/// assert!((samples.levels()[0].mean[0] - 3.0).abs() < 0.01);
/// # Ok::<(), ModelError>(())
/// ```
pub trait Recursion: Sync {
    /// The chain's state, and anything else that a run carries along.
    type State;

    /// The first state of a run from `theta`.
    fn begin(&self, theta: &[f64], draws: &mut Draws) -> Result<Self::State, ModelError>;

    /// Moves the chain on, and writes f + M into `increment`, which arrives as zeros.
    fn step(
        &self,
        theta: &[f64],
        state: &mut Self::State,
        increment: &mut [f64],
        draws: &mut Draws,
    ) -> Result<(), ModelError>;
}

/// A replica's random numbers. Its step sizes all get the same, so that their noise cancels in an
/// extrapolation.
#[derive(Clone, Debug)]
pub struct Draws {
    choices: Stream,
    /// Apart, so that the step sizes' choices stay in step however much noise their outcomes take.
    noises: Stream,
}

impl Draws {
    pub(crate) fn new(mut choices: Stream) -> Self {
        Self { noises: Stream::from_rng(&mut choices), choices }
    }

    /// Uniform on [0, 1).
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        self.choices.random()
    }

    /// One draw of a noise of mean zero.
    #[inline]
    pub fn noise(&mut self, noise: Noise) -> f64 {
        noise.sample(&mut self.noises)
    }

    /// An index with these probabilities. If they sum to less than the draw, it is the last positive one.
    pub fn choose(&mut self, probabilities: impl IntoIterator<Item = f64>) -> usize {
        chosen_by(self.uniform(), probabilities)
    }
}

/// The index that a `uniform` draw chooses.
#[inline(always)]
pub(crate) fn chosen_by(uniform: f64, probabilities: impl IntoIterator<Item = f64>) -> usize {
    let mut chosen = 0;
    let mut left = uniform;
    for (index, p) in probabilities.into_iter().enumerate().filter(|&(_, p)| p > 0.0) {
        chosen = index;
        left -= p;
        if left < 0.0 {
            break;
        }
    }
    chosen
}

impl<M: Model> Recursion for M {
    type State = (usize, Outcomes<f64>);

    fn begin(&self, theta: &[f64], draws: &mut Draws) -> Result<Self::State, ModelError> {
        check_start(self, theta)?;
        let start = self.start(theta);
        let first = start
            .get(draws.choose(start.iter().map(|&(_, p)| p)))
            .filter(|&&(state, _)| state < self.states());
        Ok((
            first.ok_or(ModelError::Invalid("the start must be a law over the chain's states"))?.0,
            Outcomes::new(),
        ))
    }

    #[inline]
    fn step(
        &self,
        theta: &[f64],
        (state, outcomes): &mut Self::State,
        increment: &mut [f64],
        draws: &mut Draws,
    ) -> Result<(), ModelError> {
        outcomes.fill(self, theta, *state)?;
        let outcome = outcomes.get(draws.choose(outcomes.probabilities()));
        for &(i, value) in outcome.mean.iter() {
            increment[i] += value;
        }
        for (noise, loadings) in outcome.noises() {
            let draw = draws.noise(noise);
            for &(i, factor) in loadings.iter() {
                increment[i] += factor * draw;
            }
        }
        *state = outcome.next;
        Ok(())
    }
}
