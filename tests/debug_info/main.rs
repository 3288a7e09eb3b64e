//! Debug information, as `llvm-dwarfdump` reads it and as gdb shows it.

mod form;
mod sessions;
#[path = "../support/mod.rs"]
mod support;
mod truth;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use support::{LLVM_BIN, XLLC, llvm, run};

struct Machine {
    name: &'static str,
    clang: &'static [&'static str],
}

const X86: Machine = Machine { name: "x86", clang: &["--target=x86_64-unknown-linux-gnu", "-fPIE"] };
const ARM: Machine =
    Machine { name: "arm", clang: &["--target=armv7-unknown-linux-gnueabihf", "-marm", "-mfpu=vfpv3"] };
const THUMB: Machine =
    Machine { name: "thumb", clang: &["--target=armv7-unknown-linux-gnueabihf", "-mthumb", "-mfpu=neon"] };
const HEXAGON: Machine = Machine {
    name: "hexagon",
    clang: &["--target=hexagon-unknown-linux-musl", "-mv67", "-G0", "-nostdlibinc"],
};

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(name)
}

impl Machine {
    fn clang(&self, flags: &[&str], input: &Path, output: PathBuf) -> PathBuf {
        let includes = format!("-I{}", source("").display());
        run(llvm("clang")
            .args(self.clang)
            .args(["-w", &includes])
            .args(flags)
            .arg(input)
            .arg("-o")
            .arg(&output));
        output
    }

    /// Adds the functions at which a debugger stops.
    fn link(&self, code: &Path, libraries: &[String]) -> PathBuf {
        let program = code.with_extension("program");
        let stop = self.clang(&["-O1", "-c"], &source("debug/stop.c"), code.with_extension("stop.o"));
        let form = if self.name == X86.name { "-pie" } else { "-static" };
        let mut command = llvm("clang++");
        command.args(self.clang).args([form, &format!("--ld-path={LLVM_BIN}/ld.lld")]);
        run(command.arg(code).arg(stop).args(libraries).arg("-o").arg(&program));
        program
    }

    /// What gdb answers to each command. On ARM the program waits at its start, so the first must be `continue`.
    fn gdb(&self, program: &Path, commands: &[&str]) -> Vec<String> {
        let (socket, is_native) = (program.with_extension("socket"), self.name == X86.name);
        let mut emulator = (!is_native).then(|| {
            let mut command = Command::new("qemu-arm");
            let child =
                command.args(["-cpu", "cortex-a9", "-g"]).arg(&socket).arg(program).stdout(Stdio::null());
            let mut child = child.stderr(Stdio::null()).spawn().unwrap();
            while !socket.exists() {
                assert!(child.try_wait().unwrap().is_none(), "QEMU has ended");
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
            child
        });
        let mut gdb = Command::new("sh");
        gdb.args(["-c", r#"timeout 120 gdb-multiarch -nx -batch "$@" 2>&1 || true"#, "gdb"]);
        for setting in [
            "auto-load off",
            "debuginfod enabled off",
            "startup-with-shell off",
            "width 0",
            "filename-display basename",
        ] {
            gdb.args(["-iex", &format!("set {setting}")]);
        }
        gdb.args((!is_native).then(|| format!("-ex=target remote {}", socket.display())));
        commands.iter().for_each(|command| _ = gdb.args(["-ex", r"echo @@\n", "-ex", command]));
        let said = run(gdb.arg(program));
        if let Some(emulator) = &mut emulator {
            _ = emulator.kill();
            emulator.wait().unwrap();
        }
        let answers: Vec<String> = said.split("@@\n").skip(1).map(String::from).collect();
        assert_eq!(answers.len(), commands.len(), "{said}");
        answers
    }
}

fn xllc(flags: &[&str], input: &Path, output: PathBuf) -> PathBuf {
    let kind =
        if output.extension().is_some_and(|each| each == "o") { "-filetype=obj" } else { "-filetype=asm" };
    run(Command::new(XLLC)
        .args([kind, "-relocation-model=pic"])
        .args(flags)
        .arg(input)
        .arg("-o")
        .arg(&output));
    output
}
