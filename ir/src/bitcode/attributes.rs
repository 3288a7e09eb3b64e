//! Attribute groups, and the lists that give a group to a function, its result and each parameter.
//!
//! An argument that is not a plain number or a type is spelled as in the text.

use rustc_hash::FxHashMap;

use super::encodings::{at_most, decimal};
use super::stream::{self, Fields, Records, pick, signed};
use super::{Allowance, malformed, unknown};
use crate::denormals::Denormals;
use crate::verify::check_object_type;
use crate::{Attribute, AttributeList, AttributeSetId, Diagnostic, Module, Result, Type};

/// By number, from 1.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias", "nobuiltin",
    "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone", "noreturn",
    "nounwind", "optsize", "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp",
    "sspreq", "sspstrong", "sret", "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable",
    "zeroext", "builtin", "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable",
    "dereferenceable_or_null", "convergent", "safestack", "argmemonly", "swiftself", "swifterror", "norecurse",
    "inaccessiblememonly", "inaccessiblemem_or_argmemonly", "allocsize", "writeonly", "speculatable",
    "strictfp", "sanitize_hwaddress", "nocf_check", "optforfuzzing", "shadowcallstack",
    "speculative_load_hardening", "immarg", "willreturn", "nofree", "nosync", "sanitize_memtag", "preallocated",
    "nomerge", "null_pointer_is_valid", "noundef", "byref", "mustprogress", "nocallback", "hot", "noprofile",
    "vscale_range", "swiftasync", "nosanitize_coverage", "elementtype", "disable_sanitizer_instrumentation",
    "nosanitize_bounds", "allocalign", "allocptr", "allockind", "presplitcoroutine", "fn_ret_thunk_extern",
    "skipprofile", "memory", "nofpclass", "optdebug", "writable", "coro_only_destroy_when_complete",
    "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes", "hybrid_patchable",
    "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext", "nodivergencesource",
    "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token", "nocreateundeforpoison",
    "denormal_fpenv", "nooutline", "flatten", "noipa",
];

const WITH_TYPE: &[&str] = &["byref", "byval", "elementtype", "inalloca", "preallocated", "sret"];
const WITH_NUMBER: &[&str] =
    &["align", "alignstack", "dereferenceable", "dereferenceable_or_null", "denormal_fpenv"];
const FUNCTION_SLOT: u64 = 0xffff_ffff;

/// By a group's number: whom it is for (the result is 0, and parameters count from 1), and its attributes.
pub type Groups = FxHashMap<u64, (u64, AttributeSetId)>;

pub fn read_groups(mut records: Records, module: &Module, types: &[Type]) -> Result<Groups> {
    let (mut groups, mut operands, mut list) = (Groups::default(), Vec::new(), Vec::new());
    while records.next_record(&mut operands)?.is_some() {
        let mut fields = Fields(&operands);
        let (number, slot) = (fields.next()?, fields.next()?);
        list.clear();
        while !fields.is_empty() {
            match attribute(&mut fields, module, types)? {
                Attribute::Int("denormal_fpenv", modes) => list.extend(Denormals(modes as u8).attributes()),
                other => list.push(other),
            }
        }
        groups.insert(number, (slot, module.intern_attributes(&list)));
    }
    Ok(groups)
}

pub fn read_lists(
    mut records: Records,
    module: &Module,
    groups: &Groups,
    allowance: &Allowance,
) -> Result<Vec<AttributeList>> {
    let (mut lists, mut operands) = (Vec::new(), Vec::new());
    while records.next_record(&mut operands)?.is_some() {
        let mut list = AttributeList::default();
        for &number in &operands {
            let &(slot, set) = groups.get(&number).ok_or_else(|| unknown("attribute group", number))?;
            let place = match slot {
                FUNCTION_SLOT => &mut list.function,
                0 => &mut list.result,
                _ => {
                    if slot > list.params.len() as u64 {
                        allowance.spend_bytes((slot as usize).saturating_mul(4))?;
                        list.params.resize(slot as usize, AttributeSetId::default());
                    }
                    &mut list.params[slot as usize - 1]
                }
            };
            *place = if *place == AttributeSetId::default() {
                set
            } else {
                let merged = [*place, set].map(|id| module.attributes(id).list()).concat();
                allowance.spend(merged.iter().map(weight).sum())?;
                module.intern_attributes(&merged)
            };
        }
        lists.push(list);
    }
    Ok(lists)
}

/// In the units of an [`Allowance`].
fn weight(attribute: &Attribute) -> usize {
    2 + match attribute {
        Attribute::String(key, value) => (key.len() + value.len()) / 32,
        Attribute::Text(_, text) => text.len() / 32,
        _ => 0,
    }
}

fn terminated(fields: &mut Fields) -> Result<Box<str>> {
    let length = fields.0.iter().position(|&byte| byte == 0).unwrap_or(fields.0.len());
    let text = stream::text(fields.take(length as u64)?);
    fields.next().map(|_| text)
}

fn attribute(fields: &mut Fields, module: &Module, types: &[Type]) -> Result<Attribute> {
    let form = fields.next()?;
    if let 3 | 4 = form {
        let key = terminated(fields)?;
        return Ok(Attribute::String(key, if form == 4 { terminated(fields)? } else { Box::default() }));
    }
    let number = fields.next()?;
    let name = *NAMES.get((number as usize).wrapping_sub(1)).ok_or_else(|| unknown("attribute", number))?;
    match (form, name) {
        (0, _) if !WITH_TYPE.contains(&name) && !WITH_NUMBER.contains(&name) => Ok(Attribute::Word(name)),
        (1, _) => numbered(name, fields.next()?),
        (6, _) if WITH_TYPE.contains(&name) => {
            let ty = *fields.pick(types, "type")?;
            if name != "elementtype" {
                check_object_type(module, ty)
                    .map_err(|message| Diagnostic::new(format!("invalid `{name}`: {message}")))?;
            }
            Ok(Attribute::Type(name, ty))
        }
        (7, "range") => {
            let bits = width(fields.next()?)?;
            Ok(Attribute::Text(name, format!("i{bits} {}", range(fields, bits)?).into()))
        }
        (8, "initializes") => {
            let (count, bits) = (fields.next()?, width(fields.next()?)?);
            let ranges = (0..count).map(|_| Ok(format!("({})", range(fields, bits.min(64))?)));
            Ok(Attribute::Text(name, ranges.collect::<Result<Vec<_>>>()?.join(", ").into()))
        }
        _ => Err(wrong_argument(name)),
    }
}

fn wrong_argument(name: &str) -> Box<Diagnostic> {
    malformed(&format!("the attribute `{name}` has the wrong kind of argument"))
}

pub fn width(number: u64) -> Result<u32> {
    at_most(number, Type::MAX_BITS, "integer width").map(|bits| bits.max(1))
}

/// The words of the two bounds of a range.
pub fn bounds<'a>(fields: &mut Fields<'a>, bits: u32) -> Result<[&'a [u64]; 2]> {
    let counts = if bits > 64 { fields.next()? } else { 1 << 32 | 1 };
    Ok([fields.take(counts & 0xffff_ffff)?, fields.take(counts >> 32)?])
}

fn range(fields: &mut Fields, bits: u32) -> Result<String> {
    let spell = |words: &[u64]| {
        decimal(&words.iter().map(|&word| signed(word) as u64).collect::<Vec<_>>(), bits, true)
    };
    Ok(bounds(fields, bits)?.map(spell).join(", "))
}

fn numbered(name: &'static str, value: u64) -> Result<Attribute> {
    let (high, low) = (value >> 32, value as u32);
    let text = match name {
        "align" | "alignstack" if !value.is_power_of_two() || value > 1 << 32 => {
            return Err(malformed("an alignment must be a power of two, at most 2^32"));
        }
        _ if WITH_NUMBER.contains(&name) => return Ok(Attribute::Int(name, value)),
        "uwtable" if value == 1 => "sync".to_owned(),
        "dead_on_return" if value != u64::MAX => value.to_string(),
        "uwtable" | "dead_on_return" => return Ok(Attribute::Word(name)),
        "allocsize" if low == u32::MAX => high.to_string(),
        "allocsize" | "vscale_range" => format!("{high},{low}"),
        "allockind" => format!("\"{}\"", words(value, ALLOCATION_KINDS).join(",")),
        "nofpclass" => words(value, FLOAT_CLASSES).join(" "),
        "captures" => captures(value),
        "memory" => memory(value)?,
        _ => return Err(wrong_argument(name)),
    };
    Ok(Attribute::Text(name, text.into()))
}

type Words = [(u64, &'static str)];

const ALLOCATION_KINDS: &Words =
    &[(1, "alloc"), (2, "realloc"), (4, "free"), (8, "uninitialized"), (16, "zeroed"), (32, "aligned")];
const CAPTURED: &Words =
    &[(3, "address"), (1, "address_is_null"), (12, "provenance"), (4, "read_provenance")];
#[rustfmt::skip]
const FLOAT_CLASSES: &Words = &[
    (0x3ff, "all"), (3, "nan"), (1, "snan"), (2, "qnan"), (0x204, "inf"), (4, "ninf"), (0x200, "pinf"),
    (0x60, "zero"), (0x20, "nzero"), (0x40, "pzero"), (0x90, "sub"), (0x10, "nsub"), (0x80, "psub"),
    (0x108, "norm"), (8, "nnorm"), (0x100, "pnorm"),
];

/// The words that cover a set of bits. Those for several bits come before those for their parts.
fn words(mut bits: u64, table: &Words) -> Vec<&'static str> {
    let mut covers = |&&(mask, _): &&(u64, &str)| {
        let is_set = bits & mask == mask;
        if is_set {
            bits &= !mask;
        }
        is_set
    };
    table.iter().filter(|entry| covers(entry)).map(|&(_, word)| word).collect()
}

fn captures(value: u64) -> String {
    let spell = |bits| if bits == 0 { "none".to_owned() } else { words(bits, CAPTURED).join(", ") };
    match (value >> 4 & 15, value & 15) {
        (other, returned) if other == returned => spell(other),
        (0, returned) => format!("ret: {}", spell(returned)),
        (other, returned) => format!("{}, ret: {}", spell(other), spell(returned)),
    }
}

/// Two bits for each kind of memory; the top byte says which kinds there are. The nameless one is the default.
fn memory(value: u64) -> Result<String> {
    const LATEST: &[&str] = &["argmem", "inaccessiblemem", "errnomem", "", "target_mem0", "target_mem1"];
    const PLACES: &[&[&str]] = &[&["argmem", "inaccessiblemem", ""], LATEST, LATEST];
    let places = pick(PLACES, value >> 56, "version of `memory`")?.iter().zip((0..).step_by(2));
    let effect = |shift: u32| ["none", "read", "write", "readwrite"][(value >> shift & 3) as usize];
    let default =
        places.clone().find(|(place, _)| place.is_empty()).map_or("none", |(_, shift)| effect(shift));
    let mut parts: Vec<String> = places
        .filter(|&(_, shift)| effect(shift) != default)
        .map(|(place, shift)| format!("{place}: {}", effect(shift)))
        .collect();
    if default != "none" || parts.is_empty() {
        parts.insert(0, default.to_owned());
    }
    Ok(parts.join(", "))
}
