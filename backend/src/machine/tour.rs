//! Walks over blocks that fetch each into the cache a little before its turn.
//!
//! Most passes do so little for a block that, in a function too large for the cache, they would mostly wait for
//! memory. The processor cannot guess what comes next, since each block's code is an allocation of its own.

use std::borrow::Cow;

use xllc_ir::Block;

use super::MachineFunction;

/// A walk of fewer blocks finds them in the cache.
const LEAST_BLOCKS: usize = 4096;
/// How many blocks ahead the code is fetched. The block that points to it is fetched twice as early.
const LEAD: usize = 6;
/// Further into a block, the processor has seen the pattern.
const MOST_BYTES: usize = 1024;
const LINE: usize = 64;

/// Borrows the function only at each step, so a pass may edit it in between.
pub struct Tour<'a> {
    blocks: Cow<'a, [Block]>,
    steps: usize,
    is_backward: bool,
}

impl<'a> Tour<'a> {
    #[inline]
    pub fn new(blocks: &'a [Block]) -> Self {
        Self { blocks: blocks.into(), steps: 0, is_backward: false }
    }

    /// Of the layout as it is now.
    pub fn of_layout(function: &MachineFunction) -> Self {
        Self { blocks: function.layout.clone().into(), steps: 0, is_backward: false }
    }

    #[inline]
    pub fn backward(self) -> Self {
        Self { is_backward: true, ..self }
    }

    #[inline]
    pub fn next(&mut self, function: &MachineFunction) -> Option<Block> {
        if self.blocks.len() >= LEAST_BLOCKS {
            self.fetch_ahead(function);
        }
        let block = self.ahead(0);
        self.steps += 1;
        block
    }

    /// The block that is this many after the next one.
    #[inline]
    pub fn ahead(&self, distance: usize) -> Option<Block> {
        let step = self.steps + distance;
        self.blocks
            .get(if self.is_backward { self.blocks.len().wrapping_sub(step + 1) } else { step })
            .copied()
    }

    #[inline(never)]
    fn fetch_ahead(&self, function: &MachineFunction) {
        self.ahead(2 * LEAD).inspect(|&block| prefetch(&function[block]));
        self.ahead(LEAD).inspect(|&block| prefetch(&function[block].insts[..]));
    }
}

#[inline]
fn prefetch<T: ?Sized>(data: &T) {
    let start = std::ptr::from_ref(data).cast::<i8>();
    let skew = start.addr() % LINE;
    for offset in (0..skew + size_of_val(data).min(MOST_BYTES)).step_by(LINE) {
        prefetch_line(start.wrapping_sub(skew).wrapping_add(offset));
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code, reason = "stable Rust has no safe prefetch")]
#[inline]
fn prefetch_line(address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 processor has the instruction, and it is only a hint: it reads nothing and never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address) }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch_line(_: *const i8) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tour_visits_each_block_once_in_either_direction() {
        for count in [0, 1, LEAD, LEAST_BLOCKS + 1] {
            let mut function = MachineFunction::default();
            let mut blocks: Vec<Block> = (0..count).map(|_| function.add_block(1.0)).collect();
            let visits = |mut tour: Tour| std::iter::from_fn(|| tour.next(&function)).collect::<Vec<_>>();
            assert_eq!(visits(Tour::of_layout(&function)), blocks);
            blocks.reverse();
            assert_eq!(visits(Tour::new(&function.layout).backward()), blocks);
        }
    }
}
