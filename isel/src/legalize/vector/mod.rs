//! Vector operations, as operations on the target's registers where it has a way, and otherwise on lanes.
//!
//! A vector's pieces are the registers of its [`Shape`]: a long one is split, and a short one fills the low lanes of a
//! register. A mask keeps the width of the lanes that made it, and is resized only where it meets others. Each step
//! asks the target's [`VectorUnit`] about one or two registers, and composes what that lacks.

mod arithmetic;
mod bits;
mod convert;
mod expand;
mod facts;
mod insertions;
mod lanes;
mod masks;
mod memory;
mod reduce;
mod registers;
mod shuffle;
mod widths;

use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::lowering::TargetLowering;
use xllc_backend::tti::Tti;
use xllc_backend::vectors::{Shape, VectorUnit};
use xllc_ir::{Op, Result, Type, Value};

pub(super) use facts::FactTable;
pub(super) use insertions::gather_insertions;
pub(super) use masks::MaskOrigins;

use super::Legalizer;
use super::pieces::{Piece, PieceTable, Pieces};

type Registers<'e> = SmallVec<[Expr<'e>; 4]>;

/// What an instruction became.
enum Lowered<'e> {
    Vector(Registers<'e>),
    Scalar(Expr<'e>),
}

/// The target's vector unit, with what is needed to emit code for it.
#[derive(Clone, Copy)]
struct Unit<'e> {
    emitter: &'e Emitter<'e>,
    hooks: &'e dyn VectorUnit,
    target: &'e dyn TargetLowering,
    tti: &'e Tti,
    table: &'e PieceTable,
    facts: &'e FactTable,
    mask_origins: &'e MaskOrigins,
    /// Whether the function looks at floating-point exceptions, which spare lanes could raise.
    is_strict: bool,
    /// The bits of the registers that it works on just now.
    width: u32,
}

fn is_mask(ty: Type) -> bool {
    ty.element() == Type::I1
}

fn pieces_of(registers: &[Expr]) -> Pieces {
    registers.iter().map(|each| Piece::from(each.value)).collect()
}

impl Legalizer<'_> {
    pub(super) fn shape(&self, ty: Type) -> Shape {
        let known = self.last_shape.get().filter(|last| last.0 == ty);
        let last = known.unwrap_or_else(|| (ty, Shape::of(self.target, self.module, ty)));
        self.last_shape.set(Some(last));
        last.1
    }

    /// Whether it is a vector that the target's vector unit holds.
    #[inline]
    pub(super) fn is_in_unit(&self, ty: Type) -> bool {
        ty.is_vector() && self.target.vector_unit().is_some() && self.shape(ty).is_in_registers()
    }

    fn with_unit<T>(&mut self, work: impl for<'e> FnOnce(Unit<'e>) -> T) -> T {
        let hooks = self.target.vector_unit().expect("a vector unit");
        let emitter = Emitter::new(&mut self.builder);
        work(Unit {
            emitter: &emitter,
            hooks,
            target: self.target,
            tti: self.tti,
            table: &self.table,
            facts: &self.lane_facts,
            mask_origins: &self.mask_origins,
            is_strict: self.is_strict,
            width: hooks.register_bits(),
        })
    }

    /// The pieces of a vector that the unit holds, in the shape of its type.
    pub(super) fn register_pieces(&mut self, vector: Value) -> Pieces {
        self.with_unit(|unit| {
            let vector = unit.emitter.wrap(vector);
            let unit = unit.for_values([vector]);
            pieces_of(&unit.as_held(unit.in_usual_shape(unit.registers(vector), vector.ty), vector.ty))
        })
    }

    pub(super) fn lower_vector(&mut self, instruction: Value) -> Result<()> {
        if self.target.vector_unit().is_some()
            && (self.lower_in_unit(instruction) || self.expand_in_unit(instruction))
        {
            return Ok(());
        }
        self.lower_by_lanes(instruction)
    }

    fn lower_in_unit(&mut self, instruction: Value) -> bool {
        let is_legal = self.is_legal(self.builder.ty(instruction));
        let lowered = self.with_unit(|unit| {
            let (unit, lowered) = unit.lower_at_any_width(instruction)?;
            Some(match lowered {
                Lowered::Scalar(scalar) => Err(scalar.value),
                Lowered::Vector(registers) => {
                    let result = unit.emitter.wrap(instruction);
                    let is_reshaped = is_legal && is_mask(result.ty) && registers[0].ty != result.ty;
                    let origin = is_reshaped.then(|| pieces_of(&registers));
                    let registers =
                        if is_legal { unit.in_usual_shape(registers, result.ty) } else { registers };
                    Ok((pieces_of(&unit.as_held(registers, result.ty)), unit.facts(result), origin))
                }
            })
        });
        match lowered {
            None => return false,
            Some(Err(scalar)) => self.builder.replace(instruction, scalar),
            Some(Ok((pieces, facts, origin))) => {
                self.mask_origins.extend(origin.map(|origin| (pieces[0].value, origin)));
                self.lane_facts.insert(if is_legal { pieces[0].value } else { instruction }, facts);
                self.define(instruction, &pieces);
            }
        }
        true
    }
}

impl<'e> Unit<'e> {
    fn shape(self, ty: Type) -> Shape {
        if is_mask(ty) && self.target.is_legal(ty) {
            return Shape::of(self.target, self.emitter.module, ty);
        }
        Shape::at_width(self.target, self.emitter.module, ty, self.width)
    }

    fn op(self, value: Value) -> Op {
        self.emitter.builder().op(value)
    }

    fn holds(self, ty: Type) -> bool {
        ty.is_vector() && self.shape(ty).is_in_registers()
    }

    /// `None` for an instruction that must go lane by lane, or by a formula.
    fn lower_at_any_width(self, instruction: Value) -> Option<(Self, Lowered<'e>)> {
        let count = self.emitter.builder().operand_count(instruction);
        let operands: Registers = (0..count).map(|index| self.emitter.operand(instruction, index)).collect();
        let data = if self.op(instruction) == Op::ShuffleVector { &operands[..2] } else { &operands[..] };
        let widest = self.for_values(data.iter().copied().chain([self.emitter.wrap(instruction)]));
        std::iter::successors(Some(widest), |unit| unit.narrower())
            .find_map(|unit| Some((unit, unit.lower(instruction, &operands)?)))
    }

    fn lower(self, instruction: Value, operands: &[Expr<'e>]) -> Option<Lowered<'e>> {
        let (result, op) = (self.emitter.wrap(instruction), self.op(instruction));
        let data = if op == Op::ShuffleVector { &operands[..2] } else { operands };
        let is_lost = |each: &Expr| each.ty.is_vector() && !self.holds(each.ty);
        if data.iter().chain([&result]).any(is_lost) {
            return None;
        }
        let first = operands[0];
        Some(match op {
            Op::ExtractElement => Lowered::Scalar(self.extract(first, operands[1])?),
            Op::InsertElement => Lowered::Vector(self.insert(first, operands[1], operands[2])?),
            Op::BuildVector => Lowered::Vector(self.build_vector(result.ty, operands)),
            Op::ShuffleVector => Lowered::Vector(self.shuffle(instruction, [first, operands[1]])),
            Op::Bitcast => self.bitcast(first, result.ty)?,
            Op::ICmp | Op::FCmp => Lowered::Vector(self.compare_vectors(instruction, first, operands[1])?),
            Op::Freeze => Lowered::Vector(self.freeze_mask(first)),
            Op::Select => Lowered::Vector(self.select(first, operands[1], operands[2])?),
            _ if op.is_cast() => Lowered::Vector(self.convert(instruction, first)?),
            _ if let Some(step) = reduce::step_of(op) => {
                Lowered::Scalar(self.reduce(instruction, step, operands)?)
            }
            _ if result.ty.is_vector() => Lowered::Vector(self.lanewise(instruction, operands)?),
            _ => return None,
        })
    }
}
