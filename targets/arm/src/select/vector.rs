//! NEON's arithmetic: a row on some values, and the patterns that do two or three operations in one.

use smallvec::SmallVec;
use xllc_backend::machine::{Constraint, Inst, Operand, Reg};
use xllc_ir::{Op, Result, Type, Value, mask};
use xllc_isel::select::{Regs, Selector};

use super::{ArmSelector, class_of_type};
use crate::encode::{Site, encode};
use crate::instructions::{Arm, ArmInst, Elements, Field, InstructionSet, Role};
use crate::neon::Operation;
use crate::neon::intrinsics::Action;
use crate::registers::{LOWEST_DOUBLE, S0, run_class};

/// What a field takes.
#[derive(Clone, Copy)]
pub enum Input {
    Value(Value),
    Reg(Reg),
    Number(i64),
}

/// An instruction that is yet to be emitted, on lanes of so many bits.
pub struct Step {
    pub operation: Operation,
    pub bits: u32,
    pub inputs: SmallVec<[Input; 4]>,
}

impl Step {
    pub fn new(operation: Operation, bits: u32, values: &[Value]) -> Self {
        Self { operation, bits, inputs: values.iter().copied().map(Input::Value).collect() }
    }

    pub fn and(mut self, input: Input) -> Self {
        self.inputs.push(input);
        self
    }

    /// Another row on the same inputs, after one that it updates.
    fn accumulating(mut self, arm: Arm, sum: Value) -> Self {
        self.inputs.insert(0, Input::Value(sum));
        Self { operation: self.operation.with(arm), ..self }
    }
}

/// Rows, each with those that add its result to a register and subtract it from one.
const ACCUMULATING: [(Arm, Arm, Option<Arm>); 11] = [
    (Arm::Vmul, Arm::Vmla, Some(Arm::Vmls)),
    (Arm::VmulLane, Arm::VmlaLane, Some(Arm::VmlsLane)),
    (Arm::VmulF, Arm::VmlaF, Some(Arm::VmlsF)),
    (Arm::VmulLaneF, Arm::VmlaLaneF, Some(Arm::VmlsLaneF)),
    (Arm::Vmull, Arm::Vmlal, Some(Arm::Vmlsl)),
    (Arm::VmullLane, Arm::VmlalLane, Some(Arm::VmlslLane)),
    (Arm::Vabd, Arm::Vaba, None),
    (Arm::Vabdl, Arm::Vabal, None),
    (Arm::Vshr, Arm::Vsra, None),
    (Arm::Vrshr, Arm::Vrsra, None),
    (Arm::Vpaddl, Arm::Vpadal, None),
];

/// Products, each with its form that takes one lane as the second factor.
const BY_LANE: [(Arm, Arm); 6] = [
    (Arm::Vmul, Arm::VmulLane),
    (Arm::VmulF, Arm::VmulLaneF),
    (Arm::Vmull, Arm::VmullLane),
    (Arm::Vqdmull, Arm::VqdmullLane),
    (Arm::Vqdmulh, Arm::VqdmulhLane),
    (Arm::Vqrdmulh, Arm::VqrdmulhLane),
];

impl ArmSelector<'_> {
    /// Emits a step that gives values of type `ty`. `None` if its inputs are too few or too many.
    pub(super) fn try_step(&mut self, step: Step, ty: Type) -> Option<Regs> {
        let Step { operation: Operation { arm, is_unsigned }, bits, inputs } = step;
        let mut elements = Elements { is_unsigned, ..Elements::of_bits(bits) };
        let (mut inst, mut inputs, mut results) = (arm.on(&[]), inputs.into_iter(), Regs::new());
        let mut kept = Regs::new();
        for &field in arm.row().fields.iter().filter(|field| !matches!(field, Field::Keyword(_))) {
            let operand = match (field, field.role()) {
                (Field::LeftShift | Field::RightShift | Field::WholeLane | Field::FirstLane, _)
                | (Field::LaneConstant | Field::FloatConstant, _) => {
                    self.input_number(inputs.next()?)?.into()
                }
                (_, Role::Write | Role::Update) => {
                    kept.extend(
                        (field.role() == Role::Update)
                            .then(|| inputs.next())
                            .flatten()
                            .and_then(|each| self.input_reg(each)),
                    );
                    results.push(self.machine.new_reg(class_of_type(ty)));
                    Operand::def(results[results.len() - 1])
                }
                (Field::Scalar, _) => {
                    let reg = self.input_reg(inputs.next()?)?;
                    // Lanes of 32 bits could lie higher, but a row has one class for all widths.
                    self.confined(reg, LOWEST_DOUBLE).into()
                }
                _ => self.input_reg(inputs.next()?)?.into(),
            };
            inst.operands.push(operand);
        }
        if arm
            .row()
            .fields
            .iter()
            .any(|field| matches!(field, Field::Scalar | Field::SpreadLane | Field::MovedLane(_)))
        {
            elements.lane = self.input_number(inputs.next()?)? as u8;
        }
        for (index, reg) in kept.into_iter().enumerate() {
            inst.operands[index] = Operand::Def(results[index], Constraint::Tied(inst.operands.len() as u16));
            inst.operands.push(reg.into());
        }
        inputs.next().is_none().then(|| self.push(inst.on_elements(elements)))?;
        Some(results)
    }

    pub(super) fn step(&mut self, step: Step, ty: Type) -> Reg {
        self.try_step(step, ty).expect("an input for each field")[0]
    }

    fn input_reg(&mut self, input: Input) -> Option<Reg> {
        match input {
            Input::Value(value) => Some(self.reg(value)),
            Input::Reg(reg) => Some(reg),
            Input::Number(_) => None,
        }
    }

    fn input_number(&self, input: Input) -> Option<i64> {
        match input {
            Input::Value(value) => self.body.as_signed(value),
            Input::Number(number) => Some(number),
            Input::Reg(_) => None,
        }
    }

    /// What a vector is a bit cast of, or else itself.
    pub(super) fn uncast(&self, value: Value) -> Value {
        let inner = self.body.matches(value, Op::Bitcast).filter(|&[inner]| self.body.ty(inner).is_vector());
        inner.map_or(value, |[inner]| self.uncast(inner))
    }

    /// What all the lanes of a constant hold.
    pub(super) fn splat_bits(&self, value: Value) -> Option<u64> {
        self.body.as_bits(value).or_else(|| self.body.as_composite(value)?.as_uniform_bits())
    }

    /// The narrow lanes that a value is the extension of, and whether with zeros.
    fn extended(&self, value: Value) -> Option<(Value, bool)> {
        let operation = Operation::of(self.body, value).filter(|each| each.arm == Arm::Vmovl)?;
        let is_near = self.body.defining_block(value) == Some(self.block);
        is_near.then(|| (self.body.operand(value, 0), operation.is_unsigned))
    }

    fn inverted(&self, value: Value) -> Option<Value> {
        let [inner, ones] = self.body.matches(self.uncast(value), Op::Xor)?;
        (self.splat_bits(ones) == Some(mask(self.body.ty(ones).bits()))).then_some(inner)
    }

    /// A step on the operands of an operation or a call, whose narrowest lanes it works on.
    fn step_on(&self, operation: Operation, value: Value, operands: &[Value]) -> Step {
        let types = operands.iter().chain([&value]).map(|&each| self.body.ty(each));
        let bits = types.filter(|ty| ty.is_vector()).map(Type::bits).min().unwrap_or(32);
        self.with_lane_factor(Step::new(operation, bits, operands))
    }

    /// Takes a factor that is a lane spread over a register from where it came.
    pub(super) fn with_lane_factor(&self, step: Step) -> Step {
        let by_lane = BY_LANE.iter().find(|each| each.0 == step.operation.arm && step.bits > 8);
        let (Some(&(_, arm)), &[Input::Value(left), Input::Value(right)]) = (by_lane, &step.inputs[..])
        else {
            return step;
        };
        let is_spread = |&(_, factor): &(Value, Value)| {
            Operation::of(self.body, factor) == Some(Arm::VdupLane.plain())
                && self.body.defining_block(factor) == Some(self.block)
        };
        let Some((whole, spread)) = [(left, right), (right, left)].into_iter().find(is_spread) else {
            return step;
        };
        let [source, lane] = self.body.args(spread);
        Step::new(step.operation.with(arm), step.bits, &[whole, source, lane])
    }

    /// The one instruction of a vector operation or an intrinsic. It emits nothing.
    pub(super) fn step_for(&self, value: Value) -> Option<Step> {
        let (body, op, ty) = (self.body, self.body.op(value), self.body.ty(value));
        if op == Op::Call {
            let crate::intrinsics::Action::Neon(action) = self.action_for(value).ok()? else { return None };
            return self.intrinsic_step(value, action);
        } else if !ty.is_vector() && op != Op::Custom || body.defining_block(value).is_none() {
            return None;
        } else if ty.element().is_float() && op != Op::Custom {
            return self.float_step(value);
        }
        let operands: SmallVec<[Value; 3]> = body.operands(value).collect();
        let plain = |arm: Arm, is_unsigned: bool| {
            Some(self.step_on(Operation { arm, is_unsigned }, value, &operands))
        };
        let unary = |arm: Arm| Some(Step::new(arm.plain(), ty.bits(), &operands[..1]));
        match op {
            Op::Custom => self
                .narrowing_or_widening(value)
                .or_else(|| Some(self.step_on(Operation::of(body, value)?, value, &operands))),
            Op::Add | Op::Sub => Some(self.vector_sum(value)),
            Op::Mul => self.long_form(Arm::Vmull, body.args(value)).or_else(|| plain(Arm::Vmul, false)),
            Op::And | Op::Or | Op::Xor => Some(self.vector_logic(value)),
            Op::Shl | Op::LShr | Op::AShr => self.shift_by_constant(value),
            Op::SAddSat | Op::UAddSat => plain(Arm::Vqadd, op == Op::UAddSat),
            Op::SSubSat | Op::USubSat => plain(Arm::Vqsub, op == Op::USubSat),
            Op::SMin | Op::UMin => plain(Arm::Vmin, op == Op::UMin),
            Op::SMax | Op::UMax => plain(Arm::Vmax, op == Op::UMax),
            Op::Abs => self
                .fold(operands[0], Op::Sub)
                .and_then(|both| self.long_form(Arm::Vabdl, both))
                .or_else(|| unary(Arm::Vabs)),
            Op::Ctlz => unary(Arm::Vclz),
            Op::Ctpop => unary(Arm::Vcnt),
            Op::FpToSi | Op::FpToSiSat => unary(Arm::ToSignedLanes),
            Op::FpToUi | Op::FpToUiSat => unary(Arm::ToUnsignedLanes),
            _ => None,
        }
    }

    /// The step of an operand that only its user needs, if it is one of some rows.
    pub(super) fn folded_step(&self, value: Value, is_wanted: impl Fn(Arm) -> bool) -> Option<Step> {
        // Chains of sums are not followed, which keeps this from going deep.
        let is_sum = matches!(self.body.op(value), Op::Add | Op::Sub | Op::FAdd | Op::FSub);
        (self.is_foldable(value) && !is_sum)
            .then(|| self.step_for(value))?
            .filter(|step| is_wanted(step.operation.arm))
    }

    fn long_form(&self, arm: Arm, [left, right]: [Value; 2]) -> Option<Step> {
        let ((left, is_unsigned), (right, other)) = self.extended(left).zip(self.extended(right))?;
        let step = Step::new(Operation { arm, is_unsigned }, self.body.ty(left).bits(), &[left, right]);
        (is_unsigned == other).then(|| self.with_lane_factor(step))
    }

    /// A sum or a difference that takes over the work of an operand.
    pub(super) fn accumulated(&self, [left, right]: [Value; 2], subtracts: bool) -> Option<Step> {
        let row = |arm: Arm| {
            ACCUMULATING
                .iter()
                .find(|each| each.0 == arm)
                .and_then(|each| if subtracts { each.2 } else { Some(each.1) })
        };
        [(left, right), (right, left)][..2 - usize::from(subtracts)].iter().find_map(|&(sum, term)| {
            let step = self.folded_step(term, |arm| row(arm).is_some())?;
            let arm = row(step.operation.arm)?;
            Some(step.accumulating(arm, sum))
        })
    }

    fn vector_sum(&self, value: Value) -> Step {
        let ([left, right], bits, subtracts) =
            (self.body.args(value), self.body.ty(value).bits(), self.body.op(value) == Op::Sub);
        let [plain, long, wide] =
            if subtracts { [Arm::Vsub, Arm::Vsubl, Arm::Vsubw] } else { [Arm::Vadd, Arm::Vaddl, Arm::Vaddw] };
        let half_long = |&(whole, other): &(Value, Value)| {
            let (narrow, is_unsigned) = self.extended(other)?;
            Some(Step::new(Operation { arm: wide, is_unsigned }, bits / 2, &[whole, narrow]))
        };
        if subtracts && bits < 64 && self.splat_bits(left) == Some(0) {
            return Step::new(Arm::Vneg.plain(), bits, &[right]);
        }
        self.accumulated([left, right], subtracts)
            .or_else(|| self.long_form(long, [left, right]))
            .or_else(|| {
                [(left, right), (right, left)][..2 - usize::from(subtracts)].iter().find_map(half_long)
            })
            .unwrap_or_else(|| Step::new(plain.plain(), bits, &[left, right]))
    }

    fn vector_logic(&self, value: Value) -> Step {
        let (op, [left, right]) = (self.body.op(value), self.body.args(value));
        let on = |arm: Arm, values: &[Value]| Step::new(arm.plain(), 8, values);
        let both_ways = |[one, other]: [Value; 2]| [[one, other], [other, one]];
        let choice = |[taken, other]: [Value; 2]| {
            let (taken, other) = self.fold(taken, Op::And).zip(self.fold(other, Op::And))?;
            let mut ways =
                both_ways(taken).into_iter().flat_map(|one| both_ways(other).map(|other| (one, other)));
            ways.find_map(|([set, choice], [clear, opposite])| {
                (self.uncast(self.inverted(opposite)?) == self.uncast(choice)).then_some(
                    match self.is_spent(choice) {
                        true => on(Arm::Vbsl, &[choice, set, clear]),
                        false => on(Arm::Vbit, &[clear, set, choice]),
                    },
                )
            })
        };
        let with_inverse = |arm: Arm| {
            both_ways([left, right])
                .into_iter()
                .find_map(|[kept, other]| Some(on(arm, &[kept, self.inverted(other)?])))
        };
        match op {
            Op::Xor => self
                .inverted(value)
                .map_or_else(|| on(Arm::Veor, &[left, right]), |inner| on(Arm::Vmvn, &[inner])),
            Op::And => with_inverse(Arm::Vbic).unwrap_or_else(|| on(Arm::Vand, &[left, right])),
            _ => both_ways([left, right])
                .into_iter()
                .find_map(choice)
                .or_else(|| with_inverse(Arm::Vorn))
                .unwrap_or_else(|| on(Arm::Vorr, &[left, right])),
        }
    }

    fn shift_by_constant(&self, value: Value) -> Option<Step> {
        let (op, [source, amount], bits) =
            (self.body.op(value), self.body.args(value), self.body.ty(value).bits());
        let amount = self.splat_bits(amount).filter(|amount| (1..bits.into()).contains(amount))? as u32;
        let step = match self.extended(source).filter(|_| op == Op::Shl && amount <= bits / 2) {
            Some((narrow, is_unsigned)) => Step::new(
                Operation { arm: if amount == bits / 2 { Arm::VshllWhole } else { Arm::Vshll }, is_unsigned },
                bits / 2,
                &[narrow],
            ),
            None => Step::new(
                Operation {
                    arm: if op == Op::Shl { Arm::Vshl } else { Arm::Vshr },
                    is_unsigned: op == Op::LShr,
                },
                bits,
                &[source],
            ),
        };
        Some(step.and(Input::Number(amount.into())))
    }

    /// A `vmovn` or a `vmovl` that does the work of its operand too.
    fn narrowing_or_widening(&self, value: Value) -> Option<Step> {
        let (operation, source, bits) =
            (Operation::of(self.body, value)?, self.body.operand(value, 0), self.body.ty(value).bits());
        if operation == Arm::Vmovl.unsigned() {
            let step = self.folded_step(source, |arm| arm == Arm::Vabd)?;
            return Some(Step { operation: step.operation.with(Arm::Vabdl), ..step });
        }
        let shift =
            (operation.arm == Arm::Vmovn).then(|| self.folded_step(source, |arm| arm == Arm::Vshr))??;
        let [Input::Value(shifted), Input::Number(amount)] = shift.inputs[..] else { return None };
        let sum = [(Op::Add, Arm::Vaddhn), (Op::Sub, Arm::Vsubhn)]
            .into_iter()
            .find_map(|(op, arm)| Some((arm, self.fold::<2>(shifted, op)?)));
        match sum.filter(|_| amount == bits.into()) {
            Some((arm, terms)) => Some(Step::new(arm.plain(), bits, &terms)),
            None => (amount <= bits.into()).then(|| Step { operation: Arm::Vshrn.plain(), bits, ..shift }),
        }
    }

    pub(super) fn select_vector(&mut self, value: Value) -> Option<Reg> {
        let (op, ty) = (self.body.op(value), self.body.ty(value));
        if op == Op::Select {
            return Some(self.choose_vector(value));
        } else if let Some(step) = self.step_for(value) {
            return Some(self.step(step, ty));
        } else if !matches!(op, Op::Shl | Op::LShr | Op::AShr) {
            return self.by_vfp(value);
        }
        let [source, amount] = self.body.args(value);
        let mut amount = self.reg(amount);
        // Only the low byte of each amount counts.
        if op != Op::Shl {
            amount = self.step(Step::new(Arm::Vneg.plain(), 8, &[]).and(Input::Reg(amount)), ty);
        }
        let shift = Operation { arm: Arm::VshlBy, is_unsigned: op != Op::AShr };
        Some(self.step(Step::new(shift, ty.bits(), &[source]).and(Input::Reg(amount)), ty))
    }

    pub(super) fn select_neon_operation(&mut self, value: Value) -> Option<Reg> {
        if let Some(reg) = self.lane_from_memory(value) {
            return Some(reg);
        }
        let step = self.step_for(value)?;
        let results = self.try_step(step, self.body.ty(value))?;
        if let [low, _] = results[..] {
            self.give_low(value, low);
        }
        results.last().copied()
    }

    fn intrinsic_step(&self, call: Value, action: Action) -> Option<Step> {
        let arguments: SmallVec<[Value; 3]> = self.body.arguments(call).collect();
        let is_float = self.body.ty(call).element().is_float();
        match action {
            Action::ByLane(_, arm) if is_float => Some(self.step_on(arm.plain(), call, &arguments)),
            Action::One(operation) | Action::ByLane(operation, _) => {
                Some(self.step_on(operation, call, &arguments))
            }
            Action::Shift { is_unsigned, rows: [any, left, right] } => {
                let (&amount, shifted) = arguments.split_last()?;
                let (bits, unused) =
                    (i64::from(self.body.ty(call).bits()), 64 - self.body.ty(amount).bits().clamp(1, 64));
                let by_constant = match self.splat_bits(amount).map(|bits| (bits as i64) << unused >> unused)
                {
                    Some(by @ 0..) if by < bits => left.zip(Some(by)),
                    Some(by @ ..0) if -bits <= by => right.zip(Some(-by)),
                    _ => None,
                };
                let on =
                    |arm: Arm, values: &[Value]| self.step_on(Operation { arm, is_unsigned }, call, values);
                by_constant
                    .map(|(arm, by)| on(arm, shifted).and(Input::Number(by)))
                    .or_else(|| Some(on(any?, &arguments)))
            }
            Action::Table(_) | Action::InTurn | Action::Structures(_) => None,
        }
    }

    pub(super) fn select_neon_intrinsic(&mut self, call: Value, action: Action) -> Result<Option<Reg>> {
        let (body, before) = (self.body, self.emitted().len());
        let arguments: Vec<Value> = body.arguments(call).collect();
        let is_held = |&value: &Value| self.context.lowering.is_legal(body.ty(value));
        let selected = match action {
            _ if !arguments.iter().all(is_held) || arguments.is_empty() => None,
            Action::InTurn | Action::Structures(_) => {
                self.select_access(call, action, &arguments).map(|()| None)
            }
            _ if !body.ty(call).is_vector() || !is_held(&call) => None,
            Action::Table(arm) => self.look_up(call, arm, &arguments).map(Some),
            _ => self
                .step_for(call)
                .and_then(|step| self.try_step(step, body.ty(call)))
                .map(|regs| regs.first().copied()),
        };
        let is_sound = self.emitted()[before..].iter().all(has_encoding);
        selected.filter(|_| is_sound).ok_or_else(|| {
            let name = body.intrinsic_name(self.module, call).unwrap_or_default();
            body.error(call, format!("`{name}` is not supported with these types and constants"))
        })
    }

    fn look_up(&mut self, call: Value, arm: Arm, arguments: &[Value]) -> Option<Reg> {
        let (&indices, rest) = arguments.split_last()?;
        let (kept, table) = rest.split_at_checked(usize::from(arm == Arm::Vtbx))?;
        let parts: Regs = table.iter().map(|&each| self.reg(each)).collect();
        (matches!(parts.len(), 1..=4) && parts.iter().all(|part| part.width() == 2)).then_some(())?;
        let run = self.run_of(&parts);
        let step = Step::new(arm.plain(), 8, kept).and(Input::Reg(run)).and(Input::Value(indices));
        Some(self.step(step, self.body.ty(call)))
    }

    /// Registers in a row.
    pub(super) fn run_of(&mut self, parts: &[Reg]) -> Reg {
        match *parts {
            [only] => only,
            _ => self.collect(run_class(parts.iter().map(|part| part.width()).sum()), parts),
        }
    }
}

/// Whether a NEON instruction will have an encoding once it has registers.
fn has_encoding(inst: &Inst) -> bool {
    let Some(row) = Arm::of(inst).map(Arm::row).filter(|row| row.is_neon()) else { return true };
    let mut placed = inst.clone();
    for (operand, &field) in placed.operands.iter_mut().zip(&row.fields) {
        let Some(width) = operand.reg().map(Reg::width) else { continue };
        let fits = match field {
            Field::Register { class, .. } => crate::registers::CLASSES[class.0 as usize].width == width,
            Field::Vector { .. } => matches!(width, 2 | 4),
            _ => true,
        };
        if !fits {
            return false;
        }
        *operand = Reg::physical(if width == 1 { 0 } else { S0 }, width).into();
    }
    encode(&placed, Site { set: InstructionSet::A32, misalignment: Some(0), distance: &|_| None }).is_some()
}
