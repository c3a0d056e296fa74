//! One run of a recursion at one step size.

use std::ops::RangeInclusive;

use super::{Draws, ModelError, Recursion, Stream};

/// An iterate beyond this has diverged. Its square, summed over any number of steps, is still finite.
const DIVERGED: f64 = 1e100;

pub(super) struct Walk<'a, R: Recursion> {
    recursion: &'a R,
    alpha: f64,
    projection: &'a [RangeInclusive<f64>],
    draws: Draws,
    state: R::State,
    pub theta: Vec<f64>,
    /// The steps after which the projection changed θ.
    pub projected: u64,
}

impl<'a, R: Recursion> Walk<'a, R> {
    pub fn new(
        recursion: &'a R,
        theta: &[f64],
        alpha: f64,
        projection: &'a [RangeInclusive<f64>],
        stream: Stream,
    ) -> Result<Self, ModelError> {
        let mut draws = Draws::new(stream);
        let state = recursion.begin(theta, &mut draws)?;
        if theta.is_empty() || !theta.iter().all(|x| x.is_finite()) {
            return Err(ModelError::BadStart { dimension: theta.len().max(1) });
        }
        check_box(projection, theta)?;
        Ok(Self { recursion, alpha, projection, draws, state, theta: theta.to_vec(), projected: 0 })
    }

    /// Takes so many steps, and returns the mean of θ₁ … θ_N, as θ₀ + Σₖ Δₖ (N − k)/N.
    pub fn advance(&mut self, steps: u64) -> Result<Vec<f64>, ModelError> {
        let before = self.theta.clone();
        let mut shift = vec![0.0; before.len()];
        let mut increment = vec![0.0; before.len()];
        for remaining in (1..=steps).rev() {
            self.recursion.step(&self.theta, &mut self.state, &mut increment, &mut self.draws)?;
            let mut is_projected = false;
            for (i, ((theta, shift), increment)) in
                self.theta.iter_mut().zip(&mut shift).zip(&mut increment).enumerate()
            {
                let free = *theta + self.alpha * std::mem::take(increment);
                let new = self
                    .projection
                    .get(i)
                    .map_or(free, |side| free.clamp(*side.start(), *side.end()));
                if new.is_nan() || new.abs() > DIVERGED {
                    return Err(ModelError::Diverged(self.alpha));
                }
                is_projected |= new != free;
                *shift += (new - std::mem::replace(theta, new)) * remaining as f64;
            }
            self.projected += u64::from(is_projected);
        }
        Ok(before
            .iter()
            .zip(shift)
            .map(|(before, shift)| before + shift / steps.max(1) as f64)
            .collect())
    }
}

/// No box at all, or one around `theta`.
pub(super) fn check_box(
    projection: &[RangeInclusive<f64>],
    theta: &[f64],
) -> Result<(), ModelError> {
    let holds = projection.len() == theta.len()
        && projection.iter().zip(theta).all(|(side, x)| side.contains(x));
    if holds || projection.is_empty() {
        Ok(())
    } else {
        Err(ModelError::Invalid(
            "the box must have one range for each coordinate, and hold the starting θ",
        ))
    }
}
