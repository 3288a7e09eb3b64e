//! Copying one trip of a loop into another function.
//!
//! The loops whose trips are handed out are the *dimensions*. In the copy their phis are computed from the number of
//! the trip and their back edges are cut, so it runs just that trip. Any other loop inside is copied whole.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_ir::metadata::{MetadataId, MetadataKind};
use xllc_ir::{Block, Body, Builder, CallInfo, Cursor, Edge, Module, Op, Origin, TailKind, Value};

use super::frame::Frame;
use crate::analysis::nest::is_hint;
use crate::analysis::{Loop, Loops};
use crate::expr::Emitter;

/// The metadata that stays true in another function. Debug locations and alias scopes belong to the parent.
const KEPT_METADATA: [MetadataKind; 5] = [
    MetadataKind::TBAA,
    MetadataKind::PROF,
    MetadataKind::RANGE,
    MetadataKind::FPMATH,
    MetadataKind::NONTEMPORAL,
];

/// A phi of a loop's header, and the integer that every trip adds to it.
#[derive(Clone, Copy, Debug)]
pub struct Recurrence {
    pub phi: Value,
    pub step: Value,
}

/// A loop with one entry, one latch and one exit, whose trips are independent. Its values are the parent's, and known
/// before the outermost dimension starts.
#[derive(Clone, Debug)]
pub struct Dimension {
    pub each: Loop,
    /// At least 1, as an integer as wide as a pointer.
    pub trips: Value,
    /// One for every phi of the header.
    pub recurrences: Vec<Recurrence>,
}

/// Where the trip comes from.
pub struct Source<'a> {
    pub module: &'a Module,
    pub body: &'a Body,
    pub loops: &'a Loops,
    /// Outermost first. The others are left from their latches, and none of their values is used after them.
    pub dimensions: &'a [Dimension],
}

struct Copier<'a> {
    source: &'a Source<'a>,
    builder: Builder<'a>,
    frame: &'a mut Frame,
    values: FxHashMap<Value, Value>,
    access_group: Option<MetadataId>,
}

impl Source<'_> {
    /// Puts the trip with these numbers after `site`, and returns each instruction with its copy. The graph of
    /// `outlined` changes without regard to any analysis of it.
    pub fn copy_trip(
        &self,
        outlined: &mut Body,
        frame: &mut Frame,
        site: Block,
        numbers: &[Value],
        access_group: Option<MetadataId>,
    ) -> Vec<(Value, Value)> {
        let (body, originals) = (self.body, self.loops.blocks(self.dimensions[0].each));
        let blocks: FxHashMap<Block, Block> =
            originals.iter().map(|&block| (block, outlined.add_block())).collect();
        let done = outlined.split_block(outlined.terminator(site));
        let mut builder = Builder::new(self.module, outlined, Cursor::End(site));
        builder.jump(blocks[&originals[0]]);
        let mut copier = Copier { source: self, builder, frame, values: FxHashMap::default(), access_group };

        // Reverse post-order puts definitions before their uses, but for those of phis.
        let (mut copies, mut edges) = (Vec::new(), Vec::new());
        for &block in originals {
            copier.builder.seek(Cursor::End(blocks[&block]));
            let dimension = self.dimensions.iter().zip(numbers).find(|(each, _)| self.header(each) == block);
            let mut instructions = body.instructions(block);
            if let Some((dimension, &number)) = dimension {
                dimension.recurrences.iter().for_each(|each| copier.recurrence(dimension, each, number));
                instructions.by_ref().take(dimension.recurrences.len()).for_each(drop);
            }
            let terminator = instructions.next_back().expect("a finished block");
            let wanted = instructions.filter(|&each| !is_hint(self.module, body, each));
            copies.extend(wanted.map(|each| (each, copier.instruction(each))));

            let kept = self.kept_edges(block);
            if kept.len() == body.outgoing(block).len() {
                copier.instruction(terminator);
            } else {
                copier.builder.terminate(Op::Jump, &[], &[]);
            }
            for edge in kept {
                let inside = blocks.get(&edge.block).copied().filter(|_| edge.block != originals[0]);
                copier.builder.add_edge(blocks[&block], inside.unwrap_or(done));
                let starts_dimension = self.dimensions.iter().any(|each| self.header(each) == edge.block);
                edges.extend((inside.is_some() && !starts_dimension).then_some(edge));
            }
        }
        for edge in edges {
            for phi in body.phis(edge.block) {
                let operand = copier.value(body.operand(phi, edge.index as usize));
                copier.builder.push_operand(copier.values[&phi], operand);
            }
        }
        copies
    }

    fn header(&self, dimension: &Dimension) -> Block {
        self.loops.header(dimension.each)
    }

    /// The edges of a block, less the back edge of a dimension that could be left there instead.
    fn kept_edges(&self, block: Block) -> SmallVec<[Edge; 2]> {
        let edges = self.body.outgoing(block);
        let leaves = |edge: &&Edge, each: &Dimension| !self.loops.contains(each.each, edge.block);
        let ended = self.dimensions.iter().find(|each| self.loops.latch(self.body, each.each) == Some(block));
        match ended.and_then(|each| edges.iter().find(|edge| leaves(edge, each))) {
            Some(&exit) => smallvec::smallvec![exit],
            None => edges.into(),
        }
    }
}

impl Copier<'_> {
    fn value(&mut self, original: Value) -> Value {
        let copy = self.values.get(&original).copied();
        copy.unwrap_or_else(|| self.frame.import(self.source.body, self.builder.body, original))
    }

    fn recurrence(&mut self, dimension: &Dimension, &Recurrence { phi, step }: &Recurrence, number: Value) {
        let Source { body, loops, .. } = *self.source;
        let is_entry = |edge: &Edge| !loops.contains(dimension.each, edge.block);
        let entry = body.incoming(body.block_of(phi)).iter().position(is_entry).expect("an entry");
        let [start, step] = [body.operand(phi, entry), step].map(|each| self.value(each));
        let emitter = Emitter::new(&mut self.builder);
        let [start, step, number] = [start, step, number].map(|each| emitter.wrap(each));
        let distance = number.to(step.ty) * step;
        self.values
            .insert(phi, if start.ty.is_ptr() { start.index(distance) } else { start + distance }.value);
    }

    /// A phi gets no operands yet, and a terminator no edges.
    fn instruction(&mut self, original: Value) -> Value {
        let Source { body, module, .. } = *self.source;
        let (op, ty) = (body.op(original), body.ty(original));
        let skipped = if op == Op::Phi { body.operand_count(original) } else { usize::from(op == Op::Call) };
        let operands: SmallVec<[Value; 4]> =
            body.operands(original).skip(skipped).map(|each| self.value(each)).collect();

        let builder = &mut self.builder;
        let copy = if op == Op::Call {
            let callee = body.callee(original).expect("a direct call");
            let callee = builder.global(module.globals[callee].pointer_type(), callee, 0);
            builder.call(
                ty,
                callee,
                &operands,
                CallInfo { tail: TailKind::None, ..body.call(original).clone() },
            )
        } else {
            let copy = builder.emit(op, ty, &operands);
            let payload = match op {
                Op::ExtractValue | Op::InsertValue => builder.add_indices(body.indices(original)),
                _ => body.payload(original),
            };
            builder.set_payload(copy, payload);
            builder.set_variant(copy, body.variant(original));
            copy
        };
        builder.set_flags(copy, body.flags(original));

        let kept = body.attachments(original).iter().copied().filter(|each| KEPT_METADATA.contains(&each.0));
        let group = self.access_group.filter(|_| op.is_access() || op == Op::Call);
        let group = group.map(|group| (module.metadata.kind("llvm.access.group"), group));
        let attachments = builder.add_attachments(&kept.chain(group).collect::<Vec<_>>());
        builder.set_origin(copy, Origin { attachments, ..body.origin(original) });
        self.values.insert(original, copy);
        copy
    }
}
