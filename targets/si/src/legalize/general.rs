//! What is not the target's own, yet has its own lowering: variadic calls, variable lanes.

use xllc_backend::expr::Emitter;
use xllc_ir::{Access, AttributeFlags, Builder, Op, Result, Type, Value};

use super::custom;
use crate::intrinsics::{Intrinsic, Special};

/// As in LLVM, the arguments for `...` go into a buffer in slots of four bytes, and a pointer to it follows the others.
pub fn pack_variadic_arguments(builder: &mut Builder, call: Value, fixed: usize) -> Result<()> {
    let (module, attributes) = (builder.module, builder.body.call(call).attributes.clone());
    let mut operands: Vec<Value> =
        std::iter::once(builder.operand(call, 0)).chain(builder.arguments(call)).collect();
    let rest = operands.split_off(1 + fixed);
    if (fixed..fixed + rest.len()).any(|index| {
        module.attributes(attributes.param(index)).has(AttributeFlags::BYVAL | AttributeFlags::BYREF)
    }) {
        return Err(builder.error(call, "a variadic argument that is passed by address is not supported"));
    }
    let slots = |builder: &Builder, value: Value| module.size_of(builder.ty(value)).div_ceil(4);
    let count = rest.iter().map(|&each| slots(builder, each)).sum::<u64>();
    let (buffer, mut offset) = (builder.stack_object(module.types.array(Type::I32, count.max(1)), 4), 0);
    for value in rest {
        let address = builder.ptr_offset(buffer, offset);
        builder.store(address, value, Access::aligned(4));
        offset += 4 * slots(builder, value) as i64;
    }
    operands.push(buffer);
    builder.set_operands(call, &operands);
    let info = builder.call_mut(call);
    (info.fixed_arguments, info.bundles) = (None, Box::default());
    info.attributes.params.truncate(fixed);
    Ok(())
}

/// Gives an `extractelement` or an `insertelement` with a variable lane its own operations, one for each word of
/// the lane, if the vector is too long for a few selects and fits a tuple of registers.
pub fn index_registers(builder: &mut Builder, access: Value) {
    let (count, ty) = (builder.operand_count(access), builder.ty(builder.operand(access, 0)));
    let (lane_bits, words) =
        (builder.module.layout.scalar_bits(ty), builder.module.layout.total_bits(ty) / 32);
    if builder.is_constant(builder.operand(access, count - 1))
        || lane_bits % 32 != 0
        || !(9..=32).contains(&words)
        || ty.element().is_ptr()
    {
        return;
    }
    let emitter = Emitter::new(builder);
    let special = |special: Special, ty: Type, operands: &[_]| {
        custom(&emitter, Intrinsic::Special(special), ty, operands)
    };
    let (whole, lane_type) =
        (emitter.operand(access, 0).bits_as(Type::vector(Type::I32, words)), Type::int(lane_bits));
    let first =
        emitter.operand(access, count - 1).to(Type::I32).binary(Op::UMin, ty.lanes() - 1) * (lane_bits / 32);
    let result = if count == 2 {
        let read = |lane, word: u32| {
            lane | special(Special::ReadIndexed, Type::I32, &[whole, first + word]).to(lane_type)
                << (32 * word)
        };
        (0..lane_bits / 32).fold(emitter.int(lane_type, 0), read).bits_as(ty.element())
    } else {
        let lane = emitter.operand(access, 1).to_bits();
        let write = |whole: _, word: u32| {
            special(
                Special::WriteIndexed,
                Type::vector(Type::I32, words),
                &[whole, first + word, (lane >> (32 * word)).to(Type::I32)],
            )
        };
        (0..lane_bits / 32).fold(whole, write).bits_as(ty)
    };
    emitter.builder().replace(access, result.value);
}
