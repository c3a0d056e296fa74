//! What the Python package calls. Options come in as JSON, and results go out as the command line's.

mod compare;
mod external;
mod extrapolate;
mod model;
mod options;
mod results;
mod sa;
mod stream;
mod work;

use pyo3::prelude::*;

/// Runs the `qbias` command, and returns its exit code.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| qbias::cli::main(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::compare::{Campaign, merge, run_task};
    #[pymodule_export]
    use super::external::External;
    #[pymodule_export]
    use super::extrapolate::extrapolate;
    #[pymodule_export]
    use super::main;
    #[pymodule_export]
    use super::model::Model;
    #[pymodule_export]
    use super::results::{redraw, render, save, spell};
    #[pymodule_export]
    use super::sa::{sa_analyse, sa_bias, sa_coefficients_of, sa_max_step_size, sa_run};
    #[pymodule_export]
    use super::stream::{Stream, estimate_columns, estimate_log};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
