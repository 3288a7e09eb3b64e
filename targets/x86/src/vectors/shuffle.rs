//! The shuffles of two registers for which SSE2 has a short way.
//!
//! The width of the lanes is that of the picks, whatever the registers' type, and the result has the first one's type.

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::vectors::Half;

use super::convert::{pack_high_halves, pack_low_halves};
use super::{BYTES, HALVES, binary, interleaving, row, with_immediate};
use crate::instructions::X;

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

pub fn permute<'e>(sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
    let ([first, second], lanes) = (sources, picks.len() as u32);
    let is_single = picks.iter().flatten().all(|&pick| pick < lanes);
    if follows(picks, |lane| lane) {
        return Some(first);
    } else if lanes == 4 && is_single {
        return Some(with_immediate(X::Pshufd, first, selector(picks)));
    }
    let other = if is_single { 0 } else { lanes };
    for (half, start) in [(Half::Low, 0), (Half::High, lanes / 2)] {
        if (!is_single || lanes > 4) && follows(picks, |lane| start + lane / 2 + lane % 2 * other) {
            return Some(binary(
                interleaving(half, 128 / lanes),
                first,
                if is_single { first } else { second },
            ));
        }
    }
    match lanes {
        2 => {
            let halves = picks.iter().flat_map(|pick| [0, 1].map(|half| pick.map(|pick| 2 * pick + half)));
            permute(sources, &halves.collect::<Picks>())
        }
        4 => Some(two_sources_of_words(sources, picks)),
        _ if let Some(wider) = paired(picks, [0, 1]) => permute(sources, &wider),
        _ if let Some(packed) = every_other(sources, picks, is_single) => Some(packed),
        _ if is_single => narrow_lanes(first, picks),
        _ => None,
    }
}

/// `shufps` takes its low half from one register and its high half from another.
fn two_sources_of_words<'e>(sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Expr<'e> {
    let ty = sources[0].ty;
    if let Some(wider) =
        paired(picks, [0, 1]).filter(|wider| matches!(wider[..], [Some(0), Some(2)] | [Some(1), Some(3)]))
    {
        return binary(
            if wider[0] == Some(0) { X::Punpcklqdq } else { X::Punpckhqdq },
            sources[0],
            sources[1],
        );
    }
    // A half that draws on both registers is first gathered in one.
    let gathered = |half: &[Option<u32>]| match *half {
        [Some(one), Some(other)] if one / 4 != other / 4 => {
            let inputs = [one, other].map(|pick| sources[pick as usize / 4]);
            (
                row(X::Shufps, ty, &inputs, Some(selector(&[Some(one), None, Some(other), None]))),
                [Some(0), Some(2)],
            )
        }
        _ => (sources[half[0].or(half[1]).unwrap_or(0) as usize / 4], [half[0], half[1]]),
    };
    let ((low, low_picks), (high, high_picks)) = (gathered(&picks[..2]), gathered(&picks[2..]));
    row(X::Shufps, ty, &[low, high], Some(selector(&[low_picks, high_picks].concat())))
}

/// The even or the odd lanes: the lower or upper halves of wider ones.
fn every_other<'e>(sources: [Expr<'e>; 2], picks: &[Option<u32>], is_single: bool) -> Option<Expr<'e>> {
    let start = (0..2).find(|start| follows(picks, |lane| 2 * lane + start))?;
    // Halves that all land in the low half take one or two instructions that need no copy.
    if picks.len() == 8 && is_single && picks[2..].iter().all(Option::is_none) {
        return None;
    }
    let (ty, pair) =
        (if picks.len() == 8 { HALVES } else { BYTES }, if is_single { [sources[0]; 2] } else { sources });
    let packed = if start == 0 { pack_low_halves(ty, pair) } else { pack_high_halves(ty, pair) };
    Some(packed.bits_as(sources[0].ty))
}

/// Bytes or halves from one register.
fn narrow_lanes<'e>(source: Expr<'e>, picks: &[Option<u32>]) -> Option<Expr<'e>> {
    let (at, pick) = (0u32..).zip(picks).find_map(|(lane, pick)| Some((lane, (*pick)?)))?;
    let size = 16 / picks.len() as u32;
    if follows(picks, |lane| (lane + pick).wrapping_sub(at)) {
        let x = if pick > at { X::PsrldqImm } else { X::PslldqImm };
        return Some(with_immediate(x, source, pick.abs_diff(at) * size));
    }
    let direct = if size == 1 { bytes(source, picks, pick) } else { halves(source, picks) };
    direct.or_else(|| {
        // What is wanted further up may be easier to make at the bottom.
        let lowered: Picks = picks[at as usize..].iter().copied().chain((0..at).map(|_| None)).collect();
        let made = (at > 0).then(|| permute([source; 2], &lowered))??;
        Some(with_immediate(X::PslldqImm, made, at * size))
    })
}

fn bytes<'e>(source: Expr<'e>, picks: &[Option<u32>], first_pick: u32) -> Option<Expr<'e>> {
    if follows(picks, |_| first_pick) {
        let doubled = binary(if first_pick < 8 { X::Punpcklbw } else { X::Punpckhbw }, source, source);
        return permute([doubled; 2], &[Some(first_pick % 8); 8]);
    }
    let halves = permute([source; 2], &paired(picks, [1, 0])?)?;
    Some(binary(X::Por, with_immediate(X::PsrlwImm, halves, 8), with_immediate(X::PsllwImm, halves, 8)))
}

/// Each half of the result may draw on two words of the source.
fn halves<'e>(source: Expr<'e>, picks: &[Option<u32>]) -> Option<Expr<'e>> {
    let (mut words, mut within): (Picks, Picks) = (Picks::new(), Picks::new());
    for (side, half) in (0..).zip(picks.chunks(4)) {
        let is_at_home = half.iter().flatten().all(|pick| pick / 4 == side);
        let mut drawn: SmallVec<[u32; 4]> = half.iter().flatten().map(|pick| pick / 2).collect();
        drawn.sort_unstable();
        drawn.dedup();
        let drawn = if is_at_home && !drawn.is_empty() { &[2 * side, 2 * side + 1][..] } else { &drawn[..] };
        if drawn.len() > 2 {
            return None;
        }
        words.extend([0, 1].map(|index| drawn.get(index).copied()));
        within
            .extend(half.iter().map(|pick| pick.map(|pick| 2 * u32::from(pick / 2 != drawn[0]) + pick % 2)));
    }
    // A splat is made in one half, and that half copied.
    if let Some(&Some(only)) = picks.iter().find(|pick| pick.is_some())
        && follows(picks, |_| only)
        && picks[4..].iter().any(Option::is_some)
    {
        let (x, word) = if only < 4 { (X::Pshuflw, 0) } else { (X::Pshufhw, 0b10_10_10_10) };
        return Some(with_immediate(X::Pshufd, with_immediate(x, source, only % 4 * 0b01_01_01_01), word));
    }
    let shuffled = |x: X, source: Expr<'e>, half: &[Option<u32>]| {
        if follows(half, |lane| lane) { source } else { with_immediate(x, source, selector(half)) }
    };
    let placed = permute([source; 2], &words)?;
    Some(shuffled(X::Pshufhw, shuffled(X::Pshuflw, placed, &within[..4]), &within[4..]))
}
