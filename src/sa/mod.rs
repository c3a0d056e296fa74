//! Constant-step stochastic approximation with θ-dependent Markov noise, after Allmeier and Gast
//! (2024): θ ← θ + α (f(θ, X) + M), with the next X drawn from K(θ). Knows no RL.

mod analysis;
mod arithmetic;
mod assumptions;
mod error;
mod flow;
mod kink;
mod linear;
mod mean_field;
mod model;
mod noise;
mod outcomes;
mod program;
mod recorded;
mod recursion;
mod root;
mod scalar;
mod simulation;
mod streams;

pub(crate) use analysis::expand;
pub use analysis::{Analysis, Dual, analyse};
pub(crate) use arithmetic::{Function, Operator, maximum, maximum_of};
pub use assumptions::check_assumptions;
pub(crate) use assumptions::{check_attraction, check_roaming};
pub use error::ModelError;
pub(crate) use flow::check_size;
pub use flow::{flow, recurrence};
pub(crate) use kink::check_smooth;
pub(crate) use linear::LinearModel;
pub use model::Model;
pub use noise::Noise;
pub(crate) use noise::{NOISE_SHAPES, Shape};
pub(crate) use outcomes::check_distribution;
pub use outcomes::{Increment, Outcomes};
pub(crate) use program::{Instruction, Program};
pub use recorded::RecordedModel;
pub(crate) use recorded::{DAMAGED_RECORD, Probabilities};
pub(crate) use recursion::chosen_by;
pub use recursion::{Draws, Recursion};
pub use scalar::Scalar;
pub use simulation::Simulation;
pub(crate) use streams::{Stream, replica_streams};
