//! Shares the common part of addresses that would each need an extender: several places in one global, or
//! several large offsets from one pointer. One instruction then makes a base for short offsets, and the shared
//! passes hoist it out of loops. (Common parts that show in the IR are the shared `cse` and `licm`'s.)

use smallvec::SmallVec;
use xllc_backend::machine::{Inst, MachineFunction, Operand, Tour, Traits, insert_all};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::instructions::accesses::{Accesses, Mode};
use crate::instructions::{Hex, is_extended};
use crate::registers::WORD;

/// The base costs two words, so it takes this many accesses to gain.
const LEAST_ACCESSES: usize = 3;
/// Offsets within this of the first access's fit the shortest field, that of bytes.
const SPAN: i64 = 1016;

struct Access {
    index: usize,
    /// A register, or a symbol with no offset.
    root: Operand,
    offset: i64,
    /// The row that takes a base and an offset.
    plain: Hex,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let mut accesses = Vec::new();
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let mut bases: Vec<(usize, Inst)> = Vec::new();
        let mut insts = std::mem::take(&mut function[block].insts);
        for index in 0..insts.len() {
            accesses.extend(extended_access(&insts[index], index));
            // A base that lived across a call would cost a saved register.
            if index + 1 == insts.len()
                || function.isa.has(&insts[index], Traits::CALL)
                || accesses.len() >= 64
            {
                while accesses.len() >= LEAST_ACCESSES {
                    bases.extend(share_with_first(function, &mut insts, &mut accesses));
                }
                accesses.clear();
            }
        }
        insert_all(&mut insts, &mut bases);
        function[block].insts = insts;
    }
    Ok(())
}

fn extended_access(inst: &Inst, index: usize) -> Option<Access> {
    let hex = Hex::of(inst).filter(|_| inst.memory.is_some())?;
    let (rows, mode) = Accesses::of(hex)?;
    let at = inst.defs().count();
    let (root, offset) = match (mode, inst.operands[at]) {
        (Mode::Absolute, Operand::Symbol { symbol, offset, relocation: 0 }) => {
            (Operand::symbol(symbol, 0), offset.into())
        }
        (Mode::Offset, root @ Operand::Use(reg, _)) if is_extended(inst) && !reg.is_physical() => {
            (root, inst.operands[at + 1].imm()?)
        }
        _ => return None,
    };
    Some(Access { index, root, offset, plain: rows.in_mode(Mode::Offset) })
}

/// Takes the first access off the list, with those that can share its base, and returns what makes the base.
fn share_with_first(
    function: &mut MachineFunction,
    insts: &mut [Inst],
    accesses: &mut Vec<Access>,
) -> Option<(usize, Inst)> {
    let (index, root, anchor) = (accesses[0].index, accesses[0].root, accesses[0].offset & !7);
    let is_near = |each: &mut Access| each.root == root && (each.offset - anchor).abs() <= SPAN;
    let mut group: SmallVec<[Access; 8]> = accesses.extract_if(.., is_near).collect();
    group.retain(|each| each.plain.fits(insts[each.index].defs().count() + 1, each.offset - anchor));
    if group.len() < LEAST_ACCESSES {
        return None;
    }
    let base = function.new_reg(WORD);
    for each in group {
        let inst = &mut insts[each.index];
        let at = inst.defs().count();
        if !inst.is(each.plain) {
            inst.operands.insert(at, Operand::Undef);
        }
        inst.opcode = each.plain.into();
        inst.operands[at..at + 2].copy_from_slice(&[base.into(), (each.offset - anchor).into()]);
    }
    Some((
        index,
        match root {
            Operand::Symbol { symbol, .. } => {
                Hex::MoveImm.with(&[base], &[Operand::symbol(symbol, anchor as i32)])
            }
            _ => Hex::AddImm.with(&[base], &[root, anchor.into()]),
        },
    ))
}
