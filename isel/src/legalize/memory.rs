//! Loads, stores and atomics of illegal types or alignments, as the widest accesses that the target has.

use smallvec::{SmallVec, smallvec};
use xllc_backend::lowering::Part;
use xllc_ir::{Access, Op, Result, Type, Value};

use super::Legalizer;
use super::pieces::{Extension, Piece, Pieces};
use super::repack::{Span, Spans};

/// A legal access: `bytes` bytes from `offset`, in a register of type `ty`.
#[derive(Clone, Copy)]
struct Chunk {
    offset: u32,
    bytes: u32,
    ty: Type,
}

/// The members beyond which an aggregate is not taken apart.
const MAX_MEMBERS: u64 = 1 << 16;

impl Legalizer<'_> {
    /// Whether a load or a store of a legal type is one access.
    #[inline]
    pub(super) fn is_direct_access(&self, instruction: Value) -> bool {
        let body = &*self.builder.body;
        let (ty, access) = (body.accessed_type(instruction), body.access(instruction));
        let (bytes, space) =
            (self.module.store_size(ty), body.ty(body.operand(instruction, 0)).address_space());
        ty.element() != Type::I1
            && (bytes == 1 || access.is_atomic() || self.target.allows_access(space, bytes, access.align()))
    }

    fn plan(&self, ty: Type, space: u32, access: Access) -> SmallVec<[Chunk; 4]> {
        let (size, parts) = (self.module.store_size(ty) as u32, self.target.parts(self.module, ty));
        let storage = self.target.storage_vectors();
        let widest = self.target.widest_integer().bits() / 8;
        // Where there are storage vectors, an access costs more than the shifts that take lanes apart.
        let merges =
            !storage.is_empty() || ty.is_vector() && !self.module.layout.scalar_bits(ty).is_multiple_of(8);
        let (mut chunks, mut offset) = (SmallVec::new(), 0);
        while offset < size {
            let align = access.at_offset(offset.into()).align();
            let fits = |bytes: u32| {
                bytes <= size - offset
                    && (bytes == 1
                        || access.is_atomic()
                        || self.target.allows_access(space, bytes.into(), align))
            };
            let part: Part = parts[parts.partition_point(|part| part.offset <= offset.into()) - 1];
            let part_bytes = part.bits.div_ceil(8);
            let part_left = (part.offset as u32 + part_bytes).saturating_sub(offset);
            let is_full = part.bits == self.module.layout.total_bits(part.ty) && part.bits.is_multiple_of(8);

            let vector_rank = |vector: &Type| {
                let element = vector.element();
                (self.module.store_size(*vector), element == part.ty, element.is_int(), element == Type::I32)
            };
            let vector = storage.iter().copied().filter(|&vector| {
                let bytes = self.module.store_size(vector) as u32;
                bytes > part_bytes
                    && fits(bytes)
                    && (vector.element() == part.ty && is_full || vector.element().is_int())
            });
            let chunk = if let Some(vector) = vector.max_by_key(vector_rank).filter(|_| !access.is_atomic()) {
                Chunk { offset, bytes: self.module.store_size(vector) as u32, ty: vector }
            } else if is_full
                && part_left == part_bytes
                && fits(part_bytes)
                && (!merges || part_bytes >= 4 || parts.len() == 1)
            {
                Chunk { offset, bytes: part_bytes, ty: part.ty }
            } else {
                let limit = widest.min(if merges { size } else { part_left });
                let bytes =
                    (0..=limit.ilog2()).rev().map(|power| 1 << power).find(|&bytes| fits(bytes)).unwrap_or(1);
                Chunk { offset, bytes, ty: self.holder(Type::int(8 * bytes)) }
            };
            offset += chunk.bytes;
            chunks.push(chunk);
        }
        chunks
    }

    /// An access like `model`, `offset` bytes further on.
    fn emit_access(
        &mut self,
        model: Value,
        offset: u64,
        ty: Type,
        stored: Option<Value>,
        access: Access,
    ) -> Value {
        let pointer = self.builder.operand(model, 0);
        let address = self.builder.ptr_offset(pointer, offset as i64);
        let operands: SmallVec<[Value; 2]> = std::iter::once(address).chain(stored).collect();
        let value = self.builder.emit_like(model, if stored.is_some() { Type::VOID } else { ty }, &operands);
        self.builder.set_access(value, access.at_offset(offset));
        value
    }

    fn emit_chunk(&mut self, model: Value, chunk: Chunk, stored: Option<Value>, signed: bool) -> Value {
        let is_narrow = chunk.ty.is_int() && chunk.ty.bits() > 8 * chunk.bytes;
        let narrow_bytes = if is_narrow { chunk.bytes as u8 } else { 0 };
        let access = Access { narrow_bytes, signed: signed && is_narrow, ..self.builder.access(model) };
        let value = self.emit_access(model, chunk.offset.into(), chunk.ty, stored, access);
        if self.is_legal(chunk.ty) { value } else { self.finalize(value) }
    }

    fn members(&self, instruction: Value, ty: Type) -> Result<Vec<(u64, Type)>> {
        let module = self.module;
        let count = module.types.member_count(ty).filter(|&count| count <= MAX_MEMBERS);
        let count =
            count.ok_or_else(|| self.unsupported(instruction, "its type is too large or has no size"))?;
        Ok((0..count)
            .filter_map(|at| Some((module.member_offset(ty, at), module.types.member(ty, at)?)))
            .collect())
    }

    fn chunks(&self, instruction: Value, ty: Type) -> Result<SmallVec<[Chunk; 4]>> {
        let access = self.builder.access(instruction);
        let ty = if self.is_in_unit(ty) { Type::int(self.module.layout.total_bits(ty)) } else { ty };
        let chunks =
            self.plan(ty, self.builder.ty(self.builder.operand(instruction, 0)).address_space(), access);
        match access.is_atomic() && chunks.len() > 1 {
            true => Err(self.unsupported(instruction, "the target has no atomic access of this width")),
            false => Ok(chunks),
        }
    }

    /// The one chunk of the commonest illegal access, that of a narrow integer.
    fn narrow_chunk(&self, instruction: Value, ty: Type) -> Option<Chunk> {
        let is_simple =
            matches!(ty, Type::I8 | Type::I16) && !self.is_legal(ty) && self.is_direct_access(instruction);
        is_simple.then(|| Chunk { offset: 0, bytes: ty.bits() / 8, ty: self.holder(ty) })
    }

    pub(super) fn lower_load(&mut self, load: Value) -> Result<()> {
        let (ty, access) = (self.builder.ty(load), self.builder.access(load));
        if ty.is_compound() {
            let members = self.members(load, ty)?.into_iter();
            let members: Vec<Value> =
                members.map(|(at, ty)| self.emit_access(load, at, ty, None, access)).collect();
            let joined = self.builder.emit(Op::BuildVector, ty, &members);
            self.builder.replace(load, joined);
            return Ok(());
        }
        if self.goes_by_registers(load, ty) {
            self.load_registers(load);
            return Ok(());
        }
        if let Some(chunk) = self.narrow_chunk(load, ty) {
            let signed = self.voted_extension(load) == Extension::SIGN;
            let value = self.emit_chunk(load, chunk, None, signed);
            self.define(load, &[Piece { value, extension: Extension::signed(signed) }]);
            return Ok(());
        }
        let (total, mut spans) = (self.module.layout.total_bits(ty), Spans::new());
        for chunk in self.chunks(load, ty)? {
            let value = self.emit_chunk(load, chunk, None, false);
            let is_storage = !self.is_legal(chunk.ty);
            let count = if is_storage { chunk.ty.lanes() } else { 1 };
            for lane in 0..count {
                let value = if is_storage { self.builder.extract_element(value, lane) } else { value };
                let start = 8 * (chunk.offset + lane * chunk.bytes / count);
                let bits = (8 * chunk.bytes / count).min(total - start);
                // Only a store of the same type may have written the padding, and it writes zeros. But LLVM's optimiser
                // narrows a load of bytes to a load of a short mask.
                let is_clean = !ty.is_vector() || bits.is_multiple_of(8);
                let extension = if is_clean { Extension::ZERO } else { Extension::ANY };
                spans.push(Span { piece: Piece { value: self.finalize(value), extension }, start, bits });
            }
        }
        let pieces = self.pieces_from(&mut spans, load);
        self.define(load, &pieces);
        Ok(())
    }

    pub(super) fn lower_store(&mut self, store: Value) -> Result<()> {
        let value = self.builder.operand(store, 1);
        let (ty, access) = (self.builder.ty(value), self.builder.access(store));
        if ty.is_compound() {
            let (pieces, mut start) = (self.pieces(value), 0);
            for (offset, member) in self.members(store, ty)? {
                let count = self.target.parts(self.module, member).len();
                let value = self.assembled(member, &pieces[start..start + count]);
                self.emit_access(store, offset, member, Some(value), access);
                start += count;
            }
        } else if self.goes_by_registers(store, ty) {
            self.store_registers(store);
        } else if let Some(chunk) = self.narrow_chunk(store, ty) {
            let piece = self.pieces(value)[0];
            self.emit_chunk(store, chunk, Some(piece.value), false);
        } else {
            let (total, mut spans) = (self.module.layout.total_bits(ty), self.spans(value));
            for chunk in self.chunks(store, ty)? {
                let is_storage = !self.is_legal(chunk.ty);
                let (count, part) =
                    if is_storage { (chunk.ty.lanes(), chunk.ty.element()) } else { (1, chunk.ty) };
                let mut lanes: SmallVec<[Value; 16]> = SmallVec::new();
                for lane in 0..count {
                    let (start, room) =
                        (8 * (chunk.offset + lane * chunk.bytes / count), 8 * chunk.bytes / count);
                    let bits = room.min(total - start);
                    let piece = self.take(&mut spans, start, bits, part);
                    lanes.push(
                        if bits < room { self.extend(piece, bits, Extension::ZERO) } else { piece }.value,
                    );
                }
                let stored =
                    if is_storage { self.builder.emit(Op::BuildVector, chunk.ty, &lanes) } else { lanes[0] };
                if is_storage {
                    self.finalize(stored);
                }
                self.emit_chunk(store, chunk, Some(stored), false);
            }
        }
        self.builder.remove(store);
        Ok(())
    }

    /// An `atomicrmw` or a `cmpxchg` that the target has. A narrow one is done in a wider register, on
    /// operands that are extended as its comparison needs.
    pub(super) fn lower_atomic(&mut self, atomic: Value) {
        let (op, ty) = (self.builder.op(atomic), self.builder.ty(self.builder.operand(atomic, 1)));
        if self.is_legal(ty) || !ty.is_int() || ty.bits() > self.holder(ty).bits() {
            return self.add_glue(atomic);
        }
        let signed = op == Op::AtomicRmw
            && matches!(self.builder.rmw_op(atomic), xllc_ir::RmwOp::Max | xllc_ir::RmwOp::Min);
        let mut operands: SmallVec<[Value; 3]> = self.builder.operands(atomic).collect();
        for operand in &mut operands[1..] {
            *operand = self.extended(*operand, Extension::signed(signed))[0].value;
        }
        let holder = self.holder(ty);
        let result =
            if op == Op::CmpXchg { self.module.types.structure(&[holder, Type::I1]) } else { holder };
        let wide = self.builder.emit_like(atomic, result, &operands);
        let access = Access { narrow_bytes: (ty.bits() / 8) as u8, signed, ..self.builder.access(atomic) };
        self.builder.set_access(wide, access);
        self.finalize(wide);
        let pieces: Pieces =
            if op == Op::CmpXchg { self.emit_parts(wide, Extension::ANY) } else { smallvec![wide.into()] };
        self.define(atomic, &pieces);
    }
}
