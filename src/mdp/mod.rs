//! The validated MDP, its exact solution, generators and the file formats. Knows no learning.

mod best_actions;
mod builder;
mod builtin;
mod counts;
mod dynamics;
mod endless;
mod error;
mod features;
mod fields;
mod file;
mod garnet;
mod greedy;
mod grid;
#[cfg(feature = "import")]
mod import;
mod limits;
mod named;
mod origin;
mod packed;
mod solve;
mod structure;
mod taxi;
mod visits;

pub(crate) use best_actions::best_two;
pub use builder::{MdpBuilder, Transition};
pub use builtin::{Builtin, builtins};
pub(crate) use counts::{EmpiricalMdp, TransitionCounts};
pub(crate) use dynamics::{Dynamics, Outcome};
pub(crate) use endless::has_endless_optimum;
pub use error::{MdpError, MdpErrorKind};
pub(crate) use error::{PathStep, nearest};
pub(crate) use features::{Features, MAX_FEATURES, Term, terms_of};
pub(crate) use fields::pairs;
pub use file::LoadOptions;
pub(crate) use file::{Source, read_policy, read_saved, read_text};
pub use garnet::Garnet;
pub(crate) use greedy::{greedy_policy, value_lost};
#[cfg(feature = "import")]
pub use import::{
    Array, NamedArray, mdp_from_arrays, mdp_from_transitions, mdp_with_feature_array,
};
#[cfg(feature = "import")]
pub(crate) use import::{Log, LogOptions};
pub(crate) use limits::{MAX_MAGNITUDE, check_fraction};
pub use named::Mdp;
pub use origin::GridMap;
pub(crate) use solve::{equalise_ties, solve};
pub(crate) use structure::{Role, Structure, steps_from_start};
pub(crate) use visits::visit_frequencies;
