//! Reading flags as the command line does.

use clap::{Args, Command, FromArgMatches};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The arguments of one subcommand. Its file is given apart from the flags, so any name will do for that.
pub fn parse<A: Args + FromArgMatches>(flags: Vec<String>) -> PyResult<A> {
    let arguments = ["qbias".to_owned(), "FILE".to_owned()].into_iter().chain(flags);
    let matches = A::augment_args(Command::new("qbias")).try_get_matches_from(arguments);
    matches.and_then(|matches| A::from_arg_matches(&matches)).map_err(|error| {
        // What follows the first paragraph is about the command's usage.
        let text = error.to_string();
        PyValueError::new_err(
            text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().to_owned(),
        )
    })
}
