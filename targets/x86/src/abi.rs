//! The System V calling convention. Front ends have already classified structs, so only scalars arrive here.

use smallvec::SmallVec;
use xllc_backend::machine::{Class, Constraint, Inst, Operand, Reg, RegSet, Unit};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{AttributeFlags, CallingConvention, Result, TailKind, Type, Value};
use xllc_isel::call::{Assigner, Call, CallLowering, Location, Piece, Place, copy_inline, result_locations};
use xllc_isel::select::Selector;

use crate::instructions::{Address, Form, Modifiers, Size, X};
use crate::machine::Subtarget;
use crate::registers::{
    CALL_CLOBBERS, FLAGS, GPR, R10, R11, RAX, RBX, RCX, RDI, RDX, RSI, SP, ST0, XMM, XMM0,
};
use crate::select::{X86Selector, class_of_type};

pub const ARGUMENTS: &[Unit] = &[RDI, RSI, RDX, RCX, 8, 9];
const RESULTS: &[Unit] = &[RAX, RDX, RCX];
pub const VECTOR_ARGUMENTS: Unit = 8;

#[derive(Default)]
pub struct Convention {
    is_result: bool,
    /// How many registers of each kind are taken.
    pub general: usize,
    pub vector: Unit,
    extended: Unit,
    stack: u64,
    /// The low half of an `i128` went on the stack, so the high one follows it.
    is_split_off: bool,
}

impl Convention {
    pub fn for_results() -> Self {
        Self { is_result: true, ..Self::default() }
    }
}

impl Assigner for Convention {
    fn assign(&mut self, piece: &Piece) -> Location {
        let ty = piece.part.ty;
        let is_small_float = matches!(piece.part.scalar, Type::F16 | Type::BF16);
        let class = if is_small_float { XMM } else { class_of_type(ty) };
        let (general, vectors) = match self.is_result {
            true => (RESULTS, if ty.is_vector() { 4 } else { 2 }),
            false => (ARGUMENTS, VECTOR_ARGUMENTS),
        };
        let opens_pair = piece.whole == Type::I128 && piece.index == 0;
        let stays_off = std::mem::take(&mut self.is_split_off);
        match class {
            _ if piece.by_value.is_some() || stays_off => {}
            GPR if piece.attributes.contains(AttributeFlags::NEST) => return Location::Register(GPR, R10),
            // As in llc, floats beyond the second are returned on the x87 stack too.
            XMM if ty == Type::F80
                || self.is_result && self.vector >= vectors && matches!(ty, Type::F32 | Type::F64) =>
            {
                if self.is_result && self.extended < 2 {
                    self.extended += 1;
                    return Location::Register(XMM, ST0 + self.extended - 1);
                }
            }
            XMM if self.vector < vectors => {
                self.vector += 1;
                return Location::Register(XMM, XMM0 + self.vector - 1);
            }
            GPR if self.general + usize::from(opens_pair) < general.len() => {
                self.general += 1;
                return Location::Register(GPR, general[self.general - 1]);
            }
            _ => self.is_split_off = opens_pair,
        }
        let bytes = if class == XMM && ty.bits() * ty.lanes() > 64 { 16 } else { 8 };
        let (size, align) = piece.by_value.unwrap_or((bytes, if opens_pair { 16 } else { bytes }));
        let offset = self.stack.next_multiple_of(align.max(8));
        self.stack = offset.saturating_add(size).saturating_add(7) & !7;
        Location::Stack(class, offset)
    }

    fn stack_bytes(&self) -> u64 {
        self.stack
    }
}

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

/// What a function's convention has it keep for its caller beyond what C does, unless that holds its result. Such
/// conventions pass values as C does, and xllc's own callers count on no more than C's registers.
pub fn also_preserved(context: &FunctionContext) -> RegSet {
    const PRESERVE_MOST: CallingConvention = CallingConvention(14);
    let has_vectors = context.subtarget::<Subtarget>().has_vectors();
    match context.module.function(context.body.function).convention {
        CallingConvention::COLD => {
            RegSet::of(RCX..RBX).with(RSI..R11 + 1).with(XMM0..if has_vectors { FLAGS } else { XMM0 })
        }
        PRESERVE_MOST => RegSet::of(RAX..RBX).with(RSI..R11),
        _ => RegSet::EMPTY,
    }
}

impl X86Selector<'_> {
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
            inst.operands.push(Operand::Use(self.reg(pointer), Constraint::Fixed(R11)));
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
        Convention::default()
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
        if bytes > 8 { XMM } else { GPR }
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
        // The epilogue would put the caller's values back over the arguments.
        also_preserved(self.context).is_empty()
            && (self.body.call(call).tail == TailKind::MustTail
                || self.struct_result().is_none() && self.stacked_results(self.body.ty(call)).is_empty())
    }

    /// `al` holds how many of the vector registers are used.
    fn unnamed_registers(&self, named: &Convention) -> Vec<(Class, Unit)> {
        let general = ARGUMENTS[named.general..].iter().chain([&RAX]).map(|&unit| (GPR, unit));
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
        let mut inst = self.transfer_to(callee, &call);
        inst.operands.extend_from_slice(&call.operands);
        let uses = || call.operands.iter().filter(|each| each.as_use().is_some()).map(fixed_unit);
        // A thunk passes on the count that it was given.
        if info.fixed_arguments.is_some() && uses().all(|unit| unit != RAX) {
            let count = self.integer((uses().max().unwrap_or(0) + 1).saturating_sub(XMM0).into());
            inst.operands.push(Operand::Use(count, Constraint::Fixed(RAX)));
        }
        if !call.is_tail {
            inst.operands.push(Operand::Clobbers(&CALL_CLOBBERS));
        }
        self.push(inst);
        for (result, ty) in on_stack.into_iter().zip(self.stacked_results(self.body.ty(call.instruction))) {
            self.pop_to(result, ty);
        }
        Ok(())
    }

    fn emit_return(&mut self, operands: &[Operand]) {
        let stacked = self.stacked_results(self.module.signature(self.body.function).result);
        for (unit, ty) in (ST0..ST0 + stacked.len() as Unit).zip(stacked).rev() {
            match operands.iter().find(|each| fixed_unit(each) == unit).and_then(|each| each.reg()) {
                Some(reg) => self.push_reg(reg, ty),
                None => self.put_void(X::StackZero.into()),
            }
        }
        let mut inst = Form::from(X::Return).inst();
        inst.operands.extend(operands.iter().copied().filter(|each| fixed_unit(each) < ST0));
        if let Some(param) = self.struct_result().filter(|_| operands.is_empty()) {
            inst.operands.push(Operand::Use(self.reg(param), Constraint::Fixed(RAX)));
        }
        self.push(inst);
    }
}
