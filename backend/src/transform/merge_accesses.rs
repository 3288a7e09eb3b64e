//! Merges neighbouring loads, and neighbouring stores, into accesses of vectors, which the legaliser then
//! makes the widest that the target has.
//!
//! Within a block, accesses that differ by constant offsets gather in groups. Loads move up to the first of
//! them and stores down to the last, so a group closes when an access comes that they could not pass.

use smallvec::SmallVec;
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{Access, Body, Builder, Cursor, Effects, GlobalId, Module, Op, Origin, Result, Type, Value};

use crate::analysis::alias::{Location, Object};
use crate::analysis::bits::KnownBits;
use crate::pipeline::{FunctionContext, Pass};
use crate::tti::Tti;

pub const MERGE_ACCESSES: Pass = Pass::optional("merge-accesses", run);

/// Bounds on the open groups, their members and the stores that loads may pass, which keep the pass linear.
const GROUPS: usize = 8;
const MEMBERS: usize = 128;
const CLOBBERS: usize = 8;
/// How deep two addresses are compared, and an alignment is traced.
const DEPTH: u32 = 5;

#[derive(Clone, Copy)]
struct Member {
    access: Value,
    offset: i64,
    size: i64,
    /// Its place in the group, in program order.
    rank: usize,
}

struct Group {
    is_store: bool,
    /// All the bytes from the lowest member to the highest.
    hull: Location,
    members: SmallVec<[Member; 4]>,
    /// For loads: what has been stored since the first of them.
    clobbers: SmallVec<[Location; 2]>,
}

/// Gives a variable as much alignment as its size allows, up to the widest access, so that its accesses can merge. Such
/// variables waste no byte between them if they are laid out by alignment.
pub fn raise_alignment(module: &mut Module, variable: GlobalId) {
    const WIDEST_ACCESS: u64 = 16;
    let size = module.size_of(module.globals[variable].value_type);
    let free = if size == 0 { 1 } else { WIDEST_ACCESS.min(1 << size.trailing_zeros()) };
    module.globals[variable].align = Some(module.global_align(variable).max(free));
}

fn run(function: &mut FunctionContext) -> Result<()> {
    let (module, tti) = (function.module, function.tti);
    if tti.widest_merged_access() == 0 {
        return Ok(());
    }
    let mut gatherer = Gatherer { module, tti, body: &function.body, open: Vec::new(), closed: Vec::new() };
    for block in function.body.blocks() {
        function.body.instructions(block).for_each(|instruction| gatherer.visit(instruction));
    }
    for mut group in gatherer.closed {
        merge_group(function, &mut group);
    }
    Ok(())
}

struct Gatherer<'a> {
    module: &'a Module,
    tti: &'a Tti,
    body: &'a Body,
    open: Vec<Group>,
    closed: Vec<Group>,
}

/// Whether two values are computed alike. Lowering makes each address anew.
fn are_alike(body: &Body, one: Value, other: Value, depth: u32) -> bool {
    let op = body.op(one);
    one == other
        || depth > 0
            && op == body.op(other)
            && matches!(
                op,
                Op::PtrAdd | Op::Shl | Op::Mul | Op::SExt | Op::ZExt | Op::Trunc | Op::AddrSpaceCast
            )
            && body.ty(one) == body.ty(other)
            && body
                .operands(one)
                .zip(body.operands(other))
                .all(|(one, other)| are_alike(body, one, other, depth - 1))
}

/// Whether all that meets `inner` meets `outer`, which has the same base.
fn covers(outer: &Location, inner: &Location) -> bool {
    let end = |place: &Location| place.offset.saturating_add(place.size as i64);
    outer.offset <= inner.offset
        && end(inner) <= end(outer)
        && (outer.tbaa.is_none() || outer.tbaa == inner.tbaa)
}

impl Gatherer<'_> {
    fn close(&mut self, mut is_done: impl FnMut(&mut Group) -> bool) {
        if !self.open.is_empty() {
            let done = self.open.extract_if(.., |group| is_done(group));
            self.closed.extend(done.filter(|group| group.members.len() > 1));
        }
    }

    #[inline]
    fn visit(&mut self, instruction: Value) {
        let (module, body, op) = (self.module, self.body, self.body.op(instruction));
        if !op.effects().intersects(Effects::UNKNOWN) {
            return;
        }
        let effects = body.effects(module, instruction);
        if matches!(op, Op::Load | Op::Store) && !effects.contains(Effects::ORDERED) {
            self.add(instruction, op == Op::Store);
        } else if effects.intersects(Effects::UNKNOWN) {
            self.close(|group| group.is_store || effects.is_observable());
        }
    }

    fn add(&mut self, access: Value, is_store: bool) {
        let (module, tti, body) = (self.module, self.tti, self.body);
        let (mut place, ty) = (Location::of(module, body, access), body.accessed_type(access));
        let mut bases = self.open.iter().filter_map(|group| group.hull.base);
        place.base =
            place.base.map(|own| bases.find(|&base| are_alike(body, base, own, DEPTH)).unwrap_or(own));
        let is_kin =
            |hull: &Location| (hull.base, hull.object, hull.space) == (place.base, place.object, place.space);
        let meets = |other: &Location| !place.is_constant && other.may_overlap(&place, module, tti);
        let overlaps = |each: &Member| {
            let distance = place.offset.wrapping_sub(each.offset);
            distance < each.size && distance > -(place.size as i64)
        };
        let is_own = |group: &Group| {
            group.is_store == is_store && is_kin(&group.hull) && group.hull.is_constant == place.is_constant
        };
        self.close(|group| match group.is_store {
            _ if group.members.len() == MEMBERS => true,
            true => meets(&group.hull) && (!is_kin(&group.hull) || group.members.iter().any(overlaps)),
            false => is_own(group) && group.clobbers.iter().any(meets),
        });

        let mut written = place;
        let is_regular = !ty.is_compound()
            && module.layout.scalar_bits(ty).is_power_of_two()
            && module.layout.scalar_bits(ty) >= 8;
        if is_regular && place.size < tti.widest_merged_access() && i32::try_from(place.offset).is_ok() {
            let index = self.open.iter().position(is_own).unwrap_or_else(|| {
                let mut excess = self.open.len() == GROUPS;
                self.close(|_| std::mem::take(&mut excess));
                self.open.push(Group {
                    is_store,
                    hull: place,
                    members: SmallVec::new(),
                    clobbers: SmallVec::new(),
                });
                self.open.len() - 1
            });
            let Group { hull, members, .. } = &mut self.open[index];
            members.push(Member {
                access,
                offset: place.offset,
                size: place.size as i64,
                rank: members.len(),
            });
            let end = (hull.offset + hull.size as i64).max(place.offset + place.size as i64);
            hull.offset = hull.offset.min(place.offset);
            (hull.size, hull.tbaa) =
                ((end - hull.offset) as u64, hull.tbaa.filter(|_| hull.tbaa == place.tbaa));
            // The earlier stores of the group may come down to here too.
            written = *hull;
        }
        if is_store {
            self.close(|group| {
                if !group.is_store
                    && !group.hull.is_constant
                    && group.hull.may_ever_overlap(&Location { tbaa: None, ..written }, module, tti)
                {
                    group.clobbers.retain(|each| !(is_kin(each) && covers(&written, each)));
                    group.clobbers.push(written);
                }
                group.clobbers.len() > CLOBBERS
            });
        }
    }
}

/// The alignment that a pointer visibly has, with any alloca under it raised to `wanted`.
fn base_align(module: &Module, body: &mut Body, pointer: Value, wanted: u64, depth: u32) -> u64 {
    let bounded = |align: u64, zeros: u32| align.min(1 << zeros.min(32));
    match body.op(pointer) {
        _ if depth == 0 => 1,
        Op::AddrSpaceCast => base_align(module, body, body.operand(pointer, 0), wanted, depth - 1),
        Op::PtrAdd => {
            let [base, offset] = body.args(pointer);
            let stride = bounded(wanted, KnownBits::of(module, body, offset).trailing_zeros());
            if stride < wanted { 1 } else { base_align(module, body, base, wanted, depth - 1) }
        }
        Op::Alloca => {
            let align = body.alloca_align(pointer).max(wanted);
            body.set_variant(pointer, align.trailing_zeros() as u8);
            align
        }
        Op::Param => {
            let set = module.function(body.function).attributes.param(pointer.as_u32() as usize);
            module.attributes(set).int("align").unwrap_or(1)
        }
        _ => body
            .as_global(pointer)
            .map_or(1, |(id, offset)| bounded(module.global_align(id), offset.trailing_zeros())),
    }
}

fn merge_group(function: &mut FunctionContext, group: &mut Group) {
    let (module, lowering, widest) =
        (function.module, function.lowering, function.tti.widest_merged_access() as i64);
    let body = &mut function.body;
    group.members.sort_by_key(|member| member.offset);
    group.members.dedup_by_key(|member| member.offset);
    let anchor =
        *group.members.iter().max_by_key(|member| body.access(member.access).align()).expect("a member");
    let anchor_access = body.access(anchor.access);
    let lane_bits =
        |body: &Body, member: &Member| module.layout.scalar_bits(body.accessed_type(member.access));
    let mut rest = &group.members[..];
    while let [first, _, ..] = rest {
        let mut best = None;
        for count in 2..=rest.len() {
            let (before, last) = (rest[count - 2], rest[count - 1]);
            let size = last.offset + last.size - first.offset;
            if before.offset + before.size != last.offset
                || size > widest
                || lane_bits(body, &last) != lane_bits(body, first)
            {
                break;
            } else if !(size as u64).is_power_of_two() {
                continue;
            }
            let mut align = anchor_access
                .at_offset((first.offset - anchor.offset) as u64)
                .align()
                .max(body.access(first.access).align());
            let allows = |align: u64| lowering.allows_access(group.hull.space, size as u64, align);
            if !allows(align) && first.offset % size == 0 {
                align = match (group.hull.base, group.hull.object) {
                    (Some(base), _) => base_align(module, body, body.resolve(base), size as u64, DEPTH),
                    (None, Object::Global(id)) => module.global_align(id),
                    _ => 1,
                }
                .min(size as u64);
            }
            best = if allows(align) { Some((count, align)) } else { best };
        }
        let (count, align) = best.unwrap_or((1, 1));
        if count > 1 {
            merge(
                &mut Builder::new(module, body, Cursor::Before(first.access)),
                &rest[..count],
                group.is_store,
                align,
            );
        }
        rest = &rest[count..];
    }
}

/// The same bits as a scalar of another type.
fn reinterpret(builder: &mut Builder, value: Value, ty: Type) -> Value {
    match builder.ty(value) {
        from if from == ty => value,
        from if from.is_ptr() => builder.cast(Op::PtrToInt, value, ty),
        _ => builder.cast(if ty.is_ptr() { Op::IntToPtr } else { Op::Bitcast }, value, ty),
    }
}

fn merge(builder: &mut Builder, members: &[Member], is_store: bool, align: u64) {
    let module = builder.module;
    let types: SmallVec<[Type; 16]> =
        members.iter().map(|member| builder.accessed_type(member.access)).collect();
    let is_uniform =
        types.iter().all(|ty| ty.element() == types[0].element()) && !types[0].element().is_ptr();
    let element =
        if is_uniform { types[0].element() } else { Type::int(module.layout.scalar_bits(types[0])) };
    let whole = Type::vector(element, types.iter().map(|ty| ty.lanes()).sum());
    let ranked = members.iter().min_by_key(|member| if is_store { !member.rank } else { member.rank });
    let site = *ranked.expect("a member");
    builder.seek(Cursor::Before(site.access));
    let pointer = builder.ptr_offset(builder.operand(site.access, 0), members[0].offset - site.offset);
    if is_store {
        let mut lanes: SmallVec<[Value; 16]> = SmallVec::new();
        for (member, ty) in members.iter().zip(&types) {
            let value = builder.operand(member.access, 1);
            for lane in 0..ty.lanes() {
                let scalar = if ty.is_vector() { builder.extract_element(value, lane) } else { value };
                lanes.push(reinterpret(builder, scalar, element));
            }
        }
        let vector = builder.emit(Op::BuildVector, whole, &lanes);
        builder.store(pointer, vector, Access::aligned(align));
        members.iter().for_each(|member| builder.remove(member.access));
        return;
    }
    let vector = builder.load(whole, pointer, Access::aligned(align));
    let invariance = |member: &Member| builder.attachment(member.access, MetadataKind::INVARIANT_LOAD);
    if let Some(Some(node)) = members.iter().map(invariance).reduce(Option::and) {
        let attachments = builder.add_attachments(&[(MetadataKind::INVARIANT_LOAD, node)]);
        let origin = Origin { attachments, ..builder.origin };
        builder.set_origin(vector, origin);
    }
    let mut next_lane = 0..;
    let mut results: SmallVec<[Value; 16]> = SmallVec::new();
    for &ty in &types {
        let extract = |lane: u32| {
            let scalar = builder.extract_element(vector, lane);
            reinterpret(builder, scalar, ty.element())
        };
        let lanes: SmallVec<[Value; 8]> = next_lane.by_ref().take(ty.lanes() as usize).map(extract).collect();
        results.push(if ty.is_vector() { builder.emit(Op::BuildVector, ty, &lanes) } else { lanes[0] });
    }
    members.iter().zip(results).for_each(|(member, result)| builder.replace(member.access, result));
}
