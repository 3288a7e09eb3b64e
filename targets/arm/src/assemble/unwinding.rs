//! The directives from `.fnstart` to `.fnend`, which describe a prologue for the unwinder.

use xllc_mc::assembler::Place;

use super::fields::{list, number, register};
use crate::registers::{DOUBLE, SP, WORD};
use crate::unwind::{push_stack_step, write_entry};

pub struct Entry {
    start: String,
    can_unwind: bool,
    /// What undoes each push, with how far `sp` had moved before it and after it.
    pushes: Vec<(Vec<u8>, i64, i64)>,
    depth: i64,
    /// The register, and the depth at which it points.
    frame_pointer: Option<(u8, i64)>,
}

impl Entry {
    fn push(&mut self, steps: Vec<u8>, bytes: i64) {
        self.pushes.push((steps, self.depth, self.depth + bytes));
        self.depth += bytes;
    }

    fn steps(&self) -> Vec<u8> {
        let mut steps: Vec<u8> = self.frame_pointer.iter().map(|(number, _)| 0x90 | number).collect();
        let mut depth = self.frame_pointer.map_or(self.depth, |each| each.1);
        for (undo, before, after) in self.pushes.iter().rev() {
            push_stack_step(depth - after, &mut steps);
            steps.extend(undo);
            depth = *before;
        }
        push_stack_step(depth, &mut steps);
        steps
    }
}

/// As [`Dialect::directive`](xllc_mc::assembler::Dialect::directive).
pub fn directive(open: &mut Option<Entry>, word: &str, operands: &[&str], place: Place) -> Option<bool> {
    let words = |text: &str| number(text).filter(|bytes| bytes % 4 == 0 && (0..1 << 31).contains(bytes));
    match (word, operands) {
        (".fnstart", []) => {
            place.out.label(place.stem.as_bytes());
            *open = Some(Entry {
                start: place.stem,
                can_unwind: true,
                pushes: Vec::new(),
                depth: 0,
                frame_pointer: None,
            });
        }
        (".fnend", []) => {
            let entry = open.take()?;
            write_entry(
                place.out,
                place.section,
                entry.start.as_bytes(),
                entry.can_unwind.then(|| entry.steps()),
                None,
            );
            place.out.switch_to(place.section);
        }
        (".cantunwind", []) => open.as_mut()?.can_unwind = false,
        (".pad", [bytes]) => open.as_mut()?.depth += words(bytes)?,
        (".save", [registers]) => {
            let mask = list(registers, WORD)? as u16;
            let parts = [(0xb100, mask & 0xf), (0x8000, mask >> 4)].into_iter().filter(|part| part.1 != 0);
            let steps = parts.flat_map(|(step, bits)| (step | bits).to_be_bytes()).collect();
            open.as_mut()?.push(steps, 4 * i64::from(mask.count_ones()));
        }
        (".vsave", [registers]) => {
            let mask = list(registers, DOUBLE)?;
            let (first, count) = (mask.trailing_zeros() as u8, mask.count_ones() as u8);
            ((mask >> first).trailing_ones() == count.into() && first % 16 + count <= 16).then_some(())?;
            let steps = vec![if first < 16 { 0xc9 } else { 0xc8 }, (first % 16) << 4 | (count - 1)];
            open.as_mut()?.push(steps, 8 * i64::from(count));
        }
        (".setfp", [to, from, offset @ ..]) if register(from, WORD) == Some(SP) && offset.len() < 2 => {
            let (entry, offset) = (open.as_mut()?, offset.first().map_or(Some(0), |each| words(each))?);
            entry.frame_pointer = Some((register(to, WORD)?.start() as u8, entry.depth - offset));
        }
        _ => return Some(false),
    }
    Some(true)
}
