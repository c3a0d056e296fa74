//! A method with linear features: θ += α δ φ(s, a), with Q = Φθ.
//!
//! The mean TD error of an entry is no longer 0 at the fixed point, so that point depends on how often each entry is played. Under
//! a policy that follows Q there may be none or several (de Farias and Van Roy, "On the existence of fixed points for
//! approximate value iteration and temporal-difference learning", 2000), and off policy the learner may diverge (Baird, 1995).

mod flow;
mod mean_field;
mod search;
mod visits;

pub(crate) use flow::FlowEnd;
pub(crate) use mean_field::{Frozen, MeanField};
pub(crate) use search::{Root, Settling};
