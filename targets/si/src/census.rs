//! What a function's allocated code holds. One walk finds it for the frame and all later passes.

use xllc_backend::machine::{MachineFunction, Operand};
use xllc_ir::Block;

use crate::instructions::{Format, I, modifier, row_of};
use crate::registers::SCRATCH_DESCRIPTOR;

#[derive(Default)]
pub struct Census {
    /// The entry, and the blocks that name a slot or return.
    pub frame_users: Vec<Block>,
    pub names_scratch: bool,
    pub has_lds: bool,
    pub has_dpp: bool,
}

impl Census {
    pub fn of(function: &MachineFunction) -> Self {
        let mut this = Self::default();
        for block in function.blocks_in_layout() {
            let mut uses_frame = block == function.entry();
            for inst in &function[block].insts {
                uses_frame |= inst.is(I::s_setpc_b64);
                for operand in &inst.operands {
                    uses_frame |= matches!(operand, Operand::Slot(..));
                    this.names_scratch |= operand.as_use() == Some(SCRATCH_DESCRIPTOR);
                }
                if let Some(row) = row_of(inst) {
                    this.has_lds |= row.format == Format::Ds;
                    this.has_dpp |= inst.modifiers & modifier::DPP != 0;
                }
            }
            this.frame_users.extend(uses_frame.then_some(block));
        }
        this
    }
}
