//! The addressing modes of each kind of memory.

use xllc_backend::machine::{Operand, Reg};
use xllc_ir::{Flags, Op, Result, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use super::operands::{ZERO, word};
use crate::attributes::high_address_bits;
use crate::instructions::{I, family, modifier};
use crate::processors::{
    ARCHITECTED_SCRATCH, BOUNDS_BEFORE_OFFSET, FLAT, GLOBAL, SCRATCH_CARRY_BUG, WIDE_LDS,
};
use crate::registers::{SCRATCH_DESCRIPTOR, class};
use crate::subtarget::space;
use crate::tti::offset_range;

/// The operands of a vector memory instruction that say where. For LDS only the first and the last count.
#[derive(Clone, Copy)]
pub struct Address {
    pub vector: Operand,
    pub base: Operand,
    pub scalar_offset: Operand,
    pub offset: Operand,
    pub modifiers: u32,
}

impl Address {
    pub fn operands(self, data: Operand) -> [Operand; 5] {
        [data, self.vector, self.base, self.scalar_offset, self.offset]
    }
}

impl Gcn<'_> {
    pub fn on_stack(&self, vector: Operand, scalar_offset: Operand, offset: Operand) -> Address {
        if !self.chip.has(ARCHITECTED_SCRATCH) {
            return Address { vector, base: SCRATCH_DESCRIPTOR.into(), scalar_offset, offset, modifiers: 0 };
        }
        let scalar_offset = if scalar_offset == ZERO { Operand::Undef } else { scalar_offset };
        Address { vector, base: Operand::Undef, scalar_offset, offset, modifiers: modifier::SCRATCH }
    }

    /// A pointer as a base and a constant that `fits`.
    pub fn split_pointer(&self, pointer: Value, fits: impl Fn(i64) -> bool) -> (Value, i64) {
        let (mut base, mut total) = (pointer, 0i64);
        while let Some([inner, bytes]) = self.body.matches(base, Op::PtrAdd)
            && let Some(sum) =
                self.body.as_signed(bytes).and_then(|bytes| bytes.checked_add(total)).filter(|&sum| fits(sum))
            && self.may_drop_addend(base, inner)
        {
            (base, total) = (inner, sum);
        }
        (base, total)
    }

    /// The hardware looks at the register before it adds the constant: a flat access to choose its memory, and on SI
    /// an access to LDS or scratch to check the bounds. A `scratch_` access takes it for unsigned.
    fn may_drop_addend(&self, sum: Value, kept: Value) -> bool {
        if self.body.ty(sum).address_space() == space::FLAT {
            return self.body.flags(sum).contains(Flags::INBOUNDS);
        }
        let is_unsigned =
            self.chip.has(ARCHITECTED_SCRATCH) && self.body.ty(sum).address_space() == space::PRIVATE;
        !(is_unsigned || self.chip.has(BOUNDS_BEFORE_OFFSET))
            || self.width_of(sum) == 2
            || self.body.flags(sum).intersects(Flags::INBOUNDS | Flags::NUW)
            || self.unsigned_bits(kept) < 32
    }

    pub fn address(&mut self, access: Value, extra: i64) -> Result<Address> {
        let pointer = self.body.operand(access, 0);
        let address_space = self.body.ty(pointer).address_space();
        let range = offset_range(self.chip, address_space);
        let fits = |offset: i64| range.contains(&offset) && range.contains(&(offset + extra));
        let plain = |vector: Reg, offset: i64, modifiers: u32| Address {
            vector: vector.into(),
            base: Operand::Undef,
            scalar_offset: Operand::Undef,
            offset: offset.into(),
            modifiers,
        };
        Ok(match address_space {
            space::PRIVATE => self.scratch_address(pointer),
            space::GLOBAL | space::CONSTANT => self.global_access(pointer, Some(extra)),
            space::FAT => self.fat_address(pointer),
            space::CONSTANT_32 => {
                let low = self.source(pointer);
                let whole = self.tuple(&[low, self.high_address_bits()], true);
                self.at_vector_address(whole, extra)
            }
            space::FLAT if self.chip.has(FLAT) => {
                let (base, offset) = self.split_pointer(pointer, fits);
                plain(self.vector_reg(base), offset, modifier::FLAT)
            }
            space::FLAT => {
                return Err(self.body.error(
                    access,
                    "SI has no flat addressing, and this pointer's address space is not known",
                ));
            }
            _ => {
                return Err(self
                    .body
                    .error(access, format!("memory in address space {address_space} is not supported")));
            }
        })
    }

    pub fn high_address_bits(&self) -> Operand {
        word(high_address_bits(self.context.attributes()))
    }

    fn scratch_address(&mut self, pointer: Value) -> Address {
        let slot_and_offset = |this: &Self, value: Value| {
            let (base, offset) = this.split_offset(value);
            Some(Operand::Slot(
                this.slot_of(base)?,
                i32::try_from(offset).ok().filter(|offset| (0..1 << 24).contains(offset))?,
            ))
        };
        if let Some(slot) = slot_and_offset(self, pointer) {
            return self.on_stack(Operand::Undef, Operand::Undef, slot);
        }
        let (base, offset) =
            self.split_pointer(pointer, |offset| offset_range(self.chip, space::PRIVATE).contains(&offset));
        // The object's place may go in the scalar offset, which is added in 64 bits: the index must not be negative.
        if let Some([object, index]) = self.body.matches(base, Op::PtrAdd)
            && let Some(Operand::Slot(slot, start)) = slot_and_offset(self, object)
            && (!self.chip.has(SCRATCH_CARRY_BUG) || self.banks.known(index).zeros & 3 == 3)
            && (self.unsigned_bits(index) < 32
                || start == 0 && (offset == 0 || self.body.flags(base).contains(Flags::INBOUNDS)))
        {
            let index = self.vector_reg(index);
            return self.on_stack(index.into(), Operand::Undef, Operand::Slot(slot, start + offset as i32));
        }
        if self.chip.has(ARCHITECTED_SCRATCH) && !self.runs_on_vector(base) {
            let base = self.reg(base);
            return self.on_stack(Operand::Undef, base.into(), offset.into());
        }
        let base = self.vector_reg(base);
        self.on_stack(base.into(), ZERO, offset.into())
    }

    fn at_vector_address(&mut self, address: Reg, offset: i64) -> Address {
        let (vector, offset) = (address.into(), offset.into());
        if self.chip.has(GLOBAL) {
            return Address {
                vector,
                base: Operand::Undef,
                scalar_offset: Operand::Undef,
                offset,
                modifiers: modifier::GLOBAL,
            };
        }
        let descriptor = self.zero_descriptor.unwrap_or_else(|| self.machine.new_reg(class(false, 4)));
        self.zero_descriptor = Some(descriptor);
        Address { vector, base: descriptor.into(), scalar_offset: ZERO, offset, modifiers: modifier::ADDR64 }
    }

    /// A scalar base stays in SGPRs: in a buffer's descriptor, and in a `global_` access if what is added to it fits 32 bits.
    /// Without `extra` bytes to add, the instruction's constant stays 0.
    pub fn global_access(&mut self, pointer: Value, extra: Option<i64>) -> Address {
        let (is_buffer, range) = (!self.chip.has(GLOBAL), offset_range(self.chip, space::GLOBAL));
        let reach =
            extra.map_or(0..0, |extra| if is_buffer { 0..1 << 31 } else { range.start..range.end - extra });
        let (base, offset) = self.split_pointer(pointer, |offset| reach.contains(&offset));
        let offset = offset + extra.unwrap_or(0);
        let (near, far) = if is_buffer { (offset % 4096, offset - offset % 4096) } else { (offset, 0) };
        let scalar_offset = if far == 0 { ZERO } else { self.in_scalar(far.into(), 1).into() };
        let indexed = self.body.matches(base, Op::PtrAdd).filter(|&[start, index]| {
            !self.runs_on_vector(start)
                && self.runs_on_vector(index)
                && (is_buffer || self.unsigned_bits(index) <= 32)
        });
        let (start, vector) = match indexed {
            Some([start, index]) if self.unsigned_bits(index) <= 32 - u32::from(is_buffer) => {
                let low = self.half(index, 0);
                (start, self.in_vector(low, 1).into())
            }
            Some([start, index]) => (start, self.vector_reg(index).into()),
            None if self.runs_on_vector(base) => {
                let address = self.reg(base);
                return Address { scalar_offset, ..self.at_vector_address(address, near) };
            }
            None => (base, if is_buffer { Operand::Undef } else { self.in_vector(ZERO, 1).into() }),
        };
        let start = self.reg(start).into();
        let (base, modifiers) = match vector.reg().map(Reg::width) {
            _ if !is_buffer => (start, modifier::GLOBAL),
            width => {
                let descriptor = self.emit(I::descriptor, &[start]).into();
                self.last().modifiers = if width == Some(2) { modifier::ADDR64 } else { 0 };
                (descriptor, self.last().modifiers)
            }
        };
        Address { vector, base, scalar_offset, offset: near.into(), modifiers }
    }

    /// The register and the constant of an LDS address. The constant is a multiple of `unit`, and at most `limit`.
    pub fn lds_address(&mut self, pointer: Value, unit: i64, limit: i64) -> (Operand, i64) {
        let fits = |offset: i64| (0..=limit).contains(&offset) && offset % unit == 0;
        let (base, offset) = self.split_pointer(pointer, fits);
        if let Some(sum) = self.constant(base).map(|start| start + offset).filter(|&sum| fits(sum)) {
            return (self.in_vector(ZERO, 1).into(), sum);
        }
        // The object's place may go in the scalar offset, which is added in 64 bits: the index must not be negative.
        if let Some([object, index]) = self.body.matches(base, Op::PtrAdd)
            && let Some(start) = self.constant(object).filter(|&start| fits(start + offset))
            && (start == 0
                || self.may_drop_addend(base, index)
                    && (!self.chip.has(BOUNDS_BEFORE_OFFSET)
                        || self.unsigned_bits(index) < 32
                        || self.body.as_global(object).is_some_and(|each| each.1 == 0)))
        {
            return (self.vector_reg(index).into(), start + offset);
        }
        (self.vector_reg(base).into(), offset)
    }

    /// The instruction, address and offset field for an LDS load or store.
    pub fn lds_access(&mut self, access: Value, bytes: u64, rows: &family::Lds) -> (I, Operand, i64) {
        let (pointer, access) = (self.body.operand(access, 0), self.body.access(access));
        if bytes <= 4 || bytes <= access.align() && (bytes == 8 || self.chip.has(WIDE_LDS)) {
            let (address, offset) = self.lds_address(pointer, 1, 0xffff);
            return (rows.whole.of(bytes, access.signed), address, offset);
        }
        let unit = bytes as i64 / 2;
        let (address, offset) = self.lds_address(pointer, unit, 254 * unit);
        (rows.twice.of(unit as u8 / 4), address, (offset / unit) | ((offset / unit + 1) << 8))
    }
}
