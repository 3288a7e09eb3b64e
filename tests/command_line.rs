//! The program `xllc` and the library, as a user meets them.

mod support;

use std::io::Write;
use std::process::{Command, Output, Stdio};

use support::{XLLC, scratch};

const HEXAGON: &str = "-mtriple=hexagon-unknown-linux-musl";

fn functions(count: usize) -> String {
    let one = |index: usize| {
        format!("define i32 @f{index}(i32 %x) {{\n  %y = mul i32 %x, {}\n  ret i32 %y\n}}\n", index + 3)
    };
    (0..count).map(one).collect()
}

fn xllc(flags: &[&str], input: &str) -> Output {
    let mut command = Command::new(XLLC);
    let mut child = command
        .args(flags)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A refused command line ends the program before it reads.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

fn said(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn output_is_the_same_for_any_number_of_threads() {
    let input = functions(300);
    for triple in [HEXAGON, "-mtriple=nvptx64-nvidia-cuda", "-mtriple=amdgcn-mesa-mesa3d"] {
        let [one, two, seven] =
            ["-threads=1", "-threads=2", "-threads=7"].map(|threads| xllc(&[triple, threads], &input));
        assert!(one.status.success() && one.stdout.len() > input.len() / 2, "{}", said(&one));
        assert!(one.stdout == two.stdout && one.stdout == seven.stdout, "{triple}");
    }
}

#[test]
fn the_first_error_is_located_and_the_old_output_stays() {
    let folder = scratch("first-error");
    let (input, output) = (folder.join("bad.ll"), folder.join("out.s"));
    std::fs::write(&input, functions(40).replace("%x, 5\n", "%z, 5\n").replace("%x, 39\n", "%w, 39\n"))
        .unwrap();
    std::fs::write(&output, "earlier").unwrap();
    let run = xllc(&[HEXAGON, "-threads=4", input.to_str().unwrap(), "-o", output.to_str().unwrap()], "");
    assert_eq!(run.status.code(), Some(1));
    assert!(said(&run).contains("bad.ll:10:") && said(&run).contains("%y = mul i32 %z, 5"), "{}", said(&run));
    assert_eq!(std::fs::read_to_string(&output).unwrap(), "earlier");
    assert_eq!(folder.read_dir().unwrap().count(), 2);
}

#[test]
fn wrong_flags_are_refused_with_help() {
    let cases: [(&[&str], &str); 5] = [
        (&["-mtripel=hexagon"], "did you mean `mtriple`"),
        (&[HEXAGON, "-mcpu=hexagonv76"], "-mcpu=help"),
        (&["-mtriple=vax-dec-ultrix"], "no target for the triple"),
        (&[HEXAGON, "-opt-disable=regalloc"], "required"),
        (&[HEXAGON, "-print-after=nonesuch"], "no pass is named"),
    ];
    for (flags, wanted) in cases {
        let run = xllc(flags, &functions(1));
        assert!(run.status.code() == Some(1) && said(&run).contains(wanted), "{flags:?}: {}", said(&run));
    }
}

#[test]
fn bisection_counts_only_optional_passes() {
    let listed = said(&xllc(&[HEXAGON, "-opt-bisect-limit=2"], &functions(2)));
    let lines: Vec<&str> = listed.lines().collect();
    assert!(lines[0].starts_with("BISECT: running pass (1) ") && lines[0].ends_with(" on function (f0)"));
    assert!(
        lines[2].starts_with("BISECT: NOT running pass (3) ") && lines[lines.len() - 1].ends_with("(f1)")
    );
    assert!(
        listed.contains("hexagon-packetizer")
            && !listed.contains("regalloc")
            && !listed.contains("hexagon-cfi")
    );
    assert!(!said(&xllc(&[HEXAGON, "-opt-bisect-limit=-1"], &functions(2))).contains("NOT"));
}

#[test]
fn optional_passes_obey_the_level_optnone_and_opt_disable() {
    let packs = |flags: &[&str], attribute: &str| {
        let input = functions(1).replace(") {", &format!(") {attribute} {{"));
        said(&xllc(&[&[HEXAGON, "-print-before-all"], flags].concat(), &input))
            .contains("IR Dump Before hexagon-packetizer")
    };
    assert!(packs(&[], ""));
    assert!(
        !packs(&["-O0"], "")
            && !packs(&[], "noinline optnone")
            && !packs(&["-opt-disable=hexagon-packetizer"], "")
    );
}

#[test]
fn passes_can_be_timed_and_stopped_at() {
    let timed = said(&xllc(&[HEXAGON, "-time-passes"], &functions(1)));
    assert!(timed.contains("regalloc") && timed.contains("Total"), "{timed}");
    let stopped =
        String::from_utf8(xllc(&[HEXAGON, "-stop-after=hexagon-isel"], &functions(1)).stdout).unwrap();
    assert!(stopped.contains(":word = MulImm %"), "{stopped}");
}

#[test]
fn the_library_returns_errors_as_values() {
    let options = xllc::Options::new().triple("hexagon").file_name("in.ll");
    let input = "define void @f() {\n  call void @llvm.nvvm.barrier0()\n  ret void\n}\ndeclare void @llvm.nvvm.barrier0()\n";
    let error = xllc::compile(input.as_bytes(), &options).unwrap_err();
    assert_eq!((error.line(), error.column(), error.function()), (Some(2), Some(3), Some("f")));
    assert!(
        error.message().contains("llvm.nvvm.barrier0") && error.to_string().starts_with("in.ll:2:3: error")
    );
}
