//! Source locations, and where they change along a function's finished code.

use std::ops::Range;

use cranelift_entity::EntityRef;
use xllc_ir::metadata::{Metadata, MetadataId};
use xllc_ir::{Block, GlobalId, Module};
use xllc_mc::{LocalLabel, Location, SourceMark, Stem};

use super::records::{Record, UnitRecord, file, subprogram, units};
use super::scopes::{ScopeId, Scopes};
use super::{MachineDebug, Source, SourceId};
use crate::machine::{Inst, MachineFunction, Marks, Traits};

/// How much a compile unit asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DebugLevel {
    None,
    /// A line table alone.
    Directives,
    /// Also functions and inlined calls.
    Lines,
    Full,
}

impl DebugLevel {
    pub fn of(module: &Module) -> Self {
        units(&module.metadata).map(|unit| unit.level).max().unwrap_or(Self::None)
    }

    pub fn of_function(module: &Module, function: GlobalId) -> Self {
        let metadata = &module.metadata;
        match subprogram(module, function).map(|id| metadata.node(id).field("unit")?.as_node()) {
            Some(Some(unit)) if !metadata.named("llvm.dbg.cu").is_empty() => {
                UnitRecord::of(metadata, unit).level
            }
            Some(_) => Self::of(module),
            None => Self::None,
        }
    }
}

/// The whole path of the file that a [`Location`] names.
pub fn source_path(metadata: &Metadata, key: u32) -> Vec<u8> {
    match file(metadata, MetadataId(key)) {
        [_, []] => b"<unknown>".to_vec(),
        [directory, name] if directory.is_empty() || name.starts_with(b"/") => name.to_vec(),
        [directory, name] => [directory, b"/", name].concat(),
    }
}

/// Where a function's body opens.
pub fn opening(module: &Module, function: GlobalId) -> Option<Location> {
    let record = Record::of(&module.metadata, subprogram(module, function)?);
    let line = if record.scope_line > 0 { record.scope_line } else { record.line };
    Some(Location { file: record.file?.0, line, column: 0, ends_prologue: false })
}

/// Instructions that have one address.
pub(super) struct Packet {
    pub block: Block,
    pub insts: Range<u32>,
    pub source: Source,
}

/// Leaves out what makes no code.
pub(super) fn packets(function: &MachineFunction, debug: &MachineDebug) -> Vec<Packet> {
    let (isa, mut packets) = (function.isa, Vec::<Packet>::new());
    for block in function.blocks_in_layout() {
        let (first, mut end) = (packets.len(), 0);
        for bundle in function[block].insts.chunk_by(|_, next| next.marks.contains(Marks::BUNDLED)) {
            end += bundle.len() as u32;
            if bundle.iter().all(|inst| isa.has(inst, Traits::EMPTY)) {
                continue;
            }
            // The source of a packet is that of what can be observed in it, if anything can.
            let rank = |inst: &&Inst| {
                let (source, is_seen) = (debug.source(inst), Traits::STORE | Traits::SIDE_EFFECTS);
                (
                    source.location.is_some(),
                    isa.has(inst, Traits::CALL),
                    isa.has(inst, is_seen),
                    source.moment.is_some(),
                )
            };
            let giver = if let [only] = bundle { Some(only) } else { bundle.iter().rev().max_by_key(rank) };
            let source = giver.map(|inst| debug.source(inst)).unwrap_or_default();
            packets.push(Packet { block, insts: end - bundle.len() as u32..end, source });
        }
        // What opens a block would else seem to belong to whatever lies before it.
        let own = &mut packets[first..];
        let known = own.iter().position(|each| each.source.location.is_some() || each.source.is_merged);
        if let Some(known) = known.filter(|_| block != function.entry()) {
            let Source { location, moment, .. } = own[known].source;
            own[..known].iter_mut().for_each(|each| each.source = Source { location, moment, ..each.source });
        }
    }
    packets
}

/// What debug information says at one packet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub has_label: bool,
    /// `None` if it continues the last.
    location: Option<Location>,
    scope: ScopeId,
}

/// The scopes of a function with their ranges, and a mark for each packet.
pub(super) fn follow(module: &Module, function: GlobalId, packets: &[Packet]) -> (Scopes, Vec<Mark>) {
    let metadata = &module.metadata;
    let mut scopes = Scopes::new(subprogram(module, function).expect("a subprogram"));
    let (mut last_node, mut last, mut scope) = (None, None::<Location>, ScopeId::ROOT);
    let mut marks = Vec::with_capacity(packets.len());
    for (place, Packet { source, .. }) in (0..).zip(packets) {
        let (mut location, old_scope) = (None, scope);
        if let Some(node) = source.location.expand().filter(|&node| last_node.replace(node) != Some(node)) {
            if let Some((inner, found)) = metadata.location(node).map(|each| scopes.locate(metadata, each)) {
                (scope, location) = (inner, found);
            }
        } else if source.is_merged && source.location.is_none() {
            // Line 0 is no line.
            (last_node, scope) = (None, ScopeId::ROOT);
            location = last.map(|last| Location { line: 0, column: 0, ..last });
        }
        scopes.enter(old_scope, scope, place);
        let location = location.and_then(|location| {
            let old = last.replace(location);
            let is_new = old != Some(location) || scopes[old_scope].frame != scopes[scope].frame;
            is_new.then_some(Location { ends_prologue: old.is_none(), ..location })
        });
        marks.push(Mark { has_label: false, location, scope });
    }
    scopes.finish(scope, packets.len() as u32);
    (scopes, marks)
}

/// Gives the first instruction of each packet the number of its mark.
pub(super) fn attach_marks(function: &mut MachineFunction, packets: &[Packet]) {
    function
        .blocks
        .values_mut()
        .flat_map(|block| &mut block.insts)
        .for_each(|inst| inst.location = None.into());
    for (number, packet) in packets.iter().enumerate() {
        function[packet.block].insts[packet.insts.start as usize].location = SourceId::new(number).into();
    }
}

pub(super) fn place_name(function: GlobalId, place: u32) -> LocalLabel {
    LocalLabel { stem: Stem::Place, function: function.as_u32(), number: place }
}

#[derive(Clone, Copy, PartialEq)]
pub struct InlinedCall {
    /// Tells apart the calls of one function.
    pub number: usize,
    pub callee: MetadataId,
    pub site: Location,
}

/// What an emitter asks at each instruction, or at the first of each packet.
#[derive(Clone, Copy)]
pub struct Lines<'a> {
    function: GlobalId,
    debug: Option<&'a MachineDebug>,
}

impl<'a> Lines<'a> {
    pub fn new(function: GlobalId, machine: &'a MachineFunction) -> Self {
        Self { function, debug: machine.debug.as_deref() }
    }

    /// What starts at this instruction, if anything does.
    #[inline]
    pub fn step(&self, inst: &Inst) -> Option<SourceMark> {
        let place = inst.location.expand()?;
        let Mark { has_label, location, .. } = self.debug?.marks[place.index()];
        let label = has_label.then(|| place_name(self.function, place.as_u32()));
        (has_label || location.is_some()).then_some(SourceMark { label, location })
    }

    /// The calls within which an instruction was inlined, from the innermost.
    pub fn inlined_calls(&self, inst: &Inst) -> impl Iterator<Item = InlinedCall> + 'a {
        let start = self.debug.zip(inst.location.expand());
        start.into_iter().flat_map(|(debug, place)| {
            let scopes = &debug.description.scopes;
            let innermost = scopes[debug.marks[place.index()].scope].frame;
            let frames =
                std::iter::successors(Some(innermost), |&frame| Some(scopes[scopes[frame].parent?].frame));
            frames.filter_map(|frame| {
                Some(InlinedCall {
                    number: frame.index(),
                    callee: scopes[frame].node,
                    site: scopes[frame].call?,
                })
            })
        })
    }
}
