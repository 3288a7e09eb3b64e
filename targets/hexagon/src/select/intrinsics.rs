//! `llvm.hexagon.*`: each stands for one row of the table, whose operands it takes in order.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_backend::machine::{Operand, OperandKind, Reg};
use xllc_ir::{Result, Type, Value};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::{Hex, Kind, Piece};
use crate::processors::TABLE;
use crate::registers::{PREDICATE, WORD};

/// By the intrinsic's name after `llvm.hexagon.`, with `_` for each dot.
static ROWS: LazyLock<FxHashMap<&str, Hex>> = LazyLock::new(|| {
    let names =
        |&hex: &Hex| hex.row().intrinsics.iter().chain([&hex.row().name]).map(move |&name| (name, hex));
    let special = [
        ("prefetch", Hex::Prefetch),
        ("Y2_dcfetch", Hex::Prefetch),
        ("L2_loadw_locked", Hex::LoadLocked),
        ("L4_loadd_locked", Hex::LoadLockedPair),
        ("S2_storew_locked", Hex::StoreLocked),
        ("S4_stored_locked", Hex::StoreLockedPair),
    ];
    Hex::ALL.iter().flat_map(names).filter(|(name, _)| name.contains('_')).chain(special).collect()
});

/// 1 for `Rx = or(Ru,and(Rx,#s10))`, which names one operand before it reads `Rx`. 0 where the syntax reads no result.
fn accumulator_position(hex: Hex) -> usize {
    let is_operand = |piece: &&Piece| matches!(piece, Piece::Register(_) | Piece::Immediate(_));
    let mut operands = hex.syntax().pieces.iter().filter(is_operand);
    let first = operands.next();
    operands.position(|piece| Some(piece) == first).unwrap_or(0)
}

impl HexagonSelector<'_> {
    pub(super) fn select_hexagon_intrinsic(&mut self, call: Value, name: &str) -> Result<Option<Reg>> {
        let body = self.body;
        let hex =
            *ROWS.get(&*name["llvm.hexagon.".len()..].replace('.', "_")).ok_or_else(|| self.unsupported())?;
        if let Some(version) = TABLE.names(hex.row().needs.without(self.subtarget.features)).next() {
            return Err(body.error(call, format!("`{name}` needs -mcpu=hexagon{version} or later")));
        }
        let mismatch =
            || body.error(call, format!("this call does not fit `{name}`, which is `{}`", hex.row().syntax));
        // A predicate travels as a word, with all of its eight bits.
        let fits = |this: &Self, value: Value, class| {
            let ty = body.ty(value);
            let is_scalar = ty.is_ptr() || matches!(ty, Type::I32 | Type::I64 | Type::F32 | Type::F64);
            is_scalar && this.class_of(value) == if class == PREDICATE { WORD } else { class }
        };
        let mut arguments: SmallVec<[Value; 4]> = body.arguments(call).collect();
        // A register that is read and written is the row's first use, but the intrinsic has it where the syntax reads it.
        if let Some(moved) = arguments.get_mut(..=accumulator_position(hex)) {
            moved.rotate_right(1);
        }
        let (mut arguments, mut operands, mut result) =
            (arguments.into_iter(), SmallVec::<[Operand; 4]>::new(), None);
        for &kind in &hex.syntax().kinds {
            match kind {
                OperandKind::Def(class, _) if result.is_none() && fits(self, call, class) => {
                    result = Some(class)
                }
                OperandKind::Use(class) => {
                    let reg = arguments
                        .next()
                        .filter(|&argument| fits(self, argument, class))
                        .map(|argument| self.reg(argument))
                        .ok_or_else(mismatch)?;
                    operands.push(
                        if class == PREDICATE { self.emit(Hex::ToPredicate, &[reg.into()]) } else { reg }
                            .into(),
                    );
                }
                OperandKind::Imm { .. } if hex == Hex::Prefetch => operands.push(0.into()),
                OperandKind::Imm { .. } => {
                    let number = arguments.next().and_then(|argument| self.imm(argument));
                    operands.push(number.filter(|&number| kind.admits(number)).ok_or_else(mismatch)?.into());
                }
                _ => return Err(mismatch()),
            }
        }
        match (arguments.next(), result) {
            (None, None) if body.ty(call).is_void() && hex.row().kind == Kind::MemoryOp => {
                self.emit_void(hex, &operands)
            }
            (None, Some(class)) => {
                let reg = self.emit(hex, &operands);
                return Ok(Some(if class == PREDICATE {
                    self.emit(Hex::FromPredicate, &[reg.into()])
                } else {
                    reg
                }));
            }
            _ => return Err(mismatch()),
        }
        Ok(None)
    }
}
