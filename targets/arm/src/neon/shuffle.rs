//! Shuffles of one or two registers.

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::vectors::Half;
use xllc_ir::{Op, Type};

use super::{Operation, as_lanes, is_quad, moves, vector, word};
use crate::instructions::Arm;
use crate::legalize::Own;

pub fn permute<'e>(sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
    let ty = sources[0].ty;
    let integers = [sources[0], sources[1]].map(|each| as_lanes(each, each.bits()));
    let (integers, is_single) = (
        if sources[0].value == sources[1].value { [integers[0]; 2] } else { integers },
        sources[0].value == sources[1].value,
    );
    if let Some(splat) = splat(sources[0], picks) {
        return Some(splat);
    }
    let shuffled = in_one_step(integers, picks, is_single).or_else(|| {
        if is_quad(ty) { by_halves(integers, picks) } else { Some(by_table(integers, picks, is_single)) }
    })?;
    Some(shuffled.bits_as(ty))
}

/// A `q` register, if each of its halves draws on at most two `d` registers.
fn by_halves<'e>(sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
    let lanes = picks.len() as u32 / 2;
    let doubles_of = |picks: &[Option<u32>]| {
        let mut doubles: SmallVec<[u32; 8]> = picks.iter().flatten().map(|pick| pick / lanes).collect();
        doubles.sort_unstable();
        doubles.dedup();
        doubles
    };
    let (low, high) = picks.split_at(lanes as usize);
    if doubles_of(low).is_empty() || [low, high].iter().any(|half| doubles_of(half).len() > 2) {
        return None;
    }
    let half = |picks: &[Option<u32>]| {
        let doubles = doubles_of(picks);
        let (first, last) = (*doubles.first()?, *doubles.last()?);
        let register = |double: u32| {
            moves().half(sources[double as usize / 2], [Half::Low, Half::High][double as usize % 2])
        };
        let one = register(first);
        let other = if last == first { one } else { register(last) };
        // Two halves may be one value, as those of a splat are.
        let is_in_one = |pick: u32| pick / lanes == first || other.value == one.value;
        let within = |pick: u32| pick % lanes + if is_in_one(pick) { 0 } else { lanes };
        let picks: SmallVec<[Option<u32>; 8]> = picks.iter().map(|pick| pick.map(within)).collect();
        if (0..).zip(&picks).all(|(at, pick)| pick.is_none_or(|pick| pick == at)) {
            return Some(one);
        }
        permute([one, other], &picks)
    };
    Some(moves().join(half(low)?, half(high)))
}

/// The word whose low bits are a lane, if that was put there from a core register.
fn inserted_word(register: Expr<'_>, lane: u32) -> Option<Expr<'_>> {
    let (emitter, body) = (register.emitter, register.emitter.builder());
    let inner = body.matches(register.value, Op::Bitcast).map_or(register.value, |[inner]| inner);
    let is_first = lane == 0 && body.op(inner) == Op::BuildVector && body.ty(inner).element() == Type::I32;
    let is_set = inner == register.value
        && Operation::of(&body, inner) == Some(Arm::SetLane.plain())
        && body.as_bits(body.operand(inner, 2)) == Some(lane.into());
    drop(body);
    (is_first && register.bits() <= 32 || is_set).then(|| emitter.operand(inner, is_set.into()))
}

fn splat<'e>(source: Expr<'e>, picks: &[Option<u32>]) -> Option<Expr<'e>> {
    let lane = picks.iter().flatten().copied().next().filter(|_| source.bits() < 64)?;
    picks.iter().flatten().all(|&pick| pick == lane).then_some(())?;
    let each = 64 / source.bits();
    let double = if is_quad(source.ty) {
        moves().half(source, if lane < each { Half::Low } else { Half::High })
    } else {
        source
    };
    Some(match inserted_word(double, lane % each) {
        Some(word) => [Arm::VdupByte, Arm::VdupHalf, Arm::VdupWord][source.bits().ilog2() as usize - 3]
            .plain()
            .giving(source.ty, &[word]),
        None => Arm::VdupLane.plain().giving(source.ty, &[double, word(source, lane % each)]),
    })
}

fn in_one_step<'e>(
    [first, second]: [Expr<'e>; 2],
    picks: &[Option<u32>],
    is_single: bool,
) -> Option<Expr<'e>> {
    let (lanes, bits) = (first.ty.lanes(), first.bits());
    let modulus = if is_single { lanes } else { 2 * lanes };
    let follows = |rule: &dyn Fn(u32) -> u32| {
        (0..).zip(picks).all(|(at, pick)| pick.is_none_or(|pick| pick == rule(at) % modulus))
    };
    if let Some(start) = (1..lanes).find(|start| follows(&|at| start + at)) {
        return Some(Arm::Vext.plain().on(&[first, second, word(first, start)]));
    }
    for (arm, group) in [(Arm::Vrev64, 64), (Arm::Vrev32, 32), (Arm::Vrev16, 16)] {
        if bits < group && follows(&|at| at ^ (group / bits - 1)) {
            return Some(arm.plain().on(&[first]));
        }
    }
    if bits == 64 {
        return None;
    }
    // These give two registers, of which `odd` chooses.
    type Pick<'a> = &'a dyn Fn(u32, u32) -> u32;
    let rules: [(Arm, Pick); 3] = [
        (Arm::Vtrn, &|at, odd| (at & !1) + odd + at % 2 * lanes),
        (Arm::Vuzp, &|at, odd| 2 * at + odd),
        (Arm::Vzip, &|at, odd| at / 2 + odd * lanes / 2 + at % 2 * lanes),
    ];
    for ((arm, rule), odd) in rules.into_iter().flat_map(|rule| [(rule, 0), (rule, 1)]) {
        if follows(&|at| rule(at, odd)) {
            let high = arm.plain().on(&[first, second]);
            return Some(if odd == 1 { high } else { Own::Low.emit(first.ty, &[high]) });
        }
    }
    let wider: SmallVec<[Option<u32>; 8]> = picks.chunks(2).map(joined_pick).collect::<Option<_>>()?;
    let sources = [first, second].map(|each| as_lanes(each, 2 * bits));
    splat(sources[0], &wider).or_else(|| in_one_step(sources, &wider, is_single))
}

/// The pick of one lane that does the work of two.
fn joined_pick(pair: &[Option<u32>]) -> Option<Option<u32>> {
    match *pair {
        [None, None] => Some(None),
        [Some(low), high] if low % 2 == 0 && high.is_none_or(|high| high == low + 1) => Some(Some(low / 2)),
        [None, Some(high)] if high % 2 == 1 => Some(Some(high / 2)),
        _ => None,
    }
}

fn by_table<'e>([first, second]: [Expr<'e>; 2], picks: &[Option<u32>], is_single: bool) -> Expr<'e> {
    let (size, bytes) = (first.bits() / 8, vector(Type::I8, 8));
    let index = |byte: u32| picks[(byte / size) as usize].unwrap_or(0) * size + byte % size;
    let indices = (0..8).fold(0, |all, byte| all | i64::from(index(byte)) << (8 * byte));
    let table = if is_single { first } else { moves().join(first, Some(second)) };
    Arm::Vtbl.plain().giving(bytes, &[table, first.emitter.int(vector(Type::I64, 1), indices).bits_as(bytes)])
}
