//! The instructions, one row each: a name, a kind, a mnemonic, the bits in A32 and in Thumb, and the fields.
//!
//! The Thumb bits of coprocessor, VFP and NEON rows follow from the others. Those of 16 bits are in
//! [`crate::encode`].

mod arithmetic;
mod control;
mod kinds;
mod neon;
mod vfp;

use arithmetic::arithmetic_rows;
use control::control_rows;
use kinds::*;
use neon::neon_rows;
use vfp::vfp_rows;
use xllc_ir::ShortText;

use super::Field::*;
use super::Letter::*;
use super::{Reach, Role, Row, ShiftKind, Spread};
use crate::registers::{DOUBLE, PAIR, SINGLE, WORD};

macro_rules! rows {
    (; $(
        $(#[$doc:meta])* $arm:ident $kind:ident $(($($argument:expr),*))? $mnemonic:literal $(+ $suffix:literal)?
            = $bits:literal $(, $thumb:literal)? [$($field:expr),*];
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Arm { $($(#[$doc])* $arm,)* }

        static ROWS: [Row; Arm::ALL.len()] = [$(Row {
            name: ShortText::new(stringify!($arm)), mnemonic: ShortText::new($mnemonic),
            $(suffix: ShortText::new($suffix),)? bits: $bits, $(thumb_bits: $thumb,)?
            fields: PLAIN.fields.with(&[$($field),*]), ..$kind $(($($argument),*))?
        },)*];

        impl Arm {
            pub const ALL: &[Arm] = &[$(Arm::$arm,)*];

            #[inline]
            pub const fn row(self) -> &'static Row {
                &ROWS[self as usize]
            }
        }
    };
}

// Each list hands itself, with those before it, to the next.
arithmetic_rows!(control_rows vfp_rows neon_rows rows;);
