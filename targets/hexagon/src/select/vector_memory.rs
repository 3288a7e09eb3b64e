//! HVX: loads and stores.

use smallvec::SmallVec;
use xllc_backend::machine::{Memory, Operand, Reg};
use xllc_backend::operands;
use xllc_ir::Value;
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::{Hex, Modifiers};
use crate::registers::{VECTOR_BYTES, VECTOR_PAIR};

const BYTES: i64 = VECTOR_BYTES as i64;

impl HexagonSelector<'_> {
    /// The operands for an address. Offsets reach from -8 to 7 whole vectors, so the rest is added first, in a way that
    /// neighbouring accesses share.
    pub fn vector_address(&mut self, base: Operand, offset: i64) -> [Operand; 2] {
        if let Operand::Slot(slot, start) = base {
            return operands![Operand::Slot(slot, start.wrapping_add(offset as i32)), 0];
        }
        let near = (offset.div_euclid(BYTES) + 8).rem_euclid(16) - 8;
        let far = i64::from((offset - near * BYTES) as i32);
        let base = if far == 0 { base } else { self.emit(Hex::AddImm, &operands![base, far]).into() };
        operands![base, near * BYTES]
    }

    /// The same for so many bytes after a pointer.
    pub(super) fn vector_address_of(&mut self, pointer: Value, more: i64) -> [Operand; 2] {
        let (base, offset) = self.split_offset(pointer);
        let base = self.base_operand(base);
        self.vector_address(base, i64::from(offset.wrapping_add(more) as i32))
    }

    /// Says that the instruction just emitted moves one register of an access.
    fn touches_vector(&mut self, access: Value, index: u16) {
        let (whole, skipped) = (self.describe(access), i64::from(index) * BYTES);
        self.touches_memory(Memory {
            offset: whole.offset.wrapping_add(skipped),
            size: VECTOR_BYTES,
            ..whole
        });
    }

    fn is_vector_aligned(&self, access: Value) -> bool {
        self.body.access(access).align() >= VECTOR_BYTES.into()
    }

    pub(super) fn load_vector(&mut self, load: Value) -> Reg {
        let hex = if self.is_vector_aligned(load) { Hex::LoadVector } else { Hex::LoadUnaligned };
        let count = if self.class_of(load) == VECTOR_PAIR { 2 } else { 1 };
        let mut parts = SmallVec::<[Reg; 2]>::new();
        for index in 0..count {
            let address = self.vector_address_of(self.body.operand(load, 0), i64::from(index) * BYTES);
            parts.push(self.emit(hex, &address));
            self.touches_vector(load, index);
        }
        if count == 1 { parts[0] } else { self.collect(VECTOR_PAIR, &parts) }
    }

    pub(super) fn store_vector(&mut self, store: Value) {
        let hex = if self.is_vector_aligned(store) { Hex::StoreVector } else { Hex::StoreUnaligned };
        let [pointer, value] = self.body.args(store);
        let whole = self.reg(value);
        for index in 0..whole.width().into() {
            let [base, offset] = self.vector_address_of(pointer, i64::from(index) * BYTES);
            self.emit_void(hex, &[base, offset, whole.slice(index, 1).into()]);
            self.touches_vector(store, index);
        }
    }

    /// The address of an access around a byte, and the size within which its bytes count.
    fn address_around(&mut self, access: Value) -> ([Operand; 2], u64) {
        let [pointer, size, offset] = self.body.args(access);
        let [size, offset] = [size, offset].map(|each| self.body.as_bits(each).expect("a constant"));
        (self.vector_address_of(pointer, offset as i64), size)
    }

    pub(super) fn load_around(&mut self, load: Value) -> Reg {
        let (([base, offset], size), truth) = (self.address_around(load), self.body.operand(load, 3));
        let vector = if self.body.as_bits(truth) == Some(1) {
            self.emit(Hex::LoadVector, &[base, offset])
        } else {
            let (condition, is_negated) = self.condition(truth);
            let vector = self.emit(Hex::IfLoadVector, &[base, offset, condition.into()]);
            self.last().modifiers = if is_negated { Modifiers::NEGATED } else { 0 };
            vector
        };
        self.touches_bytes(load, size);
        vector
    }

    pub(super) fn store_around(&mut self, store: Value) {
        let ([base, offset], size) = self.address_around(store);
        let (mask, is_negated) = self.mask_condition(self.body.operand(store, 3));
        let vector = self.reg(self.body.operand(store, 4));
        let hex = if is_negated { Hex::StoreUnless } else { Hex::StoreWhere };
        self.emit_void(hex, &operands![mask, base, offset, vector]);
        self.touches_bytes(store, size);
    }
}
