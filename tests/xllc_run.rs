//! The `xllc-run` program: its files, its output and its exit status.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

const KERNEL: &str = ".entry k(.param .u64 p) {
    .reg .b64 a; ld.param.u64 a, [p]; red.global.add.u32 [a], 1; ret;
}";

fn run(name: &str, input: &[u8], flags: &[&str]) -> (Output, PathBuf) {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("xllc-run-{name}"));
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    let launch = r#"{"kernel": "k", "grid": [2, 1, 1], "block": [40, 1, 1],
        "args": [{"type": "buffer", "in": "0.in", "out": "0.out"}]}"#;
    for (file, bytes) in [("k.ptx", KERNEL.as_bytes()), ("launch.json", launch.as_bytes()), ("0.in", input)] {
        fs::write(folder.join(file), bytes).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_xllc-run"));
    command.args(flags).args([folder.join("k.ptx"), folder.join("launch.json")]);
    (command.env("XLLC_CUDA_DRIVER", folder.join("absent.so")).output().unwrap(), folder.join("0.out"))
}

#[test]
fn success_prints_the_count_and_writes_the_buffers() {
    let (output, result) = run("success", &[1, 0, 0, 0], &[]);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"{\"instructions\": 12}\n"[..]));
    assert_eq!(fs::read(result).unwrap(), [81, 0, 0, 0]);
}

#[test]
fn a_refusal_exits_with_one_and_writes_nothing() {
    for (flags, reason) in
        [(&[][..], "line 2 in `k`"), (&["--device"], "no CUDA driver"), (&["-x"], "usage:")]
    {
        let (output, result) = run("refusal", &[0; 3], flags);
        assert_eq!((output.status.code(), output.stdout.len(), result.exists()), (Some(1), 0, false));
        assert!(String::from_utf8_lossy(&output.stderr).contains(reason), "{output:?}");
    }
}
