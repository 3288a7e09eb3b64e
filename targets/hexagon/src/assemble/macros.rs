//! The assembler's macros: spellings that stand for another instruction, with operands exchanged, repeated or adjusted.

use std::borrow::Cow;

use xllc_backend::machine::Reg;
use xllc_mc::assembler::evaluate;

use crate::registers::{file_and_number, register_named};

/// The instruction that `text` stands for, which is mostly itself.
pub fn expand(text: &str) -> Cow<'_, str> {
    let expanded = text.split_once('=').and_then(|(left, right)| {
        // An accumulating form is never a macro.
        left.ends_with(|letter: char| letter.is_ascii_alphanumeric() || letter.is_whitespace())
            .then_some(())?;
        let right: String = right.split_whitespace().collect::<String>().to_ascii_lowercase();
        let meaning = match right.split_once('(') {
            Some((name, rest)) => operation(name, rest)?,
            None => {
                assignment(register_named(&left.rsplit(')').next()?.trim().to_ascii_lowercase())?, &right)?
            }
        };
        Some(format!("{left}= {meaning}"))
    });
    expanded.map_or(Cow::Borrowed(text), Cow::Owned)
}

fn number(operand: &str) -> Option<i64> {
    evaluate(operand.strip_prefix('#')?.trim_start_matches('#'))
}

/// A move of a pair or a predicate, or a constant that no row moves.
fn assignment(to: Reg, from: &str) -> Option<String> {
    let (file, own) = file_and_number(to);
    if let Some(value) = number(from) {
        return match (file, to.width()) {
            (b'r', 2) if i32::try_from(value).is_ok() => Some(format!("combine(#{},#{value})", value >> 32)),
            (b'v', 1) if value == 0 => Some(format!("vxor(v{own},v{own})")),
            _ => None,
        };
    }
    let source = register_named(from).filter(|source| source.width() == to.width())?;
    match (file, to.width(), file_and_number(source)) {
        (b'r', 2, (b'r', low)) => Some(format!("combine(r{},r{low})", low + 1)),
        (b'v', 2, (b'v', low)) => Some(format!("vcombine(v{},v{low})", low + 1)),
        (b'p', 1, (b'p', _)) => Some(format!("or({from},{from})")),
        _ => None,
    }
}

/// `rest` follows the opening parenthesis.
fn operation(name: &str, rest: &str) -> Option<String> {
    let (operands, suffix) = rest.rsplit_once(')')?;
    let (first, second) = operands.split_once(',')?;
    Some(match (name, number(second), suffix) {
        ("cmp.lt", None, "") => format!("cmp.gt({second},{first})"),
        ("cmp.ltu", None, "") => format!("cmp.gtu({second},{first})"),
        ("cmp.ge", Some(least), "") => format!("cmp.gt({first},#{})", least.checked_sub(1)?),
        ("cmp.geu", Some(0), "") => format!("cmp.eq({first},{first})"),
        ("cmp.geu", Some(least), "") => format!("cmp.gtu({first},#{})", least.checked_sub(1)?),
        ("mpyi", Some(factor @ ..0), "") => format!("-mpyi({first},#{})", factor.checked_neg()?),
        ("mpyi", Some(factor), "") => format!("+mpyi({first},#{factor})"),
        ("mpyui", None, "") => format!("mpyi({first},{second})"),
        ("asrrnd", Some(0), "") => return assignment(register_named(first)?, first).or(Some(first.into())),
        ("asrrnd", Some(shift @ 1..), "") => format!("asr({first},#{}):rnd", shift - 1),
        ("vasrh", Some(shift @ 1..), ":rnd") => format!("vasrh({first},#{}):raw", shift - 1),
        ("vasrhub", Some(0), ":rnd:sat") => format!("vsathub({first})"),
        ("vasrhub", Some(shift @ 1..), ":rnd:sat") => format!("vasrhub({first},#{}):raw", shift - 1),
        _ => return None,
    })
}
