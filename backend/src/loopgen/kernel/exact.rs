//! Making a kernel compute the very bits that its host would.
//!
//! Only operations that IEEE 754 or the IR define to the last bit may enter a kernel. That leaves two differences. A
//! GPU fuses multiplications and additions where it is let, so it is not let. And it makes other NaNs than a CPU, so a
//! kernel that is about to expose a NaN of its own making asks for its results to be thrown away.

use xllc_ir::{Access, Block, Body, Builder, CallInfo, Flags, Intrinsic, Module, Op, Origin, Type, Value};

use crate::analysis::nest::{Refusal, gep_terms, is_hint};
use crate::expr::Emitter;
use crate::loopgen::outline::Source;
use crate::loopgen::runtime::{address, declare};
use crate::transform::find_instructions;

fn is_exact(op: Op) -> bool {
    use Op::*;
    let ranges =
        [Add..=Bitcast, ICmp..=ShuffleVector, Gep..=PtrAdd, Load..=Store, SMin..=UShlSat, Floor..=RoundEven];
    ranges.iter().any(|range| range.contains(&op))
        || matches!(op, Jump | Branch | Switch | FAbs | CopySign | Sqrt | Fma | FMulAdd | Minimum | Maximum)
        || matches!(op, FpToSiSat | FpToUiSat)
        || (ReduceAdd..=ReduceUMin).contains(&op)
}

/// Why the blocks of a nest would not give the host's results on a GPU.
pub fn kernel_refusal(module: &Module, body: &Body, blocks: &[Block]) -> Option<Refusal> {
    let attributes = module.function_attributes(body.function);
    let modes =
        ["denormal-fp-math", "denormal-fp-math-f32"].into_iter().filter_map(|key| attributes.string(key));
    if modes.flat_map(|mode| mode.split(',')).any(|mode| mode != "ieee") {
        return Some("its function does not keep denormals".into());
    }
    let is_plain = |ty: Type| {
        ty.is_void()
            || ty == Type::PTR
            || ty.element().is_int()
            || matches!(ty.element(), Type::F32 | Type::F64)
    };
    let instructions = blocks.iter().flat_map(|&block| body.instructions(block));
    instructions.filter(|&each| !is_hint(module, body, each)).find_map(|each| {
        let op = body.op(each);
        let moves_memory = matches!(
            body.intrinsic(module, each),
            Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)
        );
        if let Some(callee) = (op == Op::Call && !moves_memory).then(|| body.callee(each)).flatten() {
            return Some(format!("it calls `{}`", module.globals[callee].display_name()));
        }
        if !is_exact(op) && !moves_memory {
            return Some(format!("`{}` may give other bits on the GPU", op.name()));
        }
        let odd = body.operands(each).chain([each]).map(|value| body.ty(value)).find(|&ty| !is_plain(ty))?;
        Some(format!("it computes with `{}`", module.types.spell(odd)))
    })
}

/// Rewrites the copies of the host's instructions so that they mean the same in the kernel's own module.
pub(super) fn adapt(
    source: &Source,
    module: &mut Module,
    kernel: &mut Body,
    buffer: Value,
    copies: &[(Value, Value)],
    fuses: &dyn Fn(Type) -> bool,
) {
    let host = source.module;
    for instruction in find_instructions(kernel, |_| true) {
        kernel.set_origin(instruction, Origin::UNKNOWN);
        kernel.set_flags(instruction, kernel.flags(instruction) - Flags::FAST);
    }
    for &(original, copy) in copies {
        match kernel.op(copy) {
            Op::Gep => add_bytes(&mut Builder::before(host, kernel, copy), copy),
            Op::FMulAdd if !fuses(kernel.ty(copy).element()) => {
                let [left, right, addend] = kernel.args(copy);
                let product = Builder::before(module, kernel, copy).binary(Op::FMul, left, right);
                kernel.rewrite(copy, Op::FAdd, &[product, addend]);
            }
            Op::FMulAdd => kernel.set_op(copy, Op::Fma),
            Op::Call => {
                let intrinsic = source.body.callee(original).expect("a direct call");
                let declared = declare(
                    module,
                    &host.globals[intrinsic].name,
                    Type::VOID,
                    &host.signature(intrinsic).params,
                );
                let callee = address(kernel, declared);
                kernel.set_operand(copy, 0, callee);
                *kernel.call_mut(copy) = CallInfo::default();
            }
            _ => {}
        }
    }
    for instruction in find_instructions(kernel, |op| matches!(op, Op::Store | Op::Bitcast | Op::CopySign)) {
        let exposed = kernel.operands(instruction).next_back().expect("an operand");
        if kernel.ty(exposed).element().is_float()
            && kernel.is_placed(exposed)
            && kernel.op(exposed) != Op::Load
        {
            give_up_on_nan(&mut Builder::before(module, kernel, instruction), exposed, buffer);
        }
    }
}

/// Replaces a `getelementptr` by the bytes that it adds in the layout of the builder's module.
fn add_bytes(builder: &mut Builder, gep: Value) {
    let (terms, offset) = gep_terms(builder.module, builder, gep);
    let emitter = Emitter::new(builder);
    let scaled = terms.iter().map(|&(index, bytes)| emitter.wrap(index).resize(Type::I64, true) * bytes);
    let operands =
        [emitter.operand(gep, 0), scaled.fold(emitter.int(Type::I64, offset), |sum, term| sum + term)];
    let operands = operands.map(|each| each.value);
    builder.rewrite(gep, Op::PtrAdd, &operands);
}

fn give_up_on_nan(builder: &mut Builder, value: Value, buffer: Value) {
    let emitter = Emitter::new(builder);
    let value = emitter.wrap(value);
    emitter.when(value.is_nan().to_bits().differs(0), [], || {
        emitter.store(emitter.wrap(buffer), emitter.int(Type::I64, 1), Access::aligned(8));
        []
    });
}
