//! After allocation, when it is known which registers coincide and which are dead: shorter instructions, reloads
//! folded into their users, and no compare whose flags are there already.

use xllc_backend::machine::{
    Constraint, Inst, MachineFunction, Opcode, Operand, PhysicalLiveness, Reg, Tour,
};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::instructions::families::Arithmetic;
use crate::instructions::{Address, Condition, Encoding, Form, Modifiers, Place, Properties, Size, X};
use crate::registers::{FLAGS, SP, Units, is_vector};

/// How many instructions may lie between two that are combined.
const WINDOW: usize = 4;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let liveness = context.analysis::<PhysicalLiveness<_>>();
    let function = &mut context.machine;
    let mut done = Vec::new();
    let mut tour = Tour::of_layout(function);
    while let Some(block) = tour.next(function) {
        let mut live = liveness.live_out(function, block);
        let mut insts = std::mem::take(&mut function[block].insts);
        // Whether all that read the flags want only what a result says of itself.
        let mut wants_result = true;
        // Or only the carry.
        let mut wants_carry = true;
        while let Some(mut inst) = insts.pop() {
            if X::of(&inst) == Some(X::JumpIf) {
                let condition = Condition::of_modifiers(inst.modifiers);
                wants_result &= condition.is_of_result();
                wants_carry &= condition.is_of_carry();
            } else if let Some(mut form) = may_change(&insts, &inst).then(|| Form::of(&inst)).flatten() {
                let row = form.x.row();
                if row.has(Properties::TESTS) {
                    wants_result &= form.condition().is_of_result();
                    wants_carry &= reads_only_carry(&form);
                } else if wants_result && takes_flags_from_result(&mut insts, &form)
                    || wants_carry && takes_carry_from_sum(&mut insts, &form)
                    || repeats_compare(&insts, &inst, &form)
                    || !form.result.is_some_and(|reg| live.contains(reg.start()))
                        && keeps_carry(&insts, &form)
                {
                    continue;
                }
                if form.x == X::SetIf && form.result.is_some_and(|reg| !live.contains(reg.start())) {
                    continue;
                }
                let old = form;
                if !live.contains(FLAGS) {
                    form = merge_copy(&mut insts, form).unwrap_or(form);
                    form = shorten(form).unwrap_or(form);
                }
                if wants_result || !live.contains(FLAGS) {
                    form = count_by_one(form).unwrap_or(form);
                }
                form = fold_reload(function, &mut insts, &inst, form, &live).unwrap_or(form);
                form = shorten_vex(form).unwrap_or(form);
                if form != old {
                    inst = form.replacing(&inst);
                }
            }
            if X::of(&inst).is_some_and(|x| x.row().has(Properties::SETS) && !x.row().has(Properties::TESTS))
            {
                (wants_result, wants_carry) = (true, true);
            }
            PhysicalLiveness::step_back(function.isa, &inst, &mut live);
            done.push(inst);
        }
        insts.extend(done.drain(..).rev());
        function[block].insts = insts;
    }
    Ok(())
}

/// Most instructions are not worth taking apart.
#[inline]
fn may_change(before: &[Inst], inst: &Inst) -> bool {
    let mut moves = before
        .iter()
        .rev()
        .take(WINDOW)
        .take_while(|each| matches!(each.opcode, Opcode::RELOAD | Opcode::COPY));
    let has_number = |wanted: &[i64]| {
        inst.operands.iter().filter_map(|each| each.imm()).any(|each| wanted.contains(&each))
    };
    X::with_encoding(inst).is_some_and(|(x, encoding)| {
        let has_rule = match x {
            X::Compare | X::CompareImm | X::Test | X::TestImm => true,
            X::AddImm => has_number(&[1, -1]),
            X::ShiftLeftImm => has_number(&[1, 2, 3]),
            X::MoveImm => has_number(&[0]),
            X::Lea => inst.uses().any(|read| read == inst.reg(0)),
            _ => x.row().has(Properties::TESTS),
        };
        has_rule || encoding != Encoding::Legacy || moves.any(|each| each.is(Opcode::RELOAD))
    })
}

/// A `lea` that adds to its own result as an `add`, and a move of zero as an `xor`.
fn shorten(form: Form) -> Option<Form> {
    let (result, size) = (form.result?, form.size());
    match (form.x, form.place) {
        (X::MoveImm, _) if form.immediate == Some(Operand::Imm(0)) => Some(Form::from(X::Zero).to(result)),
        (X::Lea, Place::Memory(address))
            if form.modifiers & Modifiers::OUTGOING == 0 && address.shift() == 0 =>
        {
            let (base, offset) = (address.base.reg()?, address.displacement.imm()?);
            match address.index {
                None if base == result => Some(X::AddImm.sized(size).to(result).imm(offset).on(result)),
                Some(index) if offset == 0 && (base == result || index == result) => {
                    Some(X::Add.sized(size).to(result).with(result).on(if base == result {
                        index
                    } else {
                        base
                    }))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// VEX's short prefix cannot name a high register in the place's field.
fn shorten_vex(form: Form) -> Option<Form> {
    let (kept, Place::Register(other)) = (form.register?, form.place) else { return None };
    let is_high = |reg: Reg| reg.start() & 8 != 0;
    let gains = form.encoding != Encoding::Legacy
        && form.x.row().has(Properties::COMMUTES)
        && is_high(other)
        && !is_high(kept);
    gains.then(|| form.with(other).on(kept))
}

/// Whether an addition only turns a byte back into the carry flag from which it was set, and that is still there.
fn keeps_carry(before: &[Inst], form: &Form) -> bool {
    if form.modifiers & Modifiers::FOR_CARRY == 0 {
        return false;
    }
    let is_between = |inst: &&Inst| ignores_flags(inst) && inst.defs().all(|def| Some(def) != form.result);
    let setter = before.iter().rev().take(2 * WINDOW).find(|inst| !is_between(inst)).and_then(Form::of);
    setter.is_some_and(|set| {
        set.x == X::SetIf && set.condition() == Condition::BELOW && set.result == form.result
    })
}

fn count_by_one(form: Form) -> Option<Form> {
    let x = match (form.x, form.immediate?) {
        (X::AddImm, Operand::Imm(1)) => X::Increment,
        (X::AddImm, Operand::Imm(-1)) => X::Decrement,
        _ => return None,
    };
    Some(Form { x, immediate: None, ..form })
}

/// A copy and a short left shift as one `lea`.
fn merge_copy(before: &mut Vec<Inst>, form: Form) -> Option<Form> {
    let shift = form.immediate?.imm().filter(|shift| form.x == X::ShiftLeftImm && (1..=3).contains(shift))?;
    let source = before
        .pop_if(|copy| {
            copy.is(Opcode::COPY)
                && Some(copy.reg(0)) == form.result
                && !is_vector(copy.reg(1))
                && copy.reg(1) != SP
        })?
        .reg(1);
    let address = match shift {
        1 => Address::based(source, 0).indexed(source, 0),
        _ => Address::based(Operand::Undef, 0).indexed(source, shift as u32),
    };
    Some(X::Lea.sized(form.size()).to(form.result?).on(address))
}

/// Whether an instruction neither reads nor writes the flags, as it stands.
fn ignores_flags(inst: &Inst) -> bool {
    match X::of(inst) {
        Some(x) => {
            !x.row().has(Properties::SETS | Properties::TESTS | Properties::CALL | Properties::EFFECTS)
        }
        None => matches!(inst.opcode, Opcode::COPY | Opcode::SPILL | Opcode::RELOAD),
    }
}

/// Whether `test r, r` is needless, because the arithmetic that made `r` sets the flags or can be made to.
fn takes_flags_from_result(before: &mut [Inst], test: &Form) -> bool {
    let Some(reg) = test.register.filter(|&reg| test.x == X::Test && test.place == reg.into()) else {
        return false;
    };
    let is_between = |inst: &Inst| ignores_flags(inst) && inst.defs().all(|def| def != reg);
    let Some(inst) = before.iter_mut().rev().take(WINDOW).find(|inst| !is_between(inst)) else {
        return false;
    };
    let Some(form) = Form::of(inst).filter(|form| form.result == Some(reg) && form.size() == test.size())
    else {
        return false;
    };
    if let Some(add) = shorten(form).filter(|_| form.x == X::Lea) {
        *inst = add.replacing(inst);
        return true;
    }
    let shifts = matches!(form.x, X::ShiftLeftImm | X::ShiftRightImm | X::ShiftSignedImm)
        && form.immediate != Some(Operand::Imm(0));
    shifts || Arithmetic::includes(form.x)
}

fn reads_only_carry(form: &Form) -> bool {
    match form.x {
        X::SetIf | X::MoveIf => form.condition().is_of_carry(),
        x => matches!(x, X::AddCarry | X::AddCarryImm | X::SubBorrow | X::SubBorrowImm),
    }
}

/// Whether a compare only asks if a sum is below one of its terms, which is the carry that the addition can leave.
fn takes_carry_from_sum(before: &mut [Inst], compare: &Form) -> bool {
    let (X::Compare, Some(sum), Place::Register(term)) = (compare.x, compare.register, compare.place) else {
        return false;
    };
    let is_between = |inst: &Inst| ignores_flags(inst) && inst.defs().all(|def| def != sum && def != term);
    let Some(back) = before.iter().rev().take(WINDOW).position(|inst| !is_between(inst)) else {
        return false;
    };
    let [earlier @ .., inst] = before.split_at_mut(before.len() - back).0 else { return false };
    let Some(add) = Form::of(inst).map(|form| shorten(form).unwrap_or(form)) else { return false };
    let is_copy = |copy: &Inst| copy.is(Opcode::COPY) && [copy.reg(0), copy.reg(1)] == [sum, term];
    let has_term = add.place == term.into() || earlier.last().is_some_and(is_copy);
    let is_sum = add.x == X::Add && add.result == Some(sum) && add.size() == compare.size() && sum != term;
    if is_sum && has_term && X::of(inst) == Some(X::Lea) {
        *inst = add.replacing(inst);
    }
    is_sum && has_term
}

/// Whether the same compare of registers was just made, as for two selects on one condition.
fn repeats_compare(before: &[Inst], inst: &Inst, form: &Form) -> bool {
    if !matches!(form.x, X::Compare | X::CompareImm | X::Test | X::TestImm)
        || matches!(form.place, Place::Memory(_))
    {
        return false;
    }
    let only_tests = |x: X| x.row().has(Properties::TESTS) && !x.row().has(Properties::SETS);
    let is_between = |each: &&Inst| {
        (ignores_flags(each) || X::of(each).is_some_and(only_tests))
            && each.defs().all(|def| inst.uses().all(|read| read != def))
    };
    before.iter().rev().take(2 * WINDOW).find(|each| !is_between(each)).and_then(Form::of) == Some(*form)
}

/// Reads a spill slot in place of the register that was just reloaded from it, if nothing else needs that.
fn fold_reload(
    function: &MachineFunction,
    before: &mut Vec<Inst>,
    inst: &Inst,
    mut form: Form,
    live: &Units,
) -> Option<Form> {
    let reloads = before
        .iter()
        .rev()
        .take(WINDOW)
        .take_while(|each| matches!(each.opcode, Opcode::RELOAD | Opcode::COPY))
        .count();
    if reloads == 0 {
        return None;
    }
    let reads = |reg: Reg| inst.uses().filter(|&each| each == reg).count();
    if let (X::Test, Some(reg)) = (form.x, form.register)
        && form.place == reg.into()
    {
        form = X::CompareImm.sized(form.size()).imm(0).on(reg);
    } else if let (X::Compare, Some(left), Place::Register(right)) = (form.x, form.register, form.place)
        && left != right
        && before.last().is_some_and(|last| last.reg(0) == left && !live.contains(left.start()))
    {
        form = X::CompareWith.sized(form.size()).with(right).on(left);
    } else if !matches!(form.place, Place::Register(reg) if reads(reg) == 1) {
        return None;
    }
    let (row, Place::Register(reg)) = (form.x.row(), form.place) else { return None };
    let is_fixed = inst
        .operands
        .iter()
        .any(|each| matches!(each, Operand::Use(read, Constraint::Fixed(_)) if *read == reg));
    if row.place.role != b'R'
        || !form.takes_memory()
        || is_fixed
        || live.contains(reg.start()) && form.result != Some(reg)
    {
        return None;
    }
    let at = (before.len() - reloads..before.len())
        .rev()
        .find(|&at| before[at].operands.iter().any(|each| each.reg() == Some(reg)))?;
    let Operand::Slot(slot, part) = before[at].operands[1] else { return None };
    let info = &function.frame.slots[slot];
    if info.align < form.memory_align()
        || form.memory_bytes(row.place).is_some_and(|bytes| bytes > info.size)
        || form.size() < Size::Word && form.result.is_some()
    {
        return None;
    }
    before.remove(at);
    Some(form.on(Address::in_slot(slot, part.into())))
}
