//! Strength reduction of the addresses in innermost loops.
//!
//! Accesses whose addresses differ by constants form a group, and a group that pays gets one pointer that
//! steps from trip to trip. Where the target can post-increment, that pointer is the address of the group's
//! last access and steps right after it. The groups of an unrolled loop that lie a variable stride apart share
//! one pointer, each adding that stride to the one before. If a counter is then left with nothing to do but end the loop, the
//! exit tests another counter or a pointer instead, or counts the trips down where the target tests for zero for free.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_ir::{Body, Builder, Cursor, Effects, Flags, IntPredicate, Op, Result, Type, Value};

use super::graph::add_preheaders;
use crate::analysis::alias::split_constant_offset;
use crate::analysis::induction::{Affine, Induction, Sum, TripCount, Widening};
use crate::analysis::{Dominators, Frequencies};
use crate::expr::Emitter;
use crate::pipeline::FunctionContext;
use crate::tti::{AddressMode, RegisterKind, Tti};

struct Group {
    /// Without the constants of the accesses.
    address: Affine,
    ty: Type,
    /// In program order, each with its constant.
    accesses: SmallVec<[(Value, i64); 4]>,
    /// The pointer phi of which the addresses are constant offsets already.
    phi: Option<Value>,
}

impl Group {
    fn gap_from(&self, other: &Group) -> Sum {
        self.address.start.clone().plus(-1, &other.address.start)
    }

    fn address_from(&self, builder: &mut Builder, pointer: Pointer) {
        for &(access, offset) in &self.accesses {
            builder.seek(Cursor::Before(access));
            let address = builder.ptr_offset(pointer.value, offset.wrapping_sub(pointer.anchor));
            builder.set_operand(access, 0, address);
        }
    }
}

/// A group's new pointer: the address of an access whose constant is `anchor`.
#[derive(Clone, Copy)]
struct Pointer {
    value: Value,
    anchor: i64,
}

/// A pointer that steps by a constant, and is used for an access in every trip.
struct Stride {
    start: Value,
    next: Value,
    step: i64,
}

struct Reducer<'a> {
    induction: Induction<'a>,
    tti: &'a Tti,
    dominators: &'a Dominators,
    frequencies: &'a Frequencies,
}

/// Says whether anything changed. The instructions that it adds need not be legal.
pub fn run(function: &mut FunctionContext) -> Result<bool> {
    if !add_preheaders(&mut function.body, &function.analyses) {
        return Ok(false);
    }
    let (module, analyses, body) = (function.module, &function.analyses, &mut function.body);
    let (loops, dominators, frequencies) =
        (analyses.loops(body), analyses.dominators(body), analyses.frequencies(module, body));
    let mut has_changed = false;
    for each in loops.all().filter(|&each| loops.is_innermost(each)) {
        if let Some(induction) = Induction::new(module, body, &loops, each) {
            has_changed |=
                Reducer { induction, tti: function.tti, dominators: &dominators, frequencies: &frequencies }
                    .reduce(body);
        }
    }
    Ok(has_changed)
}

impl Reducer<'_> {
    fn instructions<'b>(&'b self, body: &'b Body) -> impl Iterator<Item = Value> + 'b {
        self.induction.loops.blocks(self.induction.each).iter().flat_map(|&block| body.instructions(block))
    }

    fn runs_every_trip(&self, body: &Body, value: Value) -> bool {
        self.dominators.dominates(body.block_of(value), self.induction.latch)
    }

    fn groups(&self, body: &Body) -> Vec<Group> {
        let (mut groups, mut numbers) = (Vec::<Group>::new(), FxHashMap::<Sum, Option<usize>>::default());
        let mut globals = FxHashMap::default();
        for access in self.instructions(body).filter(|&each| matches!(body.op(each), Op::Load | Op::Store)) {
            let pointer = body.operand(access, 0);
            let linear =
                (!self.induction.is_invariant(body, pointer)).then(|| self.induction.linear(body, pointer));
            let Some(mut sum) = linear.flatten() else { continue };
            let (ty, mut offset) = (body.ty(pointer), std::mem::take(&mut sum.constant));
            // Two places in one global are one base.
            let global = sum.terms.iter().find_map(|&(atom, factor)| {
                Some((atom.value, body.as_global(atom.value).filter(|_| factor == 1)?))
            });
            if let Some((value, (id, start))) = global {
                let (first, first_start) = *globals.entry(id).or_insert((value, start));
                offset = offset.wrapping_add(start).wrapping_sub(first_start);
                sum = sum
                    .plus(-1, &Sum::atom(value, Widening::None))
                    .plus(1, &Sum::atom(first, Widening::None));
            }
            let number = *numbers.entry(sum).or_insert_with_key(|sum| {
                let address = self
                    .induction
                    .affine_of(body, sum)
                    .filter(|address| address.step.as_number() != Some(0))?;
                let phi = matches!(sum.terms[..], [(_, 1)]).then(|| sum.terms[0].0.value);
                groups.push(Group { address, ty, accesses: SmallVec::new(), phi });
                Some(groups.len() - 1)
            });
            if let Some(number) = number {
                groups[number].accesses.push((access, offset));
            }
        }
        groups
    }

    /// The group's last access, if that can step the pointer for free.
    fn post_incrementer(&self, body: &Body, group: &Group) -> Option<(Value, i64)> {
        let (access, offset) = *group.accesses.last()?;
        let can_step = self.tti.has_post_increment(
            body.accessed_type(access),
            group.ty.address_space(),
            group.address.step.as_number()?,
        );
        (can_step && self.runs_every_trip(body, access)).then_some((access, offset))
    }

    /// How many instructions the loop spends on an access's address beyond its addressing mode, up to a few.
    fn address_cost(&self, body: &Body, access: Value) -> u32 {
        let (pointer, offset) = split_constant_offset(body, body.operand(access, 0));
        let is_computed =
            |value: Value| !self.induction.is_invariant(body, value) && body.op(value) != Op::Phi;
        let Some([base, index]) = body.matches(pointer, Op::PtrAdd).filter(|_| is_computed(pointer)) else {
            return 0;
        };
        let allows = |scale: i64| {
            let mode = AddressMode { scale, ..AddressMode::based(offset) };
            self.tti.is_legal_address(mode, body.accessed_type(access), body.ty(pointer).address_space())
        };
        let scaled = body
            .matches(index, Op::Shl)
            .and_then(|[source, by]| Some((source, body.as_bits(by).filter(|&by| by < 8)?)));
        let (index, addition) = match scaled {
            Some((source, by)) if allows(1 << by) => (source, 0),
            _ => (index, u32::from(!allows(1))),
        };
        // A counter's own increment is there anyway.
        let is_increment = body.op(index) == Op::Add
            && body.op(body.operand(index, 0)) == Op::Phi
            && body.use_count(index) > 1;
        addition + u32::from(is_computed(base)) + u32::from(is_computed(index) && !is_increment)
    }

    /// The instructions saved in a trip, if the group should be reduced.
    fn gain(&self, body: &Body, group: &Group, counter_may_die: bool) -> Option<f32> {
        let share = |access: Value| {
            self.frequencies.of(body.block_of(access)) / self.frequencies.of(self.induction.header)
        };
        let costs =
            group.accesses.iter().map(|&(access, _)| (self.address_cost(body, access) as f32, share(access)));
        let saved = costs.fold(0f32, |most, (cost, share)| most.max(cost * share));
        match self.post_incrementer(body, group) {
            Some(_) => (saved > 0.0 || counter_may_die).then_some(saved + 1.0),
            None => (saved > 1.2 || saved > 0.9 && counter_may_die).then_some(saved),
        }
    }

    fn reduce(&self, body: &mut Body) -> bool {
        let (groups, count) = (self.groups(body), self.induction.trip_count(body));
        let counter_may_die = count.is_some() || self.tti.has_hardware_loops();
        let leaders: Vec<Option<usize>> =
            (0..groups.len()).map(|number| self.leader(body, &groups, number)).collect();
        let is_free = |&number: &usize| groups[number].phi.is_none() && leaders[number].is_none();
        let gain = |number: usize| Some((self.gain(body, &groups[number], counter_may_die)?, number));
        let mut chosen: Vec<(f32, usize)> = (0..groups.len()).filter(is_free).filter_map(gain).collect();
        chosen.sort_by(|one, other| other.0.total_cmp(&one.0));
        chosen.truncate((self.tti.register_count(RegisterKind::Scalar) as usize * 2 / 5).min(16));
        let old_addresses: Vec<Value> =
            groups.iter().flat_map(|group| &group.accesses).map(|each| body.operand(each.0, 0)).collect();
        let (mut strides, mut pointers, mut gaps) =
            (Vec::new(), Vec::<Option<Pointer>>::new(), FxHashMap::default());
        for (number, group) in groups.iter().enumerate() {
            let is_misplaced = group.phi.is_some_and(|phi| self.steps_badly(body, group, phi));
            pointers.push(
                match leaders[number].and_then(|leader| Some((&groups[leader], pointers[leader]?))) {
                    Some((leader, pointer)) => Some(self.follow(body, group, leader, pointer, &mut gaps)),
                    None if is_misplaced || chosen.iter().any(|each| each.1 == number) => {
                        Some(self.rewrite(body, group))
                    }
                    None => None,
                },
            );
            let phi = pointers[number].map(|pointer| pointer.value).or(group.phi);
            strides.extend(
                phi.filter(|&phi| body.op(phi) == Op::Phi).and_then(|phi| self.stride(body, group, phi)),
            );
        }
        let mut has_changed = pointers.iter().any(Option::is_some);
        old_addresses.into_iter().for_each(|each| body.remove_if_dead(self.induction.module, each));
        if let Some(count) = count.filter(|count| self.has_idle_counter(body, count)) {
            has_changed |= match strides.first() {
                _ if self.share_counter(body, &count) => true,
                _ if self.tti.counts_down() => self.count_down(body, &count),
                Some(stride) => self.replace_exit_test(body, &count, stride),
                None => false,
            };
        }
        has_changed
    }

    /// Whether a pointer that serves only its group could be post-incremented, but is not set up for it.
    fn steps_badly(&self, body: &Body, group: &Group, phi: Value) -> bool {
        let next = self.induction.phi_operands(body, phi)[1];
        let mut pointers: SmallVec<[Value; 4]> =
            group.accesses.iter().map(|&(access, _)| body.operand(access, 0)).collect();
        let mut own_uses = 2 + pointers.len();
        pointers.sort_unstable();
        pointers.dedup();
        pointers.retain(|each| *each != phi && *each != next);
        own_uses += pointers.len();
        let uses: u32 = pointers.iter().chain([&phi, &next]).map(|&each| body.use_count(each)).sum();
        uses as usize == own_uses && self.post_incrementer(body, group).is_some_and(|(_, offset)| offset != 0)
    }

    fn stride(&self, body: &Body, group: &Group, phi: Value) -> Option<Stride> {
        let [start, next] = self.induction.phi_operands(body, phi);
        let is_walked = group.accesses.iter().any(|&(access, _)| self.runs_every_trip(body, access));
        Some(Stride { start, next, step: group.address.step.as_number().filter(|_| is_walked)? })
    }

    /// A recent group whose pointer this one's can be derived from with one addition.
    fn leader(&self, body: &Body, groups: &[Group], number: usize) -> Option<usize> {
        let group = &groups[number];
        let block = body.block_of(group.accesses[0].0);
        let leads = |&other: &usize| {
            let leader = &groups[other];
            leader.address.step == group.address.step
                && self.dominators.dominates(body.block_of(leader.accesses[0].0), block)
                && matches!(group.gap_from(leader).terms[..], [(atom, _)] if group.address.step.terms[0].0 == atom)
        };
        let is_local = group.accesses.iter().all(|each| body.block_of(each.0) == block);
        (number.saturating_sub(8)..number)
            .rev()
            .find(|other| is_local && group.address.step.terms.len() == 1 && leads(other))
    }

    /// `gaps` holds the distances that the preheader computes already.
    fn follow(
        &self,
        body: &mut Body,
        group: &Group,
        leader: &Group,
        pointer: Pointer,
        gaps: &mut FxHashMap<(Sum, Type), Value>,
    ) -> Pointer {
        let (module, end, gap) =
            (self.induction.module, body.terminator(self.induction.preheader), group.gap_from(leader));
        let mut builder = Builder::before(module, body, end);
        let anchor = pointer.anchor.wrapping_sub(gap.constant);
        let key = (Sum { constant: 0, ..gap }, module.layout.index_type(group.ty));
        let bytes =
            *gaps.entry(key).or_insert_with_key(|(gap, ty)| gap.emit(&Emitter::new(&mut builder), *ty).value);
        builder.seek(Cursor::Before(group.accesses[0].0));
        let pointer = Pointer { value: builder.ptr_add(pointer.value, bytes), anchor };
        group.address_from(&mut builder, pointer);
        pointer
    }

    fn rewrite(&self, body: &mut Body, group: &Group) -> Pointer {
        let Induction { module, preheader, header, latch, .. } = self.induction;
        let stepper = self.post_incrementer(body, group);
        let least = group.accesses.iter().map(|each| each.1).min().expect("an access");
        let anchor = stepper.map_or(least, |(_, offset)| offset);
        let end = body.terminator(preheader);
        let mut builder = Builder::before(module, body, end);
        let emitter = Emitter::new(&mut builder);
        let start = group.address.start.clone().plus(1, &Sum::number(anchor)).emit(&emitter, group.ty).value;
        let step = group.address.step.emit(&emitter, module.layout.index_type(group.ty)).value;

        let phi = builder.phi(header, group.ty, &[start, start]);
        group.address_from(&mut builder, Pointer { value: phi, anchor });
        let after = |(access, _)| builder.after_definition(access);
        builder.cursor = stepper.map_or(Cursor::Before(builder.terminator(latch)), after);
        let next = builder.ptr_add(phi, step);
        let back_edge = usize::from(builder.incoming(header)[0].block == preheader);
        builder.set_operand(phi, back_edge, next);
        Pointer { value: phi, anchor }
    }

    /// Whether the counter is a phi and its increment, used by each other and once by the compare, and the number
    /// of trips is cheap to compute.
    fn has_idle_counter(&self, body: &Body, count: &TripCount) -> bool {
        let header = self.induction.header;
        let Some(compared) =
            body.operands(count.compare).find(|&value| !self.induction.is_invariant(body, value))
        else {
            return false;
        };
        let phi = if body.op(compared) == Op::Phi { compared } else { body.operand(compared, 0) };
        if body.op(phi) != Op::Phi || body.block_of(phi) != header || body.use_count(count.compare) > 1 {
            return false;
        }
        let next = self.induction.phi_operands(body, phi)[1];
        body.use_count(phi) + body.use_count(next) == 3
            && (compared == phi || compared == next)
            && body.operands(next).any(|operand| operand == phi)
            && (count.as_sum().is_some() || count.step.unsigned_abs().is_power_of_two())
    }

    /// Makes the latch stay in the loop while two values differ.
    fn stay_until_equal(&self, builder: &mut Builder, count: &TripCount, moving: Value, last: Value) {
        let Induction { header, latch, .. } = self.induction;
        builder.seek(Cursor::Before(builder.terminator(latch)));
        let predicate =
            if builder.successor(latch, 0) == header { IntPredicate::Ne } else { IntPredicate::Eq };
        let test = builder.icmp(predicate, moving, last);
        builder.replace(count.compare, test);
    }

    /// Tests another integer that steps as far, as the index does beside the counter that unrolling adds.
    fn share_counter(&self, body: &mut Body, count: &TripCount) -> bool {
        let Induction { module, preheader, header, .. } = self.induction;
        let is_compared = |value: Value| body.operands(count.compare).any(|each| each == value);
        let twin = |phi: Value| {
            let next = self.induction.phi_operands(body, phi)[1];
            if body.ty(phi) != count.ty || is_compared(phi) || is_compared(next) || body.op(next) != Op::Add {
                return None;
            }
            let Affine { start, step } = self.induction.affine(body, next)?;
            let step = step.as_number().filter(|step| step.unsigned_abs() == count.step.unsigned_abs())?;
            let span = count.bound.clone().plus(-1, &count.first);
            Some((next, start.plus(step / count.step, &span)))
        };
        let may_share = count.stays == IntPredicate::Ne && !self.tti.has_hardware_loops();
        let Some((next, last)) = body.phis(header).filter(|_| may_share).find_map(twin) else { return false };
        let end = body.terminator(preheader);
        let mut builder = Builder::before(module, body, end);
        // The last step may now decide a branch though it wraps.
        builder.set_flags(next, Flags::empty());
        let last = last.emit(&Emitter::new(&mut builder), count.ty).value;
        self.stay_until_equal(&mut builder, count, next, last);
        true
    }

    fn count_down(&self, body: &mut Body, count: &TripCount) -> bool {
        let Induction { module, preheader, header, latch, .. } = self.induction;
        let [counter, bound] = body.args(count.compare);
        let is_done = body.int_predicate(count.compare).is_equality()
            && body.as_bits(bound) == Some(0)
            && body.op(counter) != Op::Phi;
        if is_done || !self.tti.is_type_legal(count.ty) {
            return false;
        }
        let end = body.terminator(preheader);
        let mut builder = Builder::before(module, body, end);
        let emitter = Emitter::new(&mut builder);
        let trips =
            count.as_sum().map_or_else(|| count.emit(&emitter), |trips| trips.emit(&emitter, count.ty)).value;
        let left = builder.phi(header, count.ty, &[trips, trips]);
        builder.seek(Cursor::Before(builder.terminator(latch)));
        let (fewer, zero) = (builder.binary_int(Op::Add, left, -1), builder.zero(count.ty));
        let back_edge = usize::from(builder.incoming(header)[0].block == preheader);
        builder.set_operand(left, back_edge, fewer);
        self.stay_until_equal(&mut builder, count, fewer, zero);
        true
    }

    fn replace_exit_test(&self, body: &mut Body, count: &TripCount, stride: &Stride) -> bool {
        let Induction { module, loops, each, preheader, .. } = self.induction;
        // A loop that may stop early can have a count so high that the pointer's last value wraps around.
        let may_stop_early = || {
            loops.exits(body, each).count() > 1
                || self.instructions(body).any(|value| {
                    body.op(value) == Op::Call && body.effects(module, value).contains(Effects::ORDERED)
                })
        };
        let index_type = module.layout.index_type(body.ty(stride.start));
        let fits = count.ty == index_type
            || count.ty.bits() < index_type.bits() && count.constant().is_some_and(|trips| trips > 0);
        if !fits || stride.step.unsigned_abs() > 1 && may_stop_early() {
            return false;
        }
        let end = body.terminator(preheader);
        let mut builder = Builder::before(module, body, end);
        let emitter = Emitter::new(&mut builder);
        let bytes = match count.constant().map(|trips| Sum::number(trips as i64)).or_else(|| count.as_sum()) {
            Some(trips) => Sum::default().plus(stride.step, &trips).emit(&emitter, index_type),
            None => Sum::default()
                .plus(stride.step, &Sum::atom(count.emit(&emitter).value, Widening::None))
                .emit(&emitter, index_type),
        };
        let last = emitter.wrap(stride.start).index(bytes).value;
        self.stay_until_equal(&mut builder, count, stride.next, last);
        true
    }
}
