//! `si-frame`: the frame, spills, prologues and epilogues.
//!
//! The stack grows upward in scratch memory, which interleaves the lanes. A kernel's frame starts at 0, and a
//! function's at the stack pointer, after its stack arguments. SGPRs are spilled to the lanes of VGPRs that are kept
//! for that, and that a function therefore saves with all lanes on. A kernel spills VGPRs to the AGPRs that are free.

use cranelift_entity::SecondaryMap;
use xllc_backend::machine::{
    Inst, MachineFunction, Opcode, Operand, Reg, RegSet, Slot, SlotKind, Symbol, Tour, Unit, refill,
};
use xllc_backend::pipeline::{FunctionContext, Product};
use xllc_ir::{Block, Diagnostic, Result};

use crate::abi::Input;
use crate::instructions::{Format, I, family, modifier, row_of, with_accumulators};
use crate::passes::expand::Expander;
use crate::plan::{Facts, Plan};
use crate::processors::{ARCHITECTED_SCRATCH, FLAT_SCRATCH_BY_SETREG};
use crate::registers::*;
use crate::subtarget::{Runtime, space};
use crate::tti::offset_range;

/// A lane's share of the stack is aligned to this.
pub const STACK_ALIGN: u64 = 16;
/// A wave has at most 8191 KiB of scratch.
const MOST_BYTES: u64 = 8191 * 1024 / 64;
/// The operands of `s_setreg` for the halves of the flat address of the stack.
const FLAT_SCRATCH_FIELDS: [i64; 2] = [0xf814, 0xf815];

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
    first_agprs: SecondaryMap<Slot, Option<Unit>>,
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
        first_agprs: SecondaryMap::new(),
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
    this.assign_agprs(function, facts);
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
            let bytes = (plan.chip.stack_scale() * size as i64).into();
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
            names_scratch |= row_of(inst).is_some_and(|row| row.format == Format::Memory)
                && inst.modifiers & modifier::SCRATCH != 0;
            for operand in &inst.operands {
                uses_frame |= matches!(operand, Operand::Slot(..));
                names_scratch |=
                    operand.as_use() == Some(SCRATCH_DESCRIPTOR) && !function.allocatable.contains(0);
            }
        }
        blocks.extend(uses_frame.then_some(block));
    }
    (blocks, names_scratch)
}

impl Builder<'_> {
    fn lanes(&self) -> u32 {
        self.code.chip.model.lanes
    }

    /// Gives the VGPRs' slots the AGPRs above those in use, for as long as they last.
    fn assign_agprs(&mut self, function: &mut MachineFunction, facts: &Facts) {
        let is_spill = |kind: SlotKind| kind == SlotKind::Spill(VECTOR_BANK);
        if facts.limits.agprs == 0
            || !facts.is_kernel
            || function.frame.has_calls
            || !function.frame.slots.values().any(|slot| is_spill(slot.kind))
        {
            return;
        }
        with_accumulators(function, 0);
        let mut next = function
            .instructions()
            .flat_map(|inst| inst.defs().chain(inst.uses()))
            .map(|reg| reg.units().end)
            .fold(A0, Unit::max);
        let clobbered = function.instructions().filter_map(|inst| inst.clobbers()?.last());
        next = clobbered.fold(next, |next, last| next.max(last + 1));
        for (slot, info) in function.frame.slots.iter_mut().filter(|(_, info)| is_spill(info.kind)) {
            let end = next + info.size as Unit / 4;
            if end <= A0 + facts.limits.agprs {
                (self.first_agprs[slot], next, info.kind) = (Some(next), end, SlotKind::Elsewhere);
            }
        }
    }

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
        if function.allocatable.contains(A0) {
            free.remove(SPARE_VGPR.units());
        }
        function
            .instructions()
            .flat_map(|inst| inst.operands.iter().filter_map(|each| each.reg()))
            .for_each(|reg| free.remove(reg.units()));
        if function.frame.has_calls {
            free &= CALLEE_SAVED;
        }
        let wanted = (self.lane_count + stack.spilled_sgprs).div_ceil(self.lanes());
        self.carriers = free.iter().take(wanted as usize).map(|unit| Reg::physical(unit, 1)).collect();
        for (slot, info) in
            function.frame.slots.iter_mut().filter(|(_, info)| info.kind == SlotKind::Spill(SCALAR_BANK))
        {
            let end = self.lane_count + info.size as u32 / 4;
            if end <= self.code.chip.model.lanes * self.carriers.len() as u32 {
                (self.first_lanes[slot], self.lane_count, info.kind) =
                    (Some(self.lane_count), end, SlotKind::Elsewhere);
            }
        }
    }

    fn write_lane(&mut self, lane: u32, from: Reg) {
        let carrier = self.carriers[(lane / self.lanes()) as usize];
        self.code.emit(
            I::v_writelane_b32,
            carrier,
            &[from.into(), i64::from(lane % self.lanes()).into(), carrier.into()],
        );
    }

    fn read_lane(&mut self, lane: u32, to: Reg) {
        let carrier = self.carriers[(lane / self.lanes()) as usize];
        self.code.emit(I::v_readlane_b32, to, &[carrier.into(), i64::from(lane % self.lanes()).into()]);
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
        let (chip, reach) = (self.code.chip, offset_range(self.code.chip, space::PRIVATE).end);
        let (near, far) = (offset % reach, chip.stack_scale() * (offset - offset % reach));
        let absent = if chip.has(ARCHITECTED_SCRATCH) { Operand::Undef } else { 0.into() };
        match base {
            base if far == 0 => return [base.map_or(absent, Operand::read), near.into()],
            Some(base) => self.code.emit(I::s_add_i32, SPARE, &[base.into(), i64::from(far as i32).into()]),
            None => self.code.copy(SPARE, far.into()),
        }
        [SPARE.into(), near.into()]
    }

    /// Loads or stores what one instruction can; `id` is that for one word.
    fn transfer(&mut self, id: I, reg: Reg, slot: Slot, extra: i64) {
        let [scalar_offset, offset] = self.locate(slot, extra);
        let (base, modifiers) = if self.code.chip.has(ARCHITECTED_SCRATCH) {
            (Operand::Undef, modifier::SCRATCH)
        } else {
            (SCRATCH_DESCRIPTOR.into(), 0)
        };
        let rows = if id == I::load_dword { &family::LOAD } else { &family::STORE };
        let mut inst = Inst::new(
            rows.of(4 * u64::from(reg.width()), false),
            &[reg.into(), Operand::Undef, base, scalar_offset, offset],
        );
        if id == I::load_dword {
            inst.operands[0] = Operand::Undef;
            inst.operands.insert(0, Operand::def(reg));
        }
        self.code.out.push(Inst { modifiers, ..inst });
    }

    /// Loads or stores VGPRs with just the given lanes on.
    fn transfer_lanes(&mut self, id: I, lanes: i64, places: &[(Reg, Slot)], extra: i64) {
        if places.is_empty() {
            return;
        }
        let chip = self.code.chip;
        let saved = SPARE_PAIR.slice(0, chip.mask_words());
        if lanes == -1 {
            self.code.emit(chip.on_masks(family::OR_SAVING), saved, &[lanes.into()]);
        } else {
            self.code.copy(saved, chip.exec().into());
            self.code.copy(chip.exec(), lanes.into());
        }
        places.iter().for_each(|&(reg, slot)| self.transfer(id, reg, slot, extra));
        self.code.copy(chip.exec(), saved.into());
    }

    fn spill(&mut self, id: I, whole: Reg, slot: Slot, start: i32) {
        if let Some(first) = self.first_agprs[slot] {
            let home = Reg::physical(first + start as Unit / 4, whole.width());
            return if id == I::load_dword {
                self.code.copy(whole, home.into())
            } else {
                self.code.copy(home, whole.into())
            };
        }
        let is_wide =
            whole.start() >= V0 && whole.start().is_multiple_of(2) && self.code.chip.has(ARCHITECTED_SCRATCH);
        let step: u8 = if is_wide { 4 } else { 1 };
        for unit in (0..whole.width()).step_by(step.into()) {
            let (reg, extra) = (
                whole.slice(unit.into(), (whole.width() - unit).min(step)),
                i64::from(start) + 4 * i64::from(unit),
            );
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
                let scale = self.code.chip.stack_scale();
                if scale == 1 {
                    return self.code.emit(I::s_add_i32, reg, &[base.into(), offset.into()]);
                }
                self.code.emit(I::s_lshr_b32, reg, &[base.into(), i64::from(scale.ilog2()).into()]);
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
        if self.code.chip.has(ARCHITECTED_SCRATCH) {
            return;
        }
        let (wave_offset, descriptor) = (facts.entry.wave_offset(), SCRATCH_DESCRIPTOR);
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
        let by_setreg = self.code.chip.has(FLAT_SCRATCH_BY_SETREG);
        let flat =
            facts.inputs.contains(Input::FlatScratch).then(|| facts.entry.register(Input::FlatScratch));
        let flat = flat.map(|given| (if by_setreg { given } else { FLAT_SCRATCH }, given));
        for (to, from) in flat.into_iter().chain(uses_scratch.then_some((descriptor.low(), descriptor.low())))
        {
            self.code.emit(I::s_add_u32, to.low(), &[from.low().into(), wave_offset.into()]);
            self.code.emit(I::s_addc_u32, to.high(), &[from.high().into(), 0.into()]);
        }
        if let Some((sum, _)) = flat.filter(|_| by_setreg) {
            let halves = FLAT_SCRATCH_FIELDS.into_iter().zip([sum.low(), sum.high()]);
            self.code
                .out
                .extend(halves.map(|(field, half)| Inst::new(I::s_setreg_b32, &[field.into(), half.into()])));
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
            let scale = self.code.chip.stack_scale();
            match realigns.map(|(align, skipped)| (scale * align as i64, scale * skipped as i64)) {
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
