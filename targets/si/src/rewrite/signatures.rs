//! Rewrites functions and calls so that each value has the type in which LLVM's convention passes it.
//!
//! gfx9 packs two lanes of a 16-bit vector into a register, SI passes `half` and `bfloat` as `float`, and an `inreg`
//! value takes any free SGPRs, aligned or not. After this, every legal part of a value has a register to itself.

use cranelift_entity::EntityRef;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::transform::find_instructions;
use xllc_backend::transform::lower_invoke::turn_into_call;
use xllc_ir::{AttributeFlags, AttributeSetId, Body, Builder, Cursor, Module, Op, Type, Unit, Value};

use crate::abi::is_kernel;
use crate::processors::HALF;
use crate::subtarget::Subtarget;

/// A larger aggregate goes through memory anyway, where only this module's code reads it.
const MOST_BYTES: u64 = 256;

struct Convention<'a> {
    chip: Subtarget,
    module: &'a Module,
}

pub fn rewrite_signatures(chip: Subtarget, unit: &mut Unit) {
    let convention = Convention { chip, module: &unit.module };
    for body in &mut unit.bodies {
        convention.rewrite_calls(body);
        if !is_kernel(&unit.module, body.function) {
            convention.rewrite_own(body);
        }
    }
    let retype = |id| {
        let (module, global) = (&unit.module, &unit.module.globals[id]);
        let function = global.as_function().filter(|_| !global.is_reserved() && !is_kernel(module, id))?;
        let (old, attributes) = (module.signature(id), &function.attributes);
        let params: Vec<Type> = old
            .params
            .iter()
            .enumerate()
            .map(|(index, &ty)| convention.passed(ty, Some(attributes.param(index))))
            .collect();
        Some((id, module.types.function(convention.passed(old.result, None), &params, old.variadic)))
    };
    for (id, ty) in unit.module.globals.keys().filter_map(retype).collect::<Vec<_>>() {
        unit.module.globals[id].value_type = ty;
    }
}

fn words(count: u32) -> Type {
    if count == 1 { Type::I32 } else { Type::vector(Type::I32, count) }
}

impl Convention<'_> {
    fn members(&self, ty: Type) -> impl Iterator<Item = Type> {
        let types = &self.module.types;
        (0..types.member_count(ty).unwrap_or(0)).filter_map(move |index| types.member(ty, index))
    }

    /// The type in which a value travels.
    fn passed(&self, ty: Type, attributes: Option<AttributeSetId>) -> Type {
        let module = self.module;
        if ty.is_compound() {
            let is_small = module.types.member_count(ty).is_some_and(|count| count <= MOST_BYTES)
                && module.size_of(ty) <= MOST_BYTES;
            let members: Vec<Type> =
                self.members(ty).take_while(|_| is_small).map(|each| self.passed(each, attributes)).collect();
            let is_same = members.iter().copied().zip(self.members(ty)).all(|(new, old)| new == old);
            return if is_same { ty } else { module.types.structure(&members) };
        }
        let element = ty.element();
        let is_scalar_register =
            || attributes.is_some_and(|id| module.attributes(id).has(AttributeFlags::INREG));
        match element {
            Type::F16 | Type::BF16 if !self.chip.has(HALF) => ty.with_element(Type::F32),
            Type::F16 | Type::BF16 | Type::I16 if ty.is_vector() && self.chip.has(HALF) => {
                words(ty.lanes().div_ceil(2))
            }
            Type::I64 | Type::F64 if is_scalar_register() => words(2 * ty.lanes()),
            _ if element.is_ptr() && is_scalar_register() && module.layout.scalar_bits(ty) == 64 => {
                words(2 * ty.lanes())
            }
            _ => ty,
        }
    }

    /// Converts a value to the type in which it travels, or back.
    fn convert(&self, builder: &mut Builder, value: Value, to: Type) -> Value {
        if builder.ty(value) == to {
            return value;
        } else if !to.is_compound() {
            return convert_lanes(Emitter::new(builder).wrap(value), to).value;
        }
        let start = builder.poison(to);
        (0..).zip(self.members(to)).fold(start, |whole, (index, ty)| {
            let member = builder.extract_value(value, index);
            let member = self.convert(builder, member, ty);
            builder.insert_value(whole, member, index)
        })
    }

    fn convert_operand(
        &self,
        body: &mut Body,
        user: Value,
        index: usize,
        attributes: Option<AttributeSetId>,
    ) {
        let operand = body.operand(user, index);
        let ty = self.passed(body.ty(operand), attributes);
        let converted = self.convert(&mut Builder::before(self.module, body, user), operand, ty);
        body.set_operand(user, index, converted);
    }

    fn rewrite_calls(&self, body: &mut Body) {
        for call in find_instructions(body, |op| matches!(op, Op::Call | Op::Invoke)) {
            if body.intrinsic(self.module, call).is_some() || body.op(body.operand(call, 0)) == Op::InlineAsm
            {
                continue;
            }
            let declared = body.callee(call).and_then(|id| self.module.globals[id].as_function());
            let named =
                body.call(call).fixed_arguments.map_or(body.arguments(call).len(), |fixed| fixed as usize);
            for index in 0..named {
                let own = Some(body.call(call).attributes.param(index))
                    .filter(|&id| !self.module.attributes(id).list().is_empty());
                self.convert_operand(
                    body,
                    call,
                    index + 1,
                    own.or(declared.map(|callee| callee.attributes.param(index))),
                );
            }
            let (ty, passed) = (body.ty(call), self.passed(body.ty(call), None));
            if passed != ty {
                if body.op(call) == Op::Invoke {
                    turn_into_call(self.module, body, call);
                }
                let mut builder = Builder::before(self.module, body, call);
                let twin = builder.detach_users(call);
                builder.set_type(twin, passed);
                builder.cursor = builder.after_definition(twin);
                let result = self.convert(&mut builder, twin, ty);
                builder.replace(call, result);
            }
        }
    }

    /// Rewrites a function's parameters and returns.
    fn rewrite_own(&self, body: &mut Body) {
        let attributes = &self.module.function(body.function).attributes;
        let result = self.module.signature(body.function).result;
        if self.passed(result, None) != result {
            find_instructions(body, |op| op == Op::Ret)
                .into_iter()
                .for_each(|exit| self.convert_operand(body, exit, 0, None));
        }
        let passed = |param: Value| self.passed(body.ty(param), Some(attributes.param(param.index())));
        let types: Vec<(Type, Type)> = body.params().map(|param| (body.ty(param), passed(param))).collect();
        if types.iter().all(|(old, new)| old == new) {
            return;
        }
        let users = find_instructions(body, Op::is_instruction);
        let start: Cursor = body.after_phis(body.entry());
        let mut builder = Builder::new(self.module, body, start);
        let restore = |(param, (old, new)): (Value, (Type, Type))| {
            builder.set_type(param, new);
            self.convert(&mut builder, param, old)
        };
        let restored: Vec<Value> = (0..).map(Value::new).zip(types).map(restore).collect();
        for user in users {
            for index in 0..body.operand_count(user) {
                if let Some(&value) = restored.get(body.operand(user, index).index()) {
                    body.set_operand(user, index, value);
                }
            }
        }
    }
}

fn convert_lanes(value: Expr<'_>, to: Type) -> Expr<'_> {
    let (emitter, from) = (value.emitter, value.ty);
    let cast = |op: Op, value: Expr<'_>, ty: Type| emitter.op(op, ty, &[emitter.wrap(value.value)]);
    match (from.element(), to.element()) {
        (Type::F16 | Type::BF16, Type::F32) => cast(Op::FpExt, value, to),
        (Type::F32, Type::F16) => cast(Op::FpTrunc, value, to),
        (Type::F32, Type::BF16) => {
            let shifted = emitter.with(|builder| {
                let bits = builder.cast(Op::Bitcast, value.value, from.with_element(Type::I32));
                builder.binary_int(Op::LShr, bits, 16)
            });
            cast(Op::Bitcast, cast(Op::Trunc, shifted, to.with_element(Type::I16)), to)
        }
        (element, _) if element.is_ptr() => {
            cast(Op::Bitcast, cast(Op::PtrToInt, value, from.with_element(Type::I64)), to)
        }
        (_, element) if element.is_ptr() => {
            cast(Op::IntToPtr, cast(Op::Bitcast, value, to.with_element(Type::I64)), to)
        }
        // An odd number of 16-bit lanes leaves half of the last word unused.
        (Type::I32, element) if element.bits() == 16 => {
            resized(cast(Op::Bitcast, value, Type::vector(element, 2 * from.lanes())), to.lanes())
        }
        (element, _) if element.bits() == 16 => cast(Op::Bitcast, resized(value, 2 * to.lanes()), to),
        _ => cast(Op::Bitcast, value, to),
    }
}

fn resized(vector: Expr<'_>, lanes: u32) -> Expr<'_> {
    if vector.ty.lanes() == lanes {
        return vector;
    }
    vector.emitter.with(|builder| {
        let element = vector.ty.element();
        let lane = |index: u32| {
            if index < vector.ty.lanes() {
                builder.extract_element(vector.value, index)
            } else {
                builder.zero(element)
            }
        };
        let all: Vec<Value> = (0..lanes).map(lane).collect();
        builder.emit(Op::BuildVector, Type::vector(element, lanes), &all)
    })
}
