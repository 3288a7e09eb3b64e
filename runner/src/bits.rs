//! Bit fields and lane masks.

/// A mask of the low `bits` bits, 0 to 64.
#[inline(always)]
pub const fn ones(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

/// The low `bits` bits (1 to 64) as a signed number.
#[inline(always)]
pub const fn sign_extend(value: u64, bits: u32) -> i64 {
    ((value << (64 - bits)) as i64) >> (64 - bits)
}

/// The lanes of a mask, lowest first.
pub struct EachLane(pub u64);

impl Iterator for EachLane {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let lane = self.0.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(lane as usize)
    }
}

/// What a register holds before the kernel writes it: neither zero nor the same in every lane.
pub const fn junk(lane: usize) -> u64 {
    0xdead_beef_baad_f00d ^ (lane as u64 * 0x0001_0101_0001_0101)
}
