//! The text of inline assembly, and the references to operands in it.

use xllc_backend::machine::{Inst, Operand};
use xllc_ir::{Body, Result};
use xllc_mc::Text;

/// A `$n` or `${n:modifier}` in the text.
#[derive(Clone, Copy, Debug)]
pub struct AsmOperand<'t> {
    pub number: usize,
    pub operand: Operand,
    pub is_memory: bool,
    /// Empty for none. A label of `asm goto` is a symbol, whose `l` arrives as `c`.
    pub modifier: &'t str,
}

/// Each stretch of plain text, and what follows the `$` after it, without braces.
fn pieces(text: &[u8]) -> impl Iterator<Item = (&[u8], Option<&str>)> {
    let mut left = Some(text);
    std::iter::from_fn(move || {
        let rest = left.take()?;
        let Some(plain) = rest.iter().position(|&byte| byte == b'$') else { return Some((rest, None)) };
        let after = &rest[plain + 1..];
        let length = match after {
            [b'{', ..] => after.iter().position(|&byte| byte == b'}').map_or(after.len(), |end| end + 1),
            [b'0'..=b'9', ..] => after.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            _ => after.len().min(1),
        };
        left = Some(&after[length..]);
        let reference = std::str::from_utf8(&after[..length]).unwrap_or_default();
        let inner = reference.strip_prefix('{').and_then(|inner| inner.strip_suffix('}'));
        Some((&rest[..plain], Some(inner.unwrap_or(reference))))
    })
}

/// The text for a call that has gained an operand with the number `first`.
pub(super) fn make_room(text: &[u8], first: usize) -> Vec<u8> {
    let mut out = Vec::new();
    for (plain, reference) in pieces(text) {
        out.extend_from_slice(plain);
        let Some(reference) = reference else { break };
        let (number, modifier) = reference.split_at(reference.find(':').unwrap_or(reference.len()));
        let spelling = match number.parse::<usize>() {
            Ok(number) => format!("${{{}{modifier}}}", number.saturating_add(usize::from(number >= first))),
            Err(_) if reference.len() == 1 => format!("${reference}"),
            Err(_) => format!("${{{reference}}}"),
        };
        out.extend(spelling.bytes());
    }
    out
}

/// Writes the text of inline assembly. `print` writes an operand, or says that it cannot; the modifiers `c` and `n` of
/// a number never reach it. `unique` differs between any two such instructions of a module.
pub fn write_inline_asm(
    out: &mut Text,
    body: &Body,
    inst: &Inst,
    unique: u64,
    mut print: impl FnMut(&mut Text, AsmOperand) -> bool,
) -> Result<()> {
    let call = inst.assembly_call();
    let asm = body.as_inline_asm(body.operand(call, 0)).expect("inline assembly");
    // Within `$(first$|second$)`, which dialect the text is for just now.
    let mut dialect: Option<u32> = None;
    for (plain, reference) in pieces(&asm.text) {
        let is_skipped = dialect.is_some_and(|number| number != u32::from(asm.intel_dialect));
        out.raw(if is_skipped { &[] } else { plain });
        let Some(reference) = reference else { break };
        let (number, modifier) = reference.split_once(':').unwrap_or((reference, ""));
        let named = number.parse::<usize>().ok().and_then(|index| {
            let operand = *inst.operands.get(index).filter(|each| !matches!(each, Operand::Assembly(_)))?;
            let is_memory = index < 32 && inst.modifiers >> index & 1 != 0;
            Some(AsmOperand {
                number: index,
                operand,
                is_memory,
                modifier: if modifier == "l" { "c" } else { modifier },
            })
        });
        let number = named.filter(|each| !each.is_memory).and_then(|each| each.operand.imm());
        match (reference, number, modifier) {
            ("(", ..) => dialect = Some(0),
            ("|", ..) if dialect.is_some() => dialect = dialect.map(|number| number + 1),
            (")", ..) => dialect = None,
            _ if is_skipped => {}
            ("$" | "|", ..) => _ = out.str(reference),
            (":uid", ..) => _ = out.uint(unique),
            (":comment", ..) => _ = out.str("//"),
            (":private", ..) => _ = out.str(".L"),
            (_, Some(value), "c") => _ = out.int(value),
            (_, Some(value), "n") => _ = out.int(value.wrapping_neg()),
            _ if named.is_some_and(|operand| print(out, operand)) => {}
            _ => {
                let spelling =
                    if modifier.is_empty() { reference.to_owned() } else { format!("{{{reference}}}") };
                let message =
                    format!("in inline assembly, `${spelling}` names no operand that can be written so");
                return Err(body.error(call, message));
            }
        }
    }
    Ok(())
}
