//! `xllc_compile` and `xllc_result`.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::null;

use compiler::{Error, Kernel, Options, Output};

use crate::{c_string, options};

/// Holds everything in the form that C reads it in.
#[derive(Default)]
struct Handle {
    /// With a zero after it.
    data: Option<Vec<u8>>,
    kernels: Vec<(CString, Kernel)>,
    log: Option<CString>,
    error: Option<CString>,
    message: Option<CString>,
    function: Option<CString>,
    line: usize,
    column: usize,
}

impl Handle {
    fn compiled(output: Output) -> Self {
        let kernels =
            output.kernels().iter().map(|kernel| (c_string(kernel.name()), kernel.clone())).collect();
        let log = Some(c_string(output.log()));
        let mut data = output.into_bytes();
        data.push(0);
        Self { data: Some(data), kernels, log, ..Self::default() }
    }

    fn failed(error: Error) -> Self {
        Self {
            error: Some(c_string(&error.to_string())),
            message: Some(c_string(error.message())),
            function: error.function().map(c_string),
            line: error.line().unwrap_or(0),
            column: error.column().unwrap_or(0),
            ..Self::default()
        }
    }

    fn misused(message: &str) -> Self {
        Self {
            error: Some(c_string(&format!("error: {message}"))),
            message: Some(c_string(message)),
            ..Self::default()
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn xllc_compile(
    source: *const c_void,
    size: usize,
    options: Option<&options::Handle>,
) -> Box<Handle> {
    let source = match size {
        0 => &[],
        _ if source.is_null() => return Box::new(Handle::misused("the source is null")),
        // SAFETY: the header asks for `size` bytes.
        _ => unsafe { std::slice::from_raw_parts(source.cast(), size) },
    };
    let compile = |options| compiler::compile(source, options).map_or_else(Handle::failed, Handle::compiled);
    Box::new(match options.map(|handle| &handle.0) {
        None => compile(&Options::new()),
        Some(Ok(options)) => compile(options),
        Some(Err(message)) => Handle::misused(message),
    })
}

#[unsafe(no_mangle)]
extern "C" fn xllc_result_free(_handle: Option<Box<Handle>>) {}

fn string<'a>(handle: Option<&'a Handle>, part: impl Fn(&'a Handle) -> Option<&'a CString>) -> *const c_char {
    handle.and_then(part).map_or(null(), |text| text.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn xllc_result_error(handle: Option<&Handle>) -> *const c_char {
    string(handle, |handle| handle.error.as_ref())
}

#[unsafe(no_mangle)]
extern "C" fn xllc_result_error_message(handle: Option<&Handle>) -> *const c_char {
    string(handle, |handle| handle.message.as_ref())
}

#[unsafe(no_mangle)]
extern "C" fn xllc_result_error_function(handle: Option<&Handle>) -> *const c_char {
    string(handle, |handle| handle.function.as_ref())
}

#[unsafe(no_mangle)]
extern "C" fn xllc_result_error_line(handle: Option<&Handle>) -> usize {
    handle.map_or(0, |handle| handle.line)
}

#[unsafe(no_mangle)]
extern "C" fn xllc_result_error_column(handle: Option<&Handle>) -> usize {
    handle.map_or(0, |handle| handle.column)
}

#[unsafe(no_mangle)]
extern "C" fn xllc_result_data(handle: Option<&Handle>) -> *const c_void {
    handle.and_then(|handle| handle.data.as_ref()).map_or(null(), |data| data.as_ptr().cast())
}

#[unsafe(no_mangle)]
extern "C" fn xllc_result_size(handle: Option<&Handle>) -> usize {
    handle.and_then(|handle| handle.data.as_ref()).map_or(0, |data| data.len() - 1)
}

#[unsafe(no_mangle)]
extern "C" fn xllc_result_kernel_count(handle: Option<&Handle>) -> usize {
    handle.map_or(0, |handle| handle.kernels.len())
}

#[unsafe(no_mangle)]
extern "C" fn xllc_result_kernel_name(handle: Option<&Handle>, kernel: usize) -> *const c_char {
    string(handle, |handle| handle.kernels.get(kernel).map(|(name, _)| name))
}

#[unsafe(no_mangle)]
extern "C" fn xllc_result_kernel_resource(handle: Option<&Handle>, kernel: usize, resource: c_int) -> i64 {
    let figure =
        handle.and_then(|handle| handle.kernels.get(kernel)).and_then(|(_, kernel)| match resource {
            0 => Some(kernel.argument_bytes()),
            1 => Some(kernel.shared_bytes()),
            2 => kernel.vector_registers().map(u64::from),
            3 => kernel.scalar_registers().map(u64::from),
            4 => kernel.stack_bytes(),
            5 => kernel.has_dynamic_stack().map(u64::from),
            6 => kernel.occupancy().map(u64::from),
            _ => None,
        });
    figure.and_then(|figure| i64::try_from(figure).ok()).unwrap_or(-1)
}

#[unsafe(no_mangle)]
extern "C" fn xllc_result_log(handle: Option<&Handle>) -> *const c_char {
    string(handle, |handle| handle.log.as_ref())
}
