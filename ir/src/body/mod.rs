//! A function's code: values and blocks in flat arrays.
//!
//! Instructions, parameters and constants are all [`Value`]s, nodes of one fixed size. The body keeps each
//! value's use count; replacing a value leaves a forwarding node behind, which every accessor looks
//! through. Blocks know their edges in both directions, and a phi's operands follow its block's
//! predecessors, so there is no separate control-flow graph to keep up to date.

mod calls;
mod constants;
mod debug;
mod edit;
mod graph;

use cranelift_entity::packed_option::{PackedOption, ReservedValue};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use calls::{Bundle, CallInfo, CustomOp, InlineAsm, TailKind};
pub use debug::{AssignedStore, DebugOperand, DebugRecord, DebugRecords, RecordKind};
pub use edit::Cursor;
pub use graph::{Edge, Instructions};

use crate::metadata::{Attachment, MetadataId, MetadataKind};
use crate::{
    Access, BlockAddressId, Constant, Diagnostic, Flags, FloatPredicate, GlobalId, IntPredicate, Op, RmwOp,
    Type,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// Where an instruction came from: its place in the source and its metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub offset: u32,
    /// From [`Body::add_attachments`]; 0 for none.
    pub attachments: u32,
}

impl Origin {
    pub const NOWHERE: u32 = u32::MAX;
    pub const UNKNOWN: Origin = Origin { offset: Origin::NOWHERE, attachments: 0 };
}

const INLINE_OPERANDS: usize = 3;

#[derive(Clone, Copy, Debug)]
struct Node {
    op: Op,
    /// A predicate, an [`RmwOp`], or an alloca's alignment as a power of two.
    variant: u8,
    flags: Flags,
    ty: Type,
    count: u32,
    /// The operands; for more than three, their start and capacity in the pool; a constant's bits.
    words: [Value; INLINE_OPERANDS],
    /// A type, a packed [`Access`], or an index into the opcode's side table.
    payload: u32,
    uses: u32,
}

const _: () = assert!(size_of::<Node>() == 32);

#[derive(Clone, Copy, Debug)]
struct Place {
    block: PackedOption<Block>,
    previous: PackedOption<Value>,
    next: PackedOption<Value>,
    origin: Origin,
}

#[derive(Clone, Debug, Default)]
struct BlockData {
    first: PackedOption<Value>,
    last: PackedOption<Value>,
    predecessors: SmallVec<[Edge; 2]>,
    successors: SmallVec<[Edge; 2]>,
    address: PackedOption<BlockAddressId>,
    removed: bool,
}

/// The buffers of a larger function are freed rather than used again, so that later stages can have the memory.
pub const MOST_VALUES_FOR_BUFFERS: usize = 1 << 14;

#[derive(Clone, Debug)]
pub struct Body {
    pub function: GlobalId,
    /// The source's names, where the reader was asked to keep them.
    pub value_names: FxHashMap<Value, Box<[u8]>>,
    pub block_names: FxHashMap<Block, Box<[u8]>>,
    /// An alias scope is declared inside a cycle, so its promises hold only within one trip.
    pub repeats_alias_scopes: bool,
    pub debug: DebugRecords,
    nodes: PrimaryMap<Value, Node>,
    places: PrimaryMap<Value, Place>,
    blocks: PrimaryMap<Block, BlockData>,
    /// Each opcode that a value has had, as a list and as a set.
    known_ops: SmallVec<[Op; 64]>,
    is_known_op: [u64; 4],
    param_count: u32,
    pool: Vec<Value>,
    graph_version: u64,
    small_constants: FxHashMap<(Op, Type, u32, u64), Value>,
    composite_values: FxHashMap<Constant, Value>,
    composites: Vec<Constant>,
    externals: Vec<Box<str>>,
    calls: Vec<CallInfo>,
    asms: Vec<InlineAsm>,
    customs: Vec<&'static CustomOp>,
    /// Lists of `extractvalue` indices, each after its length.
    indices: Vec<u32>,
    /// Lists of attachments, each after an entry whose id is its length.
    attachments: Vec<Attachment>,
}

impl Body {
    /// A body with its parameters and an empty entry block.
    pub fn new(function: GlobalId, params: &[Type]) -> Self {
        let mut body = Self::blank();
        body.restart(function, params);
        body
    }

    /// Allocates nothing, and is of no use until it is restarted.
    pub(crate) fn blank() -> Self {
        Self {
            function: GlobalId::from_u32(0),
            value_names: FxHashMap::default(),
            block_names: FxHashMap::default(),
            repeats_alias_scopes: false,
            debug: DebugRecords::default(),
            nodes: PrimaryMap::new(),
            places: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            known_ops: SmallVec::new(),
            is_known_op: [0; 4],
            param_count: 0,
            pool: Vec::new(),
            graph_version: 0,
            small_constants: FxHashMap::default(),
            composite_values: FxHashMap::default(),
            composites: Vec::new(),
            externals: Vec::new(),
            calls: Vec::new(),
            asms: Vec::new(),
            customs: Vec::new(),
            indices: Vec::new(),
            attachments: Vec::new(),
        }
    }

    /// Becomes what [`Body::new`] makes, in the storage that it has, unless that is large.
    pub fn restart(&mut self, function: GlobalId, params: &[Type]) {
        let old =
            std::mem::replace(self, Self { function, param_count: params.len() as u32, ..Self::blank() });
        if old.value_count() <= MOST_VALUES_FOR_BUFFERS {
            (self.nodes, self.places, self.blocks, self.pool) = (old.nodes, old.places, old.blocks, old.pool);
            (self.small_constants, self.calls, self.attachments) =
                (old.small_constants, old.calls, old.attachments);
            self.nodes.clear();
            self.places.clear();
            self.blocks.clear();
            self.pool.clear();
            self.small_constants.clear();
            self.calls.clear();
            self.attachments.clear();
        }
        self.attachments.push((MetadataKind::DBG, MetadataId(0)));
        for &ty in params {
            self.create(Op::Param, ty, &[]);
        }
        self.add_block();
    }

    /// Makes room for this many more values.
    pub fn reserve(&mut self, values: usize) {
        self.nodes.reserve(values);
        self.places.reserve(values);
    }

    /// One more than the highest value's number: the length for a side table.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.nodes.len()
    }

    /// The parameters are the first values, so a parameter's number is its position.
    pub fn params(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        (0..self.param_count).map(Value)
    }

    /// Every value with its opcode, whether it is in a block or not.
    #[inline]
    pub fn ops(&self) -> impl DoubleEndedIterator<Item = (Value, Op)> {
        self.nodes.iter().map(|(value, node)| (value, node.op))
    }

    /// False only if no value has such an opcode. It spares a pass the walk that would find no work.
    #[inline]
    pub fn may_have(&self, wanted: impl Fn(Op) -> bool) -> bool {
        self.known_ops.iter().any(|&op| wanted(op))
    }

    #[inline]
    fn note_op(&mut self, op: Op) {
        let (word, bit) = (&mut self.is_known_op[op as usize / 64], 1 << (op as usize % 64));
        if *word & bit == 0 {
            *word |= bit;
            self.known_ops.push(op);
        }
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.nodes[value].op
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.nodes[value].ty
    }

    #[inline]
    pub fn flags(&self, value: Value) -> Flags {
        self.nodes[value].flags
    }

    /// How many operands of instructions are this value.
    #[inline]
    pub fn use_count(&self, value: Value) -> u32 {
        self.nodes[value].uses
    }

    /// What a handle that was kept across [`replace`](Self::replace) stands for now.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        loop {
            let node = &self.nodes[value];
            if node.op != Op::Forward {
                return value;
            }
            value = node.words[0];
        }
    }

    #[inline]
    fn stored_operands(&self, value: Value) -> &[Value] {
        let node = &self.nodes[value];
        let count = node.count as usize;
        if count <= INLINE_OPERANDS {
            &node.words[..count]
        } else {
            &self.pool[node.words[0].0 as usize..][..count]
        }
    }

    #[inline]
    pub fn operand_count(&self, value: Value) -> usize {
        self.nodes[value].count as usize
    }

    #[inline(always)]
    pub fn operand(&self, value: Value, index: usize) -> Value {
        let node = &self.nodes[value];
        match node.words.get(index) {
            Some(&operand) if (index + 1..=INLINE_OPERANDS).contains(&(node.count as usize)) => {
                self.resolve(operand)
            }
            _ => self.pooled_operand(value, index),
        }
    }

    #[inline(never)]
    fn pooled_operand(&self, value: Value, index: usize) -> Value {
        self.resolve(self.stored_operands(value)[index])
    }

    #[inline]
    pub fn operands(
        &self,
        value: Value,
    ) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone {
        self.stored_operands(value).iter().map(|&each| self.resolve(each))
    }

    /// The first `N` operands: `let [left, right] = body.args(add);`.
    #[inline]
    pub fn args<const N: usize>(&self, value: Value) -> [Value; N] {
        let stored = self.stored_operands(value);
        std::array::from_fn(|index| self.resolve(stored[index]))
    }

    /// The first `N` operands, if `value` is an `op`.
    #[inline(always)]
    pub fn matches<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        if self.op(value) == op { Some(self.args(value)) } else { None }
    }

    /// The raw predicate, [`RmwOp`] or alloca alignment. With [`payload`](Self::payload), it completes the
    /// identity of an instruction.
    #[inline]
    pub fn variant(&self, value: Value) -> u8 {
        self.nodes[value].variant
    }

    #[inline]
    pub fn payload(&self, value: Value) -> u32 {
        self.nodes[value].payload
    }

    #[inline]
    pub fn int_predicate(&self, compare: Value) -> IntPredicate {
        IntPredicate::ALL[self.variant(compare) as usize]
    }

    #[inline]
    pub fn float_predicate(&self, compare: Value) -> FloatPredicate {
        FloatPredicate::ALL[self.variant(compare) as usize]
    }

    pub fn rmw_op(&self, atomic: Value) -> RmwOp {
        RmwOp::ALL[self.variant(atomic) as usize]
    }

    /// Of a load, a store, an atomic operation or a fence.
    #[inline]
    pub fn access(&self, value: Value) -> Access {
        Access::unpack(self.payload(value))
    }

    /// The type of the value that a load, a store or an atomic operation moves, as it lies in memory.
    pub fn accessed_type(&self, value: Value) -> Type {
        match self.access(value).narrow_bytes {
            0 if self.op(value) == Op::Load => self.ty(value),
            0 => self.ty(self.operand(value, 1)),
            bytes => Type::int(8 * u32::from(bytes)),
        }
    }

    /// What an alloca holds, or the source element type of a `getelementptr`.
    #[inline]
    pub fn element_type(&self, value: Value) -> Type {
        Type::from_raw(self.payload(value))
    }

    pub fn alloca_align(&self, alloca: Value) -> u64 {
        1 << self.variant(alloca)
    }

    /// Of an `extractvalue` or an `insertvalue`.
    pub fn indices(&self, value: Value) -> &[u32] {
        let at = self.payload(value) as usize;
        &self.indices[at + 1..][..self.indices[at] as usize]
    }

    /// The payload for an `extractvalue` or an `insertvalue`.
    pub fn add_indices(&mut self, indices: &[u32]) -> u32 {
        let at = self.indices.len() as u32;
        self.indices.push(indices.len() as u32);
        self.indices.extend_from_slice(indices);
        at
    }

    #[inline]
    pub fn origin(&self, value: Value) -> Origin {
        self.places[value].origin
    }

    pub fn attachments(&self, value: Value) -> &[Attachment] {
        let at = self.origin(value).attachments as usize;
        &self.attachments[at + 1..][..self.attachments[at].1.0 as usize]
    }

    pub fn attachment(&self, value: Value, kind: MetadataKind) -> Option<MetadataId> {
        self.attachments(value).iter().find(|each| each.0 == kind).map(|each| each.1)
    }

    /// Those of all instructions, among other entries of the kind `!dbg`.
    pub fn all_attachments(&self) -> &[Attachment] {
        &self.attachments
    }

    /// A list for [`Origin::attachments`].
    pub fn add_attachments(&mut self, list: &[Attachment]) -> u32 {
        if list.is_empty() {
            return 0;
        }
        let at = self.attachments.len() as u32;
        self.attachments.push((MetadataKind::DBG, MetadataId(list.len() as u32)));
        self.attachments.extend_from_slice(list);
        at
    }

    /// A diagnostic that points at an instruction.
    #[cold]
    pub fn error(&self, at: Value, message: impl Into<String>) -> Box<Diagnostic> {
        Diagnostic::at(self.origin(at).offset, message)
    }
}

impl Node {
    fn new(op: Op, ty: Type) -> Self {
        let words = [Value::reserved_value(); INLINE_OPERANDS];
        Self { op, variant: 0, flags: Flags::empty(), ty, count: 0, words, payload: 0, uses: 0 }
    }
}
