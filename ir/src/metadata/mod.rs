//! Metadata nodes and their attachments.
//!
//! The nodes that a file numbers come first, in source order. Nodes written in place follow in whatever
//! order threads met them, so nothing may be ordered by their ids.

mod location;
mod queries;
mod tbaa;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use cranelift_entity::packed_option::ReservedValue;
use rustc_hash::FxHashMap;

pub use location::Location;

use crate::bitcode::MetadataRecords;
use crate::interner::Interner;
use crate::{Constant, ConstantKind, GlobalId};

/// A metadata node of the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MetadataId(pub u32);

impl ReservedValue for MetadataId {
    fn reserved_value() -> Self {
        Self(u32::MAX)
    }

    fn is_reserved_value(&self) -> bool {
        self.0 == u32::MAX
    }
}

/// The name under which a node is attached, such as `!tbaa`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MetadataKind(pub u32);

impl MetadataKind {
    pub const DBG: Self = Self(0);
    pub const TBAA: Self = Self(1);
    pub const PROF: Self = Self(2);
    pub const RANGE: Self = Self(3);
    pub const INVARIANT_LOAD: Self = Self(4);
    pub const NONTEMPORAL: Self = Self(5);
    pub const FPMATH: Self = Self(6);
    pub const LOOP: Self = Self(7);
    pub const ALIAS_SCOPE: Self = Self(8);
    pub const NOALIAS: Self = Self(9);

    /// Whether it is one of the above.
    pub const fn is_fixed(self) -> bool {
        (self.0 as usize) < FIXED_KINDS.len()
    }
}

const FIXED_KINDS: [&str; 10] = [
    "dbg",
    "tbaa",
    "prof",
    "range",
    "invariant.load",
    "nontemporal",
    "fpmath",
    "llvm.loop",
    "alias.scope",
    "noalias",
];

pub type Attachment = (MetadataKind, MetadataId);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Null,
    Node(MetadataId),
    String(Box<[u8]>),
    Constant(Constant),
    /// Any other field of a specialised node, as written: `12`, `DW_TAG_member`, `DIFlagA | DIFlagB`.
    Text(Box<str>),
}

impl Operand {
    pub fn as_node(&self) -> Option<MetadataId> {
        if let Self::Node(id) = self { Some(*id) } else { None }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::String(bytes) = self { Some(bytes) } else { None }
    }

    /// A string that is UTF-8, or a field's text.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { std::str::from_utf8(self.as_bytes()?).ok() }
    }

    pub fn as_constant(&self) -> Option<&Constant> {
        if let Self::Constant(constant) = self { Some(constant) } else { None }
    }

    /// An integer constant, zero-extended, or a field that is an unsigned number.
    pub fn as_int(&self) -> Option<u64> {
        match self {
            &Self::Constant(Constant { ty, kind: ConstantKind::Bits(bits) }) if ty.is_int() => Some(bits),
            Self::Text(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub fn as_global(&self) -> Option<GlobalId> {
        if let ConstantKind::Global(id) = self.as_constant()?.kind { Some(id) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Tuple,
    /// Such as `DILocation`.
    Specialised(Box<str>),
    /// One string or constant where a node could stand, as in the argument `metadata !"round.dynamic"`.
    Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: NodeKind,
    pub distinct: bool,
    pub operands: Box<[Operand]>,
    /// One for each operand of a specialised node; empty where it has only a position.
    pub field_names: Box<[Cow<'static, str>]>,
}

impl Node {
    pub fn new(kind: NodeKind, operands: Vec<Operand>) -> Self {
        Self { kind, distinct: false, operands: operands.into(), field_names: Box::default() }
    }

    /// The name of a specialised node's kind.
    pub fn specialised(&self) -> Option<&str> {
        if let NodeKind::Specialised(kind) = &self.kind { Some(kind) } else { None }
    }

    pub fn field(&self, name: &str) -> Option<&Operand> {
        self.operands.get(self.field_names.iter().position(|each| **each == *name)?)
    }

    /// [`Operand::Null`] past the end.
    pub fn operand(&self, index: usize) -> &Operand {
        self.operands.get(index).unwrap_or(&Operand::Null)
    }
}

#[derive(Debug)]
struct Decoded {
    node: Node,
    tag: OnceLock<Option<Box<tbaa::Tag>>>,
}

impl Decoded {
    fn new(node: Node) -> Box<Self> {
        Box::new(Self { node, tag: OnceLock::new() })
    }
}

#[derive(Debug, Default)]
struct Entry {
    decoded: OnceLock<Box<Decoded>>,
    /// In [`Metadata::deferred_text`].
    text: Range<u32>,
}

/// A node without a number. A location is kept as four numbers until somebody wants it as a node.
#[derive(Debug)]
struct InPlace {
    decoded: OnceLock<Box<Decoded>>,
    location: Option<Location>,
}

/// The metadata of a module. A reader [`declare`](Self::declare)s the numbered nodes, then
/// [`define`](Self::define)s them.
#[derive(Debug, Default)]
pub struct Metadata {
    declared: Vec<Entry>,
    in_place: boxcar::Vec<InPlace>,
    /// The first nodes whose number in the file is their id; the others are in `renumbered`.
    in_sequence: u64,
    renumbered: FxHashMap<u64, MetadataId>,
    deferred_text: Vec<u8>,
    /// What the declared nodes are decoded from, if the module came from bitcode.
    records: Option<MetadataRecords>,
    named: Vec<(Box<str>, Vec<MetadataId>)>,
    positions: FxHashMap<Box<str>, usize>,
    /// Those that are not fixed.
    kinds: Interner<Box<str>, Box<str>>,
    /// The declared tuples that equal another.
    twins: OnceLock<rustc_hash::FxHashSet<MetadataId>>,
}

impl Metadata {
    fn decoded(&self, id: MetadataId) -> &Decoded {
        let Some(entry) = self.declared.get(id.0 as usize) else {
            let InPlace { decoded, location } = &self.in_place[id.0 as usize - self.declared.len()];
            return decoded.get_or_init(|| Decoded::new(location.expect("a node or a location").to_node()));
        };
        entry.decoded.get_or_init(|| {
            Decoded::new(match (&self.records, self.text_of(entry)) {
                (Some(records), _) => records.decode(id),
                (None, []) => Node::new(NodeKind::Tuple, Vec::new()),
                (None, text) => crate::text::decode_specialised(self, text),
            })
        })
    }

    fn text_of(&self, entry: &Entry) -> &[u8] {
        &self.deferred_text[entry.text.start as usize..entry.text.end as usize]
    }

    /// Whether a declared node is a tuple, without decoding it.
    fn is_declared_tuple(&self, id: MetadataId) -> bool {
        match &self.records {
            Some(records) => records.is_tuple(id),
            None => self.declared[id.0 as usize].text.is_empty(),
        }
    }

    pub fn node(&self, id: MetadataId) -> &Node {
        &self.decoded(id).node
    }

    /// The nodes of `!name = !{...}`; none if there is no such list.
    pub fn named(&self, name: &str) -> &[MetadataId] {
        self.positions.get(name).map_or(&[], |&position| &self.named[position].1)
    }

    pub fn named_lists(&self) -> impl Iterator<Item = (&str, &[MetadataId])> {
        self.named.iter().map(|(name, nodes)| (&**name, &**nodes))
    }

    /// The kind of attachment of this name, whether or not the module uses it.
    pub fn kind(&self, name: &str) -> MetadataKind {
        let fixed = FIXED_KINDS.iter().position(|&each| each == name).map(|index| index as u32);
        MetadataKind(
            fixed
                .unwrap_or_else(|| FIXED_KINDS.len() as u32 + self.kinds.intern_borrowed(name, Clone::clone)),
        )
    }

    pub fn kind_name(&self, kind: MetadataKind) -> &str {
        FIXED_KINDS
            .get(kind.0 as usize)
            .copied()
            .unwrap_or_else(|| self.kinds.get(kind.0 - FIXED_KINDS.len() as u32))
    }

    /// The ids below this are the declared nodes.
    pub fn declared_count(&self) -> u32 {
        self.declared.len() as u32
    }

    /// The node that the file calls `!number`.
    #[inline]
    pub fn numbered(&self, number: u64) -> Option<MetadataId> {
        if number < self.in_sequence {
            Some(MetadataId(number as u32))
        } else {
            self.renumbered.get(&number).copied()
        }
    }

    /// `None` if the number is taken. All declarations come before the first [`add`](Self::add).
    pub fn declare(&mut self, number: u64) -> Option<MetadataId> {
        assert!(self.in_place.is_empty());
        let id = MetadataId(self.declared_count());
        if self.numbered(number).is_some() {
            return None;
        } else if number == self.in_sequence && self.renumbered.is_empty() {
            self.in_sequence += 1;
        } else {
            self.renumbered.insert(number, id);
        }
        self.declared.push(Entry::default());
        Some(id)
    }

    pub fn define(&self, id: MetadataId, node: Node) {
        self.declared[id.0 as usize].decoded.get_or_init(|| Decoded::new(node));
    }

    /// Defines a specialised node by its text, to be decoded on demand.
    pub(crate) fn defer(&mut self, id: MetadataId, text: &[u8]) {
        let start = self.deferred_text.len() as u32;
        self.deferred_text.extend_from_slice(text);
        self.declared[id.0 as usize].text = start..self.deferred_text.len() as u32;
    }

    /// Declares the nodes of a bitcode file, to be decoded on demand. They are the only declared ones.
    pub(crate) fn defer_records(&mut self, records: MetadataRecords) {
        assert!(self.declared.is_empty() && self.in_place.is_empty());
        self.declared.resize_with(records.node_count(), Entry::default);
        self.records = Some(records);
    }

    pub(crate) fn records(&self) -> Option<&MetadataRecords> {
        self.records.as_ref()
    }

    /// Adds a node that prints in place. Any thread may call it.
    pub fn add(&self, node: Node) -> MetadataId {
        self.add_in_place(InPlace { decoded: Decoded::new(node).into(), location: None })
    }

    /// Adds a distinct tuple, whose operands may name it. It prints under its id, so only one thread may add these.
    pub fn add_distinct(&self, operands: impl FnOnce(MetadataId) -> Vec<Operand>) -> MetadataId {
        let id = self.add_in_place(InPlace { decoded: OnceLock::new(), location: None });
        let node = Node { distinct: true, ..Node::new(NodeKind::Tuple, operands(id)) };
        self.in_place[id.0 as usize - self.declared.len()].decoded.get_or_init(|| Decoded::new(node));
        id
    }

    fn add_in_place(&self, entry: InPlace) -> MetadataId {
        MetadataId(self.declared_count() + self.in_place.push(entry) as u32)
    }

    pub fn extend_named(&mut self, name: &str, nodes: &[MetadataId]) {
        let position = *self.positions.entry(name.into()).or_insert_with(|| {
            self.named.push((name.into(), Vec::new()));
            self.named.len() - 1
        });
        self.named[position].1.extend_from_slice(nodes);
    }
}
