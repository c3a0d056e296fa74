//! Definitions: temporal-difference methods, behaviour policies and step sizes, their fixed points, and their mapping
//! onto stochastic approximation.

mod fixed_point;
pub(crate) mod greedy;
mod linear;
mod mapping;
pub(crate) mod method;
pub(crate) mod policy;
mod problem;
mod rate;
pub(crate) mod registry;
pub(crate) mod rows;

pub use linear::{LinearQ, LinearTd};
pub use mapping::TdModel;
pub use method::Algorithm;
pub(crate) use method::{Kinks, Sampling};
pub use policy::Policy;
pub(crate) use policy::Reaction;
pub(crate) use problem::Problem;
pub use problem::ProblemError;
pub(crate) use rate::{Decay, Rate};
pub use registry::SpecError;
