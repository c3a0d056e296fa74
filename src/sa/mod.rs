//! Constant-step stochastic approximation with θ-dependent Markov noise, after Allmeier and Gast
//! (2024): θ ← θ + α (f(θ, X) + M), with the next X drawn from K(θ). Knows no RL.

mod analysis;
mod assumptions;
mod error;
mod flow;
mod kink;
mod mean_field;
mod model;
mod noise;
mod outcomes;
mod recursion;
mod root;
mod scalar;
mod simulate;
mod streams;
mod trajectory;
mod walk;

pub(crate) use analysis::expand;
pub use analysis::{Analysis, Dual, analyse};
pub use assumptions::check_assumptions;
pub use error::ModelError;
pub use flow::{flow, recurrence};
pub use model::Model;
pub use noise::Noise;
pub(crate) use noise::{NOISE_SHAPES, Shape};
pub use outcomes::{Increment, Outcomes};
pub use recursion::{Draws, Recursion};
pub use scalar::Scalar;
pub(crate) use simulate::{Simulated, simulate_with_drift};
pub use simulate::{Simulation, simulate};
pub(crate) use streams::{Stream, replica_streams};
pub use trajectory::{Trajectory, hybrid, trajectories};
