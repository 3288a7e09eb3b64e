//! Moves many lanes between HVX and the scalar core through memory.
//!
//! `vextract` takes a packet of its own and stalls, and `vinsert` reaches only the first word. A vector that is loaded only
//! to be taken apart, or put together only to be stored, does not enter HVX at all.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::{FunctionContext, Product};
use xllc_backend::transform::find_instructions;
use xllc_backend::vectors::Shape;
use xllc_ir::{Access, Body, Builder, Cursor, Module, Op, Result, Type, Value};

use crate::hvx::{is_mask, register, uncast};
use crate::machine::Subtarget;
use crate::registers::VECTOR_BYTES;

/// Fewer words than this move one by one.
const LEAST_EXTRACTED: usize = 4;
const LEAST_INSERTED: usize = 8;
/// How far after a load its lanes may be loaded again.
const REACH: usize = 512;

/// The allocas made here. The program has no pointer to them, so its accesses are free to pass theirs.
#[derive(Default)]
pub struct LaneBuffers(pub Vec<Value>);

impl Product for LaneBuffers {
    const MAKER: &'static str = "hexagon-hvx-lanes";
}

impl LaneBuffers {
    fn add(&mut self, builder: &mut Builder, ty: Type) -> Value {
        let buffer = builder.stack_object(ty, VECTOR_BYTES.into());
        self.0.push(buffer);
        buffer
    }
}

fn in_buffer(offset: u32) -> Access {
    Access::aligned(VECTOR_BYTES.into()).at_offset(offset.into())
}

/// What must be seen while vectors have their own types.
pub fn before_legalizing(context: &mut FunctionContext) -> Result<()> {
    let subtarget: Subtarget = *context.subtarget();
    if !subtarget.has_hvx() {
        return Ok(());
    }
    let mut buffers: LaneBuffers = context.products.take_if_made().unwrap_or_default();
    let (module, body) = (context.module, &mut context.body);
    let is_held = |ty: Type| ty.is_vector() && Shape::of(&subtarget, module, ty).is_in_registers();
    for cast in
        find_instructions(body, |op| matches!(op, Op::SExt | Op::ZExt | Op::SiToFp | Op::UiToFp | Op::FpExt))
    {
        let (ty, from) = (body.ty(cast), body.ty(body.operand(cast, 0)));
        if is_held(from) && !is_mask(from) && (ty.element().is_float() || !is_held(ty)) {
            load_by_lanes(module, body, cast);
        }
    }
    let mut insertions = find_instructions(body, |op| op == Op::InsertElement);
    insertions.retain(|&each| is_held(body.ty(each)) && !is_mask(body.ty(each)));
    if insertions.len() >= LEAST_INSERTED {
        let mut positions = vec![0; body.value_count()];
        let all = body.blocks().flat_map(|block| body.instructions(block));
        all.zip(0u32..).for_each(|(value, position)| positions[value.index()] = position);
        let inner: FxHashSet<Value> = insertions
            .iter()
            .map(|&each| body.operand(each, 0))
            .filter(|&each| body.use_count(each) == 1)
            .collect();
        for last in insertions.into_iter().filter(|each| !inner.contains(each)) {
            build_in_buffer(module, body, last, &positions, &mut buffers);
        }
    }
    context.products.put(buffers);
    Ok(())
}

/// For a conversion that goes lane by lane.
fn load_by_lanes(module: &Module, body: &mut Body, cast: Value) {
    let (load, ty) = (body.operand(cast, 0), body.ty(cast));
    if body.op(load) != Op::Load || body.use_count(load) > 1 || !body.access(load).is_plain() {
        return;
    }
    let (lane, pointer, access) = (body.ty(load).element(), body.operand(load, 0), body.access(load));
    let mut builder = Builder::before(module, body, load);
    let convert = |index: u64| {
        let offset = index * module.store_size(lane);
        let address = builder.ptr_offset(pointer, offset as i64);
        let loaded = builder.emit_like(load, lane, &[address]);
        builder.set_access(loaded, access.at_offset(offset));
        builder.emit_like(cast, ty.element(), &[loaded])
    };
    let lanes: Vec<Value> = (0..ty.lanes().into()).map(convert).collect();
    let built = builder.emit(Op::BuildVector, ty, &lanes);
    body.replace(cast, built);
    body.remove(load);
}

/// The lanes that a chain of insertions gives an undefined vector.
fn inserted_lanes(body: &Body, last: Value) -> Option<Vec<Option<Value>>> {
    let (mut lanes, mut link) = (vec![None; body.ty(last).lanes() as usize], last);
    while !body.is_undefined(link) {
        let [vector, element, index] =
            body.matches(link, Op::InsertElement).filter(|_| link == last || body.use_count(link) == 1)?;
        lanes.get_mut(usize::try_from(body.as_bits(index)?).ok()?)?.get_or_insert(element);
        link = vector;
    }
    Some(lanes)
}

/// Stores each word as soon as its lanes are there, so that they do not all wait in registers.
fn build_in_buffer(
    module: &Module,
    body: &mut Body,
    last: Value,
    positions: &[u32],
    buffers: &mut LaneBuffers,
) {
    let Some(lanes) = inserted_lanes(body, last) else { return };
    let distinct: FxHashSet<Value> =
        lanes.iter().flatten().copied().filter(|&each| !body.is_constant(each)).collect();
    let (ty, block, bits) = (body.ty(last), body.block_of(last), module.layout.scalar_bits(body.ty(last)));
    if distinct.len() < LEAST_INSERTED || distinct.len() * bits as usize / 32 < LEAST_EXTRACTED {
        return;
    }
    let padded = Type::vector(ty.element(), ty.lanes().next_multiple_of(register(bits).lanes()));
    let mut builder = Builder::before(module, body, last);
    let buffer = buffers.add(&mut builder, padded);
    for (offset, group) in (0..).step_by(4).zip(lanes.chunks(32 / bits as usize)) {
        let local = group.iter().flatten().filter(|&&each| builder.defining_block(each) == Some(block));
        // What is newer than the positions stands for a chain's lane, and may lie anywhere before the chain's end.
        let latest = local.max_by_key(|each| positions.get(each.index()).unwrap_or(&u32::MAX));
        let is_known = |each: &&Value| each.index() < positions.len();
        let place =
            latest.filter(is_known).map_or(Cursor::Before(last), |&each| builder.after_definition(each));
        builder.seek(place);
        let emitter = Emitter::new(&mut builder);
        let placed = |(at, lane): (u32, &Option<Value>)| {
            Some(emitter.wrap((*lane)?).to_bits().to(Type::I32) << (at * bits))
        };
        if let Some(word) = (0..).zip(group).filter_map(placed).reduce(|low: Expr, high| low | high) {
            emitter.store(emitter.wrap(buffer).offset(offset.into()), word, in_buffer(offset));
        }
    }
    builder.seek(Cursor::Before(last));
    let emitter = Emitter::new(&mut builder);
    let built = emitter.load(padded, emitter.wrap(buffer), in_buffer(0)).first_lanes(ty.lanes()).value;
    let earlier = body.operand(last, 0);
    body.replace(last, built);
    body.remove_if_dead(module, earlier);
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    if !context.subtarget::<Subtarget>().has_hvx() {
        return Ok(());
    }
    let mut buffers: LaneBuffers = context.products.take_if_made().unwrap_or_default();
    let (module, body) = (context.module, &mut context.body);
    let extractions = find_instructions(body, |op| op == Op::ExtractElement);
    let mut extractions: Vec<(Value, Value)> =
        extractions.into_iter().map(|each| (uncast(body, body.operand(each, 0)), each)).collect();
    extractions.sort_unstable();
    for group in extractions.chunk_by(|one, other| one.0 == other.0) {
        let (vector, mut users) = (group[0].0, group.iter().map(|each| each.1).collect());
        load_again(module, body, vector, &mut users);
        if users.len() >= LEAST_EXTRACTED && !body.is_constant(vector) {
            let mut builder = Builder::new(module, body, body.after_definition(vector));
            let buffer = buffers.add(&mut builder, register(32));
            builder.store(buffer, vector, in_buffer(0));
            users.into_iter().for_each(|user| load_lane(module, body, user, buffer, in_buffer(0)));
        }
    }
    for store in find_instructions(body, |op| op == Op::Store) {
        store_by_words(module, body, store);
    }
    context.products.put(buffers);
    Ok(())
}

/// Replaces an extraction by a load from the vector at `pointer`.
fn load_lane(module: &Module, body: &mut Body, extraction: Value, pointer: Value, access: Access) {
    let [vector, lane] = body.args(extraction);
    let offset = 4 * body.as_bits(lane).expect("a constant lane");
    let mut builder = Builder::before(module, body, extraction);
    let address = builder.ptr_offset(pointer, offset as i64);
    let word = builder.load(Type::I32, address, access.at_offset(offset));
    body.replace(extraction, word);
    body.remove_if_dead(module, vector);
}

/// Takes those of the extractions from a loaded vector off the list that come before memory can have changed.
fn load_again(module: &Module, body: &mut Body, vector: Value, extractions: &mut Vec<Value>) {
    if body.op(vector) != Op::Load || !body.access(vector).is_plain() || body.access(vector).align() < 4 {
        return;
    }
    let later = std::iter::successors(body.next(vector), |&each| body.next(each)).take(REACH);
    let unchanged = later.take_while(|&each| !body.effects(module, each).is_observable());
    let near: Vec<Value> = unchanged.filter(|each| extractions.binary_search(each).is_ok()).collect();
    extractions.retain(|each| !near.contains(each));
    let (pointer, access) = (body.operand(vector, 0), body.access(vector));
    near.into_iter().for_each(|extraction| load_lane(module, body, extraction, pointer, access));
}

fn store_by_words(module: &Module, body: &mut Body, store: Value) {
    let ([pointer, stored], access) = (body.args(store), body.access(store));
    let built = uncast(body, stored);
    if body.op(built) != Op::BuildVector || body.use_count(stored) > 1 || body.use_count(built) > 1 {
        return;
    }
    let words: Vec<Value> = body.operands(built).collect();
    let changes = words.windows(2).filter(|pair| pair[0] != pair[1] && !body.is_constant(pair[1])).count();
    if changes < 2 * LEAST_INSERTED || !access.is_plain() || access.align() < 4 {
        return;
    }
    let mut builder = Builder::before(module, body, store);
    for (offset, word) in (0..).step_by(4).zip(words) {
        let address = builder.ptr_offset(pointer, offset as i64);
        let part = builder.emit_like(store, Type::VOID, &[address, word]);
        builder.set_access(part, access.at_offset(offset));
    }
    body.remove(store);
    body.remove_if_dead(module, stored);
}
