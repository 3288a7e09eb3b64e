//! Finds what a vectoriser makes of C's promotions, and HVX does without widening its operands first: widening
//! arithmetic, high products, averages, distances and dot products.

use xllc_backend::expr::{Emitter, Expr};
use xllc_backend::pipeline::FunctionContext;
use xllc_backend::vectors::VectorUnit;
use xllc_ir::{Body, Builder, Op, Result, Type, Value, mask, sign_extend};
use xllc_isel::concatenate;

use crate::hvx::arithmetic::{by_lanes, splat_bits, wide_product};
use crate::hvx::{BYTE_ONES, apply, apply_wide, register, slices, word};
use crate::instructions::Hex::{self, *};
use crate::machine::Subtarget;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let subtarget: Subtarget = *context.subtarget();
    if !subtarget.has_hvx() {
        return Ok(());
    }
    let (module, body) = (context.module, &mut context.body);
    let is_root = |&value: &Value| match body.op(value) {
        Op::Trunc | Op::Abs | Op::Add | Op::Sub | Op::Mul | Op::ReduceAdd => {
            let from = body.ty(body.operand(value, 0));
            from.is_vector() && from.lanes() >= subtarget.fewest_lanes()
        }
        _ => false,
    };
    let order = context.analyses.order(body);
    let roots: Vec<Value> =
        order.blocks().iter().flat_map(|&block| body.instructions(block)).filter(is_root).collect();
    // Users come first, so that the largest idiom wins.
    for root in roots.into_iter().rev() {
        if !body.is_placed(root) {
            continue;
        }
        let first = body.operand(root, 0);
        let last = body.operand(root, body.operand_count(root) - 1);
        let mut builder = Builder::before(module, body, root);
        let emitter = Emitter::new(&mut builder);
        if let Some(better) = rewrite(&subtarget, emitter.wrap(root)).map(|each| each.value) {
            body.replace(root, better);
            [first, last].into_iter().for_each(|operand| body.remove_if_dead(module, operand));
        }
    }
    Ok(())
}

fn op_of(value: Expr) -> Op {
    value.emitter.builder().op(value.value)
}

fn operands_of<const N: usize>(value: Expr<'_>, op: Op) -> Option<[Expr<'_>; N]> {
    (op_of(value) == op).then(|| std::array::from_fn(|index| value.emitter.operand(value.value, index)))
}

/// Two vectors of bytes, halves or words that were extended alike.
#[derive(Clone, Copy)]
struct Narrow<'e> {
    operands: [Expr<'e>; 2],
    is_signed: bool,
}

/// What a vector extends, and whether by its sign.
fn extension(value: Expr<'_>) -> Option<(Expr<'_>, bool)> {
    let op = Some(op_of(value)).filter(|op| matches!(op, Op::SExt | Op::ZExt))?;
    let [source] = operands_of(value, op)?;
    matches!(source.bits(), 8 | 16 | 32).then_some((source, op == Op::SExt))
}

impl<'e> Narrow<'e> {
    /// The second may be a constant that such an extension gives.
    fn of([left, right]: [Expr<'e>; 2]) -> Option<Self> {
        let (one, is_signed) = extension(left)?;
        let other = match right.constant().filter(|_| right.bits() <= 64) {
            Some(bits) => {
                let extended =
                    if is_signed { sign_extend(bits, one.bits()) as u64 } else { bits & mask(one.bits()) };
                (extended & mask(right.bits()) == bits).then(|| one.number(bits as i64))?
            }
            None => extension(right).filter(|&(other, sign)| (other.ty, sign) == (one.ty, is_signed))?.0,
        };
        Some(Self { operands: [one, other], is_signed })
    }

    fn ty(self) -> Type {
        self.operands[0].ty
    }

    fn registers(self) -> impl Iterator<Item = [Expr<'e>; 2]> {
        slices(self.operands[0]).into_iter().zip(slices(self.operands[1])).map(<[Expr; 2]>::from)
    }

    /// One of a row for signed lanes and a row for others, on each register. The result has the operands' type.
    fn through(
        self,
        subtarget: &Subtarget,
        signed: [Option<Hex>; 3],
        unsigned: [Option<Hex>; 3],
    ) -> Option<Expr<'e>> {
        let hex = by_lanes(if self.is_signed { signed } else { unsigned }, self.ty().bits());
        let hex = hex.filter(|&hex| subtarget.has_row(hex))?;
        let results: Vec<Expr> = self.registers().map(|inputs| apply(hex, inputs[0].ty, &inputs)).collect();
        Some(concatenate(&results).first_lanes(self.ty().lanes()))
    }

    fn distance(self, subtarget: &Subtarget) -> Option<Expr<'e>> {
        let signed = [None, Some(V6_vabsdiffh), Some(V6_vabsdiffw)];
        self.through(subtarget, signed, [Some(V6_vabsdiffub), Some(V6_vabsdiffuh), None])
    }
}

fn rewrite<'e>(subtarget: &Subtarget, root: Expr<'e>) -> Option<Expr<'e>> {
    let (op, first) = (op_of(root), root.emitter.operand(root.value, 0));
    match op {
        Op::Trunc if op_of(first) == Op::Abs => distance(subtarget, first).map(|each| each.to(root.ty)),
        Op::Trunc => high_product(first, root.ty).or_else(|| average(subtarget, first, root.ty)),
        Op::Abs => distance(subtarget, root).map(|each| each.to(root.ty)),
        Op::ReduceAdd => sum(first, root.ty),
        Op::Sub => span(subtarget, root).or_else(|| widening(op, root)),
        _ => widening(op, root),
    }
}

/// What is shifted right, and by how much. Bits that come in from the top are not looked at.
fn shifted(value: Expr<'_>) -> Option<(Expr<'_>, u64)> {
    let [source, count] = operands_of(value, Op::LShr).or_else(|| operands_of(value, Op::AShr))?;
    Some((source, count.constant()?))
}

fn high_product(value: Expr<'_>, ty: Type) -> Option<Expr<'_>> {
    let (product, count) = shifted(value).filter(|_| value.bits() >= 2 * ty.bits())?;
    let factors = Narrow::of(operands_of(product, Op::Mul)?)?;
    let ([one, other], op) = (factors.operands, if factors.is_signed { Op::MulHiS } else { Op::MulHiU });
    (factors.ty() == ty && count == ty.bits().into()).then(|| one.emitter.op(op, ty, &[one, other]))
}

fn average<'e>(subtarget: &Subtarget, value: Expr<'e>, ty: Type) -> Option<Expr<'e>> {
    let (total, _) = shifted(value).filter(|&(_, count)| count == 1)?;
    let [left, right] = operands_of(total, Op::Add)?;
    let less_one = |each: Expr<'e>| operands_of(each, Op::Add).filter(|[_, one]| one.constant() == Some(1));
    let (terms, rounds) = match (less_one(total), less_one(left), less_one(right)) {
        (Some(_), ..) => (operands_of(left, Op::Add)?, true),
        (_, Some([left, _]), _) => ([left, right], true),
        (.., Some([right, _])) => ([left, right], true),
        _ => ([left, right], false),
    };
    let (signed, unsigned) = match rounds {
        true => ([V6_vavgbrnd, V6_vavghrnd, V6_vavgwrnd], [V6_vavgubrnd, V6_vavguhrnd, V6_vavguwrnd]),
        false => ([V6_vavgb, V6_vavgh, V6_vavgw], [V6_vavgub, V6_vavguh, V6_vavguw]),
    };
    Narrow::of(terms).filter(|terms| terms.ty() == ty)?.through(
        subtarget,
        signed.map(Some),
        unsigned.map(Some),
    )
}

/// The absolute value of a difference, in the narrow lanes, where it has no sign.
fn distance<'e>(subtarget: &Subtarget, absolute: Expr<'e>) -> Option<Expr<'e>> {
    let [difference] = operands_of(absolute, Op::Abs)?;
    Narrow::of(operands_of(difference, Op::Sub)?)?.distance(subtarget)
}

/// The greater of two less the lesser.
fn span<'e>(subtarget: &Subtarget, difference: Expr<'e>) -> Option<Expr<'e>> {
    let [greater, lesser] =
        operands_of(difference, Op::Sub).filter(|_| matches!(difference.bits(), 8 | 16 | 32))?;
    let is_signed = op_of(greater) == Op::SMax;
    let operands: [Expr; 2] = operands_of(greater, if is_signed { Op::SMax } else { Op::UMax })?;
    let others =
        operands_of::<2>(lesser, if is_signed { Op::SMin } else { Op::UMin })?.map(|each| each.value);
    let is_same = [others, [others[1], others[0]]].contains(&operands.map(|each| each.value));
    is_same.then(|| Narrow { operands, is_signed }.distance(subtarget))?
}

/// A widening row puts the even lanes in one register and the odd ones in the other, so a shuffle follows it.
fn widening(op: Op, root: Expr<'_>) -> Option<Expr<'_>> {
    let wide = operands_of(root, op)?;
    let narrow = Narrow::of(wide)?;
    let bits = narrow.ty().bits();
    let is_worthwhile = {
        let body: &Body = &root.emitter.builder();
        let is_power_of_two = splat_bits(body, wide[1].value).is_some_and(u64::is_power_of_two);
        let is_spent = |each: &Expr| !body.is_constant(each.value) && body.use_count(each.value) == 1;
        if op == Op::Mul { !is_power_of_two && is_spent(&wide[0]) } else { wide.iter().all(is_spent) }
    };
    let hex = match (op, bits, narrow.is_signed) {
        _ if !is_worthwhile || !(2 * bits..=32).contains(&root.bits()) => return None,
        (Op::Mul, ..) => wide_product(bits, narrow.is_signed),
        (Op::Add, 8, false) => V6_vaddubh,
        (Op::Sub, 8, false) => V6_vsububh,
        (Op::Add, 16, false) => V6_vadduhw,
        (Op::Sub, 16, false) => V6_vsubuhw,
        (Op::Add, 16, true) => V6_vaddhw,
        (Op::Sub, 16, true) => V6_vsubhw,
        _ => return None,
    };
    let ty = register(2 * bits);
    let in_order = |inputs: [_; 2]| {
        let [even, odd] = apply_wide(hex, ty, &inputs);
        apply_wide(V6_vshuffvdd, ty, &[odd, even, word(root, -i64::from(bits / 4))])
    };
    let results: Vec<Expr> = narrow.registers().flat_map(in_order).collect();
    Some(
        concatenate(&results).first_lanes(root.ty.lanes()).resize(root.ty, narrow.is_signed || op == Op::Sub),
    )
}

/// The sum of extended lanes, or of their products, by the multipliers' own sums of neighbours.
fn sum(terms: Expr<'_>, ty: Type) -> Option<Expr<'_>> {
    let factors = match operands_of(terms, Op::Mul) {
        Some(factors) => Narrow::of(factors)?,
        None => Narrow::of([terms, terms.number(1)])?,
    };
    let (bits, words) = (factors.ty().bits(), register(32));
    if ty.bits() > 32 || bits == 32 || !factors.ty().lanes().is_multiple_of(register(bits).lanes()) {
        return None;
    }
    let partial = |inputs: [_; 2]| match (bits, factors.is_signed) {
        (8, false) if factors.operands[1].constant() == Some(1) => {
            apply(V6_vrmpyub, words, &[inputs[0], word(terms, BYTE_ONES)])
        }
        (8, is_signed) => apply(if is_signed { V6_vrmpybv } else { V6_vrmpyubv }, words, &inputs),
        (_, is_signed) => {
            let [even, odd] = apply_wide(wide_product(bits, is_signed), words, &inputs);
            even + odd
        }
    };
    let total = factors.registers().map(partial).reduce(|total, more| total + more)?;
    Some(terms.emitter.op(Op::ReduceAdd, Type::I32, &[total]).to(ty))
}
