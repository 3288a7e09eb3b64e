//! Integer, bit and predicate instructions. Inputs arrive extended to 64 bits, and results are cut to size.

use super::instruction::{Destination, Operation, Register, Source, Value, lanewise, lanewise_pair};
use super::statement::Statement;
use super::types::Type;
use crate::bits::{junk, ones, sign_extend};
use crate::error::Result;

const U32: Type = Type::U32;

pub fn decode(s: &mut Statement) -> Result<Operation> {
    if matches!(s.name, "dp4a" | "dp2a") {
        return dot_product(s);
    }
    let [ty] = s.typed()?;
    let bits = ty.bits;
    let n = move |x| ty.number(x);
    macro_rules! op {
        ($result:expr, [$($source:expr),*], |$($input:ident),*| $body:expr) => {
            s.compute($result, &[$($source),*], lanewise(move |a, b, c, d| {
                let [$($input,)* ..] = [a, b, c, d];
                $body
            }))
        };
    }
    let name = s.name;
    match name {
        "add" | "sub" | "mad" if s.flag("cc") => with_carry(s, ty, false, true),
        "addc" | "subc" | "madc" => {
            let writes = s.flag("cc");
            with_carry(s, ty, true, writes)
        }
        "add" if s.flag("sat") => op!(ty, [ty, ty], |a, b| ty.saturate(n(a) + n(b))),
        "sub" if s.flag("sat") => op!(ty, [ty, ty], |a, b| ty.saturate(n(a) - n(b))),
        "add" => op!(ty, [ty, ty], |a, b| a.wrapping_add(b)),
        "sub" => op!(ty, [ty, ty], |a, b| a.wrapping_sub(b)),
        "mul" | "mad" | "mul24" | "mad24" => multiply(s, ty),
        "div" => op!(ty, [ty, ty], |a, b| n(a).checked_div(n(b)).map_or(junk(0), |x| x as u64)),
        "rem" => op!(ty, [ty, ty], |a, b| n(a).checked_rem(n(b)).map_or(junk(0), |x| x as u64)),
        "sad" => op!(ty, [ty, ty, ty], |a, b, c| (n(a).abs_diff(n(b)) as u64).wrapping_add(c)),
        "abs" => op!(ty, [ty], |a| (a as i64).unsigned_abs()),
        "neg" => op!(ty, [ty], |a| a.wrapping_neg()),
        "min" if s.flag("relu") => op!(ty, [ty, ty], |a, b| n(a).min(n(b)).max(0) as u64),
        "max" if s.flag("relu") => op!(ty, [ty, ty], |a, b| n(a).max(n(b)).max(0) as u64),
        "min" => op!(ty, [ty, ty], |a, b| n(a).min(n(b)) as u64),
        "max" => op!(ty, [ty, ty], |a, b| n(a).max(n(b)) as u64),
        "and" => op!(ty, [ty, ty], |a, b| a & b),
        "or" => op!(ty, [ty, ty], |a, b| a | b),
        "xor" => op!(ty, [ty, ty], |a, b| a ^ b),
        "not" => op!(ty, [ty], |a| !a),
        "cnot" => op!(ty, [ty], |a| (a == 0).into()),
        "shl" => op!(ty, [ty, U32], |a, b| a.unbounded_shl(b as u32)),
        "shr" if ty.signed => op!(ty, [ty, U32], |a, b| (a as i64).unbounded_shr(b as u32) as u64),
        "shr" => op!(ty, [ty, U32], |a, b| a.unbounded_shr(b as u32)),
        "shf" => {
            let left = s.required(&["l", "r"])? == "l";
            let count = bit_count(s)?;
            op!(ty, [U32, U32, U32], |a, b, c| (b << 32 | a) >> if left { 32 - count(c) } else { count(c) })
        }
        "popc" => op!(U32, [ty], |a| a.count_ones().into()),
        "clz" => op!(U32, [ty], |a| (a.leading_zeros() + bits).wrapping_sub(64).into()),
        "brev" => op!(ty, [ty], |a| a.reverse_bits() >> (64 - bits)),
        "bfind" => {
            let as_shift = s.flag("shiftamt");
            op!(U32, [ty], |a| match if n(a) < 0 { !a } else { a }.checked_ilog2() {
                Some(position) => if as_shift { bits - 1 - position } else { position }.into(),
                None => u64::MAX,
            })
        }
        "bfe" => op!(ty, [ty, U32, U32], |a, start, length| {
            let (field, length) = ((n(a) >> (start & 255).min(64)) as u64, (length as u32 & 255).min(64));
            if length == 0 { 0 } else { Type { bits: length, ..ty }.extend(field) }
        }),
        "bfi" => op!(ty, [ty, ty, U32, U32], |field, base, start, length| {
            let mask = ones(length as u32 & 255).unbounded_shl(start as u32 & 255);
            base & !mask | field.unbounded_shl(start as u32 & 255) & mask
        }),
        "bmsk" => {
            let count = bit_count(s)?;
            op!(ty, [U32, U32], |start, length| ones(count(length)) << count(start))
        }
        "szext" => {
            let count = bit_count(s)?;
            op!(ty, [ty, U32], |a, b| if count(b) == 0 { 0 } else { Type { bits: count(b), ..ty }.extend(a) })
        }
        "prmt" => permute(s, ty),
        "lop3" => op!(ty, [ty, ty, ty, U32], |a, b, c, table| {
            let term = |row: u64| {
                [(a, 4), (b, 2), (c, 1)]
                    .iter()
                    .fold(!0, |all, &(x, bit)| all & if row & bit != 0 { x } else { !x })
            };
            (0..8).filter(|row| table >> row & 1 == 1).fold(0, |all, row| all | term(row))
        }),
        _ => Err(s.unknown()),
    }
}

/// How `.wrap` or `.clamp` reads a count of bits.
fn bit_count(s: &mut Statement) -> Result<impl Fn(u64) -> u32 + Copy + use<>> {
    let wraps = s.required(&["wrap", "clamp"])? == "wrap";
    Ok(move |count: u64| if wraps { count & 31 } else { count.min(32) } as u32)
}

fn high_product(ty: Type, a: u64, b: u64) -> u64 {
    (ty.number(a).wrapping_mul(ty.number(b)) >> ty.bits) as u64
}

fn multiply(s: &mut Statement, ty: Type) -> Result<Operation> {
    let half = s.required(if ty.bits < 64 { &["lo", "hi", "wide"] } else { &["lo", "hi"] })?;
    let result = if half == "wide" { Type { bits: 2 * ty.bits, ..ty } } else { ty };
    let (narrow, adds) = (s.name.ends_with("24"), s.name.starts_with("mad"));
    let computation = if narrow || half == "hi" {
        let (saturates, shift) = (adds && s.flag("sat"), if half == "hi" { 16 } else { 0 });
        let low = Type { bits: 24, ..ty };
        lanewise(move |a, b, c, _| {
            let product = if narrow {
                low.extend(a).wrapping_mul(low.extend(b)) >> shift
            } else {
                high_product(ty, a, b)
            };
            let sum = ty.number(ty.extend(product)) + ty.number(c);
            if saturates { ty.saturate(sum) } else { sum as u64 }
        })
    } else {
        lanewise(|a, b, c, _| a.wrapping_mul(b).wrapping_add(c))
    };
    let operation = s.compute(result, &[ty, ty], computation)?;
    if adds {
        s.read(&[result])?
    } else {
        s.read_constant(0)
    }
    Ok(operation)
}

/// The carry flag is a register of its own: the last source and the second destination.
fn with_carry(s: &mut Statement, ty: Type, reads: bool, writes: bool) -> Result<Operation> {
    let (subtracts, multiplies) = (s.name.starts_with("sub"), s.name.starts_with("mad"));
    let high = multiplies && s.required(&["lo", "hi"])? == "hi";
    let computation = lanewise_pair(move |a, b, c, carry| {
        let (x, y) = match (multiplies, high) {
            (false, _) => (a, b),
            (true, false) => (a.wrapping_mul(b), c),
            (true, true) => (high_product(ty, a, b), c),
        };
        let (x, y) = (i128::from(x & ones(ty.bits)), i128::from(y & ones(ty.bits)) + i128::from(carry));
        let total = if subtracts { x - y } else { x + y };
        (total as u64, (total >> ty.bits) as u64)
    });
    let operation = s.compute(ty, &[ty, ty], computation)?;
    if multiplies {
        s.read(&[ty])?
    } else {
        s.read_constant(0)
    }
    let value = if reads { Value::Register(Register::CARRY.index) } else { Value::Constant(0) };
    s.sources.push(Source { value, ty: Type::PREDICATE });
    s.destinations.extend(writes.then_some(Destination { register: Register::CARRY, ty: Type::PREDICATE }));
    Ok(operation)
}

fn permute(s: &mut Statement, ty: Type) -> Result<Operation> {
    // Each mode is four ordinary selectors, of which the low two bits of `c` pick one.
    let selectors: Option<[u64; 4]> = s.take(|mode| match mode {
        "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
        "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
        "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
        "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
        "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
        "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
        _ => None,
    });
    let computation = lanewise(move |a, b, c, _| {
        let selector = selectors.map_or(c, |table| table[c as usize & 3]);
        (0..4).fold(0, |all, place| {
            let choice = selector >> (4 * place);
            let byte = sign_extend((b << 32 | a) >> (8 * (choice & 7)), 8);
            all | ((if choice & 8 != 0 { byte >> 7 } else { byte }) as u64 & 255) << (8 * place)
        })
    });
    s.compute(ty, &[U32; 3], computation)
}

fn dot_product(s: &mut Statement) -> Result<Operation> {
    let [left, right] = s.typed()?;
    let (count, skipped) =
        if s.name == "dp4a" { (4, 0) } else { (2, 16 * u32::from(s.required(&["lo", "hi"])? == "hi")) };
    let (left, right) = (Type { bits: 32 / count, ..left }, Type { bits: 8, ..right });
    let computation = lanewise(move |a, b, c, _| {
        let term = |i| left.extend(a >> (i * left.bits)).wrapping_mul(right.extend(b >> (skipped + 8 * i)));
        (0..count).map(term).fold(c, u64::wrapping_add)
    });
    s.compute(U32, &[U32; 3], computation)
}
