//! `getelementptr` as integer arithmetic. The constant part of the offset is added last, where an access
//! can fold it and neighbouring accesses share all that comes before.

use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_ir::{Builder, ConstantKind, Cursor, Flags, Op, Result, Type, Value, sign_extend};

/// An integer constant, or a splat of one, truncated to 64 bits.
fn constant_index(builder: &Builder, index: Value) -> Option<i64> {
    builder.as_signed(index).or_else(|| match &builder.as_composite(index)?.kind {
        ConstantKind::Zero => Some(0),
        ConstantKind::Bits(bits) => Some(*bits as i64),
        ConstantKind::Wide(words) => Some(words[0] as i64),
        ConstantKind::Splat(each) => each.as_signed(),
        ConstantKind::Members(all) => all[0].as_signed().filter(|_| all.iter().all(|each| *each == all[0])),
        _ => None,
    })
}

/// An index as `variable + constant` in the index type `ty`.
fn split_index<'e>(index: Expr<'e>, ty: Type) -> (Expr<'e>, i64) {
    let emitter = index.emitter;
    let split = {
        let body = emitter.builder();
        let (sum, signed) = match body.op(index.value) {
            Op::SExt => (body.operand(index.value, 0), true),
            Op::ZExt if index.ty == ty => (body.operand(index.value, 0), false),
            _ => (index.value, true),
        };
        let (flags, bits) = (body.flags(sum), body.ty(sum).bits());
        let is_exact = match body.op(sum) {
            Op::Or => flags.contains(Flags::DISJOINT),
            // A sum that has other users is there anyway, and the access can take it as its index.
            Op::Add if bits >= ty.bits() => body.use_count(sum) == 1,
            Op::Add => flags.contains(if signed { Flags::NSW } else { Flags::NUW }),
            _ => false,
        };
        let addend = is_exact.then(|| body.as_bits(body.operand(sum, 1))).flatten();
        addend.map(|addend| {
            (body.operand(sum, 0), signed, if signed { sign_extend(addend, bits) } else { addend as i64 })
        })
    };
    match split {
        Some((variable, signed, addend)) => (emitter.wrap(variable).resize(ty, signed), addend),
        None => (index.resize(ty, true), 0),
    }
}

fn splat(value: Expr<'_>, shape: Type) -> Expr<'_> {
    if value.ty.is_vector() || !shape.is_vector() {
        return value;
    }
    value.emitter.op(Op::BuildVector, shape.with_element(value.ty), &vec![value; shape.lanes() as usize])
}

pub(super) fn lower(builder: &mut Builder, gep: Value) -> Result<()> {
    builder.seek(Cursor::Before(gep));
    let (module, shape, mut flags) = (builder.module, builder.ty(gep), builder.flags(gep));
    let index_type = module.layout.index_type(shape);
    let operands: SmallVec<[Value; 4]> = builder.operands(gep).collect();
    let (mut base, mut offset) = (operands[0], 0i64);
    if let Some([inner, bytes]) = builder.matches(base, Op::PtrAdd)
        && let Some(bytes) = builder.as_signed(bytes)
    {
        flags &= builder.flags(base);
        (base, offset) = (inner, bytes);
    }
    let mut ty = builder.element_type(gep);
    if ty.is_compound() && module.size_of(ty) == 0 {
        super::check_type(builder, gep, ty)?;
    }
    let emitter = Emitter::new(builder);
    let mut address = splat(emitter.wrap(base), shape);
    for (position, &index) in operands[1..].iter().enumerate() {
        let constant = constant_index(&emitter.builder(), index);
        let outer = ty;
        if position > 0 {
            ty = module.types.member(outer, constant.unwrap_or(0) as u64).expect("a verified index");
        }
        let step = |index: u64| {
            if position == 0 {
                module.size_of(ty).wrapping_mul(index)
            } else {
                module.member_offset(outer, index)
            }
        };
        if let Some(constant) = constant {
            offset = offset.wrapping_add(step(constant as u64) as i64);
            continue;
        }
        let (size, (variable, addend)) =
            (step(1) as i64, split_index(splat(emitter.wrap(index), shape), index_type));
        // An address that the source never formed may be out of bounds.
        if addend != 0 || offset != 0 && !flags.contains(Flags::NUW) {
            flags = Flags::empty();
        }
        offset = offset.wrapping_add(addend.wrapping_mul(size));
        let wraps = flags & (Flags::NUW | Flags::NSW);
        let bytes = match size {
            0 => continue,
            _ if size.count_ones() == 1 => variable.flagged(Op::Shl, size.trailing_zeros(), wraps),
            _ => variable.flagged(Op::Mul, size, wraps),
        };
        address = emitter
            .with(|builder| builder.emit_flagged(Op::PtrAdd, shape, &[address.value, bytes.value], flags));
    }
    let address = address.value;
    let address = add_offset(builder, address, offset, flags);
    builder.replace(gep, address);
    operands.into_iter().for_each(|each| builder.body.remove_if_dead(module, each));
    Ok(())
}

/// Takes the constant out of an extended `index | constant`, so that neighbouring bytes share one extension.
#[inline]
pub(super) fn split_byte_index(builder: &mut Builder, address: Value) {
    let [base, bytes] = builder.args(address);
    let is_extended = matches!(builder.op(bytes), Op::ZExt | Op::SExt) && builder.ty(bytes).is_int();
    if !is_extended || builder.op(builder.operand(bytes, 0)) != Op::Or {
        return;
    }
    builder.seek(Cursor::Before(address));
    let (ty, emitter) = (builder.ty(bytes), Emitter::new(builder));
    let (variable, addend) = split_index(emitter.wrap(bytes), ty);
    let variable = variable.value;
    if addend != 0 {
        let start = builder.ptr_add(base, variable);
        let moved = add_offset(builder, start, addend, Flags::empty());
        builder.replace(address, moved);
        builder.body.remove_if_dead(builder.module, bytes);
    }
}

pub(super) fn add_offset(builder: &mut Builder, address: Value, offset: i64, flags: Flags) -> Value {
    let ty = builder.ty(address);
    let index_type = builder.module.layout.index_type(ty);
    let wrap = |bytes: i64| sign_extend(bytes as u64, index_type.bits().min(64));
    match builder.as_global(address) {
        _ if wrap(offset) == 0 => address,
        Some((id, start)) => builder.global(ty, id, wrap(start.wrapping_add(offset))),
        None => {
            let bytes = builder.int(index_type, offset);
            builder.emit_flagged(Op::PtrAdd, ty, &[address, bytes], flags)
        }
    }
}
