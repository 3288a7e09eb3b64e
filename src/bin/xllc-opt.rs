//! Runs IR passes and analysis printers.

fn main() -> std::process::ExitCode {
    xllc::programs::main(xllc::programs::xllc_opt)
}
