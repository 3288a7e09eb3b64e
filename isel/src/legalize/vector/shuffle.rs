//! Shuffles of any length, as shuffles of two registers.

use smallvec::SmallVec;
use xllc_backend::expr::Expr;
use xllc_backend::tti::ShuffleKind;
use xllc_backend::vectors::Half;
use xllc_ir::Value;

use super::registers::Lanes;
use super::{Registers, Unit, is_mask};

/// For each lane of a register: the register and the lane that it comes from; `None` for any.
type Origins<'e> = SmallVec<[Option<(Expr<'e>, u32)>; 16]>;

/// The registers that are drawn on, in order of their first use.
fn sources_of<'e>(origins: &[Option<(Expr<'e>, u32)>]) -> Registers<'e> {
    let mut sources = Registers::new();
    for &(source, _) in origins.iter().flatten() {
        if sources.iter().all(|each| each.value != source.value) {
            sources.push(source);
        }
    }
    sources
}

impl<'e> Unit<'e> {
    pub(super) fn shuffle(self, instruction: Value, operands: [Expr<'e>; 2]) -> Registers<'e> {
        let (ty, mut sources) = (operands[0].ty, Registers::new());
        if is_mask(ty) {
            let each = self.common_lanes(&operands);
            sources.extend(
                operands.iter().flat_map(|&mask| self.mask_for(mask, each)).map(|mask| self.to_lanes(mask)),
            );
        } else {
            sources.extend(operands.iter().flat_map(|&vector| self.registers(vector)));
        }
        let (lanes, each) = (ty.lanes(), sources[0].ty.lanes());
        let locate = |pick: u32| {
            let (operand, lane) = (pick / lanes, pick % lanes);
            (sources[operand as usize * sources.len() / 2 + (lane / each) as usize], lane % each)
        };
        let picks = self.emitter.builder().shuffle_mask(instruction);
        let mut results = Registers::new();
        let mut previous: &[Option<u32>] = &[];
        for part in picks.chunks(each as usize) {
            // The registers of a splat are all the same.
            let repeated = results.last().copied().filter(|_| previous.starts_with(part));
            results.push(repeated.unwrap_or_else(|| {
                let origins = part.iter().map(|pick| pick.filter(|&pick| pick < 2 * lanes).map(locate));
                let lanes = self.gather(sources[0], origins.collect());
                if is_mask(ty) { self.to_mask(lanes) } else { lanes }
            }));
            previous = part;
        }
        results
    }

    /// Each lane from the lane that `pick` gives, of the two registers laid end to end.
    pub(super) fn permute(self, sources: [Expr<'e>; 2], pick: impl Fn(u32) -> Option<u32>) -> Expr<'e> {
        let lanes = sources[0].ty.lanes();
        let origin = |lane: u32| pick(lane).map(|pick| (sources[(pick / lanes) as usize], pick % lanes));
        self.gather(sources[0], (0..lanes).map(origin).collect())
    }

    /// A register of the type of `like`.
    fn gather(self, like: Expr<'e>, mut origins: Origins<'e>) -> Expr<'e> {
        origins.iter_mut().for_each(|origin| _ = origin.take_if(|(source, _)| self.is_undefined(*source)));
        origins.resize(like.ty.lanes() as usize, None);
        let (module, sources) = (self.emitter.module, sources_of(&origins));
        let is_constant = sources.iter().all(|each| self.emitter.builder().is_constant(each.value));
        if !is_constant && self.narrower().is_some() && Self::suits_halves(&origins) {
            return self.gather_by_halves(like, &origins);
        }
        let is_worthwhile = sources.len() <= 2
            || (sources.len() as u32 - 1) * self.tti.shuffle_cost(module, ShuffleKind::Any, like.ty)
                <= self.tti.scalarization_cost(module, like.ty);
        if !is_constant
            && is_worthwhile
            && let Some(shuffled) = self.by_shuffles(&sources, &origins)
        {
            return shuffled;
        }
        if !is_constant && self.narrower().is_some() {
            return self.gather_by_halves(like, &origins);
        }
        let lane = |origin: &Option<(Expr<'e>, u32)>| match *origin {
            Some((source, lane)) => self.lane(source, lane),
            None => self.undefined(like.ty.element()),
        };
        self.build(&origins.iter().map(lane).collect::<Lanes>())
    }

    /// Whether a shuffle only moves whole halves, or makes one half from two.
    fn suits_halves(origins: &[Option<(Expr<'e>, u32)>]) -> bool {
        let each = origins.len() as u32 / 2;
        let count_sources = |half: &[Option<(Expr<'e>, u32)>]| {
            let mut drawn: SmallVec<[(Value, u32); 16]> =
                half.iter().flatten().map(|&(source, lane)| (source.value, lane / each)).collect();
            drawn.sort_unstable();
            drawn.dedup();
            drawn.len()
        };
        let is_whole = |half: &[Option<(Expr<'e>, u32)>]| {
            count_sources(half) <= 1
                && (0..).zip(half).all(|(at, origin)| origin.is_none_or(|(_, lane)| lane % each == at))
        };
        let (low, high) = origins.split_at(each as usize);
        is_whole(low) && is_whole(high) || count_sources(high) == 0 && count_sources(low) <= 2
    }

    fn gather_by_halves(self, like: Expr<'e>, origins: &[Option<(Expr<'e>, u32)>]) -> Expr<'e> {
        let (narrower, each) = (self.at_width(self.width / 2), like.ty.lanes() / 2);
        let mut taken: SmallVec<[(Value, Half, Expr); 4]> = SmallVec::new();
        let mut locate = |(source, lane): (Expr<'e>, u32)| {
            let half = if lane < each { Half::Low } else { Half::High };
            let known = taken.iter().find(|each| (each.0, each.1) == (source.value, half)).map(|each| each.2);
            let part = known.unwrap_or_else(|| self.half(source, half));
            taken.extend(known.is_none().then_some((source.value, half, part)));
            (part, lane % each)
        };
        let like = self.undefined(narrower.register_of(like.ty.element()));
        let (low, high) = origins.split_at(each as usize);
        let [low, high] = [low, high]
            .map(|half| narrower.gather(like, half.iter().map(|origin| origin.map(&mut locate)).collect()));
        self.join(low, Some(high))
    }

    fn by_shuffles(self, sources: &[Expr<'e>], origins: &[Option<(Expr<'e>, u32)>]) -> Option<Expr<'e>> {
        if let Some(direct) = self.by_one_shuffle(sources, origins) {
            return Some(direct);
        } else if sources.len() == 1 {
            return None;
        } else if let Some(shuffled) = self.by_blending_first(sources, origins) {
            return Some(shuffled);
        }
        // Each half of the sources puts its lanes in their places, and the two results are blended.
        let halves = sources.split_at(sources.len().next_power_of_two() / 2);
        let is_early = |source: Expr| halves.0.iter().any(|each| each.value == source.value);
        let place = |half: &[Expr<'e>], wants_early: bool| {
            let own =
                origins.iter().map(|origin| origin.filter(|&(source, _)| is_early(source) == wants_early));
            self.by_shuffles(half, &own.collect::<Origins>())
        };
        let (early, late) = (place(halves.0, true)?, place(halves.1, false)?);
        let in_place = |(lane, origin): (u32, &Option<(Expr<'e>, u32)>)| {
            origin.map(|(source, _)| (if is_early(source) { early } else { late }, lane))
        };
        let blend: Origins = (0..).zip(origins).map(in_place).collect();
        self.by_one_shuffle(&sources_of(&blend), &blend).or_else(|| {
            let takes_early = |lane: u32| origins[lane as usize].is_some_and(|(source, _)| is_early(source));
            Some(self.blend_by_lane(takes_early, early, late))
        })
    }

    /// Where no two sources give the same lane, as with a stride of three, predicates gather all in one register.
    fn by_blending_first(
        self,
        sources: &[Expr<'e>],
        origins: &[Option<(Expr<'e>, u32)>],
    ) -> Option<Expr<'e>> {
        let is_in_place = (0..).zip(origins).all(|(at, origin)| origin.is_none_or(|(_, lane)| lane == at));
        if !self.hooks.has_predicates() || is_in_place {
            return None;
        }
        let mut givers: Origins = smallvec::smallvec![None; origins.len()];
        for &(source, lane) in origins.iter().flatten() {
            let (giver, _) = *givers[lane as usize].get_or_insert((source, lane));
            if giver.value != source.value {
                return None;
            }
        }
        let blended = self.by_shuffles(sources, &givers)?;
        let moved: Origins = origins.iter().map(|origin| origin.map(|(_, lane)| (blended, lane))).collect();
        self.by_one_shuffle(&[blended], &moved)
    }

    fn by_one_shuffle(self, sources: &[Expr<'e>], origins: &[Option<(Expr<'e>, u32)>]) -> Option<Expr<'e>> {
        let (first, second) = match *sources {
            [only] => (only, only),
            [first, second] => (first, second),
            _ => return None,
        };
        let number = |(source, lane): (Expr, u32)| {
            if source.value == first.value { lane } else { lane + first.ty.lanes() }
        };
        let picks: SmallVec<[Option<u32>; 16]> = origins.iter().map(|origin| origin.map(number)).collect();
        let is_in_place = (0..).zip(&picks).all(|(lane, pick)| pick.is_none_or(|pick| pick == lane));
        if is_in_place || sources.len() == 1 && first.constant().is_some() {
            return Some(first);
        }
        self.hooks.shuffle([first, second], &picks)
    }

    pub(super) fn blend_by_lane(
        self,
        takes_first: impl Fn(u32) -> bool,
        first: Expr<'e>,
        second: Expr<'e>,
    ) -> Expr<'e> {
        let [one, other] = [first, second].map(|each| self.as_integers(each));
        let choice = self.constant(one.ty, |lane| u64::from(takes_first(lane)).wrapping_neg());
        self.view(self.merge(choice, one, other), first.ty.element())
    }
}
