//! Makes a `getelementptr`, or the plain addition that one of bytes is.

use crate::{Body, Module, Op, Type, Value};

/// The instruction, in no block yet. `operands` are a pointer, or a vector of them, and the indices.
#[inline]
pub fn create(module: &Module, body: &mut Body, source: Type, operands: &[Value]) -> Value {
    let base = body.ty(operands[0]);
    if source == Type::I8
        && matches!(*operands, [_, bytes] if body.ty(bytes) == module.layout.index_type(base))
    {
        return body.create(Op::PtrAdd, base, operands);
    }
    let vector = operands.iter().map(|&operand| body.ty(operand)).find(|ty| ty.is_vector());
    let value =
        body.create(Op::Gep, vector.map_or(base, |vector| vector.with_element(base.element())), operands);
    body.set_payload(value, source.to_raw());
    value
}
