//! The shared directives, on a machine whose one instruction is a branch of one byte or of three.

use super::{Code, Conventions, Dialect, Source, assemble};
use crate::{ElfTarget, Section, SectionKind, Stream};

struct Tiny;

impl Dialect for Tiny {
    fn conventions(&self) -> Conventions {
        Conventions { comments: &["@"], word_bytes: 4, aligns_by_power: true }
    }

    fn assigns_with_equals(&self) -> bool {
        true
    }

    fn encode(&self, statement: &str, code: &mut Code) -> Option<()> {
        let distance = code.distance(statement.strip_prefix("go ")?)?;
        code.is_long |= distance.abs() > 4;
        code.bytes.extend([distance as u8, 0xee, 0xee].iter().take(if code.is_long { 3 } else { 1 }));
        Some(())
    }
}

fn bytes_after(prelude: &str, text: &str) -> Result<Vec<u8>, String> {
    let home = Section::usual(SectionKind::Code);
    let source = Source { text: text.as_bytes(), prelude: prelude.as_bytes(), home: &home, unique: "" };
    let mut out = Stream::new(true);
    for fragment in assemble(source, &Tiny)? {
        out.align(1 << fragment.align_log2);
        out.append(fragment.code);
    }
    Ok(out.first_section(&ElfTarget { nop: &[0x90], ..ElfTarget::default() }))
}

fn bytes(text: &str) -> Vec<u8> {
    bytes_after("", text).unwrap()
}

#[test]
fn macros_take_defaults_names_and_all_that_is_left() {
    let define = ".macro put first, second=7 rest:vararg\n.byte \\first\\(), \\second\n.irp each, \\rest\n\
                  .ifnb \\each\n.byte 1\\each\n.endif\n.endr\n.endm\n";
    assert_eq!(
        bytes(&format!("{define}put 1\nput 2 + 1 4\nput second=5, first=6\nput 8, 9, 0, 1")),
        [1, 7, 3, 4, 6, 5, 8, 9, 10, 11]
    );
    assert_eq!(bytes_after(define, "put 3").unwrap(), [3, 7]);
}

#[test]
fn macros_recur_and_count_their_calls() {
    let text = ".macro down n\n.if \\n == 0\n.exitm\n.endif\n.byte \\n, \\@ @ a comment\ndown (\\n - 1)\n.endm\ndown 2";
    assert_eq!(bytes(text), [2, 0, 1, 1]);
}

#[test]
fn repeats_and_conditionals() {
    let text = "i = 0\n.rept 3\n.if i < 1\n.byte 'a'\n.elseif i == 1 && 1\n.byte ';'\n.else\n.ifndef j\n.byte i\n.endif\n\
                .endif\ni = i + 1\n.endr\n.irpc digit, 45\n.byte \\digit\n.endr\n.ifc a,b\n.error\n.endif";
    assert_eq!(bytes(text), [b'a', b';', 2, 4, 5]);
}

#[test]
fn distances_are_numbers_within_a_run() {
    let text = ".p2align 2\n1: .skip 3f - 2f, 1\n.pushsection .other\n2: .short 0\n3:\n.popsection\n.p2align 2\n\
                .uleb128 (. - 1b) << 6\n.fill 2, 2, later\n.set later, 0x102";
    assert_eq!(bytes(text), [1, 1, 0x90, 0x90, 0x80, 2, 2, 1, 2, 1]);
}

#[test]
fn a_branch_that_grows_makes_another_grow() {
    assert_eq!(bytes("go 1f\n.zero 2\n1:"), [3, 0, 0]);
    assert_eq!(bytes("go 1f\ngo 2f\n.zero 1\n1: .zero 4\n2:"), [7, 0xee, 0xee, 8, 0xee, 0xee, 0, 0, 0, 0, 0]);
}

#[test]
fn faults_are_named() {
    for (text, wanted) in [
        (".macro m\nm\n.endm\nm", "macros may nest"),
        (".rept 1 << 40\n.endr", "macros may nest"),
        (".if 1", "has no `.endif`"),
        (".rept 2", "cannot assemble `.rept 2`"),
        (".macro m a:req\n.endm\nm", "cannot assemble `m`"),
        (".error \"too old\"", "says: too old"),
        ("1: .skip 1 + 2f - 1b\n2:", "never settles"),
    ] {
        assert!(bytes_after("", text).unwrap_err().contains(wanted), "{text}");
    }
}
