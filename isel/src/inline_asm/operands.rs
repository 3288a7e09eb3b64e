//! Turns the constraints of a call into the operands of a machine instruction.

use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, Inst, Opcode, Operand, Reg, Unit};
use xllc_ir::{Body, Op, Type, Value};

use super::constraints::{Entry, clobbers, entries, result_types};
use super::{AsmRegister, AsmSelector, Unmanaged};
use crate::select::Regs;

type Outcome<T> = std::result::Result<T, String>;

/// Where a result of the call is.
#[derive(Clone, Copy)]
enum Output {
    Register(Reg),
    /// An index among the unmanaged operands.
    Unmanaged(usize),
}

struct Operands<'t> {
    inst: Inst,
    entries: SmallVec<[Entry<'t>; 8]>,
    results: SmallVec<[(Entry<'t>, Output, Type); 4]>,
    unmanaged: Vec<Unmanaged<'t>>,
    /// The number of each of those.
    unmanaged_numbers: Vec<usize>,
}

fn mismatch() -> String {
    "the constraints do not match the call's operands".to_owned()
}

fn register<'a>(selector: &impl AsmSelector<'a>, entry: Entry, ty: Type) -> Outcome<AsmRegister> {
    let find = |code: &str| selector.asm_register(if matches!(code, "g" | "X") { "r" } else { code }, ty);
    entry.choices().find_map(find).ok_or_else(|| entry.misfit(ty))
}

pub(super) fn select<'a>(selector: &mut impl AsmSelector<'a>, call: Value) -> Outcome<()> {
    let (body, module) = (selector.body, selector.module);
    let constraints = &*body.as_inline_asm(body.operand(call, 0)).expect("inline assembly").constraints;
    let mut this = Operands {
        inst: Inst::new(Opcode::INLINE_ASM, &[]),
        entries: entries(constraints).collect(),
        results: SmallVec::new(),
        unmanaged: Vec::new(),
        unmanaged_numbers: Vec::new(),
    };
    let (mut types, mut arguments) =
        (result_types(module, body.ty(call), constraints).into_iter(), body.arguments(call));
    for entry in entries(constraints) {
        let operand = if entry.is_label {
            Operand::symbol(selector.machine.new_label(), 0)
        } else if entry.is_result() {
            this.output(selector, entry, types.next().ok_or_else(mismatch)?)?
        } else {
            this.argument(selector, entry, arguments.next().ok_or_else(mismatch)?)?
        };
        this.inst.operands.push(operand);
    }
    if arguments.next().is_some() {
        return Err(mismatch());
    }
    this.keep_inputs_from_early_outputs(selector);
    let clobbered: SmallVec<[&str; 8]> = clobbers(constraints).collect();
    for reg in clobbered.iter().filter_map(|name| selector.asm_clobber(name)).collect::<Regs>() {
        add_clobber(selector, &mut this.inst, reg);
    }
    if body.op(call) == Op::Invoke {
        // An unwinder gives back only the registers that calls keep.
        for unit in (selector.machine.allocatable - selector.machine.callee_saved).iter() {
            add_def(selector, &mut this.inst, unit);
        }
    }
    this.inst.operands.push(Operand::Assembly(call));
    let regs = this.emit(selector, &clobbered)?;
    if regs.len() != selector.context.lowering.parts(module, body.ty(call)).len() {
        return Err(mismatch());
    }
    selector.define_parts(call, &regs);
    Ok(())
}

impl<'t> Operands<'t> {
    /// Whether the entry is left to the target.
    fn add_unmanaged<'a>(
        &mut self,
        selector: &impl AsmSelector<'a>,
        entry: Entry<'t>,
        ty: Type,
        input: Option<Value>,
    ) -> bool {
        let is_tied = self.entries[self.inst.operands.len()].tied_to().is_some();
        let Some(code) = entry.choices().next().filter(|code| selector.is_asm_unmanaged(code)) else {
            return false;
        };
        self.unmanaged.push(Unmanaged { code, ty, input, is_tied, printed: Operand::Undef, result: None });
        self.unmanaged_numbers.push(self.inst.operands.len());
        true
    }

    fn output<'a>(
        &mut self,
        selector: &mut impl AsmSelector<'a>,
        entry: Entry<'t>,
        ty: Type,
    ) -> Outcome<Operand> {
        if self.add_unmanaged(selector, entry, ty, None) {
            self.results.push((entry, Output::Unmanaged(self.unmanaged.len() - 1), ty));
            return Ok(Operand::Undef);
        }
        let AsmRegister { class, fixed } = register(selector, entry, ty)?;
        let reg = selector.machine.new_reg(class);
        let free = if entry.is_early { Constraint::Early } else { Constraint::Any };
        self.results.push((entry, Output::Register(reg), ty));
        Ok(Operand::Def(reg, fixed.map_or(free, Constraint::Fixed)))
    }

    fn argument<'a>(
        &mut self,
        selector: &mut impl AsmSelector<'a>,
        entry: Entry<'t>,
        argument: Value,
    ) -> Outcome<Operand> {
        let (index, ty) = (self.inst.operands.len(), selector.body.ty(argument));
        let place = entry.tied_to().and_then(|output| self.entries.get(output).copied()).unwrap_or(entry);
        if entry.is_indirect {
            if !entry.admits_memory() {
                return Err(format!("the constraint `*{}` is not supported: use `*m`", entry.codes));
            }
            mark_as_memory(&mut self.inst, index)?;
            return if ty.is_ptr() { Ok(selector.asm_memory(argument)) } else { Err(mismatch()) };
        } else if self.add_unmanaged(selector, place, ty, Some(argument)) {
            return Ok(Operand::Undef);
        } else if let Some(output) = entry.tied_to() {
            return self.tied(selector, entry, argument, output);
        }
        match input(selector, entry, argument) {
            Err(misfit) if entry.admits_memory() => {
                mark_as_memory(&mut self.inst, index)?;
                Ok(selector.asm_input_in_memory(argument).ok_or(misfit)?.into())
            }
            outcome => outcome,
        }
    }

    fn tied<'a>(
        &mut self,
        selector: &mut impl AsmSelector<'a>,
        entry: Entry,
        argument: Value,
        output: usize,
    ) -> Outcome<Operand> {
        let (index, ty) = (self.inst.operands.len(), selector.body.ty(argument));
        let Some(Operand::Def(reg, constraint)) = self.inst.operands.get_mut(output) else {
            return Err(format!("operand {index} is tied to {output}, which is no register output"));
        };
        let (class, parts) = (selector.machine.class_of(*reg), selector.parts_of(argument));
        let mut input = selector.asm_input(ty, &parts, class).ok_or_else(|| entry.misfit(ty))?;
        if self.entries[output].is_early && !selector.machine.allocatable.is_empty() {
            // Another input may have the same value, and must not share its register.
            input = selector.pinned(input, class);
        }
        if let Constraint::Fixed(_) = constraint {
            return Ok(Operand::Use(input, *constraint));
        }
        *constraint = Constraint::Tied(
            u16::try_from(index).map_err(|_| "a tied operand must be among the first 65,536")?,
        );
        Ok(input.into())
    }

    fn keep_inputs_from_early_outputs<'a>(&mut self, selector: &mut impl AsmSelector<'a>) {
        for index in (0..self.entries.len()).filter(|&index| self.entries[index].is_early) {
            if let Operand::Def(reg, Constraint::Fixed(first)) = self.inst.operands[index] {
                Reg::physical(first, reg.width())
                    .units()
                    .for_each(|unit| keep_inputs_from(selector, &mut self.inst, unit));
            }
        }
    }

    /// Returns the legal parts of the results.
    fn emit<'a>(mut self, selector: &mut impl AsmSelector<'a>, clobbered: &[&str]) -> Outcome<Regs> {
        let misfit = |all: &[Unmanaged]| {
            let codes: Vec<&str> = all.iter().map(|each| each.code).collect();
            format!("the operands with the constraints `{}` cannot be placed", codes.join(","))
        };
        if !self.unmanaged.is_empty() {
            selector.before_asm(&mut self.unmanaged).ok_or_else(|| misfit(&self.unmanaged))?;
        }
        for (&number, operand) in self.unmanaged_numbers.iter().zip(&self.unmanaged) {
            self.inst.operands[number] = operand.printed;
        }
        selector.push(self.inst);
        if !self.unmanaged.is_empty() {
            selector.after_asm(&mut self.unmanaged, clobbered).ok_or_else(|| misfit(&self.unmanaged))?;
        }
        let mut regs = Regs::new();
        for (entry, output, ty) in self.results {
            let reg = match output {
                Output::Register(reg) => reg,
                Output::Unmanaged(index) => self.unmanaged[index].result.ok_or_else(|| entry.misfit(ty))?,
            };
            let parts = selector.context.lowering.parts(selector.module, ty);
            regs.extend(selector.asm_output(reg, &parts).ok_or_else(|| entry.misfit(ty))?);
        }
        Ok(regs)
    }
}

fn mark_as_memory(inst: &mut Inst, operand: usize) -> Outcome<()> {
    inst.modifiers |= 1u32.checked_shl(operand as u32).ok_or("memory must be among the first 32 operands")?;
    Ok(())
}

fn input<'a>(selector: &mut impl AsmSelector<'a>, entry: Entry, argument: Value) -> Outcome<Operand> {
    let (body, parts) = (selector.body, selector.parts_of(argument));
    let ty = body.ty(argument);
    let admits = |codes: &[&str]| entry.choices().any(|code| codes.contains(&code));
    if let Some(value) = constant(body, &parts, ty)
        && (admits(&["i", "n", "X", "g"])
            || entry.choices().any(|code| selector.is_asm_immediate(code, value)))
    {
        return Ok(value.into());
    }
    if admits(&["i", "s", "X", "Ws"])
        && let Some((symbol, offset)) = selector.symbol_of(argument)
    {
        return Ok(Operand::symbol(symbol, i32::try_from(offset).map_err(|_| entry.misfit(ty))?));
    }
    let AsmRegister { class, fixed } = register(selector, entry, ty)?;
    let reg = selector.asm_input(ty, &parts, class).ok_or_else(|| entry.misfit(ty))?;
    Ok(Operand::Use(reg, fixed.map_or(Constraint::Any, Constraint::Fixed)))
}

/// The value of a scalar of at most 64 bits whose legal parts are all constants.
fn constant(body: &Body, parts: &[Value], ty: Type) -> Option<i64> {
    if ty.is_ptr() || ty == Type::I1 {
        return body.as_bits(parts[0]).map(|bits| bits as i64);
    } else if !(ty.is_int() || ty.is_float()) || ty.bits() > 64 {
        return None;
    }
    let join =
        |high: u64, &part: &Value| Some(high.unbounded_shl(body.ty(part).bits()) | body.as_bits(part)?);
    parts.iter().rev().try_fold(0, join).map(|bits| xllc_ir::sign_extend(bits, ty.bits()))
}

/// An allocatable register is clobbered through a def that nothing uses.
fn add_clobber<'a>(selector: &mut impl AsmSelector<'a>, inst: &mut Inst, reg: Reg) {
    for unit in reg.units() {
        if selector.machine.allocatable.contains(unit) {
            add_def(selector, inst, unit);
            keep_inputs_from(selector, inst, unit);
        } else {
            inst.operands.push(Operand::def(Reg::physical(unit, 1)));
        }
    }
}

fn add_def<'a>(selector: &mut impl AsmSelector<'a>, inst: &mut Inst, unit: Unit) {
    let is_taken = |operand: &Operand| match *operand {
        Operand::Def(reg, Constraint::Fixed(first)) => {
            Reg::physical(first, reg.width()).units().contains(&unit)
        }
        _ => false,
    };
    if !inst.operands.iter().any(is_taken) {
        let class = selector.machine.class_of(Reg::physical(unit, 1));
        inst.operands.push(Operand::Def(selector.machine.new_reg(class), Constraint::Fixed(unit)));
    }
}

/// By a use of nothing, unless an input asks for that very unit.
fn keep_inputs_from<'a>(selector: &mut impl AsmSelector<'a>, inst: &mut Inst, unit: Unit) {
    let is_input = |operand: &Operand| match *operand {
        Operand::Use(reg, Constraint::Fixed(first)) => {
            Reg::physical(first, reg.width()).units().contains(&unit)
        }
        _ => false,
    };
    if !inst.operands.iter().any(is_input) {
        let class = selector.machine.class_of(Reg::physical(unit, 1));
        let filler = selector.emit_def(Opcode::UNDEF, class, &[]);
        inst.operands.push(Operand::Use(filler, Constraint::Fixed(unit)));
    }
}
