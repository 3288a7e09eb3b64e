//! Signatures as `results:arguments`, where each is a list of kinds apart by commas. Several results are a struct.
//!
//! | Kind | Admits |
//! |---|---|
//! | `i32`, `f16`, `bf16`, `p3`, `v4f32` | That type |
//! | `i`, `f`, `p` | Any integer, float or pointer |
//! | `b32` | An integer, a float or a pair of 16-bit floats, with so many bits |
//! | `r32` | Anything but an aggregate that has so many bits |
//! | `imm` | An integer, which a call must give as a constant |
//! | `any` | Any type |
//! | `=` | The signature's first type |
//! | `KIND*3` | So many of a kind |
//! | `...` | Whatever is left; alone, any signature |

use crate::{FunctionType, Module, Type};

/// The kinds of a list, with repetitions written out.
pub fn kinds(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|each| !each.is_empty()).flat_map(|each| {
        let (kind, count) = each.split_once('*').unwrap_or((each, "1"));
        std::iter::repeat_n(kind, count.parse().expect("a count"))
    })
}

/// The type that a kind such as `v4f32` stands for.
pub fn exact_type(kind: &str) -> Option<Type> {
    let rest = kind.trim_start_matches(char::is_alphabetic);
    let element = rest.trim_start_matches(|each: char| each.is_ascii_digit());
    let number: u32 = rest[..rest.len() - element.len()].parse().ok()?;
    match (&kind[..kind.len() - rest.len()], number, element) {
        ("i", _, "") => Some(Type::int(number)),
        ("p", _, "") => Some(Type::ptr(number)),
        ("f", 16, "") => Some(Type::F16),
        ("f", 32, "") => Some(Type::F32),
        ("f", 64, "") => Some(Type::F64),
        ("bf", 16, "") => Some(Type::BF16),
        ("v", ..) => Some(Type::vector(exact_type(element)?, number)),
        _ => None,
    }
}

fn admits(module: &Module, kind: &str, ty: Type, first: Type) -> bool {
    let has_bits = |bits: &str| bits.parse() == Ok(module.layout.total_bits(ty));
    let (element, is_number) = (ty.element(), ty.is_int() || ty.is_float());
    let is_pair = ty.is_vector() && ty.lanes() == 2 && matches!(element, Type::F16 | Type::BF16);
    match kind {
        "any" => true,
        "=" => ty == first,
        "i" | "imm" => ty.is_int(),
        "f" => ty.is_float(),
        "p" => ty.is_ptr(),
        _ => match exact_type(kind) {
            Some(exact) => ty == exact,
            None if kind.starts_with('b') => (is_number || is_pair) && has_bits(&kind[1..]),
            None => (element.is_int() || element.is_float() || element.is_ptr()) && has_bits(&kind[1..]),
        },
    }
}

/// The types that a function gives, as a signature of `count` results counts them.
pub fn results<'m>(module: &'m Module, declared: &'m FunctionType, count: usize) -> &'m [Type] {
    match module.types.as_struct(declared.result) {
        Some(structure) if count > 1 => &structure.fields,
        _ if declared.result.is_void() => &[],
        _ => std::slice::from_ref(&declared.result),
    }
}

pub fn fits(module: &Module, signature: &str, declared: &FunctionType) -> bool {
    let Some((given, taken)) = signature.split_once(':') else { return true };
    let results = results(module, declared, kinds(given).count());
    let first = results.iter().chain(&declared.params).next().copied().unwrap_or(Type::VOID);
    let agrees = |list: &str, types: &[Type]| {
        let mut types = types.iter();
        let mut listed = kinds(list).take_while(|&kind| kind != "...");
        listed.all(|kind| types.next().is_some_and(|&ty| admits(module, kind, ty, first)))
            && (types.next().is_none() || list.ends_with("..."))
    };
    agrees(given, results)
        && agrees(taken, &declared.params)
        && (!declared.variadic || taken.ends_with("..."))
}

/// Bit `n` says that argument `n` must be a constant.
pub fn constant_arguments(signature: &str) -> u64 {
    let taken = signature.split_once(':').map_or("", |(_, taken)| taken);
    kinds(taken).zip(0..u64::BITS).map(|(kind, bit)| u64::from(kind == "imm") << bit).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declaration_fits_only_with_each_type_and_the_count_right() {
        let module = Module::default();
        let pair = module.types.structure(&[Type::F32, Type::I1]);
        let declared =
            module.types.function(pair, &[Type::F32, Type::vector(Type::F16, 2), Type::ptr(3)], false);
        let fits = |signature: &str| fits(&module, signature, module.types.as_function(declared).unwrap());
        for right in ["f,i1:=,v2f16,p3", "any:b32*2,p", "f32,b1:any,...", "..."] {
            assert!(fits(right), "{right}");
        }
        for wrong in ["f:any*3", ":...", "f,i1:=,=,p", "any:b32*2", "any:any*4", "any:i,...", "any:any*2,p0"]
        {
            assert!(!fits(wrong), "{wrong}");
        }
    }
}
