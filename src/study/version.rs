//! The versions that every result records.

/// The version of the JSON layout. Fields are only ever added to it.
pub(super) const FORMAT: u32 = 1;

pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");
