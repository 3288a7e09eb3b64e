//! Every instruction, once: its mnemonic, operands, encoding and properties, and a name if it is ever selected.
//!
//! A mnemonic is AT&T's. It may end in `*` for the size's letter, `?` for the condition, `%` for `s` or `d` by the size,
//! `#` for the `x` or `y` that an operand in memory needs under VEX, or `|` and a suffix that text may leave out.
//!
//! Operands come in AT&T order. Each is a role and a width.
//!
//! | Role | Is |
//! |---|---|
//! | `s` `d` | The ModRM's register field: a source, or defined |
//! | `u` | The same, updated. Under VEX the old value is a register of its own |
//! | `a` | The same, updated under VEX too |
//! | `R` `W` `M` | The register-or-memory field: read, written or modified. Under VEX, `M` writes another register |
//! | `J` `A` `G` | The same: jumped to, only an address, or gathered from with a vector of indices |
//! | `v` `e` `k` | VEX's own register, read or defined; and one in the immediate's upper bits |
//! | `i` | An immediate: `b`, `w`, `q`, `z` for the size but at most four bytes, or `s` for that or a signed byte |
//! | `t` | A branch's target, at a distance of `l` or `b` |
//! | `f` | A fixed register: `c` for `cl`, `d` for `dx`, `v` or `w` for the accumulator, `0` for `xmm0`, `t` for `st` |
//!
//! | Width | Is |
//! |---|---|
//! | `b` `w` `l` `q` | So wide |
//! | `v` `z` | The instruction's size; and the same, but at least 32 bits |
//! | `B` `W` | A register of 32 bits, or one or two bytes of memory |
//! | `x` `h` `y` | A vector register of the instruction's length, of 128 bits, or of 256 |
//! | `1` `2` `4` `8` | One of 128 bits, or so many bytes of memory |
//! | `S` | One of 128 bits, or the instruction's size in memory |
//! | `H` `Q` `E` | One of 128 bits, or a half, a quarter or an eighth of the instruction's length in memory |
//! | `t` `m` | Ten bytes of memory, or any |
//! | `s` `g` `c` `d` | An x87, segment, control or debug register |
//!
//! In an encoding, `/n` fills the register field, `+` adds the register to the opcode, and a leading `V` says that there is
//! only a VEX form. Any other row with a vector register has a legacy form, which needs SSE2, and VEX forms, which need
//! AVX; or AVX2 for integers in 256 bits. A further feature follows a colon.

mod avx;
mod general;
mod sse;
mod text;

use xllc_backend::subtarget::Features;

use super::Properties;

#[derive(Clone, Copy)]
pub struct Spelling {
    pub name: &'static str,
    pub mnemonic: &'static str,
    pub operands: &'static str,
    pub encoding: &'static str,
    pub properties: Properties,
    pub needs: Features,
}

macro_rules! spelling {
    ($name:expr, $mnemonic:literal $operands:literal $encoding:literal $($property:ident)* $(: $feature:ident)?) => {
        super::Spelling {
            name: $name,
            mnemonic: $mnemonic,
            operands: $operands,
            encoding: $encoding,
            properties: super::Properties::empty()$(.union(super::Properties::$property))*,
            needs: super::Features::NONE$(.with(crate::processors::$feature))?,
        }
    };
}

/// Rows with names, numbered from `$first`.
macro_rules! named_rows {
    ($first:expr; $($name:ident $mnemonic:literal $operands:literal $encoding:literal $($property:ident)* $(: $feature:ident)?;)*) => {
        enum Number { $($name,)* }

        #[allow(non_upper_case_globals)]
        impl crate::instructions::X {
            $(pub const $name: Self = Self(($first + Number::$name as usize) as u16);)*
        }

        pub const ROWS: &[super::Spelling] = &[
            $(super::spelling!(concat!("x86.", stringify!($name)), $mnemonic $operands $encoding $($property)* $(: $feature)?),)*
        ];
    };
}

use {named_rows, spelling};

const SSE_START: usize = general::ROWS.len();
const AVX_START: usize = SSE_START + sse::ROWS.len();
/// The rows that have names come first.
pub const NAMED_COUNT: usize = AVX_START + avx::ROWS.len();
pub const COUNT: usize = NAMED_COUNT + text::ROWS.len();

pub const fn spelling_of(index: usize) -> Spelling {
    match index {
        ..SSE_START => general::ROWS[index],
        SSE_START..AVX_START => sse::ROWS[index - SSE_START],
        AVX_START..NAMED_COUNT => avx::ROWS[index - AVX_START],
        _ => text::ROWS[index - NAMED_COUNT],
    }
}
