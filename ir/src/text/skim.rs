//! Finds the top-level entities without understanding them, so that every name is known before any use.

use memchr::{memchr, memchr2, memchr3, memmem};

use super::lexer::{Lexer, is_name_byte};
use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EntityKind {
    /// The target, the file's name or module assembly.
    Header,
    Type,
    Comdat,
    Variable,
    /// With the offset of its name.
    Function(u32),
    AttributeGroup,
    Metadata,
    /// A summary, a use-list order, or the banner of a pasted dump.
    Ignored,
}

/// An entity runs up to the next one, so whatever is not an entity makes its predecessor's reader fail.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entity {
    pub kind: EntityKind,
    start: u32,
    end: u32,
}

impl Entity {
    pub fn lexer(self, source: &[u8]) -> Lexer<'_> {
        Lexer { source: &source[..self.end as usize], position: self.start as usize }
    }
}

/// Skips the braces at the cursor. Bodies are most of a file, so this looks at no byte by itself.
fn skip_braces(lexer: &mut Lexer, next_open: &mut usize) -> Result<()> {
    let source = lexer.source;
    let open_from = |at: usize| memchr(b'{', &source[at..]).map_or(usize::MAX, |length| at + length);
    let (mut at, mut depth) = (lexer.position + 1, 1usize);
    while depth > 0 {
        let Some(length) = memchr3(b'}', b'"', b';', &source[at..]) else {
            return Err(lexer.error("this `{` is never closed"));
        };
        let stop = at + length;
        if *next_open < at {
            *next_open = open_from(at);
        }
        while *next_open < stop {
            depth += 1;
            *next_open = open_from(*next_open + 1);
        }
        at = match source[stop] {
            b'"' => lexer.string_end(stop)?,
            b';' => lexer.line_end(stop),
            _ => {
                depth -= 1;
                stop + 1
            }
        };
    }
    lexer.seek(at);
    Ok(())
}

pub(super) fn entities(source: &[u8]) -> Result<Vec<Entity>> {
    let mut lexer = Lexer::new(source, if source.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 });
    let (mut entities, mut next_open) = (Vec::<Entity>::new(), 0);
    while !lexer.at_end() {
        let (start, first) = (lexer, lexer.peek());
        let kind = match first {
            b'{' => skip_braces(&mut lexer, &mut next_open).map(|()| None)?,
            b'(' => lexer.parenthesised().map(|_| None)?,
            b'"' => lexer.raw_string().map(|_| None)?,
            b'*' if lexer.rest().starts_with(b"*** ")
                && (entities.is_empty() || source[lexer.position - 1] == b'\n') =>
            {
                lexer.seek(lexer.line_end(lexer.position));
                Some(EntityKind::Ignored)
            }
            b'@' | b'%' | b'$' | b'^' | b'!' => {
                if first == b'!' {
                    lexer.metadata_name();
                } else {
                    lexer.name()?;
                }
                let defines = lexer.peek() == b'=';
                if first == b'@'
                    && let Some(Entity { kind: EntityKind::Function(name @ 0), .. }) = entities.last_mut()
                {
                    *name = start.offset();
                }
                defines.then_some(match first {
                    b'@' => EntityKind::Variable,
                    b'%' => EntityKind::Type,
                    b'$' => EntityKind::Comdat,
                    b'!' => EntityKind::Metadata,
                    _ => EntityKind::Ignored,
                })
            }
            _ if is_name_byte(first) => match lexer.take_word() {
                _ if lexer.peek() == b':' => None,
                b"define" | b"declare" => Some(EntityKind::Function(0)),
                b"attributes" => Some(EntityKind::AttributeGroup),
                b"target" if lexer.peek() != b'(' => Some(EntityKind::Header),
                b"source_filename" | b"module" => Some(EntityKind::Header),
                b"uselistorder" | b"uselistorder_bb" => Some(EntityKind::Ignored),
                _ => None,
            },
            _ => {
                lexer.advance(1);
                None
            }
        };
        match (kind, entities.last_mut()) {
            (None, None) => return Err(start.expected("a top-level entity")),
            (None, Some(_)) => {}
            (Some(kind), last) => {
                if let Some(last) = last {
                    last.end = start.offset();
                }
                entities.push(Entity { kind, start: start.offset(), end: source.len() as u32 });
            }
        }
    }
    Ok(entities)
}

/// The offsets just past each `blockaddress` that is outside strings, comments and names.
pub(super) fn block_addresses(source: &[u8]) -> Vec<usize> {
    const KEYWORD: &[u8] = b"blockaddress";
    let (lexer, mut found, mut at) = (Lexer { source, position: 0 }, Vec::new(), 0);
    for start in memmem::find_iter(source, KEYWORD) {
        while let Some(length) = source.get(at..start).and_then(|gap| memchr2(b'"', b';', gap)) {
            at = match source[at + length] {
                b';' => lexer.line_end(at + length),
                _ => lexer.string_end(at + length).unwrap_or(source.len()),
            };
        }
        let before = lexer.byte_at(start.wrapping_sub(1));
        if at <= start && !is_name_byte(before) && !b"@%!".contains(&before) {
            found.push(start + KEYWORD.len());
        }
        at = at.max(start);
    }
    found
}
