//! The options of a comparison that are not those of its experiment.

use std::path::PathBuf;

use serde::Deserialize;

use super::shard::Shard;
use crate::study::written::count;

/// How to carry out a comparison. None of it affects the numbers.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CompareOptions {
    /// The folder that keeps each finished cell, and resumes from them. The command also writes the report there.
    #[cfg_attr(feature = "cli", arg(long, value_name = "DIR"))]
    pub out: Option<PathBuf>,
    /// Run only the i-th of n shares of the cells, counted from 0 or from 1, for `merge` to put together.
    #[cfg_attr(feature = "cli", arg(long, value_name = "i/n", requires = "out"))]
    pub shard: Option<Shard>,
    /// Threads to use, which do not affect the result; by default one for each core.
    #[cfg_attr(feature = "cli", arg(long, value_name = "T"))]
    #[serde(deserialize_with = "count")]
    pub threads: Option<usize>,
}
