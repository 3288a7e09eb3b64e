//! `si-uniform-operands`: loops that give an operand which the hardware takes from an SGPR one value for the wave.

use xllc_backend::expr::Emitter;
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Builder, Cursor, IntPredicate, Op, Result, Type, Value};

use crate::operations::Special;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    for value in find_instructions(&context.body, |op| matches!(op, Op::Call | Op::Alloca)) {
        if !context.body.is_constant(context.body.operand(value, 0)) {
            let mut builder = Builder::before(context.module, &mut context.body, value);
            if builder.op(value) == Op::Call {
                call_each_target(&mut builder, value)
            } else {
                allocate_greatest(&mut builder, value)
            }
        }
    }
    Ok(())
}

/// Each trip calls the target of the first lane that is left, for all the lanes that share it.
fn call_each_target(builder: &mut Builder, call: Value) {
    let (pointer, ty) = (builder.operand(call, 0), builder.ty(call));
    let (before, after) = (builder.block_of(call), builder.next(call).expect("a terminator"));
    let exit = builder.split_block(after);
    let [header, calling, latch] = [(); 3].map(|()| builder.add_block());
    let twin = builder.detach_users(call);
    builder.move_to(twin, Cursor::End(calling));
    builder.seek(Cursor::End(before));
    builder.jump(header);

    builder.seek(Cursor::End(header));
    let bits = builder.cast(Op::PtrToInt, pointer, Type::I64);
    let high = builder.binary_int(Op::LShr, bits, 32);
    let words = [bits, high].map(|each| {
        let word = builder.cast(Op::Trunc, each, Type::I32);
        builder.custom(Special::ReadFirstLane.op(), Type::I32, &[word])
    });
    let first = builder.emit(Op::Pair, Type::I64, &words);
    let (is_mine, pointer_type) = (builder.icmp(IntPredicate::Eq, bits, first), builder.ty(pointer));
    let target = builder.cast(Op::IntToPtr, first, pointer_type);
    builder.set_operand(twin, 0, target);
    builder.branch(is_mine, calling, latch);
    builder.seek(Cursor::End(calling));
    builder.jump(latch);

    builder.seek(Cursor::End(latch));
    // Keeps the two branches from being threaded, which would take the call out of the loop.
    builder.custom(Special::CompilerFence.op(), Type::VOID, &[]);
    builder.branch(is_mine, exit, header);
    if !ty.is_void() {
        let poison = builder.poison(ty);
        let result = builder.phi(latch, ty, &[poison, twin]);
        builder.replace(call, result);
    }
}

/// All lanes take as much stack as the one that asks for the most.
fn allocate_greatest(builder: &mut Builder, alloca: Value) {
    let emitter = Emitter::new(builder);
    let count = emitter.operand(alloca, 0).to(Type::I32);
    let special = |special: Special, ty: Type, operands: &[Value]| {
        emitter.with(|builder| builder.custom(special.op(), ty, operands))
    };
    let lanes = special(Special::Ballot, Type::I64, &[emitter.int(Type::I1, 1).value]);
    let [greatest, _] = emitter.repeat([count.number(0), lanes], |[_, lanes]| {
        let lane = lanes.count(Op::Cttz, true).to(Type::I32);
        let candidate = special(Special::ReadLane, Type::I32, &[count.value, lane.value]);
        let greater = special(Special::Ballot, Type::I64, &[count.ugt(candidate).value]);
        ([candidate, greater], greater.differs(0))
    });
    emitter.builder().set_operand(alloca, 0, greatest.value);
}
