//! Reads all but the instructions.
//!
//! The module is frozen before any body is read, yet a function's block also holds its attachments, the
//! metadata that only it uses, and any `blockaddress` in its code. So each is skimmed once for those.

use rustc_hash::FxHashMap;

use super::constants::{self, Form, Table, Unfolder};
use super::file::{Container, Parts};
use super::globals::{self, GlobalReader, Links, Names};
use super::metadata::{self, MetadataRecords};
use super::stream::{self, BlockInfo, Entry, Fields, Records, Span};
use super::{Allowance, BodySpan, Index, attributes, block, malformed, types, unknown};
use crate::reader::ReadOptions;
use crate::text::excerpt;
use crate::{AttributeList, BlockAddress, DataLayout, Diagnostic, GlobalId, Module, Result, SyncScope, Type};

const VERSION: u32 = 1;
const TRIPLE: u32 = 2;
const DATA_LAYOUT: u32 = 3;
const ASSEMBLY: u32 = 4;
const SECTION_NAME: u32 = 5;
const COLLECTOR_NAME: u32 = 11;
const SOURCE_FILENAME: u32 = 16;
/// A library's name, the offset of the symbols, a count of metadata, a hash, the processor that the module's
/// assembly was written for, and the globals' identifiers in summaries.
const IGNORED: [u32; 6] = [6, 13, 15, 17, 19, 20];

/// The order in which LLVM's text has the kinds of globals.
const TEXT_ORDER: [u32; 4] = [globals::VARIABLE, globals::ALIAS, globals::IFUNC, globals::FUNCTION];

struct Indexer<'a> {
    file: &'a [u8],
    names: Names<'a>,
    /// The inner blocks of the module, and the records of its comdats and globals, as the file orders them.
    blocks: Vec<Span>,
    comdats: Vec<Vec<u64>>,
    globals: Vec<(u32, Vec<u64>)>,
    module: Module,
    index: Index,
}

/// Reads and verifies everything but the function bodies.
pub fn index(source: &[u8], options: &ReadOptions) -> Result<(Module, Index)> {
    let mut container = Container::default();
    let indexed = container.open(source).and_then(|parts| {
        let mut indexer = Indexer::new(source, &container, &parts, options);
        indexer.run(parts.module, options).map(|()| (indexer.module, indexer.index))
    });
    indexed.map_err(|error| container.blame(error))
}

impl<'a> Indexer<'a> {
    fn new(source: &'a [u8], container: &Container, parts: &Parts<'a>, options: &ReadOptions) -> Self {
        let index = Index {
            keep_names: options.keep_names,
            container: container.clone(),
            info: BlockInfo::default(),
            allowance: Allowance::for_file(source.len()),
            types: Vec::new(),
            attribute_lists: vec![AttributeList::default()],
            values: Table::default(),
            block_addresses: FxHashMap::default(),
            metadata_kinds: metadata::KindNames::default(),
            bundle_tags: Vec::new(),
            sync_scopes: Vec::new(),
            alloca_space: 0,
            bodies: Vec::new(),
        };
        Self {
            file: &source[container.stream.clone()],
            names: Names { strings: parts.strings, ..Names::default() },
            blocks: Vec::new(),
            comdats: Vec::new(),
            globals: Vec::new(),
            module: Module::default(),
            index,
        }
    }

    fn run(&mut self, module: Span, options: &ReadOptions) -> Result<()> {
        self.read_module_block(module)?;
        self.index.alloca_space = self.module.layout.alloca_space;
        if let Some(layout) =
            options.layout.and_then(|layout| layout(&self.module.triple, &self.module.layout))
        {
            self.module.layout = layout;
        }
        self.read_types_and_attributes()?;
        self.read_name_tables()?;
        let links = self.declare_globals()?;
        self.read_constants(&links)?;
        let mut metadata = self.read_metadata()?;
        self.skim_functions(&mut metadata)?;
        self.module.metadata.defer_records(metadata);
        self.module.identify_intrinsics();
        crate::verify::verify_module(&self.module)
    }

    fn spans(&self, id: u32) -> Vec<Span> {
        self.blocks.iter().copied().filter(|span| span.id == id).collect()
    }

    fn only_span(&self, id: u32) -> Result<Option<Span>> {
        match self.spans(id)[..] {
            [] => Ok(None),
            [span] => Ok(Some(span)),
            _ => Err(malformed("a block that a module has once comes twice")),
        }
    }

    fn read_module_block(&mut self, span: Span) -> Result<()> {
        let (none, module) = (BlockInfo::default(), &mut self.module);
        let (mut records, mut operands, mut version) = (Records::new(self.file, span, &none), Vec::new(), 0);
        loop {
            match records.next(&mut operands)? {
                Entry::Block(span) => self.blocks.push(span),
                Entry::Record(VERSION) => version = Fields(&operands).next()?,
                Entry::Record(TRIPLE) => module.triple = stream::text(&operands).into(),
                Entry::Record(DATA_LAYOUT) => module.layout = DataLayout::parse(&stream::text(&operands))?,
                Entry::Record(ASSEMBLY) => module.assembly = stream::bytes(&operands).into(),
                Entry::Record(SOURCE_FILENAME) => module.source_filename = Some(stream::bytes(&operands)),
                Entry::Record(SECTION_NAME) => self.names.sections.push(stream::bytes(&operands)),
                Entry::Record(COLLECTOR_NAME) => self.names.collectors.push(stream::text(&operands)),
                Entry::Record(globals::COMDAT) => self.comdats.push(operands.clone()),
                Entry::Record(code) if TEXT_ORDER.contains(&code) => {
                    self.globals.push((code, operands.clone()))
                }
                Entry::Record(code) if IGNORED.contains(&code) => {}
                // It might be a new kind of global, which would shift the numbers of all later values.
                Entry::Record(code) => return Err(unknown("kind of record in a module", code.into())),
                Entry::End => break,
            }
        }
        if module.assembly.last().is_some_and(|&last| last != b'\n') {
            module.assembly.push(b'\n');
        }
        if version != 2 {
            return Err(Diagnostic::new(format!("version {version} of the bitcode format is not supported")));
        }
        if let Some(span) = self.only_span(block::INFO)? {
            self.index.info = BlockInfo::read(self.file, span)?;
        }
        Ok(())
    }

    fn read_types_and_attributes(&mut self) -> Result<()> {
        let [types, groups, lists] =
            [block::TYPES, block::ATTRIBUTE_GROUPS, block::ATTRIBUTE_LISTS].map(|id| self.only_span(id));
        let (module, index) = (&mut self.module, &mut self.index);
        let open = |span| Records::new(self.file, span, &index.info);
        if let Some(span) = types? {
            index.types = types::read(open(span), module)?;
        }
        if let Some((groups, lists)) = groups?.zip(lists?) {
            let groups = attributes::read_groups(open(groups), module, &index.types)?;
            index.attribute_lists.extend(attributes::read_lists(
                open(lists),
                module,
                &groups,
                &index.allowance,
            )?);
        }
        Ok(())
    }

    fn read_name_tables(&mut self) -> Result<()> {
        let (index, mut operands) = (&mut self.index, Vec::new());
        let tables = [block::METADATA_KINDS, block::BUNDLE_TAGS, block::SYNC_SCOPES];
        for &span in self.blocks.iter().filter(|span| tables.contains(&span.id)) {
            let mut records = Records::new(self.file, span, &index.info);
            while records.next_record(&mut operands)?.is_some() {
                let mut fields = Fields(&operands);
                match span.id {
                    block::METADATA_KINDS => index.metadata_kinds.add(fields.next()?, fields.0),
                    block::BUNDLE_TAGS => index.bundle_tags.push(stream::text(&operands)),
                    _ => {
                        let name = stream::bytes(&operands);
                        index.sync_scopes.push(SyncScope::from_name(&name).ok_or(name));
                    }
                }
            }
        }
        if index.sync_scopes.is_empty() {
            index.sync_scopes = vec![Ok(SyncScope::SingleThread), Ok(SyncScope::System)];
        }
        Ok(())
    }

    /// The links of each global, by its id.
    fn declare_globals(&mut self) -> Result<Vec<Links>> {
        for operands in &self.comdats {
            let reader = GlobalReader { names: &self.names, module: &self.module, index: &self.index };
            let comdat = reader.comdat(Fields(operands))?;
            self.module.comdats.push(comdat);
        }
        let mut order: Vec<usize> = (0..self.globals.len()).collect();
        order.sort_by_key(|&number| TEXT_ORDER.iter().position(|&code| code == self.globals[number].0));
        let unset = constants::Entry { ty: Type::VOID, form: Form::Bits(0) };
        self.index.values.entries.resize(order.len(), unset);
        let (mut all_links, mut unnamed) = (Vec::with_capacity(order.len()), 0u32);
        for number in order {
            let (code, operands) = &self.globals[number];
            let reader = GlobalReader { names: &self.names, module: &self.module, index: &self.index };
            let (mut global, links) = reader.global(*code, Fields(operands))?;
            if global.name.is_empty() {
                (global.name, global.unnamed) = (unnamed.to_string().into_bytes().into(), true);
                unnamed += 1;
            }
            let ty = global.pointer_type();
            let id = self.module.add_global(global).ok_or_else(|| malformed("two globals have one name"))?;
            self.index.values.entries[number] = constants::Entry { ty, form: Form::Global(id) };
            all_links.push(links);
        }
        Ok(all_links)
    }

    fn read_constants(&mut self, links: &[Links]) -> Result<()> {
        for span in self.spans(block::CONSTANTS) {
            let index = &mut self.index;
            index.values.read(Records::new(self.file, span, &index.info), &index.types, &mut Vec::new())?;
        }
        let values = &self.index.values;
        let addressed: Result<Vec<_>> =
            values.block_addresses().map(|each| values.addressed_block(each)).collect();
        addressed?.into_iter().for_each(|(function, block)| self.add_block_address(function, block));
        let local = Table::default();
        for (id, links) in self.module.globals.keys().zip(links) {
            let unfolder = Unfolder { module: &self.module, index: &self.index, local: &local };
            let global = &self.module.globals[id];
            let kind = links.resolve(global, &unfolder).map_err(|error| {
                Diagnostic::new(format!("in `@{}`: {}", excerpt(&global.name), error.message))
            })?;
            if let Some(kind) = kind {
                self.module.globals[id].kind = kind;
            }
        }
        Ok(())
    }

    fn add_block_address(&mut self, function: GlobalId, block: u64) {
        self.index.block_addresses.entry(function).or_default().entry(block).or_insert_with(|| {
            let label = format!("addressed.{block}").into_bytes().into();
            self.module.block_addresses.push(BlockAddress { function, label })
        });
    }

    fn read_metadata(&mut self) -> Result<MetadataRecords> {
        let (mut metadata, mut uses) = (MetadataRecords::new(self.file.len()), Vec::new());
        for span in self.spans(block::METADATA) {
            let records = Records::new(self.file, span, &self.index.info);
            uses.extend(metadata.read(records, &self.module, &self.index)?);
        }
        let scope = metadata.finish_module();
        for each in uses {
            match each {
                metadata::Use::Named(name, numbers) => {
                    let nodes = numbers.iter().map(|&number| metadata.node(scope, number));
                    self.module.metadata.extend_named(&name, &nodes.collect::<Result<Vec<_>>>()?);
                }
                metadata::Use::Attached(value, pairs) => {
                    let mut list = Vec::new();
                    metadata.attachments(&self.module, &self.index, scope, &pairs, &mut list)?;
                    self.module.globals[self.index.values.global(value)?].attachments.append(&mut list);
                }
            }
        }
        Ok(metadata)
    }

    /// The blocks of the bodies come in the order of the functions that have one.
    fn skim_functions(&mut self, metadata: &mut MetadataRecords) -> Result<()> {
        let is_defined =
            |id: &GlobalId| self.module.globals[*id].as_function().is_some_and(|each| each.defined);
        let functions: Vec<GlobalId> = self.module.globals.keys().filter(is_defined).collect();
        let spans = self.spans(block::FUNCTION);
        if functions.len() != spans.len() {
            return Err(malformed("there is not one body for each function that is defined"));
        }
        let (mut operands, mut addressed) = (Vec::new(), Vec::new());
        for (function, span) in functions.into_iter().zip(spans) {
            let index = &self.index;
            let open = |span| Records::new(self.file, span, &index.info);
            let (mut records, start) = (open(span), metadata.scope_start());
            while let Some(inner) = records.next_block()? {
                let mut records = open(inner);
                match inner.id {
                    block::METADATA => drop(metadata.read(records, &self.module, index)?),
                    block::CONSTANTS => {
                        while let Some(code) = records.next_record(&mut operands)? {
                            if code == constants::BLOCK_ADDRESS {
                                addressed.push(index.values.addressed_block(&operands)?);
                            }
                        }
                    }
                    // The function's own record comes first. Those of instructions have an odd length.
                    block::ATTACHMENTS
                        if records.next_record(&mut operands)?.is_some() && operands.len() % 2 == 0 =>
                    {
                        let mut list = Vec::new();
                        metadata.attachments(
                            &self.module,
                            index,
                            metadata.scope_from(start),
                            &operands,
                            &mut list,
                        )?;
                        self.module.globals[function].attachments.append(&mut list);
                    }
                    _ => {}
                }
            }
            self.index.bodies.push(BodySpan { function, span, metadata: metadata.scope_from(start) });
        }
        metadata.close_scopes(self.index.bodies.iter().map(|body| body.metadata));
        addressed.into_iter().for_each(|(function, block)| self.add_block_address(function, block));
        Ok(())
    }
}
