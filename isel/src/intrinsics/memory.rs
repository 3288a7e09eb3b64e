//! `memcpy`, `memmove` and `memset`: written out where that takes few accesses, and otherwise a call of the
//! C library or, without one, a loop.

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::lowering::TargetLowering;
use xllc_ir::{Access, Builder, ConstantKind, Intrinsic, Op, Type, Value};

use super::Call;
use crate::legalize::call_helper;

pub(super) struct Limits<'a> {
    pub target: &'a dyn TargetLowering,
    pub inline_stores: usize,
    pub may_use_vectors: bool,
}

/// One side of a copy.
#[derive(Clone, Copy)]
struct Place<'e> {
    pointer: Expr<'e>,
    access: Access,
}

impl Place<'_> {
    fn at(self, offset: u64) -> Self {
        Self { pointer: self.pointer.offset(offset as i64), access: self.access.at_offset(offset) }
    }
}

#[derive(Clone, Copy)]
enum Source<'e> {
    Memory(Place<'e>),
    Byte(Expr<'e>),
}

#[derive(Clone, Copy)]
struct Transfer<'e> {
    target: &'e dyn TargetLowering,
    to: Place<'e>,
    from: Source<'e>,
    may_overlap: bool,
    may_use_vectors: bool,
}

/// The alignment that a pointer visibly has. A stack object's is first raised to `wanted`.
fn known_align(builder: &mut Builder, pointer: Value, wanted: u64) -> u64 {
    let offset = builder
        .matches(pointer, Op::PtrAdd)
        .and_then(|[base, bytes]| Some((base, builder.as_signed(bytes)?)));
    let (base, offset) = offset.unwrap_or((pointer, 0));
    let (align, offset) = match builder.as_global(base) {
        Some((id, start)) => (builder.module.global_align(id), start.wrapping_add(offset)),
        None if builder.op(base) == Op::Alloca => {
            let align = builder.alloca_align(base).max(wanted);
            builder.set_variant(base, align.trailing_zeros() as u8);
            (align, offset)
        }
        None => (1, 0),
    };
    Access::aligned(align).at_offset(offset as u64).align()
}

pub(super) fn lower<'e>(call: &Call<'e>, limits: &Limits<'e>) -> Option<Expr<'e>> {
    let (emitter, target) = (call.emitter, limits.target);
    let &[destination, second, length, volatile] = &call.arguments[..] else { return None };
    let is_fill = matches!(call.intrinsic, Intrinsic::Memset | Intrinsic::InlineMemset);
    let helper = match call.intrinsic {
        Intrinsic::Memcpy => Some("memcpy"),
        Intrinsic::Memmove => Some("memmove"),
        Intrinsic::Memset => Some("memset"),
        _ => None,
    };
    let size_type = emitter.module.layout.index_type(destination.ty);
    let length = length.to(size_type);
    let wanted =
        1 << length.constant().unwrap_or(1).clamp(1, (target.widest_integer().bits() / 8).into()).ilog2();
    let place = |index: usize| {
        let pointer = call.arguments[index];
        let align =
            call.argument_align(index).max(known_align(&mut emitter.builder(), pointer.value, wanted));
        Place {
            pointer,
            access: Access { volatile: volatile.constant() != Some(0), ..Access::aligned(align) },
        }
    };
    let from = if is_fill { Source::Byte(second) } else { Source::Memory(place(1)) };
    let transfer = Transfer {
        target,
        to: place(0),
        from,
        may_overlap: call.intrinsic == Intrinsic::Memmove,
        may_use_vectors: limits.may_use_vectors,
    };
    let is_callable =
        target.has_runtime_library() && destination.ty == Type::PTR && (is_fill || second.ty == Type::PTR);
    match length.constant().and_then(|length| transfer.plan(0, length, limits.inline_stores)) {
        Some(plan) => transfer.write_out(&plan),
        None if is_callable && let Some(name) = helper => {
            let second = if is_fill { second.to(Type::I32) } else { second };
            call_helper(emitter, target, (name, false), Type::VOID, &[destination, second, length]);
        }
        None => transfer.write_loops(length),
    }
    Some(emitter.with(|builder| builder.undef(Type::VOID)))
}

type Plan = SmallVec<[(u64, Type); 8]>;

impl<'e> Transfer<'e> {
    /// The widest type, of at most `limit` bytes, that both sides can move at `offset`.
    fn unit(&self, offset: u64, limit: u64) -> Type {
        let module = self.to.pointer.emitter.module;
        let allows = |place: &Place, bytes: u64| {
            self.target.allows_access(
                place.pointer.ty.address_space(),
                bytes,
                place.access.at_offset(offset).align(),
            )
        };
        let fits = |ty: &Type| {
            let bytes = module.store_size(*ty);
            bytes <= limit
                && allows(&self.to, bytes)
                && !matches!(&self.from, Source::Memory(from) if !allows(from, bytes))
        };
        let vectors = self
            .target
            .storage_vectors()
            .iter()
            .chain(self.target.legal_types())
            .copied()
            .filter(|_| self.may_use_vectors);
        let vectors =
            vectors.filter(|ty| ty.is_vector() && ty.element() == Type::I32 && ty.lanes().is_power_of_two());
        let integers = [Type::I16, Type::I32, Type::I64]
            .into_iter()
            .filter(|ty| ty.bits() <= self.target.widest_integer().bits());
        vectors.chain(integers).filter(fits).max_by_key(|&ty| module.store_size(ty)).unwrap_or(Type::I8)
    }

    fn plan(&self, mut offset: u64, end: u64, most: usize) -> Option<Plan> {
        let mut plan = Plan::new();
        while offset < end && plan.len() < most {
            let unit = self.unit(offset, end - offset);
            plan.push((offset, unit));
            offset += self.to.pointer.emitter.module.store_size(unit);
        }
        (offset == end).then_some(plan)
    }

    /// The integer at `offset` in a constant string.
    fn constant_at(from: Place<'e>, offset: u64, ty: Type) -> Option<Expr<'e>> {
        let emitter = from.pointer.emitter;
        let (id, start) = emitter.builder().as_global(from.pointer.value)?;
        let global = &emitter.module.globals[id];
        let variable = global.as_variable().filter(|each| each.constant && !each.externally_initialized)?;
        let ConstantKind::Bytes(bytes) = &variable.initializer.as_ref()?.kind else { return None };
        let is_fixed = !global.linkage.is_weak() && !from.access.volatile && ty.is_int() && ty.bits() <= 32;
        let bytes =
            bytes.get(usize::try_from(start).ok()? + offset as usize..)?.get(..ty.bits() as usize / 8)?;
        is_fixed.then(|| emitter.int(ty, bytes.iter().rfold(0, |word, &byte| word << 8 | i64::from(byte))))
    }

    fn read(from: Source<'e>, offset: u64, ty: Type) -> Expr<'e> {
        match from {
            Source::Memory(from) => Self::constant_at(from, offset, ty).unwrap_or_else(|| {
                let from = from.at(offset);
                from.pointer.emitter.load(ty, from.pointer, from.access)
            }),
            Source::Byte(byte) if ty.is_vector() => byte.emitter.op(
                Op::BuildVector,
                ty,
                &vec![Self::read(from, 0, ty.element()); ty.lanes() as usize],
            ),
            Source::Byte(byte) if ty == Type::I64 && byte.constant().is_none() => {
                byte.emitter.op(Op::Pair, ty, &[Self::read(from, 0, Type::I32); 2])
            }
            Source::Byte(byte) => byte.to(ty) * byte.emitter.words(ty, |_| u64::MAX / 255),
        }
    }

    /// Loads come in groups ahead of their stores, which hides their latency; for an overlap, all in one.
    fn write_out(&self, plan: &[(u64, Type)]) {
        for group in plan.chunks(if self.may_overlap { plan.len().max(1) } else { 4 }) {
            let values: SmallVec<[Expr; 8]> =
                group.iter().map(|&(offset, ty)| Self::read(self.from, offset, ty)).collect();
            for (&(offset, _), value) in group.iter().zip(values) {
                let to = self.to.at(offset);
                value.emitter.store(to.pointer, value, to.access);
            }
        }
    }

    /// Moves the units between two offsets, which are multiples of a unit's size.
    fn write_loop(&self, unit: Type, [start, end]: [Expr<'e>; 2], backwards: bool) {
        let (emitter, size) = (start.emitter, start.emitter.module.store_size(unit));
        let filler = matches!(self.from, Source::Byte(_)).then(|| Self::read(self.from, 0, unit));
        let step = |offset: Expr<'e>| {
            let value = match self.from {
                Source::Memory(from) => {
                    emitter.load(unit, from.pointer.index(offset), from.access.at_offset(size))
                }
                Source::Byte(_) => filler.expect("a filler"),
            };
            emitter.store(self.to.pointer.index(offset), value, self.to.access.at_offset(size));
        };
        let [] = emitter.when(start.differs(end), [], || {
            emitter.repeat([if backwards { end } else { start }], |[offset]| {
                let next = offset + if backwards { -(size as i64) } else { size as i64 };
                step(if backwards { next } else { offset });
                ([next], next.differs(if backwards { start } else { end }))
            });
            []
        });
    }

    fn write_loops(&self, length: Expr<'e>) {
        let (emitter, unit) = (length.emitter, self.unit(0, length.constant().unwrap_or(16).min(16)));
        let bulk = length & -(emitter.module.store_size(unit) as i64);
        let tail = |backwards: bool| match bulk.constant().zip(length.constant()) {
            Some((bulk, length)) => self.write_out(&self.plan(bulk, length, usize::MAX).expect("no limit")),
            None => self.write_loop(Type::I8, [bulk, length], backwards),
        };
        let backwards = match self.from {
            Source::Memory(from) if self.may_overlap && from.pointer.ty == self.to.pointer.ty => {
                from.pointer.ult(self.to.pointer)
            }
            // Different address spaces overlap only through the generic one.
            Source::Memory(from)
                if self.may_overlap && [from.pointer.ty, self.to.pointer.ty].contains(&Type::PTR) =>
            {
                from.pointer
                    .cast(Op::AddrSpaceCast, Type::PTR)
                    .ult(self.to.pointer.cast(Op::AddrSpaceCast, Type::PTR))
            }
            _ => emitter.int(Type::I1, 0),
        };
        let [] = emitter.when(backwards, [], || {
            tail(true);
            self.write_loop(unit, [length.number(0), bulk], true);
            []
        });
        let [] = emitter.when(!backwards, [], || {
            self.write_loop(unit, [length.number(0), bulk], false);
            tail(false);
            []
        });
    }
}
