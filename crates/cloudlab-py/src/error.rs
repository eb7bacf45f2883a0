//! Our errors as Python's exceptions, with the same messages.

use cloudlab_cli::internal::Failure;
use pyo3::{PyErr, PyResult, import_exception};

import_exception!(cloudlab._errors, CloudlabError);
import_exception!(cloudlab._errors, InputError);
import_exception!(cloudlab._errors, PolicyError);
import_exception!(cloudlab._errors, Refusal);

/// The exception for any error that the command could end with.
pub(crate) fn exception(error: impl Into<Failure>) -> PyErr {
    match error.into() {
        Failure::BadInput(message) => InputError::new_err(message),
        Failure::Other(message) => CloudlabError::new_err(message),
    }
}

/// Turns one of our errors into its exception.
pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: Into<Failure>> OrRaise<T> for Result<T, E> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

/// An `InputError`, for the errors of an algorithm's own crate.
pub(crate) fn bad_input(error: impl ToString) -> PyErr {
    InputError::new_err(error.to_string())
}
