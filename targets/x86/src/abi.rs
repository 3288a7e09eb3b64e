//! The instructions of calls and returns.

use smallvec::SmallVec;
use xllc_backend::machine::{Class, Constraint, Inst, Operand, Reg, Unit};
use xllc_ir::{AttributeFlags, CallingConvention, Result, TailKind, Type, Value};
use xllc_isel::call::{Call, CallLowering, Place, copy_inline, result_locations};
use xllc_isel::select::Selector;

use crate::conventions::{ARGUMENTS, Convention, Family, VECTOR_ARGUMENTS, also_preserved};
use crate::instructions::{Address, Form, Modifiers, Size, X};
use crate::registers::{CALL_CLOBBERS, GPR, R10, R11, RAX, SP, ST0, XMM, XMM0, YMM};
use crate::select::{X86Selector, is_long};

fn address(place: Place) -> Address {
    match place {
        Place::Slot(slot, offset) => Address::in_slot(slot, offset),
        Place::Outgoing(offset) => Address::based(SP, offset),
        Place::Pointer(reg, offset) => Address::based(reg, offset),
    }
}

fn fixed_unit(operand: &Operand) -> Unit {
    match operand {
        Operand::Def(_, Constraint::Fixed(unit)) | Operand::Use(_, Constraint::Fixed(unit)) => *unit,
        _ => 0,
    }
}

impl X86Selector<'_> {
    pub fn own_convention(&self) -> CallingConvention {
        self.module.function(self.body.function).convention
    }

    /// Whether values of these types take registers of 256 bits when they are passed.
    pub fn has_long_parts(&self, mut types: impl Iterator<Item = Type>) -> bool {
        let has_one = |ty: Type| {
            (ty.is_vector() || ty.is_compound())
                && self.context.lowering.passed_parts(self.module, ty).iter().any(|part| is_long(part.ty))
        };
        self.subtarget.has_avx() && types.any(has_one)
    }

    fn argument_types(&self, call: Value) -> impl Iterator<Item = Type> {
        self.body.arguments(call).map(|each| self.body.ty(each))
    }

    /// Whether a vector of 256 bits may go on the stack.
    pub fn stacks_long_vectors(&self, call: Value) -> bool {
        if !self.has_long_parts(self.argument_types(call)) {
            return false;
        }
        let parts =
            self.argument_types(call).flat_map(|ty| self.context.lowering.passed_parts(self.module, ty));
        let in_vectors = parts.filter(|part| part.ty.is_vector() || part.scalar.is_float());
        self.body.call(call).fixed_arguments.is_some() || in_vectors.count() > VECTOR_ARGUMENTS.into()
    }

    /// A variadic function of Windows looks for its floats in the general registers too.
    fn mirror_floats(&mut self, call: &mut Call) {
        for (unit, &twin) in (XMM0..).zip(Family::Windows.general_arguments()) {
            let passed =
                call.operands.iter().find(|each| each.as_use().is_some() && fixed_unit(each) == unit);
            if let Some(reg) = passed.and_then(|each| each.reg()) {
                call.operands.push(Operand::Use(self.put(X::ToQuad.with(reg)), Constraint::Fixed(twin)));
            }
        }
    }

    /// The instruction that goes to the callee, short of its arguments.
    fn transfer_to(&mut self, callee: Value, call: &Call) -> Inst {
        let flags = self.body.call_flags(self.module, call.instruction);
        let mut inst = match self.symbol_of(callee) {
            Some((symbol, 0)) => self.call_of(symbol, call.is_tail).inst(),
            _ => {
                let mut inst = self.transfer_through(callee, call);
                inst.modifiers |=
                    if flags.contains(AttributeFlags::NOCF_CHECK) { Modifiers::NO_TRACK } else { 0 };
                inst
            }
        };
        inst.modifiers |=
            if flags.contains(AttributeFlags::RETURNS_TWICE) { Modifiers::RETURNS_TWICE } else { 0 };
        inst
    }

    fn transfer_through(&mut self, pointer: Value, call: &Call) -> Inst {
        if call.is_tail {
            let mut inst = Form::from(X::TailCallIndirect).inst();
            let is_taken = call.operands.iter().any(|each| fixed_unit(each) == R11);
            inst.operands
                .push(Operand::Use(self.reg(pointer), Constraint::Fixed(if is_taken { R10 } else { R11 })));
            return inst;
        }
        // A folded address could find no registers left beside the arguments'.
        if call.operands.len() > 4 || self.is_short_pointer(pointer) {
            X::CallIndirect.on(self.reg(pointer)).inst()
        } else {
            X::CallIndirect.on(self.place(pointer)).inst()
        }
    }

    /// The parameter whose address a function must also return.
    fn struct_result(&self) -> Option<Value> {
        let attributes = &self.module.function(self.body.function).attributes;
        let is_result = |&(index, _): &(usize, Value)| {
            self.module.attributes(attributes.param(index)).has(AttributeFlags::SRET)
        };
        self.body.params().enumerate().take(2).find(is_result).map(|(_, param)| param)
    }

    /// The types of the parts of a result that come back on the x87 stack, the top first.
    fn stacked_results(&self, ty: Type) -> SmallVec<[Type; 2]> {
        if ty != Type::F80 && self.context.lowering.is_legal(ty) {
            return SmallVec::new();
        }
        let located = result_locations(self.context.lowering, self.module, ty, Convention::for_results());
        located.into_iter().flatten().filter(|&(_, unit)| unit >= ST0).map(|(part, _)| part).collect()
    }
}

impl<'a> CallLowering<'a> for X86Selector<'a> {
    type Assigner = Convention;

    fn argument_assigner(&self) -> Convention {
        self.convention
    }

    fn result_assigner(&self) -> Convention {
        Convention::for_results()
    }

    fn returned_address_register(&self) -> Option<Unit> {
        Some(RAX)
    }

    fn load(&mut self, place: Place, bytes: u64, class: Class) -> Reg {
        self.load_from(address(place), bytes, class)
    }

    fn store(&mut self, place: Place, bytes: u64, reg: Reg) {
        self.store_to(address(place), bytes, reg);
    }

    fn address_of(&mut self, place: Place) -> Reg {
        let address = Address { is_constant: matches!(place, Place::Slot(..)), ..address(place) };
        self.put(X::Lea.sized(Size::Quad).on(address))
    }

    fn class_for_bytes(&self, bytes: u64) -> Class {
        match bytes {
            ..=8 => GPR,
            9..=16 => XMM,
            _ => YMM,
        }
    }

    fn widest_copy(&self) -> u64 {
        let is_forbidden = self.context.attributes().has(AttributeFlags::NOIMPLICITFLOAT);
        if self.subtarget.has_vectors() && !is_forbidden { 16 } else { 8 }
    }

    fn copy_bytes(&mut self, to: Place, from: Reg, size: u64, _align: u64) {
        if size <= 256 {
            return copy_inline(self, to, from, size, 16);
        }
        let (to, size) = (self.address_of(to), self.integer(size as i64));
        let memcpy = self.machine.external("memcpy");
        self.machine.frame.has_calls = true;
        let mut inst = self.call_of(memcpy, false).inst();
        inst.operands.extend(
            ARGUMENTS
                .iter()
                .zip([to, from, size])
                .map(|(&unit, reg)| Operand::Use(reg, Constraint::Fixed(unit))),
        );
        inst.operands.push(Operand::Clobbers(&CALL_CLOBBERS));
        self.push(inst);
    }

    fn allows_tail_call(&self, call: Value) -> bool {
        let (own, info) = (self.own_convention(), self.body.call(call));
        // Both must keep the same registers, and the call's arguments are placed by the function's own rules.
        let is_alike = Family::of(info.convention) == Family::of(own)
            && (info.fixed_arguments.is_some() == self.module.signature(self.body.function).variadic
                || !self.has_long_parts(self.argument_types(call)));
        // The epilogue would put the caller's values back over the arguments.
        is_alike
            && also_preserved(own, &self.subtarget).is_empty()
            && (self.body.call(call).tail == TailKind::MustTail
                || self.struct_result().is_none() && self.stacked_results(self.body.ty(call)).is_empty())
    }

    /// `al` holds how many of the vector registers are used.
    fn unnamed_registers(&self, named: &Convention) -> Vec<(Class, Unit)> {
        let general = named.family.general_arguments().iter().skip(named.general).map(|&unit| (GPR, unit));
        if named.family != Family::SystemV {
            return general.collect();
        }
        let general = general.chain([(GPR, RAX)]);
        let vectors = named.vector..if self.subtarget.has_vectors() { VECTOR_ARGUMENTS } else { 0 };
        general.chain(vectors.map(|index| (XMM, XMM0 + index))).collect()
    }

    fn spread_truth(&mut self, truth: Value) -> Reg {
        let reg = self.reg(truth);
        self.put(X::Negate.on(reg))
    }

    fn emit_call(&mut self, mut call: Call) -> Result<()> {
        let (callee, info) = (self.body.operand(call.instruction, 0), self.body.call(call.instruction));
        let on_stack: SmallVec<[Reg; 2]> = call
            .operands
            .iter()
            .filter(|each| fixed_unit(each) >= ST0)
            .filter_map(|each| each.reg())
            .collect();
        call.operands.retain(|each| fixed_unit(each) < ST0);
        let family = Family::of(info.convention);
        if family == Family::Windows && info.fixed_arguments.is_some() {
            self.mirror_floats(&mut call);
        }
        let mut inst = self.transfer_to(callee, &call);
        inst.modifiers |= if self.has_long_parts(self.argument_types(call.instruction)) {
            Modifiers::LONG_INPUTS
        } else {
            0
        };
        inst.modifiers |= if self.has_long_parts([self.body.ty(call.instruction)].into_iter()) {
            Modifiers::LONG_OUTPUTS
        } else {
            0
        };
        inst.operands.extend_from_slice(&call.operands);
        let uses = || call.operands.iter().filter(|each| each.as_use().is_some()).map(fixed_unit);
        // A thunk passes on the count that it was given.
        if info.fixed_arguments.is_some() && family != Family::Windows && uses().all(|unit| unit != RAX) {
            let count = self.integer((uses().max().unwrap_or(0) + 1).saturating_sub(XMM0).into());
            inst.operands.push(Operand::Use(count, Constraint::Fixed(RAX)));
        }
        if !call.is_tail {
            inst.operands.push(Operand::Clobbers(family.clobbers()));
            self.note(|usage| usage.calls_unsaved |= family == Family::Unsaved);
        }
        self.push(inst);
        for (result, ty) in on_stack.into_iter().zip(self.stacked_results(self.body.ty(call.instruction))) {
            self.pop_to(result, ty);
        }
        Ok(())
    }

    fn emit_return(&mut self, operands: &[Operand]) {
        let result = self.module.signature(self.body.function).result;
        let stacked = self.stacked_results(result);
        for (unit, ty) in (ST0..ST0 + stacked.len() as Unit).zip(stacked).rev() {
            match operands.iter().find(|each| fixed_unit(each) == unit).and_then(|each| each.reg()) {
                Some(reg) => self.push_reg(reg, ty),
                None => self.put_void(X::StackZero.into()),
            }
        }
        let mut inst = Form::from(X::Return).inst();
        inst.modifiers |= if self.has_long_parts([result].into_iter()) { Modifiers::LONG_INPUTS } else { 0 };
        inst.operands.extend(operands.iter().copied().filter(|each| fixed_unit(each) < ST0));
        if let Some(param) = self.struct_result().filter(|_| operands.is_empty()) {
            inst.operands.push(Operand::Use(self.reg(param), Constraint::Fixed(RAX)));
        }
        self.push(inst);
    }
}
