//! Names, strings, types and numbers as LLVM spells them.

use crate::text::is_name_byte;
use crate::{Compound, StructType, Type, Types};

/// Appends formatted text to a byte buffer, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::io::Write::write_fmt(&mut $out, format_args!($($format)*));
    }};
}
pub(super) use put;

pub(super) fn write_string(out: &mut Vec<u8>, bytes: &[u8]) {
    out.push(b'"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => out.push(byte),
            _ => put!(*out, "\\{byte:02X}"),
        }
    }
    out.push(b'"');
}

pub(super) fn write_name(out: &mut Vec<u8>, sigil: &str, name: &[u8]) {
    out.extend_from_slice(sigil.as_bytes());
    if name.first().is_some_and(|first| !first.is_ascii_digit()) && name.iter().copied().all(is_name_byte) {
        out.extend_from_slice(name);
    } else {
        write_string(out, name);
    }
}

fn write_types(out: &mut Vec<u8>, types: &Types, list: &[Type]) {
    for (index, &ty) in list.iter().enumerate() {
        put!(*out, "{}", if index > 0 { ", " } else { "" });
        write_type(out, types, ty);
    }
}

pub(super) fn write_fields(out: &mut Vec<u8>, types: &Types, each: &StructType) {
    let space = if each.fields.is_empty() { "" } else { " " };
    put!(*out, "{}{space}", if each.packed { "<{" } else { "{" });
    write_types(out, types, &each.fields);
    put!(*out, "{space}{}", if each.packed { "}>" } else { "}" });
}

pub(crate) fn write_type(out: &mut Vec<u8>, types: &Types, ty: Type) {
    if let Some(name) = types.name(ty) {
        return write_name(out, "%", name);
    }
    match types.compound(ty) {
        None => put!(*out, "{ty}"),
        Some(Compound::Struct(each)) => write_fields(out, types, each),
        Some(Compound::ScalableVector { element, min_lanes }) => {
            put!(*out, "<vscale x {min_lanes} x {element}>")
        }
        Some(&Compound::Array { element, len }) => {
            put!(*out, "[{len} x ");
            write_type(out, types, element);
            out.push(b']');
        }
        Some(Compound::Function(function)) => {
            write_type(out, types, function.result);
            put!(*out, " (");
            write_types(out, types, &function.params);
            put!(*out, "{})", ellipsis(function.variadic, function.params.len()));
        }
        Some(Compound::TargetExtension { name, types: parameters, integers }) => {
            put!(*out, "target(");
            write_string(out, name.as_bytes());
            put!(*out, "{}", if parameters.is_empty() { "" } else { ", " });
            write_types(out, types, parameters);
            integers.iter().for_each(|integer| put!(*out, ", {integer}"));
            out.push(b')');
        }
    }
}

/// What ends a list of `count` parameters.
pub(super) fn ellipsis(variadic: bool, count: usize) -> &'static str {
    match (variadic, count) {
        (false, _) => "",
        (true, 0) => "...",
        (true, _) => ", ...",
    }
}

/// A type as the suffix of an overloaded name.
pub(super) fn write_suffix(out: &mut Vec<u8>, types: &Types, ty: Type) {
    if let Some(name) = types.name(ty) {
        put!(*out, "s_");
        return out.extend_from_slice(name);
    }
    if ty.is_vector() {
        put!(*out, "v{}", ty.lanes());
    }
    match (ty.element(), types.compound(ty)) {
        (_, Some(&Compound::Array { element, len })) => {
            put!(*out, "a{len}");
            write_suffix(out, types, element);
        }
        (_, Some(&Compound::ScalableVector { element, min_lanes })) => {
            put!(*out, "nxv{min_lanes}");
            write_suffix(out, types, element);
        }
        (_, Some(Compound::Struct(each))) => {
            put!(*out, "sl_");
            each.fields.iter().for_each(|&field| write_suffix(out, types, field));
            out.push(b's');
        }
        (_, Some(_)) => out.push(b't'),
        (Type::BF16, _) => put!(*out, "bf16"),
        (Type::PPC_F128, _) => put!(*out, "ppcf128"),
        (element, _) if element.is_float() => put!(*out, "f{}", element.bits()),
        (element, _) if element.is_ptr() => put!(*out, "p{}", element.address_space()),
        (element, _) => put!(*out, "{element}"),
    }
}

/// An integer or a float, from its bits with the least significant word first.
pub(super) fn write_number(out: &mut Vec<u8>, ty: Type, words: &[u64]) {
    let (low, high) = (words[0], words.get(1).copied().unwrap_or(0));
    match ty {
        Type::I1 => put!(*out, "{}", low != 0),
        Type::F16 => put!(*out, "0xH{low:04X}"),
        Type::BF16 => put!(*out, "0xR{low:04X}"),
        Type::F80 => put!(*out, "0xK{high:04X}{low:016X}"),
        Type::F128 => put!(*out, "0xL{low:016X}{high:016X}"),
        Type::PPC_F128 => put!(*out, "0xM{low:016X}{high:016X}"),
        Type::F64 => write_double(out, low),
        // Converting a NaN may change its payload.
        Type::F32 if f32::from_bits(low as u32).is_nan() => {
            write_double(out, low >> 31 << 63 | 0x7ff << 52 | (low & 0x7f_ffff) << 29)
        }
        Type::F32 => write_double(out, f64::from(f32::from_bits(low as u32)).to_bits()),
        _ if ty.bits() <= 64 => put!(*out, "{}", crate::sign_extend(low, ty.bits())),
        _ if ty.bits() <= 128 => {
            let unused = 128 - ty.bits();
            put!(*out, "{}", ((u128::from(high) << 64 | u128::from(low)) << unused) as i128 >> unused);
        }
        _ if words.len() == 1 => put!(*out, "{low}"),
        _ => {
            put!(*out, "u0x");
            words.iter().rev().for_each(|word| put!(*out, "{word:016X}"));
        }
    }
}

/// In decimal where six places are exact.
fn write_double(out: &mut Vec<u8>, bits: u64) {
    let text = format!("{:.6e}", f64::from_bits(bits));
    let exact = text.parse().map(f64::to_bits) == Ok(bits);
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if exact => put!(*out, "{digits}e{exponent:+03}"),
        _ => put!(*out, "0x{bits:016X}"),
    }
}
