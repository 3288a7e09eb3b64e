//! Instruction selection. A packet ends wherever one instruction needs another's result, so the patterns
//! favour whatever shortens a chain: accumulating forms, compound operations and rich addresses.

mod assembly;
mod compare;
mod control;
mod custom;
mod float;
mod integer;
mod intrinsics;
mod logic;
mod macros;
mod memory;
mod stack;
mod symbols;
mod vector;
mod vector_constants;
mod vector_memory;
mod wide;

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashSet;
use xllc_backend::machine::{Class, Object, Opcode, Operand, Reg, Slot};
use xllc_backend::operands;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Intrinsic, Op, Result, Type, Value};
use xllc_isel::call::CallLowering;
use xllc_isel::cpu::CpuSelector;
use xllc_isel::select::{Selection, Selector};

pub use vector::choose_vector;

use crate::hvx;
use crate::instructions::{Hex, ISA};
use crate::machine::Subtarget;
use crate::passes::LaneBuffers;
use crate::processors::RESERVED_R19;
use crate::registers::{
    ALLOCATABLE, CALLEE_SAVED, HVX_UNITS, MASK, MASKS, PAIR, PREDICATE, PREDICATES, VECTOR, VECTOR_BYTES,
    VECTOR_PAIR, WORD,
};

pub struct HexagonSelector<'a> {
    selection: Selection<'a>,
    pub subtarget: Subtarget,
    /// Where the unnamed register arguments are saved, once `va_start` has asked.
    pub register_area: Option<Slot>,
}

impl<'a> Deref for HexagonSelector<'a> {
    type Target = Selection<'a>;

    #[inline]
    fn deref(&self) -> &Selection<'a> {
        &self.selection
    }
}

impl DerefMut for HexagonSelector<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.selection
    }
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let subtarget: Subtarget = *context.subtarget();
    let LaneBuffers(buffers) = context.products.take_if_made().unwrap_or_default();
    let mut selection = Selection::new(context, &ISA);
    let buffers: FxHashSet<Slot> = buffers.into_iter().filter_map(|each| selection.slot_of(each)).collect();
    let may_hold_vector = |ty: Type| ty.is_vector() || ty.is_compound();
    let has_vectors =
        subtarget.has_hvx() && context.body.ops().any(|(value, _)| may_hold_vector(context.body.ty(value)));
    let function = &mut selection.machine;
    (function.allocatable, function.callee_saved) = (ALLOCATABLE, CALLEE_SAVED);
    if subtarget.has(RESERVED_R19) {
        // Registers are saved in pairs, and restoring r18 would undo a write of r19.
        let is_written = context.module.declares(Intrinsic::WriteRegister);
        function.allocatable.remove(if is_written { 18..20 } else { 19..20 });
    }
    if has_vectors {
        function.allocatable |= HVX_UNITS;
        // A spill of a vector would realign the stack, which must be known before any of it grows.
        if function.frame.has_dynamic_allocas {
            function.frame.call_align = Some(VECTOR_BYTES.into());
        }
    }
    let mut function = HexagonSelector { selection, subtarget, register_area: None }.run_with_frame()?;
    for memory in function.memory.values_mut().filter(|_| !buffers.is_empty()) {
        if let Object::Local(slot) = memory.object
            && buffers.contains(&slot)
        {
            memory.object = Object::Spill(slot);
        }
    }
    context.machine = function;
    Ok(())
}

pub fn class_of_type(ty: Type) -> Class {
    match ty {
        Type::I1 => PREDICATE,
        Type::I64 | Type::F64 => PAIR,
        _ if !ty.is_vector() => WORD,
        hvx::PAIR => VECTOR_PAIR,
        _ if hvx::is_mask(ty) => MASK,
        _ => VECTOR,
    }
}

impl<'a> Selector<'a> for HexagonSelector<'a> {
    #[inline]
    fn class_of(&self, value: Value) -> Class {
        class_of_type(self.body.ty(value))
    }

    fn materialize(&mut self, value: Value) -> Reg {
        if let Some(slot) = self.slot_of(value) {
            return self.emit(Hex::SlotAddress, &[Operand::Slot(slot, 0), 0.into()]);
        }
        if let Some((symbol, offset)) = self.symbol_of(value) {
            return self.symbol_address(symbol, offset);
        }
        if self.body.ty(value).is_vector() {
            return self.vector_constant(value);
        }
        let bits = self.body.as_bits(value).unwrap_or(0);
        match self.class_of(value) {
            PREDICATE => self.emit(if bits == 0 { Hex::PredicateFalse } else { Hex::PredicateTrue }, &[]),
            PAIR => self.emit(Hex::PairConstant, &operands![bits as i64 >> 32, i64::from(bits as i32)]),
            _ => self.word(bits as i64),
        }
    }

    /// Predicates hold all ones or all zeros; a word holds a truth in its low bit, and a vector one in that of each byte.
    fn convert(&mut self, reg: Reg, class: Class) -> Reg {
        match (self.machine.bank_of(reg) == Some(PREDICATES), class == PREDICATE) {
            (true, false) => self.emit(Hex::MuxImmImm, &operands![reg, 1, 0]),
            (false, true) => self.emit(Hex::TestBitImm, &operands![reg, 0]),
            _ if class == MASK => {
                let low_bits = self.word(hvx::BYTE_ONES);
                self.emit(Hex::V6_vandvrt, &operands![reg, low_bits])
            }
            _ if self.machine.bank_of(reg) == Some(MASKS) => {
                let ones = self.word(-1);
                self.emit(Hex::V6_vandqrt, &operands![reg, ones])
            }
            _ => self.emit_def(Opcode::COPY, class, &[reg.into()]),
        }
    }

    fn select_parameters(&mut self) -> Result<()> {
        self.start_function();
        Ok(())
    }

    fn select(&mut self, value: Value) -> Result<Option<Reg>> {
        let (op, ty) = (self.body.op(value), self.body.ty(value));
        let reg = match op {
            Op::Load if ty.is_vector() => Some(self.load_vector(value)),
            Op::Load => Some(self.select_load(value)),
            Op::Store if self.body.ty(self.body.operand(value, 1)).is_vector() => {
                self.store_vector(value);
                return Ok(None);
            }
            Op::Store => return Ok(self.select_store(value)),
            Op::Ret => return self.lower_return(value).map(|()| None),
            Op::Call | Op::Invoke | Op::Alloca | Op::LandingPad => return self.select_call_or_stack(value),
            Op::Custom => return self.select_custom(value),
            Op::Fence => {
                self.emit_void(Hex::Barrier, &[]);
                return Ok(None);
            }
            _ if op.is_terminator() => return self.select_terminator(value).map(|()| None),
            _ if ty.is_vector() => Some(self.select_vector(value)?),
            Op::ExtractElement => {
                let [vector, lane] = self.body.args(value);
                let (vector, byte) =
                    (self.reg(vector), self.word(4 * self.body.as_signed(lane).unwrap_or(0)));
                Some(self.emit(Hex::V6_extractw, &operands![vector, byte]))
            }
            Op::Bitcast | Op::PtrToInt | Op::IntToPtr | Op::AddrSpaceCast => {
                Some(self.reg(self.body.operand(value, 0)))
            }
            Op::Select => Some(self.select_choice(value)),
            Op::FpToSi | Op::FpToUi => self.select_float(value),
            _ if ty == Type::I1 => self.select_predicate(value),
            _ if ty == Type::I64 => self.select_wide(value),
            _ if ty.is_float() => self.select_float(value),
            _ => self.select_word(value),
        };
        reg.map(Some).ok_or_else(|| self.unsupported())
    }
}

impl HexagonSelector<'_> {
    pub fn word(&mut self, value: i64) -> Reg {
        self.emit(Hex::MoveImm, &operands![i64::from(value as i32)])
    }

    /// A constant of up to 32 bits, sign-extended.
    #[inline]
    fn imm(&self, value: Value) -> Option<i64> {
        self.body.as_bits(value).filter(|_| self.class_of(value) == WORD).map(|bits| i64::from(bits as i32))
    }

    /// Emits a row on the registers of some values.
    #[inline]
    fn on<const N: usize>(&mut self, hex: Hex, values: [Value; N]) -> Reg {
        let operands = values.map(|value| Operand::read(self.reg(value)));
        self.emit(hex, &operands)
    }

    /// Emits a row on the registers of some values, and then some numbers.
    #[inline]
    fn on_with<const N: usize>(&mut self, hex: Hex, values: [Value; N], numbers: &[i64]) -> Reg {
        let operands = values.map(|value| Operand::read(self.reg(value)));
        let reg = self.emit(hex, &operands);
        self.last().operands.extend(numbers.iter().map(|&number| Operand::Imm(number)));
        reg
    }
}
