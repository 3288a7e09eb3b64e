//! Shuffles, and single lanes.

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_ir::{Constant, ConstantKind, Op, Type};

use super::arithmetic::blend;
use super::{Registers, Site, binary, build, is_mask, lane_at, lane_of, row, with_immediate};
use crate::instructions::X;
use crate::legalize::{HALVES, WORDS};

/// For each lane of a register, the lane that it takes of two others laid end to end; `None` for any.
type Picks = SmallVec<[Option<u32>; 16]>;

fn follows(picks: &[Option<u32>], wanted: impl Fn(u32) -> u32) -> bool {
    (0..).zip(picks).all(|(lane, pick)| pick.is_none_or(|pick| pick == wanted(lane)))
}

/// The same shuffle on lanes twice as wide, if it moves them whole and in this order of their halves.
fn paired(picks: &[Option<u32>], order: [u32; 2]) -> Option<Picks> {
    let whole = |pair: &[Option<u32>]| {
        let first = pair[0].or(pair[1]).map(|pick| pick / 2);
        follows(pair, |half| 2 * first.unwrap_or(0) + order[half as usize]).then_some(first)
    };
    picks.chunks(2).map(whole).collect()
}

/// The immediate that picks four lanes.
fn selector(picks: &[Option<u32>]) -> u32 {
    let any = picks.iter().flatten().next().copied().unwrap_or(0);
    picks.iter().rfold(0, |all, pick| all << 2 | pick.unwrap_or(any) & 3)
}

/// `None` where SSE2 has no short way.
fn permute<'e>(sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
    let ([first, second], lanes) = (sources, picks.len() as u32);
    let (size, is_single) = ((16 / lanes).ilog2() as usize, picks.iter().flatten().all(|&pick| pick < lanes));
    if follows(picks, |lane| lane) {
        return Some(first);
    }
    for (x, start) in
        [(X::Punpcklbw, 0), (X::Punpckhbw, lanes / 2)].into_iter().filter(|_| !is_single || lanes > 4)
    {
        let other = if is_single { 0 } else { lanes };
        if follows(picks, |lane| start + lane / 2 + lane % 2 * other) {
            return Some(binary(x.plus(size), first, second));
        }
    }
    let (at, pick) = (0..).zip(picks).find_map(|(lane, pick)| Some((lane, (*pick)?)))?;
    match (lanes, is_single) {
        (2, _) => permute(
            sources,
            &picks
                .iter()
                .flat_map(|pick| [0, 1].map(|half| pick.map(|pick| 2 * pick + half)))
                .collect::<Picks>(),
        ),
        (4, true) => Some(with_immediate(X::Pshufd, first, selector(picks))),
        (4, false) if (0..).zip(picks).all(|(lane, pick)| pick.is_none_or(|pick| pick / 4 == lane / 2)) => {
            Some(row(X::Shufps, first.ty, &sources, Some(selector(picks))))
        }
        (4, false) => {
            let lane = |pick: &Option<u32>| {
                Constant::new(
                    Type::I32,
                    ConstantKind::Bits(if *pick < Some(4) { u32::MAX.into() } else { 0 }),
                )
            };
            let mask = first.emitter.with(|builder| {
                builder
                    .constant(Constant::new(WORDS, ConstantKind::Members(picks.iter().map(lane).collect())))
            });
            let [first, second] = sources.map(|each| with_immediate(X::Pshufd, each, selector(picks)));
            Some(blend(mask, first, second))
        }
        _ if let Some(wider) = paired(picks, [0, 1]) => permute(sources, &wider),
        // Every other lane: the lower or upper halves of wider ones.
        _ if let Some(start) = (0..2).find(|start| follows(picks, |lane| 2 * lane + start)) => {
            let halves = sources[..2 - usize::from(is_single)].iter().map(|&each| {
                let wide = each.bits_as(if lanes == 8 { WORDS } else { HALVES });
                match (lanes, start) {
                    (8, 1) => with_immediate(X::PsradImm, wide, 16),
                    (8, _) => with_immediate(X::PsradImm, with_immediate(X::PslldImm, wide, 16), 16),
                    (_, 1) => with_immediate(X::PsrlwImm, wide, 8),
                    _ => binary(X::Pand, wide, wide.number(0xff)),
                }
            });
            let halves: Registers = halves.collect();
            Some(row(
                if lanes == 8 { X::Packssdw } else { X::Packuswb },
                first.ty,
                &[halves[0], halves[halves.len() - 1]],
                None,
            ))
        }
        (_, false) => None,
        _ if pick > at && follows(picks, |lane| lane + pick - at) => {
            Some(with_immediate(X::PsrldqImm, first, (pick - at) << size))
        }
        (16, _) if follows(picks, |_| pick) => {
            let doubled = binary(if pick < 8 { X::Punpcklbw } else { X::Punpckhbw }, first, first);
            permute([doubled; 2], &[Some(pick % 8); 8])
        }
        (16, _) => {
            let halves = permute(sources, &paired(picks, [1, 0])?)?;
            Some(binary(
                X::Por,
                with_immediate(X::PsrlwImm, halves, 8),
                with_immediate(X::PsllwImm, halves, 8),
            ))
        }
        _ => {
            // Each half of the result may draw on one half of the source.
            let side = |half: &[Option<u32>]| {
                let side = half.iter().flatten().next().map_or(0, |pick| pick / 4);
                half.iter().flatten().all(|pick| pick / 4 == side).then_some(Some(side))
            };
            let (low, high) = picks.split_at(4);
            let placed = permute(sources, &[side(low)?, side(high)?])?;
            let shuffled = |x: X, source: Expr<'e>, half: &[Option<u32>]| {
                if half == [None; 4] { source } else { with_immediate(x, source, selector(half)) }
            };
            Some(shuffled(X::Pshufhw, shuffled(X::Pshuflw, placed, low), high))
        }
    }
}

/// One register of a shuffle's result, from (register, lane) for each of its lanes.
fn gather<'e>(sources: &[Expr<'e>], wanted: &[Option<(usize, u32)>]) -> Expr<'e> {
    let (emitter, ty) = (sources[0].emitter, sources[0].ty);
    let mut used = wanted.iter().flatten().map(|each| each.0);
    let Some(first) = used.next() else { return emitter.with(|builder| builder.undef(ty)) };
    let second = used.find(|&each| each != first).unwrap_or(first);
    let mut picks: Picks = wanted
        .iter()
        .map(|each| each.map(|(source, lane)| if source == first { lane } else { lane + ty.lanes() }))
        .collect();
    picks.resize(ty.lanes() as usize, None);
    let permuted = used
        .all(|each| each == first || each == second)
        .then(|| permute([sources[first], sources[second]], &picks));
    permuted.flatten().unwrap_or_else(|| {
        let lane = |each: &Option<(usize, u32)>| match *each {
            Some((source, lane)) => lane_at(sources[source], lane),
            None => emitter.with(|builder| builder.undef(ty.element())),
        };
        build(&wanted.iter().map(lane).collect::<Vec<_>>())
    })
}

impl<'e> Site<'e> {
    pub(super) fn shuffle(self) -> Registers<'e> {
        let (mut sources, lanes) = (self.operand(0), self.original(0).ty.lanes());
        let (count, each) = (sources.len(), sources[0].ty.lanes());
        sources.extend(self.operand_in(1, sources[0].ty.element()));
        let locate = |pick: u32| {
            ((pick / lanes) as usize * count + (pick % lanes / each) as usize, pick % lanes % each)
        };
        let mask = self.emitter.builder().shuffle_mask(self.instruction);
        let wanted: Vec<_> =
            mask.iter().map(|pick| pick.filter(|&pick| pick < 2 * lanes).map(locate)).collect();
        wanted.chunks(each as usize).map(|part| gather(&sources, part)).collect()
    }

    fn constant_lane(self, index: usize) -> Option<u32> {
        u32::try_from(self.original(index).constant()?)
            .ok()
            .filter(|&lane| lane < self.original(0).ty.lanes())
    }

    pub(super) fn extract(self) -> Option<Expr<'e>> {
        let (lane, registers, ty) = (self.constant_lane(1)?, self.operand(0), self.ty());
        let each = registers[0].ty.lanes();
        let element = lane_at(registers[(lane / each) as usize], lane % each);
        Some(if ty == Type::I1 { element.differs(0) } else { element.bits_as(ty) })
    }

    /// A chain of insertions into nothing becomes one `BuildVector`.
    pub(super) fn insert(self) -> Option<Registers<'e>> {
        let (emitter, lane, vector) = (self.emitter, self.constant_lane(2)?, self.original(0));
        let mut registers = self.operand(0);
        let (ty, is_alone) = (registers[0].ty, registers.len() == 1);
        let element = match self.original(1) {
            element if is_mask(vector.ty) => element.cast(Op::SExt, ty.element()),
            element if element.ty.is_ptr() => element.bits_as(lane_of(vector.ty)),
            element => element,
        };
        let (register, lane) = (&mut registers[(lane / ty.lanes()) as usize], lane % ty.lanes());
        *register = emitter.with(|builder| {
            let is_private = builder.use_count(vector.value) == 1
                && matches!(builder.op(vector.value), Op::BuildVector | Op::InsertElement);
            let is_open = builder.op(register.value) == Op::BuildVector
                && builder.block_of(register.value) == builder.block();
            if is_alone && is_private && is_open {
                let cursor = builder.cursor;
                builder.move_to(register.value, cursor);
                builder.set_operand(register.value, lane as usize, element.value);
                return register.value;
            }
            let mut lanes: SmallVec<[_; 16]> = match () {
                () if is_open => builder.operands(register.value).collect(),
                () if builder.is_undefined(register.value) => {
                    smallvec::smallvec![builder.undef(ty.element()); ty.lanes() as usize]
                }
                () => {
                    let index = builder.int(Type::I32, lane.into());
                    return builder.emit(Op::InsertElement, ty, &[register.value, element.value, index]);
                }
            };
            lanes[lane as usize] = element.value;
            builder.emit(Op::BuildVector, ty, &lanes)
        });
        Some(registers)
    }
}
