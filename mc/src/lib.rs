//! Internal to xllc: sections, symbols, assembly text and ELF objects.

pub mod assembler;
mod eh_frame;
mod elf;
mod frames;
mod label;
mod layout;
mod lines;
mod recording;
mod section;
mod stream;
mod text;

pub use elf::ElfTarget;
pub use frames::{Cfi, FrameRules, push_signed, push_unsigned};
pub use label::{Label, LocalLabel, Stem};
pub use layout::Places;
pub use lines::{FileGap, Files, Location, SourceMark};
pub use section::{Group, Section, SectionKind};
pub use stream::{Binding, Expr, Stream, SymbolKind, Visibility};
pub use text::{Text, push_first};
