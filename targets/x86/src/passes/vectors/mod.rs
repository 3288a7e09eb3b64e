//! Lowers vector operations to SSE2, before the legaliser would take them apart lane by lane.
//!
//! A vector of any power-of-two length becomes a list of whole registers; a short one fills the low lanes of one.
//! A vector of `i1` becomes lanes of all ones or all zeros, as wide as the compare that made it. Where an
//! instruction is left to the legaliser, its operands are rebuilt from their lanes, which costs it nothing.

mod arithmetic;
mod convert;
mod shuffle;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Builder, Constant, ConstantKind, Cursor, Op, Result, Type, Value};

use crate::instructions::X;

const MOST_LANES: u32 = 64;

type Registers<'e> = SmallVec<[Expr<'e>; 4]>;

#[derive(Default)]
struct Table {
    /// Of each lowered vector whose type is not that of one register.
    registers: FxHashMap<Value, SmallVec<[Value; 4]>>,
    /// Of each multiplication's operands, as they were before any was lowered.
    factors: FxHashMap<Value, [arithmetic::Range; 2]>,
}

enum Lowered<'e> {
    Vector(Registers<'e>),
    Scalar(Expr<'e>),
    Nothing,
}

/// The type of a register with such lanes.
fn register(lane: Type) -> Type {
    Type::vector(lane, 128 / lane.bits())
}

/// The lanes that hold a vector's elements. A mask may have others.
fn lane_of(ty: Type) -> Type {
    match ty.element() {
        Type::PTR => Type::I64,
        Type::I1 => Type::int((128 / ty.lanes()).clamp(8, 64)),
        element => element,
    }
}

fn register_count(lane: Type, lanes: u32) -> u32 {
    (lane.bits() * lanes).div_ceil(128)
}

fn is_mask(ty: Type) -> bool {
    ty.element() == Type::I1
}

fn is_held(ty: Type) -> bool {
    use Type as T;
    let has_lanes =
        matches!(ty.element(), T::I1 | T::I8 | T::I16 | T::I32 | T::I64 | T::F32 | T::F64 | T::PTR);
    has_lanes && ty.lanes().is_power_of_two() && (2..=MOST_LANES).contains(&ty.lanes())
}

fn is_register(ty: Type) -> bool {
    ty == register(lane_of(ty))
}

/// A row of the table on some registers and an immediate, with a result of type `ty`.
fn row<'e>(x: X, ty: Type, inputs: &[Expr<'e>], immediate: Option<u32>) -> Expr<'e> {
    inputs[0].emitter.with(|builder| {
        let immediate = immediate.map(|number| builder.int(Type::I32, number.into()));
        let operands: SmallVec<[Value; 3]> = inputs.iter().map(|each| each.value).chain(immediate).collect();
        builder.custom(x.operation(), ty, &operands)
    })
}

fn binary<'e>(x: X, left: Expr<'e>, right: Expr<'e>) -> Expr<'e> {
    row(x, left.ty, &[left, right], None)
}

fn with_immediate(x: X, source: Expr<'_>, immediate: u32) -> Expr<'_> {
    row(x, source.ty, &[source], Some(immediate))
}

/// 0 for bytes, up to 3 for lanes of 64 bits: how far down its family a row lies.
fn size_of(register: Expr) -> usize {
    register.bits().ilog2() as usize - 3
}

fn lane_at(vector: Expr<'_>, lane: u32) -> Expr<'_> {
    vector.emitter.with(|builder| builder.extract_element(vector.value, lane))
}

/// A register that starts with these lanes.
fn build<'e>(lanes: &[Expr<'e>]) -> Expr<'e> {
    let (emitter, ty) = (lanes[0].emitter, register(lanes[0].ty));
    let mut all: SmallVec<[Expr; 16]> = lanes.into();
    all.resize(ty.lanes() as usize, emitter.with(|builder| builder.undef(ty.element())));
    emitter.op(Op::BuildVector, ty, &all)
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    if !context.subtarget::<crate::machine::Subtarget>().has_vectors() {
        return Ok(());
    }
    let (module, order, body) = (context.module, context.analyses.order(&context.body), &mut context.body);
    let has_vectors = |&value: &Value| {
        body.ty(value).is_vector() || body.operands(value).take(2).any(|each| body.ty(each).is_vector())
    };
    let work: Vec<Value> =
        order.blocks().iter().flat_map(|&block| body.instructions(block)).filter(has_vectors).collect();
    let (mut table, mut retired) = (Table::default(), Vec::new());
    for &product in work.iter().filter(|&&each| body.op(each) == Op::Mul) {
        table.factors.insert(product, body.args(product).map(|each| arithmetic::Range::of(body, each, 0)));
    }
    let mut builder = Builder::new(module, body, Cursor::End(order.blocks()[0]));
    for instruction in work {
        let (ty, is_phi) = (builder.ty(instruction), builder.op(instruction) == Op::Phi);
        let types =
            builder.operands(instruction).take(if is_phi { 0 } else { 3 }).map(|each| builder.ty(each));
        if types.chain([ty]).any(|each| each.is_vector() && !is_held(each)) || is_phi && is_register(ty) {
            continue;
        }
        builder.seek(Cursor::Before(instruction));
        let emitter = Emitter::new(&mut builder);
        let values: SmallVec<[Value; 4]> =
            match (Site { emitter: &emitter, table: &table, instruction }).lower() {
                Some(Lowered::Vector(registers)) => registers.iter().map(|each| each.value).collect(),
                Some(Lowered::Scalar(scalar)) => smallvec::smallvec![scalar.value],
                Some(Lowered::Nothing) => SmallVec::new(),
                None => continue,
            };
        match values[..] {
            [] => builder.remove(instruction),
            [value] if builder.ty(value) == ty => builder.replace(instruction, value),
            _ => {
                table.registers.insert(instruction, values);
                retired.push(instruction);
            }
        }
    }
    retired.iter().for_each(|&each| fill_phis(&mut builder, &table, each));
    retired.iter().for_each(|&each| builder.set_operands(each, &[]));
    for instruction in retired {
        if builder.use_count(instruction) == 0 {
            builder.remove(instruction);
            continue;
        }
        builder.cursor = builder.after_definition(instruction);
        let rebuilt = rebuild(&Emitter::new(&mut builder), instruction, &table.registers[&instruction]);
        builder.replace(instruction, rebuilt);
    }
    Ok(())
}

fn fill_phis(builder: &mut Builder, table: &Table, phi: Value) {
    let block = builder.block_of(phi);
    for edge in 0..if builder.op(phi) == Op::Phi { builder.operand_count(phi) } else { 0 } {
        builder.cursor = Cursor::Before(builder.terminator(builder.incoming(block)[edge].block));
        let emitter = Emitter::new(builder);
        let site = Site { emitter: &emitter, table, instruction: phi };
        for (&part, incoming) in table.registers[&phi].iter().zip(site.operand_in(edge, lane_of(site.ty()))) {
            emitter.builder().push_operand(part, incoming.value);
        }
    }
}

/// A lowered vector in its own type again.
fn rebuild<'e>(emitter: &'e Emitter<'e>, vector: Value, registers: &[Value]) -> Value {
    let (ty, each) = (emitter.wrap(vector).ty, emitter.wrap(registers[0]).ty.lanes());
    let element = |index: u32| {
        let lane = lane_at(emitter.wrap(registers[(index / each) as usize]), index % each);
        if is_mask(ty) { lane.differs(0) } else { lane.bits_as(ty.element()) }
    };
    emitter.op(Op::BuildVector, ty, &(0..ty.lanes()).map(element).collect::<Vec<_>>()).value
}

/// The instruction that is being lowered.
#[derive(Clone, Copy)]
struct Site<'e> {
    emitter: &'e Emitter<'e>,
    table: &'e Table,
    instruction: Value,
}

impl<'e> Site<'e> {
    fn op(self) -> Op {
        self.emitter.builder().op(self.instruction)
    }

    fn ty(self) -> Type {
        self.emitter.builder().ty(self.instruction)
    }

    fn original(self, index: usize) -> Expr<'e> {
        self.emitter.operand(self.instruction, index)
    }

    fn operand(self, index: usize) -> Registers<'e> {
        let (emitter, vector) = (self.emitter, self.original(index));
        let (ty, lane) = (vector.ty, lane_of(vector.ty));
        if is_register(ty) {
            return smallvec::smallvec![vector];
        } else if let Some(registers) = self.table.registers.get(&vector.value) {
            return registers.iter().map(|&each| emitter.wrap(each)).collect();
        }
        let each = register(lane).lanes();
        let part = |first: u32| {
            self.constant_part(vector, first).unwrap_or_else(|| {
                let widened = |element: Expr<'e>| {
                    if ty.element().is_ptr() { element.to_bits() } else { element.cast(Op::SExt, lane) }
                };
                build(
                    &(first..ty.lanes().min(first + each))
                        .map(|index| widened(lane_at(vector, index)))
                        .collect::<Vec<_>>(),
                )
            })
        };
        (0..ty.lanes()).step_by(each as usize).map(part).collect()
    }

    /// A short constant repeats to fill its register.
    fn constant_part(self, vector: Expr<'e>, first: u32) -> Option<Expr<'e>> {
        let (mut builder, ty) = (self.emitter.builder(), register(lane_of(vector.ty)));
        let value = if builder.is_undefined(vector.value) {
            builder.undef(ty)
        } else {
            let constant = builder.as_composite(vector.value)?;
            let lane = |index: u32| {
                let bits =
                    match constant.member(builder.module, ((first + index) % vector.ty.lanes()).into())?.kind
                    {
                        ConstantKind::Bits(1) if is_mask(vector.ty) => xllc_ir::mask(ty.bits()),
                        ConstantKind::Bits(bits) => bits,
                        ConstantKind::Undef | ConstantKind::Poison => 0,
                        _ => return None,
                    };
                Some(Constant::new(ty.element(), ConstantKind::Bits(bits)))
            };
            let lanes = (0..ty.lanes()).map(lane).collect::<Option<_>>()?;
            builder.constant(Constant::new(ty, ConstantKind::Members(lanes)))
        };
        Some(Expr { emitter: self.emitter, value, ty })
    }

    /// An operand; if it is a mask, in lanes as wide as `lane`.
    fn operand_in(self, index: usize, lane: Type) -> Registers<'e> {
        let (ty, registers) = (self.original(index).ty, self.operand(index));
        if is_mask(ty) {
            convert::resize(registers, ty.lanes(), lane.bits(), convert::Fill::Same)
        } else {
            registers
        }
    }

    fn lower(self) -> Option<Lowered<'e>> {
        use Op::*;
        let (emitter, ty) = (self.emitter, self.ty());
        Some(Lowered::Vector(match self.op() {
            Phi => (0..register_count(lane_of(ty), ty.lanes()))
                .map(|_| emitter.op(Phi, register(lane_of(ty)), &[]))
                .collect(),
            Load => self.load()?,
            Store => return self.store(),
            Freeze if !is_register(ty) => {
                self.operand(0).into_iter().map(|each| each.unary(Freeze)).collect()
            }
            Select => self.select(),
            ShuffleVector => self.shuffle(),
            InsertElement => self.insert()?,
            ExtractElement => return self.extract().map(Lowered::Scalar),
            Bitcast => return self.bitcast(),
            op if op.is_cast() => self.convert()?,
            op if (ReduceAdd..=ReduceUMin).contains(&op) => return self.reduce().map(Lowered::Scalar),
            _ if ty.is_vector() => self.lanewise()?,
            _ => return None,
        }))
    }

    /// The bytes of a plain access that SSE2 can do, unless it is one already.
    fn accessed_bytes(self, ty: Type) -> Option<u64> {
        let is_plain = self.emitter.builder().access(self.instruction).is_plain();
        (is_plain && !is_mask(ty) && !is_register(ty)).then(|| self.emitter.module.store_size(ty))
    }

    /// An access like this one, so many registers further on.
    fn access(self, registers: usize, ty: Type, stored: Option<Expr<'e>>) -> Expr<'e> {
        let address = self.original(0).offset(16 * registers as i64);
        self.emitter.with(|builder| {
            let operands: SmallVec<[Value; 2]> =
                [address].into_iter().chain(stored).map(|each| each.value).collect();
            let (access, new) =
                (builder.access(self.instruction), builder.emit_like(self.instruction, ty, &operands));
            builder.set_access(new, access.at_offset(16 * registers as u64));
            new
        })
    }

    fn load(self) -> Option<Registers<'e>> {
        let (bytes, ty) = (self.accessed_bytes(self.ty())?, register(lane_of(self.ty())));
        Some(match bytes {
            ..16 => smallvec::smallvec![convert::from_scalar(
                self.access(0, Type::int(8 * bytes as u32), None),
                ty
            )],
            _ => (0..bytes as usize / 16).map(|index| self.access(index, ty, None)).collect(),
        })
    }

    fn store(self) -> Option<Lowered<'e>> {
        let bytes = self.accessed_bytes(self.original(1).ty)?;
        for (index, register) in self.operand(1).into_iter().enumerate() {
            let stored = if bytes < 16 { convert::to_scalar(register, 8 * bytes as u32) } else { register };
            self.access(index, Type::VOID, Some(stored));
        }
        Some(Lowered::Nothing)
    }

    fn select(self) -> Registers<'e> {
        let (condition, lane) = (self.original(0), lane_of(self.ty()));
        let pairs = self.operand_in(1, lane).into_iter().zip(self.operand_in(2, lane));
        match condition.ty.is_vector() {
            true => self
                .operand_in(0, lane)
                .into_iter()
                .zip(pairs)
                .map(|(mask, (one, other))| arithmetic::blend(mask, one, other))
                .collect(),
            false => pairs.map(|(one, other)| condition.select(one, other)).collect(),
        }
    }
}
