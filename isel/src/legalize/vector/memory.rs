//! Loads and stores of whole registers, and of just the live bytes of the last.

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::vectors::Half;
use xllc_ir::{Access, Type, Value};

use super::{Registers, Unit, is_mask, pieces_of};
use crate::legalize::Legalizer;

impl Legalizer<'_> {
    /// Whether an access is split by registers. Any other goes through words.
    pub(in crate::legalize) fn goes_by_registers(&self, access: Value, ty: Type) -> bool {
        self.is_in_unit(ty) && !self.is_legal(ty) && !is_mask(ty) && !self.builder.access(access).is_atomic()
    }

    pub(in crate::legalize) fn load_registers(&mut self, load: Value) {
        let pieces = self.with_unit(|unit| pieces_of(&unit.load(load)));
        self.define(load, &pieces);
    }

    pub(in crate::legalize) fn store_registers(&mut self, store: Value) {
        self.with_unit(|unit| unit.store(store));
    }
}

impl<'e> Unit<'e> {
    /// An access like `model`, so many bytes further on: a load of `ty`, or a store.
    fn access(self, model: Value, offset: u32, ty: Type, stored: Option<Expr<'e>>) -> Expr<'e> {
        let address = self.emitter.operand(model, 0).offset(offset.into());
        let operands: SmallVec<[Value; 2]> =
            [address].into_iter().chain(stored).map(|each| each.value).collect();
        self.emitter.with(|builder| {
            let (access, new) = (builder.access(model), builder.emit_like(model, ty, &operands));
            builder.set_access(new, access.at_offset(offset.into()));
            new
        })
    }

    /// The offsets and the types of the integers that make up the first bytes of a register, the widest first.
    fn chunks(self, bytes: u32, word: Type) -> impl Iterator<Item = (u32, Type)> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            let size = (word.bits() / 8).min(1 << (bytes - offset).checked_ilog2()?);
            offset += size;
            Some((offset - size, Type::int(8 * size)))
        })
    }

    fn load(self, load: Value) -> Registers<'e> {
        let ty = self.emitter.wrap(load).ty;
        let unit = self.for_type(ty);
        let (shape, size) = (unit.shape(ty), unit.width / 8);
        let part = |index: u32| {
            let bytes = shape.lanes_in(index) * shape.register.bits() / 8;
            unit.load_register(load, index * size, bytes, shape.register.element())
        };
        (0..shape.count).map(part).collect()
    }

    /// A register whose first bytes are loaded.
    fn load_register(self, load: Value, start: u32, bytes: u32, lane: Type) -> Expr<'e> {
        let half = self.width / 16;
        if bytes == 2 * half {
            self.access(load, start, self.register_of(lane), None)
        } else if let Some(narrower) = self.narrower() {
            let low = narrower.load_register(load, start, bytes.min(half), lane);
            self.join(
                low,
                (bytes > half).then(|| narrower.load_register(load, start + half, bytes - half, lane)),
            )
        } else if let Some((address, access)) = self.plain_place(load, start)
            && let Some(loaded) = self.hooks.load_prefix(self.register_of(lane), address, bytes, access)
        {
            loaded
        } else {
            self.view(self.load_part(load, start, bytes, self.word_for(self.emitter.wrap(load).ty)), lane)
        }
    }

    /// The address and the alignment of a part of an access that is not volatile.
    fn plain_place(self, model: Value, offset: u32) -> Option<(Expr<'e>, Access)> {
        let access = self.emitter.builder().access(model).at_offset(offset.into());
        access.is_plain().then(|| (self.emitter.operand(model, 0).offset(offset.into()), access))
    }

    fn load_part(self, load: Value, start: u32, bytes: u32, word: Type) -> Expr<'e> {
        let loaded = self
            .chunks(bytes, word)
            .map(|(offset, ty)| (offset, self.access(load, start + offset, ty, None)));
        let loaded: SmallVec<[(u32, Expr); 4]> = loaded.collect();
        let alike = loaded.partition_point(|(_, each)| each.ty == loaded[0].1.ty);
        let mut register = self.build(&loaded[..alike].iter().map(|&(_, each)| each).collect::<Registers>());
        for &(offset, chunk) in &loaded[alike..] {
            let (lanes, at) = (self.view(register, chunk.ty), 8 * offset / chunk.bits());
            // A shuffle is free to disturb the lanes above, as an insertion is not.
            register = if self.target.is_legal(chunk.ty) {
                let pick =
                    |lane: u32| (lane <= at).then_some(if lane < at { lane } else { lanes.ty.lanes() });
                self.permute([lanes, self.build(&[chunk])], pick)
            } else {
                self.with_lane(lanes, at, chunk)
            };
        }
        register
    }

    fn store(self, store: Value) {
        let vector = self.emitter.operand(store, 1);
        let unit = self.for_type(vector.ty);
        let (shape, size) = (unit.shape(vector.ty), unit.width / 8);
        for (index, register) in (0..).zip(unit.registers(vector)) {
            unit.store_register(
                store,
                index * size,
                shape.lanes_in(index) * shape.register.bits() / 8,
                register,
            );
        }
    }

    /// Stores the first bytes of a register.
    fn store_register(self, store: Value, start: u32, bytes: u32, register: Expr<'e>) {
        let half = self.width / 16;
        if bytes == 2 * half {
            self.access(store, start, Type::VOID, Some(register));
        } else if let Some(narrower) = self.narrower() {
            narrower.store_register(store, start, bytes.min(half), self.half(register, Half::Low));
            if bytes > half {
                narrower.store_register(store, start + half, bytes - half, self.half(register, Half::High));
            }
        } else if !self
            .plain_place(store, start)
            .is_some_and(|(address, access)| self.hooks.store_prefix(address, register, bytes, access))
        {
            for (offset, ty) in self.chunks(bytes, self.word_for(self.emitter.operand(store, 1).ty)) {
                let chunk = self.lane(self.view(register, ty), 8 * offset / ty.bits());
                self.access(store, start + offset, Type::VOID, Some(chunk));
            }
        }
    }
}
