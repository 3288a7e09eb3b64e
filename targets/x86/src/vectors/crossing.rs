//! Any shuffle that has a short way: broadcasts, and those that move lanes between the halves of 256 bits.

use xllc_backend::expr::Expr;

use super::shuffle::{Picks, byte_picks, follows, paired, selector};
use super::{binary, constant, low_half, row, with_immediate};
use crate::instructions::X;
use crate::machine::Subtarget;
use crate::processors::AVX2;
use crate::select::is_long;

/// The immediate of `vpermq` that turns two halves that were packed by themselves into one row, and back.
pub const MIDDLE_QUADS_SWAPPED: u32 = 0b11_01_10_00;
const HALVES_SWAPPED: u32 = 0b01_00_11_10;

/// The picks of one half, if both halves do the same with their own lanes.
fn repeated(picks: &[Option<u32>]) -> Option<Picks> {
    let each = picks.len() as u32 / 2;
    let own = |pick: Option<u32>, half: u32| match pick {
        Some(pick) => (pick / each % 2 == half).then_some(Some(pick / (2 * each) * each + pick % each)),
        None => Some(None),
    };
    let merge = |(&low, &high): (&Option<u32>, &Option<u32>)| {
        let (low, high) = (own(low, 0)?, own(high, 1)?);
        low.zip(high).is_none_or(|(low, high)| low == high).then_some(low.or(high))
    };
    picks.iter().zip(&picks[each as usize..]).map(merge).collect()
}

/// Where a lane is when the middle two of each four quads have changed places.
fn across_middle(lane: u32, lanes: u32) -> u32 {
    let each = lanes / 4;
    lane / lanes * lanes + [0, 2, 1, 3][(lane % lanes / each) as usize] * each + lane % each
}

impl Subtarget {
    pub(super) fn permute<'e>(&self, sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
        let (first, lanes) = (sources[0], picks.len() as u32);
        let bits = first.ty.lanes() * first.bits() / lanes;
        let wider = (bits < 64).then(|| paired(picks, [0, 1])).flatten();
        if follows(picks, |lane| lane) {
            Some(first)
        } else if self.has(AVX2) && follows(picks, |_| 0) {
            let x = [X::Vpbroadcastb, X::Vpbroadcastw, X::Vpbroadcastd, X::Vpbroadcastq]
                [bits.ilog2() as usize - 3];
            Some(row(x, first.ty, &[low_half(first)], None))
        } else if !is_long(first.ty) {
            self.within_halves(sources, picks)
        } else if let Some(wider) = wider {
            self.permute(sources, &wider)
        } else if let Some(half) = repeated(picks) {
            self.within_halves(sources, &half)
        } else if picks.iter().flatten().all(|&pick| pick < lanes) {
            Some(self.across_one(first, picks))
        } else {
            self.blend_in_place(sources, picks, 256).or_else(|| self.across_two(sources, picks))
        }
    }

    fn across_one<'e>(&self, source: Expr<'e>, picks: &[Option<u32>]) -> Expr<'e> {
        let lanes = picks.len() as u32;
        if lanes == 4 {
            return with_immediate(X::Vpermq, source, selector(picks));
        } else if lanes == 8 {
            return binary(
                X::Vpermd,
                source,
                constant(source, 32, |lane| picks[lane as usize].unwrap_or(0).into()),
            );
        }
        // Each half of the result may draw on two quads of the source, which are first brought there.
        let (bytes, mut quads) = (byte_picks(picks, 32), Picks::new());
        for half in bytes.chunks(16) {
            let mut drawn: Picks = half.iter().flatten().map(|byte| Some(byte / 8)).collect();
            drawn.sort_unstable();
            drawn.dedup();
            drawn.resize(drawn.len().max(2), None);
            quads.extend(drawn);
        }
        let is_at_home = |at: u32, byte: u32| at / 16 == byte / 16;
        let looked_up = |source: Expr<'e>, place: &dyn Fn(u32, u32) -> Option<u32>| {
            let pick = |at: u32| bytes[at as usize].and_then(|byte| place(at, byte)).map_or(0x80, u64::from);
            binary(X::Pshufb, source, constant(source, 8, pick))
        };
        let own = || looked_up(source, &|at, byte| is_at_home(at, byte).then_some(byte % 16));
        if (0..).zip(&bytes).all(|(at, byte)| byte.is_none_or(|byte| is_at_home(at, byte))) {
            own()
        } else if quads.len() == 4 {
            let place = |at: u32, byte: u32| {
                Some(8 * u32::from(quads[at as usize / 16 * 2] != Some(byte / 8)) + byte % 8)
            };
            looked_up(with_immediate(X::Vpermq, source, selector(&quads)), &place)
        } else {
            let swapped = with_immediate(X::Vpermq, source, HALVES_SWAPPED);
            binary(
                X::Por,
                own(),
                looked_up(swapped, &|at, byte| (!is_at_home(at, byte)).then_some(byte % 16)),
            )
        }
    }

    /// Interleaving and its reverse are shuffles within halves, with the middle quads exchanged before or after.
    fn across_two<'e>(&self, sources: [Expr<'e>; 2], picks: &[Option<u32>]) -> Option<Expr<'e>> {
        let lanes = picks.len() as u32;
        let swap = |each: Expr<'e>| with_immediate(X::Vpermq, each, MIDDLE_QUADS_SWAPPED);
        let early: Picks = (0..lanes).map(|lane| picks[across_middle(lane, lanes) as usize]).collect();
        let late: Picks = picks.iter().map(|pick| pick.map(|pick| across_middle(pick, lanes))).collect();
        match repeated(&early) {
            Some(half) => self.within_halves(sources, &half).map(swap),
            None => repeated(&late).and_then(|half| self.within_halves(sources.map(swap), &half)),
        }
    }
}
