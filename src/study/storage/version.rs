//! The versions that every result records.

/// The version of the JSON layout. Fields are only ever added to it.
pub(in crate::study) const FORMAT: u32 = 1;

pub(in crate::study) const VERSION: &str = env!("CARGO_PKG_VERSION");
