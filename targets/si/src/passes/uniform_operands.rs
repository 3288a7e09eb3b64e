//! `si-uniform-operands`: loops that give an operand which the hardware takes from an SGPR one value for the wave.

use smallvec::SmallVec;
use xllc_backend::analysis::Uniformity;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Body, Builder, Cursor, Op, Result, Type, Value};

use crate::legalize::{buffers, custom};
use crate::operations::{Operation, Special};
use crate::plan::Plan;
use crate::subtarget::space;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (mask, mut accesses) = (context.shared.plan::<Plan>().chip.mask_type(), Vec::new());
    for value in find_instructions(&context.body, |op| {
        matches!(op, Op::Call | Op::Alloca | Op::Custom) || op.is_access()
    }) {
        let body = &mut context.body;
        match body.op(value) {
            Op::Call | Op::Alloca if body.is_constant(body.operand(value, 0)) => {}
            Op::Call => for_each_value(&mut Builder::before(context.module, body, value), value, 1),
            Op::Alloca => allocate_greatest(&mut Builder::before(context.module, body, value), value, mask),
            _ => accesses.extend((scalar_operands(body, value) > 0).then_some(value)),
        }
    }
    if !accesses.is_empty() {
        serve_each_resource(context, &accesses);
    }
    Ok(())
}

/// How many leading operands of an access say which buffer.
fn scalar_operands(body: &Body, access: Value) -> usize {
    match Operation::of(body, access) {
        Some(Operation::Special(special)) if special.takes_resource() => 2,
        None if body.op(access).is_access() => {
            usize::from(body.ty(body.operand(access, 0)) == Type::ptr(space::FAT))
        }
        _ => 0,
    }
}

fn serve_each_resource(context: &mut FunctionContext, accesses: &[Value]) {
    let (module, body, mut probes) = (context.module, &mut context.body, Vec::new());
    for &access in accesses {
        let count = scalar_operands(body, access);
        let mut builder = Builder::before(module, body, access);
        let emitter = Emitter::new(&mut builder);
        for index in 0..count {
            // A value that is uniform in a loop may not be after it, so the question is asked where it is used.
            let operand = emitter.operand(access, index);
            let scalar = if count == 1 { buffers::split(operand).0 } else { operand };
            probes.push((access, scalar.unary(Op::Freeze).value));
        }
    }
    let uniformity = Uniformity::new(module, body, context.tti, &context.analyses, &[]);
    let mut divergent: Vec<Value> =
        probes.iter().filter(|each| uniformity.is_divergent(each.1)).map(|each| each.0).collect();
    divergent.dedup();
    probes.into_iter().for_each(|(_, probe)| body.remove(probe));
    for access in divergent {
        let count = scalar_operands(body, access);
        for_each_value(&mut Builder::before(module, body, access), access, count);
    }
}

/// What the first active lane has of a scalar operand, and whether this lane has the same.
fn of_first_lane<'e>(operand: Expr<'e>) -> (Expr<'e>, Expr<'e>) {
    let emitter = operand.emitter;
    if operand.ty == Type::ptr(space::FAT) {
        let (resource, offset) = buffers::split(operand);
        let (resource, is_same) = of_first_lane(resource);
        return (buffers::fat_pointer(resource, offset), is_same);
    }
    let words = buffers::words_of(operand);
    let read =
        |&word: &Expr<'e>| custom(emitter, Operation::Special(Special::ReadFirstLane), Type::I32, &[word]);
    let first: SmallVec<[Expr; 4]> = words.iter().map(read).collect();
    let is_same = words
        .iter()
        .zip(&first)
        .fold(emitter.int(Type::I1, 1), |all, (word, &first)| all & word.equals(first));
    (buffers::from_words(&first, operand.ty), is_same)
}

/// Each trip runs an instruction with the `count` leading operands of the first lane that is left, for all the lanes
/// that share them.
fn for_each_value(builder: &mut Builder, instruction: Value, count: usize) {
    let (before, ty) = (builder.block_of(instruction), builder.ty(instruction));
    let after = builder.next(instruction).expect("a terminator");
    let exit = builder.split_block(after);
    let [header, running, latch] = [(); 3].map(|()| builder.add_block());
    let twin = builder.detach_users(instruction);
    builder.move_to(twin, Cursor::End(running));
    builder.seek(Cursor::End(before));
    builder.jump(header);
    builder.seek(Cursor::End(header));
    let emitter = Emitter::new(builder);
    let mut is_mine = emitter.int(Type::I1, 1);
    for index in 0..count {
        let operand = emitter.operand(twin, index);
        if operand.constant().is_none() {
            let (first, is_same) = of_first_lane(operand);
            emitter.builder().set_operand(twin, index, first.value);
            is_mine = is_mine & is_same;
        }
    }
    let is_mine = is_mine.value;
    builder.branch(is_mine, running, latch);
    builder.seek(Cursor::End(running));
    builder.jump(latch);
    builder.seek(Cursor::End(latch));
    // Keeps the two branches from being threaded, which would take the instruction out of the loop.
    builder.custom(Special::CompilerFence.op(), Type::VOID, &[]);
    builder.branch(is_mine, exit, header);
    if !ty.is_void() {
        let poison = builder.poison(ty);
        let result = builder.phi(latch, ty, &[poison, twin]);
        builder.replace(instruction, result);
    }
}

/// All lanes take as much stack as the one that asks for the most.
fn allocate_greatest(builder: &mut Builder, alloca: Value, mask: Type) {
    let emitter = Emitter::new(builder);
    let count = emitter.operand(alloca, 0).to(Type::I32);
    let special = |special: Special, ty: Type, operands: &[Value]| {
        emitter.with(|builder| builder.custom(special.op(), ty, operands))
    };
    let lanes = special(Special::Ballot, mask, &[emitter.int(Type::I1, 1).value]);
    let [greatest, _] = emitter.repeat([count.number(0), lanes], |[_, lanes]| {
        let lane = lanes.count(Op::Cttz, true).to(Type::I32);
        let candidate = special(Special::ReadLane, Type::I32, &[count.value, lane.value]);
        let greater = special(Special::Ballot, mask, &[count.ugt(candidate).value]);
        ([candidate, greater], greater.differs(0))
    });
    emitter.builder().set_operand(alloca, 0, greatest.value);
}
