//! ARM's own IR operations, most of which work on the two words of an `i64`.

use xllc_backend::machine::{Inst, Opcode, Reg};
use xllc_ir::{IntPredicate, Value};
use xllc_isel::select::Selector;

use super::ArmSelector;
use crate::instructions::{Arm, ArmInst, Condition, Spread, families};
use crate::legalize::Own;
use crate::registers::{DOUBLE, PAIR, QUAD, WORD};

impl ArmSelector<'_> {
    pub(super) fn select_own(&mut self, value: Value) -> Option<Reg> {
        let body = self.body;
        let Some(own) = Own::of(body, value) else { return self.select_neon_operation(value) };
        let inst = match own {
            Own::Low => return Some(self.select_low(body.operand(value, 0))),
            Own::LowHalf | Own::HighHalf => {
                let whole = self.reg(body.operand(value, 0));
                let half = if own == Own::LowHalf { whole.low() } else { whole.high() };
                return Some(self.emit_def(Opcode::COPY, DOUBLE, &[half.into()]));
            }
            Own::Join => {
                let halves = self.operand_regs::<2>(value);
                return Some(self.collect(QUAD, &halves));
            }
            Own::LoadInterleaved | Own::StoreInterleaved => {
                let operands: Vec<Value> = body.operands(value).collect();
                self.access_structures(value, Spread::Whole, operands[0], &operands[1..], 0);
                return None;
            }
            Own::Compare => return Some(self.select_truth(value)),
            Own::JoinDouble => self.on(Arm::CoreToDouble, body.args::<2>(value)),
            Own::ShiftLeft | Own::ShiftRight | Own::ShiftSigned | Own::Rotate => self.arithmetic(value)?,
            Own::AddHalves => self.on(Arm::Qadd16, body.args::<2>(value)),
            Own::SubHalves => self.on(Arm::Qsub16, body.args::<2>(value)),
            Own::LoadDouble => {
                let pointer = self.on(Arm::Ldrexd, body.args::<1>(value));
                let pair = self.put(pointer);
                self.emit_void(Arm::Clrex, &[]);
                let words = self.split(pair, WORD);
                self.define_parts(value, &words);
                return None;
            }
            Own::LoadPair => {
                let load = self.addressing(Arm::Ldrd.on(&[]), body.operand(value, 0));
                let pair = self.put(load);
                let words = self.split(pair, WORD);
                self.define_parts(value, &words);
                return None;
            }
            Own::StorePair => {
                let words = [1, 2].map(|index| self.reg(body.operand(value, index)));
                let pair = self.collect(PAIR, &words);
                let store = self.addressing(Arm::Strd.on(&[pair.into()]), body.operand(value, 0));
                self.push(store);
                return None;
            }
            own => {
                let [low, high] = self.both_words(own, value);
                self.give_low(value, low);
                return Some(high);
            }
        };
        Some(self.put(inst))
    }

    pub(super) fn give_low(&mut self, value: Value, low: Reg) {
        if let Some(wanted) = self.low_words.remove(&value) {
            self.push(Inst::copy(wanted, low));
        }
    }

    /// Without a user of the high word, the plain operation does.
    fn select_low(&mut self, high: Value) -> Reg {
        let body = self.body;
        let at = |index: usize| body.operand(high, index);
        let inst = match Own::of(body, high).filter(|_| body.use_count(high) == 1) {
            Some(Own::Add) => self.sum([at(0), at(2)]),
            Some(Own::Sub) => self.difference([at(0), at(2)]),
            Some(Own::MultiplyUnsigned | Own::MultiplySigned) => {
                self.product([at(0), at(1)], (body.operand_count(high) > 2).then(|| at(2)))
            }
            _ => {
                self.reg(high);
                let class = self.class_of(high);
                let fresh = self.machine.new_reg(class);
                return *self.low_words.entry(high).or_insert(fresh);
            }
        };
        self.put(inst)
    }

    fn both_words(&mut self, own: Own, value: Value) -> [Reg; 2] {
        let body = self.body;
        let is_signed = own == Own::MultiplySigned;
        let inst = match own {
            Own::Add | Own::Sub => {
                let [first, second] = self.carry_chain(own, body.args(value));
                return [self.put(first.setting_flags()), self.put(second)];
            }
            Own::SplitDouble => self.on(Arm::DoubleToCore, body.args::<1>(value)),
            _ if body.operand_count(value) == 2 => {
                self.on(families::LONG_MULTIPLY.of(is_signed), body.args::<2>(value))
            }
            _ => self.on(families::LONG_MULTIPLY_ADD.of(is_signed), body.args::<4>(value)),
        };
        self.emit_many(inst.opcode, &inst.operands)
    }

    /// The instructions for the low and the high words. A subtraction's carry is the same in either direction.
    fn carry_chain(
        &mut self,
        own: Own,
        [left_low, left_high, right_low, right_high]: [Value; 4],
    ) -> [Inst; 2] {
        let rows = if own == Own::Add {
            [[Arm::Add; 2], [Arm::Adc; 2]]
        } else {
            [[Arm::Sub, Arm::Rsb], [Arm::Sbc, Arm::Rsc]]
        };
        [self.binary(rows[0], left_low, right_low), self.binary(rows[1], left_high, right_high)]
    }

    pub(super) fn compare_wide(&mut self, compare: Value) -> Condition {
        let [left_low, left_high, right_low, right_high, predicate] = self.body.args(compare);
        let (first, second) =
            (self.on(Arm::Cmp, [left_low]), self.binary([Arm::Sbc, Arm::Rsc], left_high, right_high));
        let first = self.then_flexible(first, right_low);
        self.push(first);
        self.put(second.setting_flags());
        Condition::of(IntPredicate::ALL[self.constant(predicate).unwrap_or(0) as usize])
    }
}
