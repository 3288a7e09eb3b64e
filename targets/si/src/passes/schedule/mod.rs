//! `si-schedule`: orders whole blocks, in time that is linear in their length.
//!
//! The first step finds an order that needs few registers. That settles which accumulators go to AGPRs, and the occupancy. The
//! second spends what that occupancy leaves on starting loads early, and the third fills the waits that remain.

mod accumulators;
mod compact;
mod hoist;
mod interleave;

use std::ops::Range;

use cranelift_entity::EntityRef;
use xllc_backend::analysis::Loops;
use xllc_backend::machine::{DependenceGraph, Inst, MachineFunction, Opcode, Virtual};
use xllc_backend::passes::schedule::{overwrites, stays};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::regalloc::{LiveAt, LiveCursor, Liveness};
use xllc_ir::{Block, Module, Result};

use crate::census::Census;
use crate::instructions::I;
use crate::plan::Plan;
use crate::processors::MFMA;
use crate::registers::{SCALAR_BANK, VECTOR_BANK, shape_of};
use crate::subtarget::Subtarget;
use crate::tti::spaces_overlap;

/// Left for alignment, and for the gaps between tuples.
const SLACK: i32 = 6;
/// Before CDNA no tuple is aligned, and each few registers cost a wave: the slack, and the most that early loads may take.
const SMALL_FILE: (i32, i32) = (2, 12);
/// The least that loads may take ahead of time there, even if that costs a wave: so few waves hide little.
const AHEAD_OF_MATRICES: i32 = 20;
/// RDNA's factors are wider.
const AHEAD_OF_FACTORS: i32 = 24;
const GAPS_FOR_FACTORS: i32 = 10;
const MOST_SGPRS: i32 = 72;
/// A shorter stretch has too little to reorder.
const FEWEST_INSTRUCTIONS: usize = 3;

/// In SGPRs and VGPRs.
type Pressure = [i32; 2];

struct Scheduler<'a> {
    chip: &'a Subtarget,
    module: &'a Module,
    graph: DependenceGraph,
    /// What each value takes while it lives.
    weights: Vec<Pressure>,
    /// How many uses each value has still to come in the current block; one more if it outlives that.
    uses_left: Vec<u32>,
    pressure: Pressure,
    /// The most VGPRs that any point is known to need.
    peak: i32,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let plan = context.shared.plan::<Plan>();
    let has_matrices = context.analysis::<Census>().has_matrices;
    let (chip, facts, function) = (&plan.chip, &plan.functions[context.body.function], &mut context.machine);
    let (file, limits) = (chip.model.vectors, &facts.limits);

    let loops = context.analyses.loops(function);
    let mut liveness = Liveness::new(function, &loops);
    let mut scheduler = Scheduler::new(chip, context.module, function);
    let mut peak = scheduler.each_block(function, &loops, &liveness, 0, Scheduler::compact);
    let mut agprs = 0;
    if peak + SLACK > limits.vgprs.into() && limits.agprs > 0 {
        agprs = accumulators::move_to_agprs(function, peak + SLACK - i32::from(limits.vgprs), limits.agprs);
        (liveness, scheduler) =
            (Liveness::new(function, &loops), Scheduler::new(chip, context.module, function));
        peak -= agprs;
    }
    scheduler.peak = peak;
    // RDNA's factors are wide, and hold their whole tuples from their first word on.
    let (ahead, gaps) = match (has_matrices, chip.has(MFMA)) {
        (false, _) => (0, 0),
        (true, true) => (AHEAD_OF_MATRICES, 0),
        (true, false) => (AHEAD_OF_FACTORS, GAPS_FOR_FACTORS),
    };
    let (slack, most_ahead) = if chip.has_large_file() { (SLACK, limits.vgprs.into()) } else { SMALL_FILE };
    let waves = chip
        .occupancy((peak + slack + agprs + ahead) as u32, 0, facts.lds_bytes, limits.threads)
        .clamp(1, limits.waves);
    // Beyond the VGPRs, what does not fit costs only a move to an AGPR.
    let most = if agprs > 0 {
        file.share(waves) as i32 - agprs
    } else {
        file.share(waves).min(limits.vgprs.into()) as i32
    };
    let room =
        [MOST_SGPRS.min(i32::from(limits.sgprs) - 2 * SLACK), (most - slack - gaps).min(peak + most_ahead)];
    let shortest = if has_matrices { 0 } else { FEWEST_INSTRUCTIONS };
    scheduler.each_block(function, &loops, &liveness, shortest, |scheduler, function, insts| {
        scheduler.hoist(function, insts, room)
    });
    if has_matrices {
        function.roomy_units = most.min(scheduler.peak + SLACK + 2 * gaps) as u16;
    }
    Ok(())
}

impl<'a> Scheduler<'a> {
    fn new(chip: &'a Subtarget, module: &'a Module, function: &MachineFunction) -> Self {
        let weight = |(bank, width): (u8, u8)| {
            [SCALAR_BANK, VECTOR_BANK].map(|each| i32::from(bank == each) * i32::from(width))
        };
        let mut graph = DependenceGraph::default();
        graph.overwrites = overwrites(function);
        graph.spaces_overlap = Some(spaces_overlap);
        let weights = function.registers.values().map(|info| weight(shape_of(info.class))).collect();
        Self {
            chip,
            module,
            graph,
            weights,
            uses_left: vec![0; function.registers.len()],
            pressure: [0; 2],
            peak: 0,
        }
    }

    /// Has each stretch ordered by `order`, which steps over it and gives the most VGPRs that are live there. Returns the most of all.
    /// It passes over the blocks that have fewer than `shortest` instructions to order.
    fn each_block(
        &mut self,
        function: &mut MachineFunction,
        loops: &Loops,
        liveness: &Liveness,
        shortest: usize,
        mut order: impl FnMut(&mut Self, &MachineFunction, &mut [Inst]) -> i32,
    ) -> i32 {
        let (mut peak, mut cursor) = (0, LiveCursor::new(liveness));
        self.pressure = [0; 2];
        for &block in loops.order().blocks() {
            if function[block].body_end(function.isa) < function[block].phi_count() + shortest {
                continue;
            }
            self.enter(function, liveness, block, &mut cursor);
            let mut insts = std::mem::take(&mut function[block].insts);
            let mut stretch: Range<usize> = 0..0;
            while stretch.end < insts.len() {
                let length =
                    insts[stretch.end..].iter().take_while(|inst| !stays(function.isa, inst)).count();
                stretch = stretch.end..stretch.end + length.max(1);
                let insts = &mut insts[stretch.clone()];
                peak = peak.max(if length == 0 {
                    self.step_over(insts.iter())
                } else {
                    order(self, function, insts)
                });
            }
            function[block].insts = insts;
        }
        cursor.step(liveness, LiveAt::default(), |value, _| self.uses_left[value.index()] = 0);
        peak
    }

    /// Goes from the end of the last block to the start of this one, and leaves the cursor at its end.
    fn enter(
        &mut self,
        function: &MachineFunction,
        liveness: &Liveness,
        block: Block,
        cursor: &mut LiveCursor,
    ) {
        cursor.step(liveness, liveness.live_in(block), |value, is_live| {
            self.add(value, if is_live { 1 } else { -1 });
            self.uses_left[value.index()] = is_live.into();
        });
        cursor.step(liveness, liveness.live_out(block), |value, is_live| {
            self.uses_left[value.index()] = is_live.into()
        });
        for inst in function[block].insts.iter().filter(|inst| !inst.is(Opcode::PHI)) {
            inst.virtual_uses().for_each(|value| self.uses_left[value.index()] += 1);
        }
    }

    /// Of an instruction's results.
    fn weight_of(&self, inst: &Inst) -> Pressure {
        inst.virtual_defs()
            .fold([0; 2], |sum, value| [0, 1].map(|bank| sum[bank] + self.weights[value.index()][bank]))
    }

    #[inline]
    fn add(&mut self, value: Virtual, times: i32) {
        let weight = self.weights[value.index()];
        self.pressure = [0, 1].map(|bank| self.pressure[bank] + times * weight[bank]);
    }

    #[inline]
    fn step(&mut self, inst: &Inst) {
        for value in inst.virtual_uses().filter(|_| !inst.is(Opcode::PHI)) {
            self.uses_left[value.index()] -= 1;
            self.add(value, -i32::from(self.uses_left[value.index()] == 0));
        }
        inst.virtual_defs().for_each(|value| self.add(value, (self.uses_left[value.index()] > 0).into()));
    }

    /// Returns the most VGPRs that were live.
    fn step_over<'i>(&mut self, insts: impl Iterator<Item = &'i Inst>) -> i32 {
        insts.fold(self.pressure[1], |peak, inst| {
            self.step(inst);
            peak.max(self.pressure[1])
        })
    }

    /// Goes back to the start of a stretch, where the pressure was as given.
    fn rewind(&mut self, insts: &[Inst], pressure: Pressure) {
        insts.iter().flat_map(Inst::virtual_uses).for_each(|value| self.uses_left[value.index()] += 1);
        self.pressure = pressure;
    }
}

/// Whether an instruction leaves no code, if the allocator does well.
fn is_free(inst: &Inst) -> bool {
    matches!(inst.opcode, Opcode::COLLECT | Opcode::SPLIT | Opcode::UNDEF)
}

fn loads_upper_half(inst: &Inst) -> bool {
    inst.is(I::load_short_d16_hi) || inst.is(I::ds_read_u16_d16_hi)
}
