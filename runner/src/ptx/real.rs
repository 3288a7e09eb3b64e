//! Floating-point instructions, and the conversions and comparisons of all types.

use std::cmp::Ordering;

use super::instruction::{Operation, lanewise, lanewise_pair};
use super::statement::Statement;
use super::types::Type;
use crate::bits::ones;
use crate::error::Result;
use crate::float::{Format, Rounding};

/// Applies `compute` to a scalar, or to each half of a packed value.
#[inline(always)]
pub fn each_half(ty: Type, [a, b, c]: [u64; 3], compute: impl Fn(u64, u64, u64) -> u64) -> u64 {
    if ty.is_packed() {
        let (half, low) = (ty.bits / 2, ones(ty.bits / 2));
        compute(a & low, b & low, c & low) | compute(a >> half, b >> half, c >> half) << half
    } else {
        compute(a, b, c)
    }
}

fn rounding_named(name: &str) -> Option<Rounding> {
    match name {
        "rn" => Some(Rounding::Nearest),
        "rz" => Some(Rounding::Zero),
        "rm" => Some(Rounding::Down),
        "rp" => Some(Rounding::Up),
        _ => None,
    }
}

/// What the modifiers do to an instruction's inputs and its result.
#[derive(Clone, Copy)]
struct Treatment {
    format: Format,
    flushes: bool,
    saturates: bool,
    rectifies: bool,
}

impl Treatment {
    fn take(s: &mut Statement, format: Format) -> Self {
        Self { format, flushes: s.flag("ftz"), saturates: s.flag("sat"), rectifies: s.flag("relu") }
    }

    #[inline(always)]
    fn input(self, x: u64) -> u64 {
        if self.flushes { self.format.flush(x) } else { x }
    }

    #[inline(always)]
    fn output(self, x: u64) -> u64 {
        let (format, x) = (self.format, self.input(x));
        match x {
            _ if self.saturates => format.saturate(x),
            // Only f64 keeps a NaN's payload.
            _ if format.is_nan(x) && format != Format::Double => format.sign() - 1,
            _ if self.rectifies && x & format.sign() != 0 => 0,
            _ => x,
        }
    }
}

pub fn decode(s: &mut Statement) -> Result<Operation> {
    let [ty] = s.typed()?;
    let Some(f) = ty.format else { return Err(s.unknown()) };
    let how = Treatment::take(s, f);
    let r = s.take(rounding_named).unwrap_or(Rounding::Nearest);
    let approximate = s.one_of(&["approx", "full"]).is_some();
    // An approximation loses its last bit, so that it cannot pass for the correctly rounded result.
    let kept = !u64::from(approximate && f == Format::Single);
    let via_f64 = move |x, function: fn(f64) -> f64| f.encode(function(f.value(x)), r);
    macro_rules! op {
        (|$($input:ident),*| $body:expr) => {
            s.compute(ty, &[$({ _ = stringify!($input); ty }),*], lanewise(move |a, b, c, _| {
                each_half(ty, [a, b, c], |a, b, c| {
                    let [$($input,)* ..] = [how.input(a), how.input(b), how.input(c)];
                    how.output($body)
                })
            }))
        };
    }
    let signs = if ty.is_packed() { 0x8000_8000 } else { f.sign() };
    let flushed = move |x| each_half(ty, [x; 3], |x, _, _| how.input(x));
    match s.name {
        "add" => op!(|a, b| f.add(a, b, r)),
        "sub" => op!(|a, b| f.add(a, b ^ f.sign(), r)),
        "mul" => op!(|a, b| f.mul(a, b, r)),
        "fma" | "mad" => op!(|a, b, c| f.fma(a, b, c, r)),
        "div" => op!(|a, b| f.div(a, b, r) & kept),
        "rcp" => op!(|a| f.div(f.one(), a, r) & kept),
        "sqrt" => op!(|a| f.sqrt(a, r) & kept),
        "rsqrt" => op!(|a| via_f64(a, |x| x.sqrt().recip())),
        "sin" => op!(|a| via_f64(a, f64::sin)),
        "cos" => op!(|a| via_f64(a, f64::cos)),
        "tanh" => op!(|a| via_f64(a, f64::tanh)),
        "lg2" => op!(|a| via_f64(a, f64::log2)),
        "ex2" => op!(|a| via_f64(a, f64::exp2)),
        "min" | "max" => {
            let (greater, keeps_nan) = (s.name == "max", s.flag("NaN"));
            op!(|a, b| match (f.is_nan(a), f.is_nan(b)) {
                (false, false) => f.pick(a, b, greater),
                (true, false) if !keeps_nan => b,
                (false, true) if !keeps_nan => a,
                _ => f.nan(),
            })
        }
        "abs" => s.compute(ty, &[ty], lanewise(move |a, _, _, _| flushed(a) & !signs)),
        "neg" => s.compute(ty, &[ty], lanewise(move |a, _, _, _| flushed(a) ^ signs)),
        "copysign" => s.compute(ty, &[ty, ty], lanewise(move |a, b, _, _| a & signs | b & !signs)),
        "testp" => {
            let classes = s.take(|name| match name {
                "finite" => Some(0x1f8),
                "infinite" => Some(0x204),
                "number" => Some(0x3fc),
                "notanumber" => Some(0x003),
                "normal" => Some(0x168), // PTX counts zeros as normal.
                "subnormal" => Some(0x090),
                _ => None,
            });
            let classes = classes.ok_or_else(|| s.unknown())?;
            s.compute(Type::PREDICATE, &[ty], lanewise(move |a, _, _, _| (f.class(a) & classes != 0).into()))
        }
        _ => Err(s.unknown()),
    }
}

pub fn convert(s: &mut Statement) -> Result<Operation> {
    let [to, from] = s.typed()?;
    let rounding = s.take(rounding_named).unwrap_or(Rounding::Nearest);
    let integral = s.take(|name| rounding_named(name.strip_suffix('i')?));
    let mut how = Treatment::take(s, to.format.unwrap_or(Format::Double));
    // `.ftz` touches only f32, on either side.
    let flushes_input = how.flushes && from.format == Some(Format::Single);
    how.flushes &= how.format == Format::Single;
    let value = move |format: Format, x| {
        let value = format.value(if flushes_input { format.flush(x) } else { x });
        integral.map_or(value, |direction| direction.to_integral(value))
    };
    let computation = match (to.format, from.format) {
        (None, None) if how.saturates => lanewise(move |a, _, _, _| to.saturate(from.number(a))),
        (None, None) => lanewise(|a, _, _, _| a),
        (Some(f), None) => lanewise(move |a, _, _, _| how.output(f.encode_integer(from.number(a), rounding))),
        (None, Some(f)) => {
            let for_nan = if f == Format::Double || to.bits == 64 { 1 << (to.bits - 1) } else { 0 };
            lanewise(move |a, _, _, _| if f.is_nan(a) { for_nan } else { to.saturate(value(f, a) as i128) })
        }
        (Some(f), Some(source)) => {
            let one = move |x| how.output(f.encode(value(source, x), rounding));
            if to.is_packed() {
                return s.compute(to, &[from, from], lanewise(move |a, b, _, _| one(a) << 16 | one(b)));
            }
            lanewise(move |a, _, _, _| one(a))
        }
    };
    s.compute(to, &[from], computation)
}

/// The outcomes for which a condition holds: less 1, equal 2, greater 4, unordered 8.
fn condition_named(name: &str) -> Option<u64> {
    Some(match name {
        "lt" | "lo" => 1,
        "eq" => 2,
        "le" | "ls" => 3,
        "gt" | "hi" => 4,
        "ne" => 5,
        "ge" | "hs" => 6,
        "num" => 7,
        "nan" => 8,
        "ltu" | "equ" | "leu" | "gtu" | "neu" | "geu" => 8 | condition_named(&name[..2])?,
        _ => return None,
    })
}

/// `setp` and `set`.
pub fn compare(s: &mut Statement) -> Result<Operation> {
    let [result, ty] = if s.name == "set" { s.typed()? } else { [Type::PREDICATE, s.typed::<1>()?[0]] };
    let outcomes = s.take(condition_named).ok_or_else(|| s.unknown())?;
    let flushes = s.flag("ftz");
    let logic = s.one_of(&["and", "or", "xor"]);
    let truth_table: u64 = logic.map_or(0b1100, |name| match name {
        "and" => 0b1000,
        "or" => 0b1110,
        _ => 0b0110,
    });
    let combine = move |holds: u64, c: u64| truth_table >> (2 * holds + (c & 1)) & 1;
    let test = move |a, b, _| {
        let order = match ty.format {
            Some(f) if flushes => f.value(f.flush(a)).partial_cmp(&f.value(f.flush(b))),
            Some(f) => f.value(a).partial_cmp(&f.value(b)),
            None => Some(ty.number(a).cmp(&ty.number(b))),
        };
        outcomes >> order.map_or(3, |order: Ordering| order as i32 + 1) & 1
    };
    s.write_with_predicate(result)?;
    s.read(&[ty, ty, Type::PREDICATE][..2 + usize::from(logic.is_some())])?;
    Ok(Operation::Compute(if s.name == "set" {
        let truth = result.format.map_or(ones(if ty.is_packed() { 16 } else { 64 }), Format::one);
        lanewise(move |a, b, c, _| each_half(ty, [a, b, 0], |a, b, _| truth * combine(test(a, b, 0), c)))
    } else {
        lanewise_pair(move |a, b, c, _| {
            let holds = each_half(ty, [a, b, 0], test);
            (combine(holds & 1, c), combine(if ty.is_packed() { holds >> 16 } else { holds ^ 1 }, c))
        })
    }))
}
