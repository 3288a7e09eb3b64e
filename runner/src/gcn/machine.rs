//! Runs a launch: block after block, each wave up to its next barrier.

use std::ops::Range;

use super::Chip;
use super::access::Memories;
use super::alu::{Workspace, relocated};
use super::decode::decode;
use super::image::{Header, Image, PADDING};
use super::instruction::{Instruction, M0, Operation, PRIVATE_APERTURE, SHARED_APERTURE, Steering, Value};
use super::table::{Control, Table, WAVE};
use super::wave::{Dispatch, Wave};
use crate::Report;
use crate::bits::{EachLane, ones};
use crate::error::{Result, refuse};
use crate::launch::Launch;
use crate::memory::{JUNK, Memory, Passed, read_le, write_le};

const MAX_LDS_BYTES: u64 = 64 * 1024;
const MAX_KERNARG_BYTES: u64 = 1 << 20;
const DEALLOCATE_VGPRS: u32 = 3;
const HWREG_MODE: u32 = 1;
const HWREG_MEMORY_BASES: u32 = 15;

/// The instruction at each word of a range of code, once a wave has come to it.
type Decoded = Vec<Option<Box<Instruction>>>;

struct Program {
    table: Table,
    ranges: Vec<(Range<u64>, Decoded)>,
}

impl Program {
    fn fetch(&mut self, pc: u64, dispatch: &Dispatch, memory: &Memory) -> Result<&Instruction> {
        let found = self.ranges.iter_mut().find(|(range, _)| range.contains(&pc) && pc.is_multiple_of(4));
        let Some((range, decoded)) = found else { refuse!("the wave has left the code") };
        match &mut decoded[(pc - range.start) as usize / 4] {
            Some(instruction) => Ok(instruction),
            empty => {
                let left = (range.end - pc).min(12);
                let bytes = &memory.bytes[memory.locate(pc, left as usize, 0, false)?];
                let words = bytes.iter().rfold(0, |words, &byte| words << 8 | u128::from(byte));
                let instruction = decode(dispatch.chip, &self.table, words)?;
                if instruction.bytes > left {
                    refuse!("the code ends within an instruction");
                }
                dispatch.check_declared(&instruction).map_err(|error| error.at(instruction.name))?;
                Ok(empty.insert(Box::new(instruction)))
            }
        }
    }
}

#[derive(PartialEq, Eq)]
enum Flow {
    Next,
    Barrier,
    End,
}

struct Machine {
    dispatch: Dispatch,
    memories: Memories,
    workspace: Workspace,
    instructions: u64,
}

fn dimensions(launch: &Launch) -> u64 {
    (1..3).rfind(|&axis| launch.grid[axis] > 1 || launch.block[axis] > 1).unwrap_or(0) as u64 + 1
}

fn kernarg_segment(header: &Header, launch: &Launch, passed: &[Passed]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for argument in passed {
        bytes.resize(bytes.len().next_multiple_of(argument.align as usize), 0);
        bytes.extend(&argument.bytes);
    }
    if header.kernarg_bytes > MAX_KERNARG_BYTES {
        refuse!("{} bytes of kernel arguments are too many", header.kernarg_bytes);
    }
    let size = bytes.len().max(header.kernarg_bytes as usize);
    if header.is_hsa {
        let mut hidden = [0; 66];
        for axis in 0..3 {
            write_le(&mut hidden[4 * axis..][..4], launch.grid[axis].into());
            write_le(&mut hidden[12 + 2 * axis..][..2], launch.block[axis].into());
        }
        write_le(&mut hidden[64..], dimensions(launch));
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        bytes.extend(hidden);
    }
    bytes.resize(size, 0);
    Ok(bytes)
}

fn dispatch_packet(header: &Header, launch: &Launch, kernarg: u64) -> [u8; 64] {
    let mut packet = [0; 64];
    write_le(&mut packet[2..4], dimensions(launch));
    for axis in 0..3 {
        let block = u64::from(launch.block[axis]);
        write_le(&mut packet[4 + 2 * axis..][..2], block);
        write_le(&mut packet[12 + 4 * axis..][..4], block * u64::from(launch.grid[axis]));
    }
    write_le(&mut packet[24..28], header.private_bytes);
    write_le(&mut packet[28..32], header.lds_bytes + u64::from(launch.shared));
    write_le(&mut packet[40..48], kernarg);
    packet
}

fn map_read_only(memory: &mut Memory, bytes: &[u8]) -> Result<u64> {
    let base = (memory.end() + 1).next_multiple_of(0x10_0000) + 0x10_0000;
    memory.map(base, (bytes.len() as u64).next_multiple_of(PADDING), false)?[..bytes.len()]
        .copy_from_slice(bytes);
    Ok(base)
}

pub fn simulate(code: &[u8], launch: &mut Launch) -> Result<Report> {
    let mut global = Memory::new("global", 1);
    let image = Image::load(code, &mut global)?;
    let (chip, header) = (image.chip, image.header(&launch.kernel, &global)?);
    let passed = global.map_buffers(launch)?;
    let arguments = kernarg_segment(&header, launch, &passed)?;
    let kernarg = map_read_only(&mut global, &arguments)?;
    let preloaded = std::array::from_fn(|index| {
        arguments.chunks(4).nth(header.preloaded.0 + index).map_or(0, read_le) as u32
    });
    let packet = map_read_only(&mut global, &dispatch_packet(&header, launch, kernarg))?;
    let queue = map_read_only(&mut global, &[0; 256])?;
    let lds_bytes = header.lds_bytes + u64::from(launch.shared);
    if lds_bytes > MAX_LDS_BYTES {
        refuse!("{lds_bytes} bytes of LDS are more than the {MAX_LDS_BYTES} that there are");
    }
    let mut lds = Memory::new("LDS", 1);
    lds.map(0, lds_bytes, true)?;

    let words = |range: &Range<u64>| (range.clone(), range.clone().step_by(4).map(|_| None).collect());
    let mut program = Program { table: Table::new(chip), ranges: image.code.iter().map(words).collect() };
    let dispatch = Dispatch { chip, header, packet, queue, kernarg, preloaded };
    let memories = Memories { chip, global, lds };
    let mut machine = Machine { dispatch, memories, workspace: Workspace::new(), instructions: 0 };
    for block in launch.blocks() {
        machine.memories.lds.bytes.fill(JUNK);
        let indices = 0..launch.block_threads().div_ceil(chip.lanes());
        let mut waves: Vec<_> =
            indices.map(|index| Wave::new(&dispatch, launch, block, index)).collect::<Result<_>>()?;
        // After each round, every wave that is left waits at a barrier.
        while !waves.is_empty() {
            for mut wave in std::mem::take(&mut waves) {
                let flow = machine.run(&mut program, &mut wave, launch.limit).map_err(|error| {
                    error.at(format!("{}, block {block:?}, wave {}", image.describe(wave.pc), wave.index))
                })?;
                waves.extend((flow == Flow::Barrier).then_some(wave));
            }
        }
    }
    machine.memories.global.return_buffers(&passed, launch)?;
    Ok(Report { instructions: machine.instructions })
}

impl Machine {
    fn run(&mut self, program: &mut Program, wave: &mut Wave, limit: u64) -> Result<Flow> {
        loop {
            let pc = wave.pc;
            let instruction = program.fetch(pc, &self.dispatch, &self.memories.global)?;
            if instruction.operation.control() == Some(Control::Delay) {
                wave.pc += instruction.bytes;
                continue;
            }
            self.instructions += 1;
            if self.instructions > limit {
                refuse!("more than the limit of {limit} instructions");
            }
            wave.pc += instruction.bytes;
            match self.step(wave, instruction) {
                Ok(Flow::Next) => {}
                Ok(flow) => return Ok(flow),
                Err(error) => {
                    wave.pc = pc;
                    return Err(error.at(instruction.name));
                }
            }
        }
    }

    fn step(&mut self, wave: &mut Wave, decoded: &Instruction) -> Result<Flow> {
        let moved;
        let mut instruction = decoded;
        if let Operation::Alu(alu) = &instruction.operation
            && let Some(alu) = relocated(wave, alu)?
        {
            moved =
                Instruction::new(instruction.name, instruction.bytes, instruction.unit, Operation::Alu(alu));
            self.dispatch.check_declared(&moved)?;
            instruction = &moved;
        }
        wave.scoreboard.issue(instruction)?;
        match &instruction.operation {
            operation @ (Operation::Alu(_) | Operation::Dual(_)) => {
                self.workspace.execute(wave, operation.alus())
            }
            Operation::Product(product) => product.execute(self.dispatch.chip, wave)?,
            Operation::Access(access) => {
                if self.memories.execute(wave, access)? {
                    wave.scoreboard.touch_lds(instruction);
                }
            }
            Operation::Steering(steering) => return self.steer(wave, steering),
        }
        Ok(Flow::Next)
    }

    fn steer(&self, wave: &mut Wave, steering: &Steering) -> Result<Flow> {
        use Control::*;
        let &Steering { control, result, sources, immediate } = steering;
        let source = |place: usize, lane| {
            sources[place].map_or(0, |each| wave.value(each.value, each.ty.registers(), lane))
        };
        let (next, first, m0) = (wave.pc, source(0, 0), wave.scalar(M0, 1));
        let target = next.wrapping_add_signed(4 * i64::from(immediate as i16));
        // The part of a hardware register that `s_getreg` and `s_setreg` name.
        let (hardware, start, field) =
            (immediate & 63, immediate >> 6 & 31, ones((immediate >> 11) + 1) as u32);
        let (mut value, lanes) = (next, self.dispatch.chip.lanes() as usize);
        match control {
            Nothing | Nop | Wait | WaitFor(_) | WaitForLdsAnd(_) | WaitAlu | Delay | GetPc => {}
            Message if immediate == DEALLOCATE_VGPRS => {}
            Message => refuse!("message {immediate} is not supported"),
            SetModeBits(start) => wave.mode.0 = wave.mode.0 & !(15 << start) | (immediate & 15) << start,
            BarrierSignal if first as i32 == -1 => {}
            BarrierWait if immediate as i16 == -1 => return Ok(Flow::Barrier),
            BarrierSignal | BarrierWait => refuse!("only the work-group's barrier is supported"),
            PermuteRow(distance) => {
                let selectors = source(1, 0) | source(2, 0) << 32;
                let values = std::array::from_fn(|lane| source(0, lane) as u32);
                permute_rows(wave, steering, values, |lane| {
                    (lane & 16 ^ usize::from(distance)) + (selectors >> (4 * (lane & 15)) & 15) as usize
                });
                return Ok(Flow::Next);
            }
            End => return Ok(Flow::End),
            Barrier => return Ok(Flow::Barrier),
            Trap => refuse!("the kernel trapped"),
            Branch | Call => wave.pc = target,
            BranchOnScc(wanted) if wave.scc == wanted => wave.pc = target,
            BranchOnVcc(wanted) | BranchOnExec(wanted) if (first != 0) == wanted => wave.pc = target,
            BranchOnScc(_) | BranchOnVcc(_) | BranchOnExec(_) => {}
            SetPc | SwapPc => wave.pc = first,
            GetReg if hardware == HWREG_MODE => value = (wave.mode.0 >> start & field).into(),
            GetReg if hardware == HWREG_MEMORY_BASES && self.dispatch.chip != Chip::Si => {
                value = (SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) >> start & u64::from(field);
            }
            SetReg | SetRegLiteral if hardware == HWREG_MODE => {
                wave.mode.0 = wave.mode.0 & !(field << start) | (first as u32 & field) << start;
            }
            GetReg | SetReg | SetRegLiteral => refuse!("hardware register {hardware} is not supported"),
            IndexOn => {
                (wave.is_indexing, value) =
                    (true, m0 & !0xf0ff | first & 255 | u64::from(immediate >> 8 & 15) << 12)
            }
            IndexOff => wave.is_indexing = false,
            IndexValue => value = m0 & !255 | first & 255,
            IndexMode => value = m0 & !0xf000 | u64::from(immediate & 15) << 12,
            Time => value = self.instructions,
            ReadLane => value = source(0, source(1, 0) as usize % lanes),
            ReadFirstLane => value = source(0, EachLane(wave.exec()).next().unwrap_or(0)),
            WriteLane | Swap | Swizzle | Permute | BackwardPermute => {
                let sources = [0, 1].map(|place| std::array::from_fn(|lane| source(place, lane) as u32));
                exchange_lanes(wave, steering, sources, lanes);
                return Ok(Flow::Next);
            }
        }
        if let Some(result) = result {
            wave.set_scalar(result.first, result.count, value);
        }
        Ok(Flow::Next)
    }
}

/// The control instructions that write a vector register.
fn exchange_lanes(wave: &mut Wave, steering: &Steering, [first, second]: [[u32; WAVE]; 2], lanes: usize) {
    let &Steering { control, result: Some(result), sources: [Some(source), ..], immediate } = steering else {
        return;
    };
    let (exec, pattern, old) = (wave.exec(), immediate as usize, *wave.vector(result.first));
    let from = |values: &[u32; WAVE], lane: usize| if exec >> lane & 1 == 1 { values[lane] } else { 0 };
    let addressed = |lane: usize| (first[lane].wrapping_add(immediate) / 4) as usize % lanes;
    if control == Control::WriteLane {
        wave.vector_mut(result.first)[second[0] as usize % lanes] = first[0];
        return;
    }
    for lane in EachLane(exec) {
        wave.vector_mut(result.first)[lane] = match (control, source.value) {
            (Control::Swap, Value::Register(other)) => {
                wave.vector_mut(other)[lane] = old[lane];
                first[lane]
            }
            (Control::Swizzle, _) if pattern >> 15 == 1 => {
                from(&first, lane & !3 | pattern >> (2 * (lane & 3)) & 3)
            }
            (Control::Swizzle, _) => {
                from(&first, lane & 32 | ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31)
            }
            (Control::BackwardPermute, _) => from(&second, addressed(lane)),
            _ => EachLane(exec)
                .filter(|&sender| addressed(sender) == lane)
                .last()
                .map_or(0, |sender| second[sender]),
        };
    }
}

/// `v_permlane16` and `v_permlanex16`. An idle lane is read if the first bit says so, or else is zero if the second does.
fn permute_rows(
    wave: &mut Wave,
    steering: &Steering,
    values: [u32; WAVE],
    source_of: impl Fn(usize) -> usize,
) {
    let (exec, Some(result)) = (wave.exec(), steering.result) else { return };
    for lane in EachLane(exec) {
        if exec >> source_of(lane) & 1 == 1 || steering.immediate & 1 != 0 {
            wave.vector_mut(result.first)[lane] = values[source_of(lane)];
        } else if steering.immediate & 2 != 0 {
            wave.vector_mut(result.first)[lane] = 0;
        }
    }
}
