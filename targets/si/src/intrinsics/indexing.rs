//! Vectors as tuples of registers, which can be indexed.

use xllc_backend::expr::Emitter;
use xllc_ir::{Builder, Op, Type, Value};

use crate::legalize::custom;
use crate::operations::{Operation, Special};

/// Gives an `extractelement` or an `insertelement` with a variable lane its own operations, one for each word of
/// the lane, if the vector is too long for a few selects and fits a tuple of registers.
pub fn index_registers(builder: &mut Builder, access: Value) {
    let (count, ty) = (builder.operand_count(access), builder.ty(builder.operand(access, 0)));
    if !ty.is_vector() {
        return;
    }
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
        custom(&emitter, Operation::Special(special), ty, operands)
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
