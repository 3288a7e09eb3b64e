//! A wave's registers, and how they stand when a kernel starts.

use super::Chip;
use super::image::Header;
use super::instruction::{EXEC, FLAT_SCRATCH, Instruction, M0, RegisterName, V0, VCC, Value};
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
}

impl Dispatch {
    fn vgprs(&self) -> u16 {
        4 * (self.header.rsrc1 as u16 & 63) + 4
    }

    fn sgprs(&self) -> u16 {
        8 * (self.header.rsrc1 as u16 >> 6 & 15) + 8
    }

    pub fn check_declared(&self, instruction: &Instruction) -> Result<()> {
        for register in
            instruction.reads.iter().chain(&instruction.writes).flat_map(|tuple| tuple.registers())
        {
            let (declared, count) = match register {
                V0.. => (register - V0 < self.vgprs(), self.vgprs()),
                VCC | 107 | M0 | EXEC | 127 => continue,
                FLAT_SCRATCH | 103 if self.chip != Chip::Si => continue,
                _ => (register < self.sgprs().min(104), self.sgprs()),
            };
            if !declared {
                refuse!("{} is not among the {count} that the kernel declares", RegisterName(register));
            }
        }
        Ok(())
    }
}

pub struct Wave {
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
        let Header { entry, rsrc1, rsrc2, user_sgprs, private_bytes, has_dynamic_stack, .. } =
            dispatch.header;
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

        let element_size = u64::from(dispatch.chip == Chip::Si) << 19;
        let swizzled = [SCRATCH_BASE | 1 << 63, (1 << 23 | 3 << 21 | element_size) << 32 | ones(32)];
        let user: [(&[u64], usize); 7] = [
            (&swizzled, 4),
            (&[dispatch.packet], 2),
            (&[dispatch.queue], 2),
            (&[dispatch.kernarg], 2),
            (&[0], 2),
            (&[SCRATCH_BASE], 2),
            (&[private_bytes], 1),
        ];
        let mut filled = Vec::new();
        for (_, (values, words)) in user.into_iter().enumerate().filter(|(bit, _)| user_sgprs >> bit & 1 == 1)
        {
            filled.extend(values.iter().flat_map(|&value| [value as u32, (value >> 32) as u32]).take(words));
        }
        let user_count = (rsrc2 >> 1 & 31) as usize;
        if filled.len() > user_count {
            refuse!("the header enables {} user SGPRs, and counts {user_count}", filled.len());
        }
        filled.resize(user_count, junk(0) as u32);
        let threads = launch.block_threads();
        let info = u32::from(index == 0) << 31 | threads.div_ceil(WAVE as u32);
        let system = [(7, block[0]), (8, block[1]), (9, block[2]), (10, info), (0, scratch_offset as u32)];
        filled.extend(system.into_iter().filter(|(bit, _)| rsrc2 >> bit & 1 == 1).map(|(_, value)| value));

        let mut wave = Self {
            index,
            pc: entry,
            scalars: std::array::from_fn(|number| filled.get(number).copied().unwrap_or(junk(number) as u32)),
            vectors: vec![std::array::from_fn(|lane| junk(lane) as u32); dispatch.vgprs().into()],
            scc: true,
            mode: Mode(rsrc1 >> 12 & 255 | (rsrc1 >> 21 & 1) << 8 | (rsrc1 >> 23 & 1) << 9),
            is_indexing: false,
            scratch,
            scoreboard: Scoreboard::new(dispatch.chip),
        };
        // Small, because a large `m0` would let SI's LDS accesses through by luck.
        wave.set_scalar(M0, 1, 1);
        let first = index * WAVE as u32;
        wave.set_scalar(EXEC, 2, ones(threads - first));
        for axis in 0..=(rsrc2 as usize >> 11 & 3).min(2) {
            for thread in first..threads.min(first + WAVE as u32) {
                wave.vectors[axis][(thread - first) as usize] = launch.thread_position(thread)[axis];
            }
        }
        Ok(wave)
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
        self.scalar(EXEC, 2)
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
            Value::IsZero(first) => (self.scalar(first, 2) == 0).into(),
        }
    }
}
