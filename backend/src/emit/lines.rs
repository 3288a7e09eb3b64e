//! Source locations: what the metadata says of them, and where they change along a function's instructions.

use xllc_ir::metadata::{Metadata, MetadataId, MetadataKind, Node, Operand};
use xllc_ir::{GlobalId, Module};
use xllc_mc::Location;

use crate::machine::{Inst, Marks};

/// How much a compile unit asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DebugLevel {
    None,
    Directives,
    Dwarf,
}

impl DebugLevel {
    pub fn of(module: &Module) -> Self {
        CompileUnit::all(&module.metadata).map(|unit| unit.level).max().unwrap_or(Self::None)
    }
}

pub struct CompileUnit<'m> {
    pub level: DebugLevel,
    pub producer: &'m [u8],
    pub name: &'m [u8],
    pub directory: &'m [u8],
}

impl<'m> CompileUnit<'m> {
    pub fn all(metadata: &'m Metadata) -> impl Iterator<Item = Self> {
        metadata.named("llvm.dbg.cu").iter().map(|&id| {
            let unit = metadata.node(id);
            let level = match unit.field("emissionKind") {
                Some(kind) if let Some(number) = kind.as_int() => number,
                Some(kind) => (0..)
                    .zip(["NoDebug", "FullDebug", "LineTablesOnly", "DebugDirectivesOnly"])
                    .find_map(|(number, name)| (kind.as_str() == Some(name)).then_some(number))
                    .unwrap_or(0),
                None => 0,
            };
            let file = linked(unit, "file").map(|id| metadata.node(id));
            let [name, directory] =
                ["filename", "directory"].map(|field| file.map_or(&[][..], |file| text(file, field)));
            let level = match level {
                1 | 2 => DebugLevel::Dwarf,
                3 => DebugLevel::Directives,
                _ => DebugLevel::None,
            };
            Self { level, producer: text(unit, "producer"), name, directory }
        })
    }
}

fn linked(node: &Node, field: &str) -> Option<MetadataId> {
    node.field(field)?.as_node()
}

/// A string field, up to any zero byte.
pub(super) fn text<'m>(node: &'m Node, field: &str) -> &'m [u8] {
    let bytes = node.field(field).and_then(Operand::as_bytes).unwrap_or_default();
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

fn number(node: &Node, field: &str) -> u32 {
    node.field(field).and_then(Operand::as_int).unwrap_or(0) as u32
}

/// The whole path of the file that a [`Location`] names.
pub fn source_path(metadata: &Metadata, file: u32) -> Vec<u8> {
    let file = metadata.node(MetadataId(file));
    match ["directory", "filename"].map(|field| text(file, field)) {
        [_, []] => b"<unknown>".to_vec(),
        [directory, name] if directory.is_empty() || name.starts_with(b"/") => name.to_vec(),
        [directory, name] => [directory, b"/", name].concat(),
    }
}

/// A function's `DISubprogram`.
pub(super) fn subprogram(module: &Module, function: GlobalId) -> Option<&Node> {
    let attached = module.globals[function].attachments.iter().find(|each| each.0 == MetadataKind::DBG);
    attached.map(|each| module.metadata.node(each.1))
}

/// Where a function's body opens.
pub(super) fn opening(subprogram: &Node) -> Option<Location> {
    let line =
        Some(number(subprogram, "scopeLine")).filter(|&line| line > 0).unwrap_or(number(subprogram, "line"));
    Some(Location { file: linked(subprogram, "file")?.0, line, column: 0, ends_prologue: false })
}

/// Follows the instructions of one function in their final order.
pub struct Lines<'a> {
    /// `None` for a function without source locations.
    source: Option<&'a Metadata>,
    last_node: Option<MetadataId>,
    last: Option<Location>,
}

impl<'a> Lines<'a> {
    pub fn new(module: &'a Module, function: GlobalId) -> Self {
        let has_lines = subprogram(module, function).is_some() && DebugLevel::of(module) > DebugLevel::None;
        Self { source: has_lines.then_some(&module.metadata), last_node: None, last: None }
    }

    pub fn is_active(&self) -> bool {
        self.source.is_some()
    }

    /// The location that starts at this instruction, if another does. One that has none continues the last.
    #[inline]
    pub fn step(&mut self, inst: &Inst) -> Option<Location> {
        let metadata = self.source?;
        let node = inst.location.expand().filter(|_| !inst.marks.contains(Marks::FRAME))?;
        if self.last_node.replace(node) == Some(node) {
            return None;
        }
        let place = metadata.location(node)?;
        let file = linked(metadata.node(place.scope), "file")?.0;
        let location = Location { file, line: place.line, column: place.column, ends_prologue: false };
        let last = self.last.replace(location);
        (last != Some(location)).then_some(Location { ends_prologue: last.is_none(), ..location })
    }
}
