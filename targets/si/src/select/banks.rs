//! Gives each value its register file before selection. A value is scalar if it is uniform, the scalar unit can
//! compute it, and its operands are scalar too. An `i1` is always a lane mask, whichever unit computes it.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use xllc_backend::analysis::alias::{Object, split_constant_offset, underlying_object};
use xllc_backend::analysis::{KnownBits, Loops, UserTable};
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{AttributeFlags, Body, Effects, Module, Op, Type, Value};

use super::ordering::{Reach, reach};
use crate::abi::is_kernel;
use crate::instructions::{Format, I, family};
use crate::operations::{Operation, Special};
use crate::processors::{BOUNDS_BEFORE_OFFSET, SCALAR_COMPARE_64, SCALAR_FLOAT};
use crate::subtarget::{Subtarget, space};

pub struct Banks<'a> {
    chip: &'a Subtarget,
    module: &'a Module,
    body: &'a Body,
    /// Of an `i1`, whether a vector comparison makes it.
    vector: Vec<bool>,
    known: Vec<KnownBits>,
    /// What the function may write anywhere, and so what another wave of its work-group may.
    written_by_group: OnceCell<Places>,
}

/// LDS ends below 256 KiB on every processor.
const IN_LDS: KnownBits = KnownBits { zeros: 0xfff8_0000, ones: 0, sign_copies: 12 };

/// A set of places in global memory: one bit for each of the first `noalias` parameters, and one for the rest.
type Places = u64;

/// The address of an access to LDS, and its offset in a variable, where whatever computes them is sure to go on to the access.
fn surely_in_lds(body: &Body, access: Value) -> impl Iterator<Item = Value> {
    const WINDOW: usize = 32;
    let pointer = matches!(body.op(access), Op::Load | Op::Store).then(|| body.operand(access, 0));
    let pointer = pointer.filter(|&each| body.ty(each) == Type::ptr(space::LOCAL));
    let parts = pointer.and_then(|each| body.matches(each, Op::PtrAdd));
    let offset = parts
        .filter(|&[start, _]| body.as_global(start).is_some_and(|each| each.1 == 0))
        .map(|[_, bytes]| bytes);
    let earlier = std::iter::successors(pointer.and(body.previous(access)), |&each| body.previous(each));
    let plain = earlier.take(WINDOW).take_while(|&each| !matches!(body.op(each), Op::Call | Op::Custom));
    plain.filter(move |&each| [pointer, offset].contains(&Some(each)))
}

impl<'a> Banks<'a> {
    pub fn new(
        chip: &'a Subtarget,
        module: &'a Module,
        body: &'a Body,
        loops: &Loops,
        divergent: Vec<bool>,
    ) -> Self {
        let mut this = Self {
            chip,
            module,
            body,
            vector: divergent,
            known: vec![KnownBits::default(); body.value_count()],
            written_by_group: OnceCell::new(),
        };
        this.vector.resize(body.value_count(), false);
        // The runtime allocates what a kernel's parameters point to.
        let are_allocated = chip.has(BOUNDS_BEFORE_OFFSET) && is_kernel(module, body.function);
        for pointer in body.params().filter(|&each| are_allocated && body.ty(each) == Type::ptr(space::LOCAL))
        {
            this.known[pointer.index()] = IN_LDS;
        }
        // The scalar cache does not see stores, and an acquire does not empty it, so it serves only what cannot
        // have changed since the kernel started.
        let mut written: Places = if is_kernel(module, body.function) { 0 } else { !0 };
        let mut phis = Vec::new();
        for &block in loops.order().blocks() {
            if let Some(outermost) = loops.headed_by(block).filter(|&each| loops.depth(each) == 1) {
                let inside = loops.blocks(outermost).iter().flat_map(|&block| body.instructions(block));
                written = inside.fold(written, |all, each| all | this.places_changed(each));
            }
            for value in body.instructions(block) {
                this.known[value.index()] =
                    KnownBits::step(module, body, value, |operand| this.known(operand));
                this.vector[value.index()] = this.vector[value.index()] || this.needs_vector(value, written);
                if chip.has(BOUNDS_BEFORE_OFFSET) {
                    surely_in_lds(body, value)
                        .for_each(|each| this.known[each.index()].zeros |= IN_LDS.zeros);
                }
                if written != !0 {
                    written |= this.places_changed(value);
                }
                if body.op(value) == Op::Phi && !this.vector[value.index()] {
                    phis.push(value);
                }
            }
        }
        phis.retain(|&phi| this.inherits_vector(phi));
        if !phis.is_empty() {
            let users = UserTable::new(body);
            while let Some(value) = phis.pop() {
                if !this.vector[value.index()] && this.needs_vector(value, !0) {
                    this.vector[value.index()] = true;
                    phis.extend(users.of(value).iter().filter(|_| body.ty(value) != Type::I1));
                }
            }
        }
        this
    }

    #[inline]
    pub fn is_vector(&self, value: Value) -> bool {
        self.vector[value.index()]
    }

    #[inline]
    pub fn known(&self, value: Value) -> KnownBits {
        match self.body.op(value) {
            Op::Const => KnownBits::to_depth(self.module, self.body, value, 0),
            Op::Global
                if self.body.ty(value) == Type::ptr(space::LOCAL)
                    && self.body.as_global(value).is_some_and(|each| (0..1 << 16).contains(&each.1)) =>
            {
                IN_LDS
            }
            _ => self.known[value.index()],
        }
    }

    #[inline]
    pub fn inherits_vector(&self, value: Value) -> bool {
        self.body.operands(value).any(|each| self.vector[each.index()] && self.body.ty(each) != Type::I1)
    }

    fn needs_vector(&self, value: Value, written: Places) -> bool {
        use Op::*;
        let body = self.body;
        match body.op(value) {
            Load => self.inherits_vector(value) || !self.is_scalar_load(value, written),
            // An integer that only the vector unit can compute is read back, so that its users stay scalar.
            FpToSi | FpToUi | Alloca => false,
            FCmp | IsFpClass | Bswap | AtomicRmw | CmpXchg => true,
            ICmp if self.module.layout.scalar_bits(body.ty(body.operand(value, 0))) > 32 => {
                !self.chip.has(SCALAR_COMPARE_64)
                    || !body.int_predicate(value).is_equality()
                    || self.inherits_vector(value)
            }
            Custom => match Operation::of(body, value) {
                Some(Operation::Row(id)) => {
                    id.row().fields.first().is_none_or(|first| !first.is_scalar_result())
                }
                Some(Operation::Special(Special::PermuteBytes)) => {
                    self.inherits_vector(value)
                        || body.as_signed(body.operand(value, 2)).and_then(family::scalar_packing).is_none()
                }
                Some(Operation::Special(
                    Special::JoinPointer | Special::PointerWord | Special::FatPointer,
                )) => self.inherits_vector(value),
                Some(Operation::Special(special)) => {
                    use Special::*;
                    special.takes_resource()
                        || matches!(special, PerLane | ReadIndexed | WriteIndexed | WriteLane | UpdateDpp)
                }
                _ => false,
            },
            Call => false,
            Phi | Select | Freeze | Pin | Bitcast | FNeg | FAbs | Part | ExtractElement => {
                self.inherits_vector(value)
            }
            op if body.ty(value) == Type::F32
                && self.chip.has(SCALAR_FLOAT)
                && family::scalar_float(op).is_some() =>
            {
                self.inherits_vector(value)
            }
            _ => body.ty(value).is_float() || self.inherits_vector(value),
        }
    }

    fn is_scalar_load(&self, load: Value, written: Places) -> bool {
        let (body, access) = (self.body, self.body.access(load));
        let pointer = body.operand(load, 0);
        let is_whole_words = access.narrow_bytes == 0 && access.align() >= 4;
        access.is_plain()
            && match body.ty(pointer).address_space() {
                space::CONSTANT | space::CONSTANT_32 => is_whole_words || self.byte_in_word(load).is_some(),
                space::GLOBAL => {
                    is_whole_words
                        && (self.places(pointer) & written == 0
                            || body.attachment(load, MetadataKind::INVARIANT_LOAD).is_some())
                }
                _ => false,
            }
    }

    /// Where a narrow load starts in its aligned word, if that is known.
    pub fn byte_in_word(&self, load: Value) -> Option<i64> {
        let (access, (base, offset)) =
            (self.body.access(load), split_constant_offset(self.body, self.body.operand(load, 0)));
        let is_aligned = matches!(Operation::of(self.body, base), Some(Operation::Input(_)));
        let start = if access.align() >= 4 { Some(0) } else { is_aligned.then_some(offset & 3) };
        start.filter(|start| access.narrow_bytes > 0 && start + i64::from(access.narrow_bytes) <= 4)
    }

    /// None at all for a parameter that nothing may write through or around.
    fn places(&self, pointer: Value) -> Places {
        match underlying_object(self.module, self.body, pointer) {
            Object::Exclusive(param) => {
                let attributes = self.module.function(self.body.function).attributes.param(param.index());
                let is_constant = self.module.attributes(attributes).has(AttributeFlags::NO_WRITE)
                    && is_kernel(self.module, self.body.function);
                if is_constant { 0 } else { 1 << param.index().min(63) }
            }
            Object::Unknown => !0,
            _ => 1 << 63,
        }
    }

    /// What an instruction writes, and what others have written that must be seen after it.
    fn places_changed(&self, value: Value) -> Places {
        let (body, op) = (self.body, self.body.op(value));
        let acquires_from = match op {
            Op::Custom if !body.effects(self.module, value).contains(Effects::WRITES) => Reach::Wave,
            Op::Custom => match Operation::of(body, value) {
                Some(Operation::Row(id)) if id.row().format == Format::Cache => Reach::Device,
                Some(Operation::Special(Special::Barrier) | Operation::Row(I::s_barrier_wait)) => {
                    Reach::Group
                }
                _ => Reach::Wave,
            },
            _ if op.is_access() || op == Op::Fence => {
                let access = body.access(value);
                let acquires = access.ordering.acquires() || access.failure_ordering.acquires();
                if acquires { reach(access) } else { Reach::Wave }
            }
            _ => Reach::Wave,
        };
        match acquires_from {
            Reach::Wave => self.places_written(value),
            Reach::Group => *self.written_by_group.get_or_init(|| {
                let instructions = body.blocks().flat_map(|block| body.instructions(block));
                instructions.fold(0, |all, each| all | self.places_written(each))
            }),
            Reach::Device | Reach::System => !0,
        }
    }

    fn places_written(&self, value: Value) -> Places {
        let body = self.body;
        match body.op(value) {
            Op::Store | Op::AtomicRmw | Op::CmpXchg => {
                match body.ty(body.operand(value, 0)).address_space() {
                    space::LOCAL | space::PRIVATE => 0,
                    space::FAT => !0,
                    _ => self.places(body.operand(value, 0)),
                }
            }
            Op::Custom if Special::BufferStore.is(body, value) || Special::BufferAtomic.is(body, value) => !0,
            Op::Call if body.effects(self.module, value).contains(Effects::WRITES) => !0,
            _ => 0,
        }
    }
}
