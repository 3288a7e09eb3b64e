//! Instruction selection. The graph is structured and annotated by now, and each value has its bank.

mod address;
mod atomic;
mod banks;
mod buffer;
mod call;
mod control;
mod float;
mod integer;
mod intrinsic;
mod kernel;
mod memory;
mod operands;
mod ordering;
mod rows;
mod wide;

use std::ops::{Deref, DerefMut};

use xllc_backend::machine::{Class, Opcode, Operand, Reg, RegSet};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Op, Result, Type, Value};
use xllc_isel::call::CallLowering;
use xllc_isel::select::{Selection, Selector};

use crate::abi::Input;
use crate::attributes::FloatMode;
use crate::divergence::Divergence;
use crate::instructions::{I, isa_of, modifier, with_accumulators};
use crate::plan::{Facts, Plan};
use crate::processors::{ARCHITECTED_SCRATCH, LATE_STORE_DATA, MFMA};
use crate::registers::*;
use crate::subtarget::Subtarget;
use banks::Banks;

pub struct Gcn<'a> {
    selection: Selection<'a>,
    chip: &'a Subtarget,
    plan: &'a Plan,
    facts: &'a Facts,
    mode: FloatMode,
    banks: Banks<'a>,
    /// Asked for as they are needed, and defined at the entry.
    inputs: [Option<Reg>; Input::ALL.len()],
    zero_descriptor: Option<Reg>,
    /// From the `else` that ends the current block, for its start: the skipped lanes, and the others.
    pending_else: Option<(Reg, Reg)>,
    /// The first error that `materialize` met, which cannot return one.
    fault: Option<Box<xllc_ir::Diagnostic>>,
}

impl<'a> Deref for Gcn<'a> {
    type Target = Selection<'a>;

    #[inline]
    fn deref(&self) -> &Selection<'a> {
        &self.selection
    }
}

impl DerefMut for Gcn<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.selection
    }
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let divergent = context.analysis::<Divergence>().0.clone();
    let (plan, body) = (context.shared.plan::<Plan>(), &context.body);
    check_types(context)?;
    let facts = &plan.functions[body.function];
    let mut selector = Gcn {
        selection: Selection::new(context, isa_of(&plan.chip)),
        chip: &plan.chip,
        plan,
        facts,
        mode: FloatMode::of(context.attributes()),
        banks: Banks::new(&plan.chip, context.module, body, &context.analyses.loops(body), divergent),
        inputs: Default::default(),
        zero_descriptor: None,
        pending_else: None,
        fault: None,
    };
    selector.choose_registers();
    context.machine = selector.run()?;
    Ok(())
}

fn check_types(context: &FunctionContext) -> Result<()> {
    let body = &context.body;
    if call::has_stray_byval(
        context.module,
        &context.module.function(body.function).attributes,
        body.params().map(|each| body.ty(each)),
    ) {
        return Err(xllc_ir::Diagnostic::new(call::STRAY_BYVAL));
    }
    Ok(())
}

impl Gcn<'_> {
    fn choose_registers(&mut self) {
        let has_stack =
            !self.facts.is_kernel || self.facts.has_calls() || self.machine.frame.has_dynamic_allocas;
        let mut reserved = RegSet::of(SPARE_PAIR.start()..SPARE.units().end);
        if !self.chip.has(ARCHITECTED_SCRATCH) {
            reserved.insert(SCRATCH_DESCRIPTOR.units());
        }
        if has_stack {
            reserved.insert(RETURN_ADDRESS.start()..FRAME_POINTER.units().end);
        }
        let budget = self.facts.limits.vgprs + self.facts.limits.agprs;
        let agprs = if self.chip.has(MFMA) && self.assembly_names_agprs() { budget / 16 * 8 } else { 0 };
        let mut vgprs = RegSet::of(V0..V0 + (budget - agprs).min(256).max(if has_stack { 48 } else { 0 }));
        // One is kept for spilled SGPRs, and it must survive calls.
        let kept = if has_stack { vgprs & CALLEE_SAVED } else { vgprs }.last().unwrap_or(V0);
        vgprs.remove(kept..kept + 1);
        self.machine.allocatable =
            (RegSet::of(0..self.facts.limits.sgprs).with(self.chip.vcc().units()) - reserved) | vgprs;
        if !self.facts.is_kernel || self.facts.has_calls() {
            self.machine.callee_saved = CALLEE_SAVED & self.machine.allocatable;
        }
        if agprs > 0 {
            with_accumulators(&mut self.machine, agprs);
        }
        self.machine.stores_read_late = self.chip.has(LATE_STORE_DATA);
    }

    /// In registers.
    #[inline]
    fn width_of(&self, value: Value) -> u8 {
        match self.body.ty(value) {
            Type::I32 | Type::F32 => 1,
            Type::I64 | Type::F64 => 2,
            Type::I1 => self.chip.mask_words(),
            ty => (self.module.layout.total_bits(ty) / 32) as u8,
        }
    }

    /// Whether the vector unit computes a value.
    #[inline]
    fn runs_on_vector(&self, value: Value) -> bool {
        self.banks.is_vector(value)
    }

    fn select_plain(&mut self, value: Value) -> Result<Reg> {
        let (body, op) = (self.body, self.body.op(value));
        let (ty, first) = (body.ty(value), body.operand(value, 0));
        let selected = match op {
            Op::Bitcast | Op::PtrToInt | Op::IntToPtr => Some(self.reg(first)),
            Op::ExtractElement => {
                let (lane, width) = (body.as_bits(body.operand(value, 1)).unwrap_or(0), self.width_of(value));
                Some(self.reg(first).slice(lane as u16 * u16::from(width), width))
            }
            Op::Select => Some(self.select_choice(value)),
            _ if ty == Type::I1 => self.select_mask(value),
            _ if ty.is_float() || body.ty(first).is_float() => self.select_float(value),
            _ if ty.is_vector() => None,
            _ if self.width_of(value) == 1 => self.select_word(value),
            Op::PtrAdd if self.width_of(value) > 2 => Some(self.advance_fat_pointer(value)),
            _ => self.select_wide(value),
        };
        selected.ok_or_else(|| self.unsupported())
    }
}

impl<'a> Selector<'a> for Gcn<'a> {
    fn class_of(&self, value: Value) -> Class {
        class(self.banks.is_vector(value) && self.body.ty(value) != Type::I1, self.width_of(value))
    }

    fn materialize(&mut self, value: Value) -> Reg {
        if let Some(bits) = self.constant(value) {
            return self.in_scalar(bits.into(), self.width_of(value));
        }
        if let Some(slot) = self.slot_of(value) {
            return self.emit(I::frame_address, &[Operand::Slot(slot, 0)]);
        }
        self.global_address(value).unwrap_or_else(|| {
            let error = self
                .body
                .error(self.current, "this kind of constant address is not supported on this target");
            self.fault.get_or_insert(error);
            self.in_scalar(0.into(), self.width_of(value))
        })
    }

    fn select_parameters(&mut self) -> Result<()> {
        if self.facts.is_kernel {
            self.select_kernel_parameters();
        } else {
            self.select_function_parameters();
        }
        if let Some(descriptor) = self.zero_descriptor {
            self.emit_void(I::descriptor, &[Operand::def(descriptor), 0.into()]);
            self.last().modifiers = modifier::ADDR64;
        }
        self.fault.take().map_or(Ok(()), Err)
    }

    fn select(&mut self, value: Value) -> Result<Option<Reg>> {
        match self.body.op(value) {
            Op::Load => return self.select_load(value).map(Some),
            Op::Store => self.select_store(value)?,
            Op::AtomicRmw | Op::CmpXchg => return self.select_atomic(value),
            Op::Fence => self.select_fence(value),
            Op::Alloca => return Ok(Some(self.select_dynamic_alloca(value))),
            Op::Custom => return self.select_intrinsic(value),
            Op::Call => self.select_call(value)?,
            Op::Branch => self.select_branch(value),
            Op::Ret if self.facts.is_kernel => self.emit_void(I::s_endpgm, &[]),
            Op::Ret => self.lower_return(value)?,
            // Of an `if` or an `else`, whose branch defines it.
            Op::ExtractValue => {}
            op if op.is_terminator() || matches!(op, Op::VaArg | Op::LandingPad) => {
                return Err(self.unsupported());
            }
            _ => return self.select_plain(value).map(Some),
        }
        Ok(None)
    }

    fn convert(&mut self, reg: Reg, to: Class) -> Reg {
        match (self.is_vector(reg.into()), shape_of(to).0 != SCALAR_BANK) {
            (true, false) => {
                let read = |unit| self.emit(I::v_readfirstlane_b32, &[reg.slice(unit, 1).into()]).into();
                let words: smallvec::SmallVec<[Operand; 4]> = (0..reg.width().into()).map(read).collect();
                self.tuple(&words, false)
            }
            (false, true)
                if to == V32
                    && let Some(bits) = self.constant_just_made(reg) =>
            {
                self.in_vector(bits, 1)
            }
            _ => self.emit_def(Opcode::COPY, to, &[reg.into()]),
        }
    }

    fn receive(&mut self, value: Value, reg: Reg) -> Reg {
        if !self.is_vector(reg.into()) {
            return reg;
        }
        if self.body.ty(value) == Type::I1 {
            let bit = self.valu(I::v_and_b32, &[1.into(), reg.into()]);
            return self.compare_words(xllc_ir::IntPredicate::Ne, [0.into(), bit.into()]);
        }
        // The convention may put a tuple at an odd register, where CDNA cannot use it.
        let whole = self.body.matches(value, Op::Part).map_or(value, |[whole, _]| whole);
        let is_passed = matches!(self.body.op(whole), Op::Param | Op::Call)
            && reg.as_virtual().is_some_and(|each| self.machine.whole(each) == reg);
        if !is_passed || reg.width() == 1 || !self.chip.has(MFMA) {
            return reg;
        }
        let words = self.split(reg, V32);
        self.collect(class(true, reg.width()), &words)
    }

    fn phi_operand(&mut self, phi: Value, value: Value) -> Reg {
        let (operand, class) = (self.source(value), self.class_of(phi));
        let (width, is_vector) = (self.width_of(phi), shape_of(class).0 == VECTOR_BANK);
        if is_vector { self.in_vector(operand, width) } else { self.in_scalar(operand, width) }
    }

    fn open_block(&mut self, block: Block) {
        self.restore_lanes(block);
    }
}
