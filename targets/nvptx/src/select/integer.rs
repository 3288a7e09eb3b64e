//! Operations on integers, predicates and pointers.

use xllc_backend::analysis::KnownBits;
use xllc_backend::machine::{Constraint, Operand, Reg};
use xllc_ir::{Body, Flags, IntPredicate, Module, Op, Result, Type, Value, mask};
use xllc_isel::select::Selector;

use super::PtxSelector;
use crate::instructions::{Keyword, Modifiers, PtxType, Row};
use crate::legalize::{ADD_WIDE, IS_LOCAL, PERMUTE, SUB_WIDE, WIDE_ATOMICS};
use crate::registers::{B16, B32, B64, PREDICATE, class_of_type};

#[derive(Clone, Copy)]
enum Factor {
    Value(Value),
    Number(i64),
}

#[derive(Clone, Copy)]
struct Product {
    factors: [Factor; 2],
    modifiers: Modifiers,
}

fn may_be_least(module: &Module, body: &Body, value: Value) -> bool {
    let (known, bits) = (KnownBits::of(module, body, value), body.ty(value).bits());
    known.sign_copies == 0 && known.leading_zeros(bits) == 0 && known.ones & mask(bits - 1) == 0
}

impl PtxSelector<'_, '_> {
    fn bits_of(&self, value: Value) -> u32 {
        self.numeric(self.body.ty(value)).bits()
    }

    fn factor(&mut self, factor: Factor) -> Operand {
        match factor {
            Factor::Value(value) => self.operand(value),
            Factor::Number(number) => number.into(),
        }
    }

    /// A 64-bit factor as the word that it extends.
    fn narrowed(&self, factor: Factor, signed: bool) -> Option<Factor> {
        let value = match factor {
            Factor::Value(value) => value,
            Factor::Number(number) => {
                let fits = if signed { i32::try_from(number).is_ok() } else { u32::try_from(number).is_ok() };
                return fits.then_some(factor);
            }
        };
        let extends = match self.body.op(value) {
            Op::SExt => signed,
            Op::ZExt => !signed || self.body.flags(value).contains(Flags::NNEG),
            _ => false,
        };
        extends
            .then(|| self.body.operand(value, 0))
            .filter(|&word| self.body.ty(word) == Type::I32)
            .map(Factor::Value)
    }

    /// A multiplication, or a shift that one widening multiplication does.
    fn as_product(&self, value: Value) -> Option<Product> {
        let (body, op) = (self.body, self.body.op(value));
        let [left, right] = matches!(op, Op::Mul | Op::Shl).then(|| body.args(value))?;
        let second = match (op, body.as_signed(right)) {
            (Op::Mul, number) => number.map_or(Factor::Value(right), Factor::Number),
            (_, Some(shift @ 0..32)) => Factor::Number(1 << shift),
            _ => return None,
        };
        let (factors, bits) = ([Factor::Value(left), second], self.bits_of(value));
        let wide = |signed: bool| {
            let factors = [self.narrowed(factors[0], signed)?, self.narrowed(factors[1], signed)?];
            Some(Product { factors, modifiers: Keyword::Wide | PtxType::integer(32, signed) })
        };
        let low = || {
            (op == Op::Mul)
                .then(|| Product { factors, modifiers: Keyword::Low | PtxType::integer(bits, true) })
        };
        if bits == 64 { wide(false).or_else(|| wide(true)).or_else(low) } else { low() }
    }

    fn select_sum(&mut self, sum: Value) -> Reg {
        let [left, right] = self.body.args(sum);
        for (term, other) in [(right, left), (left, right)] {
            // Of `mad.wide` by a power of two `ptxas` makes two instructions, and of the pair just one.
            let is_plain = |product: &Product| Keyword::of(product.modifiers) == Keyword::Low;
            if let Some(product) =
                self.is_foldable(term).then(|| self.as_product(term)).flatten().filter(is_plain)
            {
                let [first, second] = product.factors.map(|each| self.factor(each));
                let addend = self.operand(other);
                return self.make(Row::Mad, product.modifiers, self.class_of(sum), &[first, second, addend]);
            }
        }
        self.plain::<2>(Row::Add, PtxType::integer(self.bits_of(sum), true), sum)
    }

    /// `ptxas` does not wrap a negation of 16 bits, nor a difference whose first operand it finds to be zero. It does
    /// wrap a product.
    fn select_difference(&mut self, difference: Value) -> Reg {
        let (bits, class) = (self.bits_of(difference), self.class_of(difference));
        let may_overflow = bits == 16 && !self.body.flags(difference).contains(Flags::NSW);
        let (ty, [left, right]) = (PtxType::integer(bits, true), self.operands(difference));
        match left.imm() {
            None | Some(0) if may_overflow => {
                self.make(Row::Mad, Keyword::Low | ty, class, &[right, (-1).into(), left])
            }
            Some(0) => self.make(Row::Neg, ty, class, &[right]),
            _ => self.make(Row::Sub, ty, class, &[left, right]),
        }
    }

    /// `ptxas` takes the result of `abs` to be non-negative, which that of the least integer is not.
    fn select_magnitude(&mut self, magnitude: Value) -> Reg {
        let (body, [source, least_is_poison]) = (self.body, self.body.args(magnitude));
        let (ty, class) = (PtxType::integer(self.bits_of(source), true), self.class_of(source));
        let operand = self.operand(source);
        if body.as_bits(least_is_poison) == Some(1) || !may_be_least(self.module, body, source) {
            return self.make(Row::Abs, ty, class, &[operand]);
        }
        let negated = self.make(Row::Mul, Keyword::Low | ty, class, &[operand, (-1).into()]);
        self.make(Row::Max, ty, class, &[operand, negated.into()])
    }

    pub(super) fn convert_integer(&mut self, reg: Reg, from: u32, to: u32, signed: bool) -> Reg {
        let modifiers = PtxType::integer(to, signed) | Modifiers::source(PtxType::integer(from, signed));
        self.make(Row::Convert, modifiers, class_of_type(Type::int(to)), &[reg.into()])
    }

    /// A shift's count, which is always a word. One that does not fit gives poison anyway.
    fn shift_count(&mut self, count: Value) -> Operand {
        let body = self.body;
        match (body.op(count), self.bits_of(count)) {
            (Op::Const, _) => (body.as_bits(count).unwrap_or(0).min(255) as i64).into(),
            (_, 32) => self.reg(count).into(),
            (Op::ZExt | Op::SExt, 64) if body.ty(body.operand(count, 0)) == Type::I32 => {
                self.reg(body.operand(count, 0)).into()
            }
            (_, bits) => {
                let reg = self.reg(count);
                self.convert_integer(reg, bits, 32, false).into()
            }
        }
    }

    fn select_shift(&mut self, row: Row, ty: PtxType, shift: Value) -> Reg {
        let [value, count] = self.body.args(shift);
        let operands = [self.operand(value), self.shift_count(count)];
        self.make(row, ty, self.class_of(shift), &operands)
    }

    /// A field of a word that a shift and a mask, or two shifts, take out.
    fn select_field(&mut self, value: Value) -> Option<Reg> {
        let (body, op) = (self.body, self.body.op(value));
        let [inner, outer] = body.args(value);
        let outer = body.as_bits(outer).filter(|_| body.ty(value) == Type::I32)?;
        let [word, shift] = self.fold(inner, if op == Op::And { Op::LShr } else { Op::Shl })?;
        let shift = body.as_bits(shift)?;
        let (start, width) = match op {
            Op::And => (shift, u64::from(outer.trailing_ones())),
            _ => (outer.checked_sub(shift)?, 32u64.checked_sub(outer)?),
        };
        // Any other field takes `ptxas` two instructions either way.
        let is_cheap = start == 0 || matches!(width, 8 | 16) && start % 8 == 0;
        if !is_cheap || width == 0 || start + width > 32 || op == Op::And && outer >> width != 0 {
            return None;
        }
        let operands = [self.reg(word).into(), (start as i64).into(), (width as i64).into()];
        Some(self.make(Row::Extract, PtxType::integer(32, op == Op::AShr), B32, &operands))
    }

    fn select_compare(&mut self, compare: Value) -> Reg {
        use IntPredicate::*;
        let predicate = self.body.int_predicate(compare);
        let keyword = match predicate.unsigned() {
            Eq => Keyword::Eq,
            Ne => Keyword::Ne,
            Ugt => Keyword::Gt,
            Uge => Keyword::Ge,
            Ult => Keyword::Lt,
            _ => Keyword::Le,
        };
        let bits = self.bits_of(self.body.operand(compare, 0));
        let ty = if predicate.is_equality() {
            PtxType::bits(bits)
        } else {
            PtxType::integer(bits, predicate.is_signed())
        };
        self.plain::<2>(Row::Compare, keyword | ty, compare)
    }

    /// Truncates or extends a register of `from` bits.
    pub(super) fn resize(&mut self, reg: Reg, from: u32, to: u32, signed: bool) -> Reg {
        match (from, to) {
            _ if from == to => reg,
            (1, _) => {
                let operands = [Operand::Imm(if signed { -1 } else { 1 }), 0.into(), reg.into()];
                self.make(Row::Select, PtxType::bits(to), class_of_type(Type::int(to)), &operands)
            }
            (_, 1) => {
                let bit = self.make(
                    Row::And,
                    PtxType::bits(from),
                    class_of_type(Type::int(from)),
                    &[reg.into(), 1.into()],
                );
                self.is_nonzero(bit, from)
            }
            _ => self.convert_integer(reg, from, to, signed),
        }
    }

    fn is_nonzero(&mut self, reg: Reg, bits: u32) -> Reg {
        self.make(Row::Compare, Keyword::Ne | PtxType::bits(bits), PREDICATE, &[reg.into(), 0.into()])
    }

    fn select_resize(&mut self, cast: Value) -> Reg {
        let source = self.body.operand(cast, 0);
        let (reg, from, to) = (self.reg(source), self.bits_of(source), self.bits_of(cast));
        if to == 1 && self.body.flags(cast).intersects(Flags::NUW | Flags::NSW) {
            return self.is_nonzero(reg, from);
        }
        self.resize(reg, from, to, self.body.op(cast) == Op::SExt)
    }

    fn select_sign_extension(&mut self, extension: Value) -> Option<Reg> {
        let [value, width] = self.body.args(extension);
        let (width, bits, class) =
            (self.body.as_bits(width)? as u32, self.bits_of(value), self.class_of(value));
        let (reg, signed) = (self.reg(value), PtxType::integer(bits, true));
        Some(match width {
            8 | 16 | 32 => self.convert_integer(reg, width, bits, true),
            _ if class == B16 => {
                let spare = Operand::Imm((bits - width).into());
                let raised = self.make(Row::Shl, PtxType::B16, class, &[reg.into(), spare]);
                self.make(Row::Shr, signed, class, &[raised.into(), spare])
            }
            _ => self.make(Row::Extract, signed, class, &[reg.into(), 0.into(), i64::from(width).into()]),
        })
    }

    fn select_count(&mut self, op: Op, count: Value) -> Reg {
        let (bits, class) = (self.bits_of(count), self.class_of(count));
        let [mut reg] = self.operand_regs(count);
        if op == Op::Cttz {
            reg = self.make(Row::Reverse, PtxType::bits(bits), class, &[reg.into()]);
        }
        let word = self.make(
            if op == Op::Ctpop { Row::Popcount } else { Row::LeadingZeros },
            PtxType::bits(bits),
            B32,
            &[reg.into()],
        );
        self.resize(word, 32, bits, false)
    }

    pub(super) fn select_integer(&mut self, value: Value) -> Option<Reg> {
        let (body, op, bits) = (self.body, self.body.op(value), self.bits_of(value));
        let (class, untyped) = (self.class_of(value), PtxType::bits(bits));
        let typed = |signed: bool| PtxType::integer(bits, signed);
        if let Some(field) = matches!(op, Op::And | Op::AShr).then(|| self.select_field(value)).flatten() {
            return Some(field);
        }
        Some(match op {
            Op::Add | Op::PtrAdd => self.select_sum(value),
            Op::Sub => self.select_difference(value),
            Op::Mul | Op::Shl => match self.as_product(value) {
                Some(product) => {
                    let factors = product.factors.map(|each| self.factor(each));
                    self.make(Row::Mul, product.modifiers, class, &factors)
                }
                None => self.select_shift(Row::Shl, untyped, value),
            },
            Op::LShr | Op::AShr => self.select_shift(Row::Shr, typed(op == Op::AShr), value),
            Op::MulHiU | Op::MulHiS => {
                self.plain::<2>(Row::Mul, Keyword::High | typed(op == Op::MulHiS), value)
            }
            Op::UDiv | Op::SDiv => self.plain::<2>(Row::Div, typed(op == Op::SDiv), value),
            Op::URem | Op::SRem => self.plain::<2>(Row::Rem, typed(op == Op::SRem), value),
            Op::UMin | Op::SMin => self.plain::<2>(Row::Min, typed(op == Op::SMin), value),
            Op::UMax | Op::SMax => self.plain::<2>(Row::Max, typed(op == Op::SMax), value),
            Op::Abs => self.select_magnitude(value),
            Op::And => self.plain::<2>(Row::And, untyped, value),
            Op::Or => self.plain::<2>(Row::Or, untyped, value),
            Op::Xor if body.as_bits(body.operand(value, 1)) == Some(mask(bits)) => {
                self.plain::<1>(Row::Not, untyped, value)
            }
            Op::Xor => self.plain::<2>(Row::Xor, untyped, value),
            Op::Fshl | Op::Fshr => {
                let [high, low, count] = self.operands(value);
                self.make(
                    if op == Op::Fshl { Row::FunnelLeft } else { Row::FunnelRight },
                    untyped,
                    class,
                    &[low, high, count],
                )
            }
            Op::Ctpop | Op::Ctlz | Op::Cttz => self.select_count(op, value),
            Op::BitReverse => self.plain::<1>(Row::Reverse, untyped, value),
            Op::ICmp => self.select_compare(value),
            Op::Trunc | Op::ZExt | Op::SExt => self.select_resize(value),
            Op::SExtInReg => self.select_sign_extension(value)?,
            Op::Pair => {
                let halves = self.operand_regs(value);
                self.pack(class, halves)
            }
            _ => return None,
        })
    }

    pub(super) fn select_custom(&mut self, value: Value) -> Result<Option<Reg>> {
        let id = self.body.as_custom(value).expect("a custom operation").id;
        if id == PERMUTE.id {
            return Ok(Some(self.plain::<3>(Row::Permute, PtxType::B32, value)));
        } else if id == IS_LOCAL.id {
            let [pointer] = self.operand_regs(value);
            return Ok(Some(self.make(Row::IsLocal, Modifiers::NONE, PREDICATE, &[pointer.into()])));
        } else if let Some(&(op, _)) = WIDE_ATOMICS.iter().find(|(_, wide)| wide.id == id) {
            return self.select_wide_atomic(value, op).map(|()| None);
        } else if id != ADD_WIDE.id && id != SUB_WIDE.id {
            return self.address_in_register(value).map(Some).ok_or_else(|| self.unsupported());
        }
        let words = [(); 2].map(|()| self.machine.new_reg(B64));
        // The low word is written before the high ones are read.
        let mut operands = words.map(|each| Operand::Def(each, Constraint::Early)).to_vec();
        for part in self.body.args::<2>(value).map(|each| self.parts_of(each)).into_iter().flatten() {
            operands.push(self.operand(part));
        }
        self.perform(if id == ADD_WIDE.id { Row::AddWide } else { Row::SubWide }, PtxType::S64, &operands);
        self.define_parts(value, &words);
        Ok(None)
    }
}
