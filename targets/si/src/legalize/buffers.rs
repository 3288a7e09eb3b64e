//! Buffer resources and fat pointers as words. A fat pointer's offset is its lowest word.

use smallvec::{SmallVec, smallvec};
use xllc_backend::expr::Expr;
use xllc_ir::{Op, Type};

use super::{custom, halves, pair};
use crate::operations::{Operation, Special};
use crate::subtarget::space;

pub fn is_buffer_pointer(ty: Type) -> bool {
    ty == Type::ptr(space::FAT) || ty == Type::ptr(space::RESOURCE)
}

/// Of a scalar of 32 or 64 bits, or of a buffer pointer.
pub fn words_of(value: Expr<'_>) -> SmallVec<[Expr<'_>; 5]> {
    let emitter = value.emitter;
    let word = |index: u32| {
        custom(
            emitter,
            Operation::Special(Special::PointerWord),
            Type::I32,
            &[value, emitter.int(Type::I32, index.into())],
        )
    };
    match value.bits() / 32 {
        1 => smallvec![value.to_bits()],
        2 => halves(value.to_bits())[..].into(),
        count => (0..count).map(word).collect(),
    }
}

pub fn from_words<'e>(words: &[Expr<'e>], ty: Type) -> Expr<'e> {
    match *words {
        [only] => only.bits_as(ty),
        [low, high] => pair(low, high).bits_as(ty),
        _ => custom(words[0].emitter, Operation::Special(Special::JoinPointer), ty, words),
    }
}

pub fn fat_pointer<'e>(resource: Expr<'e>, offset: Expr<'e>) -> Expr<'e> {
    custom(resource.emitter, Operation::Special(Special::FatPointer), Type::ptr(space::FAT), &[resource])
        .index(offset)
}

/// The resource and the offset of a fat pointer.
pub fn split(pointer: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let emitter = pointer.emitter;
    let sum = emitter.builder().matches(pointer.value, Op::PtrAdd);
    let (start, offset) = sum.map_or((pointer, emitter.int(Type::I32, 0)), |[start, offset]| {
        (emitter.wrap(start), emitter.wrap(offset))
    });
    if Special::FatPointer.is(&emitter.builder(), start.value) {
        return (emitter.operand(start.value, 0), offset);
    }
    let words = words_of(pointer);
    (from_words(&words[1..], Type::ptr(space::RESOURCE)), words[0])
}
