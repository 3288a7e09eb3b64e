//! The GCN simulator, for SI and gfx9.
//!
//! `image` loads the ELF file and the kernel's header. `decode` and `decode_alu` turn words into
//! `instruction`s by the rows of `table`, once for each address. `machine` runs a `wave` through `alu` and
//! `access`. Every effect happens at once; `scoreboard` keeps track of what hardware would still be doing, and
//! refuses code that does not wait for it.

mod access;
mod alu;
mod decode;
mod decode_alu;
mod image;
mod instruction;
mod machine;
mod scoreboard;
mod table;
mod wave;

pub use machine::simulate;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chip {
    Si,
    Gfx900,
    Gfx906,
}
