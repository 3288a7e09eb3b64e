//! Floating point. Negations and absolute values become modifiers of the sources that they feed.

use smallvec::SmallVec;
use xllc_backend::machine::{Operand, Reg};
use xllc_ir::{Flags, Op, Type, Value};

use super::Gcn;
use super::operands::{ZERO, word};
use crate::attributes::FloatMode;
use crate::instructions::family::{self, ByWidth};
use crate::instructions::modifier::{ABSOLUTE, LOW_AGAIN, NEGATE, SELECT};
use crate::instructions::{Field, I, is_literal};
use crate::operations::Operation;
use crate::processors::{DIV_SCALE_BUG, FAST_FMA, MAD_F32, SCALAR_FLOAT};
use crate::registers::MODE;

/// `hwreg(HW_REG_MODE, 4, 2)`: whether `float` denormals pass.
const SINGLE_DENORMALS: i64 = 1 | 4 << 6 | 1 << 11;

/// A value, and whether to negate it.
type Term = (Value, bool);

/// A product and a sum in one: the long row, and the short ones that add to their result, that hold a factor as a literal,
/// and that hold the addend.
const MAD: [I; 4] = [I::v_mad_f32, I::v_mac_f32, I::v_madmk_f32, I::v_madak_f32];
const FMA: [I; 4] = [I::v_fma_f32, I::v_fmac_f32, I::v_fmamk_f32, I::v_fmaak_f32];

impl Gcn<'_> {
    /// A source and its modifiers, as the first source would have them.
    pub fn float_source(&mut self, (mut value, mut negates): Term) -> (Operand, u32) {
        let mut modifiers = 0;
        while matches!(self.body.op(value), Op::FNeg | Op::FAbs) {
            negates ^= self.body.op(value) == Op::FNeg && modifiers == 0;
            modifiers |= if self.body.op(value) == Op::FAbs { ABSOLUTE } else { 0 };
            value = self.body.operand(value, 0);
        }
        match (self.source(value), self.body.ty(value)) {
            (Operand::Imm(bits), Type::F32) if negates && modifiers == 0 => (word(bits ^ 1 << 31), 0),
            (Operand::Imm(bits), Type::F64) if negates && modifiers == 0 => ((bits ^ i64::MIN).into(), 0),
            (source, _) => (source, modifiers | if negates { NEGATE } else { 0 }),
        }
    }

    fn float_sources(&mut self, id: I, terms: &[Term]) -> (SmallVec<[Operand; 4]>, u32) {
        let (mut sources, mut modifiers) = (SmallVec::new(), 0);
        for (index, (&term, &field)) in terms.iter().zip(id.row().sources()).enumerate() {
            let (source, own) = match field {
                Field::F32 | Field::F64 if id.row().result_count() == 1 => self.float_source(term),
                Field::F16 => (
                    self.constant(term.0)
                        .map_or_else(|| self.source(term.0), |bits| i64::from(bits as i16).into()),
                    0,
                ),
                _ => (self.source(term.0), 0),
            };
            sources.push(source);
            modifiers |= own << index;
        }
        (sources, modifiers)
    }

    pub fn float_op(&mut self, id: I, terms: &[Term], modifiers: u32) -> [Reg; 2] {
        let (sources, own) = self.float_sources(id, terms);
        self.valu_with(id, &sources, modifiers | own)
    }

    pub fn select_float(&mut self, value: Value) -> Option<Reg> {
        let (body, op, ty) = (self.body, self.body.op(value), self.body.ty(value));
        let first = body.operand(value, 0);
        let width = self.width_of(if ty.is_float() { value } else { first });
        if let Some(result) = self.on_scalar_unit(value).or_else(|| self.with_halves(value)) {
            return Some(result);
        }
        let rows = match op {
            Op::FNeg | Op::FAbs | Op::CopySign => return Some(self.select_sign(value)),
            Op::FAdd | Op::FSub => return Some(self.select_sum(value)),
            Op::FDiv => return Some(self.select_division(value)),
            Op::FMulAdd => {
                return Some(self.multiply_add_floats(
                    ty,
                    body.args::<3>(value).map(|each| (each, false)),
                    true,
                ));
            }
            Op::MinNum | Op::MaxNum if let Some(fused) = self.fuse_extreme(value) => return Some(fused),
            Op::UiToFp | Op::SiToFp if ty == Type::F32 && self.unsigned_bits(first) <= 8 => {
                return Some(self.convert_byte(first));
            }
            Op::FMul => family::FLOAT_PRODUCT,
            Op::Fma if ty == Type::F32 => {
                return Some(self.fused_singles(FMA, body.args::<3>(value).map(|each| (each, false))));
            }
            Op::Fma => family::FMA,
            Op::MinNum => ByWidth(I::v_min_f32, I::v_min_f64),
            Op::MaxNum => ByWidth(I::v_max_f32, I::v_max_f64),
            Op::FTrunc => ByWidth(I::v_trunc_f32, I::v_trunc_f64),
            Op::Ceil => ByWidth(I::v_ceil_f32, I::v_ceil_f64),
            Op::Rint => ByWidth(I::v_rndne_f32, I::v_rndne_f64),
            Op::Floor => ByWidth(I::v_floor_f32, I::v_floor_f64),
            Op::Ldexp => ByWidth(I::v_ldexp_f32, I::v_ldexp_f64),
            Op::SiToFp => ByWidth(I::v_cvt_f32_i32, I::v_cvt_f64_i32),
            Op::UiToFp => ByWidth(I::v_cvt_f32_u32, I::v_cvt_f64_u32),
            Op::FpToSi => ByWidth(I::v_cvt_i32_f32, I::v_cvt_i32_f64),
            Op::FpToUi => ByWidth(I::v_cvt_u32_f32, I::v_cvt_u32_f64),
            Op::FpExt | Op::FpTrunc => ByWidth(I::v_cvt_f32_f64, I::v_cvt_f64_f32),
            _ => return None,
        };
        let terms: SmallVec<[Term; 3]> = body.operands(value).map(|each| (each, false)).collect();
        Some(self.float_op(rows.of(width), &terms, 0)[0])
    }

    fn on_scalar_unit(&mut self, value: Value) -> Option<Reg> {
        let is_scalar =
            self.chip.has(SCALAR_FLOAT) && !self.runs_on_vector(value) && !self.banks.inherits_vector(value);
        let id = is_scalar
            .then(|| family::scalar_float(self.body.op(value)))?
            .filter(|_| self.width_of(self.body.operand(value, 0)) == 1)?;
        let mut sources: SmallVec<[Operand; 3]> =
            self.body.operands(value).map(|each| self.source(each)).collect();
        if id != I::s_fmac_f32 {
            return Some(self.salu(id, &sources));
        }
        self.limit_literals(id.row().sources(), &mut sources);
        sources[2] = self.in_scalar(sources[2], 1).into();
        Some(self.emit_tied(id, &sources, 2))
    }

    /// The word that holds a half, and the modifier that says which of its halves that is.
    pub fn half_source(&mut self, half: Value) -> (Operand, u32) {
        let half = self.parts_of(half)[0];
        let upper = self.shifted_right(half).filter(|each| each.1 == 16);
        let source = self.source(upper.map_or(half, |each| each.0));
        (
            if source.imm().is_some() { self.in_scalar(source, 1).into() } else { source },
            if upper.is_some() { SELECT } else { 0 },
        )
    }

    /// The half that a value extends, if nothing else needs the extension.
    fn extended_half(&self, value: Value) -> Option<Value> {
        let is_extension = Operation::of(self.body, value) == Some(Operation::Row(I::v_cvt_f32_f16));
        (is_extension && self.is_foldable(value) && I::v_fma_mix_f32.is_on(self.chip))
            .then(|| self.body.operand(value, 0))
    }

    /// `v_fma_mix_f32`. A factor that is missing is 1, and such an addend is -0.
    fn mixed(&mut self, terms: [Option<Term>; 3]) -> Option<Reg> {
        terms.iter().flatten().find_map(|term| self.extended_half(term.0))?;
        let (mut sources, mut modifiers) = ([ZERO; 3], 0);
        for (index, term) in terms.into_iter().enumerate() {
            let own;
            (sources[index], own) = match term {
                Some((value, negates)) if let Some(half) = self.extended_half(value) => {
                    let (source, select) = self.half_source(half);
                    (source, select | LOW_AGAIN | if negates { NEGATE } else { 0 })
                }
                Some(term) => self.float_source(term),
                None if index == 2 => (ZERO, NEGATE),
                None => (word(1f32.to_bits().into()), 0),
            };
            modifiers |= own << index;
            // An assembler would take a literal for a half.
            if is_literal(self.chip, sources[index], Field::F32) {
                sources[index] = self.in_scalar(sources[index], 1).into();
            }
        }
        Some(self.valu_with(I::v_fma_mix_f32, &sources, modifiers)[0])
    }

    fn with_halves(&mut self, value: Value) -> Option<Reg> {
        let term = |index: usize| Some((self.body.operand(value, index), false));
        let is_product = self.body.op(value) == Op::FMul && self.body.ty(value) == Type::F32;
        is_product.then(|| [term(0), term(1), None]).and_then(|terms| self.mixed(terms))
    }

    fn convert_byte(&mut self, byte: Value) -> Reg {
        let masked = self.body.matches(byte, Op::And).filter(|&[_, mask]| self.constant(mask) == Some(255));
        let inner = masked.map_or(byte, |[inner, _]| inner);
        let (inner, start) = self.shifted_right(inner).filter(|each| each.1 % 8 == 0).unwrap_or((inner, 0));
        let source = self.source(inner);
        self.valu(family::BYTE_TO_FLOAT[start as usize / 8], &[source])
    }

    /// These change only the sign bit, even of a NaN.
    fn select_sign(&mut self, value: Value) -> Reg {
        let (op, first, is_vector) =
            (self.body.op(value), self.body.operand(value, 0), self.runs_on_vector(value));
        let top_of = |this: &mut Self, each: Value| {
            if this.width_of(each) == 2 { this.half(each, 1) } else { this.source(each) }
        };
        let top = top_of(self, first);
        let top = match op {
            Op::FNeg => self.word_op(Op::Xor, is_vector, top, word(1 << 31)),
            Op::FAbs => self.word_op(Op::And, is_vector, top, word(0x7fff_ffff)),
            _ => {
                let sign = top_of(self, self.body.operand(value, 1));
                self.valu(I::v_bfi_b32, &[word(0x7fff_ffff), top, sign])
            }
        };
        if self.width_of(value) == 1 {
            return top;
        }
        let low = self.half(first, 0);
        self.tuple(&[low, top.into()], is_vector)
    }

    /// `v_mad_f32` rounds as a product and a sum do, but flushes denormals.
    fn has_mad(&self, ty: Type) -> bool {
        ty == Type::F32 && self.mode.flushes_singles() && self.chip.has(MAD_F32)
    }

    fn select_sum(&mut self, value: Value) -> Reg {
        let (body, ty) = (self.body, self.body.ty(value));
        let ([left, right], subtracts) = (body.args(value), body.op(value) == Op::FSub);
        let terms = [(left, false), (right, subtracts)];
        for (product, addend) in [(terms[0], terms[1]), (terms[1], terms[0])] {
            let Some([a, b]) = self.fold(product.0, Op::FMul) else { continue };
            let may_fuse = (body.flags(value) & body.flags(product.0)).contains(Flags::CONTRACT);
            if self.has_mad(ty) || may_fuse && (ty == Type::F64 || self.chip.has(FAST_FMA)) {
                return self.multiply_add_floats(ty, [(a, product.1), (b, false), addend], may_fuse);
            }
        }
        match ty {
            Type::F64 => self.float_op(I::v_add_f64, &terms, 0)[0],
            _ if let Some(mixed) = self.mixed([Some(terms[0]), None, Some(terms[1])]) => mixed,
            _ => self.float_op(
                if subtracts { I::v_sub_f32 } else { I::v_add_f32 },
                &[(left, false), (right, false)],
                0,
            )[0],
        }
    }

    fn fused_singles(
        &mut self,
        [long, accumulating, with_factor, with_addend]: [I; 4],
        terms: [Term; 3],
    ) -> Reg {
        if let Some(mixed) = (long == I::v_fma_f32).then(|| self.mixed(terms.map(Some))).flatten() {
            return mixed;
        }
        let (mut sources, modifiers) = self.float_sources(long, &terms);
        if !self.is_vector(sources[1]) {
            sources.swap(0, usize::from(modifiers == 0));
        }
        let is_long = |each: Operand| is_literal(self.chip, each, Field::F32);
        if modifiers == 0 && with_factor.is_on(self.chip) && is_long(sources[0]) && is_long(sources[2]) {
            sources[2] = self.in_vector(sources[2], 1).into();
        }
        let is_plain = |each: &Operand| {
            self.is_vector(*each) || each.imm().is_some() && !is_literal(self.chip, *each, Field::F32)
        };
        let is_only_literal = |&at: &usize| {
            modifiers == 0
                && with_factor.is_on(self.chip)
                && sources[at].imm().is_some()
                && sources[at + 1..].iter().all(is_plain)
        };
        match sources.iter().position(|each| !is_plain(each)).filter(is_only_literal) {
            Some(2) if self.is_vector(sources[1]) => return self.emit(with_addend, &sources),
            Some(at @ 0..2)
                if self.is_vector(sources[2]) && (long == I::v_mad_f32 || !self.is_spent(terms[2].0)) =>
            {
                return self.emit(with_factor, &[sources[1 - at], sources[at], sources[2]]);
            }
            _ => {}
        }
        let accumulates = modifiers == 0
            && accumulating.is_on(self.chip)
            && self.is_spent(terms[2].0)
            && sources[1..].iter().all(|&each| self.is_vector(each));
        if accumulates {
            self.emit_tied(accumulating, &sources, 2)
        } else {
            self.valu_with(long, &sources, modifiers)[0]
        }
    }

    fn multiply_add_floats(&mut self, ty: Type, terms: [Term; 3], may_fuse: bool) -> Reg {
        if self.has_mad(ty) {
            return self.fused_singles(MAD, terms);
        }
        if may_fuse && (ty == Type::F64 || self.chip.has(FAST_FMA)) {
            return if ty == Type::F32 {
                self.fused_singles(FMA, terms)
            } else {
                self.float_op(I::v_fma_f64, &terms, 0)[0]
            };
        }
        let product = self.float_op(I::v_mul_f32, &terms[..2], 0)[0];
        let (addend, modifiers) = self.float_source(terms[2]);
        self.valu_with(I::v_add_f32, &[addend, product.into()], modifiers)[0]
    }

    fn fuse_extreme(&mut self, value: Value) -> Option<Reg> {
        let (op, [left, right]) = (self.body.op(value), self.body.args(value));
        let is_plain = |&(inner, _): &(Value, Value)| self.body.ty(inner) == Type::F32 && left != right;
        let folded = |(inner, other): (Value, Value)| {
            Some((self.fold::<2>(inner, op).filter(|[a, b]| a != b)?, other))
        };
        let ([a, b], other) = [(left, right), (right, left)].into_iter().filter(is_plain).find_map(folded)?;
        let id = if op == Op::MinNum { I::v_min3_f32 } else { I::v_max3_f32 };
        Some(self.float_op(id, &[a, b, other].map(|each| (each, false)), 0)[0])
    }

    /// The correctly rounded quotient: scale, refine a reciprocal and the quotient, unscale, and mend the special cases.
    fn select_division(&mut self, value: Value) -> Reg {
        let (is_double, width) = (self.body.ty(value) == Type::F64, self.width_of(value));
        let [dividend, divisor] = self.body.args(value).map(|each| Operand::from(self.vector_reg(each)));
        let one = if is_double { 1f64.to_bits() as i64 } else { 1f32.to_bits().into() }.into();
        let below = self.valu(family::DIV_SCALE.of(width), &[divisor, divisor, dividend]).into();
        let [above, mut is_scaled] =
            self.valu_with(family::DIV_SCALE.of(width), &[dividend, divisor, dividend], 0);
        let mut inverse: Operand = self.valu(family::RECIPROCAL.of(width), &[below]).into();
        // The residuals may be denormal.
        let outer_mode = if is_double { None } else { self.let_denormals_pass() };
        let changes_mode = outer_mode.is_some();
        let fma = |this: &mut Self, sources: [Operand; 3], modifiers: u32| {
            let result = this.valu_with(family::FMA.of(width), &sources, modifiers)[0];
            this.last().operands.extend(changes_mode.then_some(MODE.into()));
            Operand::from(result)
        };
        for _ in 0..width {
            let error = fma(self, [below, inverse, one], NEGATE);
            inverse = fma(self, [error, inverse, inverse], 0);
        }
        let mut quotient = self.valu(family::FLOAT_PRODUCT.of(width), &[above.into(), inverse]).into();
        self.last().operands.extend(changes_mode.then_some(MODE.into()));
        let mut residual = fma(self, [below, quotient, above.into()], NEGATE);
        if !is_double {
            quotient = fma(self, [residual, inverse, quotient], 0);
            residual = fma(self, [below, quotient, above.into()], NEGATE);
        }
        outer_mode.into_iter().for_each(|field| self.set_single_denormals(field));
        if is_double && self.chip.has(DIV_SCALE_BUG) {
            // The flag should be set where just one of the two was scaled.
            let pairs = [[dividend, above.into()], [divisor, below]]
                .map(|pair| pair.map(|each| each.reg().map_or(each, |reg| reg.high().into())));
            let kept = pairs.map(|pair| self.compare_words(xllc_ir::IntPredicate::Eq, pair).into());
            is_scaled = self.salu(I::s_xor_b64, &kept);
        }
        let quotient =
            self.valu(family::DIV_FMAS.of(width), &[residual, inverse, quotient, is_scaled.into()]);
        self.valu(family::DIV_FIXUP.of(width), &[quotient.into(), divisor, dividend])
    }

    /// Returns the field to restore, unless they pass anyway.
    fn let_denormals_pass(&mut self) -> Option<Operand> {
        let outer = match self.mode {
            FloatMode { is_dynamic: true, .. } if !self.facts.is_kernel => {
                self.emit(I::s_getreg_b32, &[SINGLE_DENORMALS.into()]).into()
            }
            FloatMode { single_denormals: FloatMode::ALL_DENORMALS, .. } => return None,
            FloatMode { single_denormals, .. } => i64::from(single_denormals).into(),
        };
        self.set_single_denormals(i64::from(FloatMode::ALL_DENORMALS).into());
        Some(outer)
    }

    fn set_single_denormals(&mut self, field: Operand) {
        let id = if field.imm().is_some() { I::s_setreg_imm32_b32 } else { I::s_setreg_b32 };
        self.emit_void(id, &[SINGLE_DENORMALS.into(), field, Operand::def(MODE)]);
    }
}
