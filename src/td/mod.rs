//! Definitions: temporal-difference methods, behaviour policies and step sizes, their fixed points, and their mapping
//! onto stochastic approximation.

pub(crate) mod agent;
pub(crate) mod backup;
pub(crate) mod exponential;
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
mod soft_maximum;

pub(crate) use backup::{Backup, Kinks, NextState, Sampling};
pub use linear::{LinearQ, LinearTd};
pub use mapping::TdModel;
pub use method::Algorithm;
pub use policy::Policy;
pub(crate) use policy::Reaction;
pub(crate) use problem::Problem;
pub use problem::ProblemError;
pub(crate) use rate::{Decay, Rate};
pub use registry::SpecError;
