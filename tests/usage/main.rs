//! The program `xllc` and the library, as a user meets them.

mod bad_input;
mod bitcode;
mod command_line;
mod html;
mod library;
#[path = "../support/mod.rs"]
mod support;
mod tables;
mod verdicts;

use std::io::Write;
use std::process::{Command, Output, Stdio};

use support::XLLC;

const HEXAGON: &str = "-mtriple=hexagon-unknown-linux-musl";

struct Target {
    triple: &'static str,
    cpu: &'static str,
    kernel: &'static str,
    /// Of ordinary data.
    space: &'static str,
}

#[rustfmt::skip]
const TARGETS: &[Target] = &[
    Target { triple: "hexagon-unknown-linux-musl", cpu: "hexagonv67", kernel: "", space: "" },
    Target { triple: "x86_64-unknown-linux-gnu", cpu: "x86-64", kernel: "", space: "" },
    Target { triple: "nvptx64-nvidia-cuda", cpu: "sm_80", kernel: "ptx_kernel", space: "addrspace(1)" },
    Target { triple: "amdgcn-mesa-mesa3d", cpu: "tahiti", kernel: "amdgpu_kernel", space: "addrspace(1)" },
    Target { triple: "amdgcn-amd-amdhsa", cpu: "gfx900", kernel: "amdgpu_kernel", space: "addrspace(1)" },
    Target { triple: "armv7-unknown-linux-musleabihf", cpu: "cortex-a9", kernel: "", space: "" },
];

impl Target {
    fn options(&self) -> xllc::Options {
        xllc::Options::new().triple(self.triple).cpu(self.cpu).file_name("in.ll")
    }

    fn has_objects(&self) -> bool {
        !self.triple.starts_with("nvptx")
    }

    /// Fills in `KERNEL`, `PTR` and `SPACE`.
    fn spell(&self, text: &str) -> String {
        text.replace("KERNEL", self.kernel).replace("PTR", "ptr SPACE").replace("SPACE", self.space)
    }

    fn sample(&self) -> String {
        self.spell(include_str!("sample.ll.in"))
    }
}

fn functions(count: usize) -> String {
    let one = |index: usize| {
        format!("define i32 @f{index}(i32 %x) {{\n  %y = mul i32 %x, {}\n  ret i32 %y\n}}\n", index + 3)
    };
    (0..count).map(one).collect()
}

fn piped(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A refused command line ends the program before it reads.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    child.wait_with_output().unwrap()
}

fn xllc(flags: &[&str], input: impl AsRef<[u8]>) -> Output {
    piped(Command::new(XLLC).args(flags), input)
}

/// The output of a run that must succeed.
fn made(output: Output) -> Vec<u8> {
    assert!(output.status.success(), "{}", said(&output));
    output.stdout
}

fn text(flags: &[&str], input: &str) -> String {
    String::from_utf8(made(xllc(flags, input))).unwrap()
}

fn said(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn assembled(text: &str) -> Vec<u8> {
    made(piped(&mut support::llvm("llvm-as"), text))
}
