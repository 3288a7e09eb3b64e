//! Runs a launch on an NVIDIA GPU through the CUDA driver, which is loaded at run time.
//!
//! The signatures and constants are those of `cuda.h` in CUDA 12.9. All exist since CUDA 11.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;

use crate::error::{Result, error, refuse};
use crate::launch::{Argument, Launch};

/// The name under which the system finds NVIDIA's driver.
pub const CUDA_DRIVER: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

const JIT_ERROR_LOG_BUFFER: c_int = 5;
const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_int = 6;
const FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
const LOG_BYTES: usize = 8192;

type Handle = *mut c_void;
type Pointers = *mut *mut c_void;

macro_rules! driver_functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case)]
        struct Driver {
            $($name: unsafe extern "system" fn($($parameter),*) -> c_int,)*
            /// Keeps the functions loaded.
            _library: Library,
        }

        impl Driver {
            fn bind(library: Library) -> Result<Self> {
                let missing = |name| error!("the CUDA driver has no `{name}`; CUDA 11 or later is needed");
                // SAFETY: each name has the signature that it is declared with.
                Ok(Self {
                    $($name: *unsafe { library.get(stringify!($name)) }.map_err(|_| missing(stringify!($name)))?,)*
                    _library: library,
                })
            }
        }
    };
}

driver_functions! {
    cuGetErrorName(c_int, *mut *const c_char);
    cuInit(c_uint);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut c_char, c_int, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuDevicePrimaryCtxRelease_v2(c_int);
    cuCtxSetCurrent(Handle);
    cuCtxSynchronize();
    cuModuleLoadDataEx(*mut Handle, *const c_void, c_uint, *mut c_int, Pointers);
    cuModuleUnload(Handle);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuFuncSetAttribute(Handle, c_int, c_int);
    cuMemAlloc_v2(*mut u64, usize);
    cuMemFree_v2(u64);
    cuMemcpyHtoD_v2(u64, *const c_void, usize);
    cuMemcpyDtoH_v2(*mut c_void, u64, usize);
    cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, Pointers, Pointers);
}

/// Calls the driver and checks its status. Every pointer must be valid for what the function does with it.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),*)) => {
        $driver.check(stringify!($name), unsafe { ($driver.$name)($($argument),*) })
    };
}

impl Driver {
    fn load(path: &OsStr) -> Result<Self> {
        // SAFETY: loading runs the library's initialisers, and the caller vouches that it is a CUDA driver.
        match unsafe { Library::new(path) } {
            Ok(library) => Self::bind(library),
            Err(_) => refuse!(
                "no CUDA driver: cannot load {}; without --device the kernel is simulated",
                path.display()
            ),
        }
    }

    fn check(&self, function: &str, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let mut name = null();
        // SAFETY: the driver sets `name` to null, or to a static string.
        let name = unsafe {
            (self.cuGetErrorName)(status, &mut name);
            if name.is_null() { c"an unknown error" } else { CStr::from_ptr(name) }
        };
        refuse!("{function} failed with {} ({status})", name.to_string_lossy())
    }
}

/// What the driver has handed out, to be given back however the launch ends.
struct Session<'a> {
    driver: &'a Driver,
    device: c_int,
    module: Handle,
    allocations: Vec<u64>,
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        // After a fault these fail too, and the first error is the one to report.
        for &address in &self.allocations {
            _ = call!(self.driver, cuMemFree_v2(address));
        }
        if !self.module.is_null() {
            _ = call!(self.driver, cuModuleUnload(self.module));
        }
        _ = call!(self.driver, cuDevicePrimaryCtxRelease_v2(self.device));
    }
}

fn text_of(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().trim().to_owned()
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| error!("the code or the kernel's name holds a zero byte"))
}

impl<'a> Session<'a> {
    fn open(driver: &'a Driver) -> Result<Self> {
        let (mut device, mut context) = (0, null_mut());
        call!(driver, cuInit(0))?;
        call!(driver, cuDeviceGet(&mut device, 0))?;
        call!(driver, cuDevicePrimaryCtxRetain(&mut context, device))?;
        let session = Self { driver, device, module: null_mut(), allocations: Vec::new() };
        call!(driver, cuCtxSetCurrent(context))?;
        Ok(session)
    }

    fn device_name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        call!(self.driver, cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, self.device))?;
        Ok(text_of(&name))
    }

    fn compile(&mut self, ptx: &str, kernel: &str) -> Result<Handle> {
        let (ptx, kernel, mut log) = (c_string(ptx)?, c_string(kernel)?, [0u8; LOG_BYTES]);
        let mut options = [JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        // An integer option is passed in the pointer's place.
        let mut values = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(LOG_BYTES)];
        let (mut module, mut function) = (null_mut(), null_mut());
        call!(
            self.driver,
            cuModuleLoadDataEx(
                &mut module,
                ptx.as_ptr().cast(),
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr()
            )
        )
        .map_err(|error| error!("{error}\n{}", text_of(&log)))?;
        self.module = module;
        call!(self.driver, cuModuleGetFunction(&mut function, module, kernel.as_ptr()))?;
        Ok(function)
    }

    fn upload(&mut self, bytes: &[u8]) -> Result<u64> {
        let mut address = 0;
        // The driver refuses to allocate nothing.
        call!(self.driver, cuMemAlloc_v2(&mut address, bytes.len().max(1)))?;
        self.allocations.push(address);
        call!(self.driver, cuMemcpyHtoD_v2(address, bytes.as_ptr().cast(), bytes.len()))?;
        Ok(address)
    }

    /// The launch's arguments must match the function's parameters, by whose sizes the driver reads them.
    fn run(&mut self, function: Handle, launch: &mut Launch) -> Result<()> {
        let mut values = Vec::new();
        for argument in &launch.arguments {
            values.push(match argument {
                Argument::Buffer { bytes, .. } => self.upload(bytes)?.to_ne_bytes().to_vec(),
                Argument::Value { bytes, .. } => bytes.clone(),
            });
        }
        let mut pointers: Vec<*mut c_void> =
            values.iter_mut().map(|value| value.as_mut_ptr().cast()).collect();
        let (driver, [gx, gy, gz], [bx, by, bz], shared) =
            (self.driver, launch.grid, launch.block, launch.shared);
        if shared > 0 {
            call!(
                driver,
                cuFuncSetAttribute(function, FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared as c_int)
            )?;
        }
        let parameters = if pointers.is_empty() { null_mut() } else { pointers.as_mut_ptr() };
        call!(
            driver,
            cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, null_mut(), parameters, null_mut())
        )?;
        call!(driver, cuCtxSynchronize())?;
        let buffers = launch.arguments.iter_mut().filter_map(|argument| match argument {
            Argument::Buffer { bytes, .. } => Some(bytes),
            Argument::Value { .. } => None,
        });
        for (bytes, &address) in buffers.zip(&self.allocations) {
            call!(driver, cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), address, bytes.len()))?;
        }
        Ok(())
    }
}

/// Runs `launch` on the first GPU, leaves the results in its buffers, and returns the GPU's name.
///
/// `driver` names the CUDA driver's library, usually [`CUDA_DRIVER`].
pub fn run_on_device(code: &[u8], launch: &mut Launch, driver: &OsStr) -> Result<String> {
    launch.validate()?;
    let ptx = std::str::from_utf8(code).ok().filter(|_| !code.starts_with(crate::ELF_MAGIC));
    let Some(ptx) = ptx else { refuse!("only PTX text can run on a device") };
    crate::ptx::check_arguments(ptx, launch)?;
    let driver = Driver::load(driver)?;
    let mut session = Session::open(&driver)?;
    let function = session.compile(ptx, &launch.kernel)?;
    session.run(function, launch)?;
    session.device_name()
}
