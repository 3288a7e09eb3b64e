//! VFP arithmetic and conversions.

use xllc_backend::machine::{Class, Inst, Reg};
use xllc_ir::{Op, Value};
use xllc_isel::select::Selector;

use super::ArmSelector;
use crate::instructions::{Arm, encode_float, families};
use crate::processors::VFP3_D16;
use crate::registers::{DOUBLE, SINGLE};

impl ArmSelector<'_> {
    pub(super) fn float_constant(&mut self, bits: u64, class: Class) -> Reg {
        let number = if class == DOUBLE { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() };
        match encode_float(number).filter(|_| self.subtarget.has(VFP3_D16)) {
            Some(byte) => self.emit(families::VMOV_CONSTANT.of(class), &[i64::from(byte).into()]),
            None => self.emit(families::LITERAL.of(class), &[(bits as i64).into()]),
        }
    }

    /// An integer result stays in its VFP register, for the caller to move.
    pub(super) fn select_float(&mut self, value: Value) -> Option<Reg> {
        let (body, op) = (self.body, self.body.op(value));
        let (first, class) = (body.operand(value, 0), self.class_of(value));
        let inst = match op {
            Op::FAdd | Op::FSub => self.float_sum(value),
            Op::FMul | Op::FDiv => self.on(
                if op == Op::FMul { families::VMUL } else { families::VDIV }.of(class),
                body.args::<2>(value),
            ),
            Op::Fma => {
                self.accumulation([families::VFMA, families::VFMS], body.args(value), body.operand(value, 2))
            }
            Op::FNeg if let Some(factors) = self.fold::<2>(first, Op::FMul) => {
                self.on(families::VNMUL.of(class), factors)
            }
            Op::FNeg => self.on(families::VNEG.of(class), [first]),
            Op::FAbs => self.on(families::VABS.of(class), [first]),
            Op::Sqrt => self.on(families::VSQRT.of(class), [first]),
            Op::FpExt => self.on(Arm::Widen, [first]),
            Op::FpTrunc => self.on(Arm::Narrow, [first]),
            // These saturate, and turn a NaN into zero.
            Op::FpToSi | Op::FpToSiSat => self.on(families::TO_SIGNED.of(self.class_of(first)), [first]),
            Op::FpToUi | Op::FpToUiSat => self.on(families::TO_UNSIGNED.of(self.class_of(first)), [first]),
            Op::SiToFp | Op::UiToFp => {
                let word = self.reg(first);
                let rows = if op == Op::SiToFp { families::FROM_SIGNED } else { families::FROM_UNSIGNED };
                rows.of(class).on(&[self.in_class(word, SINGLE).into()])
            }
            _ => return None,
        };
        Some(self.put(inst))
    }

    /// `same` on the factors, or `opposite` if it can do without a negation of one.
    fn accumulation(
        &mut self,
        [same, opposite]: [families::ByPrecision; 2],
        [left, right]: [Value; 2],
        addend: Value,
    ) -> Inst {
        let (rows, left, right) = match [left, right].map(|each| self.body.matches(each, Op::FNeg)) {
            [Some([left]), _] => (opposite, left, right),
            [_, Some([right])] => (opposite, left, right),
            _ => (same, left, right),
        };
        self.on(rows.of(self.class_of(addend)), [left, right, addend])
    }

    /// `vmla` rounds its product, so it needs no leave to contract.
    fn float_sum(&mut self, value: Value) -> Inst {
        let (is_sum, [left, right], class) =
            (self.body.op(value) == Op::FAdd, self.body.args(value), self.class_of(value));
        // An addend that lives on would need a copy, which costs what the multiplication does.
        let product = |product: Value, addend: Value| {
            self.fold::<2>(product, Op::FMul).filter(|_| !self.is_requested(addend))
        };
        match (product(right, left), product(left, right), is_sum) {
            (Some(factors), _, true) => self.accumulation([families::VMLA, families::VMLS], factors, left),
            (Some(factors), _, false) => self.accumulation([families::VMLS, families::VMLA], factors, left),
            (_, Some(factors), true) => self.accumulation([families::VMLA, families::VMLS], factors, right),
            (_, Some([one, two]), false) => self.on(families::VNMLS.of(class), [one, two, right]),
            _ => self.on(if is_sum { families::VADD } else { families::VSUB }.of(class), [left, right]),
        }
    }
}
