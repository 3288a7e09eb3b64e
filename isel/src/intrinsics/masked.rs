//! Masked accesses: by registers where the target's vector unit has them, and otherwise by a branch for each lane.

use xllc_backend::expr::Expr;
use xllc_backend::lowering::TargetLowering;
use xllc_backend::vectors::Shape;
use xllc_ir::{Access, Intrinsic, Op, Type};

use super::Call;
use super::vector::concatenate;

/// Where the lanes lie.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    InRow,
    /// Each has a pointer of its own.
    Scattered,
    /// In a row, without gaps for those that are off.
    Compressed,
}

struct MaskedAccess<'e> {
    is_load: bool,
    layout: Layout,
    pointer: Expr<'e>,
    mask: Expr<'e>,
    /// What is stored, or what a load gives for the lanes that are off.
    data: Expr<'e>,
    access: Access,
}

pub(super) fn lower<'e>(call: &Call<'e>, target: &dyn TargetLowering) -> Option<Expr<'e>> {
    let access = MaskedAccess::of(call)?;
    let loaded = access.by_registers(target).unwrap_or_else(|| access.by_lanes(target));
    Some(if access.is_load { loaded } else { call.emitter.with(|builder| builder.undef(Type::VOID)) })
}

fn lane(vector: Expr<'_>, index: u32) -> Expr<'_> {
    vector.emitter.with(|builder| {
        let known =
            builder.as_composite(vector.value).and_then(|each| each.member(builder.module, index.into()));
        match known {
            Some(constant) => builder.constant(constant),
            None => builder.extract_element(vector.value, index),
        }
    })
}

impl<'e> MaskedAccess<'e> {
    /// `None` if the types are wrong.
    fn of(call: &Call<'e>) -> Option<Self> {
        let (is_load, layout) = match call.intrinsic {
            Intrinsic::MaskedLoad => (true, Layout::InRow),
            Intrinsic::MaskedStore => (false, Layout::InRow),
            Intrinsic::Gather => (true, Layout::Scattered),
            Intrinsic::Scatter => (false, Layout::Scattered),
            Intrinsic::ExpandLoad => (true, Layout::Compressed),
            Intrinsic::CompressStore => (false, Layout::Compressed),
            _ => return None,
        };
        let align = call.argument_align(usize::from(!is_load));
        let (pointer, mask, data) = match call.arguments[..] {
            [pointer, mask, passed] if is_load && passed.ty == call.ty => (pointer, mask, passed),
            [stored, pointer, mask] if !is_load => (pointer, mask, stored),
            _ => return None,
        };
        let one_pointer = pointer.ty.element();
        let pointers =
            if layout == Layout::Scattered { data.ty.with_element(one_pointer) } else { one_pointer };
        let fits = data.ty.is_vector()
            && mask.ty == data.ty.with_element(Type::I1)
            && pointer.ty == pointers
            && one_pointer.is_ptr();
        fits.then(|| Self { is_load, layout, pointer, mask, data, access: Access::aligned(align.max(1)) })
    }

    /// The spare lanes of the last register are masked off.
    fn by_registers(&self, target: &dyn TargetLowering) -> Option<Expr<'e>> {
        let (unit, ty) = (target.vector_unit()?, self.data.ty);
        let register = Shape::at_width(
            target,
            self.data.emitter.module,
            ty,
            unit.width_holding(ty.lanes() * self.data.bits()),
        )
        .register;
        let has_own_lanes =
            register.is_vector() && register.element() == ty.element() && ty.element() != Type::I1;
        if self.layout != Layout::InRow || !has_own_lanes || !unit.has_masked_access(register, self.access) {
            return None;
        }
        let (lanes, mut loaded) = (ty.lanes(), Vec::new());
        for first in (0..lanes).step_by(register.lanes() as usize) {
            let range = first..first + register.lanes();
            let mask =
                self.mask.shuffle(self.mask.number(0), range.clone().map(|lane| Some(lane.min(lanes))));
            let offset = first * register.bits() / 8;
            let (address, access) =
                (self.pointer.offset(offset.into()), self.access.at_offset(offset.into()));
            if self.is_load {
                loaded.push(
                    unit.masked_load(register, address, mask, access)
                        .first_lanes(register.lanes().min(lanes - first)),
                );
            } else {
                unit.masked_store(
                    address,
                    self.data.pick(range.map(|lane| (lane < lanes).then_some(lane))),
                    mask,
                    access,
                );
            }
        }
        Some(if self.is_load { self.mask.select(concatenate(&loaded), self.data) } else { self.data })
    }

    fn by_lanes(&self, target: &dyn TargetLowering) -> Expr<'e> {
        let (emitter, ty) = (self.data.emitter, self.data.ty);
        let size = emitter.module.store_size(ty.element());
        // One move takes a mask out of its registers, for all its lanes.
        let is_constant = emitter.builder().is_constant(self.mask.value);
        let bits =
            (target.vector_unit().is_some() && !is_constant && ty.lanes() <= 64).then(|| self.mask.to_bits());
        let mut values: Vec<Expr> = (0..ty.lanes()).map(|index| lane(self.data, index)).collect();
        let mut packed = self.pointer;
        for (index, value) in (0u32..).zip(&mut values) {
            let is_on = bits.map_or_else(|| lane(self.mask, index), |bits| (bits & 1i64 << index).differs(0));
            if self.layout == Layout::InRow && !self.data.bits().is_multiple_of(8) {
                let packed = || [packed_lane(self.pointer, self.access, index, *value, self.is_load)];
                [*value] = emitter.when(is_on, [*value], packed);
                continue;
            }
            let offset = u64::from(index) * size;
            let (address, access) = match self.layout {
                Layout::Scattered => (lane(self.pointer, index), self.access),
                Layout::InRow => (self.pointer.offset(offset as i64), self.access.at_offset(offset)),
                Layout::Compressed => {
                    let next = packed.index(is_on.select(emitter.int(Type::I32, size as i64), 0));
                    (std::mem::replace(&mut packed, next), self.access.at_offset(size))
                }
            };
            if self.is_load {
                [*value] = emitter.when(is_on, [*value], || [emitter.load(ty.element(), address, access)]);
            } else {
                let [] = emitter.when(is_on, [], || {
                    emitter.store(address, *value, access);
                    []
                });
            }
        }
        if self.is_load { emitter.op(Op::BuildVector, ty, &values) } else { self.data }
    }
}

/// Loads or stores lane `index` of a vector whose lanes share bytes, touching only the bytes that hold it.
fn packed_lane<'e>(pointer: Expr<'e>, access: Access, index: u32, lane: Expr<'e>, is_load: bool) -> Expr<'e> {
    let (emitter, start) = (pointer.emitter, index * lane.bits());
    let (offset, shift) = (start / 8, start % 8);
    let (address, access) = (pointer.offset(offset.into()), access.at_offset(offset.into()));
    let old = emitter.load(Type::int((shift + lane.bits()).next_multiple_of(8)), address, access);
    if is_load {
        return (old >> shift).to(lane.ty);
    }
    let others = old & !emitter.ones(old.ty, shift..shift + lane.bits());
    emitter.store(address, others | lane.to(old.ty) << shift, access);
    lane
}
