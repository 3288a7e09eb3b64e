//! `x86-upper-halves`: follows which registers hold 256 bits, after allocation.
//!
//! A copy of one must move all of it, and any other is cheaper if it does not. And since SSE code runs slowly while the
//! upper halves are in use, a `vzeroupper` goes before each call and return that may find them so and passes none.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Reg, Traits, refill};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::instructions::{Encoding, Form, Modifiers, X};
use crate::registers::{XMM0, is_vector};
use crate::select::Usage;

#[derive(Clone, Copy, Default, PartialEq)]
struct State {
    /// A bit for each register. The upper halves of the others are zero, or of no use.
    long: u16,
    is_dirty: bool,
}

impl State {
    fn holds_long(self, reg: Reg) -> bool {
        is_vector(reg) && self.long >> (reg.start() - XMM0) & 1 != 0
    }

    fn set(&mut self, reg: Reg, is_long: bool) {
        if is_vector(reg) {
            let bit = 1 << (reg.start() - XMM0);
            self.long = if is_long { self.long | bit } else { self.long & !bit };
            self.is_dirty |= is_long;
        }
    }

    fn wants_clearing(self, function: &MachineFunction, inst: &Inst) -> bool {
        self.is_dirty
            && function.isa.has(inst, Traits::CALL | Traits::RETURN)
            && inst.modifiers & Modifiers::LONG_INPUTS == 0
    }

    fn step(&mut self, function: &MachineFunction, inst: &Inst) {
        let form = Form::of(inst);
        if self.wants_clearing(function, inst)
            || form.is_some_and(|form| matches!(form.x, X::Vzeroupper | X::Vzeroall))
        {
            *self = Self::default();
        }
        let gives_long = match inst.opcode {
            Opcode::SWAP => self.holds_long(inst.reg(0)) || self.holds_long(inst.reg(1)),
            Opcode::COPY => self.holds_long(inst.reg(1)),
            Opcode::RELOAD => match inst.operands[1] {
                Operand::Slot(slot, _) => function.frame.slots[slot].size > 16,
                _ => false,
            },
            Opcode::INLINE_ASM => true,
            _ => {
                let is_long =
                    |form: Form| form.x.row().result(false).is_some_and(|field| field.is_long(form.encoding));
                inst.modifiers & Modifiers::LONG_OUTPUTS != 0 || form.is_some_and(is_long)
            }
        };
        inst.defs().for_each(|reg| self.set(reg, gives_long));
    }
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let usage: Usage = context.products.take()?;
    context.products.put(usage);
    if !usage.has_long_vectors {
        return Ok(());
    }
    let function = &mut context.machine;
    let order = context.analyses.order(function);
    let mut entries = vec![State::default(); function.blocks.len()];
    let mut is_waiting = vec![true; function.blocks.len()];
    while order.blocks().iter().any(|block| is_waiting[block.index()]) {
        for &block in order.blocks() {
            if !std::mem::take(&mut is_waiting[block.index()]) {
                continue;
            }
            let mut state = entries[block.index()];
            function[block].insts.iter().for_each(|inst| state.step(function, inst));
            for next in function[block].successors().iter().map(|edge| edge.block.index()) {
                let joined = State {
                    long: entries[next].long | state.long,
                    is_dirty: entries[next].is_dirty | state.is_dirty,
                };
                is_waiting[next] |= std::mem::replace(&mut entries[next], joined) != joined;
            }
        }
    }
    let mut insts = Vec::new();
    for &block in order.blocks() {
        let (mut state, mut old) = (entries[block.index()], std::mem::take(&mut function[block].insts));
        for inst in old.drain(..) {
            let before = state;
            state.step(function, &inst);
            rewrite(function, before, inst, &mut insts);
        }
        function[block].insts = refill(old, &mut insts);
    }
    Ok(())
}

fn rewrite(function: &MachineFunction, state: State, inst: Inst, out: &mut Vec<Inst>) {
    let located = |form: Form| Inst { location: inst.location, ..form.inst() };
    let long = |form: Form| located(Form { encoding: Encoding::Long, ..form });
    match inst.opcode {
        Opcode::COPY
            if state.holds_long(inst.reg(1)) && is_vector(inst.reg(0)) && inst.reg(0) != inst.reg(1) =>
        {
            out.push(long(X::Movaps.on(inst.reg(1)).to(inst.reg(0))))
        }
        Opcode::SWAP if state.holds_long(inst.reg(0)) || state.holds_long(inst.reg(1)) => {
            let (one, other) = (inst.reg(0), inst.reg(1));
            out.extend(
                [(one, other), (other, one), (one, other)]
                    .map(|(to, from)| long(X::Xorps.on(from).with(to).to(to))),
            );
        }
        _ => {
            out.extend(state.wants_clearing(function, &inst).then(|| located(X::Vzeroupper.into())));
            out.push(inst);
        }
    }
}
