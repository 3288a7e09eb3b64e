//! Compiles LLVM IR, with `llc`'s flags.

#[global_allocator]
static HEAP: xllc::programs::Heap = xllc::programs::Heap;

fn main() -> std::process::ExitCode {
    xllc::programs::main(xllc::programs::xllc)
}
