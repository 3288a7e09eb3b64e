//! `si-pair-lds`: joins two LDS accesses from one base register into a `ds_read2` or a `ds_write2`.

use xllc_backend::machine::partners::{Meeting, PartnerRules, is_gap, leave_gap};
use xllc_backend::machine::{Inst, MachineFunction, Memory, Object, Opcode, Operand, Tour, Traits};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Module, Result};

use crate::instructions::{Format, I, modifier, row_of};
use crate::registers::class;
use crate::subtarget::space;

const RULES: PartnerRules = PartnerRules {
    // An early load holds its registers for that long.
    most_passed: 23,
    may_interfere: |inst| {
        row_of(inst).is_some_and(|row| row.format == Format::Ds || inst.modifiers & modifier::FLAT != 0)
    },
};

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    if function.memory.values().filter(|memory| memory.address_space == space::LOCAL).nth(1).is_none() {
        return Ok(());
    }
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let mut insts = std::mem::take(&mut function[block].insts);
        for first in 0..insts.len() {
            let Some((second, (id, offsets))) = find_partner(context.module, function, &insts, first) else {
                continue;
            };
            let (one, other) = (insts[first].clone(), insts[second].clone());
            // The memory operand covers both, and what lies between.
            let memory = function
                .memory_of(&one)
                .zip(function.memory_of(&other))
                .map(|(one, other)| covering(one, other));
            let memory = memory.map(|memory| function.memory.push(memory)).into();
            if let Some(result) = one.operands[0].as_def() {
                let both = function.new_reg(class(true, 2 * result.width()));
                let operands =
                    [Operand::def(both), one.operands[1], Operand::Undef, Operand::Undef, offsets.into()];
                insts[first] = Inst { memory, ..one.derive(id, &operands) };
                insts[second] = Inst::new(Opcode::SPLIT, &[one.operands[0], other.operands[0], both.into()]);
                insts[first + 1..=second].rotate_right(1);
            } else {
                insts[second] = Inst {
                    memory,
                    ..one.derive(id, &[one.operands[0], one.operands[1], other.operands[1], offsets.into()])
                };
                leave_gap(&mut insts[first]);
            }
        }
        insts.retain(|inst| !is_gap(inst));
        function[block].insts = insts;
    }
    Ok(())
}

/// The later access, the instruction that does both, and its offset field.
fn find_partner(
    module: &Module,
    function: &MachineFunction,
    insts: &[Inst],
    first: usize,
) -> Option<(usize, (I, i64))> {
    let inst = &insts[first];
    let (rows, unit, base) = match row_of(inst)?.id {
        I::ds_read_b32 => ([I::ds_read2_b32, I::ds_read2st64_b32], 4, 1),
        I::ds_read_b64 => ([I::ds_read2_b64, I::ds_read2st64_b64], 8, 1),
        I::ds_write_b32 => ([I::ds_write2_b32, I::ds_write2st64_b32], 4, 0),
        I::ds_write_b64 => ([I::ds_write2_b64, I::ds_write2st64_b64], 8, 0),
        _ => return None,
    };
    let offset = |inst: &Inst| inst.operands.last()?.imm().filter(|_| !function.is_ordered(inst));
    let own = offset(inst)?;
    let meeting = if function.isa.has(inst, Traits::STORE) { Meeting::AtPartner } else { Meeting::AtFirst };
    RULES.search(module, function, insts, first).find(meeting, |index| {
        let other = &insts[index];
        let theirs =
            offset(other).filter(|&theirs| theirs != own && other.operands[base] == inst.operands[base])?;
        let fits = |step: i64| [own, theirs].iter().all(|each| each % step == 0 && each / step < 256);
        let (id, step) = rows.into_iter().zip([unit, 64 * unit]).find(|each| fits(each.1))?;
        Some((id, (own / step) | ((theirs / step) << 8)))
    })
}

fn covering(one: &Memory, other: &Memory) -> Memory {
    let (start, end) = (one.offset.min(other.offset), one.offset.max(other.offset) + i64::from(one.size));
    if (one.object, one.base) == (other.object, other.base) {
        return Memory {
            offset: start,
            size: (end - start) as u32,
            tbaa: None,
            scopes: Default::default(),
            ..*one
        };
    }
    Memory {
        object: Object::Unknown,
        base: None,
        offset: 0,
        size: u32::MAX,
        tbaa: None,
        scopes: Default::default(),
        ..*one
    }
}
