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
use crate::instructions::{Field, I, ISA, family, inline_code};
use crate::plan::resolve_alias;
use crate::registers::{
    CALL_CLOBBERS, RETURN_ADDRESS, STACK_POINTER, V0, VECTOR_BANK, class, named, try_class,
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
        let arrival = |(input, reg): (Input, Option<Reg>)| Some((reg?, input.in_call()?));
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
        let refusal = match self.body.op(self.body.operand(call, 0)) {
            Op::InlineAsm => return self.select_inline_asm(call),
            _ if self.body.intrinsic(self.module, call).is_some() => {
                self.plan.intrinsics.checked(self.context, call)?;
                return Err(self.unsupported());
            }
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
            _ => return self.lower_call(call),
        };
        Err(self.body.error(call, refusal))
    }

    /// The three ids of a work-item in one register.
    fn packed_item_ids(&mut self, needed: Inputs) -> Reg {
        if !self.facts.is_kernel {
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
                Address::scratch(Operand::Undef, Operand::Undef, Operand::Slot(slot, (offset + extra) as i32))
            }
            Place::Outgoing(offset) if offset + extra < 4096 => {
                Address::scratch(Operand::Undef, STACK_POINTER.into(), (offset + extra).into())
            }
            Place::Outgoing(offset) => {
                Address::scratch(self.in_vector(word(offset + extra), 1).into(), STACK_POINTER.into(), ZERO)
            }
            Place::Pointer(pointer, offset) => {
                let (near, far) = ((offset + extra) % 4096, (offset + extra) / 4096 * 4096);
                let base = if far == 0 {
                    self.in_vector(pointer.into(), 1)
                } else {
                    self.word_op(Op::Add, true, pointer.into(), word(far))
                };
                Address::scratch(base.into(), ZERO, near.into())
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
        let words: SmallVec<[Operand; 2]> = (0..ISA.class(class).width.into()).map(read).collect();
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
            Place::Outgoing(offset) => (self.emit(I::s_lshr_b32, &[STACK_POINTER.into(), 6.into()]), offset),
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

    fn emit_call(&mut self, call: Call) -> Result<()> {
        let needed = self
            .direct_callee(call.instruction)
            .map_or(self.facts.inputs, |id| self.plan.functions[id].inputs);
        let target = self.source(self.body.operand(call.instruction, 0));
        let target = self.in_scalar(target, 2);
        let mut inst = Inst::new(I::s_swappc_b64, &[Operand::def(RETURN_ADDRESS), target.into()]);
        inst.operands.extend(call.operands);
        let mut has_item_ids = false;
        for (input, home) in needed.iter().filter_map(|input| Some((input, input.in_call()?))) {
            let reg = match input.item_dimension() {
                Some(_) if std::mem::replace(&mut has_item_ids, true) => continue,
                Some(_) => self.packed_item_ids(needed),
                None => self.input_value(input),
            };
            inst.operands.push(Operand::Use(reg, Constraint::Fixed(home.start())));
        }
        inst.operands.push(Operand::Clobbers(&CALL_CLOBBERS));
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
        let width = if ty == Type::I1 && code != "v" { 2 } else { words(8 * self.module.store_size(ty))? };
        let Some(name) = code.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
            return Some(AsmRegister {
                class: try_class(code == "v", width).filter(|_| matches!(code, "v" | "s" | "r"))?,
                fixed: None,
            });
        };
        let reg = named(name).filter(|reg| reg.width() == width || reg.width() == 1)?;
        Some(AsmRegister { class: try_class(reg.start() >= V0, width)?, fixed: Some(reg.start()) })
    }

    fn asm_clobber(&self, name: &str) -> Option<Reg> {
        named(name)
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
        let (info, total) =
            (ISA.class(class), parts.iter().map(|&part| usize::from(self.width_of(part))).sum::<usize>());
        let mut sources: SmallVec<[Operand; 4]> = parts.iter().map(|&part| self.reg(part).into()).collect();
        if let [only] = sources[..] {
            return Some(self.in_class(only.reg()?, class));
        }
        if total != info.width.into() {
            let per_word = Some(total.div_ceil(info.width.into())).filter(|count| matches!(count, 2 | 4))?;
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
        Some(self.tuple(&sources, info.bank == VECTOR_BANK)).filter(|reg| reg.width() == info.width)
    }

    fn asm_output(&mut self, reg: Reg, parts: &[Part]) -> Option<Regs> {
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
