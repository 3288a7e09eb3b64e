//! Finds the loads that are taken apart with a stride, and the stores of vectors whose lanes alternate, which are NEON's
//! `vld2` to `vld4` and `vst2` to `vst4`.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::transform::find_instructions;
use xllc_ir::{Body, Builder, Op, Result, Type, Value};

use crate::legalize::Own;
use crate::processors::NEON;
use crate::subtarget::Subtarget;

const FACTORS: [u32; 3] = [2, 3, 4];

/// The type of one member, if an access of `whole` can be done as structures of so many.
fn member_type(body: &Body, access: Value, whole: Type, factor: u32) -> Option<Type> {
    let (lane, lanes, access) = (whole.element(), whole.lanes() / factor, body.access(access));
    let fits = matches!(lane, Type::I8 | Type::I16 | Type::I32 | Type::F32)
        && lanes * factor == whole.lanes()
        && matches!(lanes * lane.bits(), 64 | 128)
        && access.is_plain()
        && 8 * access.align() >= lane.bits().into();
    fits.then(|| Type::vector(lane, lanes))
}

/// The number to which `offset` of each position adds up to its pick.
fn start_of(picks: impl Iterator<Item = Option<u32>>, offset: impl Fn(u32) -> u32) -> Option<u32> {
    let mut starts = (0..).zip(picks).filter_map(|(at, pick)| Some(pick?.checked_sub(offset(at))));
    let first = starts.next()??;
    starts.all(|each| each == Some(first)).then_some(first)
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    if !context.subtarget::<Subtarget>().has(NEON) {
        return Ok(());
    }
    let (module, body) = (context.module, &mut context.body);
    let shuffles = find_instructions(body, |op| op == Op::ShuffleVector);
    if shuffles.is_empty() {
        return Ok(());
    }
    let mut users: FxHashMap<Value, SmallVec<[Value; 4]>> = FxHashMap::default();
    shuffles.into_iter().for_each(|shuffle| users.entry(body.operand(shuffle, 0)).or_default().push(shuffle));
    for access in find_instructions(body, |op| matches!(op, Op::Load | Op::Store)) {
        let mut builder = Builder::before(module, body, access);
        match (builder.op(access), users.get(&access)) {
            (Op::Load, Some(users)) => load(&mut builder, access, users),
            (Op::Store, _) => store(&mut builder, access),
            _ => None,
        };
    }
    Ok(())
}

fn load(builder: &mut Builder, load: Value, shuffles: &[Value]) -> Option<()> {
    let (whole, ty) = (builder.ty(load), builder.ty(shuffles[0]));
    let factor = FACTORS.into_iter().find(|&factor| member_type(builder, load, whole, factor) == Some(ty))?;
    let member_of = |&shuffle: &Value| {
        let start = start_of(builder.shuffle_mask(shuffle).into_iter(), |at| at * factor);
        start.filter(|&start| start < factor && builder.ty(shuffle) == ty)
    };
    let members: SmallVec<[u32; 4]> = shuffles.iter().map(member_of).collect::<Option<_>>()?;
    (builder.use_count(load) as usize == shuffles.len()).then_some(())?;
    let (all, pointer) =
        (builder.module.types.structure(&vec![ty; factor as usize]), builder.operand(load, 0));
    let loaded = builder.custom(Own::LoadInterleaved.operation(), all, &[pointer]);
    let taken: SmallVec<[Value; 4]> =
        members.into_iter().map(|index| builder.extract_value(loaded, index)).collect();
    shuffles.iter().zip(taken).for_each(|(&shuffle, member)| builder.replace(shuffle, member));
    builder.remove(load);
    Some(())
}

fn store(builder: &mut Builder, store: Value) -> Option<()> {
    let [pointer, shuffle] = builder.args(store);
    (builder.op(shuffle) == Op::ShuffleVector && builder.use_count(shuffle) == 1).then_some(())?;
    let (picks, available) =
        (builder.shuffle_mask(shuffle), 2 * builder.ty(builder.operand(shuffle, 0)).lanes());
    let (lanes, starts) = FACTORS.into_iter().find_map(|factor| {
        let lanes = member_type(builder, store, builder.ty(shuffle), factor)?.lanes();
        let start = |member: usize| {
            start_of(picks[member..].iter().copied().step_by(factor as usize), |at| at)
                .filter(|start| start + lanes <= available)
        };
        Some((lanes, (0..factor as usize).map(start).collect::<Option<SmallVec<[u32; 4]>>>()?))
    })?;
    let emitter = Emitter::new(builder);
    let [first, second] = [0, 1].map(|index| emitter.operand(shuffle, index));
    let members = starts.into_iter().map(|start| first.shuffle(second, (start..start + lanes).map(Some)));
    Own::StoreInterleaved
        .emit(Type::VOID, &[emitter.wrap(pointer)].into_iter().chain(members).collect::<Vec<Expr>>());
    builder.remove(store);
    builder.remove(shuffle);
    Some(())
}
