//! Launch files, and how their arguments must match the kernel.

mod support;

use std::fs;

use support::{assert_refused, launch, ptx};
use xllc_runner::{Argument, Launch, Result, simulate};

fn read(fields: &str) -> Result<Launch> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("launch.json");
    fs::write(&path, format!(r#"{{"kernel": "k", "grid": [1, 1, 1], {fields}}}"#)).unwrap();
    Launch::read(&path)
}

#[test]
fn values_are_read_as_hexadecimal_bytes() {
    let launch = read(
        r#""block": [2, 3, 4], "version": 1, "args": [{"type": "f32", "bytes": "00002040", "align": 4}]"#,
    );
    assert_eq!(
        launch.unwrap().arguments,
        [Argument::Value { bytes: 2.5f32.to_le_bytes().to_vec(), align: 4 }]
    );
}

#[test]
fn bad_files_are_refused() {
    assert_refused(read(r#""block": [1, 0, 1]"#), "at least 1");
    assert_refused(read(r#""block": [4294967295, 4294967295, 2]"#), "at most 1024 threads");
    for (fields, reason) in [
        (r#""version": 2"#, "version 2 is not supported"),
        (r#""limt": 5"#, "unknown field `limt`"),
        (r#""args": [{"type": "buffer"}]"#, "argument 0: a buffer needs an `in` file"),
        (r#""args": [{"type": "buffer", "in": "absent"}]"#, "cannot read"),
        (r#""args": [{"type": "u8", "bytes": "123", "align": 1}]"#, "hexadecimal"),
        (r#""args": [{"type": "u8", "bytes": "12", "align": 3}]"#, "power of two"),
    ] {
        assert_refused(read(&format!(r#""block": [1, 1, 1], {fields}"#)), reason);
    }
}

#[test]
fn arguments_must_match_the_kernel() {
    let run = |mut launch: Launch| simulate(ptx("", "").as_bytes(), &mut launch);
    assert_refused(run(Launch { kernel: "other".into(), ..launch(1) }), "no kernel `other`");
    assert_refused(run(Launch { arguments: Vec::new(), ..launch(1) }), "takes 1 arguments, not 0");
    let short = vec![Argument::Value { bytes: vec![0; 4], align: 4 }];
    assert_refused(run(Launch { arguments: short, ..launch(1) }), "takes 8 bytes, not 4");
}
