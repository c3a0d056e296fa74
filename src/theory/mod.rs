//! The bias without simulating: the closed form of its first order, its exact value for linear learners, the closures, and
//! the action gaps that decide which of them holds.

mod closed_form;
mod closure;
mod control;
mod expansion;
mod features;
mod kinks;
mod linear;
mod linearised;
mod memory;
mod state_chain;
mod theory_error;
mod ties;

pub(crate) use closure::{ClosureKind, Closures};
pub(crate) use control::control_variate;
pub(crate) use expansion::Expansion;
pub(crate) use features::{AtRoot, FeatureExpansion, LinearisedLearner};
pub(crate) use linear::{ExactBias, exact_biases, is_linear, linear_coefficient};
pub(crate) use linearised::Linearised;
pub(crate) use theory_error::TheoryError;
pub(crate) use ties::{ActionGap, action_gaps, has_tied_tables};
