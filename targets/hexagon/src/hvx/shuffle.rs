//! Shuffles of one or two registers, by their bytes. Bytes from 128 on are the second register's.
//!
//! Cheapest first: an instruction with a fixed pattern; one permute network; two; look-ups in the register as a table.
//! The bytes of two registers are first brought into one.

use xllc_backend::expr::Expr;
use xllc_ir::{Op, Type};

use super::arithmetic::splat;
use super::networks::{BYTES, Controls, Picks, route, route_twice};
use super::{apply, apply_wide, constant, mask, register, uncast, word};
use crate::instructions::Hex::{self, *};
use crate::machine::Subtarget;

const SECOND: u8 = BYTES as u8;
/// A byte's place within its register.
const PLACE: u8 = SECOND - 1;

/// An instruction that needs no vector of controls.
#[derive(Clone, Copy)]
enum Pattern {
    /// The bytes from this one on.
    Align(u8),
    /// A row on two registers, the second first, with the byte that it puts in each place.
    OfTwo(Hex, fn(u8) -> u8),
    OfOne(Hex, fn(u8) -> u8),
    /// One register of a `vshuff` or `vdeal` of a pair. For each bit of its control, that exchanges the bit of a byte's
    /// place with the bit that tells the registers apart.
    Transpose {
        is_deal: bool,
        control: u8,
        is_high: bool,
    },
}

const OF_TWO: [Pattern; 9] = [
    Pattern::OfTwo(V6_vshuffeb, |at| at & !1 | at << 7),
    Pattern::OfTwo(V6_vshuffob, |at| at | 1 | at << 7),
    Pattern::OfTwo(V6_vshufeh, |at| at & !2 | (at & 2) << 6),
    Pattern::OfTwo(V6_vshufoh, |at| at | 2 | (at & 2) << 6),
    Pattern::OfTwo(V6_vpackeb, |at| 2 * at),
    Pattern::OfTwo(V6_vpackob, |at| 2 * at + 1),
    Pattern::OfTwo(V6_vpackeh, |at| at / 2 * 4 + at % 2),
    Pattern::OfTwo(V6_vpackoh, |at| at / 2 * 4 + at % 2 + 2),
    Pattern::OfTwo(V6_vdealb4w, |at| at % 32 * 4 + (at & 32) / 16 + (at & 64) * 2),
];

const OF_ONE: [Pattern; 4] = [
    Pattern::OfOne(V6_vshuffb, |at| at / 2 + at % 2 * 64),
    Pattern::OfOne(V6_vshuffh, |at| at / 4 * 2 + at % 2 + (at & 2) * 32),
    Pattern::OfOne(V6_vdealb, |at| at % 64 * 2 + at / 64),
    Pattern::OfOne(V6_vdealh, |at| at % 64 / 2 * 4 + at % 2 + at / 64 * 2),
];

/// Those whose control is one run of bits: they interleave, separate or transpose elements of one size.
fn transposes() -> impl Iterator<Item = Pattern> {
    let controls = (0..7).flat_map(|low| (low + 1..=7).map(move |high| (1u8 << high) - (1 << low)));
    let forms = [(false, false), (false, true), (true, false), (true, true)];
    controls.flat_map(move |control| {
        forms.map(|(is_deal, is_high)| Pattern::Transpose { is_deal, control, is_high })
    })
}

impl Pattern {
    fn source(self, place: u8) -> u8 {
        match self {
            Self::Align(first) => first + place,
            Self::OfTwo(_, source) | Self::OfOne(_, source) => source(place),
            Self::Transpose { is_deal, control, is_high } => {
                let exchange = |byte: u8, bit: u8| {
                    let differs = control & bit != 0 && (byte & bit != 0) != (byte & SECOND != 0);
                    if differs { byte ^ (bit | SECOND) } else { byte }
                };
                // The instruction's steps are undone from the last.
                let bits = (0..7).map(|step| if is_deal { 1 << step } else { 64 >> step });
                bits.fold(place | if is_high { SECOND } else { 0 }, exchange)
            }
        }
    }

    /// `significant` has the bits of a byte's number that count.
    fn gives(self, picks: &Picks, significant: u8) -> bool {
        (0..)
            .zip(picks)
            .all(|(place, pick)| pick.is_none_or(|pick| (self.source(place) ^ pick) & significant == 0))
    }

    /// The same picks from the pattern's result, if that has all their bytes.
    fn leaves(self, picks: &Picks) -> Option<Picks> {
        let mut places = [None; 2 * BYTES];
        (0..SECOND).for_each(|place| places[usize::from(self.source(place))] = Some(place));
        let is_kept = |&pick: &u8| places[usize::from(pick)].is_some();
        picks.iter().flatten().all(is_kept).then(|| picks.map(|pick| places[usize::from(pick?)]))
    }

    fn emit<'e>(self, [first, second]: [Expr<'e>; 2]) -> Expr<'e> {
        let ty = first.ty;
        match self {
            Self::Align(count) => align([first, second], count),
            Self::OfTwo(hex, _) => apply(hex, ty, &[second, first]),
            Self::OfOne(hex, _) => apply(hex, ty, &[first]),
            Self::Transpose { is_deal, control, is_high } => {
                let hex = if is_deal { V6_vdealvdd } else { V6_vshuffvdd };
                apply_wide(hex, ty, &[second, first, word(first, control.into())])[usize::from(is_high)]
            }
        }
    }
}

fn align<'e>([first, second]: [Expr<'e>; 2], count: u8) -> Expr<'e> {
    let (hex, number) = match count {
        0 => return first,
        1..8 => (V6_valignbi, count),
        121.. => (V6_vlalignbi, SECOND - count),
        _ if first.value == second.value => {
            return apply(V6_vror, first.ty, &[first, word(first, count.into())]);
        }
        _ => (V6_valignb, count),
    };
    apply(hex, first.ty, &[second, first, word(first, number.into())])
}

/// A register whose byte 0 is byte `count` of this one.
pub fn rotate(vector: Expr<'_>, count: u8) -> Expr<'_> {
    align([vector; 2], count)
}

/// The rotation that would put the first of the picks in its place.
fn alignment(picks: &Picks) -> Pattern {
    let first = (0u8..).zip(picks).find_map(|(place, pick)| Some(pick.as_ref()?.wrapping_sub(place)));
    Pattern::Align(first.unwrap_or(0) & PLACE)
}

pub fn lower<'e>(subtarget: &Subtarget, sources: [Expr<'e>; 2], lanes: &[Option<u32>]) -> Option<Expr<'e>> {
    if let Some(scalar) = repeated_scalar(sources[0], lanes) {
        return Some(splat(subtarget, sources[0].ty, scalar));
    }
    let size = BYTES / lanes.len();
    let picks: Picks =
        std::array::from_fn(|at| lanes[at / size].map(|lane| (lane as usize * size + at % size) as u8));
    if picks.iter().flatten().all(|&pick| pick < SECOND) {
        return Some(of_one(subtarget, sources[0], &picks));
    }
    let orders = [(sources, picks), ([sources[1], sources[0]], picks.map(|pick| Some(pick? ^ SECOND)))];
    for (sources, picks) in &orders {
        let mut patterns = [alignment(picks)].into_iter().chain(OF_TWO).chain(transposes());
        if let Some(pattern) = patterns.find(|each| each.gives(picks, u8::MAX)) {
            return Some(pattern.emit(*sources));
        }
    }
    if (0..).zip(&picks).all(|(place, pick)| pick.is_none_or(|pick| pick & PLACE == place)) {
        return Some(blend(sources, &picks));
    }
    orders.iter().find_map(|(sources, picks)| {
        let window = Pattern::Align(picks.iter().flatten().min().map_or(0, |least| least & PLACE));
        let (pattern, rest) =
            OF_TWO.into_iter().chain([window]).find_map(|each| Some((each, each.leaves(picks)?)))?;
        Some(of_one(subtarget, pattern.emit(*sources), &rest))
    })
}

/// A word whose low bits all the lanes take, if the source was just built from it.
fn repeated_scalar<'e>(source: Expr<'e>, lanes: &[Option<u32>]) -> Option<Expr<'e>> {
    let mut taken = lanes.iter().flatten();
    let bit = taken.next().filter(|&first| taken.all(|lane| lane == first))? * source.bits();
    let built = uncast(&source.emitter.builder(), source.value);
    let is_built = source.emitter.builder().op(built) == Op::BuildVector;
    let around = is_built.then(|| source.emitter.operand(built, bit as usize / 32))?;
    (around.ty == Type::I32).then(|| around >> (bit % 32))
}

fn blend<'e>(sources: [Expr<'e>; 2], picks: &Picks) -> Expr<'e> {
    // A place that takes any byte follows the one a word before it, which keeps a short period.
    let mut takes_first = [true; BYTES];
    for (at, pick) in picks.iter().enumerate() {
        takes_first[at] = pick.map_or(takes_first[at.saturating_sub(4)], |pick| pick < SECOND);
    }
    let choice = constant(sources[0], mask(8), |at| takes_first[at as usize].into());
    apply(V6_vmux, sources[0].ty, &[choice, sources[0], sources[1]])
}

fn of_one<'e>(subtarget: &Subtarget, source: Expr<'e>, picks: &Picks) -> Expr<'e> {
    let mut patterns = [alignment(picks)].into_iter().chain(OF_TWO).chain(OF_ONE).chain(transposes());
    if let Some(pattern) = patterns.find(|each| each.gives(picks, PLACE)) {
        return pattern.emit([source; 2]);
    }
    let through = |hex: Hex, value: Expr<'e>, controls: &Controls| {
        apply(hex, source.ty, &[value, constant(source, register(8), |at| controls[at as usize].into())])
    };
    if let Some(controls) = route(picks, false) {
        through(V6_vdelta, source, &controls)
    } else if let Some(controls) = route(picks, true) {
        through(V6_vrdelta, source, &controls)
    } else if let Some([first, second]) = route_twice(picks) {
        through(V6_vdelta, through(V6_vrdelta, source, &first), &second)
    } else {
        look_up(subtarget, source, picks)
    }
}

/// `vlut32` serves the indices of one segment of 32. Those below 64 are a table's even bytes, and the rest its odd ones.
fn look_up<'e>(subtarget: &Subtarget, table: Expr<'e>, picks: &Picks) -> Expr<'e> {
    let indices = picks.map(|pick| pick.map(|byte| byte / 2 + byte % 2 * 64));
    let index_vector = constant(table, register(8), |at| indices[at as usize].unwrap_or(0).into());
    let [first, further] = if subtarget.has_row(V6_vlutvvbi) {
        [V6_vlutvvbi, V6_vlutvvb_oracci]
    } else {
        [V6_vlutvvb, V6_vlutvvb_oracc]
    };
    let segments = (0..4).filter(|&segment| indices.iter().flatten().any(|index| index / 32 == segment));
    let found =
        segments.map(|segment| word(table, segment.into())).fold(None, |found, segment| match found {
            None => Some(apply(first, table.ty, &[index_vector, table, segment])),
            Some(found) => Some(apply(further, table.ty, &[found, index_vector, table, segment])),
        });
    found.expect("a byte that is picked")
}
