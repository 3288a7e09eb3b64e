//! The intrinsics: those that are one piece of PTX each, and [synonyms] of ordinary IR.
//!
//! A row stands for a family of names, so its signature and its syntax are made for each declaration.

mod choice;
mod images;
mod matrix;
mod operands;
mod synonyms;
mod table;
mod tensors;
#[cfg(test)]
mod tests;

pub use choice::Choice;
pub use synonyms::SYNONYMS;
use xllc_backend::intrinsics::{Effect, Row, Spread, row};
use xllc_ir::Module;
use xllc_ir::intrinsic::pattern::matches;
use xllc_ir::intrinsic::signature::{constant_arguments, kinds};

use crate::instructions::Space;
use crate::processors::{ALWAYS, Needs};

pub type Intrinsics = xllc_backend::intrinsics::Intrinsics<Instruction>;

#[derive(Clone, Debug)]
pub struct Instruction {
    /// As in the instruction table; `$n` counts the registers of the results and then of the arguments, and `?n`
    /// starts a [`Choice`].
    pub syntax: String,
    /// With a version of PTX, which a row's features cannot say.
    pub needs: Needs,
    /// Operands in braces, 16-bit floats, handles and descriptors must be registers.
    pub takes_numbers: bool,
    /// A bit for each argument that is written as its number in any case.
    pub constant_arguments: u64,
    /// A warp-wide operation from before `.sync`.
    pub is_unsynchronised: bool,
}

/// A row of the table with its choices made.
struct Form {
    /// Its kinds may also be PTX's types, each of which admits whatever lives in such a register: older files have
    /// integers where newer have floats.
    signature: String,
    /// Operands are appended in order if it names none. `#a` is the space of the first pointer, `#m` the same
    /// with `.shared::cta` for `.shared`, and `#w` the type of the first pointer, result or not.
    syntax: String,
    effect: Effect,
    needs: Needs,
}

/// A row whose syntax has one of these takes no numbers.
const MARKS_OF_REGISTERS: [&str; 8] = ["{$", "f16", "?", "tcgen05", "txq", "suq", "movmatrix", "parity"];

/// The pattern of some names after `llvm.nvvm.`, and what makes the form from its captures.
type Family = (&'static str, fn(&[&str]) -> Form);

fn families() -> impl Iterator<Item = &'static Family> {
    tensors::FAMILIES.iter().chain(images::FAMILIES)
}

fn form(name: &str) -> Option<Form> {
    let of_family = |&(pattern, make): &Family| Some(make(&matches(pattern, name.strip_prefix("nvvm.")?)?));
    table::form(name).or_else(|| matrix::form(name)).or_else(|| families().find_map(of_family))
}

pub fn resolve(module: &mut Module) -> Intrinsics {
    let layout = module.layout.clone();
    Intrinsics::new(module, |name, declared| {
        let pointer = declared.params.iter().find(|ty| ty.is_ptr());
        let space = pointer.map_or(Space::Generic, |ty| Space::numbered(ty.address_space()));
        let first = std::iter::once(&declared.result).chain(&declared.params).find(|ty| ty.is_ptr());
        let pointer_bits = first.map_or(64, |&ty| layout.scalar_bits(ty));
        form(name).map(|form| form.into_row(space, pointer_bits)).into_iter().collect()
    })
}

/// The kind of a signature that a PTX type stands for.
fn kind_of(ty: &str) -> &str {
    match ty {
        "pred" => "i1",
        "s16" | "u16" | "f16" | "bf16" => "b16",
        "s32" | "u32" | "f32" | "f16x2" | "bf16x2" => "b32",
        "s64" | "u64" | "f64" => "b64",
        other => other,
    }
}

impl Form {
    fn into_row(self, space: Space, pointer_bits: u32) -> Row<Instruction, String> {
        let (results, arguments) = self.signature.split_once(':').expect("a signature");
        let [results, arguments]: [Vec<&str>; 2] =
            [results, arguments].map(|list| kinds(list).map(kind_of).collect());
        let mut syntax =
            self.syntax.replace("#a", space.spelling()).replace("#w", &format!(".u{pointer_bits}"));
        syntax = syntax.replace("#m", if space == Space::Shared { ".shared::cta" } else { space.spelling() });
        if !syntax.contains('$') {
            for (index, kind) in results.iter().chain(&arguments).enumerate() {
                syntax += if index == 0 { " " } else { ", " };
                syntax += &if kind.starts_with('p') { format!("[${index}]") } else { format!("${index}") };
            }
        }
        if !syntax.starts_with('{') {
            syntax.push(';');
        }
        let instruction = Instruction {
            needs: self.needs,
            constant_arguments: constant_arguments(&self.signature),
            takes_numbers: MARKS_OF_REGISTERS.iter().all(|mark| !syntax.contains(mark)),
            is_unsynchronised: self.needs == ALWAYS
                && (syntax.starts_with("shfl.") || syntax.starts_with("vote.")),
            syntax,
        };
        let is_computed = self.effect == Effect::Pure && !arguments.is_empty();
        row("", format!("{}:{}", results.join(","), arguments.join(",")), self.effect, instruction)
            .spreading(if is_computed { Spread::AsOperands } else { Spread::Divergent })
    }
}
