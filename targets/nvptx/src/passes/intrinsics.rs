//! Replaces the intrinsics that ordinary IR can express, and `va_arg`, by that IR.
//!
//! A `va_list` is a pointer into a buffer of the caller's, where each argument lies at its own alignment.

use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Access, Builder, Op, Ordering, Result, RmwOp, SyncScope, Type, Value};

use crate::instructions::Space;
use crate::intrinsics::{Callee, Meaning};
use crate::legalize::PARAMETER_ADDRESS;
use crate::plan::ModulePlan;

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, plan) = (function.module, function.shared.plan::<ModulePlan>());
    for instruction in find_instructions(&function.body, |op| matches!(op, Op::Call | Op::VaArg)) {
        let (body, ty) = (&function.body, function.body.ty(instruction));
        let meaning = match (body.op(instruction) == Op::Call).then(|| plan.callee(body, instruction)) {
            Some(&Callee::Ordinary(meaning)) => Some(meaning),
            Some(_) => continue,
            None => None,
        };
        let arguments: SmallVec<[Value; 4]> =
            meaning.iter().flat_map(|_| body.arguments(instruction)).collect();
        let mut builder = Builder::before(module, &mut function.body, instruction);
        let emitter = Emitter::new(&mut builder);
        let arguments: Vec<Expr> = arguments.iter().map(|&each| emitter.wrap(each)).collect();
        let result = match meaning {
            Some(meaning) => express(&emitter, plan, meaning, ty, &arguments),
            None => Some(next_argument(emitter.operand(instruction, 0), ty)),
        };
        let Some(result) = result.map(|each| each.value) else {
            let name = function.body.intrinsic_name(module, instruction).unwrap_or_default();
            return Err(function
                .body
                .error(instruction, format!("`{name}` cannot be called with these types here")));
        };
        function.body.replace(instruction, result);
    }
    Ok(())
}

fn next_argument(list: Expr<'_>, ty: Type) -> Expr<'_> {
    let (emitter, word) = (list.emitter, Access::aligned(8));
    let align = i64::from(emitter.module.align_of(ty));
    let address = ((emitter.load(Type::I64, list, word) + (align - 1)) & -align).bits_as(Type::PTR);
    emitter.store(list, address.offset(emitter.module.size_of(ty) as i64), word);
    emitter.load(ty, address, Access::aligned(align as u64))
}

/// `None` if the types do not suit the meaning.
fn express<'e>(
    emitter: &'e Emitter<'e>,
    plan: &ModulePlan,
    meaning: Meaning,
    ty: Type,
    arguments: &[Expr<'e>],
) -> Option<Expr<'e>> {
    let module = emitter.module;
    let is_number = |ty: Type| ty.is_int() || ty.is_float();
    let nothing = || emitter.with(|builder| builder.undef(ty));
    let relaxed = |scope: SyncScope| Access {
        ordering: Ordering::Monotonic,
        scope,
        ..Access::aligned(module.store_size(ty).next_power_of_two())
    };
    Some(match (meaning, arguments) {
        (Meaning::Nothing, _) => nothing(),
        (Meaning::Zero, _) if ty.is_int() || ty.is_ptr() => emitter.int(ty, 0),
        (Meaning::Operation(Op::Sqrt), &[value]) if value.ty == ty && ty.is_float() => value.unary(Op::Sqrt),
        (Meaning::Operation(op), &[value]) if value.ty == ty && ty.is_int() => match op {
            Op::Abs => emitter.op(op, ty, &[value, emitter.int(Type::I1, 0)]),
            Op::BitReverse => value.unary(op),
            _ => return None,
        },
        (Meaning::Operation(op), &[left, right]) if ty.is_int() && [left.ty, right.ty] == [ty; 2] => {
            (!matches!(op, Op::Abs | Op::BitReverse | Op::Sqrt)).then(|| left.binary(op, right))?
        }
        (Meaning::Cast(Op::Bitcast), &[value])
            if is_number(ty) && is_number(value.ty) && ty.bits() == value.bits() =>
        {
            value.bits_as(ty)
        }
        (Meaning::Cast(Op::AddrSpaceCast), &[value]) if ty.is_ptr() && value.ty.is_ptr() => {
            value.cast(Op::AddrSpaceCast, ty)
        }
        (Meaning::Count(op), &[value]) if ty.is_int() && value.ty.is_int() => {
            if op == Op::Ctlz { value.count(op, false) } else { value.unary(op) }.to(ty)
        }
        (Meaning::Rotate(op), &[value, amount]) if value.ty == ty && ty.is_int() && amount.ty.is_int() => {
            emitter.op(op, ty, &[value, value, amount.to(ty)])
        }
        (Meaning::SwapWords, &[value]) if [ty, value.ty] == [Type::I64; 2] => {
            emitter.op(Op::Fshl, ty, &[value, value, value.number(32)])
        }
        (Meaning::HalfToFloat, &[value]) if (ty, value.ty) == (Type::F32, Type::I16) => {
            value.bits_as(Type::F16).cast(Op::FpExt, ty)
        }
        (Meaning::ReadOnlyLoad, &[pointer, align]) if pointer.ty.is_ptr() && module.types.is_sized(ty) => {
            let align = align
                .constant()
                .filter(|align| align.is_power_of_two())
                .unwrap_or(module.align_of(ty).into());
            let load = emitter.load(
                ty,
                pointer.cast(Op::AddrSpaceCast, Type::ptr(Space::GLOBAL)),
                Access::aligned(align),
            );
            super::mark_invariant(&mut emitter.builder(), load.value, plan.marker);
            load
        }
        (Meaning::Atomic(op, scope), &[pointer, value]) if pointer.ty.is_ptr() && value.ty == ty => {
            let is_suited =
                if op == RmwOp::FAdd { ty.element().is_float() } else { ty.is_int() && ty.bits() >= 8 };
            is_suited.then(|| {
                emitter.with(|builder| builder.atomic_rmw(op, pointer.value, value.value, relaxed(scope)))
            })?
        }
        (Meaning::CompareExchange(scope), &[pointer, expected, new])
            if pointer.ty.is_ptr() && ty.is_int() && [expected.ty, new.ty] == [ty; 2] =>
        {
            let access = Access { failure_ordering: Ordering::Monotonic, ..relaxed(scope) };
            emitter.with(|builder| {
                let outcome = builder.cmpxchg(pointer.value, expected.value, new.value, access);
                builder.extract_value(outcome, 0)
            })
        }
        (Meaning::VaStart, &[list]) if list.ty.is_ptr() => {
            let signature =
                Some(module.signature(emitter.builder().function)).filter(|each| each.variadic)?;
            let position = emitter.int(Type::I32, signature.params.len() as i64).value;
            let home = emitter
                .with(|builder| builder.custom(&PARAMETER_ADDRESS, Type::ptr(Space::PARAMETER), &[position]));
            emitter.store(list, emitter.load(Type::I64, home, Access::aligned(8)), Access::aligned(8));
            nothing()
        }
        (Meaning::VaCopy, &[to, from]) if to.ty.is_ptr() && from.ty.is_ptr() => {
            emitter.store(to, emitter.load(Type::I64, from, Access::aligned(8)), Access::aligned(8));
            nothing()
        }
        _ => return None,
    })
}
