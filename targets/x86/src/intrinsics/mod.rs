//! What each intrinsic is. Its signature and the features that it needs follow from its instruction's row, in the length
//! that its declaration has.

mod system;
mod table;

use xllc_backend::intrinsics::Effect::Ordered;
use xllc_backend::intrinsics::{Row, row};
use xllc_backend::subtarget::Features;
use xllc_ir::intrinsic::pattern;
use xllc_ir::{FunctionType, Module, Type};
use xllc_isel::inline_asm::Snippet;

use crate::instructions::{Condition, Encoding, Field, Properties, X};
use crate::processors::{VAES, VPCLMULQDQ};
use crate::select::is_long;

pub type Intrinsics = xllc_backend::intrinsics::Intrinsics<Action>;

/// What the flags of a comparison must say.
#[derive(Clone, Copy, Debug)]
pub enum Verdict {
    Plain(Condition),
    /// With the operands exchanged, so that a NaN makes it false.
    Swapped(Condition),
    Equal,
    Unequal,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// This instruction on the arguments.
    Row(X),
    Blend {
        legacy: X,
        vex: X,
    },
    /// By a scalar, which need not be a constant.
    Shift {
        by_number: X,
        by_vector: X,
    },
    Test(X, Verdict),
    /// It gives its own result, or else this flag.
    Strings(X, Option<Condition>),
    Gather(X),
    Alternating,
    Checksum,
    Carry {
        subtracts: bool,
    },
    StoreBytes,
    /// It destroys every vector register.
    Clear(X),
    Trap,
    Prefetch,
    ReadCycles,
    Nothing,
    Assembly(Snippet),
}

static GENERIC: &[Row<Action>] = &[
    row("{trap,ubsantrap}", "...", Ordered, Action::Trap),
    row("debugtrap", ":", Ordered, Action::Row(X::Breakpoint)),
    row("prefetch", "...", Ordered, Action::Prefetch),
    row("readcyclecounter", "i64:", Ordered, Action::ReadCycles),
    row("clear_cache", ":p,p", Ordered, Action::Nothing),
];

pub fn resolve(module: &mut Module) -> Intrinsics {
    Intrinsics::new(module, |name, declared| {
        let Some(name) = name.strip_prefix("x86.") else {
            let named = GENERIC.iter().filter(|each| pattern::is_match(each.name, name));
            return named
                .map(|each| row(each.name, each.signature.to_owned(), each.effect, each.action))
                .collect();
        };
        let own = table::OWN.iter().filter(|each| pattern::is_match(each.0, name)).map(
            |&(name, effect, action)| {
                let (signature, needs) = describe(action, declared);
                row(name, signature, effect, action).needing(needs)
            },
        );
        let system = system::ROWS.iter().filter(|each| pattern::is_match(each.0, name));
        let system = system.map(|&(name, signature, text, constraints)| {
            row(name, signature.to_owned(), Ordered, Action::Assembly(Snippet { text, constraints }))
        });
        own.chain(system).collect()
    })
}

/// The signature that a declaration should have, and what a call needs.
fn describe(action: Action, declared: &FunctionType) -> (String, Features) {
    let types = || declared.params.iter().copied().chain([declared.result]);
    let has_long = types().any(is_long);
    let encoding = |x: X| if has_long { x.row().last_encoding() } else { x.row().first_encoding() };
    let word = if types().any(|ty| ty == Type::I64) { "i64" } else { "i32" };
    let kind = |x: X, field: Field| match field.width {
        _ if field.is_long(encoding(x)) => "r256",
        _ if field.is_vector() => "r128",
        b'v' => word,
        _ => "i32",
    };
    let vector = if has_long { "r256" } else { "r128" };
    let (x, signature) = match action {
        Action::Row(x) => (x, signature_of(x, &|field| kind(x, field))),
        Action::Blend { legacy, vex } => (if has_long { vex } else { legacy }, format!("{vector}:=*3")),
        Action::Shift { by_number, .. } => (by_number, format!("{vector}:=,i32")),
        Action::Test(x, _) => (x, format!("i32:{}*2", kind(x, x.row().register))),
        Action::Strings(x, _) => {
            let result = if matches!(x, X::Pcmpestrm | X::Pcmpistrm) { "v16i8" } else { "i32" };
            let string = if matches!(x, X::Pcmpestrm | X::Pcmpestri) { "v16i8,i32" } else { "v16i8" };
            (x, format!("{result}:{string},{string},imm"))
        }
        Action::Gather(x) => {
            (x, format!("{}:=,p0,{},=,imm", kind(x, x.row().register), kind(x, x.row().place)))
        }
        Action::Alternating => (X::Vfmaddsub213p, format!("{vector}:=*3")),
        Action::Checksum => (X::Checksum, format!("{word}:=,{}", if word == "i64" { "=" } else { "i" })),
        Action::Carry { .. } => (X::AddCarry, format!("i8,{word}:i8,{word}*2")),
        Action::StoreBytes => (X::Maskmovdqu, ":v16i8*2,p0".to_owned()),
        Action::Clear(x) => (x, ":".to_owned()),
        _ => (X::ReadCycles, "i64:".to_owned()),
    };
    let beyond = match (x, encoding(x)) {
        (X::Pclmulqdq, Encoding::Long) => VPCLMULQDQ,
        (X::Aesenc | X::Aesenclast | X::Aesdec | X::Aesdeclast, Encoding::Long) => VAES,
        _ => Features::NONE,
    };
    (signature, x.row().needs_in(encoding(x)).with(beyond))
}

/// In the order in which the selector takes a row's inputs.
fn signature_of(x: X, kind: &dyn Fn(Field) -> &'static str) -> String {
    let (row, in_memory) = (x.row(), x.row().has(Properties::MEMORY));
    // These two update the low lane of their only argument.
    let register = (row.reads_register() && !matches!(x, X::Rcpss | X::Rsqrtss)).then(|| kind(row.register));
    let place = if in_memory { Some("p") } else { row.reads_place().then(|| kind(row.place)) };
    let other = row.reads_other().then(|| kind(row.other)).or(row
        .syntax
        .iter()
        .any(|field| field.role == b'f')
        .then_some("r128"));
    let inputs = if in_memory { [place, other, register] } else { [register, place, other] };
    let inputs: Vec<&str> =
        inputs.into_iter().flatten().chain((row.immediate.role != 0).then_some("imm")).collect();
    format!("{}:{}", row.result(in_memory).map_or("", kind), inputs.join(","))
}
