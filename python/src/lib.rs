//! `xllc._native`, which the package's Python code wraps. Its types are in `xllc/_native.pyi`.

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use xllc::{Error, Kernel, Options};

fn exception(error: Error) -> PyErr {
    let function = error.function().map(str::to_owned);
    PyValueError::new_err((
        error.to_string(),
        error.message().to_owned(),
        function,
        error.line(),
        error.column(),
    ))
}

fn describe<'py>(python: Python<'py>, kernel: &Kernel) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(python);
    fields.set_item("name", kernel.name())?;
    fields.set_item("argument_bytes", kernel.argument_bytes())?;
    fields.set_item("shared_bytes", kernel.shared_bytes())?;
    fields.set_item("vector_registers", kernel.vector_registers())?;
    fields.set_item("scalar_registers", kernel.scalar_registers())?;
    fields.set_item("stack_bytes", kernel.stack_bytes())?;
    fields.set_item("has_dynamic_stack", kernel.has_dynamic_stack())?;
    fields.set_item("occupancy", kernel.occupancy())?;
    Ok(fields)
}

/// The code, the kernels and the log.
type Compiled<'py> = (Bound<'py, PyBytes>, Vec<Bound<'py, PyDict>>, String);

#[pyfunction]
fn compile<'py>(
    python: Python<'py>,
    source: &[u8],
    flags: Vec<String>,
    name: String,
) -> PyResult<Compiled<'py>> {
    let options = Options::new().file_name(name).flags(flags).map_err(exception)?;
    let output = python.detach(|| xllc::compile(source, &options)).map_err(exception)?;
    let kernels = output.kernels().iter().map(|kernel| describe(python, kernel)).collect::<PyResult<_>>()?;
    Ok((PyBytes::new(python, output.bytes()), kernels, output.log().to_owned()))
}

/// Runs the `xllc` program, and says whether it succeeded.
#[pyfunction]
fn run(python: Python, arguments: Vec<OsString>) -> bool {
    python.detach(|| xllc::programs::run(xllc::programs::xllc, arguments) == ExitCode::SUCCESS)
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(compile, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)
}
