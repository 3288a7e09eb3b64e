//! The typing rules that instructions and constant expressions share.

use crate::limits::{MAX_OBJECT_BYTES, MAX_VALUE_MEMBERS, MAX_VECTOR_BITS};
use crate::{Compound, Constant, ConstantKind, Module, Op, Type};

/// What is wrong, if anything.
pub(crate) type Verdict<T = ()> = Result<T, &'static str>;

#[inline(always)]
pub(crate) fn require(condition: bool, message: &'static str) -> Verdict {
    if condition { Ok(()) } else { Err(message) }
}

/// The type of a variable, a stack object or a `byval` parameter.
pub(crate) fn check_object_type(module: &Module, ty: Type) -> Verdict {
    let shape = module.types.shape(ty).ok_or("the type nests too deeply")?;
    require(shape.sized, "the type has no size")?;
    require(!shape.exotic, "objects of scalable or target extension types are not supported")?;
    require(module.size_of(ty) <= MAX_OBJECT_BYTES, "the size is over the limit of 2^47 bytes")
}

/// The type of an SSA value.
#[inline]
pub(super) fn check_value_type(module: &Module, ty: Type) -> Verdict {
    if !ty.is_compound() {
        require(
            !ty.is_vector() || !int(ty) || ty.bits() * ty.lanes() <= MAX_VECTOR_BITS,
            "a vector has more bits than the limit of 2^21",
        )?;
        return require(ty != Type::LABEL, "a value cannot be a label");
    }
    let shape = module.types.shape(ty).ok_or("the type nests too deeply")?;
    require(shape.sized, "a value's type must have a size")?;
    require(shape.members <= MAX_VALUE_MEMBERS, "an aggregate value has more members than the limit of 65536")
}

/// The member that `extractvalue` or `insertvalue` names.
pub(crate) fn member_type(module: &Module, aggregate: Type, indices: &[u32]) -> Verdict<Type> {
    require(!indices.is_empty(), "an index is needed")?;
    indices.iter().try_fold(aggregate, |ty, &index| {
        let count = module.types.member_count(ty).filter(|_| ty.is_compound());
        require(
            u64::from(index) < count.ok_or("only a struct or an array has members")?,
            "the index is out of range",
        )?;
        module.types.member(ty, index.into()).ok_or("the index is out of range")
    })
}

/// The result of a `getelementptr`, from the type of each index and its value if that is constant.
#[inline]
pub(crate) fn gep_type(
    module: &Module,
    source: Type,
    base: Type,
    indices: impl Iterator<Item = (Type, Option<u64>)>,
) -> Verdict<Type> {
    require(base.element().is_ptr(), "the base must be a pointer")?;
    let shape = module.types.shape(source).ok_or("the type nests too deeply")?;
    require(!shape.exotic, "indexing scalable or target extension types is not supported")?;
    let (mut result, mut indexed) = (base, None);
    for (ty, value) in indices {
        require(shape.sized, "the type has no size")?;
        require(ty.element().is_int(), "an index must be an integer")?;
        if ty.is_vector() {
            require(!result.is_vector() || result.lanes() == ty.lanes(), "the vectors differ in length")?;
            result = ty.with_element(base.element());
        }
        indexed = Some(match indexed.map(|outer| (outer, module.types.compound(outer))) {
            None => source,
            Some((_, Some(Compound::Struct(each)))) => {
                let field = value
                    .filter(|_| ty.element() == Type::I32)
                    .ok_or("a struct's index must be a constant `i32`")?;
                *each.fields.get(field as usize).ok_or("the struct has no such field")?
            }
            Some((_, Some(&Compound::Array { element, .. }))) => element,
            Some((outer, _)) if outer.is_vector() => outer.element(),
            Some(_) => return Err("there are too many indices"),
        });
    }
    Ok(result)
}

/// The lanes of the mask for two vectors of `lanes` lanes.
pub(crate) fn check_shuffle_mask(mask: &Constant, lanes: u32) -> Verdict {
    let lane = |each: &Constant| match each.kind {
        ConstantKind::Bits(index) => index < 2 * u64::from(lanes),
        _ => matches!(each.kind, ConstantKind::Undef | ConstantKind::Poison),
    };
    let valid = match &mask.kind {
        ConstantKind::Members(members) => members.iter().all(lane),
        ConstantKind::Splat(each) => lane(each),
        kind => matches!(kind, ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison),
    };
    require(valid, "the mask must hold constant lanes of the two vectors")
}

#[inline(always)]
fn int(ty: Type) -> bool {
    ty.element().is_int()
}

#[inline(always)]
fn float(ty: Type) -> bool {
    ty.element().is_float()
}

#[inline(always)]
fn pointer(ty: Type) -> bool {
    ty.element().is_ptr()
}

#[inline(always)]
fn same_lanes(a: Type, b: Type) -> bool {
    a.is_vector() == b.is_vector() && a.lanes() == b.lanes()
}

fn is_valid_cast(module: &Module, op: Op, from: Type, to: Type) -> bool {
    if op == Op::Bitcast {
        let number = |ty| int(ty) || float(ty);
        return if pointer(from) || pointer(to) {
            from.element() == to.element() && from.lanes() == to.lanes()
        } else {
            number(from) && number(to) && from.bits() * from.lanes() == to.bits() * to.lanes()
        };
    }
    same_lanes(from, to)
        && match op {
            Op::Trunc => int(from) && int(to) && from.bits() > to.bits(),
            Op::ZExt | Op::SExt => int(from) && int(to) && from.bits() < to.bits(),
            Op::FpTrunc => float(from) && float(to) && from.bits() > to.bits(),
            Op::FpExt => float(from) && float(to) && from.bits() < to.bits(),
            Op::FpToUi | Op::FpToSi => float(from) && int(to),
            Op::UiToFp | Op::SiToFp => int(from) && float(to),
            Op::PtrToInt => pointer(from) && int(to),
            Op::PtrToAddr => pointer(from) && to == module.layout.index_type(from),
            Op::IntToPtr => int(from) && pointer(to),
            _ => pointer(from) && pointer(to) && from.address_space() != to.address_space(),
        }
}

/// Checks an operation that only computes, by the types of its result and operands.
#[inline]
pub fn check_operation(module: &Module, op: Op, ty: Type, operands: &[Type]) -> Verdict {
    if fits(module, op, ty, operands) || fits_when_fixed(module, op, ty, operands) {
        Ok(())
    } else {
        Err("the types do not fit the operation")
    }
}

/// Scalable vectors follow the rules of fixed ones.
#[cold]
fn fits_when_fixed(module: &Module, op: Op, ty: Type, operands: &[Type]) -> bool {
    let fixed =
        |ty: Type| module.types.as_scalable(ty).map_or(ty, |(element, lanes)| Type::vector(element, lanes));
    let fixed_operands: Vec<Type> = operands.iter().copied().map(fixed).collect();
    !ty.is_vector()
        && !operands.iter().any(|each| each.is_vector())
        && fits(module, op, fixed(ty), &fixed_operands)
}

#[inline]
fn fits(module: &Module, op: Op, ty: Type, operands: &[Type]) -> bool {
    use Op::*;
    let pair = |first: Type, second: Type| {
        module.types.as_struct(ty).is_some_and(|each| *each.fields == [first, second])
    };
    let field = |index| module.types.member(ty, index).unwrap_or_default();
    match (op, operands) {
        (Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor, &[a, b])
        | (SMin | SMax | UMin | UMax | SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat, &[a, b])
        | (MulHiU | MulHiS, &[a, b]) => int(ty) && a == ty && b == ty,
        (FAdd | FSub | FMul | FDiv | FRem | CopySign | Pow | Atan2, &[a, b])
        | (MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum, &[a, b]) => {
            float(ty) && a == ty && b == ty
        }
        (_, &[from]) if op.is_cast() => is_valid_cast(module, op, from, ty),
        (ICmp, &[a, b]) => a == b && (int(a) || pointer(a)) && ty == a.with_element(Type::I1),
        (FCmp, &[a, b]) => a == b && float(a) && ty == a.with_element(Type::I1),
        (Select, &[condition, a, b]) => {
            a == ty
                && b == ty
                && ty != Type::TOKEN
                && (condition == Type::I1 || condition == ty.with_element(Type::I1))
        }
        (PtrAdd, &[base, bytes]) => base == ty && pointer(ty) && bytes == module.layout.index_type(ty),
        (Freeze | Pin, &[a]) => a == ty && module.types.is_sized(ty),
        (ExtractElement, &[vector, index]) => vector.is_vector() && index.is_int() && ty == vector.element(),
        (InsertElement, &[vector, lane, index]) => {
            vector == ty && ty.is_vector() && lane == ty.element() && index.is_int()
        }
        (ShuffleVector, &[a, b, mask]) => {
            a == b
                && a.is_vector()
                && mask.is_vector()
                && mask.element() == Type::I32
                && ty == mask.with_element(a.element())
        }
        (
            FNeg | FAbs | Sqrt | Floor | Ceil | FTrunc | Rint | NearbyInt | Round | RoundEven | Canonicalize,
            &[a],
        )
        | (Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Exp | Exp2 | Exp10, &[a])
        | (Log | Log2 | Log10, &[a]) => float(ty) && a == ty,
        (Fma | FMulAdd, &[a, b, c]) => float(ty) && [a, b, c] == [ty; 3],
        (Fshl | Fshr, &[a, b, c]) => int(ty) && [a, b, c] == [ty; 3],
        (Abs | Ctlz | Cttz, &[a, Type::I1]) | (Ctpop | BitReverse, &[a]) | (SExtInReg, &[a, Type::I32]) => {
            int(ty) && a == ty
        }
        (Bswap, &[a]) => int(ty) && a == ty && ty.bits().is_multiple_of(16),
        (SCmp | UCmp, &[a, b]) => a == b && int(a) && int(ty) && ty.bits() > 1 && same_lanes(a, ty),
        (
            SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow,
            &[a, b],
        ) => a == b && int(a) && pair(a, a.with_element(Type::I1)),
        (PtrMask, &[a, mask]) => a == ty && pointer(ty) && int(mask) && same_lanes(mask, ty),
        (LRound | LlRound | LRint | LlRint | FpToSiSat | FpToUiSat, &[a]) => {
            float(a) && int(ty) && same_lanes(a, ty)
        }
        (IsFpClass, &[a, Type::I32]) => float(a) && ty == a.with_element(Type::I1),
        (Ldexp, &[a, exponent]) => float(ty) && a == ty && int(exponent) && same_lanes(exponent, ty),
        (PowI, &[a, exponent]) => float(ty) && a == ty && exponent.is_int(),
        (Frexp, &[a]) => float(a) && pair(a, field(1)) && int(field(1)) && same_lanes(a, field(1)),
        (Modf | SinCos, &[a]) => float(a) && pair(a, a),
        (ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor, &[a])
        | (ReduceSMax | ReduceSMin | ReduceUMax | ReduceUMin, &[a]) => {
            a.is_vector() && ty.is_int() && a.element() == ty
        }
        (ReduceFMax | ReduceFMin | ReduceFMaximum | ReduceFMinimum, &[a]) => {
            a.is_vector() && ty.is_float() && a.element() == ty
        }
        (ReduceFAdd | ReduceFMul, &[start, a]) => {
            start == ty && a.is_vector() && ty.is_float() && a.element() == ty
        }
        (BuildVector, lanes) => {
            ty.is_vector()
                && lanes.len() == ty.lanes() as usize
                && lanes.iter().all(|&lane| lane == ty.element())
        }
        (Pair, &[low, high]) => low == high && low.is_int() && ty.is_int() && ty.bits() == 2 * low.bits(),
        (ResultAddress, []) => ty.is_ptr(),
        (Part, &[_, Type::I32]) | (Pack, _) => !ty.is_void(),
        _ => false,
    }
}
