//! The bias at a finite step size, from equations for the table's stationary law. Nothing is simulated.

mod gaussian;
mod points;

pub(crate) use gaussian::GaussianClosure;
