//! `si-frame`: the frame, spills, prologues and epilogues.
//!
//! The stack grows upward in scratch memory, which interleaves the lanes. A kernel's frame starts at 0, and a
//! function's at the stack pointer, after its stack arguments. SGPRs are spilled to the lanes of VGPRs that are kept
//! for that, and that a function therefore saves with all lanes on.

use cranelift_entity::SecondaryMap;
use xllc_backend::machine::{
    Inst, MachineFunction, Opcode, Operand, Reg, RegSet, Slot, SlotKind, Symbol, Tour, Unit, refill,
};
use xllc_backend::pipeline::{FunctionContext, Product};
use xllc_ir::{Block, Diagnostic, Result};

use crate::abi::Input;
use crate::instructions::{Format, I, row_of};
use crate::passes::expand::Expander;
use crate::plan::{Facts, Plan};
use crate::registers::*;
use crate::subtarget::Runtime;

/// A lane's share of the stack is aligned to this.
pub const STACK_ALIGN: u64 = 16;
/// A wave has at most 8191 KiB of scratch.
const MOST_BYTES: u64 = 8191 * 1024 / 64;
const LANES: u32 = 64;

/// What a function's frame takes, for the kernels that run it.
#[derive(Clone, Copy, Debug, Default)]
pub struct StackUse {
    pub bytes: u64,
    pub outgoing_bytes: u64,
    pub is_dynamic: bool,
    /// Of a kernel: whether it asks for scratch memory.
    pub is_set_up: bool,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
}

impl Product for StackUse {
    const MAKER: &'static str = "si-frame";
}

struct Builder<'a> {
    code: Expander<'a>,
    /// What slots count from; `None` in a kernel.
    base: Option<Reg>,
    /// The VGPRs whose lanes hold SGPRs. The very first lane is for passing those that found no lane to memory.
    carriers: Vec<Reg>,
    lane_count: u32,
    first_lanes: SecondaryMap<Slot, Option<u32>>,
    /// Each slot's offset, and whether it is a stack argument.
    places: SecondaryMap<Slot, (i64, bool)>,
    is_realigned: bool,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let plan = context.shared.plan::<Plan>();
    let (facts, function) = (&plan.functions[context.body.function], &mut context.machine);
    let (has_calls, is_dynamic) = (function.frame.has_calls, function.frame.has_dynamic_allocas);
    let most_aligned = function
        .frame
        .slots
        .values()
        .filter(|slot| slot.kind == SlotKind::Local)
        .map(|slot| slot.align)
        .max();
    let realigns = most_aligned.filter(|&align| align > STACK_ALIGN && !facts.is_kernel);
    let moves_stack = has_calls || is_dynamic || realigns.is_some();
    let base = (!facts.is_kernel).then_some(if moves_stack { FRAME_POINTER } else { STACK_POINTER });
    let code = Expander { chip: &plan.chip, out: Vec::new() };
    let mut this = Builder {
        code,
        base,
        carriers: Vec::new(),
        lane_count: 1,
        first_lanes: SecondaryMap::new(),
        places: SecondaryMap::new(),
        is_realigned: false,
    };

    let mut saved =
        if facts.is_kernel { RegSet::EMPTY } else { function.written_units() & function.callee_saved };
    if !facts.is_kernel && has_calls {
        saved.insert(RETURN_ADDRESS.units());
    }
    // The caller's frame pointer, and its stack pointer if ours cannot give it back.
    let links: &[Reg] = match realigns {
        _ if facts.is_kernel || !moves_stack => &[],
        Some(_) => &[FRAME_POINTER, STACK_POINTER],
        None => &[FRAME_POINTER],
    };
    let saved_sgprs: Vec<Reg> =
        links.iter().copied().chain((saved - VGPRS).iter().map(|unit| Reg::physical(unit, 1))).collect();
    this.lane_count += saved_sgprs.len() as u32;
    let mut stack =
        StackUse { is_dynamic, outgoing_bytes: function.frame.outgoing_bytes, ..StackUse::default() };
    this.assign_lanes(function, facts, &mut stack);
    let mut home = |reg: Reg| (reg, function.frame.add(SlotKind::Spill(VECTOR_BANK), 4, 4));
    let saved_vgprs: Vec<(Reg, Slot)> =
        (saved & VGPRS).iter().map(|unit| home(Reg::physical(unit, 1))).collect();
    let saved_carriers: Vec<(Reg, Slot)> =
        this.carriers.iter().filter(|_| !facts.is_kernel).map(|&reg| home(reg)).collect();

    let incoming = function.frame.slots.values().filter(|slot| slot.kind == SlotKind::Incoming);
    let start = incoming.map(|slot| slot.offset as u64 + slot.size).max().unwrap_or(0);
    // A realigned frame starts afresh after the arguments.
    let skipped = if realigns.is_some() { start } else { 0 };
    this.is_realigned = realigns.is_some();
    let (end, _) = function.frame.lay_out(start - skipped);
    if end > MOST_BYTES {
        return Err(Diagnostic::new(format!(
            "the frame needs {end} bytes a lane, and there are {MOST_BYTES}"
        )));
    }
    function
        .frame
        .slots
        .iter()
        .for_each(|(slot, info)| this.places[slot] = (info.offset, info.kind == SlotKind::Incoming));
    let size = end.next_multiple_of(if moves_stack { STACK_ALIGN } else { 4 });
    stack.bytes = skipped + size + realigns.unwrap_or(0);
    let (frame_users, names_scratch) = find_users(function);
    stack.is_set_up = size > 0 || moves_stack || facts.inputs.contains(Input::FlatScratch) || names_scratch;

    let mut tour = Tour::new(&frame_users);
    while let Some(block) = tour.next(function) {
        let mut insts = std::mem::take(&mut function[block].insts);
        if block == function.entry() && facts.is_kernel {
            this.start_kernel(function, facts, stack.is_set_up);
        } else if block == function.entry() {
            this.start_function(links, realigns.map(|align| (align, skipped)), &saved_carriers, &saved_sgprs);
            saved_vgprs.iter().for_each(|&(reg, slot)| this.transfer(I::store_dword, reg, slot, 0));
        }
        if block == function.entry() && moves_stack {
            let bytes = (64 * size as i64).into();
            match base {
                Some(base) => this.code.emit(I::s_add_i32, STACK_POINTER, &[base.into(), bytes]),
                None => this.code.copy(STACK_POINTER, bytes),
            }
        }
        for inst in insts.drain(..) {
            if inst.is(I::s_setpc_b64) {
                saved_vgprs.iter().for_each(|&(reg, slot)| this.transfer(I::load_dword, reg, slot, 0));
                this.end_function(links, &saved_carriers, &saved_sgprs);
            }
            this.rewrite(inst);
        }
        function[block].insts = refill(insts, &mut this.code.out);
    }
    context.products.put(stack);
    Ok(())
}

/// The entry and the blocks that name a slot or return; and whether anything names the descriptor of scratch memory.
fn find_users(function: &MachineFunction) -> (Vec<Block>, bool) {
    let (mut blocks, mut names_scratch) = (Vec::new(), false);
    for block in function.blocks_in_layout() {
        let mut uses_frame = block == function.entry();
        for inst in &function[block].insts {
            uses_frame |= inst.is(I::s_setpc_b64);
            for operand in &inst.operands {
                uses_frame |= matches!(operand, Operand::Slot(..));
                names_scratch |= operand.as_use() == Some(SCRATCH_DESCRIPTOR);
            }
        }
        blocks.extend(uses_frame.then_some(block));
    }
    (blocks, names_scratch)
}

impl Builder<'_> {
    /// Gives lanes to the SGPRs' slots, for as long as VGPRs are to be had.
    fn assign_lanes(&mut self, function: &mut MachineFunction, facts: &Facts, stack: &mut StackUse) {
        let slots = function.frame.slots.values();
        slots.for_each(|slot| match slot.kind {
            SlotKind::Spill(SCALAR_BANK) => stack.spilled_sgprs += slot.size as u32 / 4,
            SlotKind::Spill(_) => stack.spilled_vgprs += slot.size as u32 / 4,
            _ => {}
        });
        if self.lane_count + stack.spilled_sgprs == 1 {
            return;
        }
        let end = (function.allocatable.last().unwrap_or(V0) + 2)
            .next_multiple_of(4)
            .max(V0 + facts.limits.vgprs)
            .min(V0 + 256);
        let mut free = RegSet::of(V0..end);
        function
            .instructions()
            .flat_map(|inst| inst.operands.iter().filter_map(|each| each.reg()))
            .for_each(|reg| free.remove(reg.units()));
        if function.frame.has_calls {
            free &= CALLEE_SAVED;
        }
        let wanted = (self.lane_count + stack.spilled_sgprs).div_ceil(LANES);
        self.carriers = free.iter().take(wanted as usize).map(|unit| Reg::physical(unit, 1)).collect();
        for (slot, info) in
            function.frame.slots.iter_mut().filter(|(_, info)| info.kind == SlotKind::Spill(SCALAR_BANK))
        {
            let end = self.lane_count + info.size as u32 / 4;
            if end <= LANES * self.carriers.len() as u32 {
                (self.first_lanes[slot], self.lane_count, info.kind) =
                    (Some(self.lane_count), end, SlotKind::Elsewhere);
            }
        }
    }

    fn write_lane(&mut self, lane: u32, from: Reg) {
        let carrier = self.carriers[(lane / LANES) as usize];
        self.code.emit(
            I::v_writelane_b32,
            carrier,
            &[from.into(), i64::from(lane % LANES).into(), carrier.into()],
        );
    }

    fn read_lane(&mut self, lane: u32, to: Reg) {
        let carrier = self.carriers[(lane / LANES) as usize];
        self.code.emit(I::v_readlane_b32, to, &[carrier.into(), i64::from(lane % LANES).into()]);
    }

    /// The register that a place in the frame counts from, and its offset.
    fn origin(&mut self, slot: Slot, extra: i64) -> (Option<Reg>, i64) {
        const CALLERS_STACK_POINTER: u32 = 2;
        let (offset, is_incoming) = self.places[slot];
        if is_incoming && self.is_realigned {
            self.read_lane(CALLERS_STACK_POINTER, SPARE);
            return (Some(SPARE), offset + extra);
        }
        (self.base, offset + extra)
    }

    /// The scalar offset and the offset of a place in the frame.
    fn locate(&mut self, slot: Slot, extra: i64) -> [Operand; 2] {
        let (base, offset) = self.origin(slot, extra);
        let (near, far) = (offset % 4096, 64 * (offset - offset % 4096));
        match base {
            base if far == 0 => return [base.map_or(0.into(), Operand::read), near.into()],
            Some(base) => self.code.emit(I::s_add_i32, SPARE, &[base.into(), i64::from(far as i32).into()]),
            None => self.code.copy(SPARE, far.into()),
        }
        [SPARE.into(), near.into()]
    }

    /// Loads or stores one VGPR.
    fn transfer(&mut self, id: I, reg: Reg, slot: Slot, extra: i64) {
        let [scalar_offset, offset] = self.locate(slot, extra);
        let mut inst =
            Inst::new(id, &[reg.into(), Operand::Undef, SCRATCH_DESCRIPTOR.into(), scalar_offset, offset]);
        if id == I::load_dword {
            inst.operands[0] = Operand::Undef;
            inst.operands.insert(0, Operand::def(reg));
        }
        self.code.out.push(inst);
    }

    /// Loads or stores VGPRs with just the given lanes on.
    fn transfer_lanes(&mut self, id: I, lanes: i64, places: &[(Reg, Slot)], extra: i64) {
        if places.is_empty() {
            return;
        }
        if lanes == -1 {
            self.code.emit(I::s_or_saveexec_b64, SPARE_PAIR, &[lanes.into()]);
        } else {
            self.code.copy(SPARE_PAIR, EXEC.into());
            self.code.copy(EXEC, lanes.into());
        }
        places.iter().for_each(|&(reg, slot)| self.transfer(id, reg, slot, extra));
        self.code.copy(EXEC, SPARE_PAIR.into());
    }

    fn spill(&mut self, id: I, whole: Reg, slot: Slot, start: i32) {
        for unit in 0..Unit::from(whole.width()) {
            let (reg, extra) = (whole.slice(unit, 1), i64::from(start) + 4 * i64::from(unit));
            match (self.first_lanes[slot].map(|first| first + extra as u32 / 4), id) {
                _ if reg.start() >= V0 => self.transfer(id, reg, slot, extra),
                (Some(lane), I::store_dword) => self.write_lane(lane, reg),
                (Some(lane), _) => self.read_lane(lane, reg),
                (None, I::store_dword) => {
                    self.write_lane(0, reg);
                    self.transfer_lanes(id, 1, &[(self.carriers[0], slot)], extra);
                }
                (None, _) => {
                    self.transfer_lanes(id, 1, &[(self.carriers[0], slot)], extra);
                    self.read_lane(0, reg);
                }
            }
        }
    }

    fn rewrite(&mut self, mut inst: Inst) {
        match inst.operands[..] {
            [Operand::Slot(slot, start), Operand::Use(reg, _)] if inst.is(Opcode::SPILL) => {
                return self.spill(I::store_dword, reg, slot, start);
            }
            [Operand::Def(reg, _), Operand::Slot(slot, start)] if inst.is(Opcode::RELOAD) => {
                return self.spill(I::load_dword, reg, slot, start);
            }
            [Operand::Def(reg, _), Operand::Slot(slot, start)] if inst.is(I::frame_address) => {
                let (base, offset) = self.origin(slot, start.into());
                let Some(base) = base else { return self.code.copy(reg, offset.into()) };
                self.code.emit(I::s_lshr_b32, reg, &[base.into(), 6.into()]);
                if offset != 0 {
                    self.code.emit(I::s_add_i32, reg, &[reg.into(), offset.into()]);
                }
                return;
            }
            [.., Operand::Slot(slot, start)]
                if row_of(&inst).is_some_and(|row| row.format == Format::Memory) =>
            {
                let at = inst.operands.len() - 2;
                inst.operands[at..].copy_from_slice(&self.locate(slot, start.into()));
            }
            _ => {}
        }
        self.code.out.push(inst);
    }

    fn start_kernel(&mut self, function: &mut MachineFunction, facts: &Facts, uses_scratch: bool) {
        let (wave_offset, descriptor) = (facts.inputs.wave_offset(), SCRATCH_DESCRIPTOR);
        if self.code.chip.runtime == Runtime::Bare {
            // No descriptor comes first here, so the inputs move up to leave it room.
            let end = wave_offset.start() + Unit::from(uses_scratch);
            (4..end)
                .rev()
                .for_each(|unit| self.code.copy(Reg::physical(unit, 1), Reg::physical(unit - 4, 1).into()));
            if uses_scratch {
                let [low, high] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"]
                    .map(|name| -> Symbol { function.external(name) });
                let format = self.code.chip.model.scratch_format;
                let words = [Operand::symbol(low, 0), Operand::symbol(high, 0), (-1).into(), format.into()];
                (0..).zip(words).for_each(|(unit, word)| self.code.copy(descriptor.slice(unit, 1), word));
            }
        }
        let flat = facts
            .inputs
            .contains(Input::FlatScratch)
            .then(|| (FLAT_SCRATCH, facts.inputs.in_kernel(Input::FlatScratch)));
        for (to, from) in flat.into_iter().chain(uses_scratch.then_some((descriptor.low(), descriptor.low())))
        {
            self.code.emit(I::s_add_u32, to.low(), &[from.low().into(), wave_offset.into()]);
            self.code.emit(I::s_addc_u32, to.high(), &[from.high().into(), 0.into()]);
        }
    }

    /// `saved` starts with the `links`, and takes the lanes from 1 on.
    fn start_function(
        &mut self,
        links: &[Reg],
        realigns: Option<(u64, u64)>,
        carriers: &[(Reg, Slot)],
        saved: &[Reg],
    ) {
        // No argument lies here, and the caller does not expect it to last.
        let old_frame = Reg::physical(SPARE.start() + 1, 1);
        if !links.is_empty() {
            self.code.copy(old_frame, FRAME_POINTER.into());
            match realigns.map(|(align, skipped)| (64 * align as i64, 64 * skipped as i64)) {
                Some((align, skipped)) => {
                    self.code.emit(
                        I::s_add_i32,
                        FRAME_POINTER,
                        &[STACK_POINTER.into(), (skipped + align - 1).into()],
                    );
                    self.code.emit(I::s_and_b32, FRAME_POINTER, &[FRAME_POINTER.into(), (-align).into()]);
                }
                None => self.code.copy(FRAME_POINTER, STACK_POINTER.into()),
            }
        }
        self.transfer_lanes(I::store_dword, -1, carriers, 0);
        (1..).zip(saved).for_each(|(lane, &reg)| {
            self.write_lane(lane, if reg == FRAME_POINTER { old_frame } else { reg })
        });
    }

    fn end_function(&mut self, links: &[Reg], carriers: &[(Reg, Slot)], saved: &[Reg]) {
        let old_frame = Reg::physical(SPARE.start() + 1, 1);
        (1..).zip(saved).for_each(|(lane, &reg)| {
            self.read_lane(lane, if reg == FRAME_POINTER { old_frame } else { reg })
        });
        if links == [FRAME_POINTER] {
            self.code.copy(STACK_POINTER, FRAME_POINTER.into());
        }
        self.transfer_lanes(I::load_dword, -1, carriers, 0);
        if !links.is_empty() {
            self.code.copy(FRAME_POINTER, old_frame.into());
        }
    }
}
