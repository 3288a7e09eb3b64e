//! Nothing that the IR can ask for lacks a verdict, and each refusal is made by name.

use xllc_backend::subtarget::{TargetSpec, Unsupported};
use xllc_backend::target::TargetDescription;
use xllc_backend::verdicts::{Rule, SHARED, Subject, Verdict, rule_for};
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{Attribute, CallingConvention, ComdatKind};

use crate::{TARGETS, Target, assembled, support};

fn description(target: &Target) -> &'static TargetDescription {
    let all =
        [&xllc_arm::TARGET, &xllc_hexagon::TARGET, &xllc_nvptx::TARGET, &xllc_si::TARGET, &xllc_x86::TARGET];
    let architecture = target.triple.split('-').next().unwrap();
    all.into_iter().find(|each| each.architectures.contains(&architecture)).unwrap()
}

fn rules(target: &Target) -> &'static [Rule] {
    let description = description(target);
    let spec = TargetSpec::new(description.processors, target.triple, target.cpu, "");
    (description.create)(spec).unwrap().verdicts()
}

fn assert_ruled(subject: Subject, names: impl Iterator<Item = impl AsRef<str>>) {
    let (mut count, mut missing) = (0, Vec::new());
    for name in names {
        count += 1;
        if rule_for(&[], subject, name.as_ref()).is_none() {
            missing.push(name.as_ref().to_owned());
        }
    }
    assert!(count > 0 && missing.is_empty(), "of {count}, no verdict for {missing:?}");
}

/// The strings of one block of the bitcode that LLVM writes for any module: it lists all the names that it knows.
fn names_in_block(block: &str, record: &str, skipped: usize) -> Vec<String> {
    let bitcode = assembled("");
    let dump = crate::made(crate::piped(support::llvm("llvm-bcanalyzer").args(["-dump", "-"]), bitcode));
    let dump = String::from_utf8(dump).unwrap();
    let inside =
        dump.split(&format!("<{block} ")).nth(1).unwrap().split(&format!("</{block}>")).next().unwrap();
    let spell = |line: &str| {
        let numbers = line.split(" op").skip(1 + skipped).map(|each| each.split(['=', '/']).nth(1).unwrap());
        numbers.map(|number| char::from(number.parse::<u8>().unwrap())).collect()
    };
    inside.lines().filter(|line| line.contains(&format!("<{record} "))).map(spell).collect()
}

#[test]
fn all_that_the_readers_know_has_a_verdict() {
    assert_ruled(Subject::Attribute, Attribute::keywords());
    assert_ruled(Subject::Convention, (0..1024).filter_map(|number| CallingConvention(number).name()));
    assert_ruled(Subject::Property, ComdatKind::ALL.iter().map(|kind| kind.name()));
    let module = xllc_ir::Module::default();
    let fixed = (0..).map(MetadataKind).take_while(|kind| kind.is_fixed());
    assert_ruled(Subject::Attachment, fixed.map(|kind| module.metadata.kind_name(kind)));
}

#[test]
fn all_of_llvms_attachments_and_bundles_have_a_verdict() {
    assert_ruled(Subject::Attachment, names_in_block("METADATA_KIND_BLOCK", "KIND", 1).into_iter());
    assert_ruled(
        Subject::Bundle,
        names_in_block("OPERAND_BUNDLE_TAGS_BLOCK", "OPERAND_BUNDLE_TAG", 0).into_iter(),
    );
}

#[test]
fn all_of_llcs_features_have_a_verdict() {
    for target in TARGETS.iter().filter(|target| target.has_objects()) {
        let table = description(target).processors;
        assert_eq!(table.misplaced_feature(), None);
        let help = crate::piped(
            support::llvm("llc").args([&format!("-mtriple={}", target.triple), "-mattr=help"]),
            "",
        );
        let help = crate::said(&help);
        let listed =
            help.split("Available features").nth(1).unwrap().lines().filter(|line| line.contains(" - "));
        let names: Vec<&str> = listed.filter_map(|line| line.split_whitespace().next()).collect();
        let is_ruled =
            |name: &str| table.feature(name).is_some() || table.harmless.split(' ').any(|each| each == name);
        let missing: Vec<_> = names.iter().filter(|name| !is_ruled(name)).collect();
        assert!(names.len() > 20 && missing.is_empty(), "{}: no verdict for {missing:?}", target.triple);
    }
}

/// A module that asks for one thing.
fn asking(subject: Subject, name: &str) -> String {
    let function = |parameter: &str, after: &str, body: &str| {
        format!(
            "declare void @g()\ndefine void @f(ptr {parameter} %p) {after} {{\n{body}\nret void\n}}\n!0 = !{{!\"x\"}}\n"
        )
    };
    match (subject, name) {
        (Subject::Attribute, "inalloca" | "preallocated") => function(&format!("{name}(i32)"), "", ""),
        (Subject::Attribute, _) if name.starts_with("swift") => function(name, "", ""),
        (Subject::Attribute, _) => function("", name, ""),
        (Subject::StringAttribute, _) => function("", &format!("\"{name}\"=\"true\""), ""),
        (Subject::CallAttribute, _) => function("", "", &format!("call void @g() \"{name}\"=\"true\"")),
        (Subject::Convention, _) => format!("define {name} void @f() {{ ret void }}"),
        (Subject::ModuleFlag, _) => {
            format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"{name}\", i32 4}}")
        }
        (Subject::NamedMetadata, _) => format!("!{name} = !{{!0}}\n!0 = !{{}}"),
        (Subject::Bundle, _) => function("", "", &format!("call void @g() [ \"{name}\"(i32 0) ]")),
        (Subject::Attachment, _) => function("", "", &format!("call void @g(), !{name} !0")),
        (Subject::Property, "largest") => "$v = comdat largest\n@v = global i32 0, comdat".to_owned(),
        (Subject::Property, "gc") => function("", "gc \"ocaml\"", ""),
        (Subject::Property, "sanitize_memtag") => format!("@v = global i32 0, {name}"),
        (Subject::Property, _) => format!("@v = global i32 0, {name} \"large\""),
    }
}

fn assert_refused(target: &Target, module: &[u8], name: &str) {
    let Err(error) = xllc::compile(module, &target.options()) else {
        panic!("{} compiles `{name}`:\n{}", target.triple, module.escape_ascii());
    };
    assert!(error.message().contains(name), "{}: {error} does not name `{name}`", target.triple);
}

#[test]
fn each_refusal_names_what_it_refuses() {
    for target in TARGETS {
        let own = rules(target);
        for rule in own.iter().chain(SHARED) {
            for name in rule.names {
                if matches!(rule_for(own, rule.subject, name).unwrap().verdict, Verdict::Refused(_)) {
                    assert_refused(target, asking(rule.subject, name).as_bytes(), name);
                }
            }
        }
        assert_refused(target, asking(Subject::Bundle, "mine").as_bytes(), "mine");
        assert_refused(target, asking(Subject::Convention, "cc 999").as_bytes(), "cc 999");
    }
}

#[test]
fn the_properties_of_globals_are_read_from_bitcode() {
    for name in ["partition", "code_model", "sanitize_memtag", "largest", "gc"] {
        assert_refused(&TARGETS[1], &assembled(&asking(Subject::Property, name)), name);
    }
    assert_refused(&TARGETS[1], &assembled("define void @f() partition \"p\" { ret void }"), "partition");
}

#[test]
fn unsupported_features_are_refused_in_functions_too() {
    for target in TARGETS.iter().filter(|target| target.has_objects()) {
        let table = description(target).processors;
        for row in table.unsupported {
            let (sign, features) = match *row {
                Unsupported::With(features, _) => ('+', features),
                Unsupported::Without(features, _) => ('-', features),
            };
            for name in table.names(features) {
                let module = format!("define void @f() \"target-features\"=\"{sign}{name}\" {{ ret void }}");
                assert_refused(target, module.as_bytes(), &format!("the feature `{sign}"));
            }
        }
    }
}

#[test]
fn what_asks_for_nothing_changes_nothing() {
    let module = |more: &str| format!("define i32 @f(i32 %x) {more} {{ %y = add i32 %x, 7\n ret i32 %y }}");
    for target in TARGETS {
        let code =
            |more: &str| xllc::compile(module(more).as_bytes(), &target.options()).unwrap().bytes().to_vec();
        for idle in [
            "\"my-own\"=\"x\"",
            "\"patchable-function-entry\"=\"0\" \"zero-call-used-regs\"=\"skip\" \"use-soft-float\"=\"false\"",
            "\"target-features\"=\"+not-yet-invented,+avx512f,+small-data\"",
            "gc \"statepoint-example\"",
        ] {
            assert_eq!(code(idle), code(""), "{}: {idle}", target.triple);
        }
    }
}
