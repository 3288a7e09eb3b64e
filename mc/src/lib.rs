//! Internal to xllc: sections, symbols and assembly text.

mod section;
mod stream;
mod text;

pub use section::{Section, SectionKind};
pub use stream::{Binding, Expr, Stream, SymbolKind, Visibility};
pub use text::Text;
