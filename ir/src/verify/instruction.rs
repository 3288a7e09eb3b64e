//! The rules of single instructions.

use super::rules::{
    Verdict, check_object_type, check_operation, check_shuffle_mask, gep_type, member_type, require,
};
use crate::{Block, Body, Constant, ConstantKind, InlineAsm, Module, Op, Ordering, RmwOp, Type, Value};

const TYPES: &str = "the types do not fit the operation";

fn uniform_bits(body: &Body, value: Value) -> Option<u64> {
    body.as_bits(value).or_else(|| body.as_composite(value)?.as_uniform_bits())
}

/// `operands` are the types of the operands.
#[inline]
pub(super) fn check(module: &Module, body: &Body, block: Block, value: Value, operands: &[Type]) -> Verdict {
    let (op, ty) = (body.op(value), body.ty(value));
    match (op, operands) {
        (Op::Load | Op::Store | Op::CmpXchg | Op::AtomicRmw, _) => {
            check_access(module, body, value, operands)
        }
        (Op::Phi, _) => require(operands.iter().all(|&each| each == ty) && module.types.is_sized(ty), TYPES),
        (Op::Gep, &[base, ..]) => {
            let indices =
                body.operands(value).skip(1).map(|index| (body.ty(index), uniform_bits(body, index)));
            require(gep_type(module, body.element_type(value), base, indices)? == ty, TYPES)
        }
        (Op::Call, _) => check_call(module, body, value, operands),
        _ if op.is_terminator() => check_terminator(module, body, block, value, operands),
        (Op::Alloca, &[count]) => {
            require(count.is_int() && ty.is_ptr(), TYPES)?;
            check_object_type(module, body.element_type(value))?;
            let count = body.as_bits(body.operand(value, 0)).unwrap_or(1);
            let size = module.size_of(body.element_type(value)).saturating_mul(count);
            require(size <= crate::limits::MAX_OBJECT_BYTES, "the size is over the limit of 2^47 bytes")
        }
        (Op::ExtractValue, &[whole]) => {
            require(member_type(module, whole, body.indices(value))? == ty, TYPES)
        }
        (Op::InsertValue, &[whole, member]) => {
            require(whole == ty && member_type(module, whole, body.indices(value))? == member, TYPES)
        }
        (Op::ShuffleVector, &[vector, _, _]) => {
            check_operation(module, op, ty, operands)?;
            let mask = body.operand(value, 2);
            match body.as_composite(mask) {
                Some(mask) => check_shuffle_mask(mask, vector.lanes()),
                None => require(body.is_undefined(mask), "the mask must be a constant"),
            }
        }
        (Op::Abs | Op::Ctlz | Op::Cttz | Op::IsFpClass | Op::SExtInReg | Op::Part, _) => {
            check_operation(module, op, ty, operands)?;
            require(body.op(body.operand(value, 1)) == Op::Const, "the second operand must be a constant")
        }
        (Op::Fence, []) => {
            let ordering = body.access(value).ordering;
            require(ordering.acquires() || ordering.releases(), "a fence must acquire or release")
        }
        (Op::VaArg, &[list]) => require(list.is_ptr() && module.types.is_sized(ty), TYPES),
        (Op::LandingPad, _) => {
            require(
                module.function(body.function).personality.is_some(),
                "the function needs a personality",
            )?;
            require(
                body.operands(value).all(|clause| body.is_constant(clause)),
                "a clause must be a constant",
            )?;
            let unwinds = |edge: &crate::Edge| {
                edge.index == 1 && body.last(edge.block).is_some_and(|last| body.op(last) == Op::Invoke)
            };
            require(
                body.incoming(block).iter().all(unwinds),
                "only the unwind edge of an `invoke` may lead here",
            )
        }
        (Op::CatchPad | Op::CleanupPad, [Type::TOKEN, ..]) | (Op::Custom, _) => Ok(()),
        _ => check_operation(module, op, ty, operands),
    }
}

#[inline]
fn check_access(module: &Module, body: &Body, value: Value, operands: &[Type]) -> Verdict {
    let (op, ty, access) = (body.op(value), body.ty(value), body.access(value));
    let (pointer, moved) = match (op, operands) {
        (Op::Load, &[pointer]) => (pointer, ty),
        (Op::Store, &[pointer, stored]) if ty.is_void() => (pointer, stored),
        (Op::AtomicRmw, &[pointer, operand]) if operand == ty => (pointer, ty),
        (Op::CmpXchg, &[pointer, expected, new]) if expected == new => (pointer, new),
        _ => return Err(TYPES),
    };
    require(pointer.is_ptr(), "the address must be a pointer")?;
    require(module.types.is_sized(moved), "the type has no size")?;
    if access.narrow_bytes != 0 {
        require(
            moved.is_int() && moved.bits() >= 8 * u32::from(access.narrow_bytes),
            "a narrow access needs a wider integer",
        )?;
    }
    if !access.is_atomic() {
        return require(matches!(op, Op::Load | Op::Store), "it must be atomic");
    }
    require(!moved.is_compound(), "an aggregate cannot be atomic")?;
    require(!access.elementwise || moved.is_vector(), "only a vector can be `elementwise`")?;
    let (moved, accessed) = if access.elementwise {
        (moved.element(), moved.element())
    } else {
        (moved, body.accessed_type(value))
    };
    let bits = module.layout.total_bits(accessed);
    require(bits >= 8 && bits.is_power_of_two(), "an atomic value must have a power of two of bytes")?;
    let ordering = access.ordering;
    let (typed, ordered) = match op {
        Op::Load => (true, !matches!(ordering, Ordering::Release | Ordering::AcqRel)),
        Op::Store => (true, !matches!(ordering, Ordering::Acquire | Ordering::AcqRel)),
        Op::CmpXchg => {
            let failure =
                matches!(access.failure_ordering, Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst);
            (moved.is_int() || moved.is_ptr(), failure && ordering != Ordering::Unordered)
        }
        _ => {
            let typed = match body.rmw_op(value) {
                RmwOp::Xchg => !moved.is_vector(),
                RmwOp::FAdd | RmwOp::FSub | RmwOp::FMax | RmwOp::FMin | RmwOp::FMaximum | RmwOp::FMinimum => {
                    moved.element().is_float()
                }
                RmwOp::FMaximumNum | RmwOp::FMinimumNum => moved.element().is_float(),
                _ => moved.is_int(),
            };
            (typed, ordering != Ordering::Unordered)
        }
    };
    require(typed, TYPES)?;
    require(ordered, "it cannot have this ordering")
}

fn check_call(module: &Module, body: &Body, call: Value, operands: &[Type]) -> Verdict {
    require(operands.first().is_some_and(|callee| callee.is_ptr()), "the callee must be a pointer")?;
    let info = body.call(call);
    let bundled: usize = info.bundles.iter().map(|bundle| bundle.operand_count as usize).sum();
    let arguments =
        operands.get(1..operands.len().saturating_sub(bundled)).ok_or("bundle operands are missing")?;
    let fixed = arguments.get(..info.fixed_arguments.map_or(arguments.len(), |count| count as usize));
    let fixed = fixed.ok_or("arguments are missing")?;
    super::module::check_attributes(module, &info.attributes, body.ty(call), arguments)?;
    let callee = body.callee(call).map(|id| &module.globals[id]).filter(|callee| callee.is_reserved());
    if let Some(signature) = callee.and_then(|callee| module.types.as_function(callee.value_type)) {
        let same = signature.result == body.ty(call)
            && *signature.params == *fixed
            && signature.variadic == info.fixed_arguments.is_some();
        return require(same, "the call does not match the intrinsic's declaration");
    }
    require(!arguments.contains(&Type::METADATA), "only an intrinsic takes metadata")?;
    body.as_inline_asm(body.operand(call, 0))
        .map_or(Ok(()), |asm| check_constraints(module, asm, body.ty(call), arguments.len()))
}

fn check_constraints(module: &Module, asm: &InlineAsm, result: Type, arguments: usize) -> Verdict {
    let (mut outputs, mut inputs) = (0, 0);
    for constraint in asm.constraints.split(',').filter(|_| !asm.constraints.is_empty()) {
        match constraint.as_bytes() {
            [] | [b'='] => return Err("a constraint is empty"),
            [b'~' | b'!', ..] => {}
            [b'=', second, ..] if *second != b'*' => outputs += 1,
            _ => inputs += 1,
        }
    }
    let fields = module.types.as_struct(result).map(|each| each.fields.len());
    let returns = match outputs {
        0 => result.is_void(),
        1 => !result.is_void() && fields.is_none(),
        _ => fields == Some(outputs),
    };
    require(returns && inputs == arguments, "the constraints do not match the arguments and the result")
}

fn check_terminator(module: &Module, body: &Body, block: Block, value: Value, operands: &[Type]) -> Verdict {
    let successors = body.outgoing(block).len();
    let expected = match (body.op(value), operands) {
        (Op::Jump, []) | (Op::CatchRet, [Type::TOKEN]) => 1,
        (Op::Branch, [Type::I1]) => 2,
        (Op::Unreachable, []) | (Op::Resume, [_]) => 0,
        (Op::Ret, [] | [_]) => {
            let returned = operands.first().copied().unwrap_or(Type::VOID);
            require(returned == module.signature(body.function).result, "the function returns another type")?;
            0
        }
        (Op::Switch, [ty, cases @ ..]) if ty.is_int() && cases.iter().all(|case| case == ty) => {
            let is_number = |case| {
                body.op(case) == Op::Const
                    || matches!(
                        body.as_composite(case),
                        Some(Constant { kind: ConstantKind::Bits(_) | ConstantKind::Wide(_), .. })
                    )
            };
            // Equal constants are one value.
            let mut cases: smallvec::SmallVec<[Value; 32]> = body.operands(value).skip(1).collect();
            require(cases.iter().copied().all(is_number), "a case must be a constant integer")?;
            cases.sort_unstable();
            require(cases.windows(2).all(|pair| pair[0] != pair[1]), "a case comes twice")?;
            operands.len()
        }
        (Op::IndirectBr, [address]) if address.is_ptr() => successors,
        (Op::JumpTable, [index]) if index.is_int() => successors.max(1),
        (Op::CatchSwitch, [Type::TOKEN]) => successors.max(1 + usize::from(body.variant(value))),
        (Op::CleanupRet, [Type::TOKEN]) => successors.min(1),
        (Op::CallBr, _) => check_call(module, body, value, operands).map(|()| successors.max(1))?,
        (Op::Invoke, _) => {
            check_call(module, body, value, operands)?;
            let is_pad = |unwind| {
                let mut code =
                    body.instructions(unwind).map(|each| body.op(each)).skip_while(|&op| op == Op::Phi);
                matches!(code.next(), Some(Op::LandingPad | Op::CatchSwitch | Op::CleanupPad))
            };
            require(body.successors(block).nth(1).is_some_and(is_pad), "it must unwind to a landing pad")?;
            2
        }
        _ => return Err(TYPES),
    };
    require(successors == expected, "the block has the wrong number of successors")
}
