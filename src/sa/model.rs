//! What a user writes down: a recursion in outcome form.

use super::outcomes::OutcomeView;
use super::{ModelError, Outcomes, Scalar};

/// The recursion θ ← θ + α · increment, driven by a finite Markov chain that may depend on θ.
///
/// From chain state x, outcome e has probability pₑ(θ), leads to state x′(e), and gives an
/// increment of mean Fₑ(θ) plus noise. Several outcomes may lead to the same state, so noise
/// that is correlated with the next state needs no special case.
///
/// ```
/// use qbias::{Model, Noise, Outcomes, Scalar, analyse};
///
/// /// θ ← θ + α (1 − exp θ + N(0, 1)), whose average settles at −α/4.
/// struct Exponential;
///
/// impl Model for Exponential {
///     fn dimension(&self) -> usize { 1 }
///     fn states(&self) -> usize { 1 }
///     fn outcomes<T: Scalar>(&self, theta: &[T], _state: usize, out: &mut Outcomes<T>) {
///         out.add(T::from(1.0), 0)
///             .mean(0, -theta[0].exp() + 1.0)
///             .noise(Noise::Normal { sd: 1.0 }, [(0, 1.0)]);
///     }
/// }
///
/// let analysis = analyse(&Exponential, &[1.0])?;
/// assert!((analysis.coefficient[0] + 0.25).abs() < 1e-12);
/// # Ok::<(), qbias::ModelError>(())
/// ```
pub trait Model: Sync {
    /// The number of coordinates of θ.
    fn dimension(&self) -> usize;

    /// The number of states of the chain.
    fn states(&self) -> usize;

    /// Adds every outcome of `state` at `theta` to `out`.
    fn outcomes<T: Scalar>(&self, theta: &[T], state: usize, out: &mut Outcomes<T>);

    /// The law of the first chain state of a simulation from θ₀, as (state, probability).
    fn start(&self, _theta: &[f64]) -> Vec<(usize, f64)> {
        vec![(0, 1.0)]
    }
}

/// Checks the model's sizes and a θ to start from.
pub(super) fn check_start(model: &impl Model, theta: &[f64]) -> Result<(), ModelError> {
    let dimension = model.dimension();
    if dimension == 0 || model.states() == 0 {
        Err(ModelError::Empty)
    } else if theta.len() != dimension || !theta.iter().all(|x| x.is_finite()) {
        Err(ModelError::BadStart { dimension })
    } else {
        Ok(())
    }
}

impl<T: Scalar> Outcomes<T> {
    /// Replaces the contents by the model's outcomes of `state`, and checks them.
    pub(super) fn fill(
        &mut self,
        model: &impl Model,
        theta: &[T],
        state: usize,
    ) -> Result<(), ModelError> {
        self.clear();
        model.outcomes(theta, state, self);
        self.check(state, theta.len(), model.states())
    }
}

/// Calls `visit(state, outcome)` for every outcome of every chain state at `theta`.
pub(super) fn for_each_outcome<T: Scalar>(
    model: &impl Model,
    theta: &[T],
    mut visit: impl FnMut(usize, OutcomeView<'_, T>),
) -> Result<(), ModelError> {
    let mut outcomes = Outcomes::new();
    for state in 0..model.states() {
        outcomes.fill(model, theta, state)?;
        for index in 0..outcomes.len() {
            visit(state, outcomes.get(index));
        }
    }
    Ok(())
}
