//! x86-64's part of inline assembly: its constraints, and operands in the flags and on the x87 stack.

use smallvec::SmallVec;
use xllc_backend::machine::{Operand, Reg, Unit};
use xllc_ir::{Type, Value};
use xllc_isel::cpu::{CpuSelector, store_in_frame};
use xllc_isel::inline_asm::{AsmRegister, AsmSelector, Unmanaged};
use xllc_isel::select::Selector;

use super::X86Selector;
use super::address::is_displacement;
use crate::instructions::{Condition, Form, X};
use crate::registers::{GPR, RAX, RBX, RCX, RDI, RDX, RSI, SP, ST0, XMM, YMM, is_vector, named};

const STACK_DEPTH: usize = 8;

/// What an operand that the allocator does not manage is.
#[derive(Clone, Copy, PartialEq)]
enum Home {
    Flags(Condition),
    /// On the x87 stack, at this depth or at any.
    Stack(Option<usize>),
    StackPointer,
}

fn stack_depth(name: &str) -> Option<usize> {
    let number = if name == "st" { "0" } else { name.strip_prefix("st(")?.strip_suffix(')')? };
    number.parse().ok().filter(|&depth| depth < STACK_DEPTH)
}

fn home_of(code: &str) -> Option<Home> {
    let name = code.strip_prefix('{').and_then(|name| name.strip_suffix('}'));
    Some(match (code, name) {
        ("f", _) => Home::Stack(None),
        ("t", _) => Home::Stack(Some(0)),
        ("u", _) => Home::Stack(Some(1)),
        (_, Some(name)) if let Some(test) = name.strip_prefix("@cc") => {
            Home::Flags(Condition::named(test.as_bytes())?)
        }
        (_, Some(name)) if named(name) == Some(SP) => Home::StackPointer,
        _ => Home::Stack(Some(stack_depth(name?)?)),
    })
}

/// The inputs or the outputs on the x87 stack, from its top down. `None` if they leave a gap, or are no floats.
fn stack_order(operands: &[Unmanaged], of_inputs: bool) -> Option<SmallVec<[usize; STACK_DEPTH]>> {
    let depth = |index: usize| match home_of(operands[index].code) {
        Some(Home::Stack(depth)) if operands[index].input.is_some() == of_inputs => Some((index, depth)),
        _ => None,
    };
    let all: SmallVec<[(usize, Option<usize>); STACK_DEPTH]> =
        (0..operands.len()).filter_map(depth).collect();
    let mut free = all.iter().filter(|each| each.1.is_none());
    let at = |depth: usize| {
        all.iter().find(|each| each.1 == Some(depth)).or_else(|| free.next()).map(|each| each.0)
    };
    let is_float = |each: &(usize, _)| matches!(operands[each.0].ty, Type::F32 | Type::F64 | Type::F80);
    (all.len() <= STACK_DEPTH && all.iter().all(is_float)).then(|| (0..all.len()).map(at).collect())?
}

impl<'a> AsmSelector<'a> for X86Selector<'a> {
    fn asm_register(&self, code: &str, ty: Type) -> Option<AsmRegister> {
        let bytes = self.module.store_size(ty);
        let vector = if bytes > 16 { YMM } else { XMM };
        let (class, fixed) = match code {
            "r" | "q" | "l" | "p" | "jr" | "jR" => (GPR, None),
            "x" | "v" | "Yi" | "Yt" | "Y2" => (vector, None),
            "Yz" => (vector, named("xmm0").map(Reg::start)),
            "a" | "b" | "c" | "d" | "S" | "D" => {
                (GPR, Some([RAX, RBX, RCX, RDX, RSI, RDI]["abcdSD".find(code)?]))
            }
            _ => {
                let reg = named(&code.strip_prefix('{')?.strip_suffix('}')?.to_ascii_lowercase())?;
                (if is_vector(reg) { vector } else { GPR }, Some(reg.start()))
            }
        };
        let is_free = fixed.is_none_or(|unit| self.machine.allocatable.contains(unit));
        let fits = match class {
            GPR => bytes <= 8 && !ty.is_vector(),
            XMM => ty != Type::F80 && self.subtarget.has_vectors(),
            _ => bytes == 32 && self.subtarget.has_avx(),
        };
        (is_free && fits).then_some(AsmRegister { class, fixed })
    }

    fn asm_input_in_memory(&mut self, value: Value) -> Option<Reg> {
        store_in_frame(self, value)
    }

    /// A slot or a symbol takes no register, of which text with many operands has none to spare.
    fn asm_memory(&mut self, pointer: Value) -> Operand {
        let (base, offset) = self.split_offset(pointer);
        if let Some(slot) = self.slot_of(base).filter(|_| is_displacement(offset)) {
            return Operand::Slot(slot, offset as i32);
        }
        let symbol = self.body.is_constant(base).then(|| self.symbol_of(base)).flatten();
        let near = symbol.and_then(|(symbol, start)| self.near_symbol(symbol, start.wrapping_add(offset)));
        near.unwrap_or_else(|| self.reg(pointer).into())
    }

    fn asm_clobber(&self, name: &str) -> Option<Reg> {
        named(&name.to_ascii_lowercase())
    }

    fn is_asm_immediate(&self, code: &str, value: i64) -> bool {
        match code {
            "I" => (0..32).contains(&value),
            "J" => (0..64).contains(&value),
            "K" => i8::try_from(value).is_ok(),
            "L" => matches!(value, 0xff | 0xffff | 0xffff_ffff),
            "M" => (0..4).contains(&value),
            "N" => u8::try_from(value).is_ok(),
            "O" => (0..128).contains(&value),
            "e" => i32::try_from(value).is_ok(),
            "Z" => u32::try_from(value).is_ok(),
            _ => false,
        }
    }

    fn is_asm_unmanaged(&self, code: &str) -> bool {
        home_of(code).is_some()
    }

    fn before_asm(&mut self, operands: &mut [Unmanaged]) -> Option<()> {
        let inputs = stack_order(operands, true)?;
        for order in [&inputs, &stack_order(operands, false)?] {
            for (depth, &index) in order.iter().enumerate() {
                operands[index].printed = Reg::physical(ST0 + depth as Unit, 1).into();
            }
        }
        for operand in operands.iter_mut().filter(|each| home_of(each.code) == Some(Home::StackPointer)) {
            operand.printed = SP.into();
        }
        for operand in inputs.iter().rev().map(|&index| operands[index]) {
            let reg = self.reg(operand.input?);
            self.push_reg(reg, operand.ty);
        }
        Some(())
    }

    /// The text pops the inputs that it overwrites or clobbers, and then pushes its outputs.
    fn after_asm(&mut self, operands: &mut [Unmanaged], clobbers: &[&str]) -> Option<()> {
        for operand in operands.iter_mut().filter(|each| each.input.is_none()) {
            operand.result = match home_of(operand.code)? {
                Home::Flags(condition) => {
                    let byte = operand.ty.is_int().then(|| self.put(Form::from(X::SetIf).when(condition)))?;
                    Some(self.put(X::ZeroExtendByte.on(byte)))
                }
                Home::StackPointer => Some(self.read_reserved(SP)),
                Home::Stack(_) => None,
            };
        }
        let (inputs, outputs) = (stack_order(operands, true)?, stack_order(operands, false)?);
        for &index in &outputs {
            let result = self.machine.new_reg(XMM);
            self.pop_to(result, operands[index].ty);
            operands[index].result = Some(result);
        }
        for (depth, &index) in inputs.iter().enumerate() {
            let is_named =
                operands[index].is_tied || home_of(operands[index].code) != Some(Home::Stack(None));
            let is_clobbered = clobbers.iter().any(|name| stack_depth(name) == Some(depth));
            if !(is_named && (depth < outputs.len() || is_clobbered)) {
                self.drop_top();
            }
        }
        Some(())
    }
}
