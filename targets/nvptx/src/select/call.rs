//! Parameters, results, calls and intrinsics. The passes have left only values whose parts are whole fields.

use xllc_backend::intrinsics::Effect;
use xllc_backend::lowering::Part;
use xllc_backend::machine::{Inst, Operand, Symbol};
use xllc_ir::{Op, Result, Type, Value};
use xllc_isel::inline_asm::AsmSelector;
use xllc_isel::select::{Regs, Selector};

use super::PtxSelector;
use crate::abi::{CallSite, Field, Prototype, is_direct};
use crate::instructions::{PtxType, Row, Space};
use crate::intrinsics::Choice;
use crate::legalize::F32X2;
use crate::print::RESULT;
use crate::processors::ONLY_SYNCHRONISED_WARPS;
use crate::registers::{B64, class_of_type};
use crate::tti::is_kernel;

impl PtxSelector<'_, '_> {
    pub(super) fn load_parameters(&mut self) {
        let body = self.body;
        for parameter in body.params() {
            if self.is_requested(parameter) {
                let address = [Operand::symbol(Symbol::Label(parameter.as_u32()), 0), 0.into()];
                let modifiers = Space::Parameter | self.moving(body.ty(parameter));
                let reg = self.make(Row::Load, modifiers, self.class_of(parameter), &address);
                self.define(parameter, reg);
            }
        }
    }

    pub(super) fn select_return(&mut self, ret: Value) {
        let body = self.body;
        if let Some(value) =
            body.operands(ret).next().filter(|&each| is_direct(body.ty(each)) && !body.is_undefined(each))
        {
            let operands = [self.operand(value), Operand::symbol(Symbol::Label(RESULT), 0), 0.into()];
            self.perform(Row::Store, Space::Parameter | self.moving(body.ty(value)), &operands);
        }
        self.emit_void(Row::Return, &[]);
    }

    pub(super) fn select_call(&mut self, call: Value) -> Result<()> {
        let (body, module) = (self.body, self.module);
        match body.intrinsic(module, call) {
            _ if body.op(body.operand(call, 0)) == Op::InlineAsm => self.select_asm(call),
            None => self.select_device_call(call),
            Some(_) => self.select_intrinsic(call),
        }
    }

    fn select_asm(&mut self, call: Value) -> Result<()> {
        let body = self.body;
        body.arguments(call)
            .filter_map(|each| body.as_global(each))
            .for_each(|(id, _)| _ = self.name_global(id));
        self.selected.has_assembly = true;
        self.select_inline_asm(call)
    }

    /// A new register for each type, and an instruction that starts with their defs.
    fn start_with_results(&mut self, row: Row, types: impl Iterator<Item = Type>) -> (Regs, Inst) {
        let new_reg = |ty: Type| {
            let class = class_of_type(self.numeric(ty));
            self.machine.new_reg(class)
        };
        let regs: Regs = types.map(new_reg).collect();
        let mut inst = Inst::new(row, &[]);
        inst.operands.extend(regs.iter().map(|&reg| Operand::def(reg)));
        (regs, inst)
    }

    fn select_intrinsic(&mut self, call: Value) -> Result<()> {
        let (body, module, plan) = (self.body, self.module, self.plan);
        let Some(resolved) = plan.intrinsics.checked(self.context, call)? else {
            return Err(self.unsupported());
        };
        let name = || format!("`{}`", body.intrinsic_name(module, call).unwrap_or_default());
        let instruction = &resolved.action;
        self.require(instruction.needs, name)?;
        if instruction.is_unsynchronised && plan.subtarget.has(ONLY_SYNCHRONISED_WARPS) {
            let remedy = "is gone since PTX 6.4 on sm_70 and later: call its `.sync` form";
            return Err(body.error(call, format!("{} {remedy}", name())));
        }
        let row = match resolved.effect {
            Effect::Pure | Effect::SetsFlags => Row::PureIntrinsic,
            Effect::Reads => Row::ReadingIntrinsic,
            Effect::Ordered => Row::OrderedIntrinsic,
            Effect::AcrossLanes | Effect::Convergent => Row::ConvergentIntrinsic,
        };
        // A row names each lane of a vector of floats, though a register may hold two.
        let parts = self.context.lowering.parts(module, body.ty(call));
        let lanes = |part: &Part| if part.ty == F32X2 { vec![Type::F32; 2] } else { vec![part.ty] };
        let (results, mut inst) = self.start_with_results(row, parts.iter().flat_map(lanes));
        for (position, argument) in body.arguments(call).enumerate() {
            let is_constant =
                instruction.constant_arguments.checked_shr(position as u32).is_some_and(|bits| bits & 1 == 1);
            for part in self.parts_of(argument) {
                if body.ty(part) == F32X2 {
                    let pair = self.reg(part);
                    inst.operands.extend(self.unpack(pair).map(Operand::from));
                    continue;
                }
                inst.operands.push(match body.as_bits(part) {
                    Some(bits) if is_constant => (bits as i64).into(),
                    _ if instruction.takes_numbers && body.ty(part).is_int() => self.operand(part),
                    _ => self.reg(part).into(),
                });
            }
        }
        for choice in Choice::all_in(&instruction.syntax) {
            if let Operand::Imm(value) = inst.operands[choice.operand]
                && choice.pick(value).is_none()
            {
                return Err(body.error(call, format!("{} has no variant for the argument {value}", name())));
            }
        }
        inst.modifiers = body.callee(call).expect("a direct call").as_u32();
        self.push(inst);
        let mut results = results.into_iter();
        let mut next = || results.next().expect("a result");
        let joined = |part: &Part| if part.ty == F32X2 { self.pack(B64, [next(), next()]) } else { next() };
        let results: Regs = parts.iter().map(joined).collect();
        self.define_parts(call, &results);
        Ok(())
    }

    fn fields(&self, parameter: u32, value: Value) -> Vec<Field> {
        let field = |part: Part| {
            let is_whole = !part.ty.is_int() || part.bits == part.ty.bits();
            let ty = if is_whole { self.moving(part.ty) } else { PtxType::integer(part.bits, false) };
            Field { parameter, offset: part.offset as u32, ty }
        };
        self.context.lowering.parts(self.module, self.body.ty(value)).into_iter().map(field).collect()
    }

    fn select_device_call(&mut self, call: Value) -> Result<()> {
        let (body, module) = (self.body, self.module);
        let types = body.arguments(call).map(|each| body.ty(each));
        let own = Prototype::new(module, body.ty(call), types, &body.call(call).attributes, false);
        let named = body.callee(call).map(|id| self.name_global(id));
        let function = named
            .filter(|&(id, offset)| offset == 0 && module.globals[id].as_function().is_some())
            .map(|(id, _)| id);
        if let Some(id) = function.filter(|&id| is_kernel(module, id)) {
            let message = format!(
                "the kernel `{}` cannot be called: only a host launches it",
                module.globals[id].display_name()
            );
            return Err(body.error(call, message));
        }
        // `ptxas` checks a direct call against the declaration, so one that differs goes through a register.
        let (callee, prototype) = match function
            .map(|id| (id, Prototype::of(module, id)))
            .filter(|(_, declared)| declared.is_like(&own))
        {
            Some((id, declared)) => (Operand::symbol(Symbol::Global(id), 0), declared),
            None => (self.reg(body.operand(call, 0)).into(), own),
        };
        let parts = self.context.lowering.parts(module, body.ty(call));
        let (results, mut inst) = self.start_with_results(Row::Call, parts.iter().map(|part| part.ty));
        let mut fields = self.fields(RESULT, call);
        inst.operands.push(callee);
        for (position, argument) in (0..).zip(body.arguments(call)) {
            for (field, part) in self.fields(position, argument).into_iter().zip(self.parts_of(argument)) {
                if !body.is_undefined(part) {
                    let is_narrow = body.ty(part).is_int() && field.ty != self.moving(body.ty(part));
                    inst.operands.push(if is_narrow {
                        self.for_narrow_store(part)
                    } else {
                        self.operand(part)
                    });
                    fields.push(field);
                }
            }
        }
        inst.modifiers = self.selected.calls.len() as u32;
        self.selected.calls.push(CallSite { prototype, fields });
        self.push(inst);
        self.define_parts(call, &results);
        Ok(())
    }
}
