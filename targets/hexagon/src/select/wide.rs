//! 64-bit integers, in register pairs.

use xllc_backend::machine::Reg;
use xllc_backend::operands;
use xllc_ir::{Op, Type, Value};
use xllc_isel::select::Selector;

use super::HexagonSelector;
use crate::instructions::Hex;
use crate::instructions::families;
use crate::registers::PAIR;

impl HexagonSelector<'_> {
    pub(super) fn select_wide(&mut self, value: Value) -> Option<Reg> {
        let body = self.body;
        let (op, first) = (body.op(value), body.operands(value).next()?);
        let second = body.operands(value).nth(1).unwrap_or(first);
        let plain = match op {
            Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor => {
                return Some(self.wide_binary(op, first, second));
            }
            Op::Mul => return Some(self.wide_multiply(first, second)),
            Op::Shl | Op::LShr | Op::AShr => return Some(self.wide_shift(op, first, second)),
            Op::SMin => Hex::MinPair,
            Op::SMax => Hex::MaxPair,
            Op::UMin => Hex::MinUnsignedPair,
            Op::UMax => Hex::MaxUnsignedPair,
            Op::SAddSat => Hex::AddSatPair,
            _ => return self.wide_unary(value, first, second),
        };
        Some(self.on(plain, [first, second]))
    }

    fn wide_unary(&mut self, value: Value, first: Value, second: Value) -> Option<Reg> {
        let (body, op) = (self.body, self.body.op(value));
        let word = match op {
            Op::ZExt | Op::SExt if body.ty(first) == Type::I1 => self.extend_truth(first, op == Op::SExt),
            Op::ZExt | Op::SExt => self.reg(first),
            Op::Ctlz => self.on(Hex::LeadingZerosPair, [first]),
            Op::Cttz => self.on(Hex::TrailingZerosPair, [first]),
            Op::Ctpop => self.on(Hex::CountOnesPair, [first]),
            Op::Abs => return Some(self.on(Hex::AbsPair, [first])),
            Op::BitReverse => return Some(self.on(Hex::ReverseBitsPair, [first])),
            Op::Pair => {
                let halves = [first, second].map(|half| self.reg(half));
                return Some(self.collect(PAIR, &halves));
            }
            Op::Bswap => {
                let pair = self.reg(first);
                let halves = [pair.high(), pair.low()].map(|half| self.emit(Hex::SwapBytes, &[half.into()]));
                return Some(self.collect(PAIR, &halves));
            }
            Op::Fshl | Op::Fshr => {
                let amount = body.as_signed(body.operand(value, 2))?;
                return Some(self.on_with(
                    Hex::RotatePairImm,
                    [first],
                    &[if op == Op::Fshl { amount } else { amount.wrapping_neg() } & 63],
                ));
            }
            Op::SExtInReg => match body.as_signed(second)? {
                32 => self.low_word(first),
                bits => return Some(self.on_with(Hex::ExtractSignedPair, [first], &[bits, 0])),
            },
            _ => return None,
        };
        Some(if matches!(op, Op::SExt | Op::SExtInReg) {
            self.emit(Hex::SignExtendWord, &[word.into()])
        } else {
            self.zero_extend(word)
        })
    }

    pub(super) fn zero_extend(&mut self, word: Reg) -> Reg {
        let zero = self.word(0);
        self.collect(PAIR, &[word, zero])
    }

    /// The low 32 bits of an integer of either width.
    pub(super) fn low_word(&mut self, value: Value) -> Reg {
        let body = self.body;
        match body.op(value) {
            _ if body.ty(value) != Type::I64 => self.reg(value),
            Op::ZExt | Op::SExt | Op::Pair if body.ty(body.operand(value, 0)) == Type::I32 => {
                self.reg(body.operand(value, 0))
            }
            Op::Const => self.word(body.as_signed(value).unwrap_or(0)),
            _ => self.reg(value).low(),
        }
    }

    pub(super) fn truncate(&mut self, wide: Value) -> Reg {
        if let Some((source, least, most)) = self.clamped(wide)
            && (least, most) == (i32::MIN.into(), i32::MAX.into())
        {
            return self.on(Hex::SaturateWord, [source]);
        }
        let op = self.body.op(wide);
        match matches!(op, Op::LShr | Op::AShr).then(|| self.with_constant(wide, op)).flatten() {
            Some((product, 32))
                if let Some(([one, other], unsigned)) =
                    self.fold(product, Op::Mul).and_then(|factors| self.narrow_factors(factors)) =>
            {
                let [one, other] = [one, other].map(|each| self.low_word(each));
                self.emit(families::MULTIPLY_HIGH.of(unsigned), &operands![one, other])
            }
            Some((source, 32)) => self.reg(source).high(),
            Some((source, shift @ 33..64)) => {
                let high = self.reg(source).high();
                self.emit(
                    if op == Op::LShr { Hex::LsrImm } else { Hex::AsrImm },
                    &operands![high, shift - 32],
                )
            }
            _ => self.low_word(wide),
        }
    }

    /// The factors, if their low words give the product; and whether they are unsigned.
    fn narrow_factors(&self, factors: [Value; 2]) -> Option<([Value; 2], bool)> {
        let known = factors.map(|each| self.known(each));
        let unsigned = known.iter().all(|each| each.leading_zeros(64) >= 32);
        let bare = |each: Value| match self.body.op(each) {
            Op::SExtInReg if self.with_constant(each, Op::SExtInReg).is_some_and(|(_, bits)| bits == 32) => {
                self.body.operand(each, 0)
            }
            Op::And if self.with_constant(each, Op::And).is_some_and(|(_, mask)| mask == 0xffff_ffff) => {
                self.body.operand(each, 0)
            }
            _ => each,
        };
        (unsigned || known.iter().all(|each| each.is_sign_extended(64, 32)))
            .then(|| (factors.map(bare), unsigned))
    }

    fn wide_multiply(&mut self, left: Value, right: Value) -> Reg {
        if let Some((factors, unsigned)) = self.narrow_factors([left, right]) {
            let [one, other] = factors.map(|each| self.low_word(each));
            return self.emit(families::MULTIPLY_WIDE.of(unsigned), &operands![one, other]);
        }
        let lows = [left, right].map(|each| self.low_word(each));
        let product = self.emit(Hex::MulWideUnsigned, &operands![lows[0], lows[1]]);
        let mut high = product.high();
        for (factor, low) in [(left, lows[1]), (right, lows[0])] {
            if self.known(factor).leading_zeros(64) < 32 {
                let upper = match self.body.as_signed(factor) {
                    Some(number) => self.word(number >> 32),
                    None => self.reg(factor).high(),
                };
                high = self.emit(Hex::MulAdd, &operands![high, upper, low]);
            }
        }
        self.collect(PAIR, &[product.low(), high])
    }

    fn accumulate_product(&mut self, sum: Value, term: Value, subtracts: bool) -> Option<Reg> {
        if let Some([narrow]) = self.fold(term, Op::SExt).filter(|_| !subtracts) {
            let [one, other] = self.fold(narrow, Op::Mul)?;
            return Some(
                self.on(Hex::MulAddHalvesWide, [sum, self.signed_half(one)?, self.signed_half(other)?]),
            );
        }
        let (factors, unsigned) = self.narrow_factors(self.fold(term, Op::Mul)?)?;
        let (sum, [one, other]) = (self.reg(sum), factors.map(|each| self.low_word(each)));
        Some(self.emit(
            if subtracts { families::MULTIPLY_SUB_WIDE } else { families::MULTIPLY_ADD_WIDE }.of(unsigned),
            &operands![sum, one, other],
        ))
    }

    fn wide_binary(&mut self, op: Op, left: Value, right: Value) -> Reg {
        let (how, plain) = match op {
            Op::Add => (&families::ADD_SHIFTED, Hex::AddPair),
            Op::Sub => (&families::SUB_SHIFTED, Hex::SubPair),
            Op::And => (&families::AND_SHIFTED, Hex::AndPair),
            Op::Or => (&families::OR_SHIFTED, Hex::OrPair),
            _ => (&families::XOR_SHIFTED, Hex::XorPair),
        };
        match (op, self.body.as_signed(left), self.body.as_signed(right)) {
            (Op::Sub, Some(0), _) => return self.on(Hex::NegatePair, [right]),
            (Op::Xor, _, Some(-1)) => return self.on(Hex::NotPair, [left]),
            (Op::And, _, Some(mask @ 1..)) if mask & mask.wrapping_add(1) == 0 => {
                return self.on_with(Hex::ExtractUnsignedPair, [left], &[mask.count_ones().into(), 0]);
            }
            _ => {}
        }
        let orders = [(left, right), (right, left)];
        for &(sum, term) in &orders[..if op == Op::Sub { 1 } else { 2 }] {
            let product = matches!(op, Op::Add | Op::Sub)
                .then(|| self.accumulate_product(sum, term, op == Op::Sub))
                .flatten();
            if let Some(reg) = product.or_else(|| self.accumulate_shift(how, sum, term)) {
                return reg;
            }
            match op {
                Op::And if let Some(inverse) = self.complemented(term) => {
                    return self.on(Hex::AndNotPair, [sum, inverse]);
                }
                Op::Xor
                    if let Some([one, other]) = self.fold(term, Op::Xor).filter(|_| self.is_spent(sum)) =>
                {
                    return self.on(Hex::XorXorPair, [sum, one, other]);
                }
                _ => {}
            }
        }
        self.on(plain, [left, right])
    }

    fn wide_shift(&mut self, op: Op, source: Value, amount: Value) -> Reg {
        let rows = families::SHIFT_PAIR.of(op);
        match self.body.as_signed(amount) {
            Some(32) if op == Op::Shl => {
                let halves = [self.word(0), self.low_word(source)];
                self.collect(PAIR, &halves)
            }
            Some(shift) => self.on_with(rows.on_number(), [source], &[shift & 63]),
            None => {
                let (source, amount) = (self.reg(source), self.low_word(amount));
                self.emit(rows.on_register(), &operands![source, amount])
            }
        }
    }
}
