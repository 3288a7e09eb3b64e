//! Loads and stores.

use smallvec::SmallVec;
use xllc_backend::machine::{Operand, Reg};
use xllc_ir::{Op, Ordering, Result, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use super::address::Address;
use super::operands::word;
use crate::abi::Input;
use crate::instructions::{I, RowFlags, family};
use crate::operations::Operation;
use crate::registers::class;
use crate::subtarget::space;

impl Gcn<'_> {
    pub fn is_lds(&self, access: Value) -> bool {
        self.body.ty(self.body.operand(access, 0)).address_space() == space::LOCAL
    }

    pub fn emit_load(&mut self, id: I, width: u8, address: Address) -> Reg {
        let result = self.emit_def(id, class(true, width), &address.operands(Operand::Undef));
        self.last().modifiers = address.modifiers;
        result
    }

    pub fn emit_store(&mut self, id: I, data: Reg, address: Address) {
        self.emit_void(id, &address.operands(data.into()));
        self.last().modifiers = address.modifiers;
    }

    pub fn select_load(&mut self, load: Value) -> Result<Reg> {
        let (access, width) = (self.body.access(load), self.width_of(load));
        let bytes = self.module.store_size(self.body.accessed_type(load));
        if !self.runs_on_vector(load) {
            return Ok(self.scalar_load(load));
        }
        self.order_before(access, false, access.ordering == Ordering::SeqCst);
        let mut parts = SmallVec::<[Operand; 4]>::new();
        if self.is_lds(load) {
            let (id, address, offset) = self.lds_access(load, bytes, &family::LDS_READ);
            parts.push(
                self.emit_def(
                    id,
                    class(true, width),
                    &[address, Operand::Undef, Operand::Undef, offset.into()],
                )
                .into(),
            );
            self.touches(load);
        } else {
            for start in (0..bytes).step_by(16) {
                let (mut address, bytes) = (self.address(load, start as i64)?, bytes.min(16));
                address.modifiers |= self.cache_policy(load);
                parts.push(
                    self.emit_load(family::LOAD.of(bytes, access.signed), width.min(4), address).into(),
                );
                self.touches(load);
            }
        }
        self.order_after(load, access.ordering.acquires());
        Ok(self.tuple(&parts, true))
    }

    pub fn load_words(&mut self, base: Reg, offset: i64, width: u8) -> Reg {
        let is_near = self.chip.is_scalar_offset(offset);
        let offset = if is_near { offset.into() } else { self.in_scalar(word(offset), 1).into() };
        self.emit(family::scalar_load(width), &[base.into(), offset])
    }

    fn scalar_load(&mut self, load: Value) -> Reg {
        let (pointer, access, width) =
            (self.body.operand(load, 0), self.body.access(load), self.width_of(load));
        let skipped = self.banks.byte_in_word(load).unwrap_or(0);
        let (base, mut offset) =
            self.split_pointer(pointer, |offset| (0..1 << 30).contains(&offset) && offset % 4 == skipped);
        let is_implicit = self.facts.is_kernel
            && Operation::of(self.body, base) == Some(Operation::Input(Input::ImplicitArguments));
        let base = match (!is_implicit).then(|| self.source(base).as_use()).flatten() {
            _ if is_implicit => {
                offset += self.facts.arguments.implicit as i64;
                self.input(Input::Arguments)
            }
            Some(reg) if reg.width() == 2 => reg,
            _ if self.width_of(base) == 2 => self.reg(base),
            _ => {
                let low = self.source(base);
                self.tuple(&[low, self.high_address_bits()], false)
            }
        };
        let (base, offset) = if offset < skipped {
            (self.offset_pointer(base, -skipped), offset)
        } else {
            (base, offset - skipped)
        };
        let pieces: &[(i64, u8)] = if width == 3 { &[(0, 2), (8, 1)] } else { &[(0, width)] };
        let read = |&(start, width): &(i64, u8)| {
            let words = self.load_words(base, offset + start, width);
            match self.body.ty(pointer).address_space() {
                space::GLOBAL => self.touches(load),
                _ => self.reads_constant(4 * u32::from(width)),
            }
            words.into()
        };
        let parts: SmallVec<[Operand; 2]> = pieces.iter().map(read).collect();
        match access.narrow_bytes {
            0 => self.tuple(&parts, false),
            bytes => self.bit_field(false, access.signed, parts[0], 8 * skipped, 8 * i64::from(bytes)),
        }
    }

    pub fn select_store(&mut self, store: Value) -> Result<()> {
        let (body, access) = (self.body, self.body.access(store));
        let (value, bytes) = (body.operand(store, 1), self.module.store_size(body.accessed_type(store)));
        let lanes: SmallVec<[Value; 4]> = if body.op(value) == Op::BuildVector {
            body.operands(value).collect()
        } else {
            smallvec::smallvec![value]
        };
        let lanes: SmallVec<[Operand; 4]> = lanes.iter().map(|&lane| self.vector_reg(lane).into()).collect();
        self.order_before(access, access.ordering.releases(), false);
        if access.volatile && !self.is_lds(store) {
            self.order_volatile_store();
        }
        if self.is_lds(store) {
            let (id, address, offset) = self.lds_access(store, bytes, &family::LDS_WRITE);
            let data = match (id.row().has(RowFlags::TWICE), lanes[0].reg()) {
                (false, _) => [self.tuple(&lanes, true).into(), Operand::Undef],
                (true, Some(only)) if lanes.len() == 1 => [only.low().into(), only.high().into()],
                _ => [&lanes[..lanes.len() / 2], &lanes[lanes.len() / 2..]]
                    .map(|half| self.tuple(half, true).into()),
            };
            self.emit_void(id, &[address, data[0], data[1], offset.into()]);
            self.touches(store);
        } else {
            for (start, lanes) in
                (0..).step_by(16).zip(lanes.chunks((16 * lanes.len()).div_ceil(bytes as usize)))
            {
                let (mut address, data) = (self.address(store, start)?, self.tuple(lanes, true));
                address.modifiers |= self.cache_policy(store);
                self.emit_store(family::STORE.of(bytes.min(16), false), data, address);
                self.touches(store);
            }
        }
        self.order_after(store, false);
        Ok(())
    }
}
