//! Prints IR as text.

#[expect(unused, reason = "the printer of bodies is to come")]
mod syntax;

pub(crate) use syntax::write_type;
