//! After allocation, merges accesses of neighbouring words into `ldm`, `stm`, `ldrd`, `strd` and their VFP kin.
//!
//! Accesses through one base gather at the first of them, if they can pass what lies between. Each run of them
//! whose addresses and registers rise together then becomes one instruction.

use smallvec::SmallVec;
use xllc_backend::machine::partners::{Meeting, PartnerRules, is_gap, leave_gap};
use xllc_backend::machine::{Inst, MachineFunction, Operand, Reg, RegSet, Tour, Traits, insert_all};
use xllc_backend::operands;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Module, Result};

use crate::instructions::{Arm, ArmInst, InstructionSet, Reach, families};
use crate::registers::{CLASSES, PAIR, SP, number_of};
use crate::subtarget::Subtarget;

const RULES: PartnerRules = PartnerRules::within(6);
const MOST_GATHERED: usize = 16;

#[derive(Clone, Copy)]
struct Transfer {
    index: usize,
    reg: Reg,
    offset: i64,
}

type Transfers = SmallVec<[Transfer; 8]>;

/// These instructions fault on an address that is not a multiple of 4. An access without a memory operand is of
/// the frame, and so is aligned.
#[inline]
fn as_transfer(function: &MachineFunction, insts: &[Inst], index: usize) -> Option<Transfer> {
    let inst = &insts[index];
    let is_whole = matches!(
        Arm::of(inst),
        Some(Arm::Ldr | Arm::Str | Arm::VldrS | Arm::VldrD | Arm::VstrS | Arm::VstrD)
    );
    let is_plain = || {
        function.memory_of(inst).is_none_or(|memory| memory.access.is_plain() && memory.access.align() >= 4)
    };
    (is_whole && inst.modifiers == 0 && is_plain() && inst.reg(0) != SP).then_some(())?;
    Some(Transfer { index, reg: inst.reg(0), offset: inst.operands[2].imm()? })
}

/// The accesses that can all run where the first does.
fn gather(module: &Module, function: &MachineFunction, insts: &[Inst], first: Transfer) -> Transfers {
    let leader = &insts[first.index];
    let (base, bytes) = (leader.reg(1), 4 * i64::from(first.reg.width()));
    let loads = function.isa.has(leader, Traits::LOAD);
    let mut gathered = Transfers::from_elem(first, 1);
    let mut search = RULES.search(module, function, insts, first.index);
    // After a load that overwrites the base, the same operand means another address.
    while gathered.len() < MOST_GATHERED && !(loads && gathered[gathered.len() - 1].reg == base) {
        let is_distinct = |new: &Transfer| {
            gathered
                .iter()
                .all(|old| (old.offset - new.offset).abs() >= bytes && !(loads && old.reg == new.reg))
        };
        let joining = |index: usize| {
            as_transfer(function, insts, index).filter(|new| insts[index].reg(1) == base && is_distinct(new))
        };
        let Some((_, transfer)) = search.find(Meeting::AtFirst, joining) else { break };
        gathered.push(transfer);
    }
    gathered
}

/// One instruction, or an addition and one, for as many as possible from the start of `rest`, and how many.
fn merge_first(set: InstructionSet, model: &Inst, rest: &[Transfer]) -> Option<(SmallVec<[Inst; 2]>, usize)> {
    let (arm, base, first) = (Arm::of(model)?, model.reg(1), rest[0]);
    let (is_core, loads, bytes) = (
        matches!(arm, Arm::Ldr | Arm::Str),
        model.operands[0].as_def().is_some(),
        4 * i64::from(first.reg.width()),
    );
    let rises = |pair: &&[Transfer]| {
        let (one, next) = (number_of(pair[0].reg), number_of(pair[1].reg));
        pair[1].offset == pair[0].offset + bytes && if is_core { next > one } else { next == one + 1 }
    };
    let run = &rest[..1 + rest.windows(2).take_while(rises).count()];
    let last = run[run.len() - 1];
    let moved = if loads { Operand::def } else { Operand::read };
    let any_two = || {
        let fits = is_core && set.is_thumb() && Reach::Doubleword.holds(first.offset);
        let second = rest.get(1).filter(|second| fits && second.offset == first.offset + 4)?;
        let arm = if loads { Arm::LoadTwo } else { Arm::StoreTwo };
        Some((
            SmallVec::from_elem(
                arm.on(&operands![moved(first.reg), moved(second.reg), base, first.offset]),
                1,
            ),
            2,
        ))
    };
    if run.len() == 1 {
        return any_two();
    }
    let multiple = |arm: Arm, base: Reg| {
        let mut inst =
            arm.on(&operands![base, run.iter().fold(0, |all, each| all | 1i64 << number_of(each.reg))]);
        inst.operands.extend(run.iter().map(|each| moved(each.reg)));
        inst
    };
    let mode =
        [first.offset, first.offset - 4, last.offset, last.offset + 4].iter().position(|&offset| offset == 0);
    let mode = mode.filter(|mode| !set.is_thumb() || matches!(mode, 0 | 3));
    let pair = first.reg.joined(run[1].reg).filter(|pair| pair.width() == 2 && pair.start() % 2 == 0);
    let doubleword = |arm: Arm, pair: Reg| {
        Some((SmallVec::from_elem(arm.on(&operands![moved(pair), base, first.offset]), 1), 2))
    };
    let whole = match (is_core, mode) {
        (true, Some(mode)) => {
            multiple(if loads { families::LOAD_MULTIPLE } else { families::STORE_MULTIPLE }[mode], base)
        }
        (false, Some(0)) => multiple(families::vfp_multiple(arm)?, base),
        (false, _) => return doubleword(if loads { Arm::VldrD } else { Arm::VstrD }, pair?),
        // The last register to be loaded can hold the address until then.
        (true, None)
            if loads
                && run.len() > 2
                && let Some((add, held)) = set.holding_plainly(Arm::Add, first.offset as u32) =>
        {
            return Some((
                SmallVec::from_buf([add.on(&[base.into(), held]).to(last.reg), multiple(Arm::Ldm, last.reg)]),
                run.len(),
            ));
        }
        (true, None) if set.is_thumb() => return any_two(),
        (true, None) => {
            let pair = pair.filter(|pair| {
                CLASSES[PAIR.0 as usize].starts.contains(pair.start()) && Reach::Half.holds(first.offset)
            })?;
            return doubleword(if loads { Arm::Ldrd } else { Arm::Strd }, pair);
        }
    };
    Some((SmallVec::from_elem(whole, 1), run.len()))
}

/// Code for all the gathered accesses, if it is shorter.
fn merge(set: InstructionSet, insts: &[Inst], mut gathered: Transfers) -> Option<Vec<Inst>> {
    let leader = &insts[gathered[0].index];
    gathered.sort_by_key(|each| each.offset);
    let (mut rest, mut code, mut last) = (&gathered[..], Vec::new(), SmallVec::new());
    if !(0..rest.len()).any(|start| merge_first(set, leader, &rest[start..]).is_some()) {
        return None;
    }
    while let [first, ..] = rest {
        let (mut part, count) = merge_first(set, leader, rest)
            .unwrap_or_else(|| (SmallVec::from_elem(insts[first.index].clone(), 1), 1));
        part.iter_mut().for_each(|inst| inst.location = insts[first.index].location);
        // What overwrites the base goes last.
        let written = part.iter().flat_map(Inst::defs).fold(RegSet::EMPTY, |all, reg| all.with(reg.units()));
        if written.contains(leader.reg(1).start()) {
            last = part
        } else {
            code.extend(part)
        }
        rest = &rest[count..];
    }
    code.extend(last);
    Some(code)
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let set = context.subtarget::<Subtarget>().set;
    let (module, function) = (context.module, &mut context.machine);
    let mut merged = Vec::new();
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        for index in 0..function[block].insts.len() {
            let insts = &function[block].insts;
            let Some(first) = as_transfer(function, insts, index) else { continue };
            let gathered = gather(module, function, insts, first);
            if gathered.len() > 1
                && let Some(code) = merge(set, insts, gathered.clone())
            {
                gathered.iter().for_each(|each| leave_gap(&mut function[block].insts[each.index]));
                merged.extend(code.into_iter().map(|inst| (index, inst)));
            }
        }
        if !merged.is_empty() {
            insert_all(&mut function[block].insts, &mut merged);
            function[block].insts.retain(|inst| !is_gap(inst));
        }
    }
    Ok(())
}
