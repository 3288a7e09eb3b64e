//! Adds call-frame information once packets exist, since a packet's effects all happen at its end.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Marks, Opcode, Reg, Tour, refill};
use xllc_backend::operands;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;
use xllc_mc::Cfi;

use crate::frame::SavedRegisters;
use crate::instructions::Hex;
use crate::packet::packets;
use crate::registers::{FP, SP};

/// The caller's stack pointer lies this far above `r30`.
const CFA_OFFSET: i64 = 8;

/// Bit 0: the frame exists. Bit `n + 1`: saved pair `n` is in it.
type State = u8;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    if !context.needs_unwind_table() {
        return Ok(());
    }
    let saves = std::mem::take(&mut context.state::<SavedRegisters>().0);
    let function = &mut context.machine;
    let mut entries: Vec<State> = vec![0; function.blocks.len()];
    let order = context.analyses.order(function);
    let mut tour = Tour::new(order.blocks());
    while let Some(block) = tour.next(function) {
        let exit = packets(&function[block].insts)
            .fold(entries[block.index()], |state, packet| after(state, packet, &saves));
        function[block].successors().iter().for_each(|edge| entries[edge.block.index()] = exit);
    }
    let (mut described, mut insts): (State, _) = (0, Vec::new());
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let (old, mut state) = (std::mem::take(&mut function[block].insts), entries[block.index()]);
        for packet in packets(&old) {
            describe(function, std::mem::replace(&mut described, state), state, &saves, &mut insts);
            state = after(state, packet, &saves);
            insts.extend_from_slice(packet);
        }
        function[block].insts = refill(old, &mut insts);
    }
    Ok(())
}

fn after(state: State, packet: &[Inst], saves: &[(Reg, i64)]) -> State {
    packet.iter().fold(state, |state, inst| match Hex::of(inst) {
        Some(Hex::AllocFrame) => state | 1,
        Some(Hex::DeallocFrame) => 0,
        Some(Hex::StoreD) if inst.marks.contains(Marks::FRAME) => {
            state | saves.iter().position(|&(pair, _)| pair == inst.reg(2)).map_or(0, |index| 2 << index)
        }
        _ => state,
    })
}

fn describe(
    function: &mut MachineFunction,
    old: State,
    new: State,
    saves: &[(Reg, i64)],
    out: &mut Vec<Inst>,
) {
    let link = (Reg::physical(FP.start(), 2), 0);
    for (bit, &(pair, offset)) in
        [link].iter().chain(saves).enumerate().filter(|(bit, _)| (old ^ new) >> bit & 1 != 0)
    {
        let is_saved = new >> bit & 1 != 0;
        let cfa =
            if is_saved { Cfi::DefineCfa(FP.start(), CFA_OFFSET) } else { Cfi::DefineCfa(SP.start(), 0) };
        let half = |(unit, offset)| {
            if is_saved { Cfi::Saved(unit, offset - CFA_OFFSET) } else { Cfi::Restored(unit) }
        };
        for note in
            (bit == 0).then_some(cfa).into_iter().chain(pair.units().zip([offset, offset + 4]).map(half))
        {
            out.push(Inst::new(Opcode::FRAME_NOTE, &operands![function.frame.notes.len() as i64]));
            function.frame.notes.push(note);
        }
    }
}
