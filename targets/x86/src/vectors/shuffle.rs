//! The shuffles of two registers that stay within 128 bits.
//!
//! The width of the lanes is that of the picks, whatever the registers' type, and the result has the first one's type.

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::vectors::Half;

use super::convert::pack_high_halves;
use super::{binary, constant, interleaving, row, with_immediate, with_lanes};
use crate::instructions::X;
use crate::machine::Subtarget;
use crate::processors::{SSE4_1, SSSE3};
use crate::select::is_long;

/// For each lane of a register, the lane that it takes of two others laid end to end; `None` for any.
pub type Picks = SmallVec<[Option<u32>; 32]>;

pub fn follows(picks: &[Option<u32>], wanted: impl Fn(u32) -> u32) -> bool {
    (0..).zip(picks).all(|(lane, pick)| pick.is_none_or(|pick| pick == wanted(lane)))
}

/// The same shuffle on lanes twice as wide, if it moves them whole and in this order of their halves.
pub fn paired(picks: &[Option<u32>], order: [u32; 2]) -> Option<Picks> {
    let whole = |pair: &[Option<u32>]| {
        let first = pair[0].or(pair[1]).map(|pick| pick / 2);
        follows(pair, |half| 2 * first.unwrap_or(0) + order[half as usize]).then_some(first)
    };
    picks.chunks(2).map(whole).collect()
}

/// The immediate that picks four lanes.
pub fn selector(picks: &[Option<u32>]) -> u32 {
    let any = picks.iter().flatten().next().copied().unwrap_or(0);
    picks.iter().rfold(0, |all, pick| all << 2 | pick.unwrap_or(any) & 3)
}

/// The same shuffle of the bytes of a register that has so many.
pub fn byte_picks(picks: &[Option<u32>], bytes: u32) -> Picks {
    let size = bytes / picks.len() as u32;
    picks.iter().flat_map(|pick| (0..size).map(move |byte| pick.map(|pick| pick * size + byte))).collect()
}

fn is_zero(register: Expr) -> bool {
    register.constant() == Some(0)
}

impl Subtarget {
    /// Picks for 128 bits, which longer registers apply to each half.
    pub(super) fn within_halves<'e>(
        &self,
        sources: [Expr<'e>; 2],
        picks: &[Option<u32>],
    ) -> Option<Expr<'e>> {
        let ([first, second], lanes) = (sources, picks.len() as u32);
        let is_single = picks.iter().flatten().all(|&pick| pick < lanes);
        if follows(picks, |lane| lane) {
            return Some(first);
        } else if lanes == 4 && is_single {
            return Some(with_immediate(X::Pshufd, first, selector(picks)));
        }
        let (other, last) = if is_single { (0, first) } else { (lanes, second) };
        for (half, start) in [(Half::Low, 0), (Half::High, lanes / 2)] {
            if (!is_single || lanes > 4) && follows(picks, |lane| start + lane / 2 + lane % 2 * other) {
                return Some(binary(interleaving(half, 128 / lanes), first, last));
            }
        }
        match lanes {
            3.. if let Some(wider) = paired(picks, [0, 1]).filter(|_| lanes > 4 || !is_single) => {
                self.within_halves(sources, &wider)
            }
            2 if is_single => self.within_halves(
                sources,
                &picks
                    .iter()
                    .flat_map(|pick| [0, 1].map(|half| pick.map(|pick| 2 * pick + half)))
                    .collect::<Picks>(),
            ),
            _ if !is_single
                && let Some(done) =
                    self.blend_in_place(sources, picks, 128).or_else(|| self.slide(sources, picks)) =>
            {
                Some(done)
            }
            2 => Some(two_sources_of_quads(sources, picks)),
            4 => Some(self.two_sources_of_words(sources, picks)),
            _ if let Some(packed) = self.every_other(sources, picks, is_single) => Some(packed),
            _ if is_single => self.narrow_lanes(first, picks),
            _ => self.look_up_bytes(sources, picks),
        }
    }

    /// Where no lane moves. The picks are for `span` bits, and longer registers repeat them.
    pub(super) fn blend_in_place<'e>(
        &self,
        sources: [Expr<'e>; 2],
        picks: &[Option<u32>],
        span: u32,
    ) -> Option<Expr<'e>> {
        let ([first, second], lanes) = (sources, picks.len() as u32);
        if !(0..).zip(picks).all(|(lane, pick)| pick.is_none_or(|pick| pick % lanes == lane)) {
            return None;
        }
        let (bits, length) = (span / lanes, first.ty.lanes() * first.bits());
        let is_second = |bit: u32| picks[(bit % span / bits) as usize].is_some_and(|pick| pick >= lanes);
        let choices = |step: u32, end: u32| {
            (0..end / step).map(|index| u32::from(is_second(index * step)) << index).sum()
        };
        let mask =
            |wanted: bool| constant(first, 8, |byte| if is_second(8 * byte) == wanted { 0xff } else { 0 });
        match bits {
            32.. if self.has(SSE4_1) => Some(row(X::Blendps, first.ty, &sources, Some(choices(32, length)))),
            16 if self.has(SSE4_1) && span == 128 => {
                Some(row(X::Pblendw, first.ty, &sources, Some(choices(16, span))))
            }
            _ if is_zero(second) => Some(binary(X::Pand, first, mask(false))),
            _ if is_zero(first) => Some(binary(X::Pand, second, mask(true))),
            32.. if choices(bits, span) | 1 == (1 << lanes) - 1 && !is_second(0) => {
                Some(binary(if bits == 32 { X::Movss } else { X::Movsd }, second, first))
            }
            32.. => None,
            _ => self.by_signs(mask(true), second, first),
        }
    }

    /// The end of one register and then the start of the other, which may be any zeros.
    fn slide<'e>(&self, sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
        let (lanes, [first, second]) = (picks.len() as u32, sources);
        let is_live = |pick: u32| !is_zero(sources[(pick / lanes) as usize]);
        let (at, pick) =
            (0u32..).zip(picks).find_map(|(lane, pick)| Some((lane, pick.filter(|&pick| is_live(pick))?)))?;
        let start = pick.checked_sub(at).filter(|&start| start < lanes)?;
        let fits = |(lane, pick): (u32, &Option<u32>)| {
            pick.is_none_or(|pick| pick == start + lane || !is_live(pick) && !is_live(start + lane))
        };
        let bytes = start * 16 / lanes;
        Some(match (0..).zip(picks).all(fits) {
            true if is_zero(second) => with_immediate(X::PsrldqImm, first, bytes),
            true if is_zero(first) => row(X::PslldqImm, first.ty, &[second], Some(16 - bytes)),
            true if self.has(SSSE3) => row(X::Palignr, first.ty, &[second, first], Some(bytes)),
            _ => return None,
        })
    }

    /// With SSSE3, any shuffle.
    fn look_up_bytes<'e>(&self, sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
        let bytes = self.has(SSSE3).then(|| byte_picks(picks, 16))?;
        let is_drawn_on = |&index: &u32| {
            bytes.iter().flatten().any(|byte| byte / 16 == index) && !is_zero(sources[index as usize])
        };
        let part = |index: u32| {
            let pick = |at: u32| {
                bytes[at as usize % 16]
                    .filter(|byte| byte / 16 == index)
                    .map_or(0x80, |byte| u64::from(byte % 16))
            };
            row(X::Pshufb, sources[0].ty, &[sources[index as usize], constant(sources[0], 8, pick)], None)
        };
        (0..2).filter(is_drawn_on).map(part).reduce(|one, other| binary(X::Por, one, other))
    }

    /// `shufps` takes its low half from one register and its high half from another.
    fn two_sources_of_words<'e>(&self, sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Expr<'e> {
        let ty = sources[0].ty;
        for kept in (0..2).filter(|_| self.has(SSE4_1) && !is_long(ty)) {
            let mut moved = (0..)
                .zip(picks)
                .filter_map(|(lane, pick)| Some((lane, pick.filter(|&pick| pick != 4 * kept + lane)?)));
            if let (Some((lane, pick)), None) = (moved.next(), moved.next()) {
                return row(
                    X::Insertps,
                    ty,
                    &[sources[kept as usize], sources[pick as usize / 4]],
                    Some((pick % 4) << 6 | lane << 4),
                );
            }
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
    fn every_other<'e>(
        &self,
        sources: [Expr<'e>; 2],
        picks: &[Option<u32>],
        is_single: bool,
    ) -> Option<Expr<'e>> {
        let start = (0..2).find(|start| follows(picks, |lane| 2 * lane + start))?;
        // One register is as well looked up, and halves that all land in the low half need no copy.
        if is_single && (self.has(SSSE3) || picks.len() == 8 && picks[2..].iter().all(Option::is_none)) {
            return None;
        }
        let (ty, pair) = (
            with_lanes(sources[0].ty, 128 / picks.len() as u32),
            if is_single { [sources[0]; 2] } else { sources },
        );
        let packed = if start == 0 { self.pack_low_halves(ty, pair) } else { pack_high_halves(ty, pair) };
        Some(packed.bits_as(sources[0].ty))
    }

    /// Bytes or halves from one register.
    fn narrow_lanes<'e>(&self, source: Expr<'e>, picks: &[Option<u32>]) -> Option<Expr<'e>> {
        let (at, pick) = (0u32..).zip(picks).find_map(|(lane, pick)| Some((lane, (*pick)?)))?;
        let size = 16 / picks.len() as u32;
        if follows(picks, |lane| (lane + pick).wrapping_sub(at)) {
            let x = if pick > at { X::PsrldqImm } else { X::PslldqImm };
            return Some(with_immediate(x, source, pick.abs_diff(at) * size));
        }
        let stays = |side: u32, moves: bool| {
            (4 * side..).zip(&picks[4 * side as usize..][..4]).all(|(lane, pick)| {
                pick.is_none_or(|pick| if moves { pick / 4 == side } else { pick == lane })
            })
        };
        let is_one_step = size == 2 && (0..2).any(|side| stays(side, true) && stays(1 - side, false));
        let direct = match size {
            _ if self.has(SSSE3) && !is_one_step => self.look_up_bytes([source; 2], picks),
            1 => self.bytes(source, picks, pick),
            _ => self.halves(source, picks),
        };
        direct.or_else(|| {
            // What is wanted further up may be easier to make at the bottom.
            let lowered: Picks = picks[at as usize..].iter().copied().chain((0..at).map(|_| None)).collect();
            let made = (at > 0).then(|| self.within_halves([source; 2], &lowered))??;
            Some(with_immediate(X::PslldqImm, made, at * size))
        })
    }

    fn bytes<'e>(&self, source: Expr<'e>, picks: &[Option<u32>], first_pick: u32) -> Option<Expr<'e>> {
        if follows(picks, |_| first_pick) {
            let doubled = binary(if first_pick < 8 { X::Punpcklbw } else { X::Punpckhbw }, source, source);
            return self.within_halves([doubled; 2], &[Some(first_pick % 8); 8]);
        }
        let halves = self.within_halves([source; 2], &paired(picks, [1, 0])?)?;
        Some(binary(X::Por, with_immediate(X::PsrlwImm, halves, 8), with_immediate(X::PsllwImm, halves, 8)))
    }

    /// Each half of the result may draw on two words of the source.
    fn halves<'e>(&self, source: Expr<'e>, picks: &[Option<u32>]) -> Option<Expr<'e>> {
        let (mut words, mut within): (Picks, Picks) = (Picks::new(), Picks::new());
        for (side, half) in (0..).zip(picks.chunks(4)) {
            let is_at_home = half.iter().flatten().all(|pick| pick / 4 == side);
            let mut drawn: SmallVec<[u32; 4]> = half.iter().flatten().map(|pick| pick / 2).collect();
            drawn.sort_unstable();
            drawn.dedup();
            let drawn =
                if is_at_home && !drawn.is_empty() { &[2 * side, 2 * side + 1][..] } else { &drawn[..] };
            if drawn.len() > 2 {
                return None;
            }
            words.extend([0, 1].map(|index| drawn.get(index).copied()));
            within.extend(
                half.iter().map(|pick| pick.map(|pick| 2 * u32::from(pick / 2 != drawn[0]) + pick % 2)),
            );
        }
        // A splat is made in one half, and that half copied.
        if let Some(&Some(only)) = picks.iter().find(|pick| pick.is_some())
            && follows(picks, |_| only)
            && picks[4..].iter().any(Option::is_some)
        {
            let (x, word) = if only < 4 { (X::Pshuflw, 0) } else { (X::Pshufhw, 0b10_10_10_10) };
            return Some(with_immediate(
                X::Pshufd,
                with_immediate(x, source, only % 4 * 0b01_01_01_01),
                word,
            ));
        }
        let shuffled = |x: X, source: Expr<'e>, half: &[Option<u32>]| {
            if follows(half, |lane| lane) { source } else { with_immediate(x, source, selector(half)) }
        };
        let placed = self.within_halves([source; 2], &words)?;
        Some(shuffled(X::Pshufhw, shuffled(X::Pshuflw, placed, &within[..4]), &within[4..]))
    }
}

/// One quad from each register.
fn two_sources_of_quads<'e>(sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Expr<'e> {
    let [low, high] = [picks[0].or(picks[1]), picks[1].or(picks[0])].map(|pick| pick.unwrap_or(0));
    let inputs = [low, high].map(|pick| sources[pick as usize / 2]);
    row(
        X::Shufpd,
        sources[0].ty,
        &inputs,
        Some(((low % 2 + high % 2 * 2) * 0b101) & if is_long(sources[0].ty) { 15 } else { 3 }),
    )
}
