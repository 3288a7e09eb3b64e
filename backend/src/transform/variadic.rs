//! Variadic calls as LLVM makes them on GPUs: the arguments for `...` go into a buffer of the caller's, and a pointer
//! to it follows the others.

use smallvec::SmallVec;
use xllc_ir::{Access, Builder, Module, Type, Value};

/// Where in the buffer an argument may start.
#[derive(Clone, Copy, Debug)]
pub enum Slots {
    /// At the alignment of its type.
    Natural,
    /// At any multiple of four bytes.
    Words,
}

/// Does nothing to a call that is not variadic. The builder must stand before the call.
pub fn pack_arguments(builder: &mut Builder, call: Value, slots: Slots) {
    let Some(fixed) = builder.body.call(call).fixed_arguments.map(|count| count as usize) else { return };
    let module = builder.module;
    let mut operands: SmallVec<[Value; 8]> =
        builder.operands(call).take(1 + builder.arguments(call).len()).collect();
    let (mut size, mut fields) = (0u64, Vec::new());
    let mut align = match slots {
        Slots::Natural => 8,
        Slots::Words => 4,
    };
    for (index, argument) in (fixed..).zip(operands.drain(1 + fixed..)) {
        let (value, ty) = passed_value(builder, call, index, argument);
        let own = match slots {
            Slots::Natural => module.align_of(ty).into(),
            Slots::Words => 4,
        };
        let offset = size.next_multiple_of(own);
        fields.push((value, offset));
        (size, align) = (offset + module.size_of(ty), own.max(align));
    }
    let buffer = if fields.is_empty() {
        builder.zero(Type::ptr(module.layout.alloca_space))
    } else {
        builder.stack_object(array_of_words(module, size.next_multiple_of(4), 4), align)
    };
    for (value, offset) in fields {
        let address = builder.ptr_offset(buffer, offset as i64);
        builder.store(address, value, Access::aligned(align).at_offset(offset));
    }
    operands.push(buffer);
    builder.set_operands(call, &operands);
    let info = builder.call_mut(call);
    (info.fixed_arguments, info.bundles) = (None, Box::default());
    info.attributes.params.truncate(fixed);
}

/// What goes into the buffer, and the type that it has for the callee. Padding is copied too, since it may be a union's.
fn passed_value(builder: &mut Builder, call: Value, index: usize, argument: Value) -> (Value, Type) {
    let (module, ty) = (builder.module, builder.ty(argument));
    let attributes = module.attributes(builder.body.call(call).attributes.param(index));
    let Some(pointee) = attributes.ty("byval").or(attributes.ty("byref")).filter(|_| ty.is_ptr()) else {
        return (argument, ty);
    };
    let align = attributes.int("align").unwrap_or(module.align_of(pointee).into());
    (
        builder.load(
            array_of_words(module, module.size_of(pointee), align),
            argument,
            Access::aligned(align),
        ),
        pointee,
    )
}

/// The array that holds `size` bytes in the widest words that `align` allows.
pub fn array_of_words(module: &Module, size: u64, align: u64) -> Type {
    let word = 1 << (size | align | 8).trailing_zeros();
    module.types.array(Type::int(8 * word), size / u64::from(word))
}
