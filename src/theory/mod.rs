//! The bias without simulating: the closed form of its first order, the Gaussian closure, and the action gaps that
//! decide which of them holds.

mod closed_form;
mod closure;
mod control;
mod expansion;
mod kinks;
mod linearised;
mod theory_error;
mod ties;

pub(crate) use closure::{ClosureKind, Closures};
pub(crate) use control::control_variate;
pub(crate) use expansion::Expansion;
pub(crate) use linearised::Linearised;
pub(crate) use theory_error::TheoryError;
pub(crate) use ties::{ActionGap, action_gaps, has_tied_tables};
