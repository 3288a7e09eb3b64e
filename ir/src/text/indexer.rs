//! Reads all but the bodies: first every name, then types, attribute groups, globals and metadata.

use cranelift_entity::EntityRef;
use memchr::memmem;

use super::lexer::{Lexer, Name, unescape};
use super::parser::{Parser, Symbols, check_global_use};
use super::skim::{self, Entity, EntityKind};
use super::{BodyReader, BodySpan, Index};
use crate::limits::MAX_NESTING;
use crate::reader::ReadOptions;
use crate::{
    BlockAddress, Comdat, ComdatKind, DataLayout, Diagnostic, Global, GlobalId, GlobalKind, Module, Result,
    StructType, Type, Variable,
};

struct Indexer<'a> {
    source: &'a [u8],
    entities: Vec<Entity>,
    module: Module,
    symbols: Symbols,
}

/// Reads and verifies everything but the function bodies.
pub fn index(source: &[u8], options: &ReadOptions) -> Result<(Module, Index)> {
    let entities = skim::entities(source)?;
    let mut indexer = Indexer { source, entities, module: Module::default(), symbols: Symbols::default() };
    indexer.declare_names()?;
    if let Some(layout) =
        options.layout.and_then(|layout| layout(&indexer.module.triple, &indexer.module.layout))
    {
        indexer.module.layout = layout;
    }
    indexer.read_types()?;
    indexer.read_attribute_groups()?;
    indexer.find_block_addresses();
    let mut index = Index { keep_names: options.keep_names, ..Index::default() };
    indexer.read_definitions(&mut index)?;
    let Indexer { mut module, symbols, .. } = indexer;
    index.symbols = symbols;
    module.identify_intrinsics();
    declare_intrinsics(&mut module, &index, source);
    crate::verify::verify_module(&module)?;
    Ok((module, index))
}

/// Declares the intrinsics that are called without a declaration, each with the type of its first call.
fn declare_intrinsics(module: &mut Module, index: &Index, source: &[u8]) {
    let finder = memmem::Finder::new(b"@llvm.");
    for body in 0..index.bodies.len() {
        let lexer = Lexer { source: &source[index.bodies[body].start..index.bodies[body].end], position: 0 };
        if finder.find_iter(lexer.source).all(|at| module.global_named(lexer.word_at(at + 1)).is_some()) {
            continue;
        }
        for global in BodyReader::new(module, index, source).undeclared_intrinsics(body) {
            module.add_global(global);
        }
    }
}

fn redefinition(lexer: &Lexer, start: u32) -> Box<Diagnostic> {
    Diagnostic::at(start, format!("redefinition of `{}`", lexer.token_at(start)))
}

impl<'a> Indexer<'a> {
    fn lexers(&self, kind: EntityKind) -> Vec<Lexer<'a>> {
        self.entities.iter().filter(|each| each.kind == kind).map(|each| each.lexer(self.source)).collect()
    }

    fn declare_names(&mut self) -> Result<()> {
        for at in 0..self.entities.len() {
            let mut lexer = self.entities[at].lexer(self.source);
            let start = lexer.offset();
            match self.entities[at].kind {
                EntityKind::Header => self.header(&mut lexer)?,
                EntityKind::Comdat => {
                    let name: Box<[u8]> = lexer.name()?.bytes().into();
                    lexer.expect(b'=')?;
                    lexer.expect_word("comdat")?;
                    let kind = lexer
                        .keyword(ComdatKind::from_name)
                        .ok_or_else(|| lexer.expected("a comdat kind"))?;
                    let id = self.module.comdats.push(Comdat { name: name.clone(), kind });
                    if self.symbols.comdats.insert(name, id).is_some() {
                        return Err(redefinition(&lexer, start));
                    }
                }
                EntityKind::Function(0) => return Err(lexer.error("this function has no name")),
                EntityKind::Function(name) => {
                    self.declare_global(Lexer { position: name as usize, ..lexer })?;
                    continue;
                }
                EntityKind::Variable => {
                    self.declare_global(lexer)?;
                    continue;
                }
                EntityKind::Metadata if let Some((number, end)) = lexer.digits_at(lexer.position + 1) => {
                    let id =
                        self.module.metadata.declare(number).ok_or_else(|| redefinition(&lexer, start))?;
                    lexer.seek(end);
                    lexer.expect(b'=')?;
                    let text = lexer.rest();
                    lexer.eat_word("distinct");
                    if lexer.peek() != b'!' || !lexer.byte_at(lexer.position + 1).is_ascii_alphabetic() {
                        continue;
                    }
                    self.module.metadata.defer(id, text);
                    self.entities[at].kind = EntityKind::Ignored;
                    lexer.metadata_name();
                    lexer.parenthesised()?;
                }
                _ => continue,
            }
            if !lexer.at_end() {
                return Err(lexer.expected("a top-level entity"));
            }
        }
        Ok(())
    }

    fn header(&mut self, lexer: &mut Lexer) -> Result<()> {
        let module = &mut self.module;
        match lexer.take_word() {
            b"source_filename" => {
                lexer.expect(b'=')?;
                module.source_filename = Some(lexer.string()?.into());
            }
            b"module" => {
                lexer.expect_word("asm")?;
                // The processor and features that it was written for: the target's assembler takes what it knows.
                if lexer.peek() == b'(' {
                    lexer.parenthesised()?;
                }
                loop {
                    module.assembly.extend_from_slice(&lexer.string()?);
                    if module.assembly.last().is_some_and(|&last| last != b'\n') {
                        module.assembly.push(b'\n');
                    }
                    if lexer.peek() != b'"' {
                        break;
                    }
                }
            }
            _ if lexer.eat_word("triple") => {
                lexer.expect(b'=')?;
                module.triple = lexer.text()?.into();
            }
            _ => {
                lexer.expect_word("datalayout")?;
                lexer.expect(b'=')?;
                let start = lexer.offset();
                module.layout = DataLayout::parse(&lexer.text()?)
                    .map_err(|error| Diagnostic::at(start, error.message))?;
            }
        }
        Ok(())
    }

    /// Adds a global that has only its name so far.
    fn declare_global(&mut self, mut lexer: Lexer) -> Result<()> {
        let (start, name) = (lexer.offset(), lexer.name()?);
        let mut global = Global::new(&name.bytes(), Type::VOID, GlobalKind::Variable(Variable::default()));
        global.unnamed = matches!(name, Name::Number(_));
        let id = self.module.add_global(global).ok_or_else(|| redefinition(&lexer, start))?;
        match name {
            Name::Number(number) if self.symbols.numbered_globals.insert(number, id).is_some() => {
                Err(redefinition(&lexer, start))
            }
            _ => Ok(()),
        }
    }

    fn read_types(&mut self) -> Result<()> {
        let (mut structs, mut aliases) = (Vec::new(), Vec::new());
        for mut lexer in self.lexers(EntityKind::Type) {
            let start = lexer.offset();
            let name: Box<[u8]> = lexer.name()?.bytes().into();
            lexer.expect(b'=')?;
            lexer.expect_word("type")?;
            if !Parser::new(&self.module, &self.symbols, lexer).at_struct() && lexer.word() != b"opaque" {
                aliases.push((start, name, lexer));
                continue;
            }
            let ty = self.module.types.declare(&name);
            if self.symbols.types.insert(name, ty).is_some() {
                return Err(redefinition(&lexer, start));
            }
            self.module.named_types.push(ty);
            structs.push((start, ty, lexer));
        }
        let too_deep = |start| {
            Diagnostic::at(
                start,
                format!("this type holds itself, or nests deeper than the limit of {MAX_NESTING}"),
            )
        };
        // Aliases are copied into their users, so a chain of them would multiply a type's text.
        let mut resolved = Vec::new();
        for (start, name, lexer) in aliases {
            let mut parser = Parser::new(&self.module, &self.symbols, lexer);
            let ty = parser.ty()?;
            parser.finish_entity()?;
            let is_plain = !ty.is_compound();
            resolved.push((start, name, ty, lexer));
            if is_plain
                && let Some((start, name, ..)) = resolved.pop()
                && self.symbols.types.insert(name, ty).is_some()
            {
                return Err(redefinition(&lexer, start));
            }
        }
        for (start, name, ty, lexer) in resolved {
            if self.symbols.types.insert(name, ty).is_some() {
                return Err(redefinition(&lexer, start));
            }
        }
        let mut parser = Parser::new(&self.module, &self.symbols, Lexer::new(&[], 0));
        for &(_, ty, lexer) in &structs {
            parser.lexer = lexer;
            if !parser.eat_word("opaque") {
                let (fields, packed) = parser.struct_fields()?;
                self.module.types.define(ty, StructType { fields: fields[..].into(), packed });
            }
            parser.finish_entity()?;
        }
        structs.iter().try_for_each(|&(start, ty, _)| {
            self.module.types.shape(ty).map(drop).ok_or_else(|| too_deep(start))
        })
    }

    fn read_attribute_groups(&mut self) -> Result<()> {
        for lexer in self.lexers(EntityKind::AttributeGroup) {
            let mut parser = Parser::new(&self.module, &self.symbols, lexer);
            parser.take_word();
            parser.expect(b'#')?;
            let (number, mut list) = (parser.number()?, Vec::new());
            parser.expect(b'=')?;
            parser.expect(b'{')?;
            while !parser.eat(b'}') {
                parser.attribute(&mut list)?;
            }
            parser.finish_entity()?;
            self.symbols.attribute_groups.entry(number).or_default().extend(list);
        }
        Ok(())
    }

    /// A malformed use is left for the reader of the constant to report.
    fn find_block_addresses(&mut self) {
        for after in skim::block_addresses(self.source) {
            let mut parser = Parser::new(&self.module, &self.symbols, Lexer::new(self.source, after));
            let function = parser.expect(b'(').and_then(|()| parser.global());
            let (comma, start) = (parser.eat(b','), parser.offset());
            let (true, Ok(function), Ok(label)) = (comma, function, parser.name_after(b'%')) else {
                continue;
            };
            let label: Box<[u8]> = label.bytes().into();
            let labels = self.symbols.block_addresses.entry(function).or_default();
            labels.entry(label).or_insert_with_key(|label| {
                (self.module.block_addresses.push(BlockAddress { function, label: label.clone() }), start)
            });
        }
    }

    fn read_definitions(&mut self, index: &mut Index) -> Result<()> {
        let mut parser = Parser::new(&self.module, &self.symbols, Lexer::new(&[], 0));
        parser.unchecked_globals = Some(Vec::new());
        let (mut globals, mut lists) = (Vec::with_capacity(self.module.globals.len()), Vec::new());
        for entity in &self.entities {
            parser.lexer = entity.lexer(self.source);
            match entity.kind {
                EntityKind::Variable => globals.push(parser.variable_or_alias()?),
                EntityKind::Function(name) => {
                    let (function, params) = (GlobalId::new(globals.len()), index.param_names.len());
                    let global = parser.function_header(name, &mut index.param_names)?;
                    let defined = global.as_function().is_some_and(|function| function.defined);
                    globals.push(global);
                    if defined {
                        index.bodies.push(BodySpan {
                            function,
                            params,
                            start: parser.position,
                            end: parser.source.len(),
                        });
                        continue;
                    }
                }
                EntityKind::Metadata => match parser.metadata_reference()? {
                    Some(id) => {
                        parser.expect(b'=')?;
                        let distinct = parser.eat_word("distinct");
                        self.module.metadata.define(id, parser.tuple(distinct)?);
                    }
                    None => {
                        if !parser.at_metadata_name() {
                            return Err(parser.expected("a metadata name"));
                        }
                        let (name, mut nodes) = (parser.metadata_name(), Vec::new());
                        b"=!{".iter().try_for_each(|&byte| parser.expect(byte))?;
                        while parser.next_item(nodes.is_empty(), b'}')? {
                            nodes.push(parser.metadata_node()?);
                        }
                        lists.push((String::from_utf8_lossy(&unescape(name)).into_owned(), nodes));
                    }
                },
                _ => continue,
            }
            parser.finish_entity()?;
        }
        let uses = parser.unchecked_globals.unwrap_or_default();
        for (declared, global) in self.module.globals.values_mut().zip(globals) {
            *declared =
                Global { name: std::mem::take(&mut declared.name), unnamed: declared.unnamed, ..global };
        }
        for (name, nodes) in lists {
            self.module.metadata.extend_named(&name, &nodes);
        }
        uses.into_iter().try_for_each(|each| check_global_use(&self.module, each))
    }
}
