//! `llvm.vp.*`: operations under a mask and a length. The lanes that are off are poison in the result, so most are the
//! plain operation. Those that can trap, touch memory or join lanes get one mask for both.

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::lowering::TargetLowering;
use xllc_ir::intrinsic::pattern;
use xllc_ir::verify::check_operation;
use xllc_ir::{FloatPredicate, IntPredicate, Intrinsic, Op, Type};

use super::lanes::{each_lane, first_lanes, from_lanes, is_mask_of, splat};
use super::{Call, masked};

pub(super) fn lower<'e>(call: &Call<'e>, target: &dyn TargetLowering) -> Option<Expr<'e>> {
    let emitter = call.emitter;
    let whole_name = emitter.builder().intrinsic_name(emitter.module, call.instruction)?;
    let name = whole_name.split_once("vp.")?.1;
    let is = |stem: &'static str| pattern::is_match(stem, name);
    let (&length, before) = call.arguments.split_last().filter(|(length, _)| length.ty == Type::I32)?;
    let within = |mask: Expr<'e>| {
        is_mask_of(mask, mask.ty).then(|| first_lanes(length, mask.ty.lanes()).select(mask, mask.number(0)))
    };
    match *before {
        [mask, one, other]
            if is("{select,merge}") && is_mask_of(mask, call.ty) && [one.ty, other.ty] == [call.ty; 2] =>
        {
            return Some(within(mask)?.select(one, other));
        }
        [first, second, offset, _, first_length] if is("splice") && [first.ty, second.ty] == [call.ty; 2] => {
            return splice([first, second], offset, first_length);
        }
        _ => {}
    }
    let (&mask, operands) = before.split_last()?;
    match *operands {
        [data] if is("reverse") && data.ty == call.ty && is_mask_of(mask, data.ty) => {
            Some(from_lanes((1..=data.ty.lanes()).map(|lane| lane_at(data, length - lane))))
        }
        [data, _] if is("cttz.elts") && data.ty.element().is_int() && is_mask_of(mask, data.ty) => {
            let found =
                (within(mask)? & data.differs(0)).to_bits().to(Type::int(data.ty.lanes().max(32) + 1));
            Some(found.count(Op::Cttz, false).to(Type::I32).binary(Op::UMin, length).to(call.ty))
        }
        [left, right, predicate] if is("{icmp,fcmp}") => compare(call, left, right, predicate),
        [start, data] if name.starts_with("reduce.") && is_mask_of(mask, data.ty) => {
            reduce(call, &name["reduce.".len()..], start, data, within(mask)?)
        }
        _ if is("{load,store,gather,scatter,strided.load,strided.store}") => {
            access(call, name, operands, within(mask)?, target)
        }
        _ => lanewise(call, name, operands, &|| within(mask)),
    }
}

fn fits(call: &Call, op: Op, ty: Type, operands: &[Expr]) -> bool {
    let types: SmallVec<[Type; 3]> = operands.iter().map(|each| each.ty).collect();
    check_operation(call.emitter.module, op, ty, &types).is_ok()
}

fn lanewise<'e>(
    call: &Call<'e>,
    name: &str,
    operands: &[Expr<'e>],
    mask: &dyn Fn() -> Option<Expr<'e>>,
) -> Option<Expr<'e>> {
    let name = name.replace("roundtozero", "trunc");
    let is_meant = |&op: &Op| {
        let is_plain = op.is_binary() || op.is_cast() || op == Op::FNeg || op.is_intrinsic();
        is_plain
            && pattern::is_match(op.name().trim_start_matches("llvm."), &name)
            && fits(call, op, call.ty, operands)
    };
    let (op, mut operands) = (Op::ALL.iter().copied().find(is_meant)?, operands.to_vec());
    if matches!(op, Op::UDiv | Op::SDiv | Op::URem | Op::SRem) {
        operands[1] = mask().filter(|&mask| is_mask_of(mask, call.ty))?.select(operands[1], 1);
    }
    Some(call.emitter.op(op, call.ty, &operands))
}

fn compare<'e>(call: &Call<'e>, left: Expr<'e>, right: Expr<'e>, predicate: Expr<'e>) -> Option<Expr<'e>> {
    let node = call.emitter.builder().as_metadata(predicate.value)?;
    let name = call.emitter.module.metadata.node(node).operand(0).as_bytes()?;
    if fits(call, Op::FCmp, call.ty, &[left, right]) {
        return Some(left.fcmp(FloatPredicate::from_name(name)?, right));
    }
    let predicate =
        IntPredicate::from_name(name).filter(|_| fits(call, Op::ICmp, call.ty, &[left, right]))?;
    Some(left.compare(predicate, right))
}

fn reduce<'e>(
    call: &Call<'e>,
    name: &str,
    start: Expr<'e>,
    data: Expr<'e>,
    mask: Expr<'e>,
) -> Option<Expr<'e>> {
    let step = match name.split('.').next()? {
        "fmax" => Op::MaxNum,
        "fmin" => Op::MinNum,
        "fmaximum" => Op::Maximum,
        "fminimum" => Op::Minimum,
        stem => *Op::ALL.iter().find(|op| op.name().trim_start_matches("llvm.") == stem)?,
    };
    let join =
        |total: Expr<'e>, (lane, is_on): (Expr<'e>, Expr<'e>)| is_on.select(total.binary(step, lane), total);
    let is_valid = data.ty.element() == start.ty && fits(call, step, call.ty, &[start, start]);
    is_valid.then(|| each_lane(data).zip(each_lane(mask)).fold(start, join))
}

fn access<'e>(
    call: &Call<'e>,
    name: &str,
    operands: &[Expr<'e>],
    mask: Expr<'e>,
    target: &dyn TargetLowering,
) -> Option<Expr<'e>> {
    let (is_load, emitter) = (!call.ty.is_void(), call.emitter);
    let pointer = match *operands.get(usize::from(!is_load)..)? {
        [pointer] => pointer,
        [base, stride] if base.ty.is_ptr() && stride.ty.is_int() => {
            let stride = stride.resize(emitter.module.layout.index_type(base.ty), true);
            from_lanes((0..mask.ty.lanes()).map(|lane| base.index(stride * lane)))
        }
        _ => return None,
    };
    let is_in_row = name.starts_with("load") || name.starts_with("store");
    let (intrinsic, arguments) = match (is_load, is_in_row) {
        (true, _) => {
            let kind = if is_in_row { Intrinsic::MaskedLoad } else { Intrinsic::Gather };
            (kind, [pointer, mask, emitter.with(|builder| builder.poison(call.ty))])
        }
        (false, true) => (Intrinsic::MaskedStore, [operands[0], pointer, mask]),
        (false, false) => (Intrinsic::Scatter, [operands[0], pointer, mask]),
    };
    masked::lower(&Call { intrinsic, arguments: arguments.into_iter().collect(), ..*call }, target)
}

fn lane_at<'e>(vector: Expr<'e>, index: Expr<'e>) -> Expr<'e> {
    vector.emitter.op(Op::ExtractElement, vector.ty.element(), &[vector, index])
}

/// The live lanes of the first and then the second, from `offset` on. A negative one counts from the first's end.
fn splice<'e>(vectors: [Expr<'e>; 2], offset: Expr<'e>, first_length: Expr<'e>) -> Option<Expr<'e>> {
    if !vectors[0].ty.is_vector() || [offset.ty, first_length.ty] != [Type::I32; 2] {
        return None;
    }
    let (lanes, start) = (vectors[0].ty.lanes(), offset.slt(0).select(first_length + offset, offset));
    let from =
        |vector: Expr<'e>, start: Expr<'e>| from_lanes((0..lanes).map(|lane| lane_at(vector, start + lane)));
    let is_early = from_lanes((0..lanes).map(|lane| start + lane)).ult(splat(first_length, lanes));
    Some(is_early.select(from(vectors[0], start), from(vectors[1], start - first_length)))
}
