//! Peephole rewriting of legal IR, which stays legal.
//!
//! A forward sweep folds each instruction with what is known of its operands' bits, and leaves canonical
//! forms: constants on the right and added last, no subtraction of a constant, no negated condition. A
//! backward sweep then drops masks and extensions whose effect no user looks at, and what has died.

mod arithmetic;
mod casts;
mod conditions;
mod demanded;
mod fields;
mod floats;
mod memory;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use xllc_ir::{Builder, Cursor, Flags, Module, Op, Result, Type, Value};

use super::fold;
use crate::analysis::KnownBits;
use crate::analysis::bits::tracked_bits;
use crate::legal_types::LegalTypes;
use crate::lowering::{Action, TargetLowering};
use crate::pipeline::FunctionContext;
use crate::tti::Tti;

pub fn run(function: &mut FunctionContext) -> Result<()> {
    let order = function.analyses.order(&function.body);
    let (known, entry) = (vec![None; function.body.value_count() * 9 / 8], function.body.entry());
    let builder = Builder::new(function.module, &mut function.body, Cursor::End(entry));
    let mut combiner = Combiner {
        builder,
        module: function.module,
        target: function.lowering,
        legal_types: LegalTypes::of(function.lowering),
        tti: function.tti,
        known,
    };
    for &block in order.blocks() {
        let mut next = combiner.builder.first(block);
        while let Some(instruction) = next {
            next = combiner.visit(instruction);
        }
    }
    demanded::sweep(function.module, &mut function.body, &order);
    Ok(())
}

struct Combiner<'a> {
    builder: Builder<'a>,
    module: &'a Module,
    target: &'a dyn TargetLowering,
    legal_types: LegalTypes,
    tti: &'a Tti,
    known: Vec<Option<KnownBits>>,
}

/// A rule gives the value that takes the instruction's place, or the instruction itself if it changed that.
type Outcome = Option<Value>;

impl Combiner<'_> {
    /// Gives the instruction to visit next.
    #[inline]
    fn visit(&mut self, instruction: Value) -> Option<Value> {
        let first_new = self.builder.value_count();
        self.builder.seek(Cursor::Before(instruction));
        let Some(replacement) = self.simplify(instruction).or_else(|| self.learn(instruction)) else {
            return self.builder.next(instruction);
        };
        let mut resume =
            if replacement == instruction { Some(instruction) } else { self.builder.next(instruction) };
        let mut earlier = instruction;
        while let Some(new) = self.builder.previous(earlier).filter(|each| each.index() >= first_new) {
            (earlier, resume) = (new, Some(new));
        }
        if replacement != instruction {
            let (operands, is_phi): (SmallVec<[Value; 4]>, _) =
                (self.builder.operands(instruction).collect(), self.builder.op(instruction) == Op::Phi);
            self.builder.replace(instruction, replacement);
            // A phi's operands may lie ahead, where the walk is about to go.
            operands.into_iter().filter(|_| !is_phi).for_each(|each| self.release(each));
        }
        resume
    }

    /// Deletes what has died behind the walk, so that use counts stay meaningful.
    fn release(&mut self, value: Value) {
        let mut work: SmallVec<[Value; 8]> = smallvec::smallvec![value];
        while let Some(value) = work.pop() {
            let body = &mut *self.builder.body;
            let is_dead = body.use_count(value) == 0 && body.is_placed(value) && body.op(value) != Op::Phi;
            if is_dead && !body.effects(self.module, value).is_observable() {
                work.extend(body.operands(value));
                body.remove(value);
            }
        }
    }

    /// Records what is known of an instruction's bits, and gives the constant if that is all of them.
    #[inline]
    fn learn(&mut self, instruction: Value) -> Outcome {
        let bits = tracked_bits(self.module, &self.builder, instruction)?;
        let known = KnownBits::step(self.module, &self.builder, instruction, |operand| self.known(operand));
        if instruction.index() >= self.known.len() {
            self.known.resize(self.builder.value_count() * 9 / 8, None);
        }
        self.known[instruction.index()] = Some(known);
        let (ty, is_pure) = (self.builder.ty(instruction), self.builder.op(instruction) != Op::Call);
        known.as_constant(bits).filter(|_| is_pure && ty.is_int()).map(|value| self.builder.bits(ty, value))
    }

    #[inline]
    fn known(&self, value: Value) -> KnownBits {
        if let Some(&Some(recorded)) = self.known.get(value.index()) {
            return recorded;
        }
        match (self.builder.as_bits(value), self.builder.ty(value)) {
            (Some(bits), ty) if ty.is_int() => KnownBits::constant(bits, ty.bits()),
            _ => KnownBits::to_depth(self.module, &self.builder, value, 1),
        }
    }

    #[inline]
    fn simplify(&mut self, instruction: Value) -> Outcome {
        use Op::*;
        let (op, ty) = (self.builder.op(instruction), self.builder.ty(instruction));
        let is_legal = |each: Value| self.is_legal(self.builder.ty(each));
        match op {
            Load | Call | Jump => None,
            _ if !self.is_legal(ty) || !self.builder.operands(instruction).take(2).all(is_legal) => None,
            Phi => self.trivial_phi(instruction),
            Branch => self.branch(instruction),
            Store => self.store(instruction),
            Select => self.select(instruction),
            Freeze => self.freeze(instruction),
            BuildVector => self.rebuilt_vector(instruction),
            _ if ty.is_vector() => None,
            PtrAdd => self.address(instruction),
            FAdd | FSub | FMul | FDiv => self.float_arithmetic(instruction),
            ICmp => self.compare(instruction),
            Pair | ExtractElement | FNeg => self.reassembly(instruction),
            _ if op.is_cast() => self.cast(instruction),
            Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | SMin | SMax | UMin | UMax | MulHiU
            | MulHiS | SExtInReg => {
                let [left, right] = self.builder.args(instruction);
                if op.is_commutative() && self.builder.is_constant(left) && !self.builder.is_constant(right) {
                    self.builder.set_operands(instruction, &[right, left]);
                    return Some(instruction);
                }
                fold::binary(&mut self.builder, op, left, right)
                    .or_else(|| self.arithmetic(instruction, left, right))
            }
            _ => None,
        }
    }

    fn trivial_phi(&self, phi: Value) -> Outcome {
        let mut others = self.builder.operands(phi).filter(|&each| each != phi);
        let first = others.next()?;
        others.all(|each| each == first).then_some(first)
    }

    fn freeze(&mut self, freeze: Value) -> Outcome {
        let operand = self.builder.operand(freeze, 0);
        match self.builder.op(operand) {
            Op::Undef | Op::Poison => Some(self.builder.body.zero(self.builder.body.ty(freeze))),
            Op::Const | Op::Global | Op::Freeze => Some(operand),
            _ => None,
        }
    }

    #[inline]
    fn is_legal(&self, ty: Type) -> bool {
        self.legal_types.contains(ty)
    }

    fn has(&self, op: Op, ty: Type, from: Type) -> bool {
        self.is_legal(ty) && self.is_legal(from) && self.target.action(op, ty, from) == Action::Legal
    }

    /// The operands of `value`, if it is an `op` with no other user.
    fn sole<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        self.builder.matches(value, op).filter(|_| self.builder.use_count(value) == 1)
    }

    /// `x` and `c`, if `value` is `x op c`.
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let [left, right] = self.builder.matches(value, op)?;
        Some((left, self.builder.as_bits(right)?))
    }

    /// A new `left op right`, if the target has it.
    fn binary(&mut self, op: Op, left: Value, right: Value, flags: Flags) -> Outcome {
        let ty = self.builder.ty(left);
        self.has(op, ty, ty).then(|| self.builder.emit_flagged(op, ty, &[left, right], flags))
    }

    fn binary_bits(&mut self, op: Op, left: Value, right: u64, flags: Flags) -> Outcome {
        let ty = if op == Op::SExtInReg { Type::I32 } else { self.builder.ty(left) };
        let right = self.builder.bits(ty, right);
        self.binary(op, left, right, flags)
    }

    /// `source` truncated or extended by `op`, if the target has that.
    fn convert(&mut self, op: Op, source: Value, ty: Type) -> Outcome {
        let from = self.builder.ty(source);
        let op = if ty.bits() < from.bits() { Op::Trunc } else { op };
        let folded = fold::cast(&mut self.builder, op, source, ty);
        folded.or_else(|| self.has(op, ty, from).then(|| self.builder.cast(op, source, ty)))
    }

    /// Gives an instruction another operand in place.
    fn change_operand(&mut self, instruction: Value, index: usize, operand: Value) -> Outcome {
        let old = self.builder.operand(instruction, index);
        self.builder.set_operand(instruction, index, operand);
        self.release(old);
        Some(instruction)
    }
}
