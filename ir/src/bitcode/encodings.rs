//! The numbers that stand for opcodes, flags and keywords.

use super::stream::pick;
use super::{malformed, unknown};
use crate::{Diagnostic, Flags, Linkage, Op, Result, RmwOp, Type};

/// The opcode also depends on the type of the operands.
#[inline]
pub fn binary(number: u64, is_float: bool) -> Result<Op> {
    use Op::*;
    match (is_float, number) {
        (false, _) => {
            pick(&[Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor], number, "operation")
                .copied()
        }
        (true, 0) => Ok(FAdd),
        (true, 1) => Ok(FSub),
        (true, 2) => Ok(FMul),
        (true, 4) => Ok(FDiv),
        (true, 6) => Ok(FRem),
        _ => Err(unknown("floating-point operation", number)),
    }
}

#[inline]
pub fn cast(number: u64) -> Result<Op> {
    use Op::*;
    #[rustfmt::skip]
    const CASTS: &[Op] = &[
        Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt, PtrToInt, IntToPtr, Bitcast,
        AddrSpaceCast, PtrToAddr,
    ];
    pick(CASTS, number, "cast").copied()
}

pub fn unary(number: u64) -> Result<Op> {
    pick(&[Op::FNeg], number, "unary operation").copied()
}

/// The opcode, and its predicate as [`Body::variant`](crate::Body::variant) has it.
#[inline]
pub fn comparison(number: u64) -> Result<(Op, u8)> {
    match number {
        0..=15 => Ok((Op::FCmp, number as u8)),
        32..=41 => Ok((Op::ICmp, number as u8 - 32)),
        _ => Err(unknown("predicate", number)),
    }
}

/// The meaning of the bits depends on the opcode.
#[inline]
pub fn flags(op: Op, bits: u64) -> Flags {
    let flag = |bit: u32, flags: Flags| if bits >> bit & 1 == 1 { flags } else { Flags::empty() };
    match op.allowed_flags() {
        // The lowest bit once stood for all seven, which follow it in the order of `Flags`.
        Flags::FAST => flag(0, Flags::FAST) | Flags::from_bits_retain((bits as u16) << 6) & Flags::FAST,
        // `inbounds` implies `nusw`, which the text then leaves out.
        _ if op == Op::Gep && bits & 1 == 1 => Flags::INBOUNDS | flag(2, Flags::NUW),
        _ if op == Op::Gep => flag(1, Flags::NSW) | flag(2, Flags::NUW),
        allowed if allowed.contains(Flags::NUW) => flag(0, Flags::NUW) | flag(1, Flags::NSW),
        only => flag(0, only),
    }
}

pub fn atomic_operation(number: u64) -> Result<RmwOp> {
    use RmwOp::*;
    #[rustfmt::skip]
    const OPERATIONS: &[RmwOp] = &[
        Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin, UIncWrap, UDecWrap,
        USubCond, USubSat, FMaximum, FMinimum, FMaximumNum, FMinimumNum,
    ];
    pick(OPERATIONS, number, "atomic operation").copied()
}

/// Several numbers are left from linkages that LLVM has merged.
pub fn linkage(number: u64) -> Result<Linkage> {
    Ok(match number {
        0 | 5 | 6 | 15 => Linkage::External,
        2 => Linkage::Appending,
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        9 | 13 | 14 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        1 | 16 => Linkage::Weak,
        10 | 17 => Linkage::WeakOdr,
        4 | 18 => Linkage::LinkOnce,
        11 | 19 => Linkage::LinkOnceOdr,
        _ => return Err(unknown("linkage", number)),
    })
}

/// In bytes, from its logarithm plus one; zero leaves it to the data layout.
#[inline]
pub fn alignment(number: u64) -> Result<Option<u64>> {
    match number {
        0 => Ok(None),
        1..=33 => Ok(Some(1 << (number - 1))),
        _ => Err(malformed("an alignment is over 2^32")),
    }
}

pub fn at_most(number: u64, limit: u32, what: &str) -> Result<u32> {
    let within = u32::try_from(number).ok().filter(|&number| number <= limit);
    within.ok_or_else(|| Diagnostic::new(format!("the {what} {number} is over the limit of {limit}")))
}

pub fn address_space(number: u64) -> Result<u32> {
    at_most(number, Type::MAX_ADDRESS_SPACE, "address space")
}

/// In decimal, the integer of `bits` bits whose words, the least significant first, these are.
pub fn decimal(words: &[u64], bits: u32, is_signed: bool) -> String {
    const GROUP: u128 = 10u128.pow(19);
    let mut words = fit_words(words.iter().copied(), bits);
    let is_negative = is_signed && words[words.len() - 1] >> ((bits - 1) % 64) == 1;
    if is_negative {
        let mut carry = true;
        words.iter_mut().for_each(|word| (*word, carry) = (!*word).overflowing_add(carry.into()));
        words = fit_words(words.into_iter(), bits);
    }
    let mut digits = String::new();
    loop {
        let mut rest = 0;
        for word in words.iter_mut().rev() {
            let dividend = rest << 64 | u128::from(*word);
            (*word, rest) = ((dividend / GROUP) as u64, dividend % GROUP);
        }
        if words.iter().all(|&word| word == 0) {
            return format!("{}{rest}{digits}", if is_negative { "-" } else { "" });
        }
        digits.insert_str(0, &format!("{rest:019}"));
    }
}

/// Truncates or zero-extends to `bits` bits, which is at least one.
pub fn fit_words(words: impl Iterator<Item = u64>, bits: u32) -> Vec<u64> {
    let mut words: Vec<u64> = words.chain(std::iter::repeat(0)).take(bits.div_ceil(64) as usize).collect();
    words[(bits as usize - 1) / 64] &= crate::mask((bits - 1) % 64 + 1);
    words
}
