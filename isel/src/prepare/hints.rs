//! Intrinsics that make no code, or no more than an instruction or two.

use smallvec::SmallVec;
use xllc_backend::expr::Emitter;
use xllc_backend::transform::graph::{edge_values, push_edge_values};
use xllc_ir::{Access, Builder, Cursor, Op, Type, Value};

use crate::intrinsics::is_named;

enum Meaning {
    Nothing,
    FirstArgument,
    /// The first argument, which nothing may be fused or reassociated with.
    Fence,
    Truth(bool),
    IsConstant,
    ObjectSize,
    LoadRelative,
    ToHalf,
    FromHalf,
}

fn meaning(name: &str) -> Option<Meaning> {
    let name = name.strip_prefix("llvm.")?;
    let any = |families: &[&str]| families.iter().any(|family| is_named(name, family));
    Some(match name.split('.').next()? {
        "lifetime" | "assume" | "dbg" | "donothing" | "sideeffect" | "pseudoprobe" | "va_end"
        | "invariant" => Meaning::Nothing,
        "expect" | "annotation" => Meaning::FirstArgument,
        "objectsize" => Meaning::ObjectSize,
        "nvvm" | "amdgcn" | "hexagon" | "x86" | "arm" | "memcpy" | "memset" => return None,
        _ if any(&[
            "experimental.noalias.scope.decl",
            "var.annotation",
            "codeview.annotation",
            "fake.use",
        ]) =>
        {
            Meaning::Nothing
        }
        _ if any(&["ptr.annotation", "launder.invariant.group", "strip.invariant.group", "ssa.copy"])
            || any(&["threadlocal.address"]) =>
        {
            Meaning::FirstArgument
        }
        _ if any(&["allow.runtime.check", "allow.ubsan.check", "experimental.widenable.condition"]) => {
            Meaning::Truth(true)
        }
        _ if any(&["arithmetic.fence"]) => Meaning::Fence,
        _ if any(&["is.constant"]) => Meaning::IsConstant,
        _ if any(&["load.relative"]) => Meaning::LoadRelative,
        _ if any(&["convert.to.fp16"]) => Meaning::ToHalf,
        _ if any(&["convert.from.fp16"]) => Meaning::FromHalf,
        _ => return None,
    })
}

pub(super) fn lower(builder: &mut Builder, call: Value) {
    let (module, ty) = (builder.module, builder.ty(call));
    let Some(meaning) = builder.intrinsic_name(module, call).and_then(meaning) else { return };
    let operands: SmallVec<[Value; 4]> = builder.operands(call).collect();
    builder.seek(Cursor::Before(call));
    let emitter = Emitter::new(builder);
    let argument = |index: usize| operands.get(index + 1).map(|&each| emitter.wrap(each));
    let result = match (meaning, argument(0), argument(1)) {
        (Meaning::Nothing, ..) => emitter.with(|builder| builder.undef(ty)),
        (Meaning::Truth(truth), ..) if ty == Type::I1 => emitter.int(ty, truth.into()),
        (Meaning::FirstArgument, Some(first), _) if first.ty == ty => first,
        (Meaning::Fence, Some(first), _) if first.ty == ty => first.unary(Op::Freeze),
        (Meaning::IsConstant, Some(first), _) if ty == Type::I1 => {
            emitter.int(ty, first.constant().is_some().into())
        }
        (Meaning::ObjectSize, _, Some(least)) if ty.is_int() => {
            emitter.int(ty, if least.constant() == Some(0) { -1 } else { 0 })
        }
        (Meaning::LoadRelative, Some(table), Some(offset))
            if table.ty == ty && ty.is_ptr() && offset.ty.is_int() =>
        {
            let index_type = module.layout.index_type(ty);
            let entry =
                emitter.load(Type::I32, table.index(offset.resize(index_type, true)), Access::aligned(4));
            table.index(entry.resize(index_type, true))
        }
        (Meaning::ToHalf, Some(value), _) if value.ty.is_float() && ty == Type::I16 => {
            value.cast(Op::FpTrunc, Type::F16).to_bits()
        }
        (Meaning::FromHalf, Some(bits), _) if bits.ty == Type::I16 && ty.is_float() => {
            bits.bits_as(Type::F16).cast(Op::FpExt, ty)
        }
        // A declaration with the wrong types stays a call, for the selector to refuse.
        _ => return,
    };
    let result = result.value;
    builder.replace(call, result);
    operands.into_iter().for_each(|each| builder.body.remove_if_dead(module, each));
}

/// `llvm.donothing` may be invoked. Its landing pad may become unreachable, which the legaliser allows for.
pub(super) fn lower_invoke(builder: &mut Builder, invoke: Value) {
    if builder.intrinsic_name(builder.module, invoke) == Some("llvm.donothing") {
        let block = builder.block_of(invoke);
        let (normal, values) = (builder.successor(block, 0), edge_values(builder, block, 0));
        builder.remove_terminator(block);
        builder.seek(Cursor::End(block));
        builder.jump(normal);
        push_edge_values(builder, normal, &values);
    }
}
