//! Flags, files and the words that scripts look for.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::support::{XLLC, llvm, run, scratch};
use crate::{HEXAGON, assembled, functions, made, piped, said, text, xllc};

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
        let run = xllc(flags, functions(1));
        assert!(run.status.code() == Some(1) && said(&run).contains(wanted), "{flags:?}: {}", said(&run));
    }
}

#[test]
fn bisection_counts_only_optional_passes() {
    let listed = said(&xllc(&[HEXAGON, "-opt-bisect-limit=2"], functions(2)));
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
    assert!(!said(&xllc(&[HEXAGON, "-opt-bisect-limit=-1"], functions(2))).contains("NOT"));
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
    let timed = said(&xllc(&[HEXAGON, "-time-passes"], functions(1)));
    assert!(timed.contains("regalloc") && timed.contains("Total"), "{timed}");
    let stopped =
        String::from_utf8(xllc(&[HEXAGON, "-stop-after=hexagon-isel"], functions(1)).stdout).unwrap();
    assert!(stopped.contains(":word = MulImm %"), "{stopped}");
}

#[test]
fn flags_have_all_of_llvms_spellings() {
    let (input, folder) = (functions(2), scratch("spellings"));
    let usual = text(&[HEXAGON, "-O0", "-function-sections"], &input);
    assert_ne!(usual, text(&[HEXAGON, "-function-sections"], &input));
    assert_ne!(usual, text(&[HEXAGON, "-O0", "-function-sections=false"], &input));
    let [inner, outer] = ["with space.rsp", "outer.rsp"].map(|name| folder.join(name));
    std::fs::write(&inner, "\u{feff}-O0\r\n'-function-sections'").unwrap();
    std::fs::write(&outer, format!("\"@{}\"\t{HEXAGON}", inner.display())).unwrap();
    let response = format!("@{}", outer.display());
    let spellings: [&[&str]; 4] = [
        &["--mtriple", "hexagon-unknown-linux-musl", "-O=0", "--function-sections=TRUE", "-o=-"],
        &["-", "-o", "-", HEXAGON, "-O3", "-O0", "-function-sections=1"],
        &[HEXAGON, "--O", "0", "-function-sections", "--", "-"],
        &[&response],
    ];
    for flags in spellings {
        assert_eq!(text(flags, &input), usual, "{flags:?}");
    }
}

#[test]
fn the_output_is_named_after_the_input() {
    let folder = scratch("default-output");
    std::fs::write(folder.join("a.b.bc"), assembled(&functions(1))).unwrap();
    std::fs::write(folder.join("c.txt"), functions(1)).unwrap();
    for (input, file_type) in [("a.b.bc", "asm"), ("c.txt", "obj"), ("c.txt", "null")] {
        run(Command::new(XLLC).args([HEXAGON, input, "-filetype", file_type]).current_dir(&folder));
    }
    let mut names: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["a.b.bc", "a.b.s", "c.txt", "c.txt.o"]);
}

#[test]
fn an_output_keeps_its_name_its_links_and_its_permissions() {
    let (folder, usual) = (scratch("outputs"), text(&[HEXAGON], &functions(1)));
    let write = |flag: &[u8]| {
        made(piped(
            Command::new(XLLC).arg(HEXAGON).arg(std::ffi::OsStr::from_bytes(flag)).current_dir(&folder),
            functions(1),
        ))
    };
    write(b"-o=\xff=.s");
    assert_eq!(std::fs::read_to_string(folder.join(std::ffi::OsStr::from_bytes(b"\xff=.s"))).unwrap(), usual);
    symlink("behind", folder.join("link")).unwrap();
    write(b"-o=link");
    std::fs::set_permissions(folder.join("behind"), PermissionsExt::from_mode(0o600)).unwrap();
    write(b"-o=link");
    assert!(folder.join("link").is_symlink());
    assert_eq!(folder.join("behind").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let script = format!("{{ echo before; {XLLC} {HEXAGON} -o /dev/stdout; }} >>log");
    made(piped(Command::new("sh").args(["-c", &script]).current_dir(&folder), functions(1)));
    assert_eq!(std::fs::read_to_string(folder.join("log")).unwrap(), format!("before\n{usual}"));
}

#[test]
fn the_triple_is_the_flags_then_the_modules_then_the_hosts() {
    let named = format!("target triple = \"hexagon\"\n{}", functions(1));
    assert!(text(&[], &named).contains("jumpr r31") && text(&["-mtriple="], &named).contains("jumpr r31"));
    assert!(
        text(&["-mtriple=nvptx64--"], &named).contains(".func")
            && text(&["-march=nvptx64"], &named).contains(".func")
    );
    assert_eq!(text(&[], &functions(1)), text(&["-mtriple=x86_64-unknown-linux-gnu"], &functions(1)));
}

#[test]
fn short_triples_mean_what_they_mean_to_llvm() {
    let kernel = "define amdgpu_kernel void @k() { ret void }";
    for triple in ["amdgcn-amdhsa", "amdgcn--amdhsa", "amdgcn-amd-amdhsa-opencl"] {
        let assembly = text(&["-mcpu=gfx900", "-mtriple", triple], kernel);
        assert!(assembly.contains(".amdhsa_kernel k"), "{triple}");
        made(piped(llvm("llvm-mc").args(["-filetype=obj", "-mcpu=gfx900", "-triple", triple]), assembly));
    }
}

#[test]
fn questions_are_answered_in_llcs_words() {
    let version = text(&["--version"], "");
    let targets = version.split_once("Registered Targets:").unwrap().1;
    assert!(version.contains("LLVM version 22.1.0") && targets.contains("    nvptx64    - "), "{version}");
    assert!(text(&["-march=amdgcn", "-mcpu=help"], "").contains("  gfx900         - "));
    let dumps = said(&xllc(&[HEXAGON, "-print-after=regalloc", "-filter-print-funcs=f1"], functions(3)));
    assert_eq!(dumps.matches("IR Dump").count(), 1);
    assert!(dumps.starts_with("; *** IR Dump After regalloc on f1 ***"), "{dumps}");
}

/// The flags in a piece of help or of the manual.
fn flags_in(text: &str) -> std::collections::BTreeSet<&str> {
    let words = text.split([' ', '\n', '`', '=', ',', ';', '[']).filter_map(|word| word.strip_prefix('-'));
    words.filter(|name| name.starts_with(|first: char| first.is_ascii_lowercase())).collect()
}

#[test]
fn the_manual_has_each_flag_in_its_class() {
    let (help, manual) = (text(&["-help"], ""), include_str!("../../docs/command-line.md"));
    let (honoured, rest) = help.split_once("ACCEPTED, WITHOUT EFFECT:").unwrap();
    let (accepted, refused) = rest.split_once("REFUSED:").unwrap();
    let section = |title: &str| manual.split_once(title).unwrap().1.split("\n#").next().unwrap();
    let listed = |title: &str| {
        section(title).lines().filter_map(|row| row.split('|').nth(1)).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(flags_in(accepted), flags_in(&listed("### Accepted")));
    assert_eq!(flags_in(refused), flags_in(&listed("### Refused")));
    assert_eq!(flags_in(honoured), flags_in(&(listed("### Honoured") + &listed("### Looking inside"))));
}

#[test]
fn accepted_flags_change_nothing_and_refused_ones_say_why() {
    let input = functions(1);
    let harmless =
        ["-asm-verbose=false", "-code-model", "small", "-regalloc=greedy", "-emulated-tls=0", "-x", "ir"];
    assert_eq!(text(&[&[HEXAGON], &harmless[..]].concat(), &input), text(&[HEXAGON], &input));
    for (flag, reason) in [
        ("-code-model=large", "-code-model=large is not supported, only small"),
        ("-emulated-tls", "-emulated-tls is not supported: only the target's usual ABI"),
        ("-run-pass=greedy", "-run-pass is not supported: there is no MIR"),
        ("-addrsig=maybe", "-addrsig takes `true` or `false`, not `maybe`"),
        ("-mcpu", "-mcpu needs a value"),
        ("-mtriple=hexgon-linux", "did you mean `hexagon`"),
    ] {
        let refused = xllc(&[HEXAGON, flag], &input);
        assert!(refused.status.code() == Some(1) && said(&refused).contains(reason), "{}", said(&refused));
    }
}

#[test]
fn contraction_follows_its_flag() {
    let fused = |flag: &str, body: &str| {
        let input = format!("define float @f(float %a, float %b, float %c) {{ {body} ret float %r }}");
        let ptx = text(&["-march=nvptx64", flag], &input);
        // Without a rounding mode, `ptxas` may fuse them.
        assert!(ptx.contains("fma.rn.f32") != ptx.contains("mul.rn.f32"), "{ptx}");
        ptx.contains("fma.rn.f32")
    };
    let plain = "%p = fmul float %a, %b  %r = fadd float %p, %c";
    let bodies = [
        plain,
        &plain.replace(" float", " contract float"),
        "%r = call float @llvm.fmuladd.f32(float %a, float %b, float %c)",
    ];
    assert_eq!(bodies.map(|body| fused("-fp-contract=off", body)), [false; 3]);
    assert_eq!(bodies.map(|body| fused("-fp-contract=on", body)), [false, true, true]);
    assert_eq!(bodies.map(|body| fused("-nvptx-fma-level=2", body)), [true; 3]);
}

#[test]
fn flags_give_defaults_that_the_module_overrides() {
    let sum = |attribute: &str| {
        format!("define float @f(float %a) {attribute} {{ %r = fadd float %a, %a  ret float %r }}")
    };
    let flushes = |input: String| {
        text(&["-march=nvptx64", "-denormal-fp-math-f32=preserve-sign"], &input).contains(".ftz")
    };
    assert!(flushes(sum("")) && !flushes(sum("\"denormal-fp-math-f32\"=\"ieee,ieee\"")));

    let tail = "declare void @g()  define void @f() { tail call void @g()  ret void }";
    assert!(
        text(&["-march=x86-64"], tail).contains("jmp")
            && text(&["-march=x86-64", "-disable-tail-calls"], tail).contains("call")
    );

    let flags = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-amdhsa-code-object-version=4"];
    let own = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}";
    assert!(text(&flags, "").contains("_version 4") && text(&flags, own).contains("_version 5"));
}

/// The heap reserves more addresses than this at first, and must then make do with less, or with none.
#[test]
fn a_limit_on_addresses_does_not_change_the_output() {
    let input = scratch("address-limit").join("in.ll");
    std::fs::write(&input, functions(3000)).unwrap();
    let compile = |kibibytes: &str| {
        let script = format!("ulimit -v {kibibytes} && exec \"$@\"");
        run(Command::new("sh").args(["-c", &script, "sh", XLLC, HEXAGON, "-o", "-"]).arg(&input))
    };
    let expected = compile("unlimited");
    assert!(expected.contains("f2999:"));
    for limit in ["600000", "100000"] {
        assert!(compile(limit) == expected, "{limit}");
    }
}
