//! The other ways to spell an instruction, as the ways that the table has.

use xllc_backend::machine::{Operand, Reg};

use super::Statement;
use super::arguments::{Argument, Kind};
use crate::instructions::Size;
use crate::registers::{RAX, ST0};

/// Each with the names to try, which come after its own.
#[rustfmt::skip]
const NAMES: &[(&str, &[&str])] = &[
    ("mov", &["movabs"]), ("movq", &["movabsq"]), ("movd", &["movq"]), ("vmovd", &["vmovq"]),
    ("movzx", &["movzb", "movzw"]), ("movsx", &["movsb", "movsw", "movsl"]), ("movsxd", &["movsl"]),
    ("cbw", &["cbtw"]), ("cwde", &["cwtl"]), ("cdqe", &["cltq"]), ("cwd", &["cwtd"]), ("cdq", &["cltd"]),
    ("cqo", &["cqto"]), ("movsd", &["movsl"]), ("cmpsd", &["cmpsl"]), ("stosd", &["stosl"]), ("lodsd", &["lodsl"]),
    ("scasd", &["scasl"]), ("insd", &["insl"]), ("outsd", &["outsl"]), ("iretd", &["iretl"]), ("retf", &["lretl"]),
    ("retfq", &["lretq"]), ("jmpq", &["jmp"]), ("loopz", &["loope"]), ("loopnz", &["loopne"]), ("xlat", &["xlatb"]),
    ("ud2a", &["ud2"]), ("fwait", &["wait"]), ("fcomip", &["fcompi"]), ("fucomip", &["fucompi"]),
    ("fildq", &["fildll"]), ("fistpq", &["fistpll"]), ("fisttpq", &["fisttpll"]), ("fxsaveq", &["fxsave64"]),
    ("fxrstorq", &["fxrstor64"]), ("xsaveq", &["xsave64"]), ("xrstorq", &["xrstor64"]), ("fnstsww", &["fnstsw"]),
    ("fnstcww", &["fnstcw"]), ("fldcww", &["fldcw"]),
];

/// The predicates of `cmpps` and its kin, by number.
#[rustfmt::skip]
const PREDICATES: [&str; 32] = [
    "eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord", "eq_uq", "nge", "ngt", "false", "neq_oq", "ge", "gt", "true",
    "eq_os", "lt_oq", "le_oq", "unord_s", "neq_us", "nlt_uq", "nle_uq", "ord_s", "eq_us", "nge_uq", "ngt_uq",
    "false_os", "neq_os", "ge_oq", "gt_oq", "true_us",
];

const STRINGS: [&str; 7] = ["movs", "cmps", "stos", "lods", "scas", "ins", "outs"];

/// The bytes of the few instructions that no row describes.
pub fn irregular(statement: &Statement) -> Option<Vec<u8>> {
    let number =
        |argument: Argument| if let Argument::Immediate(value) = argument { value.imm() } else { None };
    match (statement.word.trim_end_matches('q'), &statement.arguments[..]) {
        ("enter", &[one, other]) => {
            let (size, level) = if statement.is_intel { (other, one) } else { (one, other) };
            let [low, high] = u16::try_from(number(size)?).ok()?.to_le_bytes();
            Some(vec![0xc8, low, high, number(level)?.try_into().ok()?])
        }
        (word @ ("push" | "pop"), &[Argument::Register(reg, Kind::Special(b'g'))]) if reg.start() >= 4 => {
            Some(vec![0x0f, 0x80 + 8 * reg.start() as u8 + u8::from(word == "pop")])
        }
        ("int", &[only]) if number(only) == Some(3) => Some(vec![0xcc]),
        _ => None,
    }
}

fn has_stem(word: &str, stems: &[&str]) -> bool {
    stems
        .iter()
        .any(|stem| word.strip_prefix(stem).is_some_and(|rest| matches!(rest, "" | "b" | "w" | "l" | "q")))
}

/// The immediate that a name such as `cmpltps` or `pclmullqhqdq` stands for, and the plain name.
fn named_immediate(word: &str) -> Option<(String, i64)> {
    let (vex, rest) = word.split_at(usize::from(word.starts_with('v')));
    if let Some(halves) = rest.strip_prefix("pclmul").and_then(|rest| rest.strip_suffix("dq")) {
        let number = [("lqlq", 0), ("hqlq", 1), ("lqhq", 0x10), ("hqhq", 0x11)]
            .into_iter()
            .find(|each| each.0 == halves)?;
        return Some((format!("{vex}pclmulqdq"), number.1));
    }
    let (predicate, lanes) = rest.strip_prefix("cmp")?.split_at_checked(rest.len().checked_sub(5)?)?;
    let number =
        PREDICATES.iter().take(if vex.is_empty() { 8 } else { 32 }).position(|&each| each == predicate)?;
    Some((format!("{vex}cmp{lanes}"), number as i64))
}

/// A string instruction's operands say only its size.
fn string_name(statement: &Statement) -> Option<String> {
    let is_plain = |argument: &Argument| match *argument {
        Argument::Memory { address, .. } => address.modifiers == 0,
        Argument::Register(_, kind) => matches!(kind, Kind::General(_)),
        _ => false,
    };
    let bytes = |argument: &Argument| match *argument {
        Argument::Memory { bytes, .. } => bytes,
        Argument::Register(reg, Kind::General(size)) if reg.start() == RAX => {
            Some(u64::from(size.bits() / 8))
        }
        _ => None,
    };
    let (word, arguments) = (&*statement.word, &statement.arguments);
    let stem = STRINGS.iter().find(|stem| word.starts_with(*stem) && word.len() <= stem.len() + 1)?;
    // With a register, `movsb` and its like extend a sign.
    let extends = *stem == "movs" && arguments.iter().any(|each| matches!(each, Argument::Register(..)));
    if arguments.is_empty() || extends || !arguments.iter().all(is_plain) {
        return None;
    }
    let suffix = match &word[stem.len()..] {
        "" => ["b", "w", "l", "q"][Size::of_bytes(arguments.iter().find_map(bytes)?) as usize],
        "d" => "l",
        given => given,
    };
    Some(format!("{stem}{suffix}"))
}

/// Intel's names for a subtraction or a division into `st(i)` are the reverse of AT&T's.
fn reverse_for_x87(statement: &mut Statement) {
    let Some(rest) = ["fsub", "fdiv"].iter().find_map(|stem| statement.word.strip_prefix(stem)) else {
        return;
    };
    let is_below_top =
        matches!(statement.arguments[..], [_, Argument::Register(reg, _)] if reg.start() > ST0);
    if rest.ends_with('p') || is_below_top {
        let rest = rest.strip_prefix('r').map_or(format!("r{rest}"), str::to_owned);
        statement.word.replace_range(4.., &rest);
    }
}

/// All that a statement may mean, the likeliest first.
pub fn readings(mut statement: Statement) -> Vec<Statement> {
    if statement.is_intel {
        reverse_for_x87(&mut statement);
    }
    if has_stem(&statement.word, &["sal"]) {
        statement.word.replace_range(..3, "shl");
    }
    let (word, arguments) = (&*statement.word, &statement.arguments[..]);
    let like = |word: &str, arguments: &[Argument]| Statement {
        word: word.to_owned(),
        arguments: arguments.to_vec(),
        ..statement
    };
    let number = |value: i64| Argument::Immediate(Operand::Imm(value));
    let mut all = vec![like(word, arguments)];
    let other_names = NAMES.iter().filter(|each| each.0 == word).flat_map(|each| each.1);
    all.extend(other_names.map(|name| like(name, arguments)));
    all.extend(string_name(&statement).map(|name| like(&name, &[])));
    all.extend(
        named_immediate(word).map(|(name, value)| like(&name, &[&[number(value)], arguments].concat())),
    );
    match *arguments {
        [only] if has_stem(word, &["shl", "shr", "sar", "rol", "ror", "rcl", "rcr"]) => {
            all.push(like(word, &[number(1), only]))
        }
        [factor @ Argument::Immediate(_), both] if has_stem(word, &["imul"]) => {
            all.push(like(word, &[factor, both, both]))
        }
        [one, other] if has_stem(word, &["xchg", "test"]) => all.push(like(word, &[other, one])),
        [] if matches!(word, "fadd" | "fmul" | "fsub" | "fsubr" | "fdiv" | "fdivr") => {
            all.extend(readings(like(&format!("{word}p"), &[])))
        }
        [] if word.starts_with("fxch") || word.starts_with("fcom") || word.starts_with("fucom") => {
            let second = Argument::Register(Reg::physical(ST0 + 1, 1), Kind::Special(b's'));
            all.extend(readings(like(word, &[second])));
        }
        _ => {}
    }
    all
}
