//! NEON's loads and stores: of whole registers, of one lane, and of structures whose members go to different registers.

use xllc_backend::machine::{Class, Constraint, Operand, Reg};
use xllc_backend::operands;
use xllc_ir::{Op, Type, Value};
use xllc_isel::select::{Regs, Selector};

use super::{ArmSelector, class_of_type};
use crate::encode::neon::bytes_moved;
use crate::instructions::{Arm, ArmInst, Elements, Indexing, Spread, families};
use crate::neon::Operation;
use crate::neon::intrinsics::Action;
use crate::processors::STRICT_ALIGN;
use crate::registers::{DOUBLE, QUAD, WORD, run_class};

/// One instruction's access of a run of registers.
#[derive(Clone, Copy)]
struct Transfer {
    arm: Arm,
    elements: Elements,
    /// What is stored, or what a load keeps a part of.
    given: Option<Reg>,
    loaded: Option<Class>,
}

impl ArmSelector<'_> {
    /// Gives what it loads. With `steps`, it leaves the base past the bytes that it moved.
    fn transfer(&mut self, transfer: Transfer, base: &mut Reg, steps: bool) -> Option<Reg> {
        let Transfer { arm, elements, given, loaded } = transfer;
        let result = loaded.map(|class| self.machine.new_reg(class));
        let mut inst = match (result, given) {
            (Some(result), Some(kept)) => {
                arm.on(&operands![Operand::Def(result, Constraint::Tied(3)), *base, 0, kept])
            }
            _ => arm.on(&operands![result.map(Operand::def).or(given.map(Operand::read))?, *base, 0]),
        }
        .on_elements(elements);
        if steps {
            inst.operands[2] = bytes_moved(&inst, arm).into();
            *base = self.machine.new_reg(WORD);
            inst = inst.updating(Indexing::After, 1, *base);
        }
        self.push(inst);
        result
    }

    /// Whether the halves of a `q` register are better moved by themselves, each with an offset.
    fn goes_by_halves(&self, access: Value) -> bool {
        let pointer = self.body.operand(access, 0);
        let (base, offset) = self.split_offset(pointer);
        let needs_sum = self.slot_of(base).is_some() || offset != 0 && !self.is_requested(pointer);
        needs_sum
            && offset % 4 == 0
            && self.body.access(access).align() >= 4
            && self.body.access(access).is_plain()
    }

    fn access_half(&mut self, access: Value, stored: Option<Reg>, offset: i64) -> Option<Reg> {
        let arm = if stored.is_some() { Arm::VstrD } else { Arm::VldrD };
        let (mut inst, pointer) = (arm.on(&[]), self.body.operand(access, 0));
        inst.operands.extend(stored.map(Operand::read));
        let inst = self.addressing_past(inst, pointer, offset);
        let mut loaded = None;
        match stored {
            Some(_) => self.push(inst),
            None => loaded = Some(self.put(inst)),
        }
        self.touches(access);
        loaded
    }

    pub(super) fn load_bytes(&mut self, load: Value) -> Reg {
        if self.goes_by_halves(load) {
            let halves: Regs =
                [0, 8].into_iter().filter_map(|offset| self.access_half(load, None, offset)).collect();
            return self.collect(QUAD, &halves);
        }
        let (mut base, loaded) = (self.reg(self.body.operand(load, 0)), Some(self.class_of(load)));
        let reg = self.transfer(
            Transfer { arm: Arm::Vld1, elements: Elements::default(), given: None, loaded },
            &mut base,
            false,
        );
        self.touches(load);
        reg.expect("what is loaded")
    }

    pub(super) fn store_bytes(&mut self, store: Value) -> Option<Reg> {
        let [pointer, value] = self.body.args(store);
        let reg = self.reg(value);
        if self.goes_by_halves(store) {
            self.access_half(store, Some(reg.low()), 0);
            return self.access_half(store, Some(reg.high()), 8);
        }
        let mut base = self.reg(pointer);
        self.transfer(
            Transfer { arm: Arm::Vst1, elements: Elements::default(), given: Some(reg), loaded: None },
            &mut base,
            false,
        );
        self.touches(store);
        None
    }

    /// Whether an access of a scalar can be one of a lane of so many bits, at no more cost for its address.
    fn suits_lane(&self, access: Value, bits: u32) -> bool {
        let (body, pointer) = (self.body, self.body.operand(access, 0));
        let is_aligned = 8 * body.access(access).align() >= bits.into() || !self.subtarget.has(STRICT_ALIGN);
        let has_register = body.op(pointer) != Op::PtrAdd || self.is_requested(pointer);
        8 * self.module.store_size(body.accessed_type(access)) == bits.into()
            && body.access(access).is_plain()
            && is_aligned
            && has_register
    }

    /// Loads straight into a lane, or into all lanes, what would go there through a core register.
    pub(super) fn lane_from_memory(&mut self, value: Value) -> Option<Reg> {
        let (body, ty) = (self.body, self.body.ty(value));
        let at = |index: usize| body.operand(value, index);
        let (arm, scalar, kept, lane) =
            match (body.op(value), Operation::of(body, value).map(|each| each.arm)) {
                (_, Some(Arm::VdupByte | Arm::VdupHalf | Arm::VdupWord)) => (Arm::Vld1All, at(0), None, 0),
                (Op::BuildVector, _)
                    if ty.lanes() == 2 && ty.element() == Type::I32 && body.is_undefined(at(1)) =>
                {
                    (Arm::Vld1All, at(0), None, 0)
                }
                (Op::InsertElement, _) | (_, Some(Arm::SetLane)) if ty.element().is_int() => {
                    (Arm::Vld1Lane, at(1), Some(at(0)), self.constant(at(2))?)
                }
                _ => return None,
            };
        if body.op(scalar) != Op::Load || !self.can_fold_load(scalar) || !self.suits_lane(scalar, ty.bits()) {
            return None;
        }
        let (given, mut base) = (kept.map(|each| self.reg(each)), self.reg(body.operand(scalar, 0)));
        let elements = Elements { lane: lane as u8, ..Elements::of_bits(ty.bits()) };
        let reg = self.transfer(
            Transfer { arm, elements, given, loaded: Some(class_of_type(ty)) },
            &mut base,
            false,
        );
        self.touches(scalar);
        reg
    }

    pub(super) fn store_lane(&mut self, store: Value) -> Option<()> {
        let (body, [pointer, value]) = (self.body, self.body.args(store));
        let is_lane = body.op(value) == Op::ExtractElement && body.ty(value) == Type::I32
            || Operation::of(body, value).is_some_and(|each| each.arm == Arm::GetLane);
        let [vector, lane] = (is_lane && self.is_foldable(value)).then(|| body.args(value))?;
        let elements =
            Elements { lane: self.constant(lane)? as u8, ..Elements::of_bits(body.ty(vector).bits()) };
        self.suits_lane(store, elements.bits()).then_some(())?;
        let (given, mut base) = (Some(self.reg(vector)), self.reg(pointer));
        self.transfer(Transfer { arm: Arm::Vst1Lane, elements, given, loaded: None }, &mut base, false);
        self.touches(store);
        Some(())
    }

    /// The types of the vectors that an operation loads, or of those that it stores.
    fn member_types(&self, value: Value, given: &[Value]) -> Vec<Type> {
        match self.body.ty(value) {
            Type::VOID => given.iter().map(|&each| self.body.ty(each)).collect(),
            ty => self.module.types.as_struct(ty).map_or(vec![ty], |each| each.fields.to_vec()),
        }
    }

    /// An intrinsic's arguments are a pointer, any vectors, perhaps a lane, and an alignment, which only promises.
    pub(super) fn select_access(&mut self, call: Value, action: Action, arguments: &[Value]) -> Option<()> {
        let (&pointer, rest) = arguments.split_first()?;
        (self.body.ty(pointer) == Type::I32 || self.body.ty(pointer).is_ptr()).then_some(())?;
        let (given, numbers) =
            rest.split_at(rest.iter().take_while(|&&each| self.body.ty(each).is_vector()).count());
        let types = self.member_types(call, given);
        let is_alike = |ty: Type| ty == types[0] && ty.is_vector() && self.context.lowering.is_legal(ty);
        let takes_lane = matches!(action, Action::Structures(Spread::OneLane));
        let expected = if takes_lane || self.body.ty(call).is_void() { types.len() } else { 0 };
        (matches!(types.len(), 1..=4)
            && types.iter().copied().chain(given.iter().map(|&each| self.body.ty(each))).all(is_alike)
            && given.len() == expected)
            .then_some(())?;
        let lane = if takes_lane {
            self.constant(*numbers.first()?).filter(|&lane| lane < types[0].lanes())?
        } else {
            0
        };
        match action {
            Action::Structures(spread) if types[0].bits() < 64 => {
                self.access_structures(call, spread, pointer, given, lane)
            }
            Action::Structures(Spread::Whole | Spread::AllLanes) if types[0].lanes() == 1 => {
                self.access_in_turn(call, pointer, given)
            }
            Action::InTurn => self.access_in_turn(call, pointer, given),
            _ => return None,
        }
        Some(())
    }

    fn access_in_turn(&mut self, call: Value, pointer: Value, given: &[Value]) {
        let types = self.member_types(call, given);
        let (class, regs): (_, Regs) =
            (class_of_type(types[0]), given.iter().map(|&each| self.reg(each)).collect());
        let (each, mut base, mut results) =
            (if class == QUAD { 2 } else { 4 }, self.reg(pointer), Regs::new());
        for start in (0..types.len()).step_by(each) {
            let count = each.min(types.len() - start);
            let given = regs.get(start..start + count).map(|parts| self.run_of(parts));
            let loaded = given.is_none().then(|| run_class((8 / each * count) as u8));
            let arm = if given.is_some() { Arm::Vst1 } else { Arm::Vld1 };
            let run = self.transfer(
                Transfer { arm, elements: Elements::default(), given, loaded },
                &mut base,
                start + count < types.len(),
            );
            results.extend(run.into_iter().flat_map(|run| self.split(run, class)));
        }
        self.define_parts(call, &results);
    }

    /// With `q` registers, the low halves and the high ones take an instruction each, unless there are only two.
    pub(super) fn access_structures(
        &mut self,
        value: Value,
        spread: Spread,
        pointer: Value,
        given: &[Value],
        lane: u32,
    ) {
        let (types, loads) = (self.member_types(value, given), !self.body.ty(value).is_void());
        let (class, count, each) = (class_of_type(types[0]), types.len(), 64 / types[0].bits());
        let rows = match (spread, loads) {
            (Spread::Whole, true) => families::LOAD_STRUCTURES,
            (Spread::OneLane, true) => families::LOAD_ONE_LANE,
            (Spread::AllLanes, _) => families::LOAD_ALL_LANES,
            (Spread::Whole, false) => families::STORE_STRUCTURES,
            (Spread::OneLane, false) => families::STORE_ONE_LANE,
        };
        let halves: &[bool] = match spread {
            _ if class == DOUBLE || spread == Spread::Whole && count == 2 => &[false],
            Spread::OneLane if lane < each => &[false],
            Spread::OneLane => &[true],
            _ => &[false, true],
        };
        let is_spaced = class == QUAD && (spread != Spread::Whole || count > 2);
        let parts: Regs = given.iter().map(|&each| self.reg(each)).collect();
        let (mut run, mut base) = ((!parts.is_empty()).then(|| self.run_of(&parts)), self.reg(pointer));
        let loaded = loads.then(|| run_class(count as u8 * if class == QUAD { 4 } else { 2 }));
        for (index, &is_odd) in halves.iter().enumerate() {
            let elements = Elements {
                is_spaced,
                is_odd,
                lane: (lane % each) as u8,
                ..Elements::of_bits(types[0].bits())
            };
            let steps = spread == Spread::Whole && index + 1 < halves.len();
            run = self
                .transfer(Transfer { arm: rows[count - 1], elements, given: run, loaded }, &mut base, steps)
                .or(run);
        }
        if let Some(run) = run.filter(|_| loads) {
            let members = self.split(run, class);
            self.define_parts(value, &members);
        }
    }
}
