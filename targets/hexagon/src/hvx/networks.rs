//! The controls of HVX's permute networks.
//!
//! A network has seven stages, one for each bit `d` of a byte's number. In a stage, byte `k` takes byte `k ^ d` if its
//! own control byte has that bit. `vdelta` runs `d` from 64 down to 1, and `vrdelta` from 1 up.

use crate::registers::VECTOR_BYTES;

pub const BYTES: usize = VECTOR_BYTES as usize;

/// For each byte of a result, the byte that it takes; `None` for any.
pub type Picks = [Option<u8>; BYTES];
pub type Controls = [u8; BYTES];

const DISTANCES: [u8; 7] = [1, 2, 4, 8, 16, 32, 64];

/// The controls with which one network does a shuffle, which may repeat bytes. Each stage settles one bit of a byte's
/// place, so each byte has just one path.
pub fn route(picks: &Picks, is_reversed: bool) -> Option<Controls> {
    let (mut controls, mut settled) = ([0; BYTES], [0; BYTES]);
    let mut last_stage_first = DISTANCES;
    if is_reversed {
        last_stage_first.reverse();
    }
    for (mut place, source) in (0u8..).zip(picks).filter_map(|(place, pick)| Some((place, (*pick)?))) {
        for distance in last_stage_first {
            let (at, step) = (usize::from(place), (place ^ source) & distance);
            if (controls[at] ^ step) & settled[at] & distance != 0 {
                return None;
            }
            controls[at] |= step;
            settled[at] |= distance;
            place ^= step;
        }
    }
    Some(controls)
}

/// The picks with the unused bytes in the places that take any; `None` if a byte is taken twice.
fn as_permutation(picks: &Picks) -> Option<[u8; BYTES]> {
    let mut is_taken = [false; BYTES];
    if picks.iter().flatten().any(|&pick| std::mem::replace(&mut is_taken[usize::from(pick)], true)) {
        return None;
    }
    let mut unused = (0..BYTES as u8).filter(|&byte| !is_taken[usize::from(byte)]);
    Some(picks.map(|pick| pick.or_else(|| unused.next()).expect("as many bytes as places")))
}

/// The controls for a `vrdelta` and then a `vdelta`. Together they are a Benes network, which does any permutation.
pub fn route_twice(picks: &Picks) -> Option<[Controls; 2]> {
    let mut sources = as_permutation(picks)?.map(usize::from);
    let [mut first, mut second] = [[0; BYTES]; 2];
    for distance in DISTANCES.map(usize::from) {
        let mut places = [0; BYTES];
        (0..BYTES).for_each(|place| places[sources[place]] = place);
        // Between this stage and its mirror, a byte lies on one side of this bit. Two bytes that meet in either stage
        // must take different sides, and those conditions form even cycles.
        let mut sides = [None; BYTES];
        for start in 0..BYTES {
            let mut place = start;
            while sides[place].is_none() {
                (sides[place], sides[place ^ distance]) = (Some(0), Some(distance));
                place = places[sources[place ^ distance] ^ distance];
            }
        }
        let mut inner = [0; BYTES];
        for (place, (&source, side)) in sources.iter().zip(sides).enumerate() {
            let [from, to] = [source, place].map(|at| at & !distance | side.expect("every place has a side"));
            first[from] |= (from ^ source) as u8;
            second[place] |= (to ^ place) as u8;
            inner[to] = from;
        }
        sources = inner;
    }
    Some([first, second])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(mut bytes: [u8; BYTES], controls: &Controls, is_reversed: bool) -> [u8; BYTES] {
        let mut stages = DISTANCES;
        if !is_reversed {
            stages.reverse();
        }
        for distance in stages {
            bytes = std::array::from_fn(|at| bytes[at ^ usize::from(controls[at] & distance)]);
        }
        bytes
    }

    fn numbered() -> [u8; BYTES] {
        std::array::from_fn(|at| at as u8)
    }

    #[test]
    fn two_networks_do_any_permutation() {
        let mut state = 1u64;
        for _ in 0..200 {
            let mut wanted = numbered();
            for at in 1..BYTES {
                state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                wanted.swap(at, (state >> 33) as usize % (at + 1));
            }
            let [first, second] = route_twice(&wanted.map(Some)).unwrap();
            assert_eq!(run(run(numbered(), &first, true), &second, false), wanted);
        }
    }

    #[test]
    fn one_network_reverses_and_repeats_but_does_not_do_everything() {
        for wanted in [numbered().map(|at| 127 - at), numbered().map(|at| at / 2), [77; BYTES]] {
            let found = [false, true]
                .map(|way| route(&wanted.map(Some), way).map(|each| run(numbered(), &each, way)));
            assert!(found.contains(&Some(wanted)) && found.iter().flatten().all(|each| *each == wanted));
        }
        let mirrored = numbered().map(|at| Some(at.reverse_bits() >> 1));
        assert_eq!([route(&mirrored, false), route(&mirrored, true)], [None; 2]);
        assert_eq!(route_twice(&[Some(0); BYTES]), None);
    }
}
