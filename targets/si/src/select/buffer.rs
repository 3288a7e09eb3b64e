//! Accesses through buffer resources and fat pointers, and loads into LDS.

use smallvec::SmallVec;
use xllc_backend::machine::{Memory, Object, Operand, Reg};
use xllc_ir::{Access, Flags, Op, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use super::address::Address;
use super::operands::{ZERO, word};
use crate::instructions::{Awaited, Field, is_literal, modifier};
use crate::operations::{BufferAccess, Special};
use crate::processors::SCOPE_FIELD;
use crate::subtarget::space;
use crate::tti::buffer_offsets;

impl Gcn<'_> {
    /// An offset as a register, if it needs one, and a constant that the instruction holds.
    fn buffer_offset(&mut self, offset: Value, extra: i64) -> (Operand, i64) {
        let (body, range) = (self.body, buffer_offsets(self.chip));
        let is_sum = body.op(offset) == Op::Add
            || body.op(offset) == Op::Or && body.flags(offset).contains(Flags::DISJOINT);
        let addend =
            is_sum.then(|| self.constant(body.operand(offset, 1))).flatten().filter(|addend| *addend >= 0);
        let (variable, total) = match (self.constant(offset), addend) {
            (Some(bytes), _) => (ZERO, bytes + extra),
            (_, Some(bytes)) => (self.source(body.operand(offset, 0)), bytes + extra),
            _ => (self.source(offset), extra),
        };
        let near = if total < 0 { 0 } else { total % range.end };
        let vector = match (variable, word(total - near)) {
            (ZERO, ZERO) => return (Operand::Undef, near),
            (ZERO, only) | (only, ZERO) => self.in_vector(only, 1),
            (variable, far) => self.word_op(Op::Add, true, variable, far),
        };
        (vector.into(), near)
    }

    /// The resource is uniform by now.
    pub fn fat_address(&mut self, pointer: Value) -> Address {
        let (base, extra) = self.split_pointer(pointer, |offset| (0..1 << 30).contains(&offset));
        let (start, offset) =
            self.body.matches(base, Op::PtrAdd).map_or((base, None), |[start, offset]| (start, Some(offset)));
        let (resource, (vector, offset)) = match offset {
            _ if !Special::FatPointer.is(self.body, start) => {
                let whole = self.reg(pointer);
                let words: SmallVec<[Operand; 4]> = (1..5).map(|unit| whole.slice(unit, 1).into()).collect();
                (self.tuple(&words, false).into(), (self.in_vector(whole.slice(0, 1).into(), 1).into(), 0))
            }
            Some(offset) => (self.source(self.body.operand(start, 0)), self.buffer_offset(offset, extra)),
            None if buffer_offsets(self.chip).contains(&extra) => {
                (self.source(self.body.operand(start, 0)), (Operand::Undef, extra))
            }
            None => (self.source(self.body.operand(start, 0)), (self.in_vector(word(extra), 1).into(), 0)),
        };
        Address {
            vector,
            base: self.in_scalar(resource, 4).into(),
            scalar_offset: ZERO,
            offset: offset.into(),
            modifiers: 0,
        }
    }

    pub fn advance_fat_pointer(&mut self, sum: Value) -> Reg {
        let ([start, bytes], is_vector) = (self.body.args(sum), self.runs_on_vector(sum));
        let (start, bytes) = (self.reg(start), self.source(bytes));
        let offset = self.word_op(Op::Add, is_vector, start.slice(0, 1).into(), bytes);
        self.with_offset(offset.into(), start, is_vector)
    }

    /// The fat pointer whose resource is the last four words of `other`.
    pub fn with_offset(&mut self, offset: Operand, other: Reg, is_vector: bool) -> Reg {
        let resource = (other.width() - 4..other.width()).map(|unit| other.slice(unit.into(), 1).into());
        self.tuple(&std::iter::once(offset).chain(resource).collect::<SmallVec<[Operand; 5]>>(), is_vector)
    }

    fn described_access(&self, value: Value, index: usize) -> BufferAccess {
        BufferAccess::unpack(self.constant(self.body.operand(value, index)).expect("a constant"))
    }

    pub fn select_buffer_access(&mut self, special: Special, value: Value) {
        let (body, BufferAccess { id, modifiers }) = (self.body, self.described_access(value, 4));
        let [resource, scalar_offset] = self.sources([0, 1].map(|index| body.operand(value, index)));
        let is_held = scalar_offset == ZERO
            || scalar_offset.imm().is_some()
                && !self.chip.has(SCOPE_FIELD)
                && !is_literal(self.chip, scalar_offset, Field::B32);
        let scalar_offset = if is_held { scalar_offset } else { self.in_scalar(scalar_offset, 1).into() };
        // The instruction's constant would move the place in LDS too.
        let (mut vector, offset) = match special {
            Special::BufferLoadToLds => (
                self.vector_reg(body.operand(value, 2)).into(),
                self.constant(body.operand(value, 6)).unwrap_or(0),
            ),
            _ => self.buffer_offset(body.operand(value, 2), 0),
        };
        if modifiers & modifier::HAS_INDEX != 0 {
            let index = self.vector_reg(body.operand(value, 3)).into();
            vector = if vector == Operand::Undef { index } else { self.tuple(&[index, vector], true).into() };
        }
        let address = Address {
            vector,
            base: self.in_scalar(resource, 4).into(),
            scalar_offset,
            offset: offset.into(),
            modifiers,
        };
        let result = match special {
            Special::BufferLoadToLds => {
                let place = self.scalar_word(body.operand(value, 5));
                self.emit_void(id, &address.operands(place));
                self.last().modifiers = modifiers;
                return;
            }
            Special::BufferStore => {
                let data = self.words(body.operand(value, 5), true);
                self.emit_store(id, data, address);
                None
            }
            Special::BufferAtomic => {
                let data = self.words(body.operand(value, 5), true);
                self.emit_update(id, address, data, self.is_requested(value).then(|| self.width_of(value)))
            }
            _ => Some(self.emit_load(id, self.width_of(value), address)),
        };
        match special {
            Special::BufferLoad => self.touches_anywhere(space::GLOBAL),
            Special::BufferStore if body.variant(value) == 0 => self.touches_anywhere(space::GLOBAL),
            Special::BufferAtomic => {}
            _ => self.wait(Awaited::LOADS | Awaited::STORES),
        }
        result.into_iter().for_each(|result| self.define_lanes(value, result));
    }

    pub fn touches_anywhere(&mut self, address_space: u32) {
        let (object, access, scopes) = (Object::Unknown, Access::aligned(1), Default::default());
        self.touches_memory(Memory {
            object,
            base: None,
            offset: 0,
            size: u32::MAX,
            address_space,
            access,
            tbaa: None,
            scopes,
            trip: 0,
        });
    }

    pub fn select_load_to_lds(&mut self, value: Value) {
        let ([pointer, place, offset, _], BufferAccess { id, modifiers }) =
            (self.body.args(value), self.described_access(value, 3));
        let (offset, place) = (self.source(offset), self.scalar_word(place));
        let address = Address { offset, ..self.global_access(pointer, None) };
        self.emit_void(id, &address.operands(place));
        self.last().modifiers = modifiers | address.modifiers;
    }
}
