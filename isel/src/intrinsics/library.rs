//! The intrinsics that are calls of the runtime library, and filling memory with a pattern.

use xllc_backend::expr::Expr;
use xllc_ir::Intrinsic::*;
use xllc_ir::{Access, Type, Value};

use super::Call;

fn call_of<'e>(call: &Call<'e>, name: &str, arguments: &[Expr<'e>]) {
    let values: Vec<Value> = arguments.iter().map(|each| each.value).collect();
    call.emitter.builder().call_external(Type::VOID, name, &values);
}

pub(super) fn lower<'e>(call: &Call<'e>) -> Option<Expr<'e>> {
    let (emitter, access) = (call.emitter, Access::aligned(8));
    // No C library has a larger environment.
    let buffer = |ty: Type| {
        emitter.with(|builder| builder.stack_object(Type::int(ty.bits().max(512)), access.align()))
    };
    let setter = if matches!(call.intrinsic, SetModes | ResetModes) { "fesetmode" } else { "fesetenv" };
    match (call.intrinsic, &call.arguments[..]) {
        (GetEnvironment | GetModes, []) => {
            let state = buffer(call.ty);
            call_of(call, if call.intrinsic == GetModes { "fegetmode" } else { "fegetenv" }, &[state]);
            return Some(emitter.load(call.ty, state, access));
        }
        (SetEnvironment | SetModes, &[value]) => {
            let state = buffer(value.ty);
            emitter.store(state, value, access);
            call_of(call, setter, &[state]);
        }
        // The address that stands for the default.
        (ResetEnvironment | ResetModes, []) => call_of(call, setter, &[emitter.int(Type::PTR, -1)]),
        (_, &[to, source, length, element]) => {
            let size = element.constant().filter(|&size| size.is_power_of_two() && size <= 16)?;
            let verb = match call.intrinsic {
                ElementwiseCopy => "memcpy",
                ElementwiseMove => "memmove",
                _ => "memset",
            };
            let length = length.to(emitter.module.layout.index_type(to.ty));
            call_of(call, &format!("__llvm_{verb}_element_unordered_atomic_{size}"), &[to, source, length]);
        }
        _ => return None,
    }
    Some(call.nothing())
}

pub(super) fn fill_with_pattern<'e>(call: &Call<'e>) -> Option<Expr<'e>> {
    let (emitter, &[start, pattern, count, volatile]) = (call.emitter, &call.arguments[..]) else {
        return None;
    };
    let size = emitter.module.size_of(pattern.ty);
    let access = Access {
        volatile: volatile.constant()? != 0,
        ..Access::aligned(call.argument_align(0)).at_offset(size)
    };
    let [] = emitter.when(count.differs(0), [], || {
        emitter.repeat([start, count], |[address, left]| {
            emitter.store(address, pattern, access);
            ([address.offset(size as i64), left - 1], left.differs(1))
        });
        []
    });
    Some(call.nothing())
}
