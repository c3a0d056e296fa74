//! Results as text.
//!
//! Each result's `Display` is its text. The alternate form, `{:#}`, shows every entry of a large
//! table instead of the worst ones.

mod check;
pub(super) mod compare;
mod estimate;
pub(super) mod predict;
mod run;
pub(super) mod table;
