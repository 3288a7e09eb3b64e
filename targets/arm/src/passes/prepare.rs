//! Expands what only ARM does its way: `va_arg`, atomic and volatile accesses of eight bytes, NEON's own
//! comparisons of floats, saturation to 16 bits, and the end of a C++ clean-up.

use xllc_backend::emit::personality_of;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Access, Builder, Op, Result, Type, Value};

use crate::legalize::{Own, halves};
use crate::neon::{flushed_comparison, may_flush};
use crate::processors::NEON;
use crate::subtarget::Subtarget;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let has_neon = context.subtarget::<Subtarget>().has(NEON);
    let (module, body) = (context.module, &mut context.body);
    let is_cxx = personality_of(module, body.function)
        .is_some_and(|id| &*module.globals[id].name == b"__gxx_personality_v0");
    for instruction in find_instructions(body, |op| {
        matches!(op, Op::VaArg | Op::Load | Op::Store | Op::Resume | Op::FCmp | Op::SAddSat | Op::SSubSat)
    }) {
        let mut builder = Builder::before(module, body, instruction);
        match builder.op(instruction) {
            Op::Resume if is_cxx => {
                // The C++ runtime keeps the exception that is being cleaned up after.
                builder.call_external(Type::VOID, "__cxa_end_cleanup", &[]);
                builder.rewrite(instruction, Op::Unreachable, &[]);
            }
            Op::FCmp if has_neon => compare_with_neon(&mut builder, instruction),
            Op::Resume | Op::FCmp => {}
            Op::SAddSat | Op::SSubSat => saturate_half(&mut builder, instruction),
            Op::VaArg => {
                let ty = builder.ty(instruction);
                let argument = next_argument(Emitter::new(&mut builder).operand(instruction, 0), ty).value;
                builder.replace(instruction, argument);
            }
            _ if builder.access(instruction).is_plain() => {}
            _ => keep_doubleword_whole(&mut builder, instruction),
        }
    }
    Ok(())
}

/// The legaliser makes comparisons that are right for subnormal numbers, so those that need not be are made here.
fn compare_with_neon(builder: &mut Builder, compare: Value) {
    let (ty, predicate) = (builder.ty(builder.operand(compare, 0)), builder.float_predicate(compare));
    if ty.element() != Type::F32
        || !matches!(ty.lanes(), 2 | 4)
        || !may_flush(builder.module, builder, compare)
    {
        return;
    }
    let emitter = Emitter::new(builder);
    let [left, right] = [0, 1].map(|index| emitter.operand(compare, index));
    if let Some(mask) = flushed_comparison(predicate, left, right).map(|lanes| lanes.slt(0).value) {
        builder.replace(compare, mask);
    }
}

fn saturate_half(builder: &mut Builder, instruction: Value) {
    let own = if builder.op(instruction) == Op::SAddSat { Own::AddHalves } else { Own::SubHalves };
    if builder.ty(instruction) == Type::I16 {
        let emitter = Emitter::new(builder);
        let words = [0, 1].map(|index| emitter.operand(instruction, index).to(Type::I32));
        let half = own.emit(Type::I32, &words).to(Type::I16).value;
        builder.replace(instruction, half);
    }
}

/// An atomic load of eight bytes, and a volatile access of an `i64`, is one instruction.
fn keep_doubleword_whole(builder: &mut Builder, instruction: Value) {
    let (access, ty) = (builder.access(instruction), builder.accessed_type(instruction));
    let is_load = builder.op(instruction) == Op::Load;
    let own = match (access.is_atomic(), is_load) {
        (true, true) if access.align() >= 8 && builder.module.store_size(ty) == 8 => Own::LoadDouble,
        (false, _) if access.align() >= 4 && ty == Type::I64 => {
            if is_load {
                Own::LoadPair
            } else {
                Own::StorePair
            }
        }
        _ => return,
    };
    let emitter = Emitter::new(builder);
    let pointer = emitter.operand(instruction, 0);
    if !is_load {
        let [low, high] = halves(emitter.operand(instruction, 1));
        own.emit(Type::VOID, &[pointer, low, high]);
        return builder.remove(instruction);
    }
    let loaded = own.emit(Type::I64, &[pointer]).bits_as(ty).value;
    if access.ordering.acquires() {
        builder.fence(Access { ordering: access.ordering, scope: access.scope, ..Access::aligned(1) });
    }
    builder.replace(instruction, loaded);
}

fn next_argument(list: Expr<'_>, ty: Type) -> Expr<'_> {
    let (emitter, word) = (list.emitter, Access::aligned(4));
    let (align, size) =
        (i64::from(emitter.module.align_of(ty).clamp(4, 8)), emitter.module.size_of(ty).next_multiple_of(4));
    let next = emitter.load(Type::I32, list, word);
    let address = if align > 4 { (next + (align - 1)) & -align } else { next };
    emitter.store(list, address + size as i64, word);
    emitter.load(ty, address.bits_as(Type::PTR), word)
}
