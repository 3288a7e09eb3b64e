//! The intrinsics of buffers, and of loads into LDS.

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::intrinsics::Effect::{Ordered, Pure, Reads};
use xllc_backend::intrinsics::Spread::Divergent;
use xllc_backend::intrinsics::{Row, row};
use xllc_ir::{Op, RmwOp, Type};

use super::Action;
use super::lower::Site;
use crate::instructions::{I, family, modifier};
use crate::legalize::{atomics, buffers, halves};
use crate::operations::{BufferAccess, Special};
use crate::processors::{LDS_LOAD_OPCODES, LOAD_TO_LDS, THREE_WORDS};
use crate::subtarget::space;
use crate::tti::{buffer_offsets, segment_offsets};

const VOLATILE: u64 = 1 << 31;

const fn atomic(name: &'static str, op: RmwOp) -> Row<Action> {
    row(name, "any:=,r128,i32*3,...", Ordered, Action::BufferAtomic(Some(op))).spreading(Divergent)
}

const fn to_lds(name: &'static str, signature: &'static str, action: Action) -> Row<Action> {
    row(name, signature, Ordered, action).needing(LOAD_TO_LDS)
}

/// After `llvm.amdgcn.`.
pub static ROWS: &[Row<Action>] = &[
    row("make.buffer.rsrc", "p:p,i16,i,i32", Pure, Action::MakeResource),
    row("raw{,.ptr}.buffer.load", "any:r128,i32*2,imm", Reads, Action::BufferLoad),
    row("struct{,.ptr}.buffer.load", "any:r128,i32*3,imm", Reads, Action::BufferLoad),
    row("raw{,.ptr}.buffer.store", ":any,r128,i32*2,imm", Ordered, Action::BufferStore),
    row("struct{,.ptr}.buffer.store", ":any,r128,i32*3,imm", Ordered, Action::BufferStore),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.swap", RmwOp::Xchg),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.add", RmwOp::Add),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.sub", RmwOp::Sub),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.smin", RmwOp::Min),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.umin", RmwOp::UMin),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.smax", RmwOp::Max),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.umax", RmwOp::UMax),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.and", RmwOp::And),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.or", RmwOp::Or),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.xor", RmwOp::Xor),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.inc", RmwOp::UIncWrap),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.dec", RmwOp::UDecWrap),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.fadd", RmwOp::FAdd),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.fmin", RmwOp::FMin),
    atomic("{raw,struct}{,.ptr}.buffer.atomic.fmax", RmwOp::FMax),
    row(
        "{raw,struct}{,.ptr}.buffer.atomic.cmpswap",
        "i:=,=,r128,i32*3,...",
        Ordered,
        Action::BufferAtomic(None),
    )
    .spreading(Divergent),
    to_lds(
        "raw{,.ptr}.buffer.load.lds",
        ":r128,p3,imm,i32*2,imm*2",
        Action::BufferLoadToLds { is_async: false },
    ),
    to_lds(
        "raw{,.ptr}.buffer.load.async.lds",
        ":r128,p3,imm,i32*2,imm*2",
        Action::BufferLoadToLds { is_async: true },
    ),
    to_lds(
        "struct{,.ptr}.buffer.load.lds",
        ":r128,p3,imm,i32*3,imm*2",
        Action::BufferLoadToLds { is_async: false },
    ),
    to_lds(
        "struct{,.ptr}.buffer.load.async.lds",
        ":r128,p3,imm,i32*3,imm*2",
        Action::BufferLoadToLds { is_async: true },
    ),
    to_lds("{global.load,load.to}.lds", ":p,p3,imm*3", Action::LoadToLds { is_async: false }),
    to_lds("{global.load.async,load.async.to}.lds", ":p,p3,imm*3", Action::LoadToLds { is_async: true }),
    row("asyncmark", ":", Ordered, Action::Special(Special::AsyncMark)),
    row("wait.asyncmark", ":imm", Ordered, Action::Special(Special::AsyncWait)),
];

impl<'e> Site<'_, 'e> {
    pub fn make_resource(&self) -> Option<Expr<'e>> {
        let [base, stride, bytes, flags] = *self.arguments else { return None };
        let [low, high] = (base.bits() == 64).then(|| halves(base.to_bits()))?;
        let words = [low, high & 0xffff | stride.to(Type::I32) << 16, bytes.to(Type::I32), flags];
        let resource = buffers::from_words(&words, Type::ptr(space::RESOURCE));
        Some(if self.ty == Type::ptr(space::FAT) {
            buffers::fat_pointer(resource, self.number(0))
        } else {
            resource
        })
    }

    /// The older intrinsics take four words.
    fn resource(&self, argument: Expr<'e>) -> Option<Expr<'e>> {
        let ty = Type::ptr(space::RESOURCE);
        let word =
            |index: u32| self.emitter.op(Op::ExtractElement, Type::I32, &[argument, self.number(index)]);
        match argument.ty {
            own if own == Type::vector(Type::I32, 4) => {
                Some(buffers::from_words(&[0, 1, 2, 3].map(word), ty))
            }
            own => (own == ty).then_some(argument),
        }
    }

    fn described(&self, id: I, modifiers: u32, flags: u64) -> Expr<'e> {
        let modifiers = modifiers | flags as u32 & self.chip.model.memory.policies;
        self.emitter.int(Type::I64, BufferAccess { id, modifiers }.pack())
    }

    /// The operands that all buffer operations start with. `place` is any index, the offset and the scalar offset.
    fn leading_operands(
        &self,
        resource: Expr<'e>,
        place: &[Expr<'e>],
        (id, modifiers): (I, u32),
        flags: u64,
    ) -> Option<SmallVec<[Expr<'e>; 7]>> {
        let (index, offset, scalar_offset, indexing) = match *place {
            _ if !id.is_on(self.chip) || place.iter().any(|each| each.ty != Type::I32) => return None,
            [offset, scalar_offset] => (self.number(0), offset, scalar_offset, 0),
            [index, offset, scalar_offset] => (index, offset, scalar_offset, modifier::HAS_INDEX),
            _ => return None,
        };
        Some(smallvec::smallvec![
            self.resource(resource)?,
            scalar_offset,
            offset,
            index,
            self.described(id, modifiers | indexing, flags)
        ])
    }

    pub fn buffer_access(&self, action: Action) -> Option<Expr<'e>> {
        let count = match action {
            Action::BufferLoad => 0,
            Action::BufferAtomic(None) => 2,
            _ => 1,
        };
        let (data, [resource, place @ .., flags]) = self.arguments.split_at(count) else { return None };
        let (ty, mut flags) = (data.first().map_or(self.ty, |first| first.ty), flags.constant()?);
        let is_plain =
            !ty.is_compound() && (ty.is_ptr() || !ty.element().is_ptr()) && !buffers::is_buffer_pointer(ty);
        let bits = is_plain.then(|| self.emitter.module.layout.total_bits(ty))?;
        let carrier = match bits {
            8 | 16 | 32 => Type::I32,
            64 | 128 => Type::vector(Type::I32, bits / 32),
            96 if self.chip.has(THREE_WORDS) => Type::vector(Type::I32, 3),
            _ => return None,
        };
        let (bytes, words, is_volatile) = (u64::from(bits / 8), (bits / 32) as u8, flags & VOLATILE != 0);
        if is_volatile && !matches!(action, Action::BufferAtomic(_)) {
            flags |= u64::from(self.chip.model.memory.volatile[count]);
        }
        let (special, id) = match action {
            Action::BufferLoad => (
                if is_volatile { Special::VolatileBufferLoad } else { Special::BufferLoad },
                family::LOAD.of(bytes, false),
            ),
            Action::BufferAtomic(Some(op)) => {
                let is_float = matches!(op, RmwOp::FAdd | RmwOp::FMin | RmwOp::FMax);
                let id = atomics::instruction(self.chip, op, ty, words, space::FAT);
                (
                    Special::BufferAtomic,
                    id.filter(|_| op == RmwOp::Xchg || is_float == ty.element().is_float())?,
                )
            }
            Action::BufferAtomic(None) => {
                (Special::BufferAtomic, matches!(bits, 32 | 64).then(|| family::COMPARE_SWAP[0].of(words))?)
            }
            _ => (Special::BufferStore, family::STORE.of(bytes, false)),
        };
        if special == Special::BufferAtomic {
            flags &= !u64::from(crate::instructions::policy::RETURNS);
        }
        let mut operands = self.leading_operands(*resource, place, (id, 0), flags)?;
        match *data {
            [new, expected] => {
                let both = Type::int(2 * bits);
                operands.push(
                    (new.to(both) | expected.to(both) << bits).bits_as(Type::vector(Type::I32, bits / 16)),
                );
            }
            [only] if bits <= 32 => operands.push(only.to_bits().to(carrier)),
            [only] => operands.push(only.bits_as(carrier)),
            _ => {}
        }
        let result = self.special(special, if self.ty.is_void() { self.ty } else { carrier }, &operands);
        // For a load, how many bits it sets. For a store, whether it is volatile.
        let variant = if self.ty.is_void() { is_volatile.into() } else { bits as u8 % 32 };
        self.emitter.builder().set_variant(result.value, variant);
        Some(match bits {
            _ if self.ty.is_void() => result,
            ..=32 => result.to(Type::int(bits)).bits_as(ty),
            _ => result.to_bits().bits_as(ty),
        })
    }

    /// The row and the modifiers of a load into LDS.
    fn lds_load(&self, size: Expr<'e>, is_async: bool, has_own_opcode: bool) -> Option<(I, u32)> {
        let bytes = size.constant().filter(|&bytes| {
            matches!(bytes, 1 | 2 | 4) || matches!(bytes, 12 | 16) && I::load_lds_dwordx4.is_on(self.chip)
        })?;
        let rows = if has_own_opcode { &family::LOAD_TO_LDS } else { &family::LOAD };
        Some((rows.of(bytes, false), modifier::TO_LDS | if is_async { modifier::ASYNC } else { 0 }))
    }

    pub fn buffer_load_to_lds(&self, is_async: bool) -> Option<Expr<'e>> {
        let [resource, target, size, place @ .., offset, flags] = self.arguments else { return None };
        offset.constant().filter(|&bytes| buffer_offsets(self.chip).contains(&(bytes as i64)))?;
        let mut operands = self.leading_operands(
            *resource,
            place,
            self.lds_load(*size, is_async, false)?,
            flags.constant()?,
        )?;
        operands.extend([*target, *offset]);
        Some(self.special(Special::BufferLoadToLds, self.ty, &operands))
    }

    pub fn load_to_lds(&self, is_async: bool) -> Option<Expr<'e>> {
        let [pointer, target, size, offset, flags] = *self.arguments else { return None };
        if pointer.ty == Type::ptr(space::FAT) {
            let (resource, start) = buffers::split(pointer);
            let arguments = &[resource, target, size, start, self.number(0), offset, flags];
            return Site { arguments, ..*self }.buffer_load_to_lds(is_async);
        }
        let (id, modifiers) = self.lds_load(size, is_async, self.chip.has(LDS_LOAD_OPCODES))?;
        let is_held =
            segment_offsets(self.chip, modifier::GLOBAL).contains(&(offset.constant()? as i32).into());
        let operands = [pointer, target, offset, self.described(id, modifiers, flags.constant()?)];
        (is_held && pointer.ty == Type::ptr(space::GLOBAL))
            .then(|| self.special(Special::LoadToLds, self.ty, &operands))
    }
}
