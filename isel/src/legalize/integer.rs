//! Scalar operations on illegal types, and on legal integers that the target handles in halves.
//!
//! A narrow integer is a number of one limb, whose upper bits are extended only when an operation needs it.

use smallvec::smallvec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::Action;
use xllc_ir::{Flags, Op, Result, Type, Value};

use super::limbs::{self, Limbs};
use super::pieces::{Extension, Piece, Pieces};
use super::{Legalizer, expand};

fn wrap<'e>(emitter: &'e Emitter<'e>, pieces: &[Piece]) -> Limbs<'e> {
    pieces.iter().map(|piece| emitter.wrap(piece.value)).collect()
}

/// Pieces whose last has `extension`.
fn unwrap(limbs: &[Expr], extension: Extension) -> Pieces {
    limbs.iter().map(|limb| Piece { value: limb.value, extension }).collect()
}

impl Legalizer<'_> {
    /// A scalar operation with an illegal type.
    pub(super) fn lower_scalar(&mut self, instruction: Value) -> Result<()> {
        let (op, ty) = (self.builder.op(instruction), self.builder.ty(instruction));
        let from = self.builder.ty(self.builder.operand(instruction, 0));
        let is_partial =
            from.is_int() && !self.is_legal(from) && self.top_bits(from) != self.holder(from).bits();
        let is_narrow = is_partial && from.bits() < self.holder(from).bits();
        let pieces = match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => self.lower_arithmetic(instruction),
            Op::Shl | Op::LShr | Op::AShr => self.lower_shift(instruction),
            Op::ICmp => self.lower_compare(instruction),
            Op::Trunc => self.lower_truncation(instruction),
            Op::ZExt | Op::SExt => self.lower_extension(instruction),
            Op::Bitcast => self.lower_bitcast(instruction),
            Op::Ctpop | Op::Ctlz | Op::Cttz | Op::Bswap | Op::BitReverse if !is_partial => {
                let pieces = self.pieces(self.builder.operand(instruction, 0));
                let emitter = Emitter::new(&mut self.builder);
                unwrap(&limbs::bit_operation(op, &wrap(&emitter, &pieces)), Extension::ANY)
            }
            Op::Ctpop | Op::Ctlz | Op::Cttz | Op::Bswap | Op::BitReverse => {
                let whole = Type::int(ty.bits().next_multiple_of(self.holder(ty).bits()));
                return self.rewrite(instruction, |site| expand::promote(site, whole));
            }
            _ if is_narrow && expand::is_promotable(op) => {
                let holder = self.holder(from);
                return self.rewrite(instruction, |site| expand::promote(site, holder));
            }
            _ => return self.rewrite(instruction, expand::expand),
        };
        self.define(instruction, &pieces);
        Ok(())
    }

    fn lower_arithmetic(&mut self, instruction: Value) -> Pieces {
        let (op, flags) = (self.builder.op(instruction), self.builder.flags(instruction));
        let bits = self.top_bits(self.builder.ty(instruction));
        let [mut left, mut right] = self.builder.args(instruction).map(|each| self.pieces(each));
        let top = left.len() - 1;
        let free = [left[top], right[top]].map(|piece| self.free_extensions(piece));
        let mut extension = free[0] & free[1];
        match op {
            Op::And if (free[0] | free[1]).contains(Extension::ZERO) => extension = Extension::ZERO,
            Op::Add | Op::Sub | Op::Mul => {
                extension
                    .set(Extension::ZERO, extension.contains(Extension::ZERO) && flags.contains(Flags::NUW));
                extension
                    .set(Extension::SIGN, extension.contains(Extension::SIGN) && flags.contains(Flags::NSW));
            }
            _ => {}
        }
        if extension.is_all() {
            extension = Extension::signed(self.voted_extension(instruction) == Extension::SIGN);
        }
        for (piece, free) in [&mut left[top], &mut right[top]].into_iter().zip(free) {
            *piece = self.extend(*piece, bits, extension & free);
        }
        if op == Op::And && [left[top], right[top]].iter().any(|piece| piece.extension.is_all()) {
            extension = Extension::all();
        }
        let emitter = Emitter::new(&mut self.builder);
        let (left, right) = (wrap(&emitter, &left), wrap(&emitter, &right));
        let kept = match extension {
            _ if top > 0 => return unwrap(&limbs::arithmetic(op, &left, &right), extension),
            Extension::ZERO => flags & (Flags::NUW | Flags::DISJOINT),
            Extension::SIGN => flags & (Flags::NSW | Flags::DISJOINT),
            _ => Flags::empty(),
        };
        unwrap(&[left[0].flagged(op, right[0], kept)], extension)
    }

    fn lower_shift(&mut self, instruction: Value) -> Pieces {
        let (op, flags, [value, amount]) =
            (self.builder.op(instruction), self.builder.flags(instruction), self.builder.args(instruction));
        let wanted = if op == Op::Shl { Extension::ANY } else { Extension::signed(op == Op::AShr) };
        let (pieces, amount) = (self.extended(value, wanted), self.extended(amount, Extension::ZERO)[0]);
        let (target, emitter) = (self.target, Emitter::new(&mut self.builder));
        let (limbs, amount) = (wrap(&emitter, &pieces), emitter.wrap(amount.value));
        let mut extension = pieces[pieces.len() - 1].extension;
        match op {
            Op::Shl => {
                extension
                    .set(Extension::ZERO, extension.contains(Extension::ZERO) && flags.contains(Flags::NUW));
                extension
                    .set(Extension::SIGN, extension.contains(Extension::SIGN) && flags.contains(Flags::NSW));
            }
            Op::LShr if amount.constant().is_some_and(|bits| bits > 0) => extension = Extension::all(),
            _ if !extension.is_all() => extension = wanted,
            _ => {}
        }
        match limbs[..] {
            [limb] => unwrap(&[limb.flagged(op, amount, flags & Flags::EXACT)], extension),
            _ => unwrap(&limbs::shift(target, op, &limbs, amount), extension),
        }
    }

    fn lower_compare(&mut self, compare: Value) -> Pieces {
        let (predicate, operands) = (self.builder.int_predicate(compare), self.builder.args::<2>(compare));
        let free = operands
            .map(|each| self.pieces(each))
            .map(|pieces| self.free_extensions(pieces[pieces.len() - 1]));
        // Sign extension keeps the unsigned order too.
        let both = free[0] & free[1];
        let signed = predicate.is_signed() || both == Extension::SIGN;
        let [left, right] = operands.map(|each| self.extended(each, Extension::signed(signed)));
        let emitter = Emitter::new(&mut self.builder);
        let (left, right) = (wrap(&emitter, &left), wrap(&emitter, &right));
        let holds = match left[..] {
            [limb] => limb.compare(predicate, right[0]),
            _ => limbs::compare(predicate, &left, &right),
        };
        smallvec![holds.value.into()]
    }

    fn piece_type(&self, ty: Type) -> Type {
        if self.is_legal(ty) { ty } else { self.holder(ty) }
    }

    fn lower_truncation(&mut self, instruction: Value) -> Pieces {
        let (source, ty) = (self.builder.operand(instruction, 0), self.builder.ty(instruction));
        let (from, flags, holder) =
            (self.builder.ty(source), self.builder.flags(instruction), self.piece_type(ty));
        let (pieces, count) = (self.pieces(source), ty.bits().div_ceil(holder.bits()) as usize);
        // The flags speak of the source's real bits alone.
        let is_clean = count < pieces.len() || from.bits() >= holder.bits() * count as u32;
        let known = if is_clean { Extension::all() } else { pieces[count - 1].extension };
        let mut extension = Extension::ANY;
        extension.set(Extension::ZERO, flags.contains(Flags::NUW) && known.contains(Extension::ZERO));
        extension.set(Extension::SIGN, flags.contains(Flags::NSW) && known.contains(Extension::SIGN));
        let emitter = Emitter::new(&mut self.builder);
        let limbs: Limbs = wrap(&emitter, &pieces[..count]).iter().map(|limb| limb.to(holder)).collect();
        unwrap(&limbs, extension)
    }

    fn lower_extension(&mut self, instruction: Value) -> Pieces {
        let (source, ty) = (self.builder.operand(instruction, 0), self.builder.ty(instruction));
        let mut signed = self.builder.op(instruction) == Op::SExt;
        let extension = if signed { Extension::SIGN } else { Extension::all() };
        if self.builder.flags(instruction).contains(Flags::NNEG) {
            signed = self.pieces(source).last().is_some_and(|top| top.extension == Extension::SIGN);
        }
        let (pieces, holder) = (self.extended(source, Extension::signed(signed)), self.piece_type(ty));
        let emitter = Emitter::new(&mut self.builder);
        let mut limbs: Limbs =
            wrap(&emitter, &pieces).iter().map(|limb| limb.resize(holder, signed)).collect();
        let count = ty.bits().div_ceil(holder.bits()) as usize;
        if limbs.len() < count {
            let top = limbs[limbs.len() - 1];
            limbs.resize(count, if signed { top.sign_mask() } else { top.number(0) });
        }
        unwrap(&limbs, extension)
    }

    /// Whether the target keeps `ty` as two halves, which `Pair` joins.
    pub(super) fn is_paired(&self, ty: Type) -> bool {
        let half = Type::int(if ty.is_int() { ty.bits() / 2 } else { 0 });
        half.bits() > 1 && self.is_legal(half) && self.target.action(Op::Pair, ty, half) == Action::Legal
    }

    /// A scalar operation on legal types that the target lacks. Says whether anything changed.
    pub(super) fn expand_legal(&mut self, instruction: Value) -> Result<bool> {
        use Op::*;
        let (op, ty) = (self.builder.op(instruction), self.builder.ty(instruction));
        let from = self.builder.ty(self.builder.operand(instruction, 0));
        let whole = if matches!(op, ICmp | Trunc) { from } else { ty };
        let half = Type::int(if whole.is_int() { whole.bits() / 2 } else { 0 });
        let on_halves = match op {
            // Halves are taken with these two, so the selector has them.
            LShr | Trunc if self.is_paired(whole) => {
                let amount = (op == LShr).then(|| self.builder.as_bits(self.builder.operand(instruction, 1)));
                if amount.map_or(ty == half, |amount| amount == Some(half.bits().into())) {
                    return Ok(false);
                }
                true
            }
            Add | Sub | Mul | And | Or | Xor | Shl | AShr | ICmp | Select | ZExt | SExt => {
                self.is_paired(whole)
            }
            Ctpop | Ctlz | Cttz | Bswap | BitReverse => {
                let has_half = half.bits() >= 32 && self.is_legal(half);
                has_half && (self.is_paired(ty) || self.target.action(op, half, half) != Action::Expand)
            }
            _ => false,
        };
        let target = self.target;
        self.rewrite(instruction, |site| {
            if !on_halves {
                return expand::expand(site);
            }
            let halves = |index: usize| limbs::halves(site.operand(index));
            let result = match op {
                ICmp => return Ok(limbs::compare(site.int_predicate(), &halves(0), &halves(1))),
                Trunc => return Ok(site.first.to(half).to(ty)),
                Shl | LShr | AShr => limbs::shift(target, op, &halves(0), site.operand(1).to(half)),
                Select => {
                    halves(1).into_iter().zip(halves(2)).map(|(yes, no)| site.first.select(yes, no)).collect()
                }
                ZExt | SExt => {
                    let low = site.first.resize(half, op == SExt);
                    smallvec![low, if op == SExt { low.sign_mask() } else { low.number(0) }]
                }
                Ctpop | Ctlz | Cttz | Bswap | BitReverse => limbs::bit_operation(op, &halves(0)),
                _ => limbs::arithmetic(op, &halves(0), &halves(1)),
            };
            Ok(limbs::pair(result[0], result[1]))
        })?;
        Ok(true)
    }
}
