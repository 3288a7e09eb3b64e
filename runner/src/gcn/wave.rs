//! A wave's registers, and how they stand when a kernel starts.

use super::Chip;
use super::image::Header;
use super::instruction::{A0, EXEC, FLAT_SCRATCH, Instruction, M0, RegisterName, TTMP0, V0, VCC, Value};
use super::scoreboard::Scoreboard;
use super::table::WAVE;
use crate::bits::{junk, ones};
use crate::error::{Result, refuse};
use crate::float::{Format, Rounding};
use crate::launch::Launch;
use crate::memory::Memory;

const SCRATCH_BASE: u64 = 0x7000_0000_0000;
/// What a runtime adds to the fixed size for a kernel whose stack has no bound.
const DYNAMIC_STACK_BYTES: u64 = 16 * 1024;
const MAX_PRIVATE_BYTES: u64 = 1 << 20;
/// The code up to here loads the arguments for firmware that cannot preload them.
const PRELOAD_SKIPS: u64 = 256;

/// The `MODE` hardware register.
#[derive(Clone, Copy)]
pub struct Mode(pub u32);

impl Mode {
    fn pair(self, start: u32, format: Format) -> u32 {
        self.0 >> (start + if format == Format::Single { 0 } else { 2 }) & 3
    }

    pub fn rounding(self, format: Format) -> Rounding {
        [Rounding::Nearest, Rounding::Up, Rounding::Down, Rounding::Zero][self.pair(0, format) as usize]
    }

    pub fn flushes_inputs(self, format: Format) -> bool {
        self.pair(4, format) & 1 == 0
    }

    pub fn flushes_results(self, format: Format) -> bool {
        self.pair(4, format) & 2 == 0
    }

    pub fn clamps_nan(self) -> bool {
        self.0 >> 8 & 1 == 1
    }

    pub fn is_ieee(self) -> bool {
        self.0 >> 9 & 1 == 1
    }
}

/// What is the same for every wave of a launch.
#[derive(Clone, Copy)]
pub struct Dispatch {
    pub chip: Chip,
    pub header: Header,
    pub packet: u64,
    pub queue: u64,
    pub kernarg: u64,
    pub preloaded: [u32; 16],
}

impl Dispatch {
    /// With the AGPRs.
    fn vector_registers(&self) -> u16 {
        ((self.header.rsrc1 as u16 & 63) + 1) * if self.chip.is_architected() { 8 } else { 4 }
    }

    fn vgprs(&self) -> u16 {
        let first_agpr = if self.chip.is_cdna() { 4 * (self.header.rsrc3 as u16 & 63) + 4 } else { 256 };
        first_agpr.min(self.vector_registers())
    }

    fn agprs(&self) -> u16 {
        (self.vector_registers() - self.vgprs()).min(256)
    }

    fn sgprs(&self) -> u16 {
        if self.chip.is_rdna() { 106 } else { (8 * (self.header.rsrc1 as u16 >> 6 & 15) + 8).min(104) }
    }

    fn user_sgprs(&self, private_bytes: u64) -> Result<Vec<u32>> {
        let Header { rsrc2, user_sgprs, preloaded, .. } = self.header;
        if self.chip.is_architected() && user_sgprs & 0b100001 != 0 {
            refuse!("this GPU has no private segment buffer and no flat scratch init");
        }
        if self.chip.is_rdna() && user_sgprs >> 10 & 1 == 0 {
            refuse!("waves of 64 lanes are not supported on RDNA");
        }
        let element_size = u64::from(self.chip == Chip::Si) << 19;
        let swizzled = [SCRATCH_BASE | 1 << 63, (1 << 23 | 3 << 21 | element_size) << 32 | ones(32)];
        let user: [(&[u64], usize); 7] = [
            (&swizzled, 4),
            (&[self.packet], 2),
            (&[self.queue], 2),
            (&[self.kernarg], 2),
            (&[0], 2),
            (&[SCRATCH_BASE], 2),
            (&[private_bytes], 1),
        ];
        let mut filled = Vec::new();
        for (_, (values, words)) in user.into_iter().enumerate().filter(|(bit, _)| user_sgprs >> bit & 1 == 1)
        {
            filled.extend(values.iter().flat_map(|&value| [value as u32, (value >> 32) as u32]).take(words));
        }
        let (enabled, count) = (filled.len() + preloaded.1, (rsrc2 >> 1 & 31) as usize);
        if enabled > count.min(16) {
            refuse!("the header enables {enabled} user SGPRs, and counts {count}");
        }
        filled.extend(&self.preloaded[..preloaded.1]);
        filled.resize(count, junk(0) as u32);
        Ok(filled)
    }

    pub fn check_declared(&self, instruction: &Instruction) -> Result<()> {
        let tuples = || instruction.reads.iter().chain(&instruction.writes);
        if let Some(odd) =
            tuples().find(|tuple| self.chip.is_cdna() && tuple.count > 1 && tuple.first % 2 == 1)
        {
            refuse!("a tuple starts at the odd register {}", RegisterName(odd.first));
        }
        for register in tuples().flat_map(|tuple| tuple.registers()) {
            let (declared, count) = match register {
                A0.. => (register - A0 < self.agprs(), self.agprs()),
                V0.. => (register - V0 < self.vgprs(), self.vgprs()),
                VCC | 107 | TTMP0..=M0 | EXEC | 127 => continue,
                FLAT_SCRATCH | 103 if self.chip != Chip::Si => continue,
                _ => (register < self.sgprs(), self.sgprs()),
            };
            if !declared {
                refuse!("{} is not among the {count} that the kernel declares", RegisterName(register));
            }
        }
        Ok(())
    }
}

pub struct Wave {
    chip: Chip,
    /// Where its private memory starts.
    scratch_base: u64,
    pub index: u32,
    pub pc: u64,
    pub scalars: [u32; 128],
    pub vectors: Vec<[u32; WAVE]>,
    pub scc: bool,
    pub mode: Mode,
    /// Whether `s_set_gpr_idx_on` is in force.
    pub is_indexing: bool,
    pub scratch: Memory,
    pub scoreboard: Scoreboard,
}

impl Wave {
    pub fn new(dispatch: &Dispatch, launch: &Launch, block: [u32; 3], index: u32) -> Result<Self> {
        let (chip, Header { entry, rsrc1, rsrc2, private_bytes, has_dynamic_stack, preloaded, .. }) =
            (dispatch.chip, dispatch.header);
        let private_bytes =
            private_bytes.next_multiple_of(4) + u64::from(has_dynamic_stack) * DYNAMIC_STACK_BYTES;
        if private_bytes > MAX_PRIVATE_BYTES {
            refuse!("{private_bytes} bytes of private memory for each lane are too many");
        }
        // The first wave has an offset too, so that code which forgets to add it is refused.
        let scratch_offset = u64::from(index + 1) * 2 * MAX_PRIVATE_BYTES * WAVE as u64;
        let mut scratch = Memory::new("private", 1);
        scratch.map(
            SCRATCH_BASE + scratch_offset,
            private_bytes * WAVE as u64 * u64::from(rsrc2 & 1),
            true,
        )?;

        let mut filled = dispatch.user_sgprs(private_bytes)?;
        let info = u32::from(index == 0) << 31 | launch.block_threads().div_ceil(chip.lanes());
        let system = [(7, block[0]), (8, block[1]), (9, block[2]), (10, info), (0, scratch_offset as u32)];
        let system =
            &system[if chip == Chip::Gfx1201 { 3 } else { 0 }..5 - usize::from(chip.is_architected())];
        let is_enabled = |bit: u32| rsrc2 >> bit & 1 == 1;
        filled.extend(system.iter().filter(|&&(bit, _)| is_enabled(bit)).map(|(_, value)| value));
        if chip == Chip::Gfx1100 && filled.len() < 16 {
            refuse!("gfx1100 needs 16 user and block SGPRs, and the header has {}", filled.len());
        }

        let vector_count = if dispatch.agprs() > 0 { A0 - V0 + dispatch.agprs() } else { dispatch.vgprs() };
        // gfx12 has no such bits: it clamps NaNs, and its minima pass over all of them.
        let modes = if chip == Chip::Gfx1201 { 1 } else { rsrc1 >> 21 & 1 | (rsrc1 >> 23 & 1) << 1 };
        let mut wave = Self {
            chip,
            scratch_base: SCRATCH_BASE + scratch_offset,
            index,
            pc: entry + if preloaded.1 > 0 { PRELOAD_SKIPS } else { 0 },
            scalars: std::array::from_fn(|number| filled.get(number).copied().unwrap_or(junk(number) as u32)),
            vectors: vec![std::array::from_fn(|lane| junk(lane) as u32); vector_count.into()],
            scc: true,
            mode: Mode(rsrc1 >> 12 & 255 | modes << 8),
            is_indexing: false,
            scratch,
            scoreboard: Scoreboard::new(chip),
        };
        // Small, because a large `m0` would let SI's LDS accesses through by luck.
        wave.set_scalar(M0, 1, 1);
        let [y, z] =
            [1, 2].map(|axis| u64::from(block[axis] & 0xffff) * u64::from(is_enabled(7 + axis as u32)));
        wave.set_scalar(TTMP0 + 7, 1, y | z << 16);
        wave.set_scalar(TTMP0 + 8, 1, (index << 25).into());
        wave.set_scalar(TTMP0 + 9, 1, block[0].into());
        wave.start_threads(launch, (rsrc2 as usize >> 11 & 3).min(2));
        Ok(wave)
    }

    fn start_threads(&mut self, launch: &Launch, last_axis: usize) {
        let first = self.index * self.chip.lanes();
        let count = (launch.block_threads() - first).min(self.chip.lanes());
        self.set_scalar(EXEC, 2, ones(count));
        for lane in 0..count as usize {
            let ids = &launch.thread_position(first + lane as u32)[..=last_axis];
            if self.chip.is_architected() {
                self.vectors[0][lane] = ids.iter().rfold(0, |packed, id| packed << 10 | id);
            } else {
                self.vectors.iter_mut().zip(ids).for_each(|(register, &id)| register[lane] = id);
            }
        }
    }

    pub fn flat_scratch(&self) -> u64 {
        if self.chip.is_architected() { self.scratch_base } else { self.scalar(FLAT_SCRATCH, 2) }
    }

    #[inline]
    pub fn scalar(&self, first: u16, count: u16) -> u64 {
        let high = if count == 2 { self.scalars[usize::from(first) + 1] } else { 0 };
        u64::from(high) << 32 | u64::from(self.scalars[usize::from(first)])
    }

    #[inline]
    pub fn set_scalar(&mut self, first: u16, count: u16, value: u64) {
        self.scalars[usize::from(first)] = value as u32;
        if count == 2 {
            self.scalars[usize::from(first) + 1] = (value >> 32) as u32;
        }
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.scalar(EXEC, self.chip.mask_registers())
    }

    #[inline]
    pub fn vector(&self, register: u16) -> &[u32; WAVE] {
        &self.vectors[usize::from(register - V0)]
    }

    #[inline]
    pub fn vector_mut(&mut self, register: u16) -> &mut [u32; WAVE] {
        &mut self.vectors[usize::from(register - V0)]
    }

    /// One lane's view of an operand of one or two registers.
    #[inline]
    pub fn value(&self, value: Value, count: u16, lane: usize) -> u64 {
        match value {
            Value::Register(first @ V0..) => {
                let high = if count == 2 { self.vector(first + 1)[lane] } else { 0 };
                u64::from(high) << 32 | u64::from(self.vector(first)[lane])
            }
            Value::Register(first) => self.scalar(first, count),
            Value::Constant(value) | Value::Literal(value) => value & ones(32 * u32::from(count)),
            Value::Scc => self.scc.into(),
            Value::IsZero(first) => (self.scalar(first, self.chip.mask_registers()) == 0).into(),
        }
    }
}
