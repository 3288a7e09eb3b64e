//! Instruction selection.
//!
//! An `i1` is 0 or 1 in a whole register. The upper half of an `i32`'s register is unspecified. A pointer of 32
//! bits is always extended, as its address space says. The flags never
//! live past the code of one IR instruction, so each pattern asks for all its registers before it compares.

mod address;
mod assembly;
mod bits;
mod compare;
mod control;
mod float;
mod integer;
mod intrinsics;
mod lanes;
mod memory;
mod rows;
mod stack;
mod symbols;
mod twins;
mod vector;
mod x87;

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

use xllc_backend::machine::{Class, Constraint, Operand, Reg, Slot, Unit};
use xllc_backend::pipeline::{FunctionContext, Product};
use xllc_ir::{Op, Result, Type, Value};
use xllc_isel::call::{CallLowering, Place as StackPlace};
use xllc_isel::cpu::CpuSelector;
use xllc_isel::select::{Selection, Selector};

pub use address::segment_of;
pub use float::compare_immediate;

use crate::conventions::Convention;
use crate::instructions::{Encoding, Form, ISA, Place, Size, X};
use crate::machine::Subtarget;
use crate::registers::{ALLOCATABLE, CALLEE_SAVED, FLAGS, GPR, XMM, YMM, is_vector};
use crate::variadic::skip_unused_vector_saves;

/// What selection finds, and the frame needs.
#[derive(Clone, Copy)]
pub struct Usage {
    pub has_long_vectors: bool,
    /// It calls a `preserve_none` function.
    pub calls_unsaved: bool,
}

impl Product for Usage {
    const MAKER: &'static str = "x86-isel";
}

pub struct X86Selector<'a> {
    selection: Selection<'a>,
    pub subtarget: Subtarget,
    /// Of the call that is being selected, and otherwise of the function.
    pub convention: Convention,
    usage: &'a Cell<Usage>,
    /// Where the unnamed register arguments are saved, once `va_start` has asked.
    pub register_area: Option<Slot>,
    /// Through which values reach the x87 stack.
    scratch: Option<Slot>,
    promise: Option<twins::Promise>,
}

impl<'a> Deref for X86Selector<'a> {
    type Target = Selection<'a>;

    #[inline]
    fn deref(&self) -> &Selection<'a> {
        &self.selection
    }
}

impl DerefMut for X86Selector<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.selection
    }
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let mut selection = Selection::new(context, &ISA);
    let function = &mut selection.machine;
    (function.allocatable, function.callee_saved) = (ALLOCATABLE, CALLEE_SAVED);
    let (id, usage) =
        (context.body.function, Cell::new(Usage { has_long_vectors: false, calls_unsaved: false }));
    let is_variadic = context.module.signature(id).variadic;
    let convention = Convention::for_arguments(context.module.function(id).convention, is_variadic);
    let subtarget: Subtarget = *context.subtarget();
    let selector = X86Selector {
        selection,
        subtarget,
        convention,
        usage: &usage,
        register_area: None,
        scratch: None,
        promise: None,
    };
    context.machine = selector.run_with_frame()?;
    let mut usage = usage.get();
    usage.has_long_vectors |=
        subtarget.has_avx() && context.machine.registers.values().any(|each| each.class == YMM);
    context.products.put(usage);
    if is_variadic {
        skip_unused_vector_saves(&mut context.machine);
    }
    Ok(())
}

#[inline]
pub fn class_of_type(ty: Type) -> Class {
    match () {
        () if ty.is_int() || ty.is_ptr() => GPR,
        () if is_long(ty) => YMM,
        () => XMM,
    }
}

/// Whether a legal type has 256 bits.
#[inline]
pub fn is_long(ty: Type) -> bool {
    ty.is_vector() && !ty.element().is_ptr() && ty.lanes() * ty.bits() == 256
}

impl<'a> Selector<'a> for X86Selector<'a> {
    #[inline]
    fn class_of(&self, value: Value) -> Class {
        class_of_type(self.body.ty(value))
    }

    fn materialize(&mut self, value: Value) -> Reg {
        if let Some(slot) = self.slot_of(value) {
            return self.address_of(StackPlace::Slot(slot, 0));
        }
        if self.class_of(value) != GPR {
            return self.float_constant(value);
        }
        let reg = match self.symbol_of(value) {
            Some((symbol, offset)) => self.symbol_address(symbol, offset),
            None => self.integer(self.body.as_bits(value).unwrap_or(0) as i64),
        };
        self.extend_if_short_pointer(value, reg)
    }

    /// Only the lowest bit of a foreign `i1` is sure.
    fn receive(&mut self, value: Value, reg: Reg) -> Reg {
        if self.body.ty(value) == Type::I1 && self.is_requested(value) {
            let reg = self.in_class(reg, GPR);
            return self.put(X::AndImm.imm(1).on(reg));
        }
        self.extend_if_short_pointer(value, reg)
    }

    fn select_parameters(&mut self) -> Result<()> {
        self.start_function();
        Ok(())
    }

    fn select(&mut self, value: Value) -> Result<Option<Reg>> {
        Ok(self.select_operation(value)?.map(|reg| self.extend_if_short_pointer(value, reg)))
    }
}

impl X86Selector<'_> {
    #[inline]
    fn select_operation(&mut self, value: Value) -> Result<Option<Reg>> {
        let (op, ty) = (self.body.op(value), self.body.ty(value));
        let reg = match op {
            Op::Load => Some(self.select_load(value)),
            Op::Store => return Ok(self.select_store(value)),
            Op::Ret => return self.lower_return(value).map(|()| None),
            Op::AtomicRmw | Op::CmpXchg | Op::Fence => return Ok(self.select_atomic(value)),
            Op::Call | Op::Invoke | Op::Alloca | Op::LandingPad => return self.select_call_or_stack(value),
            _ if op.is_terminator() => return self.select_terminator(value).map(|()| None),
            Op::Custom => return Ok(self.select_custom(value)),
            Op::Bitcast | Op::PtrToInt | Op::IntToPtr | Op::AddrSpaceCast => {
                Some(self.select_reinterpretation(value))
            }
            Op::Select => Some(self.select_choice(value)),
            Op::ICmp | Op::FCmp => Some(self.select_truth(value)),
            Op::ExtractElement => Some(self.select_lane(value)),
            _ if ty.is_vector() => self.select_vector(value),
            Op::FpToSi => self.select_float(value),
            _ if ty.is_float() => self.select_float(value),
            _ => self.select_integer(value),
        };
        reg.map(Some).ok_or_else(|| self.unsupported())
    }

    /// Emits a form with a new register for its result.
    #[inline]
    pub fn put(&mut self, form: Form) -> Reg {
        let field = form.x.row().result(matches!(form.place, Place::Memory(_))).expect("a row with a result");
        let result = self.machine.new_reg(field.class(form.encoding));
        self.put_void(form.to(result));
        result
    }

    #[inline]
    pub fn put_void(&mut self, form: Form) {
        if form.encoding == Encoding::Long {
            self.note(|usage| usage.has_long_vectors = true);
        }
        let form = form.vex_if(self.subtarget.has_avx());
        self.push(form.inst());
    }

    pub fn note(&self, change: impl FnOnce(&mut Usage)) {
        let mut usage = self.usage.get();
        change(&mut usage);
        self.usage.set(usage);
    }

    /// Makes the instruction just emitted read a value in a particular register.
    fn also_reads(&mut self, reg: Reg, unit: Unit) {
        self.last().operands.push(Operand::Use(reg, Constraint::Fixed(unit)));
    }

    /// Makes the instruction just emitted write a particular register.
    fn also_writes(&mut self, unit: Unit) -> Reg {
        let reg = self.machine.new_reg(if is_vector(Reg::physical(unit, 1)) { XMM } else { GPR });
        self.last().operands.push(Operand::Def(reg, Constraint::Fixed(unit)));
        reg
    }

    /// Keeps the instruction just emitted though nothing may use its result, since its flags are read.
    fn keep_for_flags(&mut self) {
        self.last().operands.push(Operand::def(Reg::physical(FLAGS, 1)));
    }

    pub fn integer(&mut self, value: i64) -> Reg {
        self.put(match () {
            () if u32::try_from(value).is_ok() => X::MoveImm.imm(i64::from(value as i32)),
            () if i32::try_from(value).is_ok() => X::MoveSigned.imm(value),
            () => X::MoveWide.imm(value),
        })
    }

    /// The size of the instructions that work on an integer or a pointer.
    #[inline]
    fn size_of(&self, value: Value) -> Size {
        let is_word = matches!(self.body.ty(value), Type::I32 | Type::I1) || self.is_short_pointer(value);
        if is_word { Size::Word } else { Size::Quad }
    }

    /// A constant that an instruction can hold.
    #[inline]
    fn imm(&self, value: Value) -> Option<i64> {
        let number = self.body.as_signed(value)?;
        if self.body.ty(value) == Type::I1 {
            Some(number & 1)
        } else {
            i32::try_from(number).ok().map(i64::from)
        }
    }

    /// The operands of a commutative instruction, with the one to overwrite first.
    fn commuted(&self, [left, right]: [Value; 2], align: u64) -> [Value; 2] {
        let rank = |value: Value| match () {
            () if self.body.is_constant(value) => 0,
            () if self.folds_load(value, align) => 1,
            () if !self.is_spent(value) => 2,
            // A running total stays in its phi's register.
            () => 3 + u8::from(self.body.op(value) == Op::Phi),
        };
        if rank(right) > rank(left) { [right, left] } else { [left, right] }
    }

    fn select_reinterpretation(&mut self, cast: Value) -> Reg {
        let source = self.body.operand(cast, 0);
        let [ty, from] = [cast, source].map(|each| self.body.ty(each));
        let reg = self.reg(source);
        match (self.class_of(cast), self.class_of(source)) {
            (XMM, GPR) => self.put(if from == Type::I32 { X::FromWord } else { X::FromQuad }.on(reg)),
            (GPR, XMM) => self.put(Form::from(if ty == Type::I32 { X::ToWord } else { X::ToQuad }).with(reg)),
            _ => reg,
        }
    }
}
