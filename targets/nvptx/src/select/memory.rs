//! Addresses, loads, stores, atomics and fences.

use smallvec::SmallVec;
use xllc_backend::machine::{Operand, Reg, Symbol};
use xllc_ir::metadata::MetadataKind;
use xllc_ir::{Access, GlobalId, Op, Ordering, Result, RmwOp, SyncScope, Type, Value};
use xllc_isel::select::Selector;

use super::PtxSelector;
use crate::instructions::{Keyword, Modifiers, Order, PtxType, Row, Scope, Space};
use crate::legalize::{PARAMETER_ADDRESS, RESULT_ADDRESS};
use crate::print::{RESULT, variable_space};
use crate::processors::{
    ALWAYS, ATOMIC_SCOPES, ATOMICS_OF_128, CLUSTERS, DYNAMIC_STACK, GENERIC_PARAMETERS, MEMORY_ORDERS,
};
use crate::registers::{B64, B128, PREDICATE, class_bits, class_of_type};
use crate::tti::is_kernel;

/// A place that has a name: a global, a slot of the frame or a parameter.
#[derive(Clone, Copy)]
struct Named {
    base: Operand,
    offset: i64,
    space: Space,
}

impl Named {
    fn is_parameter(self) -> bool {
        matches!(self.base, Operand::Symbol { symbol: Symbol::Label(_), .. })
    }
}

impl PtxSelector<'_, '_> {
    /// Whether each lane has a register of its own.
    pub(super) fn is_storage_vector(&self, ty: Type) -> bool {
        ty.is_vector() && !self.context.lowering.is_legal(ty)
    }

    /// Notes that the code names a global, or what it is an alias of.
    pub(super) fn name_global(&mut self, id: GlobalId) -> (GlobalId, i64) {
        let (target, offset) = self.plan.globals[id].target;
        if self.selected.globals.last() != Some(&target) {
            self.selected.globals.push(target);
        }
        (target, offset)
    }

    fn space_of(&self, pointer: Value) -> Space {
        Space::numbered(self.body.ty(pointer).address_space())
    }

    /// The place at which a pointer points, seen through casts between address spaces.
    fn as_named(&mut self, mut pointer: Value) -> Option<Named> {
        let (body, mut offset) = (self.body, 0i64);
        for _ in 0..2 {
            if let Some([source]) = body.matches(pointer, Op::AddrSpaceCast) {
                let (base, further) = self.split_offset(source);
                (pointer, offset) = (base, offset.wrapping_add(further));
            }
        }
        let (base, space) = match body.op(pointer) {
            Op::Alloca => (Operand::Slot(self.slot_of(pointer)?, 0), Space::Local),
            Op::Global => {
                let (id, start) = body.as_global(pointer)?;
                let (id, further) = self.name_global(id);
                offset = offset.wrapping_add(start).wrapping_add(further);
                (Operand::symbol(Symbol::Global(id), 0), variable_space(&self.module.globals[id]))
            }
            Op::Custom => {
                let position = match body.as_custom(pointer)?.id {
                    id if id == PARAMETER_ADDRESS.id => body.as_bits(body.operand(pointer, 0))? as u32,
                    id if id == RESULT_ADDRESS.id => RESULT,
                    _ => return None,
                };
                (Operand::symbol(Symbol::Label(position), 0), self.space_of(pointer))
            }
            _ => return None,
        };
        Some(Named { base, offset, space })
    }

    /// The value of a pointer to a named place.
    pub(super) fn address_in_register(&mut self, pointer: Value) -> Option<Reg> {
        let named @ Named { mut base, mut offset, space } = self.as_named(pointer)?;
        if space == Space::Parameter && !is_kernel(self.module, self.body.function) {
            self.fail("internal error: a device function's parameter has no address in the parameter space");
        }
        if let (Operand::Slot(_, folded) | Operand::Symbol { offset: folded, .. }, Ok(small @ 0..)) =
            (&mut base, i32::try_from(offset))
            && !named.is_parameter()
            && space != Space::Generic
        {
            (*folded, offset) = (small, 0);
        }
        let ty = self.body.ty(pointer);
        let word = if space == self.space_of(pointer) { self.numeric(ty) } else { Type::I64 };
        let (bits, class) = (word.bits(), class_of_type(word));
        let mut reg = self.make(Row::Mov, PtxType::integer(bits, false), class, &[base]);
        if offset != 0 {
            let offset = if bits == 32 { (offset as i32).into() } else { offset };
            reg = self.make(Row::Add, PtxType::integer(bits, true), class, &[reg.into(), offset.into()]);
        }
        Some(self.change_space(reg, space, ty))
    }

    /// Makes a pointer of type `ty`. The way leads through a generic address, which has 64 bits.
    fn change_space(&mut self, reg: Reg, from: Space, ty: Type) -> Reg {
        let (to, wanted) = (Space::numbered(ty.address_space()), self.numeric(ty).bits());
        let bits = class_bits(self.machine.class_of(reg));
        if from == to {
            return self.resize(reg, bits, wanted, false);
        }
        let mut reg = self.resize(reg, bits, 64, false);
        for (row, space) in [(Row::ToGeneric, from), (Row::FromGeneric, to)] {
            let needed = match space {
                Space::Generic => continue,
                Space::Parameter => GENERIC_PARAMETERS,
                Space::Cluster => CLUSTERS,
                _ => ALWAYS,
            };
            if let Err(error) = self.require(needed, || format!("a cast of a `{}` pointer", space.spelling()))
            {
                self.failure.get_or_insert(error);
            }
            reg = self.make(row, space, B64, &[reg.into()]);
        }
        self.resize(reg, 64, wanted, false)
    }

    pub(super) fn select_space_cast(&mut self, cast: Value) -> Reg {
        self.address_in_register(cast).unwrap_or_else(|| {
            let source = self.body.operand(cast, 0);
            let reg = self.reg(source);
            self.change_space(reg, self.space_of(source), self.body.ty(cast))
        })
    }

    /// The operands that `$A` prints, and the space to name.
    fn address(&mut self, pointer: Value) -> Result<([Operand; 2], Space)> {
        let space = self.space_of(pointer);
        if space == Space::Cluster {
            self.require(CLUSTERS, || "address space 7, the cluster's shared memory,".to_owned())?;
        }
        let (mut base, mut offset) = self.split_offset(pointer);
        let fits = |named: &Named| {
            let is_reachable =
                named.space == space || space == Space::Generic && named.space != Space::Parameter;
            let has_name_there =
                named.space != Space::Generic && named.is_parameter() == (named.space == Space::Parameter);
            is_reachable && has_name_there && i32::try_from(named.offset.wrapping_add(offset)).is_ok()
        };
        if let Some(named) = self.as_named(base).filter(fits) {
            return Ok(([named.base, named.offset.wrapping_add(offset).into()], named.space));
        } else if i32::try_from(offset).is_err() {
            (base, offset) = (pointer, 0);
        }
        Ok(([self.reg(base).into(), offset.into()], space))
    }

    /// The threads among which an access is atomic; `None` for the thread alone.
    fn scope(&mut self, access: Access, space: Space) -> Result<Scope> {
        let scope = match access.scope {
            SyncScope::SingleThread => return Ok(Scope::None),
            SyncScope::Block => Scope::Block,
            SyncScope::Device => Scope::Device,
            SyncScope::System => Scope::System,
            SyncScope::Cluster => {
                self.require(CLUSTERS, || "the scope `cluster`".to_owned())?;
                Scope::Cluster
            }
            other => {
                let message =
                    format!("PTX has no scope `{}`: use `block`, `cluster`, `device` or none", other.name());
                return Err(self.body.error(self.current, message));
            }
        };
        // No thread of another block or cluster sees shared memory, so none can synchronise through it.
        let widest = if self.plan.subtarget.has(CLUSTERS) { Scope::Cluster } else { Scope::Block };
        Ok(if space == Space::Shared && scope as u8 > widest as u8 { widest } else { scope })
    }

    /// The ordering and scope of an access. A sequentially consistent one gets its fence here.
    fn ordering(&mut self, instruction: Value, space: Space) -> Result<Modifiers> {
        self.ordering_of(self.body.op(instruction), self.body.access(instruction), space)
    }

    fn ordering_of(&mut self, op: Op, access: Access, space: Space) -> Result<Modifiers> {
        if access.is_plain() || matches!(space, Space::Local | Space::Constant | Space::Parameter) {
            return Ok(Modifiers::NONE);
        }
        let (subtarget, is_update) = (&self.plan.subtarget, !matches!(op, Op::Load | Op::Store));
        let scope = if access.is_atomic() { self.scope(access, space)? } else { Scope::None };
        if !subtarget.has(MEMORY_ORDERS) || scope == Scope::None {
            return Ok(if is_update {
                if subtarget.has(ATOMIC_SCOPES) { scope } else { Scope::None }.into()
            } else {
                Order::Volatile.into()
            });
        }
        let orderings = [access.ordering, access.failure_ordering];
        let is_sequential = orderings.contains(&Ordering::SeqCst);
        if is_sequential {
            self.perform(Row::Fence, Order::Sequential | scope, &[]);
        }
        let acquires = op != Op::Store && orderings.iter().any(|each| each.acquires());
        let releases = op != Op::Load && access.ordering.releases() && !is_sequential;
        let order = match (acquires, releases) {
            (false, false) => Order::Relaxed,
            (true, false) => Order::Acquire,
            (false, true) => Order::Release,
            (true, true) => Order::AcquireRelease,
        };
        Ok(order | scope)
    }

    /// The type that a load or a store of `ty`, or of such lanes, names.
    fn moved_type(&self, instruction: Value, ty: Type) -> PtxType {
        match self.body.access(instruction) {
            Access { narrow_bytes: 0, .. } => {
                self.moving(if self.is_storage_vector(ty) { ty.element() } else { ty })
            }
            Access { narrow_bytes, signed, .. } => PtxType::integer(8 * u32::from(narrow_bytes), signed),
        }
    }

    pub(super) fn select_load(&mut self, load: Value) -> Result<Option<Reg>> {
        let (body, ty) = (self.body, self.body.ty(load));
        let (address, mut space) = self.address(body.operand(load, 0))?;
        if space == Space::Global
            && body.attachment(load, MetadataKind::INVARIANT_LOAD).is_some()
            && body.access(load).is_plain()
        {
            space = Space::ReadOnly;
        }
        let modifiers = self.ordering(load, space)? | space | self.moved_type(load, ty);
        if !self.is_storage_vector(ty) {
            return Ok(Some(self.make(Row::Load, modifiers, self.class_of(load), &address)));
        }
        let (asked, class) = (self.lanes.remove(&load).unwrap_or_default(), class_of_type(ty.element()));
        let lanes = asked[..ty.lanes() as usize]
            .iter()
            .map(|lane| Operand::def(lane.unwrap_or_else(|| self.machine.new_reg(class))));
        let operands: SmallVec<[Operand; 6]> = lanes.chain(address).collect();
        self.perform(Row::Load, modifiers, &operands);
        Ok(None)
    }

    pub(super) fn select_lane(&mut self, extraction: Value) -> Reg {
        let [vector, lane] = self.body.args(extraction);
        let (whole, lane) = (self.reg(vector), self.body.as_bits(lane).expect("a constant lane") as usize);
        if !self.is_storage_vector(self.body.ty(vector)) {
            return self.unpack(whole)[lane];
        }
        let class = self.class_of(extraction);
        *self.lanes.entry(vector).or_default()[lane]
            .get_or_insert_with(|| self.selection.machine.new_reg(class))
    }

    /// The operand of a store that takes only the low bits of an integer. If a float instruction wrote the register,
    /// `ptxas` converts the number instead. An integer `cvt` in between keeps it from that, and makes no code.
    pub(super) fn for_narrow_store(&mut self, value: Value) -> Operand {
        let (op, bits, operand) = (self.body.op(value), self.body.ty(value).bits(), self.operand(value));
        let is_written_as_integer =
            op.is_binary() || matches!(op, Op::Load | Op::Trunc | Op::ZExt | Op::SExt);
        match operand.reg().filter(|_| !is_written_as_integer) {
            Some(reg) => self.convert_integer(reg, bits, if bits == 32 { 16 } else { 32 }, false).into(),
            None => operand,
        }
    }

    pub(super) fn select_store(&mut self, store: Value) -> Result<()> {
        let body = self.body;
        let [pointer, value] = body.args(store);
        let (address, space) = self.address(pointer)?;
        let is_result = matches!(address[0], Operand::Symbol { symbol: Symbol::Label(RESULT), .. });
        if space == Space::Constant || space == Space::Parameter && !is_result {
            return Err(body.error(store, format!("PTX cannot store to `{}` memory", space.spelling())));
        }
        let mut operands: SmallVec<[Operand; 6]> = SmallVec::new();
        match body.op(value) {
            _ if body.access(store).narrow_bytes > 0 => operands.push(self.for_narrow_store(value)),
            _ if !self.is_storage_vector(body.ty(value)) => operands.push(self.operand(value)),
            Op::BuildVector => body.operands(value).for_each(|lane| operands.push(self.operand(lane))),
            _ => return Err(self.unsupported()),
        }
        operands.extend(address);
        let modifiers = self.ordering(store, space)? | space | self.moved_type(store, body.ty(value));
        self.perform(Row::Store, modifiers, &operands);
        Ok(())
    }

    pub(super) fn select_atomic(&mut self, atomic: Value) -> Result<Reg> {
        let [pointer, value] = self.body.args(atomic);
        let (op, ty, class) = (self.body.rmw_op(atomic), self.body.ty(value), self.class_of(value));
        let untyped = PtxType::of_class(class);
        let integer = |signed: bool| PtxType::integer(class_bits(class), signed);
        let (keyword, spelled) = match op {
            RmwOp::Xchg => (Keyword::Exchange, untyped),
            RmwOp::And => (Keyword::And, untyped),
            RmwOp::Or => (Keyword::Or, untyped),
            RmwOp::Xor => (Keyword::Xor, untyped),
            RmwOp::Add | RmwOp::Sub => (Keyword::Add, integer(false)),
            RmwOp::Min | RmwOp::UMin => (Keyword::Min, integer(op == RmwOp::Min)),
            RmwOp::Max | RmwOp::UMax => (Keyword::Max, integer(op == RmwOp::Max)),
            RmwOp::UIncWrap => (Keyword::Increment, PtxType::U32),
            RmwOp::UDecWrap => (Keyword::Decrement, PtxType::U32),
            RmwOp::FAdd | RmwOp::FSub => {
                (if ty.bits() == 16 { Keyword::AddExactly } else { Keyword::Add }, PtxType::float(ty))
            }
            _ => return Err(self.unsupported()),
        };
        let operand = match (op, self.operand(value)) {
            (RmwOp::Sub, Operand::Imm(number)) => number.wrapping_neg().into(),
            (RmwOp::Sub, operand) => self.make(Row::Neg, integer(true), class, &[operand]).into(),
            (RmwOp::FSub, operand) => self.make(Row::Neg, spelled, class, &[operand]).into(),
            (_, operand) => operand,
        };
        let ([base, offset], space) = self.address(pointer)?;
        let modifiers = self.ordering(atomic, space)? | space | keyword | spelled;
        Ok(self.make(Row::Atomic, modifiers, class, &[operand, base, offset]))
    }

    pub(super) fn select_compare_exchange(&mut self, exchange: Value) -> Result<()> {
        let [pointer, expected, new] = self.body.args(exchange);
        let class = self.class_of(new);
        let ([expected, new], ty) =
            ([expected, new].map(|each| self.operand(each)), PtxType::of_class(class));
        let ([base, offset], space) = self.address(pointer)?;
        let modifiers = self.ordering(exchange, space)? | space | ty;
        let old = self.make(Row::CompareExchange, modifiers, class, &[expected, new, base, offset]);
        let succeeded = self.make(Row::Compare, Keyword::Eq | ty, PREDICATE, &[old.into(), expected]);
        self.define_parts(exchange, &[old, succeeded]);
        Ok(())
    }

    /// One of [`WIDE_ATOMICS`](crate::legalize::WIDE_ATOMICS), which stands for an `op`.
    pub(super) fn select_wide_atomic(&mut self, atomic: Value, op: Op) -> Result<()> {
        self.require(ATOMICS_OF_128, || "an atomic access of 128 bits".to_owned())?;
        let (body, mut operands) = (self.body, SmallVec::<[Operand; 5]>::new());
        let access = Access::unpack(body.as_bits(body.operand(atomic, 1)).expect("an access") as u32);
        let old = (op != Op::Store).then(|| self.machine.new_reg(B128));
        operands.extend(old.map(Operand::def));
        for value in body.operands(atomic).skip(2) {
            let parts = self.parts_of(value);
            let halves = [0, 1].map(|half| self.reg(parts[half]));
            operands.push(self.pack(B128, halves).into());
        }
        let (address, space) = self.address(body.operand(atomic, 0))?;
        operands.extend(address);
        let modifiers = self.ordering_of(op, access, space)? | space | PtxType::B128;
        match op {
            Op::Load => self.perform(Row::Load, modifiers, &operands),
            Op::Store => self.perform(Row::Store, modifiers, &operands),
            Op::CmpXchg => self.perform(Row::CompareExchange, modifiers, &operands),
            _ => self.perform(Row::Atomic, modifiers | Keyword::Exchange, &operands),
        }
        if let Some(old) = old {
            let halves = self.unpack(old);
            self.define_parts(atomic, &halves);
        }
        Ok(())
    }

    pub(super) fn select_fence(&mut self, fence: Value) -> Result<()> {
        let access = self.body.access(fence);
        let order =
            if access.ordering == Ordering::SeqCst { Order::Sequential } else { Order::AcquireRelease };
        match self.scope(access, Space::Generic)? {
            Scope::None => {}
            scope if self.plan.subtarget.has(MEMORY_ORDERS) => self.perform(Row::Fence, order | scope, &[]),
            Scope::Block => self.perform(Row::MemoryBarrier, Keyword::Block, &[]),
            Scope::Device => self.perform(Row::MemoryBarrier, Keyword::Device, &[]),
            _ => self.perform(Row::MemoryBarrier, Keyword::System, &[]),
        }
        Ok(())
    }

    pub(super) fn select_dynamic_alloca(&mut self, alloca: Value) -> Result<Reg> {
        self.require(DYNAMIC_STACK, || {
            "an `alloca` of variable size, or outside the entry block,".to_owned()
        })?;
        let (body, [mut count]) = (self.body, self.operands(alloca));
        if let Some(reg) = count.reg() {
            count = self.resize(reg, class_bits(self.machine.class_of(reg)), 64, false).into();
        }
        let size = self.module.size_of(body.element_type(alloca)) as i64;
        let bytes = self.make(Row::Mad, Keyword::Low | PtxType::S64, B64, &[count, size.into(), 7.into()]);
        let bytes = self.make(Row::And, PtxType::B64, B64, &[bytes.into(), (-8).into()]);
        let local = self.make(
            Row::Alloca,
            PtxType::U64,
            B64,
            &[bytes.into(), (body.alloca_align(alloca).max(8) as i64).into()],
        );
        Ok(self.change_space(local, Space::Local, body.ty(alloca)))
    }
}
