//! The table of intrinsics. Each `llvm.hexagon.*` stands for the row of the instruction table that names it, with `_`
//! for each dot, and without HVX's `.128B`. Its signature, effects and features follow from that row.

use xllc_backend::intrinsics::{Effect, Row, row};
use xllc_backend::machine::{Class, OperandKind};
use xllc_backend::subtarget::Features;
use xllc_ir::Module;
use xllc_ir::intrinsic::pattern;

use crate::instructions::{Hex, Kind, Piece};
use crate::processors::{HVX_128_BYTES, HVX_V60, HVX_V62};
use crate::registers::{MASK, PAIR, PREDICATE, VECTOR, VECTOR_PAIR};

pub type Intrinsics = xllc_backend::intrinsics::Intrinsics<Action>;

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Instruction(Instruction),
    Access(Access),
    Macro(Macro),
    Prefetch,
    Abort,
}

/// A load or a store whose arguments do not come in the order of its operands.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub hex: Hex,
    /// A letter for each argument: the `p`ointer, an `i`mmediate, the `m`odifier, the `s`tart of a circular buffer, the
    /// stored `v`alue, a `q` mask, a scalar `c`ondition, a `d`estination for what is loaded, or a gather's `a`ddress.
    pub roles: &'static str,
    pub is_negated: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Macro {
    Same,
    Low,
    High,
    /// (high, low)
    Join,
    PairNumber,
    AtLeast {
        is_signed: bool,
    },
    Multiply,
    /// The row takes the last argument as the low word of a pair.
    ComplexReduce(Hex),
    /// The low and the high words of whole products, by whether each factor has a sign.
    ProductParts([bool; 2]),
    /// The row's count is one less, and `by_zero` is what remains to do without a shift.
    RoundingShift {
        hex: Hex,
        by_zero: Option<Hex>,
    },
    /// The row's offset counts from that of an index, not of a byte.
    TableIndex {
        hex: Hex,
        size_log2: i64,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub hex: Hex,
    /// A register that is read and written is the row's first use, but the intrinsic has it where the syntax reads it:
    /// at 1 in `Rx = or(Ru,and(Rx,#s10))`.
    pub accumulator: usize,
    /// How many low bits a narrow result has, and whether the rest repeat its sign.
    pub result_width: Option<(u32, bool)>,
}

const fn plain(hex: Hex) -> Action {
    Action::Instruction(Instruction { hex, accumulator: 0, result_width: None })
}

const fn scalar(name: &'static str, signature: &'static str, meaning: Macro) -> Row<Action> {
    row(name, signature, Effect::SetsFlags, Action::Macro(meaning))
}

const fn vector(name: &'static str, signature: &'static str, meaning: Macro) -> Row<Action> {
    row(name, signature, Effect::Pure, Action::Macro(meaning)).needing(HVX)
}

const fn product_parts(name: &'static str, are_signed: [bool; 2]) -> Row<Action> {
    vector(name, "v32i32*2:=,=", Macro::ProductParts(are_signed)).needing(HVX.with(HVX_V62))
}

const fn rounding(hex: Hex, by_zero: Option<Hex>) -> Macro {
    Macro::RoundingShift { hex, by_zero }
}

const fn table_index(hex: Hex, size_log2: i64) -> Macro {
    Macro::TableIndex { hex, size_log2 }
}

const HVX: Features = HVX_V60.with(HVX_128_BYTES);

/// Those that no instruction's row names.
#[rustfmt::skip]
static OTHERS: &[Row<Action>] = &[
    row("{trap,ubsantrap}", "...", Effect::Ordered, Action::Abort),
    row("debugtrap", ":", Effect::Ordered, plain(Hex::Breakpoint)),
    row("readcyclecounter", "i64:", Effect::Ordered, plain(Hex::ReadCycles)),
    row("prefetch", "...", Effect::Ordered, Action::Prefetch),
    row("hexagon.{prefetch,Y2.dcfetch}", ":r32", Effect::Ordered, Action::Prefetch),
    row("hexagon.L2.loadw.locked", "i32:p", Effect::Ordered, plain(Hex::LoadLocked)),
    row("hexagon.L4.loadd.locked", "i64:p", Effect::Ordered, plain(Hex::LoadLockedPair)),
    row("hexagon.S2.storew.locked", "i32:p,i32", Effect::Ordered, plain(Hex::StoreLocked)),
    row("hexagon.S4.stored.locked", "i32:p,i64", Effect::Ordered, plain(Hex::StoreLockedPair)),
    scalar("hexagon.A2.tfrp", "r64:r64", Macro::Same),
    scalar("hexagon.A2.tfrpi", "r64:imm", Macro::PairNumber),
    scalar("hexagon.C2.cmpgei", "r32:r32,imm", Macro::AtLeast { is_signed: true }),
    scalar("hexagon.C2.cmpgeui", "r32:r32,imm", Macro::AtLeast { is_signed: false }),
    scalar("hexagon.M2.mpysmi", "i32:i32,imm", Macro::Multiply),
    scalar("hexagon.M2.vrcmpys.s1", "r64:r64,r32", Macro::ComplexReduce(Hex::ComplexReduceLow)),
    scalar("hexagon.M2.vrcmpys.acc.s1", "r64:r64,r64,r32", Macro::ComplexReduce(Hex::ComplexReduceAddLow)),
    scalar("hexagon.M2.vrcmpys.s1rp", "r32:r64,r32", Macro::ComplexReduce(Hex::ComplexReduceRoundLow)),
    scalar("hexagon.S2.asr.i.r.rnd.goodsyntax", "r32:r32,imm", rounding(Hex::S2_asr_i_r_rnd, None)),
    scalar("hexagon.S2.asr.i.p.rnd.goodsyntax", "r64:r64,imm", rounding(Hex::S2_asr_i_p_rnd, None)),
    scalar("hexagon.S5.vasrhrnd.goodsyntax", "r64:r64,imm", rounding(Hex::ShiftRoundHalves, None)),
    scalar("hexagon.S5.asrhub.rnd.sat.goodsyntax", "r32:r64,imm", rounding(Hex::ShiftRoundToBytes, Some(Hex::S2_vsathub))),
    scalar("hexagon.S2.tableidxh.goodsyntax", "r32:r32,r32,imm,imm", table_index(Hex::TableIndexHalf, 1)),
    scalar("hexagon.S2.tableidxw.goodsyntax", "r32:r32,r32,imm,imm", table_index(Hex::TableIndexWord, 2)),
    scalar("hexagon.S2.tableidxd.goodsyntax", "r32:r32,r32,imm,imm", table_index(Hex::TableIndexDouble, 3)),
    vector("hexagon.V6.lo.128B", "r1024:r2048", Macro::Low),
    vector("hexagon.V6.hi.128B", "r1024:r2048", Macro::High),
    vector("hexagon.V6.vcombine.128B", "r2048:r1024,r1024", Macro::Join),
    vector("hexagon.V6.vassign.128B", "r1024:r1024", Macro::Same),
    vector("hexagon.V6.vassignp.128B", "r2048:r2048", Macro::Same),
    product_parts("hexagon.V6.vmpyss.parts.128B", [true, true]),
    product_parts("hexagon.V6.vmpyus.parts.128B", [false, true]),
    product_parts("hexagon.V6.vmpyuu.parts.128B", [false, false]),
    vector("hexagon.V6.pred.typecast.128B", "any:any", Macro::Same),
];

pub fn resolve(module: &mut Module) -> Intrinsics {
    Intrinsics::new(module, |name, _| {
        let listed = OTHERS.iter().find(|each| pattern::is_match(each.name, name));
        let listed = listed.map(|each| {
            row(each.name, each.signature.to_owned(), each.effect, each.action).needing(each.needs)
        });
        listed.or_else(|| of_instruction(name.strip_prefix("hexagon.")?)).into_iter().collect()
    })
}

fn of_instruction(name: &str) -> Option<Row<Action, String>> {
    // Without its suffix, a vector intrinsic is one of the 64-byte mode.
    let name = if name.starts_with("V6.") { name.strip_suffix(".128B")? } else { name };
    if let Some(access) = access(name) {
        let (row_of_access, signature) = (access.hex.row(), access_signature(access));
        return Some(
            row(row_of_access.name(), signature, Effect::Ordered, Action::Access(access))
                .needing(row_of_access.needs),
        );
    }
    let hex = name.contains('.').then(|| Hex::named(&name.replace('.', "_")))??;
    let instruction =
        Instruction { hex, accumulator: accumulator_position(hex), result_width: result_width(name) };
    let effect = match hex.row().kind {
        Kind::Load | Kind::Store | Kind::MemoryOp | Kind::Solo => Effect::Ordered,
        kind if kind.is_vector_store() => Effect::Ordered,
        kind if kind.is_vector() => Effect::Pure,
        _ => Effect::SetsFlags,
    };
    Some(
        row(hex.row().name(), signature(instruction), effect, Action::Instruction(instruction))
            .needing(hex.row().needs),
    )
}

fn access(name: &str) -> Option<Access> {
    let parts: Vec<&str> = name.split('.').collect();
    let own = || Hex::named(&parts.join("_"));
    let (hex, roles) = match parts[..] {
        ["L2", _, "pci"] => (own()?, "pims"),
        ["L2", _, "pcr"] => (own()?, "pms"),
        ["L2", _, "pbr"] => (own()?, "pm"),
        ["S2", _, "pci"] => (own()?, "pimvs"),
        ["S2", _, "pcr"] => (own()?, "pmvs"),
        ["S2", _, "pbr"] => (own()?, "pvm"),
        // The older form, whose modifier also says how the buffer is aligned.
        ["circ", access] => {
            let (way, size) = access.split_at_checked(2)?;
            let size = match size {
                "w" => "i",
                "hhi" => "f",
                size => size,
            };
            match way {
                "ld" => (Hex::named(&format!("L2_loadr{size}_pci"))?, "pdmi"),
                "st" => (Hex::named(&format!("S2_storer{size}_pci"))?, "pvmi"),
                _ => return None,
            }
        }
        ["V6", gather] if gather.starts_with("vgather") => {
            (own()?, if gather.ends_with('q') { "aqpmv" } else { "apmv" })
        }
        ["V6", "vS32b", "qpred", "ai"] | ["V6", "vmaskedstoreq"] => (Hex::StoreWhere, "qpv"),
        ["V6", "vS32b", "nqpred", "ai"] | ["V6", "vmaskedstorenq"] => (Hex::StoreUnless, "qpv"),
        ["V6", "vS32b", "nt", "qpred", "ai"] | ["V6", "vmaskedstorentq"] => (Hex::StoreOnceWhere, "qpv"),
        ["V6", "vS32b", "nt", "nqpred", "ai"] | ["V6", "vmaskedstorentnq"] => (Hex::StoreOnceUnless, "qpv"),
        ["V6", ref kind @ .., "pred" | "npred", mode] => predicated_access(kind, mode)?,
        _ => return None,
    };
    Some(Access { hex, roles, is_negated: parts.contains(&"npred") })
}

fn predicated_access(kind: &[&str], mode: &str) -> Option<(Hex, &'static str)> {
    use Hex::*;
    let rows = match kind {
        ["vL32b"] => [IfLoadVector, IfLoadVectorStepping, IfLoadVectorStriding],
        ["vL32b", "nt"] => [IfLoadVectorOnce, IfLoadVectorOnceStepping, IfLoadVectorOnceStriding],
        ["vS32b"] => [IfStoreVector, IfStoreVectorStepping, IfStoreVectorStriding],
        ["vS32b", "nt"] => [IfStoreVectorOnce, IfStoreVectorOnceStepping, IfStoreVectorOnceStriding],
        ["vS32Ub"] => [IfStoreUnaligned, IfStoreUnalignedStepping, IfStoreUnalignedStriding],
        _ => return None,
    };
    let hex = rows[["ai", "pi", "ppu"].iter().position(|&each| each == mode)?];
    let roles = if mode == "ppu" { "cpmv" } else { "cpiv" };
    Some((hex, if hex.row().kind.is_vector_store() { roles } else { &roles[..3] }))
}

/// What a signature calls a value in a register. A predicate travels as a word, with all of its eight bits.
fn bits(class: Class) -> &'static str {
    match class {
        PAIR => "r64",
        VECTOR => "r1024",
        VECTOR_PAIR => "r2048",
        MASK => "v128i1",
        _ => "r32",
    }
}

fn access_signature(Access { hex, roles, .. }: Access) -> String {
    let (mut results, mut value) = (Vec::new(), "");
    for &kind in hex.syntax().kinds.iter() {
        match kind {
            OperandKind::Def(class, _) => results.push(bits(class)),
            OperandKind::Use(class) if class != PREDICATE => value = bits(class),
            _ => {}
        }
    }
    let argument = |role: char| match role {
        'i' => "imm",
        'v' => value,
        'q' => bits(MASK),
        'c' => "i1",
        _ => "r32",
    };
    let results = &results[usize::from(roles.contains('d'))..];
    format!("{}:{}", results.join(","), roles.chars().map(argument).collect::<Vec<_>>().join(","))
}

fn signature(Instruction { hex, accumulator, .. }: Instruction) -> String {
    let (mut results, mut arguments) = (Vec::new(), Vec::new());
    for &kind in hex.syntax().kinds.iter() {
        match kind {
            OperandKind::Def(class, _) => results.push(bits(class)),
            OperandKind::Use(class) => arguments.push(bits(class)),
            _ => arguments.push("imm"),
        }
    }
    if let Some(moved) = arguments.get_mut(..=accumulator) {
        moved.rotate_left(1);
    }
    format!("{}:{}", results.join(","), arguments.join(","))
}

fn accumulator_position(hex: Hex) -> usize {
    let is_operand = |piece: &&Piece| matches!(piece, Piece::Register(_) | Piece::Immediate(_));
    let mut operands = hex.syntax().pieces.iter().filter(is_operand);
    let first = operands.next();
    operands.position(|piece| Some(piece) == first).unwrap_or(0)
}

fn result_width(name: &str) -> Option<(u32, bool)> {
    Some(match name {
        "A2.satb" | "A2.sxtb" => (8, true),
        "A2.satub" | "A2.zxtb" => (8, false),
        "A2.sath" | "A2.sxth" | "A2.asrh" => (16, true),
        "A2.satuh" | "A2.zxth" => (16, false),
        _ if name.starts_with("A2.addh.l16") || name.starts_with("A2.subh.l16") => (16, true),
        _ if name.starts_with("C2.cmp") || name.starts_with("C4.cmp") => (8, false),
        _ => return None,
    })
}
