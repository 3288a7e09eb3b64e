//! Loads, stores and operations on memory, with their addressing modes.

use xllc_backend::analysis::KnownBits;
use xllc_backend::machine::{Operand, Reg};
use xllc_ir::{Op, Value, mask};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::Modifiers;
use crate::instructions::accesses::{self, Accesses, Mode};

#[derive(Clone, Copy, PartialEq)]
enum Address {
    Offset(Value, i64),
    /// base + (index << shift)
    Indexed(Value, Value, i64),
    Absolute(Operand),
    /// (index << shift) + address
    Table(Value, i64, Operand),
}

impl HexagonSelector<'_> {
    /// An offset as an index and a shift of at most 3.
    fn scaled(&self, offset: Value) -> (Value, i64) {
        self.with_constant(offset, Op::Shl).filter(|(_, shift)| (0..4).contains(shift)).unwrap_or((offset, 0))
    }

    fn address(&mut self, pointer: Value) -> Address {
        let (base, offset) = self.split_offset(pointer);
        let offset = i64::from(offset as i32);
        if let Some(address) = self.absolute(base, offset) {
            return Address::Absolute(address);
        }
        // A sum from outside a loop stays there, as one register.
        let is_near = |block: xllc_ir::Block| {
            block == self.block
                || self.machine[block].frequency >= self.machine[self.block].frequency
                    && self.body.use_count(base) == 1
        };
        if let Some([start, distance]) = self
            .body
            .matches(base, Op::PtrAdd)
            .filter(|_| self.body.defining_block(base).is_some_and(is_near))
        {
            let (index, shift) = self.scaled(distance);
            if let Some(address) = self.absolute(start, offset) {
                return Address::Table(index, shift, address);
            }
            if offset == 0 {
                return Address::Indexed(start, index, shift);
            }
        }
        Address::Offset(base, offset)
    }

    pub(super) fn base_operand(&mut self, base: Value) -> Operand {
        self.slot_of(base).map_or_else(|| self.reg(base).into(), |slot| Operand::Slot(slot, 0))
    }

    /// The address's mode, and its operands.
    fn address_operands(&mut self, address: Address) -> (Mode, smallvec::SmallVec<[Operand; 4]>) {
        match address {
            Address::Offset(base, offset) => {
                (Mode::Offset, [self.base_operand(base), offset.into()][..].into())
            }
            Address::Indexed(base, index, shift) => {
                (Mode::Indexed, [self.reg(base).into(), self.reg(index).into(), shift.into()][..].into())
            }
            Address::Absolute(address) => (Mode::Absolute, [address][..].into()),
            Address::Table(index, shift, address) => {
                (Mode::Table, [self.reg(index).into(), shift.into(), address][..].into())
            }
        }
    }

    fn accessed_bytes(&self, access: Value) -> u64 {
        self.module.store_size(self.body.accessed_type(access))
    }

    pub(super) fn select_load(&mut self, load: Value) -> Reg {
        let rows = Accesses::loads(self.accessed_bytes(load), self.body.access(load).signed);
        let address = self.address(self.body.operand(load, 0));
        let (mode, operands) = self.address_operands(address);
        let reg = self.emit(rows.in_mode(mode), &operands);
        self.touches(load);
        reg
    }

    /// A load from an aligned address, whose result is undefined unless its truth holds.
    pub(super) fn load_if(&mut self, load: Value) -> Reg {
        let ([pointer, _, _, truth], bytes) =
            (self.body.args(load), self.module.store_size(self.body.ty(load)));
        let ((base, offset), (condition, is_negated)) = (self.split_offset(pointer), self.condition(truth));
        let hex =
            Accesses::loads(bytes, false).in_mode(Mode::Offset).row().predicated.expect("a predicated load");
        let base = self.reg(base);
        let reg = self.emit(hex, &[base.into(), i64::from(offset as i32).into(), condition.into()]);
        self.last().modifiers = if is_negated { Modifiers::NEGATED } else { 0 };
        self.touches_bytes(load, bytes);
        reg
    }

    pub(super) fn select_store(&mut self, store: Value) -> Option<Reg> {
        let ([pointer, value], size) = (self.body.args(store), self.accessed_bytes(store));
        let address = self.address(pointer);
        match address {
            Address::Offset(base, offset) if size < 8 && self.store_without_register(store, base, offset) => {
            }
            _ => {
                let (mode, mut operands) = self.address_operands(address);
                let reg = self.reg(value);
                operands.push(if size < 8 { reg.slice(0, 1) } else { reg }.into());
                self.emit_void(Accesses::stores(size).in_mode(mode), &operands);
            }
        }
        self.touches(store);
        None
    }

    /// Stores a constant, or changes memory in place.
    fn store_without_register(&mut self, store: Value, base: Value, offset: i64) -> bool {
        let (body, size) = (self.body, self.accessed_bytes(store));
        let (value, bits) = (body.operand(store, 1), 8 * size as u32);
        let (rows, last) = if let Some(number) = self.imm(value) {
            if !accesses::STORE_NUMBER.of(size).fits(1, offset) {
                return false;
            }
            (accesses::STORE_NUMBER, xllc_ir::sign_extend(number as u64, bits).into())
        } else {
            let op = body.op(value);
            if !matches!(op, Op::Add | Op::PtrAdd | Op::Sub | Op::And | Op::Or)
                || !self.is_foldable(value)
                || !body.access(store).is_plain()
            {
                return false;
            }
            let is_old = |load: Value| {
                self.can_fold_load(load)
                    && self.split_offset(body.operand(load, 0)) == (base, offset)
                    && self.accessed_bytes(load) == size
            };
            let change = match body.args(value) {
                [old, change] if is_old(old) => change,
                [change, old] if op != Op::Sub && is_old(old) => change,
                _ => return false,
            };
            let number = self.imm(change).map(|number| xllc_ir::sign_extend(number as u64, bits));
            let single_bit = |number: i64| {
                Some(number as u64 & mask(bits))
                    .filter(|bit| bit.is_power_of_two())
                    .map(|bit| i64::from(bit.ilog2()))
            };
            match (op, number) {
                (Op::Add | Op::PtrAdd, Some(number @ 0..32)) => (accesses::ADD_NUMBER, number.into()),
                (Op::Add | Op::PtrAdd, Some(number @ -31..0)) => (accesses::SUB_NUMBER, (-number).into()),
                (Op::Or, Some(number)) if let Some(bit) = single_bit(number) => {
                    (accesses::SET_BIT, bit.into())
                }
                (Op::And, Some(number)) if let Some(bit) = single_bit(!number) => {
                    (accesses::CLEAR_BIT, bit.into())
                }
                (Op::Sub, _) => (accesses::SUB_FROM, self.reg(change).into()),
                (Op::And, _) => (accesses::AND_WITH, self.reg(change).into()),
                (Op::Or, _) => (accesses::OR_WITH, self.reg(change).into()),
                _ => (accesses::ADD_TO, self.reg(change).into()),
            }
        };
        let base = self.base_operand(base);
        self.emit_void(rows.of(size), &[base, offset.into(), last]);
        true
    }

    pub(super) fn known(&self, value: Value) -> KnownBits {
        KnownBits::of(self.module, self.body, value)
    }
}
