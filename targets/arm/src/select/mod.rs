//! Instruction selection.
//!
//! An `i1` is 0 or 1 in a core register. The flags never live past the code of one IR instruction, so a pattern
//! asks for all its registers before it compares. Most patterns give their last instruction back without a
//! result, so that a `select` can make it conditional.

mod assembly;
mod atomics;
mod compare;
mod control;
mod float;
mod integer;
mod intrinsics;
mod lanes;
mod memory;
mod operands;
mod stack;
mod structures;
mod symbols;
mod vector;
mod vector_floats;
mod wide;

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;
use xllc_backend::analysis::KnownBits;
use xllc_backend::machine::{Class, Inst, Opcode, Operand, OperandKind, Reg};
use xllc_backend::operands;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{AttributeFlags, Op, Result, Type, Value};
use xllc_isel::call::{CallLowering, Place};
use xllc_isel::cpu::CpuSelector;
use xllc_isel::select::{Selection, Selector};

use crate::instructions::{Arm, ISA, InstructionSet};
use crate::processors::{D32, RESERVE_R9};
use crate::registers::{
    ALLOCATABLE, CALLEE_SAVED, D16, DOUBLE, FOUR_WORDS, LR, PAIR, QUAD, R9, SINGLE, VFP_END, WORD,
};
use crate::subtarget::Subtarget;

pub struct ArmSelector<'a> {
    selection: Selection<'a>,
    pub subtarget: Subtarget,
    pub set: InstructionSet,
    /// Whether the call being lowered, or else the function itself, passes floats in VFP registers.
    pub uses_vfp: bool,
    pub starts_variadic: bool,
    /// For an operation that makes two registers and is yet to be selected, the register wanted for the low one.
    low_words: FxHashMap<Value, Reg>,
}

impl<'a> Deref for ArmSelector<'a> {
    type Target = Selection<'a>;

    #[inline]
    fn deref(&self) -> &Selection<'a> {
        &self.selection
    }
}

impl DerefMut for ArmSelector<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.selection
    }
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (module, id, subtarget) = (context.module, context.body.function, *context.subtarget::<Subtarget>());
    let uses_vfp = subtarget.passes_in_vfp(module.function(id).convention, module.signature(id).variadic);

    let mut selection = Selection::new(context, &ISA);
    let function = &mut selection.machine;
    (function.allocatable, function.callee_saved) = (ALLOCATABLE, CALLEE_SAVED);
    if subtarget.has(RESERVE_R9) {
        function.allocatable.remove(R9.units());
    }
    if !subtarget.has(D32) {
        function.allocatable.remove(D16..VFP_END);
    }

    let mut function = ArmSelector {
        selection,
        subtarget,
        set: subtarget.set,
        uses_vfp,
        starts_variadic: false,
        low_words: FxHashMap::default(),
    }
    .run_with_frame()?;
    // A function that calls saves `lr` anyway, and keeps nothing in it across a call.
    if !function.frame.has_calls {
        function.callee_saved.insert(LR.units());
    }
    context.machine = function;
    Ok(())
}

#[inline]
pub fn class_of_type(ty: Type) -> Class {
    match ty {
        Type::F32 => SINGLE,
        Type::F64 => DOUBLE,
        _ if ty.is_vector() && ty.lanes() * ty.bits() == 64 => DOUBLE,
        _ if ty.is_vector() => QUAD,
        _ => WORD,
    }
}

impl<'a> Selector<'a> for ArmSelector<'a> {
    #[inline]
    fn class_of(&self, value: Value) -> Class {
        class_of_type(self.body.ty(value))
    }

    fn materialize(&mut self, value: Value) -> Reg {
        match (self.body.as_bits(value), self.class_of(value)) {
            _ if self.body.ty(value).is_vector() => self.vector_constant(value),
            (Some(bits), WORD) => self.word(bits as u32),
            (Some(bits), class) => self.float_constant(bits, class),
            _ if let Some(slot) = self.slot_of(value) => self.address_of(Place::Slot(slot, 0)),
            _ if let Some((symbol, offset)) = self.symbol_of(value) => self.symbol_address(symbol, offset),
            _ => self.word(0),
        }
    }

    fn convert(&mut self, reg: Reg, class: Class) -> Reg {
        let (isa, own) = (self.machine.isa, self.machine.class_of(reg));
        let general =
            |class: Class| isa.class_for(isa.class(class).bank, isa.class(class).width).unwrap_or(class);
        match (general(own), general(class)) {
            (WORD, SINGLE) => self.emit(Arm::CoreToSingle, &[reg.into()]),
            (QUAD, FOUR_WORDS) => {
                let words = [reg.low(), reg.high()]
                    .map(|half| self.emit_many::<2>(Arm::DoubleToCore, &[half.into()]));
                self.collect(FOUR_WORDS, words.as_flattened())
            }
            (FOUR_WORDS, QUAD) => {
                let halves = [reg.low(), reg.high()]
                    .map(|pair| self.emit(Arm::CoreToDouble, &operands![pair.low(), pair.high()]));
                self.collect(QUAD, &halves)
            }
            (SINGLE, WORD) => self.emit(Arm::SingleToCore, &[reg.into()]),
            (PAIR, DOUBLE) => self.emit(Arm::CoreToDouble, &operands![reg.low(), reg.high()]),
            (DOUBLE, PAIR) => {
                let halves: [Reg; 2] = self.emit_many(Arm::DoubleToCore, &[reg.into()]);
                self.collect(PAIR, &halves)
            }
            _ => self.emit_def(Opcode::COPY, class, &[reg.into()]),
        }
    }

    /// Without `zeroext`, only the lowest bit of a foreign `i1` is sure.
    fn receive(&mut self, value: Value, reg: Reg) -> Reg {
        let (body, module) = (self.body, self.module);
        if body.ty(value) != Type::I1 || !self.is_requested(value) || body.op(self.current) == Op::CmpXchg {
            return reg;
        }
        let attributes = match body.op(value) {
            Op::Param => Some(module.function(body.function).attributes.param(value.as_u32() as usize)),
            op if op.is_call() => Some(body.call(value).attributes.result),
            _ => None,
        };
        match attributes.is_some_and(|set| module.attributes(set).has(AttributeFlags::ZEROEXT)) {
            true => reg,
            false => self.emit(Arm::And, &operands![reg, 1]),
        }
    }

    fn select_parameters(&mut self) -> Result<()> {
        // The walk has just left the first instruction, which the parameters have nothing to do with.
        self.current = self.body.terminator(self.body.entry());
        self.start_function();
        Ok(())
    }

    fn select(&mut self, value: Value) -> Result<Option<Reg>> {
        let (op, ty) = (self.body.op(value), self.body.ty(value));
        let reg = match op {
            Op::Load => Some(self.select_load(value)),
            Op::Store => return Ok(self.select_store(value)),
            Op::Ret => return self.lower_return(value).map(|()| None),
            Op::AtomicRmw | Op::CmpXchg | Op::Fence => return Ok(self.select_atomic(value)),
            Op::Call | Op::Invoke | Op::Alloca | Op::LandingPad => return self.select_call_or_stack(value),
            _ if op.is_terminator() => return self.select_terminator(value).map(|()| None),
            Op::Custom => return Ok(self.select_own(value)),
            Op::Bitcast | Op::PtrToInt | Op::IntToPtr | Op::AddrSpaceCast => {
                Some(self.reg(self.body.operand(value, 0)))
            }
            Op::ExtractElement | Op::InsertElement | Op::BuildVector => Some(self.select_lanes(value)),
            _ if ty.is_vector() => self.select_vector(value),
            Op::Select => Some(self.select_choice(value)),
            Op::ICmp | Op::FCmp => Some(self.select_truth(value)),
            Op::FpToSi | Op::FpToUi | Op::FpToSiSat | Op::FpToUiSat => self.select_float(value),
            _ if ty.is_float() => self.select_float(value),
            _ => self.select_integer(value),
        };
        reg.map(Some).ok_or_else(|| self.unsupported())
    }
}

impl ArmSelector<'_> {
    /// Emits an instruction with a new register for its result.
    #[inline]
    pub fn put(&mut self, mut inst: Inst) -> Reg {
        let OperandKind::Def(class, constraint) = self.machine.isa.info(inst.opcode).operands[0] else {
            unreachable!("a row with a result")
        };
        let result = self.machine.new_reg(class);
        inst.operands.insert(0, Operand::Def(result, constraint));
        self.push(inst);
        result
    }

    /// The value in a register of just this class, where [`Selector::in_class`] takes any of its bank and width.
    fn confined(&mut self, reg: Reg, class: Class) -> Reg {
        if self.machine.class_of(reg) == class {
            reg
        } else {
            self.emit_def(Opcode::COPY, class, &[reg.into()])
        }
    }

    pub fn word(&mut self, bits: u32) -> Reg {
        self.emit(Arm::Constant, &[i64::from(bits).into()])
    }

    #[inline]
    fn constant(&self, value: Value) -> Option<u32> {
        self.body.as_bits(value).map(|bits| bits as u32)
    }

    /// The operand and the constant of `value`, if it is a foldable `op` with a constant on the right.
    #[inline]
    fn fold_word(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        self.fold_constant(value, op).map(|(source, constant)| (source, constant as u32))
    }

    /// A row on the registers of some values.
    #[inline]
    fn on<const N: usize>(&mut self, arm: Arm, values: [Value; N]) -> Inst {
        arm.on(&values.map(|value| Operand::read(self.reg(value))))
    }

    fn known(&self, value: Value) -> KnownBits {
        KnownBits::to_depth(self.module, self.body, value, 2)
    }
}
