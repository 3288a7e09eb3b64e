//! Functions and calls, by LLVM's convention.

use smallvec::SmallVec;
use xllc_backend::lowering::Part;
use xllc_backend::machine::{Class, Constraint, Inst, Operand, Reg};
use xllc_ir::{AttributeFlags, AttributeList, Module, Op, Result, Type, Value};
use xllc_isel::call::{Assigner, Call, CallLowering, Place};
use xllc_isel::inline_asm::{AsmRegister, AsmSelector};
use xllc_isel::select::{Regs, Selector};

use super::Gcn;
use super::address::Address;
use super::operands::{ZERO, word};
use crate::abi::{CallAssigner, Input, Inputs};
use crate::instructions::{Field, I, family, inline_code};
use crate::plan::resolve_alias;
use crate::processors::{ARCHITECTED_SCRATCH, MFMA};
use crate::registers::{
    A0, ACCUMULATOR_BANK, ARCHITECTED_CALL_CLOBBERS, CALL_CLOBBERS, RETURN_ADDRESS, SCALAR_BANK,
    STACK_POINTER, TAIL_CALL_TARGET, V0, accumulator_class, class, named, shape_of, try_class,
};
use crate::subtarget::space;

/// They are copied without a loop, so the frame's own check would come too late.
const MOST_BYVAL_BYTES: u64 = 128 << 10;

pub const STRAY_BYVAL: &str = "a `byval` pointer must be in the private address space";

pub fn has_stray_byval(
    module: &Module,
    attributes: &AttributeList,
    types: impl Iterator<Item = Type>,
) -> bool {
    let is_byval = |index: usize| module.attributes(attributes.param(index)).has(AttributeFlags::BYVAL);
    types.enumerate().any(|(index, ty)| is_byval(index) && ty != Type::ptr(space::PRIVATE))
}

impl Gcn<'_> {
    pub fn select_function_parameters(&mut self) {
        let arrival = |(input, reg): (Input, Option<Reg>)| Some((reg?, input.in_call(self.chip)?));
        let wanted: SmallVec<[(Reg, Reg); 8]> =
            Input::ALL.into_iter().zip(self.inputs).filter_map(arrival).collect();
        let extra: SmallVec<[_; 8]> =
            wanted.iter().map(|&(reg, home)| (self.machine.class_of(reg), home.start())).collect();
        let (arrived, assigner) = self.lower_parameters(&extra);
        wanted.iter().zip(arrived).for_each(|(&(reg, _), arrived)| self.push(Inst::copy(reg, arrived)));
        // The stack grows upward, so the frame starts after the arguments.
        self.machine.frame.add_incoming(0, assigner.stack_bytes());
    }

    fn direct_callee(&self, call: Value) -> Option<xllc_ir::GlobalId> {
        self.body
            .callee(call)
            .map(|id| resolve_alias(self.module, id))
            .filter(|&id| self.module.globals[id].as_function().is_some())
    }

    fn byval_bytes(&self, call: Value) -> u64 {
        let sets = self.body.call(call).attributes.params.iter();
        let types = sets.filter_map(|&set| self.module.attributes(set).ty("byval"));
        types.fold(0, |sum, ty| sum.saturating_add(self.module.size_of(ty)))
    }

    pub fn select_call(&mut self, call: Value) -> Result<()> {
        if self.body.op(self.body.operand(call, 0)) == Op::InlineAsm {
            return self.select_inline_asm(call);
        }
        if self.body.intrinsic(self.module, call).is_some() {
            self.plan.intrinsics.checked(self.context, call)?;
            return Err(self.unsupported());
        }
        match self.refusal(call) {
            Some(reason) => Err(self.body.error(call, reason)),
            None => self.lower_call(call),
        }
    }

    pub fn assembly_names_agprs(&self) -> bool {
        let is_agpr = |code: &str| code.trim_start_matches(['=', '&', '~', '{']).starts_with('a');
        let mut all = self.body.ops().filter_map(|(value, _)| self.body.as_inline_asm(value));
        self.body.has_inline_asm() && all.any(|asm| asm.constraints.split(',').any(is_agpr))
    }

    fn refusal(&self, call: Value) -> Option<&'static str> {
        Some(match self.body.op(self.body.operand(call, 0)) {
            Op::External => "there is no runtime library to call",
            _ if has_stray_byval(
                self.module,
                &self.body.call(call).attributes,
                self.body.arguments(call).map(|each| self.body.ty(each)),
            ) =>
            {
                STRAY_BYVAL
            }
            _ if self.byval_bytes(call) > MOST_BYVAL_BYTES => {
                "its `byval` arguments are larger than a lane's stack"
            }
            _ if self.direct_callee(call).is_some_and(|id| self.plan.functions[id].is_kernel) => {
                "a kernel cannot be called"
            }
            _ => return None,
        })
    }

    /// The three ids of a work-item in one register.
    fn packed_item_ids(&mut self, needed: Inputs) -> Reg {
        if self.has_packed_ids() {
            return self.input(Input::ItemX);
        }
        let mut packed = None;
        for (dimension, input) in (0..).zip([Input::ItemX, Input::ItemY, Input::ItemZ]) {
            if needed.contains(input) && self.facts.limits.extents[dimension] > 1 {
                let id = self.input(input);
                let shifted = if dimension == 0 {
                    id
                } else {
                    self.word_op(Op::Shl, true, id.into(), (10 * dimension as i64).into())
                };
                packed = Some(packed.map_or(shifted, |earlier: Reg| {
                    self.word_op(Op::Or, true, earlier.into(), shifted.into())
                }));
            }
        }
        packed.unwrap_or_else(|| self.in_vector(ZERO, 1))
    }

    fn stack_address(&mut self, place: Place, extra: i64) -> Address {
        match place {
            Place::Slot(slot, offset) => {
                self.on_stack(Operand::Undef, Operand::Undef, Operand::Slot(slot, (offset + extra) as i32))
            }
            Place::Outgoing(offset) if offset + extra < 4096 => {
                self.on_stack(Operand::Undef, STACK_POINTER.into(), (offset + extra).into())
            }
            Place::Outgoing(offset) => {
                let offset = self.in_vector(word(offset + extra), 1);
                self.on_stack(offset.into(), STACK_POINTER.into(), ZERO)
            }
            Place::Pointer(pointer, offset) => {
                let (near, far) = ((offset + extra) % 4096, (offset + extra) / 4096 * 4096);
                let base = if far == 0 {
                    self.in_vector(pointer.into(), 1)
                } else {
                    self.word_op(Op::Add, true, pointer.into(), word(far))
                };
                self.on_stack(base.into(), ZERO, near.into())
            }
        }
    }
}

impl<'a> CallLowering<'a> for Gcn<'a> {
    type Assigner = CallAssigner;

    fn argument_assigner(&self) -> CallAssigner {
        CallAssigner::for_arguments()
    }

    fn result_assigner(&self) -> CallAssigner {
        CallAssigner::for_results()
    }

    fn load(&mut self, place: Place, bytes: u64, class: Class) -> Reg {
        let read = |index: i64| {
            let address = self.stack_address(place, 4 * index);
            self.emit_load(family::LOAD.of(bytes.min(4), false), 1, address).into()
        };
        let words: SmallVec<[Operand; 2]> = (0..shape_of(class).1.into()).map(read).collect();
        self.tuple(&words, true)
    }

    fn store(&mut self, place: Place, bytes: u64, reg: Reg) {
        let reg = self.in_vector(reg.into(), reg.width());
        for index in 0..bytes.div_ceil(4) as u16 {
            let address = self.stack_address(place, 4 * i64::from(index));
            self.emit_store(family::STORE.of(bytes.min(4), false), reg.slice(index, 1), address);
        }
    }

    fn address_of(&mut self, place: Place) -> Reg {
        let (base, offset) = match place {
            Place::Slot(slot, offset) => {
                return self.emit(I::frame_address, &[Operand::Slot(slot, offset as i32)]);
            }
            Place::Outgoing(offset) => (self.lane_address(STACK_POINTER), offset),
            Place::Pointer(pointer, offset) => (pointer, offset),
        };
        self.word_op(Op::Add, self.is_vector(base.into()), base.into(), word(offset))
    }

    fn class_for_bytes(&self, bytes: u64) -> Class {
        class(true, bytes.div_ceil(4) as u8)
    }

    fn spread_truth(&mut self, truth: Value) -> Reg {
        self.choose(truth, true, 1, word(-1), ZERO)
    }

    fn truth_as_number(&mut self, truth: Value, _: Class) -> Reg {
        self.choose(truth, true, 1, word(1), ZERO)
    }

    /// A call through a pointer stands in a loop over its targets.
    fn allows_tail_call(&self, call: Value) -> bool {
        self.direct_callee(call).is_some() && self.refusal(call).is_none()
    }

    fn emit_call(&mut self, call: Call) -> Result<()> {
        let needed = self
            .direct_callee(call.instruction)
            .map_or(self.facts.inputs, |id| self.plan.functions[id].inputs);
        let target = self.source(self.body.operand(call.instruction, 0));
        let target = self.in_scalar(target, 2);
        let mut inst = match call.is_tail {
            true => Inst::new(
                I::s_setpc_b64,
                &[Operand::Use(target, Constraint::Fixed(TAIL_CALL_TARGET.start()))],
            ),
            false => Inst::new(I::s_swappc_b64, &[Operand::def(RETURN_ADDRESS), target.into()]),
        };
        inst.operands.extend(call.operands);
        let mut has_item_ids = false;
        for (input, home) in needed.iter().filter_map(|input| Some((input, input.in_call(self.chip)?))) {
            let reg = match input.item_dimension() {
                Some(_) if std::mem::replace(&mut has_item_ids, true) => continue,
                Some(_) => self.packed_item_ids(needed),
                None => self.input_value(input),
            };
            inst.operands.push(Operand::Use(reg, Constraint::Fixed(home.start())));
        }
        let clobbers =
            if self.chip.has(ARCHITECTED_SCRATCH) { &ARCHITECTED_CALL_CLOBBERS } else { &CALL_CLOBBERS };
        inst.operands.extend((!call.is_tail).then_some(Operand::Clobbers(clobbers)));
        self.push(inst);
        Ok(())
    }

    fn emit_return(&mut self, operands: &[Operand]) {
        self.emit_void(I::s_setpc_b64, &[RETURN_ADDRESS.into()]);
        self.last().operands.extend_from_slice(operands);
    }
}

impl<'a> AsmSelector<'a> for Gcn<'a> {
    fn asm_register(&self, code: &str, ty: Type) -> Option<AsmRegister> {
        let words = |bits: u64| u8::try_from(bits.div_ceil(32)).ok();
        let width = if ty == Type::I1 && code != "v" {
            self.chip.mask_words()
        } else {
            words(8 * self.module.store_size(ty))?
        };
        let in_agprs =
            || try_class(true, width).filter(|_| self.chip.has(MFMA)).map(|_| accumulator_class(width));
        let Some(name) = code.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
            let class = match code {
                "a" => in_agprs(),
                "v" | "s" | "r" => try_class(code == "v", width),
                _ => None,
            };
            return Some(AsmRegister { class: class?, fixed: None });
        };
        let reg = self.asm_clobber(name).filter(|reg| reg.width() == width || reg.width() == 1)?;
        let class = if reg.start() >= A0 { in_agprs() } else { try_class(reg.start() >= V0, width) };
        Some(AsmRegister { class: class?, fixed: Some(reg.start()) })
    }

    fn asm_clobber(&self, name: &str) -> Option<Reg> {
        named(name).filter(|reg| reg.start() < A0 || self.chip.has(MFMA))
    }

    fn is_asm_immediate(&self, code: &str, value: i64) -> bool {
        match code {
            "I" => (-16..=64).contains(&value),
            "J" => i16::try_from(value).is_ok(),
            "A" => inline_code(self.chip, value, Field::B32).is_some(),
            "B" => i32::try_from(value).is_ok(),
            "C" => u32::try_from(value).is_ok() || (-16..0).contains(&value),
            _ => false,
        }
    }

    /// Narrow lanes are packed, and a lane mask becomes 0 or 1 in a VGPR.
    fn asm_input(&mut self, _whole: Type, parts: &[Value], class: Class) -> Option<Reg> {
        let ((bank, width), total) =
            (shape_of(class), parts.iter().map(|&part| usize::from(self.width_of(part))).sum::<usize>());
        if let [truth] = *parts
            && self.body.ty(truth) == Type::I1
            && bank != SCALAR_BANK
        {
            let number = self.truth_as_number(truth, class);
            return Some(self.in_class(number, class));
        }
        let mut sources: SmallVec<[Operand; 4]> = parts.iter().map(|&part| self.reg(part).into()).collect();
        if let [only] = sources[..] {
            return Some(self.in_class(only.reg()?, class));
        }
        if total != width.into() {
            let per_word = Some(total.div_ceil(width.into())).filter(|count| matches!(count, 2 | 4))?;
            let bits = 32 / per_word as i64;
            let pack = |lanes: &[Operand]| {
                (0..).zip(lanes).fold(ZERO, |all, (index, &lane)| {
                    let is_vector = self.is_vector(lane) || self.is_vector(all);
                    let lane = self.bit_field(is_vector, false, lane, 0, bits).into();
                    let lane = self.word_op(Op::Shl, is_vector, lane, (index * bits).into()).into();
                    self.word_op(Op::Or, is_vector, lane, all).into()
                })
            };
            sources = sources.chunks(per_word).map(pack).collect();
        }
        let tuple = self.tuple(&sources, bank != SCALAR_BANK);
        (tuple.width() == width).then(|| self.in_class(tuple, class))
    }

    fn asm_output(&mut self, reg: Reg, parts: &[Part]) -> Option<Regs> {
        let reg = if self.machine.bank_of(reg) == Some(ACCUMULATOR_BANK) {
            self.in_class(reg, class(true, reg.width()))
        } else {
            reg
        };
        let is_vector = self.is_vector(reg.into());
        let take = |part: &Part| {
            let (unit, start) = ((part.offset / 4) as u16, 8 * (part.offset % 4) as i64);
            let width = if parts.len() == 1 { reg.width() } else { part.bits.div_ceil(32) as u8 };
            let whole = (unit + u16::from(width) <= reg.width().into()).then(|| reg.slice(unit, width))?;
            Some(if start == 0 {
                whole
            } else {
                self.word_op(Op::LShr, is_vector, whole.into(), start.into())
            })
        };
        parts.iter().map(take).collect()
    }
}
