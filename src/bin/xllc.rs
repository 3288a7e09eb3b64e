//! Compiles LLVM IR, with `llc`'s flags.

fn main() -> std::process::ExitCode {
    xllc::programs::main(xllc::programs::xllc)
}
