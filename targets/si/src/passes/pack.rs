//! `si-pack`: keeps short lanes packed. The legaliser gives each lane a register, so vectors that are only passed along become
//! words first, and the arithmetic that has packed instructions becomes those.

use smallvec::SmallVec;
use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::{FunctionContext, Product};
use xllc_ir::{Body, Builder, Cursor, Flags, Op, Result, Type, Value};

use crate::instructions::I;
use crate::instructions::modifier::{ABSOLUTE, NEGATE};
use crate::legalize::{halves, instruction, pair};
use crate::plan::Plan;
use crate::processors::HALF;
use crate::subtarget::Subtarget;

/// The function has vectors of bytes or halves.
pub struct ShortLanes;

impl Product for ShortLanes {
    const MAKER: &'static str = "si-pack";
}

/// A value, and whether to negate it.
type Term = (Value, bool);

fn has_short_lanes(ty: Type) -> bool {
    ty.is_vector() && matches!(ty.element(), Type::I8 | Type::I16 | Type::F16 | Type::BF16)
}

/// The words that hold a vector of short lanes.
fn words_for(ty: Type) -> Option<Type> {
    let bits = has_short_lanes(ty)
        .then(|| ty.lanes() * ty.element().bits())
        .filter(|bits| bits.is_multiple_of(32))?;
    Some(if bits == 32 { Type::I32 } else { Type::vector(Type::I32, bits / 32) })
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (chip, module, body) = (&context.shared.plan::<Plan>().chip, context.module, &mut context.body);
    if !chip.has(HALF) {
        return Ok(());
    }
    let vectors: Vec<Value> =
        body.ops().map(|each| each.0).filter(|&value| body.ty(value).is_vector()).collect();
    if vectors.iter().any(|&value| has_short_lanes(body.ty(value))) {
        context.products.put(ShortLanes);
    }
    // Sums come before the products that they may take in.
    for &value in vectors.iter().rev() {
        if !body.is_placed(value) || body.use_count(value) == 0 {
            continue;
        }
        let (op, ty, mut builder) = (body.op(value), body.ty(value), Builder::before(module, body, value));
        if let Some((id, terms)) = packed_instruction(chip, &builder, value) {
            let operands: SmallVec<[Value; 3]> = builder.operands(value).collect();
            let result = by_pairs(&Emitter::new(&mut builder), id, ty, &terms);
            body.replace(value, result);
            operands.into_iter().for_each(|each| body.remove_if_dead(module, each));
        } else if let Some(words) = words_for(ty) {
            match op {
                Op::Phi => pack_phi(&mut builder, value, words),
                Op::Select | Op::Freeze | Op::And | Op::Or | Op::Xor | Op::FNeg | Op::FAbs => {
                    pack_bitwise(&mut builder, value, words)
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn pack_phi(builder: &mut Builder, phi: Value, words: Type) {
    let (block, ty, count) = (builder.block_of(phi), builder.ty(phi), builder.operand_count(phi));
    let incoming = |index: usize| {
        let (operand, end) =
            (builder.operand(phi, index), builder.terminator(builder.body.incoming(block)[index].block));
        builder.seek(Cursor::Before(end));
        if builder.is_undefined(operand) {
            builder.undef(words)
        } else {
            builder.cast(Op::Bitcast, operand, words)
        }
    };
    let operands: SmallVec<[Value; 4]> = (0..count).map(incoming).collect();
    let packed = builder.phi(block, words, &operands);
    builder.seek(builder.after_phis(block));
    let lanes = builder.cast(Op::Bitcast, packed, ty);
    builder.replace(phi, lanes);
}

fn pack_bitwise(builder: &mut Builder, value: Value, words: Type) {
    const SIGNS: i64 = 0x8000_8000;
    let (op, ty, emitter) = (builder.op(value), builder.ty(value), Emitter::new(builder));
    let (first, packed) =
        (emitter.operand(value, 0), |index: usize| emitter.operand(value, index).bits_as(words));
    let result = match op {
        Op::Select if first.ty.is_vector() => return,
        Op::Select => emitter.op(op, words, &[first, packed(1), packed(2)]),
        Op::Freeze => packed(0).unary(op),
        Op::FNeg => packed(0) ^ SIGNS,
        Op::FAbs => packed(0) & !SIGNS,
        _ => packed(0).binary(op, packed(1)),
    };
    let result = result.bits_as(ty).value;
    emitter.builder().replace(value, result);
}

fn packed_instruction(chip: &Subtarget, body: &Body, value: Value) -> Option<(I, SmallVec<[Term; 3]>)> {
    let (mut op, ty) = (body.op(value), body.ty(value));
    let mut terms: SmallVec<[Term; 3]> = body.operands(value).take(3).map(|each| (each, false)).collect();
    if op == Op::FSub {
        (op, terms[1].1) = (Op::FAdd, true);
    }
    let is_product = |&at: &usize| {
        let term = terms[at].0;
        body.op(term) == Op::FMul
            && body.use_count(term) == 1
            && body.block_of(term) == body.block_of(value)
            && (body.flags(term) & body.flags(value)).contains(Flags::CONTRACT)
    };
    if let Some(at) = (0..2).filter(|_| op == Op::FAdd).find(is_product) {
        let [a, b] = body.args(terms[at].0);
        (op, terms) = (Op::Fma, [(a, terms[at].1), (b, false), terms[1 - at]].into());
    }
    let id = match (ty.element(), op) {
        (Type::F32, Op::FAdd) => I::v_pk_add_f32,
        (Type::F32, Op::FMul) => I::v_pk_mul_f32,
        (Type::F32, Op::Fma | Op::FMulAdd) => I::v_pk_fma_f32,
        (Type::F16, Op::FAdd) => I::v_pk_add_f16,
        (Type::F16, Op::FMul) => I::v_pk_mul_f16,
        (Type::F16, Op::Fma | Op::FMulAdd) => I::v_pk_fma_f16,
        (Type::F16, Op::MinNum) => I::v_pk_min_f16,
        (Type::F16, Op::MaxNum) => I::v_pk_max_f16,
        (Type::I16, Op::Add) => I::v_pk_add_u16,
        (Type::I16, Op::Sub) => I::v_pk_sub_u16,
        (Type::I16, Op::Mul) => I::v_pk_mul_lo_u16,
        (Type::I16, Op::SMin) => I::v_pk_min_i16,
        (Type::I16, Op::SMax) => I::v_pk_max_i16,
        (Type::I16, Op::UMin) => I::v_pk_min_u16,
        (Type::I16, Op::UMax) => I::v_pk_max_u16,
        (Type::I16, Op::Shl) => I::v_pk_lshlrev_b16,
        (Type::I16, Op::LShr) => I::v_pk_lshrrev_b16,
        (Type::I16, Op::AShr) => I::v_pk_ashrrev_i16,
        _ => return None,
    };
    if matches!(op, Op::Shl | Op::LShr | Op::AShr) {
        terms.reverse();
    }
    for term in &mut terms {
        if let Some([inner]) = body.matches(term.0, Op::FNeg) {
            *term = (inner, !term.1);
        }
    }
    (id.is_on(chip) && ty.lanes().is_multiple_of(2)).then_some((id, terms))
}

/// One instruction for every two lanes.
fn by_pairs<'e>(emitter: &'e Emitter<'e>, id: I, ty: Type, terms: &[Term]) -> Value {
    let (is_wide, words) =
        (ty.element() == Type::F32, words_for(ty).unwrap_or(Type::vector(Type::I32, ty.lanes())));
    let negations: u32 =
        (0..).zip(terms).map(|(index, term)| (u32::from(term.1) * (NEGATE | ABSOLUTE)) << index).sum();
    let sources: SmallVec<[Expr; 3]> = terms.iter().map(|term| emitter.wrap(term.0).bits_as(words)).collect();
    let word = |source: Expr<'e>, index: u32| {
        if words.is_vector() {
            emitter.with(|builder| builder.extract_element(source.value, index))
        } else {
            source
        }
    };
    let mut results = Vec::new();
    for index in 0..ty.lanes() / 2 {
        let lanes = |&source: &Expr<'e>| {
            if is_wide {
                pair(word(source, 2 * index), word(source, 2 * index + 1))
            } else {
                word(source, index)
            }
        };
        let operands: SmallVec<[Expr; 4]> =
            sources.iter().map(lanes).chain([emitter.int(Type::I32, negations.into())]).collect();
        let result = instruction(id, operands[0].ty, &operands);
        if is_wide { results.extend(halves(result)) } else { results.push(result) }
    }
    if words.is_vector() { emitter.op(Op::BuildVector, words, &results) } else { results[0] }
        .bits_as(ty)
        .value
}
