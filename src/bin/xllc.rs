//! Compiles LLVM IR, with `llc`'s flags.

#[global_allocator]
static HEAP: xllc::programs::Heap = xllc::programs::Heap;

// With its own copy of the unwinder, the program starts without loading `libgcc_s`.
#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
#[allow(unsafe_code, reason = "it declares nothing")]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

fn main() -> std::process::ExitCode {
    xllc::programs::main(xllc::programs::xllc)
}
