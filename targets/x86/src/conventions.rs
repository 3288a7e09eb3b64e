//! Where each calling convention puts its arguments, and which registers it keeps. Front ends have already classified
//! structs, so only scalars and vectors arrive here.

use xllc_backend::machine::{RegSet, Unit};
use xllc_ir::{AttributeFlags, CallingConvention, Type};
use xllc_isel::call::{Assigner, Location, Piece};

use crate::machine::Subtarget;
use crate::registers::{
    CALL_CLOBBERS, FLAGS, GPR, R10, R11, R12, RAX, RBX, RCX, RDI, RDX, RSI, ST0, XMM, XMM0, YMM,
};
use crate::select::class_of_type;

const PRESERVE_MOST: CallingConvention = CallingConvention(14);
pub const PRESERVE_ALL: CallingConvention = CallingConvention(15);
const PRESERVE_NONE: CallingConvention = CallingConvention(21);
const WINDOWS: CallingConvention = CallingConvention(79);

pub const ARGUMENTS: &[Unit] = &[RDI, RSI, RDX, RCX, 8, 9];
const RESULTS: &[Unit] = &[RAX, RDX, RCX];
pub const VECTOR_ARGUMENTS: Unit = 8;

/// The conventions that place arguments alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Family {
    #[default]
    SystemV,
    /// `ms_abi`. Each argument has a position, and eight bytes of stack even if it is among the four in registers.
    Windows,
    /// `preserve_none`, which keeps only `rbp`.
    Unsaved,
}

static ALL_BUT_FRAME: RegSet = RegSet::of(RAX..4).with(RSI..FLAGS + 1);

impl Family {
    pub fn of(convention: CallingConvention) -> Self {
        match convention {
            WINDOWS => Self::Windows,
            PRESERVE_NONE => Self::Unsaved,
            _ => Self::SystemV,
        }
    }

    pub fn general_arguments(self) -> &'static [Unit] {
        match self {
            Self::SystemV => ARGUMENTS,
            Self::Windows => &[RCX, RDX, 8, 9],
            Self::Unsaved => &[R12, 13, 14, 15, RDI, RSI, RDX, RCX, 8, 9, R11, RAX],
        }
    }

    /// xllc's own callers never count on more than C's registers.
    pub fn clobbers(self) -> &'static RegSet {
        if self == Self::Unsaved { &ALL_BUT_FRAME } else { &CALL_CLOBBERS }
    }
}

/// What a convention has a function keep for its caller beyond what C does, unless that holds its result.
pub fn also_preserved(convention: CallingConvention, subtarget: &Subtarget) -> RegSet {
    let vectors_from = |first: Unit| first..if subtarget.has_vectors() { FLAGS } else { first };
    match convention {
        CallingConvention::COLD => RegSet::of(RCX..RBX).with(RSI..R11 + 1).with(vectors_from(XMM0)),
        PRESERVE_MOST => RegSet::of(RAX..RBX).with(RSI..R11),
        PRESERVE_ALL => RegSet::of(RAX..RBX).with(RSI..R11).with(vectors_from(XMM0)),
        WINDOWS => RegSet::of(RSI..RDI + 1).with(vectors_from(XMM0 + 6)),
        _ => RegSet::EMPTY,
    }
}

#[derive(Clone, Copy, Default)]
pub struct Convention {
    pub family: Family,
    is_result: bool,
    /// Of the function, which then takes no vector of 256 bits in a register.
    is_variadic: bool,
    /// How many registers of each kind are taken; on Windows, the first counts positions.
    pub general: usize,
    pub vector: Unit,
    extended: Unit,
    stack: u64,
    /// The low half of an `i128` went on the stack, so the high one follows it.
    is_split_off: bool,
}

impl Convention {
    pub fn for_arguments(convention: CallingConvention, is_variadic: bool) -> Self {
        Self { family: Family::of(convention), is_variadic, ..Self::default() }
    }

    pub fn for_results() -> Self {
        Self { is_result: true, ..Self::default() }
    }
}

impl Assigner for Convention {
    fn assign(&mut self, piece: &Piece) -> Location {
        let ty = piece.part.ty;
        let is_small_float = matches!(piece.part.scalar, Type::F16 | Type::BF16) && !ty.is_vector();
        let class = if is_small_float { XMM } else { class_of_type(ty) };
        let (general, vectors) = match self.is_result {
            true => (RESULTS, if ty.is_vector() { 4 } else { 2 }),
            false => (self.family.general_arguments(), VECTOR_ARGUMENTS),
        };
        let opens_pair = piece.whole == Type::I128 && piece.index == 0;
        let stays_off = std::mem::take(&mut self.is_split_off);
        match class {
            _ if piece.by_value.is_some() || stays_off => {}
            GPR if piece.attributes.contains(AttributeFlags::NEST) => return Location::Register(GPR, R10),
            _ if self.family == Family::Windows => {
                self.general += 1;
                return match general.get(self.general - 1) {
                    Some(&unit) if class == GPR => Location::Register(GPR, unit),
                    Some(_) => Location::Register(class, XMM0 + self.general as Unit - 1),
                    None => Location::Stack(class, 8 * (self.general as u64 - 1)),
                };
            }
            // As in llc, floats beyond the second are returned on the x87 stack too.
            XMM if ty == Type::F80
                || self.is_result && self.vector >= vectors && matches!(ty, Type::F32 | Type::F64) =>
            {
                if self.is_result && self.extended < 2 {
                    self.extended += 1;
                    return Location::Register(XMM, ST0 + self.extended - 1);
                }
            }
            YMM if self.is_variadic => {}
            XMM | YMM if self.vector < vectors => {
                self.vector += 1;
                return Location::Register(class, XMM0 + self.vector - 1);
            }
            GPR if self.general + usize::from(opens_pair) < general.len() => {
                self.general += 1;
                return Location::Register(GPR, general[self.general - 1]);
            }
            _ => self.is_split_off = opens_pair,
        }
        let bytes =
            if class == GPR { 8 } else { u64::from(ty.bits() * ty.lanes() / 8).next_power_of_two().max(8) };
        let (size, align) = piece.by_value.unwrap_or((bytes, if opens_pair { 16 } else { bytes }));
        let offset = self.stack.next_multiple_of(align.max(8));
        self.stack = offset.saturating_add(size).saturating_add(7) & !7;
        Location::Stack(class, offset)
    }

    fn passes_by_address(&self, piece: &Piece) -> bool {
        let ty = piece.part.ty;
        self.family == Family::Windows
            && (piece.by_value.is_some() || ty.is_vector() || matches!(ty, Type::F80 | Type::F128))
    }

    fn stack_bytes(&self) -> u64 {
        if self.family == Family::Windows { 8 * self.general.max(4) as u64 } else { self.stack }
    }
}
