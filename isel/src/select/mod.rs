//! The part of instruction selection that all targets share.
//!
//! Selection walks the legal IR backward. An instruction is selected only if it is observable or if a later
//! one asked for its register, so a selector folds an operand simply by looking through it without asking.
//! Constants are made anew at each use; machine CSE and LICM then share and hoist them.

mod indirect;
mod memory;
mod state;

use std::ops::DerefMut;

use smallvec::SmallVec;
use xllc_backend::machine::{Class, Inst, MachineFunction, Opcode, Operand, Reg, Tour};
use xllc_ir::{Block, Effects, Op, Result, Value};

pub use indirect::SINGLE_INDIRECT_BRANCH;
pub use state::Selection;

pub type Regs = SmallVec<[Reg; 4]>;

/// A target's selector: a struct that owns a [`Selection`] and dereferences to it.
pub trait Selector<'a>: DerefMut<Target = Selection<'a>> + Sized {
    /// The class of the register that holds a legal value.
    fn class_of(&self, value: Value) -> Class;

    /// Emits what makes a constant other than `undef`, or the address of an alloca that has a slot.
    fn materialize(&mut self, value: Value) -> Reg;

    /// Emits the start of the function, and [defines](Self::define_parts) the parameters. It runs last.
    fn select_parameters(&mut self) -> Result<()>;

    /// Emits an instruction, and returns the register of its result, which may be any existing one. `None` if it
    /// has no result or used [`define_parts`](Self::define_parts). Phis, jumps, `unreachable`, `freeze`, pins, `Part`,
    /// `Pack` and allocas with slots never come here.
    fn select(&mut self, instruction: Value) -> Result<Option<Reg>>;

    /// Emits what moves a value into another class, as for a phi's operand.
    fn convert(&mut self, reg: Reg, class: Class) -> Reg {
        self.emit_def(Opcode::COPY, class, &[reg.into()])
    }

    /// The register that a phi takes for `value`. What this emits goes before the predecessor's terminator.
    fn phi_operand(&mut self, phi: Value, value: Value) -> Reg {
        let reg = self.reg(value);
        self.in_class(reg, self.class_of(phi))
    }

    /// Runs when all of a block but its phis is selected. What it emits goes first in the block.
    fn open_block(&mut self, _block: Block) {}

    /// The register of a legal value, which is thereby asked for.
    #[inline]
    fn reg(&mut self, value: Value) -> Reg {
        if let Some(reg) = self.requested(value) {
            return reg;
        }
        let op = self.body.op(value);
        if matches!(op, Op::Undef | Op::Poison) {
            let class = self.class_of(value);
            return self.emit_def(Opcode::UNDEF, class, &[]);
        }
        if op.is_constant() || op == Op::Alloca && self.slot_of(value).is_some() {
            return self.materialize(value);
        }
        let class = self.class_of(value);
        self.request(value, class)
    }

    /// The registers of an instruction's first `N` operands.
    fn operand_regs<const N: usize>(&mut self, instruction: Value) -> [Reg; N] {
        self.body.args(instruction).map(|each| self.reg(each))
    }

    /// `reg` itself, if it has the bank and width of `class`.
    fn in_class(&mut self, reg: Reg, class: Class) -> Reg {
        let info = self.machine.isa.class(class);
        let fits = self.machine.bank_of(reg) == Some(info.bank) && reg.width() == info.width;
        if fits && !reg.is_physical() { reg } else { self.convert(reg, class) }
    }

    /// Says that `reg` holds a legal value.
    fn define(&mut self, value: Value, reg: Reg) {
        if let Some(wanted) = self.requested(value) {
            let class = self.machine.class_of(wanted);
            let reg = self.in_class(reg, class);
            self.rename(wanted, reg);
        }
    }

    /// Gives the registers of all the legal parts of a parameter or a result.
    fn define_parts(&mut self, value: Value, parts: &[Reg]) {
        let users = self.users_of_parts(value);
        for (index, user) in users.unwrap_or_else(|| parts.iter().take(1).map(|_| (0, value)).collect()) {
            let reg = self.receive(user, parts[index]);
            self.define(user, reg);
        }
    }

    /// Emits what gives a part of a parameter or a result the form that the selector counts on.
    fn receive(&mut self, _value: Value, reg: Reg) -> Reg {
        reg
    }

    fn run(mut self) -> Result<MachineFunction> {
        let (body, module) = (self.body, self.module);
        let order = self.context.analyses.order(body);
        for &block in order.blocks().iter().rev() {
            self.start_block(block);
            for instruction in body.instructions(block).rev() {
                let op = body.op(instruction);
                self.current = instruction;
                if op.is_terminator() {
                    select_terminator(&mut self, instruction)?;
                    continue;
                }
                let skipped = matches!(op, Op::Phi | Op::Part | Op::Pack)
                    || op == Op::Alloca && self.slot_of(instruction).is_some()
                    || self.is_absorbed(instruction)
                    || !self.is_requested(instruction)
                        && !is_observable(op.effects(), || body.effects(module, instruction));
                if !skipped {
                    select_one(&mut self, instruction)?;
                }
            }
            self.open_block(block);
            self.commit();
            if block == body.entry() {
                self.select_parameters()?;
                self.commit();
            }
            self.finish_block();
        }
        let mut tour = Tour::new(order.blocks());
        while let Some(block) = tour.next(&self.machine) {
            for (index, phi) in body.phis(block).enumerate() {
                let class = self.class_of(phi);
                let reg = self.requested(phi).unwrap_or_else(|| self.machine.new_reg(class));
                self.machine[block].insts[index].operands[0] = Operand::def(reg);
            }
        }
        Ok(self.finish())
    }
}

#[inline]
fn is_observable(at_most: Effects, exactly: impl FnOnce() -> Effects) -> bool {
    !at_most.is_empty() && exactly().is_observable()
}

#[inline]
fn select_one<'a>(selector: &mut impl Selector<'a>, instruction: Value) -> Result<()> {
    let result = match selector.body.op(instruction) {
        Op::Freeze => Some(selector.reg(selector.body.operand(instruction, 0))),
        Op::Pin => Some(select_pin(selector, instruction)),
        Op::ResultAddress => {
            let class = selector.class_of(instruction);
            let address = selector.calls.result_address.unwrap_or_else(|| selector.machine.new_reg(class));
            Some(*selector.calls.result_address.insert(address))
        }
        _ => selector.select(instruction)?,
    };
    if let Some(reg) = result {
        selector.define(instruction, reg);
    }
    selector.commit();
    Ok(())
}

fn select_pin<'a>(selector: &mut impl Selector<'a>, pin: Value) -> Reg {
    let ([operand], class) = (selector.operand_regs(pin), selector.class_of(pin));
    let operand = selector.in_class(operand, class);
    selector.pinned(operand, class)
}

fn select_terminator<'a>(selector: &mut impl Selector<'a>, terminator: Value) -> Result<()> {
    let (body, block) = (selector.body, selector.block);
    match body.op(terminator) {
        Op::Jump => selector.push(Inst::jump(body.successor(block, 0))),
        Op::Unreachable if selector.lowers_unreachable => selector.push(Inst::new(Opcode::UNREACHABLE, &[])),
        _ => select_one(selector, terminator)?,
    }
    selector.commit();
    for (edge, position) in selector.distinct_edges(block) {
        for (index, phi) in body.phis(edge.block).enumerate() {
            let value = body.operand(phi, edge.index as usize);
            if !body.is_undefined(value) {
                let reg = selector.phi_operand(phi, value);
                let reg = selector.whole(reg);
                selector.set_phi_operand(edge.block, index, position, reg);
            }
        }
    }
    selector.commit();
    Ok(())
}
