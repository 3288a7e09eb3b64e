//! Loads, stores, atomics and fences, with LLVM's memory model for these generations.

use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, Inst, Operand, Reg};
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{Access, Flags, IntPredicate, Op, Ordering, Result, RmwOp, SyncScope, Value};
use xllc_isel::select::Selector;

use super::Gcn;
use super::operands::{ZERO, word};
use crate::abi::Input;
use crate::instructions::{I, Wait, modifier};
use crate::intrinsics::Intrinsic;
use crate::registers::{SCRATCH_DESCRIPTOR, class};
use crate::subtarget::{Runtime, space};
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
    pub fn scratch(vector: Operand, scalar_offset: Operand, offset: Operand) -> Self {
        Self { vector, base: SCRATCH_DESCRIPTOR.into(), scalar_offset, offset, modifiers: 0 }
    }

    fn operands(self, data: Operand) -> [Operand; 5] {
        [data, self.vector, self.base, self.scalar_offset, self.offset]
    }
}

/// How far an atomic operation's order is seen.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reach {
    Wave,
    Group,
    Device,
}

fn reach(access: Access) -> Reach {
    use SyncScope::*;
    match access.scope {
        _ if !access.is_atomic() => Reach::Wave,
        SingleThread | SingleThreadOneAs | Wavefront | WavefrontOneAs => Reach::Wave,
        Workgroup | WorkgroupOneAs | Block => Reach::Group,
        _ => Reach::Device,
    }
}

pub fn load_row(bytes: u64, is_signed: bool) -> I {
    match bytes {
        1 | 2 => I::load_ubyte.next(2 * (bytes as usize - 1) + usize::from(is_signed)),
        _ => I::load_dword.next(bytes as usize / 4 - 1),
    }
}

pub fn store_row(bytes: u64) -> I {
    I::store_byte.next(if bytes < 4 { bytes as usize - 1 } else { 1 + bytes as usize / 4 })
}

impl Gcn<'_> {
    /// A pointer as a base and a constant that `fits`. SI checks the bounds of LDS and scratch before it adds the
    /// constant, so there the base must not be negative.
    fn split_pointer(&self, pointer: Value, fits: impl Fn(i64) -> bool) -> (Value, i64) {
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

    fn may_drop_addend(&self, sum: Value, kept: Value) -> bool {
        !self.chip.is_si()
            || self.width_of(sum) == 2
            || self.body.flags(sum).intersects(Flags::INBOUNDS | Flags::NUW)
            || self.unsigned_bits(kept) < 32
    }

    fn address(&mut self, access: Value, extra: i64) -> Result<Address> {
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
            space::GLOBAL | space::CONSTANT => self.global_access(pointer, extra),
            space::CONSTANT_32 => {
                let low = self.source(pointer);
                let whole = self.tuple(&[low, self.high_address_bits()], true);
                self.at_vector_address(whole, extra)
            }
            space::FLAT if !self.chip.is_si() => {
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

    fn high_address_bits(&self) -> Operand {
        let text = self.context.attributes().string("amdgpu-32bit-address-high-bits").unwrap_or("0");
        word(
            text.strip_prefix("0x")
                .map_or(text.parse(), |digits| i64::from_str_radix(digits, 16))
                .unwrap_or(0),
        )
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
            return Address::scratch(Operand::Undef, Operand::Undef, slot);
        }
        let (base, offset) = self.split_pointer(pointer, |offset| (0..4096).contains(&offset));
        if let Some([object, index]) = self.body.matches(base, Op::PtrAdd)
            && let Some(Operand::Slot(slot, start)) = slot_and_offset(self, object)
            && (self.unsigned_bits(index) < 32
                || !self.chip.is_si()
                || start == 0 && self.body.flags(base).contains(Flags::INBOUNDS))
        {
            return Address::scratch(
                self.vector_reg(index).into(),
                Operand::Undef,
                Operand::Slot(slot, start + offset as i32),
            );
        }
        Address::scratch(self.vector_reg(base).into(), ZERO, offset.into())
    }

    fn at_vector_address(&mut self, address: Reg, offset: i64) -> Address {
        let (vector, offset) = (address.into(), offset.into());
        if !self.chip.is_si() {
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

    /// A scalar base stays in SGPRs: in a descriptor on SI, and on gfx9 if what is added to it fits 32 bits.
    fn global_access(&mut self, pointer: Value, extra: i64) -> Address {
        let (is_si, range) = (self.chip.is_si(), offset_range(self.chip, space::GLOBAL));
        let reach = if is_si { 0..1 << 31 } else { range.start..range.end - extra };
        let (base, offset) = self.split_pointer(pointer, |offset| reach.contains(&offset));
        let offset = offset + extra;
        let (near, far) = if is_si { (offset % 4096, offset - offset % 4096) } else { (offset, 0) };
        let scalar_offset = if far == 0 { ZERO } else { self.in_scalar(far.into(), 1).into() };
        let indexed = self.body.matches(base, Op::PtrAdd).filter(|&[start, index]| {
            !self.runs_on_vector(start)
                && self.runs_on_vector(index)
                && (is_si || self.unsigned_bits(index) <= 32)
        });
        let (start, vector) = match indexed {
            Some([start, index]) if self.unsigned_bits(index) <= 32 - u32::from(is_si) => {
                let low = self.half(index, 0);
                (start, self.in_vector(low, 1).into())
            }
            Some([start, index]) => (start, self.vector_reg(index).into()),
            None if self.runs_on_vector(base) => {
                let address = self.reg(base);
                return Address { scalar_offset, ..self.at_vector_address(address, near) };
            }
            None => (base, if is_si { Operand::Undef } else { self.in_vector(ZERO, 1).into() }),
        };
        let start = self.reg(start).into();
        let (base, modifiers) = match vector.reg().map(Reg::width) {
            _ if !is_si => (start, modifier::GLOBAL),
            width => (
                self.emit(I::descriptor, &[start]).into(),
                if width == Some(2) { modifier::ADDR64 } else { 0 },
            ),
        };
        Address { vector, base, scalar_offset, offset: near.into(), modifiers }
    }

    /// The register and the constant of an LDS address. The constant is a multiple of `unit`, and at most `limit`.
    fn lds_address(&mut self, pointer: Value, unit: i64, limit: i64) -> (Operand, i64) {
        let fits = |offset: i64| (0..=limit).contains(&offset) && offset % unit == 0;
        let (base, offset) = self.split_pointer(pointer, fits);
        if let Some(sum) = self.constant(base).map(|start| start + offset).filter(|&sum| fits(sum)) {
            return (self.in_vector(ZERO, 1).into(), sum);
        }
        if let Some([object, index]) = self.body.matches(base, Op::PtrAdd)
            && let Some(start) = self.constant(object).filter(|&start| fits(start + offset))
            && (start == 0
                || self.may_drop_addend(base, index)
                    && (!self.chip.is_si()
                        || self.unsigned_bits(index) < 32
                        || self.body.as_global(object).is_some_and(|each| each.1 == 0)))
        {
            return (self.vector_reg(index).into(), start + offset);
        }
        (self.vector_reg(base).into(), offset)
    }

    /// The instruction, address and offset field for an LDS load or store.
    fn lds_access(&mut self, access: Value, bytes: u64, rows: [I; 8]) -> (I, Operand, i64) {
        let (pointer, align) = (self.body.operand(access, 0), self.body.access(access).align());
        if bytes <= 4 || bytes <= align && (bytes == 8 || !self.chip.is_si()) {
            let (address, offset) = self.lds_address(pointer, 1, 0xffff);
            return (
                rows[if bytes < 4 { bytes as usize - 1 } else { 1 + bytes as usize / 4 }],
                address,
                offset,
            );
        }
        let unit = bytes as i64 / 2;
        let (address, offset) = self.lds_address(pointer, unit, 254 * unit);
        (rows[5 + bytes as usize / 8], address, (offset / unit) | ((offset / unit + 1) << 8))
    }

    fn is_lds(&self, access: Value) -> bool {
        self.body.ty(self.body.operand(access, 0)).address_space() == space::LOCAL
    }

    fn cache_policy(&self, access: Value) -> u32 {
        let (is_load, details) = (self.body.op(access) == Op::Load, self.body.access(access));
        match () {
            () if is_load && (details.volatile || reach(details) == Reach::Device) => modifier::GLC,
            () if self.body.attachment(access, MetadataKind::NONTEMPORAL).is_some() => {
                modifier::GLC | modifier::SLC
            }
            () => 0,
        }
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
        self.order_before(access, access.ordering == Ordering::SeqCst);
        let mut parts = SmallVec::<[Operand; 4]>::new();
        if self.is_lds(load) {
            let narrow =
                if access.signed { [I::ds_read_i8, I::ds_read_i16] } else { [I::ds_read_u8, I::ds_read_u16] };
            let rows = [
                narrow[0],
                narrow[1],
                I::ds_read_b32,
                I::ds_read_b64,
                I::ds_read_b96,
                I::ds_read_b128,
                I::ds_read2_b32,
                I::ds_read2_b64,
            ];
            let (id, address, offset) = self.lds_access(load, bytes, rows);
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
                parts.push(self.emit_load(load_row(bytes, access.signed), width.min(4), address).into());
                self.touches(load);
            }
        }
        self.order_after(load, access.ordering.acquires());
        Ok(self.tuple(&parts, true))
    }

    pub fn load_words(&mut self, base: Reg, offset: i64, width: u8) -> Reg {
        let is_near = if self.chip.is_si() { offset < 1024 && offset % 4 == 0 } else { offset < 1 << 20 };
        let offset = if is_near { offset.into() } else { self.in_scalar(word(offset), 1).into() };
        self.emit(I::s_load_dword.next(width.ilog2() as usize), &[base.into(), offset])
    }

    fn scalar_load(&mut self, load: Value) -> Reg {
        let (pointer, access, width) =
            (self.body.operand(load, 0), self.body.access(load), self.width_of(load));
        let skipped = self.banks.byte_in_word(load).unwrap_or(0);
        let (base, mut offset) =
            self.split_pointer(pointer, |offset| (0..1 << 30).contains(&offset) && offset % 4 == skipped);
        let base = match self.source(base).as_use() {
            _ if self.facts.is_kernel
                && Intrinsic::of(self.body, base) == Some(Intrinsic::Input(Input::ImplicitArguments)) =>
            {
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
        self.order_before(access, access.ordering.releases());
        if self.is_lds(store) {
            let rows = [
                I::ds_write_b8,
                I::ds_write_b16,
                I::ds_write_b32,
                I::ds_write_b64,
                I::ds_write_b96,
                I::ds_write_b128,
                I::ds_write2_b32,
                I::ds_write2_b64,
            ];
            let (id, address, offset) = self.lds_access(store, bytes, rows);
            let data = match (rows[6..].contains(&id), lanes[0].reg()) {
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
                self.emit_store(store_row(bytes.min(16)), data, address);
                self.touches(store);
            }
        }
        self.order_after(store, false);
        Ok(())
    }

    pub fn select_atomic(&mut self, atomic: Value) -> Result<Option<Reg>> {
        let (body, access) = (self.body, self.body.access(atomic));
        let (data, is_exchange) = (self.vector_reg(body.operand(atomic, 1)), body.op(atomic) == Op::CmpXchg);
        let new = is_exchange.then(|| self.vector_reg(body.operand(atomic, 2)));
        let [in_memory, in_lds] = match body.rmw_op(atomic) {
            _ if is_exchange => [I::atomic_cmpswap, I::ds_cmpst_b32],
            RmwOp::Xchg => [I::atomic_swap, I::ds_wrxchg_b32],
            RmwOp::Add => [I::atomic_add, I::ds_add_u32],
            RmwOp::Sub => [I::atomic_sub, I::ds_sub_u32],
            RmwOp::And => [I::atomic_and, I::ds_and_b32],
            RmwOp::Or => [I::atomic_or, I::ds_or_b32],
            RmwOp::Xor => [I::atomic_xor, I::ds_xor_b32],
            RmwOp::Max => [I::atomic_smax, I::ds_max_i32],
            RmwOp::Min => [I::atomic_smin, I::ds_min_i32],
            RmwOp::UMax => [I::atomic_umax, I::ds_max_u32],
            RmwOp::UMin => [I::atomic_umin, I::ds_min_u32],
            RmwOp::UIncWrap => [I::atomic_inc, I::ds_inc_u32],
            RmwOp::UDecWrap => [I::atomic_dec, I::ds_dec_u32],
            RmwOp::FAdd if self.is_lds(atomic) => [I::ds_add_f32; 2],
            _ => return Err(self.unsupported()),
        }
        .map(|id| id.next(usize::from(data.width() - 1)));
        let (is_lds, is_wanted) = (self.is_lds(atomic), self.is_requested(atomic));
        let (mut inst, mut tied) = if is_lds {
            let (address, offset) = self.lds_address(body.operand(atomic, 0), 1, 0xffff);
            (
                Inst::new(
                    in_lds,
                    &[address, data.into(), new.map_or(Operand::Undef, Operand::read), offset.into()],
                ),
                false,
            )
        } else {
            let address = self.address(atomic, 0)?;
            let data = new.map_or(data, |new| self.tuple(&[new.into(), data.into()], true));
            let modifiers = address.modifiers | if is_wanted { modifier::GLC } else { 0 };
            (Inst { modifiers, ..Inst::new(in_memory, &address.operands(data.into())) }, self.chip.is_si())
        };
        self.order_before(access, access.ordering.releases() || access.failure_ordering == Ordering::SeqCst);
        // A buffer atomic returns the old value in the first of its data registers.
        tied &= is_wanted;
        let result =
            (is_wanted || is_lds && matches!(in_lds, I::ds_wrxchg_b32 | I::ds_wrxchg_b64)).then(|| {
                let result =
                    self.machine.new_reg(class(true, if tied { inst.reg(0).width() } else { data.width() }));
                let constraint = if tied { Constraint::Tied(1) } else { Constraint::Any };
                inst.operands.insert(0, Operand::Def(result, constraint));
                result.slice(0, data.width())
            });
        self.push(inst);
        self.touches(atomic);
        self.order_after(atomic, access.ordering.acquires() || access.failure_ordering.acquires());
        let Some(old) = result.filter(|_| is_exchange) else { return Ok(result) };
        let id = if old.width() == 1 { I::v_cmp_u32 } else { I::v_cmp_u64 };
        let is_equal = self.valu_with(
            id,
            &[old.into(), data.into()],
            super::control::outcomes(IntPredicate::Eq) << modifier::CONDITION_SHIFT,
        )[0];
        self.define_parts(atomic, &[old, is_equal]);
        Ok(None)
    }

    pub fn select_fence(&mut self, fence: Value) {
        let access = self.body.access(fence);
        self.emit_void(I::compiler_fence, &[]);
        self.order_before(access, true);
        if access.ordering.acquires() && reach(access) == Reach::Device {
            self.invalidate_cache();
        }
    }

    pub fn wait(&mut self, counters: &[usize]) {
        let mut wait = Wait::nothing(self.chip);
        counters.iter().for_each(|&counter| wait.0[counter] = 0);
        self.emit_void(I::s_waitcnt, &[wait.encode().into()]);
        self.last().modifiers = modifier::SOFT;
    }

    /// A work-group shares one vector cache, which keeps its accesses in order, but not with those of LDS.
    fn order_before(&mut self, access: Access, releases: bool) {
        match reach(access) {
            Reach::Group if releases => self.wait(&[Wait::LGKM]),
            Reach::Device if releases => self.wait(&[Wait::VM, Wait::LGKM]),
            _ => {}
        }
    }

    fn order_after(&mut self, value: Value, acquires: bool) {
        let (access, is_lds) = (self.body.access(value), self.is_lds(value));
        if acquires && reach(access) == Reach::Device && !is_lds {
            self.wait(&[Wait::VM, Wait::LGKM]);
            self.invalidate_cache();
        } else if acquires && reach(access) >= Reach::Group {
            self.wait(&[Wait::LGKM]);
        } else if access.volatile && !is_lds && !access.is_atomic() {
            self.wait(&[Wait::VM]);
        }
    }

    fn invalidate_cache(&mut self) {
        let spares_constants = !self.chip.is_si() && self.chip.runtime != Runtime::Mesa;
        self.emit_void(if spares_constants { I::buffer_wbinvl1_vol } else { I::buffer_wbinvl1 }, &[]);
    }
}
