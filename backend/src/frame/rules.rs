//! Which registers a frame takes, and where its slots lie.

use xllc_ir::{AttributeFlags, Diagnostic, Result};

use super::probes::MOST_UNROLLED;
use super::requests::{Chain, FramePointerRequest, probe_interval, realignment};
use crate::machine::{MachineFunction, Opcode, Reg, SlotKind};
use crate::pipeline::FunctionContext;

/// What an ABI says about its stack.
pub struct StackRules {
    pub stack_pointer: Reg,
    /// Points at its caller's value, which lies one word under the return address.
    pub frame_pointer: Reg,
    /// Points at the locals of a function that both realigns its stack and grows it.
    pub base_pointer: Reg,
    /// Of the stack pointer at a call.
    pub align: u64,
    /// What the target's offsets reach.
    pub most_gibibytes: u64,
    /// Whether a call writes to the stack, which serves as a probe.
    pub call_pushes: bool,
}

/// The part of a frame below the saved registers. Offsets count up from its lowest byte.
#[derive(Clone, Copy)]
pub struct Areas {
    /// The bytes of the outgoing arguments, which come first.
    pub outgoing: i64,
    /// Where the last local or spill ends.
    pub end: u64,
    /// The most that a slot needs.
    pub slot_align: u64,
    /// What the prologue rounds the stack pointer down to.
    pub realignment: Option<u64>,
    /// What locals are addressed from.
    pub base: Reg,
    /// Whether the stack pointer stays at a known distance from the caller's.
    pub is_fixed: bool,
}

impl StackRules {
    /// Before selection: notes what the function asks of its frame, and reserves the registers that it is known to need.
    pub fn start(&self, context: &FunctionContext, function: &mut MachineFunction) -> Result<()> {
        function.frame.call_align = function.frame.call_align.max(realignment(context, self));
        function.frame.probe_interval = probe_interval(context, self)?;
        self.reserve_registers(context, function)
    }

    /// Runs again after selection, which finds the calls and adds objects of its own.
    pub fn reserve_registers(&self, context: &FunctionContext, function: &mut MachineFunction) -> Result<()> {
        let request = FramePointerRequest::of(context)?;
        let frame = &mut function.frame;
        let locals = || frame.slots.values().filter(|slot| slot.kind == SlotKind::Local);
        let realigns = frame.call_align.is_some() || locals().any(|slot| slot.align > self.align);
        // Spills are not known yet, but there are no more of them than of instructions.
        let least_bytes = || {
            let bytes = locals().flat_map(|slot| [slot.size, slot.align]).chain(frame.call_align);
            bytes.fold(frame.outgoing_bytes, u64::saturating_add)
        };
        let probes_in_loop = frame.probe_interval.is_some_and(|step| least_bytes() / step > MOST_UNROLLED);
        let is_in_chain = request.chain == Chain::All || request.chain == Chain::NonLeaf && frame.has_calls;
        frame.probes_in_loop = probes_in_loop;
        frame.has_frame_pointer =
            realigns || probes_in_loop || is_in_chain || frame.has_dynamic_allocas || frame.is_inspected;
        if frame.has_frame_pointer || request.is_reserved {
            function.allocatable.remove(self.frame_pointer.units());
        }
        if realigns && frame.has_dynamic_allocas {
            function.allocatable.remove(self.base_pointer.units());
        }
        Ok(())
    }

    /// After allocation: gives the slots their offsets.
    pub fn lay_out(&self, context: &mut FunctionContext) -> Result<Areas> {
        let frame = &mut context.machine.frame;
        let call_align = frame.call_align.unwrap_or(self.align);
        let outgoing = frame.outgoing_bytes.min(u32::MAX.into()).next_multiple_of(call_align);
        let (end, slot_align) = frame.lay_out(outgoing);
        if end.max(slot_align).max(call_align) >= self.most_gibibytes << 30 {
            return Err(Diagnostic::new(format!(
                "the stack frame is larger than {} GiB",
                self.most_gibibytes
            )));
        }
        let realigns = frame.call_align.is_some() || slot_align > self.align;
        let base = match (frame.has_dynamic_allocas, realigns) {
            (false, _) => self.stack_pointer,
            (true, false) => self.frame_pointer,
            (true, true) => self.base_pointer,
        };
        let areas = Areas {
            outgoing: outgoing as i64,
            end,
            slot_align,
            realignment: realigns.then_some(slot_align.max(call_align)),
            base,
            is_fixed: !realigns && !frame.has_dynamic_allocas,
        };
        self.check_assembly(context, &areas)?;
        Ok(areas)
    }

    /// A frame of no fixed size is lost with the registers that point into it.
    fn check_assembly(&self, context: &FunctionContext, areas: &Areas) -> Result<()> {
        if areas.is_fixed || context.attributes().has(AttributeFlags::NAKED) {
            return Ok(());
        }
        let is_vital = |reg: Reg| {
            !reg.overlaps(self.stack_pointer)
                && (reg.overlaps(self.frame_pointer) || reg.overlaps(areas.base))
        };
        let mut assembly = context.machine.instructions().filter(|inst| inst.is(Opcode::INLINE_ASM));
        if assembly.any(|inst| inst.defs().any(is_vital)) {
            return Err(Diagnostic::new(
                "inline assembly clobbers the frame pointer or the base pointer, which a function needs if it \
                 realigns or grows its stack",
            ));
        }
        Ok(())
    }
}
