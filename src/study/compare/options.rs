//! The options of a comparison that are not those of its experiment.

use std::path::PathBuf;

use super::shard::Shard;

/// How to carry out a comparison. None of it affects the numbers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CompareOptions {
    /// The folder that keeps each finished cell. Cells that it already has are not run again.
    pub out: Option<PathBuf>,
    /// Runs only this share of the cells.
    pub shard: Option<Shard>,
    /// The number of threads; by default one for each core.
    pub threads: Option<usize>,
}
