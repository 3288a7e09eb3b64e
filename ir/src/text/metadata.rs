//! Metadata. Tuples are few and may name globals, so they are read at once. Specialised nodes are most of a
//! file with debug information, so they stay text until somebody asks for one.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::lexer::{Lexer, unescape};
use super::parser::Parser;
use crate::Result;
use crate::limits::MAX_NESTING;
use crate::metadata::{Attachment, Location, Metadata, MetadataId, MetadataKind, Node, NodeKind, Operand};

impl Parser<'_> {
    /// `!7`, if the cursor is at such a reference.
    #[inline]
    pub fn metadata_reference(&mut self) -> Result<Option<MetadataId>> {
        let Some((number, end)) = self.digits_at(self.position + 1).filter(|_| self.peek() == b'!') else {
            return Ok(None);
        };
        let id =
            self.module.metadata.numbered(number).ok_or_else(|| self.undefined(self.offset(), "metadata"))?;
        self.seek(end);
        Ok(Some(id))
    }

    /// A reference to a node, or a node in place.
    #[inline]
    pub fn metadata_node(&mut self) -> Result<MetadataId> {
        if let Some(id) = self.metadata_reference()? {
            return Ok(id);
        }
        let metadata = &self.module.metadata;
        let node = if self.at_specialised() {
            specialised(metadata, &mut self.lexer, 0)?
        } else {
            self.nested(|parser| parser.tuple(false))?
        };
        Ok(metadata.add(node))
    }

    pub fn at_specialised(&self) -> bool {
        self.peek() == b'!' && self.byte_at(self.position + 1).is_ascii_alphabetic()
    }

    pub fn tuple(&mut self, distinct: bool) -> Result<Node> {
        self.expect(b'!')?;
        self.expect(b'{')?;
        let mut operands = Vec::new();
        while self.next_item(operands.is_empty(), b'}')? {
            operands.push(self.metadata_operand()?);
        }
        Ok(Node { distinct, ..Node::new(NodeKind::Tuple, operands) })
    }

    pub fn metadata_operand(&mut self) -> Result<Operand> {
        Ok(match self.peek() {
            b'!' if self.byte_at(self.position + 1) == b'"' => {
                self.position += 1;
                Operand::String(self.string()?.into())
            }
            b'!' => Operand::Node(self.metadata_node()?),
            _ if self.eat_word("null") => Operand::Null,
            _ => Operand::Constant(self.member()?),
        })
    }

    /// `!kind !node`
    #[inline]
    pub fn attachment(&mut self) -> Result<Attachment> {
        if !self.at_metadata_name() {
            return Err(self.expected("an attachment such as `!dbg !0`"));
        }
        let metadata = &self.module.metadata;
        let kind = match self.metadata_name() {
            b"dbg" => MetadataKind::DBG,
            b"tbaa" => MetadataKind::TBAA,
            name => *self
                .metadata_kinds
                .entry(name)
                .or_insert_with(|| metadata.kind(&String::from_utf8_lossy(&unescape(name)))),
        };
        Ok((kind, self.metadata_node()?))
    }

    #[inline]
    pub fn at_metadata_name(&self) -> bool {
        let first = self.byte_at(self.position + 1);
        self.peek() == b'!' && !first.is_ascii_digit() && (super::is_name_byte(first) || first == b'\\')
    }
}

/// A node whose text the index has kept. One that is malformed has no fields.
pub(crate) fn decode_specialised(metadata: &Metadata, text: &[u8]) -> Node {
    let mut lexer = Lexer::new(text, 0);
    let distinct = lexer.eat_word("distinct");
    let kind = String::from_utf8_lossy(lexer.word_at(lexer.position + 1));
    let empty = |_| Node::new(NodeKind::Specialised(kind.into()), Vec::new());
    Node { distinct, ..specialised(metadata, &mut lexer, 0).unwrap_or_else(empty) }
}

/// The same for a `DILocation` that has only its usual fields, which need no node.
pub(crate) fn decode_location(metadata: &Metadata, text: &[u8]) -> Option<Location> {
    let mut lexer = Lexer::new(text, 0);
    lexer.eat_word("distinct");
    if lexer.peek() != b'!' || lexer.metadata_name() != b"DILocation" || !lexer.eat(b'(') {
        return None;
    }
    let mut field = |name: &str, is_link: bool| {
        let is_there = lexer.word() == name.as_bytes();
        lexer.advance(if is_there { name.len() } else { 0 });
        let is_plain = is_there && lexer.eat(b':') && (!is_link || lexer.eat(b'!'));
        let number = is_plain.then(|| lexer.number().ok())??;
        lexer.eat(b',');
        Some(number)
    };
    let (line, column) = (field("line", false)? as u32, field("column", false).unwrap_or(0) as u32);
    let scope = metadata.numbered(field("scope", true)?)?;
    let inlined_at = field("inlinedAt", true).and_then(|number| metadata.numbered(number));
    lexer.eat(b')').then_some(Location { line, column, scope, inlined_at })
}

/// The usual ones need no memory of their own.
fn field_name(word: &[u8]) -> Cow<'static, str> {
    const USUAL: [&str; 14] = [
        "name", "scope", "file", "line", "type", "tag", "baseType", "size", "offset", "column", "arg",
        "flags", "value", "",
    ];
    let usual = USUAL.into_iter().find(|name| name.as_bytes() == word);
    usual.map_or_else(|| String::from_utf8_lossy(word).into_owned().into(), Cow::Borrowed)
}

fn specialised(metadata: &Metadata, lexer: &mut Lexer, depth: u32) -> Result<Node> {
    let kind = NodeKind::Specialised(String::from_utf8_lossy(lexer.metadata_name()).into());
    lexer.expect(b'(')?;
    let (mut names, mut operands) = (Vec::new(), Vec::new());
    while lexer.next_item(operands.is_empty(), b')')? {
        let (word, mut ahead) = (lexer.word(), *lexer);
        ahead.advance(word.len());
        let named = !word.is_empty() && ahead.eat(b':');
        if named {
            *lexer = ahead;
        }
        names.push(field_name(if named { word } else { &[] }));
        operands.push(field(metadata, lexer, depth + 1)?);
    }
    Ok(Node { field_names: names.into(), ..Node::new(kind, operands) })
}

fn field(metadata: &Metadata, lexer: &mut Lexer, depth: u32) -> Result<Operand> {
    if depth > MAX_NESTING {
        return Err(lexer.error(format!("nesting is deeper than the limit of {MAX_NESTING}")));
    }
    let start = lexer.position;
    Ok(match (lexer.peek(), lexer.byte_at(start + 1)) {
        (b'"', _) => Operand::String(lexer.string()?.into()),
        (b'!', b'0'..=b'9') => {
            lexer.position += 1;
            metadata.numbered(lexer.number()?).map_or(Operand::Null, Operand::Node)
        }
        (b'!', b'"') => {
            lexer.position += 1;
            let string = Operand::String(lexer.string()?.into());
            Operand::Node(metadata.add(Node::new(NodeKind::Value, vec![string])))
        }
        (b'!', b'{') => {
            lexer.advance(2);
            let mut operands = SmallVec::<[Operand; 4]>::new();
            while lexer.next_item(operands.is_empty(), b'}')? {
                operands.push(field(metadata, lexer, depth + 1)?);
            }
            Operand::Node(metadata.add(Node::new(NodeKind::Tuple, operands.into_vec())))
        }
        (b'!', _) => Operand::Node(metadata.add(specialised(metadata, lexer, depth)?)),
        _ if lexer.eat_word("null") => Operand::Null,
        (b',' | b')' | b'}' | b':', _) => return Err(lexer.expected("a field's value")),
        _ => Operand::Text(String::from_utf8_lossy(field_text(lexer)?).into()),
    })
}

/// A field's value as it is written. Its brackets match, and it ends in no comment, so it can be printed.
fn field_text<'a>(lexer: &mut Lexer<'a>) -> Result<&'a [u8]> {
    let (start, mut end, mut open) = (lexer.position, lexer.position, SmallVec::<[u8; 8]>::new());
    while !open.is_empty() || !matches!(lexer.peek(), b',' | b')' | b'}') {
        match lexer.peek() {
            _ if lexer.at_end() => return Err(lexer.expected("the end of a field")),
            b'(' => open.push(b')'),
            b'{' => open.push(b'}'),
            b'[' => open.push(b']'),
            b'<' => open.push(b'>'),
            close @ (b')' | b'}' | b']' | b'>') if open.pop() != Some(close) => {
                return Err(lexer.error("this bracket closes nothing"));
            }
            b'"' => lexer.position = lexer.string_end(lexer.position)? - 1,
            _ => {}
        }
        end = lexer.position + 1;
        lexer.advance(1);
    }
    Ok(&lexer.source[start..end])
}
