//! The table of intrinsics. Each `llvm.hexagon.*` stands for the row of the instruction table that names it, with `_`
//! for each dot. Its signature, effects and features follow from that row.

use xllc_backend::intrinsics::{Effect, Row, row};
use xllc_backend::machine::{Class, OperandKind};
use xllc_ir::Module;
use xllc_ir::intrinsic::pattern;

use crate::instructions::{Hex, Kind, Piece};
use crate::registers::{PREDICATE, WORD};

pub type Intrinsics = xllc_backend::intrinsics::Intrinsics<Action>;

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Instruction(Instruction),
    Prefetch,
    Abort,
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

/// Those that no instruction's row names.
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
];

pub fn resolve(module: &mut Module) -> Intrinsics {
    Intrinsics::new(module, |name, _| {
        let listed = OTHERS.iter().find(|each| pattern::is_match(each.name, name));
        let listed = listed.map(|each| row(each.name, each.signature.to_owned(), each.effect, each.action));
        listed.or_else(|| of_instruction(name.strip_prefix("hexagon.")?)).into_iter().collect()
    })
}

fn of_instruction(name: &str) -> Option<Row<Action, String>> {
    let spelling = Some(name.replace('.', "_")).filter(|spelling| spelling.contains('_'))?;
    let is_named = |hex: &Hex| hex.row().name == spelling || hex.row().intrinsics.contains(&&*spelling);
    let hex = Hex::ALL.iter().copied().find(is_named)?;
    let instruction =
        Instruction { hex, accumulator: accumulator_position(hex), result_width: result_width(name) };
    let effect = match hex.row().kind {
        Kind::Load | Kind::Store | Kind::MemoryOp | Kind::Solo => Effect::Ordered,
        _ => Effect::SetsFlags,
    };
    Some(
        row(hex.row().name, signature(instruction), effect, Action::Instruction(instruction))
            .needing(hex.row().needs),
    )
}

fn signature(Instruction { hex, accumulator, .. }: Instruction) -> String {
    // A predicate travels as a word, with all of its eight bits.
    let bits = |class: Class| if class == WORD || class == PREDICATE { "r32" } else { "r64" };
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
