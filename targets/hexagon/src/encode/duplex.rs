//! Duplexes: two short instructions on the sixteen most used registers, in one word that takes slots 0 and 1.

use xllc_backend::machine::{Inst, Operand, Reg};

use crate::instructions::{Hex, Kind, kind_of};
use crate::registers::{FIRST_PREDICATE, LR, SP};

/// A half in slot 0 needs a group at least as late as that of the half in slot 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Arithmetic,
    Load1,
    Load2,
    Store1,
    Store2,
}

#[derive(Clone, Copy)]
struct Half {
    group: Group,
    opcode: u32,
    operands: u32,
}

/// The class of the word, by the group in slot 0 and then the group in slot 1.
const CLASSES: [&[u32]; 5] = [&[3], &[4, 0], &[5, 1, 2], &[6, 8, 9, 10], &[7, 12, 13, 11, 14]];

/// r0 to r7 and r16 to r23, and their pairs.
fn short(reg: Reg) -> Option<u32> {
    let number = u32::from(reg.start());
    (number < 24 && number & 8 == 0).then_some((number & 7 | number >> 1 & 8) >> (reg.width() - 1))
}

fn half(inst: &Inst) -> Option<Half> {
    use Group::*;
    let operand = |index: usize| inst.operands.get(index).copied().unwrap_or(Operand::Undef);
    let reg = |index: usize| operand(index).reg().and_then(short);
    let is = |index: usize, wanted: Reg| operand(index).reg() == Some(wanted);
    let number = |index: usize| operand(index).imm();
    let field = |index: usize, range: std::ops::Range<i64>, shift: u32| {
        let value = number(index)
            .filter(|value| value.trailing_zeros() >= shift && range.contains(&(value >> shift)))?;
        Some(((value >> shift) & (range.end - range.start - 1)) as u32)
    };
    let two = || Some(reg(1)? << 4 | reg(0)?);
    let load = |count: i64, shift: u32| Some(field(2, 0..count, shift)? << 8 | two()?);
    let store = |count: i64, shift: u32| Some(field(1, 0..count, shift)? << 8 | reg(0)? << 4 | reg(2)?);
    let store_bit = |shift: u32| Some(field(2, 0..2, 0)? << 8 | reg(0)? << 4 | field(1, 0..16, shift)?);
    let (group, opcode, operands) = match Hex::of(inst).filter(|_| inst.modifiers == 0)? {
        Hex::LoadW if is(1, SP) => (Load2, 0x1c00, field(2, 0..32, 2)? << 4 | reg(0)?),
        Hex::LoadD if is(1, SP) => (Load2, 0x1e00, field(2, 0..32, 3)? << 3 | reg(0)?),
        Hex::LoadW => (Load1, 0, load(16, 2)?),
        Hex::LoadUb => (Load1, 0x1000, load(16, 0)?),
        Hex::LoadH => (Load2, 0, load(8, 1)?),
        Hex::LoadUh => (Load2, 0x0800, load(8, 1)?),
        Hex::LoadB => (Load2, 0x1000, load(8, 0)?),
        Hex::DeallocFrame => (Load2, 0x1f00, 0),
        Hex::DeallocReturn => (Load2, 0x1f40, 0),
        Hex::Return if is(0, LR) => (Load2, 0x1fc0, 0),
        Hex::StoreW if is(0, SP) => (Store2, 0x0800, field(1, 0..32, 2)? << 4 | reg(2)?),
        Hex::StoreD if is(0, SP) => (Store2, 0x0a00, field(1, -32..32, 3)? << 3 | reg(2)?),
        Hex::StoreW => (Store1, 0, store(16, 2)?),
        Hex::StoreB => (Store1, 0x1000, store(16, 0)?),
        Hex::StoreH => (Store2, 0, store(8, 1)?),
        Hex::StoreWImm => (Store2, 0x1000 | field(2, 0..2, 0)? << 8, store_bit(2)?),
        Hex::StoreBImm => (Store2, 0x1200 | field(2, 0..2, 0)? << 8, store_bit(0)?),
        Hex::AllocFrame => (Store2, 0x1c00, field(0, 0..32, 3)? << 4),
        Hex::AddImm if is(1, SP) => (Arithmetic, 0x0c00, field(2, 0..64, 2)? << 4 | reg(0)?),
        Hex::AddImm if is(1, inst.reg(0)) => (Arithmetic, 0, field(2, -64..64, 0)? << 4 | reg(0)?),
        Hex::AddImm if number(2) == Some(1) => (Arithmetic, 0x1100, two()?),
        Hex::AddImm if number(2) == Some(-1) => (Arithmetic, 0x1300, two()?),
        Hex::MoveImm if number(1) == Some(-1) => (Arithmetic, 0x1a00, reg(0)?),
        Hex::MoveImm => (Arithmetic, 0x0800, field(1, 0..64, 0)? << 4 | reg(0)?),
        Hex::Move => (Arithmetic, 0x1000, two()?),
        Hex::AndImm if number(2) == Some(1) => (Arithmetic, 0x1200, two()?),
        Hex::Sxth => (Arithmetic, 0x1400, two()?),
        Hex::Sxtb => (Arithmetic, 0x1500, two()?),
        Hex::Zxth => (Arithmetic, 0x1600, two()?),
        Hex::Zxtb => (Arithmetic, 0x1700, two()?),
        Hex::Add if is(1, inst.reg(0)) => (Arithmetic, 0x1800, reg(2)? << 4 | reg(0)?),
        Hex::Add if is(2, inst.reg(0)) => (Arithmetic, 0x1800, two()?),
        Hex::CmpEqImm if inst.reg(0).start() == FIRST_PREDICATE => {
            (Arithmetic, 0x1900, reg(1)? << 4 | field(2, 0..4, 0)?)
        }
        Hex::CombineWideHigh => {
            (Arithmetic, 0x1c00 | field(1, 0..4, 0)? << 3, field(2, 0..4, 0)? << 5 | reg(0)?)
        }
        Hex::CombineImmHigh if number(1) == Some(0) => (Arithmetic, 0x1d00, reg(2)? << 4 | reg(0)?),
        Hex::CombineImmLow if number(2) == Some(0) => (Arithmetic, 0x1d08, two()?),
        _ => return None,
    };
    Some(Half { group, opcode, operands })
}

/// The positions of two instructions of a packet, in order, and the word that holds both.
pub fn find(packet: &[Inst]) -> Option<([usize; 2], u32)> {
    let slots = |inst: &Inst| kind_of(inst).map_or(0, Kind::slots);
    for (second, later) in packet.iter().enumerate().filter_map(|(index, inst)| Some((index, half(inst)?))) {
        for (first, earlier) in
            packet[..second].iter().enumerate().filter_map(|(index, inst)| Some((index, half(inst)?)))
        {
            let mut others = packet
                .iter()
                .enumerate()
                .filter(|&(index, inst)| index != first && index != second && slots(inst) != 0);
            let in_order = (earlier.group, earlier.opcode) <= (later.group, later.opcode);
            let (high, low) = if in_order { (earlier, later) } else { (later, earlier) };
            // Two stores keep their order. Whatever changes the frame or returns belongs in slot 0.
            let needs_slot_0 = high.group == Group::Load2 && high.opcode >= 0x1f00
                || high.group == Group::Store2 && high.opcode == 0x1c00;
            if others.all(|(_, inst)| slots(inst) & 0b1100 != 0)
                && (in_order || high.group < Group::Store1)
                && !needs_slot_0
            {
                let class = CLASSES[low.group as usize][high.group as usize];
                let word = (class >> 1) << 29
                    | (high.opcode | high.operands) << 16
                    | (class & 1) << 13
                    | low.opcode
                    | low.operands;
                return Some(([first, second], word));
            }
        }
    }
    None
}
