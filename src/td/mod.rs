//! Temporal-difference methods and behaviour policies: their mapping onto stochastic
//! approximation, which defines them, and the closed form and the kernel, which are fast paths.

mod closed_form;
mod closure;
mod control;
mod expansion;
mod fixed_point;
mod greedy;
mod kernel;
mod linear;
mod linearised;
mod mapping;
mod method;
mod policy;
mod problem;
mod rate;
mod registry;
mod rows;
mod theory_error;
mod ties;

pub(crate) use closure::Closure;
pub(crate) use control::control_variate;
pub(crate) use expansion::Expansion;
pub(crate) use kernel::{Diary, Episode, Glance, Kernel, Schedule, Track, Window};
pub use linear::{LinearQ, LinearTd};
pub(crate) use linearised::Linearised;
pub use mapping::TdModel;
pub use method::Algorithm;
pub(crate) use method::{Kinks, Sampling};
pub use policy::Policy;
pub(crate) use policy::Reaction;
pub(crate) use problem::Problem;
pub use problem::ProblemError;
pub(crate) use rate::{Decay, Rate};
pub use registry::SpecError;
pub(crate) use theory_error::TheoryError;
pub(crate) use ties::{Contest, contests};
