//! Definitions: temporal-difference methods, behaviour policies and step sizes, their fixed points, and their mapping
//! onto stochastic approximation.

pub(crate) mod agent;
mod algorithm;
pub(crate) mod backup;
pub(crate) mod divergence;
pub(crate) mod exponential;
pub(crate) mod features;
mod fixed_point;
pub(crate) mod greedy;
mod linear;
mod mapping;
pub(crate) mod method;
mod next_state;
pub(crate) mod policy;
mod problem;
mod rate;
pub(crate) mod registry;
pub(crate) mod rows;
mod soft_maximum;

pub use agent::{Agent, AgentRng, Experience, StepSize, Tables};
pub use algorithm::{Algorithm, Spelling, spellings};
pub use backup::Backup;
pub(crate) use backup::{Kinks, Properties, Sampling};
pub use linear::{LinearQ, LinearTd};
pub use mapping::TdModel;
pub use next_state::NextState;
pub use policy::Policy;
pub(crate) use policy::QDependence;
pub(crate) use problem::Problem;
pub use problem::ProblemError;
pub(crate) use rate::{Decay, Rate};
pub use registry::SpecError;
