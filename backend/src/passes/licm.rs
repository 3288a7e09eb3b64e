//! Hoists pure machine instructions out of loops: the constants and addresses that selection makes at each use.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use xllc_ir::{Block, Result};

use super::cse::{OwnRegisters, fingerprint, is_same};
use crate::analysis::{Loop, Loops};
use crate::machine::{Inst, MachineFunction, Opcode, RegSet, Renames, Tour, Traits};
use crate::pipeline::FunctionContext;
use crate::regalloc::PerBank;

/// Nothing leaves more loops than this, which keeps deep nests linear.
const MOST_LEVELS: usize = 4;

struct Hoisted {
    /// The edge into the loop, if there is just one.
    entering: Option<Block>,
    insts: Vec<Inst>,
    known: FxHashMap<u64, usize>,
    call_weight: f32,
    /// For each bank, how many more units may be kept alive through the loop.
    room: PerBank,
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let loops = context.analyses.loops(function);
    if loops.is_empty() {
        return Ok(());
    }
    let isa = function.isa;
    let mut plans = survey(function, &loops);
    let OwnRegisters(overwritten) = OwnRegisters::of(function);
    // What is defined outside all loops may as well be from the entry.
    let mut homes = vec![function.entry(); function.registers.len()];
    let mut renames = Renames::default();
    let mut tour = Tour::new(loops.order().blocks());
    while let Some(block) = tour.next(function) {
        let Some(innermost) = loops.of(block) else {
            continue;
        };
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain_mut(|inst| {
            let (mut result, mut results) = (None, 0);
            for value in inst.virtual_defs() {
                (homes[value.index()], result, results) = (block, Some(value), results + 1);
            }
            let Some(value) = result.filter(|_| results == 1 && isa.may_be_pure(inst)) else { return true };
            renames.apply_to(inst);
            let is_invariant =
                |each: Loop| inst.virtual_uses().all(|used| !loops.contains(each, homes[used.index()]));
            let is_cheap =
                isa.has(inst, Traits::REMATERIALIZE) || matches!(inst.opcode, Opcode::COPY | Opcode::COLLECT);
            if !is_invariant(innermost)
                || !isa.is_pure(inst)
                || inst.is(Opcode::UNDEF)
                || is_cheap && overwritten[value.index()]
            {
                return true;
            }
            let (class, frequency, key) =
                (isa.class(function.registers[value].class), function[block].frequency, fingerprint(inst));
            let pays = |&each: &Loop| {
                let plan = &plans[each.index()];
                let header = function[loops.header(each)].frequency;
                plan.entering.is_some()
                    && is_invariant(each)
                    && frequency >= 0.2 * header
                    && plan.call_weight < 0.3 * frequency
                    && (plan.room[class.bank as usize] >= class.width.into() || plan.known.contains_key(&key))
            };
            let around = std::iter::successors(Some(innermost), |&each| loops.parent(each));
            let Some(outermost) = around.take(MOST_LEVELS).take_while(pays).last() else { return true };
            let plan = &mut plans[outermost.index()];
            match plan
                .known
                .get(&key)
                .map(|&index| &plan.insts[index])
                .filter(|twin| is_same(function, inst, twin))
            {
                Some(twin) => renames.insert(value, twin.reg(0)),
                None => {
                    plan.room[class.bank as usize] -= i32::from(class.width);
                    plan.known.insert(key, plan.insts.len());
                    // Its line would make a debugger jump into the loop and back.
                    plan.insts.push(Inst { location: None.into(), ..inst.clone() });
                    homes[value.index()] = plan.entering.unwrap_or(block);
                }
            }
            false
        });
        function[block].insts = insts;
    }
    for (each, plan) in loops.all().zip(plans).filter(|(_, plan)| !plan.insts.is_empty()) {
        let Some(mut block) = plan.entering else { continue };
        if function[block].successors().len() > 1 {
            block = function.split_edge(block, loops.header(each));
        }
        let end = function[block].body_end(isa);
        function[block].insts.splice(end..end, plan.insts);
    }
    renames.apply(function);
    context.products.put(OwnRegisters(overwritten));
    Ok(())
}

fn survey(function: &MachineFunction, loops: &Loops) -> Vec<Hoisted> {
    // Where occupancy counts each lane's registers, none is spent on constants.
    let room = |bank: &crate::machine::Bank| {
        let units = (function.allocatable & RegSet::of(bank.units.clone())).len() as i32;
        if bank.per_lane { 0 } else { (units / 3).min(12) }
    };
    let room = std::array::from_fn(|index| function.isa.banks.get(index).map_or(0, room));
    let plan = |each| Hoisted {
        entering: loops
            .entering(function, each)
            .filter(|&from| function[from].skips_to != Some(loops.header(each))),
        insts: Vec::new(),
        known: FxHashMap::default(),
        call_weight: 0.0,
        room,
    };
    let mut plans: Vec<Hoisted> = loops.all().map(plan).collect();
    for block in function.blocks_in_layout() {
        let Some(each) = loops.of(block) else { continue };
        let calls = function[block].insts.iter().filter(|inst| function.isa.has(inst, Traits::CALL)).count();
        plans[each.index()].call_weight += calls as f32 * function[block].frequency;
    }
    for (inner, outer) in loops.all().filter_map(|each| Some((each, loops.parent(each)?))) {
        plans[outer.index()].call_weight += plans[inner.index()].call_weight;
    }
    plans
}
