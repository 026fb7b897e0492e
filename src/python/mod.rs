//! The native half of the Python package, `kqlite._native`.
//!
//! One rule keeps it free of deadlock: a thread that holds the GIL never waits for a lock or a worker.
//! Whatever may wait goes through [`runner::wait_for`], and takes the GIL when it needs Python.

mod capsule;
mod declarations;
mod exceptions;
mod frame;
mod from_objects;
mod namespace;
mod output;
mod pandas;
mod runner;
mod runs;
mod session;
mod shared;
mod to_objects;

#[pyo3::pymodule(name = "_native", module = "kqlite")]
mod native {
    use std::ffi::OsString;
    use std::io::Write;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::declarations::declarations;
    #[pymodule_export]
    use super::output::{PyOutput, notices_html, notices_text};
    #[pymodule_export]
    use super::session::PySession;
    use crate::error::Error;
    use crate::types;

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| {
            let status = crate::cli::main(arguments);
            // Rust's runtime would do this at exit, but the process is Python's.
            let _ = std::io::stdout().flush();
            status
        })
    }

    #[pyfunction]
    fn quote_name(name: &str) -> String {
        types::quote_name(name).into_owned()
    }

    #[pyfunction]
    fn quote_string(text: &str) -> String {
        types::quote_string(text)
    }

    #[pyfunction]
    fn table_not_found(name: &str, known: Vec<String>) -> PyErr {
        Error::table_not_found(name).suggest(name, known.iter().map(String::as_str)).into()
    }
}
