//! Inline assembly: its constraints as the operands of an [`Opcode::INLINE_ASM`], and its text with those filled in.
//!
//! The instruction has one operand for each constraint that is not a clobber, in order, so `$n` is operand `n`.
//! Defs of the clobbered registers follow. Bit `n` of its modifiers says that operand `n` is the address of memory.

use smallvec::SmallVec;
use xllc_backend::lowering::Part;
use xllc_backend::machine::{Class, Constraint, Inst, Opcode, Operand, Reg, Unit};
use xllc_ir::{Body, Result, Type, Value};
use xllc_mc::Text;

use crate::select::{Regs, Selector};

/// The register that a constraint asks for.
#[derive(Clone, Copy, Debug)]
pub struct AsmRegister {
    pub class: Class,
    /// Its first unit, if the constraint names it.
    pub fixed: Option<Unit>,
}

/// What a target adds to its selector to have inline assembly.
pub trait AsmSelector<'a>: Selector<'a> {
    /// The register for a value of `ty` that `code` stands for: a letter, or a name in braces such as `{r0}`.
    fn asm_register(&self, code: &str, ty: Type) -> Option<AsmRegister>;

    /// The physical register of a clobber's name, which has no braces. Other names are ignored, as in LLVM.
    fn asm_clobber(&self, _name: &str) -> Option<Reg> {
        None
    }

    /// Whether `code` admits this constant. The shared `i`, `n` and `X` are not asked about.
    fn is_asm_immediate(&self, _code: &str, _value: i64) -> bool {
        false
    }

    /// Stores an input that has the constraint `m`, and returns its address; `None` if it cannot.
    fn asm_input_in_memory(&mut self, _value: Value) -> Option<Reg> {
        None
    }

    /// Puts the legal parts of an input into one register; `None` if they do not fit.
    fn asm_input(&mut self, _whole: Type, parts: &[Value], class: Class) -> Option<Reg> {
        let regs: Regs = parts.iter().map(|&part| self.reg(part)).collect();
        let (isa, info) = (self.machine.isa, self.machine.isa.class(class));
        if regs.iter().map(|reg| u32::from(reg.width())).sum::<u32>() != info.width.into() {
            return None;
        } else if let [only] = regs[..] {
            return Some(self.in_class(only, class));
        }
        let in_bank = |reg: &Reg| Some(self.in_class(*reg, isa.class_for(info.bank, reg.width())?));
        let regs: Regs = regs.iter().map(in_bank).collect::<Option<_>>()?;
        Some(self.collect(class, &regs))
    }

    /// Takes an output's register apart into its legal parts; `None` if they do not fit.
    fn asm_output(&mut self, reg: Reg, parts: &[Part]) -> Option<Regs> {
        let count = u8::try_from(parts.len()).ok().filter(|&count| reg.width().is_multiple_of(count))?;
        if count == 1 {
            return Some(smallvec::smallvec![reg]);
        }
        let class = self.machine.isa.class_for(self.machine.bank_of(reg)?, reg.width() / count)?;
        Some(self.split(reg, class))
    }

    /// Selects a call whose callee is inline assembly.
    fn select_inline_asm(&mut self, call: Value) -> Result<()> {
        select(self, call).map_err(|fault| self.body.error(call, format!("in inline assembly, {fault}")))
    }
}

/// One entry of a constraint string.
#[derive(Clone, Copy)]
struct Entry<'t> {
    is_output: bool,
    is_early: bool,
    /// The call passes the address of the value.
    is_indirect: bool,
    codes: &'t str,
}

impl<'t> Entry<'t> {
    fn parse(text: &'t str) -> Self {
        let codes = text.trim_start_matches(['=', '&', '*', '%']);
        let has = |mark: char| text[..text.len() - codes.len()].contains(mark);
        Self { is_output: has('='), is_early: has('&'), is_indirect: has('*'), codes }
    }

    /// The choices that it leaves: letters, `^xy`, or names in braces.
    fn choices(self) -> impl Iterator<Item = &'t str> {
        let mut rest = self.codes.split('|').next().unwrap_or_default();
        std::iter::from_fn(move || {
            let length = match rest.chars().next()? {
                '{' => rest.find('}')? + 1,
                '^' => 3,
                letter => letter.len_utf8(),
            };
            let code;
            (code, rest) = rest.split_at_checked(length)?;
            Some(code.trim_start_matches('^'))
        })
    }

    fn admits_memory(self) -> bool {
        self.choices().any(|code| matches!(code, "m" | "o" | "V" | "Q" | "g" | "X"))
    }

    fn register<'a>(self, selector: &impl AsmSelector<'a>, ty: Type) -> Outcome<AsmRegister> {
        let code = |code: &'t str| if matches!(code, "g" | "X") { "r" } else { code };
        self.choices().find_map(|each| selector.asm_register(code(each), ty)).ok_or_else(|| self.misfit(ty))
    }

    #[cold]
    fn misfit(self, ty: Type) -> String {
        format!("the constraint `{}` does not take this operand of type `{ty}`", self.codes)
    }
}

type Outcome<T> = std::result::Result<T, String>;

fn select<'a>(selector: &mut impl AsmSelector<'a>, call: Value) -> Outcome<()> {
    let (body, module) = (selector.body, selector.module);
    let asm = body.as_inline_asm(body.operand(call, 0)).expect("inline assembly");
    let all = asm.constraints.split(',').filter(|each| !each.is_empty());
    let entries = all.clone().filter(|each| !each.starts_with('~')).map(Entry::parse);
    let result_count = entries.clone().filter(|each| each.is_output && !each.is_indirect).count();
    let result_type = |index: usize| match result_count {
        1 => Some(body.ty(call)).filter(|ty| !ty.is_void()),
        _ => module.types.as_struct(body.ty(call))?.fields.get(index).copied(),
    };
    let mismatch = || "the constraints do not match the call's operands".to_owned();
    let (mut inst, mut arguments) = (Inst::new(Opcode::INLINE_ASM, &[]), body.arguments(call));
    let mut results: SmallVec<[(Entry, Reg, Type); 4]> = SmallVec::new();
    for (index, entry) in entries.enumerate() {
        if entry.is_output && !entry.is_indirect {
            let ty = result_type(results.len()).ok_or_else(mismatch)?;
            let AsmRegister { class, fixed } = entry.register(selector, ty)?;
            let reg = selector.machine.new_reg(class);
            let free = if entry.is_early { Constraint::Early } else { Constraint::Any };
            inst.operands.push(Operand::Def(reg, fixed.map_or(free, Constraint::Fixed)));
            results.push((entry, reg, ty));
            continue;
        }
        let argument = arguments.next().ok_or_else(mismatch)?;
        let operand = if entry.is_indirect {
            if !entry.admits_memory() {
                return Err(format!("the constraint `*{}` is not supported: use `*m`", entry.codes));
            }
            mark_as_memory(&mut inst, index)?;
            if body.ty(argument).is_ptr() { selector.reg(argument).into() } else { return Err(mismatch()) }
        } else if let Ok(output) = entry.codes.parse::<usize>() {
            let Some(Operand::Def(reg, constraint)) = inst.operands.get_mut(output) else {
                return Err(format!("operand {index} is tied to {output}, which is no register output"));
            };
            let (class, parts) = (selector.machine.class_of(*reg), selector.parts_of(argument));
            let input = selector
                .asm_input(body.ty(argument), &parts, class)
                .ok_or_else(|| entry.misfit(body.ty(argument)))?;
            if !matches!(constraint, Constraint::Fixed(_)) {
                *constraint = Constraint::Tied(
                    u16::try_from(index).map_err(|_| "a tied operand must be among the first 65,536")?,
                );
            }
            Operand::Use(
                input,
                if let Constraint::Fixed(_) = constraint { *constraint } else { Constraint::Any },
            )
        } else {
            match input(selector, entry, argument) {
                Err(misfit) if entry.admits_memory() => {
                    mark_as_memory(&mut inst, index)?;
                    selector.asm_input_in_memory(argument).ok_or(misfit)?.into()
                }
                outcome => outcome?,
            }
        };
        inst.operands.push(operand);
    }
    if arguments.next().is_some() || result_count == 0 && !body.ty(call).is_void() {
        return Err(mismatch());
    }
    let names = all.filter_map(|each| each.strip_prefix("~{")?.strip_suffix('}'));
    for name in names {
        if let Some(reg) = selector.asm_clobber(name) {
            add_clobber(selector, &mut inst, reg);
        }
    }
    inst.operands.push(Operand::Assembly(call));
    selector.push(inst);
    let mut regs = Regs::new();
    for (entry, reg, ty) in results {
        let parts = selector.context.lowering.parts(module, ty);
        regs.extend(selector.asm_output(reg, &parts).ok_or_else(|| entry.misfit(ty))?);
    }
    if regs.len() != selector.context.lowering.parts(module, body.ty(call)).len() {
        return Err(mismatch());
    }
    selector.define_parts(call, &regs);
    Ok(())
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
    if admits(&["i", "s", "X"])
        && let Some((symbol, offset)) = selector.symbol_of(argument)
    {
        return Ok(Operand::symbol(symbol, i32::try_from(offset).map_err(|_| entry.misfit(ty))?));
    }
    let AsmRegister { class, fixed } = entry.register(selector, ty)?;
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

/// An allocatable register is clobbered through a def that nothing uses. A use of nothing keeps the inputs out of it.
fn add_clobber<'a>(selector: &mut impl AsmSelector<'a>, inst: &mut Inst, reg: Reg) {
    for unit in reg.units() {
        let is_taken = |operand: &Operand| matches!(*operand, Operand::Def(def, Constraint::Fixed(first)) if (first..first + Unit::from(def.width())).contains(&unit));
        let single = Reg::physical(unit, 1);
        if !selector.machine.allocatable.contains(unit) {
            inst.operands.push(Operand::def(single));
        } else if !inst.operands.iter().any(is_taken) {
            let class = selector.machine.class_of(single);
            inst.operands.push(Operand::Def(selector.machine.new_reg(class), Constraint::Fixed(unit)));
            let is_input = |operand: &Operand| matches!(*operand, Operand::Use(reg, Constraint::Fixed(first)) if (first..first + Unit::from(reg.width())).contains(&unit));
            if !inst.operands.iter().any(is_input) {
                let filler = selector.emit_def(Opcode::UNDEF, class, &[]);
                inst.operands.push(Operand::Use(filler, Constraint::Fixed(unit)));
            }
        }
    }
}

/// A `$n` or `${n:modifier}` in the text.
#[derive(Clone, Copy, Debug)]
pub struct AsmOperand<'t> {
    pub operand: Operand,
    pub is_memory: bool,
    /// Empty for none.
    pub modifier: &'t str,
}

/// Writes the text of an [`Opcode::INLINE_ASM`]. `print` writes an operand, or says that it cannot; the
/// modifiers `c` and `n` of a number never reach it. `unique` differs between any two such instructions of a module.
pub fn write_inline_asm(
    out: &mut Text,
    body: &Body,
    inst: &Inst,
    unique: u64,
    mut print: impl FnMut(&mut Text, AsmOperand) -> bool,
) -> Result<()> {
    let call = inst.assembly_call();
    let mut rest: &[u8] = &body.as_inline_asm(body.operand(call, 0)).expect("inline assembly").text;
    // Of the dialects in `$(first$|second$)`, the first is taken.
    let mut skipping = false;
    loop {
        let plain = rest.iter().position(|&byte| byte == b'$').unwrap_or(rest.len());
        out.raw(if skipping { &[] } else { &rest[..plain] });
        let Some(after) = rest.get(plain + 1..) else { return Ok(()) };
        let length = match after {
            [b'{', ..] => after.iter().position(|&byte| byte == b'}').map_or(after.len(), |end| end + 1),
            [b'0'..=b'9', ..] => after.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            _ => after.len().min(1),
        };
        let reference = std::str::from_utf8(&after[..length]).unwrap_or_default();
        rest = &after[length..];
        let inner =
            reference.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(reference);
        let (number, modifier) = inner.split_once(':').unwrap_or((inner, ""));
        let index = number.parse::<usize>().ok().filter(|&index| {
            inst.operands.get(index).is_some_and(|each| !matches!(each, Operand::Assembly(_)))
        });
        match (inner, index.map(|index| (index, inst.operands[index])), modifier) {
            ("(" | "|" | ")", ..) => skipping = inner == "|",
            _ if skipping => {}
            ("$", ..) => _ = out.byte(b'$'),
            (":uid", ..) => _ = out.uint(unique),
            (":comment", ..) => _ = out.str("//"),
            (":private", ..) => _ = out.str(".L"),
            (_, Some((_, Operand::Imm(value))), "c") => _ = out.int(value),
            (_, Some((_, Operand::Imm(value))), "n") => _ = out.int(value.wrapping_neg()),
            (_, Some((index, operand)), _)
                if print(
                    out,
                    AsmOperand {
                        operand,
                        is_memory: index < 32 && inst.modifiers >> index & 1 != 0,
                        modifier,
                    },
                ) => {}
            _ => {
                let message =
                    format!("in inline assembly, `${reference}` names no operand that can be written so");
                return Err(body.error(call, message));
            }
        }
    }
}
