//! After allocation, makes a constant on the edge that needs it, instead of copying it there.
//!
//! Selection makes a phi's constant before the branch. That is best if it gets the phi's register, since the edge
//! then stays empty. If not, the edge has a copy anyway, and the other paths need not pay for the constant.

use xllc_ir::Result;

use crate::machine::{Inst, MachineFunction, Marks, Opcode, Operand, OperandKind, Reg, Traits};
use crate::pipeline::{FunctionContext, Pass};

/// Copy propagation must follow, to delete the constants that this leaves unused.
pub const EDGE_CONSTANTS: Pass = Pass::optional("edge-constants", run);

/// How far before the copy the constant may be made.
const WINDOW: usize = 24;

/// The constant that a register holds after some instructions, which come last first.
fn constant_in<'f>(
    function: &MachineFunction,
    reg: Reg,
    earlier: impl Iterator<Item = &'f Inst>,
) -> Option<&'f Inst> {
    let writes = |inst: &&Inst| inst.defs().any(|def| def.overlaps(reg)) || inst.clobbers().is_some();
    let is_constant = |inst: &&Inst| {
        function.isa.has(inst, Traits::REMATERIALIZE)
            && inst.operands[0].as_def() == Some(reg)
            && inst.uses().next().is_none()
    };
    earlier.take(WINDOW).find(writes).filter(is_constant)
}

fn can_write(function: &MachineFunction, inst: &Inst, reg: Reg) -> bool {
    let kind = function.isa.info(inst.opcode).operands.first();
    matches!(kind, Some(&OperandKind::Def(class, _)) if function.isa.class(class).starts.contains(reg.start()))
}

fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let &[from] = function[block].predecessors() else { continue };
        for index in 0..function[block].insts.len() {
            let insts = &function[block].insts;
            let copy = &insts[index];
            if !copy.marks.contains(Marks::ALLOCATOR) {
                break;
            }
            let earlier = function[from].insts.iter().chain(&insts[..index]).rev();
            if copy.is(Opcode::COPY)
                && let Some(constant) = constant_in(function, copy.reg(1), earlier)
                && can_write(function, constant, copy.reg(0))
            {
                let mut made = constant.clone();
                made.operands[0] = Operand::def(copy.reg(0));
                function[block].insts[index] = made;
            }
        }
    }
    Ok(())
}
