//! The calls to the CUDA driver, against a stand-in library built from `fixtures/driver.c`.

mod support;

use std::process::Command;

use support::{assert_refused, launch, words};
use xllc_runner::{Argument, Launch, run_on_device};

fn kernel(body: &str) -> Vec<u8> {
    format!(".entry fill(.param .u64 out, .param .u32 value) {{ {body} }}").into_bytes()
}

fn fill() -> Launch {
    let buffer = Argument::Buffer { bytes: vec![1; 28], out: None };
    let arguments = vec![buffer, Argument::Value { bytes: vec![10, 0, 0, 0], align: 4 }];
    Launch { kernel: "fill".into(), grid: [2, 1, 1], shared: 64, arguments, ..launch(3) }
}

#[test]
fn a_launch_goes_through_the_driver() {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("driver.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/driver.c");
    let built = Command::new("cc").args(["-shared", "-fPIC", source, "-o"]).arg(&library).status();
    assert!(built.expect("this test needs a C compiler").success());
    let run = |body, launch: &mut Launch| run_on_device(&kernel(body), launch, library.as_os_str());

    let mut launch = fill();
    assert_eq!(run("ret;", &mut launch).unwrap(), "Stand-in 40");
    assert_eq!(words(&launch), [10, 11, 12, 13, 14, 15, 0x0101_0101]);
    assert_refused(run("frob;", &mut fill()), "CUDA_ERROR_INVALID_PTX (218)\nNot a name");
    assert_refused(run("trap;", &mut fill()), "cuCtxSynchronize failed with CUDA_ERROR_ILLEGAL_ADDRESS");
    assert_refused(
        run("ret;", &mut Launch { shared: 8, ..fill() }),
        "cuFuncSetAttribute failed with an unknown error",
    );
}

#[test]
fn what_cannot_run_is_refused_before_the_driver_is_called() {
    let folder = tempfile::tempdir().unwrap();
    let absent = folder.path().join("absent.so");
    let run = |code: &[u8], mut launch| run_on_device(code, &mut launch, absent.as_os_str());
    assert_refused(run(&kernel(""), fill()), "no CUDA driver");
    assert_refused(run(b"\x7fELF", fill()), "only PTX");
    assert_refused(run(&kernel(""), Launch { arguments: Vec::new(), ..fill() }), "takes 2 arguments");
}
