//! Addressing modes, for memory and for `lea`.

use xllc_backend::machine::{Operand, Reg};
use xllc_ir::{Flags, Op, Type, Value};
use xllc_isel::select::Selector;

use super::X86Selector;
use crate::instructions::{Address, Modifiers, Place, X};
use crate::registers::GPR;

/// The 32-bit pointers of `__ptr32 __sptr` and `__ptr32 __uptr`.
const SIGNED_SHORT: Type = Type::ptr(270);
const UNSIGNED_SHORT: Type = Type::ptr(271);

/// `base + (index << shift) + offset`, before any register is asked for.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sum {
    base: Value,
    index: Option<(Value, u32)>,
    offset: i64,
}

/// The modifier of an address that comes of such a pointer.
#[inline]
pub fn segment_of(pointer: Type) -> u32 {
    match pointer.address_space() {
        256 => Modifiers::GS,
        257 => Modifiers::FS,
        _ => 0,
    }
}

/// Leaves room for the frame's own offsets.
pub(super) fn is_displacement(offset: i64) -> bool {
    offset.unsigned_abs() < 1 << 30
}

impl X86Selector<'_> {
    /// Whether looking through `value` keeps no more alive in a loop than using it would.
    fn is_near(&self, value: Value) -> bool {
        self.body.defining_block(value).is_some_and(|block| {
            block == self.block
                || self.machine[block].frequency >= self.machine[self.block].frequency
                    && self.body.use_count(value) == 1
        })
    }

    #[inline]
    pub fn is_short_pointer(&self, value: Value) -> bool {
        matches!(self.body.ty(value), SIGNED_SHORT | UNSIGNED_SHORT)
    }

    #[inline]
    pub(super) fn extend_if_short_pointer(&mut self, value: Value, reg: Reg) -> Reg {
        match self.body.ty(value) {
            SIGNED_SHORT => self.put(X::SignExtendWord.on(reg)),
            UNSIGNED_SHORT => self.put(X::Move.on(reg)),
            _ => reg,
        }
    }

    fn scaled(&self, offset: Value) -> (Value, u32) {
        match self.with_constant(offset, Op::Shl) {
            Some((index, shift @ 0..4)) if self.is_near(offset) || self.body.use_count(index) > 1 => {
                (index, shift as u32)
            }
            _ => (offset, 0),
        }
    }

    pub(super) fn pointer_sum(&self, pointer: Value) -> Sum {
        let (base, offset) =
            Some(self.split_offset(pointer)).filter(|split| is_displacement(split.1)).unwrap_or((pointer, 0));
        match self
            .body
            .matches(base, Op::PtrAdd)
            .filter(|_| base == self.current || self.is_near(base) && !self.is_requested(base))
        {
            Some([start, distance]) => {
                let (start, more) = Some(self.split_offset(start))
                    .filter(|split| self.is_foldable(start) && is_displacement(split.1.wrapping_add(offset)))
                    .unwrap_or((start, 0));
                Sum { base: start, index: Some(self.scaled(distance)), offset: offset.wrapping_add(more) }
            }
            None => Sum { base, index: None, offset },
        }
    }

    pub(super) fn address_of_sum(&mut self, Sum { base, index, offset }: Sum) -> Address {
        let symbol = self.body.is_constant(base).then(|| self.symbol_of(base)).flatten();
        let address = match symbol.map(|(symbol, start)| (symbol, start.wrapping_add(offset))) {
            Some((symbol, total))
                if index.is_none()
                    && let Some(near) = self.near_symbol(symbol, total) =>
            {
                Address::of_symbol(near)
            }
            Some((symbol, total)) if is_displacement(total) => {
                Address::based(self.symbol_address(symbol, 0), total)
            }
            _ if let Some(slot) = self.slot_of(base) => Address::in_slot(slot, offset),
            _ if let Some(start) = self.imm(base).filter(|start| is_displacement(start + offset)) => {
                Address::based(Operand::Undef, start + offset)
            }
            _ => Address::based(self.reg(base), offset),
        };
        index.map_or(address, |(index, shift)| address.indexed(self.reg(index), shift))
    }

    /// The address of a load, a store or an atomic operation.
    pub(super) fn address(&mut self, access: Value) -> Address {
        self.address_at(self.body.operand(access, 0))
    }

    pub(super) fn address_at(&mut self, pointer: Value) -> Address {
        // Its sums wrap at 32 bits, so none is folded.
        if self.is_short_pointer(pointer) {
            return Address::based(self.reg(pointer), 0);
        }
        let mut address = self.address_of_sum(self.pointer_sum(pointer));
        address.modifiers |= segment_of(self.body.ty(pointer));
        address
    }

    /// Whether `value` is a load of its whole type, that the current instruction can do. That reads at least `align`
    /// bytes, and without AVX needs them aligned.
    #[inline]
    pub(super) fn folds_load(&self, value: Value, align: u64) -> bool {
        self.body.op(value) == Op::Load
            && self.body.access(value).narrow_bytes == 0
            && (align == 1
                || (self.subtarget.has_avx() || self.body.access(value).align() >= align)
                    && self.module.store_size(self.body.ty(value)) >= align)
            && self.can_fold_load(value)
    }

    /// A value in a register, or in memory if an instruction that needs this alignment can read it there.
    pub(super) fn aligned_place(&mut self, value: Value, align: u64) -> Place {
        if self.folds_load(value, align) {
            return self.address(value).into();
        }
        let is_pooled = self.body.is_constant(value)
            && self.class_of(value) != GPR
            && self.machine[self.block].frequency <= 1.0;
        match is_pooled.then(|| self.pooled(value, align)).flatten() {
            Some(address) => address.into(),
            None => self.reg(value).into(),
        }
    }

    #[inline]
    pub fn place(&mut self, value: Value) -> Place {
        self.aligned_place(value, 1)
    }

    fn addends(&self, value: Value) -> Option<[Value; 2]> {
        let op = self.body.op(value);
        (op == Op::Add || op == Op::Or && self.body.flags(value).contains(Flags::DISJOINT))
            .then(|| self.body.args(value))
    }

    /// Adds with `lea`, which overwrites neither operand. `x86-peephole` makes it an `add` where that is shorter.
    pub(super) fn select_sum(&mut self, value: Value) -> Reg {
        let (size, mut operands) = (self.size_of(value), self.body.args::<2>(value));
        let is_pointer = self.body.op(value) == Op::PtrAdd;
        let is_cheap_base = self.body.is_constant(operands[0]) || self.slot_of(operands[0]).is_some();
        let [kept, other] = self.commuted(operands, 1);
        if self.folds_load(other, 1) && !is_cheap_base && self.scaled(kept).1 == 0 {
            let (kept, other) = (self.reg(kept), self.place(other));
            return self.put(X::Add.sized(size).with(kept).on(other));
        }
        let mut offset = 0;
        if let Some(number) = self.imm(operands[1]) {
            let is_slot = self.slot_of(operands[0]).is_some();
            if is_slot && is_displacement(number) {
                let address = self.address_of_sum(Sum { base: operands[0], index: None, offset: number });
                return self.put(X::Lea.sized(size).on(address.constant()));
            }
            let inner = if is_pointer {
                self.body.matches(operands[0], Op::PtrAdd)
            } else {
                self.addends(operands[0])
            };
            let is_plain = |pair: &[Value; 2]| {
                pair.iter().all(|&each| !self.folds_load(each, 1)) && self.imm(pair[1]).is_none()
            };
            let Some(inner) = inner
                .filter(|pair| self.is_foldable(operands[0]) && is_plain(pair) && is_displacement(number))
            else {
                let address = match self.scaled(operands[0]) {
                    (index, shift @ 1..) if self.is_foldable(operands[0]) => {
                        Address::based(Operand::Undef, number).indexed(self.reg(index), shift)
                    }
                    _ => Address::based(self.reg(operands[0]), number),
                };
                return self.put(X::Lea.sized(size).on(address));
            };
            (operands, offset) = (inner, number);
        }
        for operand in operands.iter_mut().filter(|_| !is_pointer) {
            if let Some((inner, number)) = self.fold_constant(*operand, Op::Add)
                && is_displacement(offset.wrapping_add(number))
                && !self.folds_load(inner, 1)
            {
                (*operand, offset) = (inner, offset + number);
            }
        }
        let [mut base, mut index] = operands;
        if !is_pointer && self.scaled(index).1 == 0 && self.scaled(base).1 > 0 {
            std::mem::swap(&mut base, &mut index);
        }
        let address = self.address_of_sum(Sum { base, index: Some(self.scaled(index)), offset });
        self.put(X::Lea.sized(size).on(address))
    }
}
