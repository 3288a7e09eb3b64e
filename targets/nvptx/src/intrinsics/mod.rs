//! What each declared intrinsic is to this target, worked out once for the module.
//!
//! An intrinsic is either one piece of PTX, described by a row of a table, or has a [`Meaning`] that ordinary IR
//! can express. The table also gives the declaration its attributes, whatever the file says.

mod matrix;
mod pattern;
mod table;
#[cfg(test)]
mod tests;

use xllc_backend::machine::Class;
use xllc_ir::{Attribute, FunctionType, GlobalId, GlobalKind, Module, Op, RmwOp, SyncScope, Type};

use crate::instructions::Space;
use crate::legalize::{BF16X2, F16X2};
use crate::processors::{ALWAYS, Needs, ONLY_SYNCHRONISED_WARPS};
use crate::registers::{B16, B32, B64, PREDICATE, class_bits};
use crate::subtarget::Subtarget;

pub enum Callee {
    Function,
    /// `__nvvm_reflect`
    Reflect,
    Ordinary(Meaning),
    Instruction(Box<Intrinsic>),
    /// An intrinsic that is declared with other types than these.
    Misdeclared(String),
    /// Any other `llvm.*`, which is left to the shared passes or refused.
    Unknown,
}

/// What an intrinsic does, in terms of other IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// This operation on the arguments, all of the result's type.
    Operation(Op),
    /// This cast of the one argument.
    Cast(Op),
    /// `Ctlz` or `Ctpop`, giving an `i32`.
    Count(Op),
    Rotate(Op),
    SwapWords,
    HalfToFloat,
    /// A load of global memory that nothing writes.
    ReadOnlyLoad,
    Atomic(RmwOp, SyncScope),
    CompareExchange(SyncScope),
    VaStart,
    VaCopy,
    Nothing,
    Zero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Pure,
    Reads,
    Ordered,
    /// Ordered, and depends on which threads run it together.
    Convergent,
}

pub struct Intrinsic {
    /// As in the instruction table; `$n` counts the results and then the arguments.
    pub syntax: String,
    pub effect: Effect,
    pub needs: Needs,
    /// Bit `n` says that argument `n` must be a constant.
    pub constants: u64,
    /// Whether operands stand in braces, where they must be registers.
    pub has_lists: bool,
}

impl Intrinsic {
    /// Whether it is a warp-wide operation from before `.sync`, which this GPU no longer has.
    pub fn is_gone(&self, subtarget: &Subtarget) -> bool {
        self.needs == ALWAYS
            && subtarget.has(ONLY_SYNCHRONISED_WARPS)
            && ["shfl.", "vote."].iter().any(|word| self.syntax.starts_with(word))
    }
}

/// A row of the table with its choices made.
struct Form {
    /// `results:arguments`, each a list of PTX types, `pN` or `p` for pointers, or `imm`; `*n` repeats one.
    signature: String,
    /// Operands are appended in order if it names none. `#a` is the space of the first pointer.
    syntax: String,
    effect: Effect,
    needs: Needs,
}

pub fn classify(module: &mut Module, id: GlobalId) -> Callee {
    let global = &module.globals[id];
    let Some(name) = global.as_function().and_then(|_| std::str::from_utf8(&global.name).ok()) else {
        return Callee::Function;
    };
    if matches!(name, "__nvvm_reflect" | "__nvvm_reflect_ocl" | "llvm.nvvm.reflect") {
        return Callee::Reflect;
    }
    let Some(name) = name.strip_prefix("llvm.") else { return Callee::Function };
    if let Some(meaning) = table::meaning(name) {
        return Callee::Ordinary(meaning);
    }
    let Some(form) = table::form(name).or_else(|| matrix::form(name)) else { return Callee::Unknown };
    let Some(intrinsic) = instantiate(module, module.signature(id), &form) else {
        return Callee::Misdeclared(form.signature);
    };
    give_attributes(module, id, intrinsic.effect);
    Callee::Instruction(Box::new(intrinsic))
}

fn expand(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|each| !each.is_empty()).flat_map(|each| {
        let (kind, count) = each.split_once('*').unwrap_or((each, "1"));
        std::iter::repeat_n(kind, count.parse().expect("a count"))
    })
}

fn class_of_kind(kind: &str) -> Class {
    match kind.trim_start_matches(char::is_alphabetic) {
        "" => PREDICATE,
        "16" => B16,
        "32" | "16x2" => B32,
        _ => B64,
    }
}

/// Whether `ty` lives in the register that `kind` asks for. Older files have integers where newer have floats.
fn fits(kind: &str, ty: Type) -> bool {
    match (kind, kind.strip_prefix('p').and_then(|space| space.parse::<u32>().ok())) {
        ("imm", _) => matches!(ty, Type::I32 | Type::I64),
        ("p", _) => ty.is_ptr(),
        ("b8", _) => ty == Type::I8,
        (_, Some(space)) => ty == Type::ptr(space),
        _ if matches!(ty, F16X2 | BF16X2) => class_of_kind(kind) == B32,
        _ => (ty.is_int() || ty.is_float()) && ty.bits() == class_bits(class_of_kind(kind)),
    }
}

fn instantiate(module: &Module, declared: &FunctionType, form: &Form) -> Option<Intrinsic> {
    let results: &[Type] = match module.types.as_struct(declared.result) {
        Some(structure) => &structure.fields,
        None if declared.result.is_void() => &[],
        None => std::slice::from_ref(&declared.result),
    };
    let (result_kinds, argument_kinds) = form.signature.split_once(':').expect("a signature");
    let agrees = |kinds: &str, types: &[Type]| {
        expand(kinds).count() == types.len() && expand(kinds).zip(types).all(|(kind, &ty)| fits(kind, ty))
    };
    if declared.variadic || !agrees(result_kinds, results) || !agrees(argument_kinds, &declared.params) {
        return None;
    }
    let space = declared
        .params
        .iter()
        .find(|ty| ty.is_ptr())
        .map_or(Space::Generic, |ty| Space::numbered(ty.address_space()));
    let mut syntax = form.syntax.replace("#a", space.spelling());
    if !syntax.contains('$') {
        for (index, ty) in results.iter().chain(&declared.params).enumerate() {
            let separator = if index == 0 { " " } else { ", " };
            syntax +=
                &if ty.is_ptr() { format!("{separator}[${index}]") } else { format!("{separator}${index}") };
        }
    }
    if !syntax.starts_with('{') {
        syntax.push(';');
    }
    let constants =
        expand(argument_kinds).zip(0..64).map(|(kind, bit)| u64::from(kind == "imm") << bit).sum();
    Some(Intrinsic {
        has_lists: syntax.contains("{$"),
        syntax,
        effect: form.effect,
        needs: form.needs,
        constants,
    })
}

fn give_attributes(module: &mut Module, id: GlobalId, effect: Effect) {
    let words: &[&'static str] = match effect {
        Effect::Pure => &["nounwind", "willreturn", "speculatable", "readnone"],
        Effect::Reads => &["nounwind", "willreturn", "readonly"],
        Effect::Ordered => &["nounwind"],
        Effect::Convergent => &["nounwind", "convergent"],
    };
    let set = module.intern_attributes(&words.iter().map(|&word| Attribute::Word(word)).collect::<Vec<_>>());
    if let GlobalKind::Function(function) = &mut module.globals[id].kind {
        function.attributes.function = set;
    }
}
