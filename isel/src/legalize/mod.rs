//! Rewrites a function so that it uses only the types and operations that the target has.
//!
//! # The legal form
//!
//! Every value has a legal type and every operation is legal, but for this glue:
//!
//! - A parameter of illegal type, or such a result of a call, inline assembly, a `Custom` operation,
//!   `va_arg`, `landingpad` or `cmpxchg`, is used only by `Part`s. They follow it directly (an `invoke`'s
//!   open its normal successor, which has no other predecessor), numbered as in
//!   [`TargetLowering::parts`], or in [`TargetLowering::passed_parts`] where the ABI applies.
//! - A result that does not fit in registers is stored at `ResultAddress`, and loaded from the call's
//!   [buffer](xllc_ir::Body::result_buffer).
//! - An illegal operand of one of those, or of `ret` or `resume`, is a `Pack` of its parts, placed right
//!   before its one user. `zeroext` and `signext` have been applied, to the width of the part.
//! - A storage vector is the result of a load whose users extract constant lanes, or a `BuildVector` that a
//!   store uses.
//!
//! Integer loads, stores and atomics may be narrow ([`Access::narrow_bytes`](xllc_ir::Access)). No access is
//! of `i1`, or less aligned than the target allows. `ptrtoint` and `inttoptr` keep the width. There is no
//! `getelementptr`, `switch`, `extractvalue` or `insertvalue`, and the only composite constants are
//! block addresses, shuffle masks, landing-pad filters and constants of legal vector or wide float types.
//!
//! # Method
//!
//! One walk in reverse post-order. An instruction of illegal type is deleted and its *pieces*, the legal
//! values that stand for it, are recorded for its users. A lowering may emit any IR at all, because the walk
//! resumes at the first instruction that it emitted; so each expansion is written once, for all types, and
//! need only be a step towards the legal form. Phis get their operands at the end.

mod abi;
mod check;
mod expand;
mod integer;
mod limbs;
mod memory;
mod passing;
mod pieces;
mod repack;
mod vector;

use std::cell::Cell;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::legal_types::LegalTypes;
use xllc_backend::lowering::{Action, Lowered, TargetLowering};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::tti::Tti;
use xllc_backend::vectors::Shape;
use xllc_ir::{Block, Body, Builder, Cursor, Diagnostic, Module, Op, Result, Type, Value};

pub use check::check;
pub(crate) use expand::call_helper;
use pieces::{Extension, Piece, PieceTable, Pieces};

/// Legalises a function whose blocks are all reachable.
pub fn legalize(function: &mut FunctionContext) -> Result<()> {
    check_prepared(&function.body)?;
    if function.lowering.vector_unit().is_some() {
        vector::gather_insertions(function.module, &mut function.body);
    }
    let (order, mut variables) = (function.analyses.order(&function.body), function.variables.take());
    let (order, mut legalizer) = (order.blocks(), Legalizer::new(function));
    legalizer.count_extension_votes(order);
    legalizer.split_parameters();
    for &block in order {
        legalizer.walk(block, None, None)?;
    }
    legalizer.finish_phis()?;
    if let Some(variables) = &mut variables {
        let body = &*legalizer.builder.body;
        let pieces = |value| legalizer.table.recorded(body, value).iter().map(|piece| piece.value).collect();
        variables.values.split(legalizer.module, body, pieces);
    }
    function.variables.set(variables);
    Ok(())
}

fn check_prepared(body: &Body) -> Result<()> {
    let is_unprepared = |&(value, op): &(Value, Op)| match op {
        Op::Gep | Op::Switch => body.is_placed(value),
        Op::Composite => {
            body.use_count(value) > 0 && !body.as_composite(value).is_some_and(crate::prepare::is_plain)
        }
        _ => false,
    };
    match body.ops().find(is_unprepared) {
        Some((value, _)) => {
            Err(body.error(value, "`legalize` needs the passes `prepare` and `lower-switch` to have run"))
        }
        None => Ok(()),
    }
}

/// Legalises the instructions, all of legal types, that were added to a legal function since it had
/// `value_count` values.
pub fn legalize_since(function: &mut FunctionContext, value_count: usize) -> Result<()> {
    let added = (value_count..function.body.value_count()).map(Value::new);
    let mut legalizer = Legalizer::new(function);
    for value in added {
        if legalizer.builder.is_placed(value) && !legalizer.builder.op(value).is_terminator() {
            let (previous, next) = (legalizer.builder.previous(value), legalizer.builder.next(value));
            legalizer.walk(legalizer.builder.block_of(value), previous, next)?;
        }
    }
    legalizer.finish_phis()
}

/// A phi of illegal type, and the phis of its pieces, which have no operands yet.
struct OpenPhi {
    block: Block,
    /// In no block, but still a user of its operands.
    phi: Value,
    pieces: Pieces,
}

struct Legalizer<'a> {
    builder: Builder<'a>,
    module: &'a Module,
    target: &'a dyn TargetLowering,
    legal_types: LegalTypes,
    tti: &'a Tti,
    is_strict: bool,
    table: PieceTable,
    lane_facts: vector::FactTable,
    mask_origins: vector::MaskOrigins,
    /// The last vector type whose shape was asked for.
    last_shape: Cell<Option<(Type, Shape)>>,
    open_phis: Vec<OpenPhi>,
    /// The words from which a vector's lanes were cut, so that storing it again needs no reassembly.
    uncut: FxHashMap<Value, repack::Spans>,
    /// A function that grows past this has absurd types, or has met lowerings that undo each other.
    value_limit: usize,
}

impl<'a> Legalizer<'a> {
    fn new(function: &'a mut FunctionContext) -> Self {
        let is_strict = function.attributes().has_word("strictfp");
        let (module, body, target) = (function.module, &mut function.body, function.lowering);
        let (cursor, value_limit) = (Cursor::End(body.entry()), 64 * body.value_count() + (1 << 20));
        Self {
            builder: Builder::new(module, body, cursor),
            module,
            target,
            legal_types: LegalTypes::of(target),
            tti: function.tti,
            is_strict,
            table: PieceTable::default(),
            lane_facts: vector::FactTable::default(),
            mask_origins: vector::MaskOrigins::default(),
            last_shape: Cell::new(None),
            open_phis: Vec::new(),
            uncut: FxHashMap::default(),
            value_limit,
        }
    }

    #[inline]
    fn is_legal(&self, ty: Type) -> bool {
        self.legal_types.contains(ty) || !(ty.is_int() || ty.is_float() || ty.is_vector() || ty.is_compound())
    }

    #[inline(always)]
    fn has_legal_types(&self, instruction: Value) -> bool {
        let (body, ty) = (&*self.builder.body, self.builder.ty(instruction));
        for operand in body.operands(instruction) {
            if body.ty(operand) != ty && !self.is_legal(body.ty(operand)) {
                return false;
            }
        }
        self.is_legal(ty)
    }

    /// Legalises from after `after` up to `until` or the end of `block`, and the blocks that this adds.
    fn walk(&mut self, mut block: Block, mut after: Option<Value>, until: Option<Value>) -> Result<()> {
        let mut added = Vec::new();
        loop {
            let block_count = self.builder.block_count();
            let following =
                |body: &Body, after: Option<Value>| match after.filter(|&each| body.is_placed(each)) {
                    Some(after) => body.next(after),
                    None => body.first(block),
                };
            let mut next = following(&self.builder, after);
            while let Some(instruction) = next.filter(|&each| Some(each) != until) {
                if self.visit(instruction)? {
                    if self.builder.block_count() > block_count {
                        self.queue_new_blocks(block, block_count, &mut added);
                    }
                    next = following(&self.builder, after);
                } else {
                    after = Some(instruction);
                    next = self.builder.next(instruction);
                }
            }
            let Some(queued) = added.pop() else { return Ok(()) };
            (block, after) = (queued, None);
        }
    }

    /// Pushes, in post-order, the blocks numbered from `first` that `block` leads to and that are not queued.
    #[cold]
    fn queue_new_blocks(&self, block: Block, first: usize, queue: &mut Vec<Block>) {
        queue.retain(|each| each.index() < first);
        let mut seen = vec![false; self.builder.block_count() - first];
        let mut stack = vec![(block, 0)];
        while let Some((top, edge)) = stack.pop() {
            match self.builder.outgoing(top).get(edge).map(|edge| edge.block) {
                Some(successor) => {
                    stack.push((top, edge + 1));
                    let number = successor.index().checked_sub(first);
                    if number.is_some_and(|number| !std::mem::replace(&mut seen[number], true)) {
                        stack.push((successor, 0));
                    }
                }
                None if top != block => queue.push(top),
                None => {}
            }
        }
    }

    /// Whether anything changed, so that the walk must resume before the instruction's place.
    #[inline]
    fn visit(&mut self, instruction: Value) -> Result<bool> {
        let (op, ty) = (self.builder.op(instruction), self.builder.ty(instruction));
        if expand::has_constant_divisor(&self.builder, instruction) {
            self.begin(instruction)?;
            return self.rewrite(instruction, |site| Ok(expand::by_constant(site))).map(|()| true);
        }
        if !self.has_legal_types(instruction) || op == Op::CmpXchg {
            if self.is_final(instruction) || matches!(op, Op::Part | Op::Pack) {
                return Ok(false);
            }
            self.begin(instruction)?;
            return self.lower_illegal(instruction).map(|()| true);
        }
        match op {
            Op::Phi | Op::PtrAdd | Op::Alloca | Op::Part | Op::Pack | Op::ResultAddress | Op::Custom => {
                Ok(false)
            }
            Op::Load | Op::Store if self.is_direct_access(instruction) => Ok(false),
            Op::Freeze | Op::Pin if !self.builder.is_undefined(self.builder.operand(instruction, 0)) => {
                Ok(false)
            }
            Op::Load | Op::Store | Op::Freeze | Op::Pin => {
                self.begin(instruction)?;
                self.lower_illegal(instruction).map(|()| true)
            }
            _ if (Op::CmpXchg..=Op::Unreachable).contains(&op) => Ok(false),
            _ => {
                let from = self.builder.ty(self.builder.operand(instruction, 0));
                let action = match self.target.action(op, ty, from) {
                    Action::Legal if self.is_never_legal(instruction) => Action::Expand,
                    Action::Legal => return Ok(false),
                    action => action,
                };
                self.begin(instruction)?;
                self.apply(instruction, action)
            }
        }
    }

    #[inline]
    fn is_never_legal(&self, instruction: Value) -> bool {
        let body = &*self.builder.body;
        let (ty, from) = (body.ty(instruction), body.ty(body.operand(instruction, 0)));
        match body.op(instruction) {
            Op::PtrToInt | Op::IntToPtr => {
                self.module.layout.scalar_bits(ty) != self.module.layout.scalar_bits(from)
            }
            Op::ExtractElement => {
                body.as_bits(body.operand(instruction, 1)).is_none_or(|at| at >= from.lanes().into())
            }
            Op::InsertElement => {
                body.as_bits(body.operand(instruction, 2)).is_none_or(|at| at >= ty.lanes().into())
            }
            Op::Bitcast => ty == from,
            Op::PtrToAddr | Op::PtrMask => true,
            _ => false,
        }
    }

    fn begin(&mut self, instruction: Value) -> Result<()> {
        self.builder.seek(Cursor::Before(instruction));
        if self.builder.value_count() > self.value_limit {
            return Err(self.unsupported(
                instruction,
                "the function would grow past the limit of a million instructions",
            ));
        }
        let first = self.builder.operands(instruction).next().map(|each| self.builder.ty(each));
        let bits = first.filter(|ty| ty.is_int()).map_or(0, Type::bits);
        let needed = match self.builder.op(instruction) {
            Op::MulHiS | Op::MulHiU | Op::SMulOverflow | Op::UMulOverflow => 2 * bits,
            Op::Ctpop | Op::Ctlz | Op::Cttz | Op::Bswap | Op::BitReverse | Op::Fshl | Op::Fshr => {
                bits.next_multiple_of(64)
            }
            _ => 0,
        };
        if needed > Type::MAX_BITS {
            return Err(self.unsupported(instruction, "it needs integers wider than the limit of 16383 bits"));
        }
        Ok(())
    }

    /// Carries out an action on an instruction that has only legal types, or is a scalar operation.
    fn apply(&mut self, instruction: Value, action: Action) -> Result<bool> {
        match action {
            Action::Legal => return Ok(false),
            Action::Promote(wider) => self.rewrite(instruction, |site| expand::promote(site, wider))?,
            Action::Call(name) => self.rewrite(instruction, |site| Ok(site.call_with_operands(name)))?,
            Action::Custom => match self.target.lower_custom(&mut self.builder, instruction)? {
                Lowered::Keep => return Ok(false),
                Lowered::Replaced(value) if value == instruction => {}
                Lowered::Replaced(value) => self.builder.replace(instruction, value),
                Lowered::Expand => return self.apply(instruction, Action::Expand),
            },
            Action::Expand if self.involves_vectors(instruction) => self.lower_vector(instruction)?,
            Action::Expand if self.has_legal_types(instruction) => return self.expand_legal(instruction),
            Action::Expand => self.lower_scalar(instruction)?,
        }
        Ok(true)
    }

    fn involves_vectors(&self, instruction: Value) -> bool {
        let body = &*self.builder.body;
        body.ty(instruction).is_vector() || body.operands(instruction).any(|each| body.ty(each).is_vector())
    }

    fn lower_illegal(&mut self, instruction: Value) -> Result<()> {
        let (op, ty) = (self.builder.op(instruction), self.builder.ty(instruction));
        match op {
            Op::Phi => self.open_phi(instruction),
            Op::Load => self.lower_load(instruction)?,
            Op::Store => self.lower_store(instruction)?,
            Op::AtomicRmw | Op::CmpXchg => self.lower_atomic(instruction),
            Op::Freeze if ty.element() == Type::I1 && self.is_in_unit(ty) && !self.is_legal(ty) => {
                self.lower_vector(instruction)?
            }
            Op::Freeze | Op::Pin => self.lower_barrier(instruction),
            Op::ExtractValue | Op::InsertValue => self.lower_member(instruction),
            Op::BuildVector if !self.is_legal(ty) && !self.is_in_unit(ty) => {
                self.lower_concatenation(instruction)
            }
            Op::Select if !self.builder.ty(self.builder.operand(instruction, 0)).is_vector() => {
                self.lower_select(instruction)
            }
            Op::Alloca | Op::JumpTable => self.widen_count(instruction),
            _ if op == Op::Custom || (Op::VaArg..=Op::Unreachable).contains(&op) => {
                self.add_glue(instruction)
            }
            _ => {
                let from = self.builder.ty(self.builder.operand(instruction, 0));
                let action = match self.target.action_on_illegal(op, ty, from) {
                    Action::Legal => Action::Expand,
                    action => action,
                };
                if !self.apply(instruction, action)? {
                    self.apply(instruction, Action::Expand)?;
                }
            }
        }
        Ok(())
    }

    /// Replaces an instruction by what `expansion` emits.
    fn rewrite(
        &mut self,
        instruction: Value,
        expansion: impl for<'e> FnOnce(expand::Site<'e>) -> Result<Expr<'e>>,
    ) -> Result<()> {
        let emitter = Emitter::new(&mut self.builder);
        let value = expansion(expand::Site::new(&emitter, self.target, instruction))?.value;
        self.builder.replace(instruction, value);
        Ok(())
    }

    #[cold]
    fn unsupported(&self, instruction: Value, reason: &str) -> Box<Diagnostic> {
        let (name, ty) = (self.builder.op(instruction).name(), self.builder.ty(instruction));
        self.builder.error(instruction, format!("cannot compile `{name}` of type `{ty}`: {reason}"))
    }

    fn open_phi(&mut self, phi: Value) {
        let (block, ty) = (self.builder.block_of(phi), self.builder.ty(phi));
        let extension = if ty.is_int() { self.phi_extension(phi) } else { Extension::ANY };
        let piece = |builder: &mut Builder, part: Type| {
            let value = builder.emit(Op::Phi, part, &[]);
            Piece { value, extension }
        };
        let parts = self.target.parts(self.module, ty);
        let pieces: Pieces = parts.iter().map(|part| piece(&mut self.builder, part.ty)).collect();
        self.record(phi, &pieces);
        self.builder.unlink(phi);
        self.open_phis.push(OpenPhi { block, phi, pieces });
    }

    fn finish_phis(&mut self) -> Result<()> {
        // The incoming edges keep their order through every lowering, though their sources may change.
        while let Some(OpenPhi { block, phi, pieces }) = self.open_phis.pop() {
            let extension = pieces.first().map_or(Extension::ANY, |first| first.extension);
            for edge in 0..self.builder.operand_count(phi) {
                let source = self.builder.incoming(block)[edge].block;
                let end = self.builder.terminator(source);
                let previous = self.builder.previous(end);
                self.builder.seek(Cursor::Before(end));
                let incoming = self.extended(self.builder.operand(phi, edge), extension);
                for (phi, piece) in pieces.iter().zip(incoming) {
                    self.builder.push_operand(phi.value, piece.value);
                }
                self.walk(source, previous, Some(end))?;
            }
            self.builder.remove(phi);
        }
        Ok(())
    }
}
