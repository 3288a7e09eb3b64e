//! Runs a launch: block after block, each warp up to its next barrier.
//!
//! A frame holds a stack of paths. A branch that parts lanes leaves the current path waiting at the branch's
//! post-dominator, and pushes one path for each way, which ends on arriving there.

use std::rc::Rc;

use super::body::Body;
use super::instruction::{
    Address, BarrierKind, Call, Destination, Function, Instruction, Lanes, Operands, Operation, Slot, Source,
    Special, Value, WARP,
};
use super::lexer::{Cursor, tokenize};
use super::module::{Module, allocate, function_address};
use super::spaces::{Access, FUNCTION_BASE, Space, Spaces, place_after};
use super::types::Type;
use crate::Report;
use crate::bits::{EachLane, junk, ones};
use crate::error::{Result, refuse};
use crate::launch::Launch;
use crate::memory::{JUNK, Memory, read_le, write_le};

const BARRIERS: usize = 16;
const MAX_CALL_DEPTH: usize = 4096;
const FULL_WARP: u64 = ones(WARP as u32);

struct Path {
    next: usize,
    lanes: u64,
    rejoin: usize,
}

struct Frame {
    function: Rc<Function>,
    paths: Vec<Path>,
    registers: Vec<Lanes>,
    /// Where its local memory starts.
    base: u64,
    /// The lanes that made the call, and where the caller wants the results.
    callers: u64,
    results: Vec<Slot>,
}

impl Frame {
    fn enter(function: Rc<Function>, lanes: u64, results: Vec<Slot>, local: &mut Memory) -> Result<Self> {
        let base = local.end().max(Space::Local.base()).next_multiple_of(function.frame_align);
        for &(offset, size) in &function.frame {
            local.map(base + offset, size, true)?;
        }
        let paths = vec![Path { next: 0, lanes, rejoin: function.code.len() }];
        let registers = vec![std::array::from_fn(junk); function.registers];
        Ok(Self { function, paths, registers, base, callers: lanes, results })
    }

    #[inline]
    fn write(&mut self, Destination { register, ty }: Destination, values: &Lanes, lanes: u64) {
        let (target, width) = (&mut self.registers[register.index], ones(register.bits));
        if lanes == FULL_WARP {
            for lane in 0..WARP {
                target[lane] = ty.extend(values[lane]) & width;
            }
        } else {
            EachLane(lanes).for_each(|lane| target[lane] = ty.extend(values[lane]) & width);
        }
    }

    /// Sends each group of lanes its way; they meet again at `rejoin`.
    fn part(&mut self, ways: &[(usize, u64)], rejoin: usize) {
        let Some(path) = self.paths.last_mut() else { return };
        path.next = rejoin;
        // A path that would only end there need not wait, which keeps a loop from growing the stack.
        self.paths.pop_if(|path| path.rejoin == rejoin);
        self.paths.extend(ways.iter().map(|&(next, lanes)| Path { next, lanes, rejoin }));
    }
}

/// Copies an argument or a result between two frames.
fn transfer(from: (&Frame, Slot), to: (&mut Frame, Slot), lanes: u64, local: &mut Memory) -> Result<()> {
    for lane in EachLane(lanes) {
        let value = match (from.1, to.1) {
            (Slot::Frame { offset, size }, Slot::Frame { offset: target, size: wanted }) => {
                if size != wanted {
                    refuse!("a call passes {size} bytes where {wanted} are declared");
                }
                let source = local.locate(from.0.base + offset, size as usize, lane, false)?;
                let target = local.locate(to.0.base + target, size as usize, lane, true)?;
                local.bytes.copy_within(source, target.start);
                continue;
            }
            (Slot::Frame { offset, size }, _) => {
                read_le(&local.bytes[local.locate(from.0.base + offset, size.min(8) as usize, lane, false)?])
            }
            (Slot::Register(register), _) => from.0.registers[register.index][lane],
            (Slot::Constant(value), _) => value,
        };
        match to.1 {
            Slot::Register(register) => to.0.registers[register.index][lane] = value & ones(register.bits),
            Slot::Frame { offset, size } => {
                let range = local.locate(to.0.base + offset, size.min(8) as usize, lane, true)?;
                write_le(&mut local.bytes[range], value);
            }
            Slot::Constant(_) => refuse!("a call's result cannot go to a constant"),
        }
    }
    Ok(())
}

/// The lanes that share each value.
fn group_by_value(values: &Lanes, mut lanes: u64) -> Vec<(u64, u64)> {
    let mut groups = Vec::new();
    while let Some(first) = EachLane(lanes).next() {
        let same = EachLane(lanes).filter(|&lane| values[lane] == values[first]);
        let group = same.fold(0, |all, lane| all | 1 << lane);
        groups.push((values[first], group));
        lanes &= !group;
    }
    groups
}

struct Waiting {
    barrier: usize,
    kind: BarrierKind,
    result: Option<Destination>,
    lanes: u64,
}

struct Warp {
    index: u32,
    /// The lanes that have not exited; none once the warp has ended.
    alive: u64,
    frame: Frame,
    callers: Vec<Frame>,
    local: Memory,
    waiting: Option<Waiting>,
}

#[derive(Clone, Copy, Default)]
struct Barrier {
    arrived: usize,
    /// The count of warps, or 0 for all that have not ended.
    expected: usize,
    voters: u32,
    votes: u32,
}

struct Machine<'a> {
    launch: &'a Launch,
    module: Module<'a>,
    decoded: Vec<Option<Rc<Function>>>,
    spaces: Spaces,
    block: [u32; 3],
    barriers: [Barrier; BARRIERS],
    instructions: u64,
}

/// Room for one instruction's values.
struct Scratch {
    inputs: Operands,
    outputs: Operands,
    addresses: Lanes,
}

pub fn simulate(text: &str, launch: &mut Launch) -> Result<Report> {
    let tokens = tokenize(text)?;
    let mut spaces = Spaces::new();
    let module = Module::parse(Cursor::new(&tokens), &mut spaces, launch.shared)?;
    let signature = module.kernel(launch)?;
    let passed = spaces.global.map_buffers(launch)?;
    let mut addresses = Vec::new();
    for (parameter, argument) in signature.parameters.iter().zip(&passed) {
        let start = spaces.parameter.bytes.len();
        addresses.push(allocate(&mut spaces, Space::Parameter, parameter)?);
        spaces.parameter.bytes[start..].copy_from_slice(&argument.bytes);
    }
    let kernel = Rc::new(Body::decode(&module, signature, &addresses, &mut spaces)?);

    let decoded = vec![None; module.functions.len()];
    let barriers = Default::default();
    let mut machine = Machine { launch, module, decoded, spaces, block: [0; 3], barriers, instructions: 0 };
    launch.blocks().try_for_each(|block| machine.run_block(&kernel, block))?;
    let Machine { spaces, instructions, .. } = machine;
    spaces.global.return_buffers(&passed, launch)?;
    Ok(Report { instructions })
}

impl Machine<'_> {
    fn run_block(&mut self, kernel: &Rc<Function>, block: [u32; 3]) -> Result<()> {
        (self.block, self.barriers) = (block, Default::default());
        self.spaces.shared.bytes.fill(JUNK);
        let threads = self.launch.block_threads();
        let mut warps = Vec::new();
        for index in 0..threads.div_ceil(WARP as u32) {
            let alive = ones(threads - index * WARP as u32) & FULL_WARP;
            let mut local = Memory::new("local", WARP);
            let frame = Frame::enter(kernel.clone(), alive, Vec::new(), &mut local)?;
            warps.push(Warp { index, alive, frame, callers: Vec::new(), local, waiting: None });
        }
        while let Some(warp) = warps.iter_mut().find(|warp| warp.alive != 0 && warp.waiting.is_none()) {
            self.run_warp(warp)?;
            self.release_barriers(&mut warps);
        }
        if let Some(waiting) = warps.iter().find_map(|warp| warp.waiting.as_ref()) {
            refuse!("block {block:?}: barrier {} can never be passed", waiting.barrier);
        }
        Ok(())
    }

    fn release_barriers(&mut self, warps: &mut [Warp]) {
        let running = warps.iter().filter(|warp| warp.alive != 0).count();
        for (number, barrier) in self.barriers.iter_mut().enumerate() {
            if barrier.arrived < if barrier.expected == 0 { running.max(1) } else { barrier.expected } {
                continue;
            }
            let Barrier { voters, votes, .. } = std::mem::take(barrier);
            for warp in warps.iter_mut() {
                let released = warp.waiting.take_if(|waiting| waiting.barrier == number);
                if let Some(Waiting { kind, result: Some(result), lanes, .. }) = released {
                    let value = match kind {
                        BarrierKind::All => (votes == voters).into(),
                        BarrierKind::Any => (votes != 0).into(),
                        _ => votes.into(),
                    };
                    warp.frame.write(result, &[value; WARP], lanes);
                }
            }
        }
    }

    /// Runs the warp until it ends or arrives at a barrier.
    fn run_warp(&mut self, warp: &mut Warp) -> Result<()> {
        let mut scratch = Scratch { inputs: [[0; WARP]; 4], outputs: [[0; WARP]; 4], addresses: [0; WARP] };
        while warp.alive != 0 {
            let function = warp.frame.function.clone();
            let Some(path) = warp.frame.paths.last_mut() else {
                Self::leave(warp).map_err(|error| error.at(format!("returning from `{}`", function.name)))?;
                continue;
            };
            let (at, lanes) = (path.next, path.lanes & warp.alive);
            let Some(instruction) = function.code.get(at).filter(|_| lanes != 0 && at != path.rejoin) else {
                warp.frame.paths.pop();
                continue;
            };
            path.next += 1;
            self.step(warp, instruction, at, lanes, &mut scratch).map_err(|error| {
                let Instruction { line, .. } = instruction;
                error.at(format!(
                    "line {line} in `{}`, block {:?}, warp {}",
                    function.name, self.block, warp.index
                ))
            })?;
            if matches!(instruction.operation, Operation::Barrier(_)) {
                break;
            }
        }
        Ok(())
    }

    #[inline]
    fn read(&self, warp: &Warp, Source { value, ty }: Source, out: &mut Lanes) {
        match value {
            Value::Register(index) => {
                let register = &warp.frame.registers[index];
                for lane in 0..WARP {
                    out[lane] = ty.extend(register[lane]);
                }
            }
            Value::Inverted(index) => *out = warp.frame.registers[index].map(|x| !x & 1),
            Value::Constant(value) => out.fill(ty.extend(value)),
            Value::Frame(offset) => out.fill(ty.extend(warp.frame.base.wrapping_add(offset))),
            Value::Special(special) => {
                *out = std::array::from_fn(|lane| ty.extend(self.special(warp, special, lane)))
            }
        }
    }

    fn special(&self, warp: &Warp, special: Special, lane: usize) -> u64 {
        match special {
            Special::Thread(axis) => {
                self.launch.thread_position(warp.index * WARP as u32 + lane as u32)[axis].into()
            }
            Special::BlockSize(axis) => self.launch.block[axis].into(),
            Special::Block(axis) => self.block[axis].into(),
            Special::GridSize(axis) => self.launch.grid[axis].into(),
            Special::Lane(of_lane) => of_lane(lane as u64) & FULL_WARP,
            Special::Warp => warp.index.into(),
            Special::Clock => self.instructions,
            Special::DynamicShared => self.launch.shared.into(),
        }
    }

    /// Hands each lane's bytes to `visit`.
    #[inline]
    fn each_access(
        &mut self,
        warp: &mut Warp,
        (address, size, access): (&Address, usize, Access),
        (lanes, bases): (u64, &mut Lanes),
        mut visit: impl FnMut(usize, &mut [u8]),
    ) -> Result<()> {
        self.read(warp, Source { value: address.base, ty: Type::U64 }, bases);
        for lane in EachLane(lanes) {
            let place = (address.space, bases[lane].wrapping_add(address.offset));
            match self.spaces.access((&mut warp.local, lane), place, size, access) {
                Ok(bytes) => visit(lane, bytes),
                Err(error) => return Err(error.at(format!("lane {lane}"))),
            }
        }
        Ok(())
    }

    fn access(
        &mut self,
        warp: &mut Warp,
        Instruction { operation, sources, destinations, .. }: &Instruction,
        lanes: (u64, &mut Lanes),
        inputs: &Operands,
        outputs: &mut Operands,
    ) -> Result<()> {
        match operation {
            Operation::Load(address, access) => {
                let size = destinations[0].ty.bytes();
                self.each_access(warp, (address, size * destinations.len(), *access), lanes, |lane, bytes| {
                    bytes
                        .chunks(size)
                        .zip(outputs.iter_mut())
                        .for_each(|(part, out)| out[lane] = read_le(part));
                })
            }
            Operation::Store(address) => {
                let size = sources[0].ty.bytes();
                self.each_access(
                    warp,
                    (address, size * sources.len(), Access::Store),
                    lanes,
                    |lane, bytes| {
                        bytes
                            .chunks_mut(size)
                            .zip(inputs)
                            .for_each(|(part, input)| write_le(part, input[lane]));
                    },
                )
            }
            Operation::Atomic(address, ty, update) => {
                self.each_access(warp, (address, ty.bytes(), Access::Atomic), lanes, |lane, bytes| {
                    outputs[0][lane] = ty.extend(read_le(bytes));
                    write_le(bytes, update(outputs[0][lane], inputs[0][lane], inputs[1][lane]));
                })
            }
            _ => unreachable!("an access"),
        }
    }

    fn step(
        &mut self,
        warp: &mut Warp,
        instruction: &Instruction,
        at: usize,
        all: u64,
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.instructions += 1;
        if self.instructions > self.launch.limit {
            refuse!("more than the limit of {} instructions", self.launch.limit);
        }
        let Instruction { operation, guard, sources, destinations, .. } = instruction;
        let Scratch { inputs, outputs, addresses } = scratch;
        let mut lanes = all;
        if let Some(guard) = *guard {
            self.read(warp, guard, addresses);
            lanes &= addresses.iter().rev().fold(0, |mask, holds| mask << 1 | holds);
        }
        let Some(first) = EachLane(lanes).next() else { return Ok(()) };
        for (source, input) in sources.iter().zip(inputs.iter_mut()) {
            self.read(warp, *source, input);
        }
        match operation {
            Operation::Compute(compute) => compute(inputs, outputs, lanes),
            Operation::Load(..) | Operation::Store(_) | Operation::Atomic(..) => {
                self.access(warp, instruction, (lanes, addresses), inputs, outputs)?
            }
            Operation::Branch { targets, uniform } => {
                let indices = (!sources.is_empty()).then_some(&inputs[0]);
                Self::branch(&mut warp.frame, at, (targets, indices), (all, lanes), *uniform)?;
            }
            Operation::Call(call) => {
                self.read(warp, Source { value: call.callee, ty: Type::U64 }, addresses);
                match group_by_value(addresses, lanes)[..] {
                    [(callee, _)] => self.call(warp, call, callee, lanes)?,
                    // Each group of lanes issues the call again, alone.
                    ref groups => {
                        let ways: Vec<_> = groups.iter().map(|&(_, group)| (at, group)).collect();
                        warp.frame.part(&ways, at + 1);
                    }
                }
                return Ok(());
            }
            Operation::Barrier(kind) => {
                let (number, threads) = (inputs[0][first] as usize, inputs[1][first] as usize);
                let Some(barrier) = self.barriers.get_mut(number) else {
                    refuse!("there is no barrier {number}")
                };
                barrier.arrived += 1;
                barrier.expected = threads.div_ceil(WARP);
                barrier.voters += lanes.count_ones();
                barrier.votes += EachLane(lanes).filter(|&lane| inputs[2][lane] != 0).count() as u32;
                let waiting =
                    Waiting { barrier: number, kind: *kind, result: destinations.first().copied(), lanes };
                warp.waiting = (*kind != BarrierKind::Arrive).then_some(waiting);
                return Ok(());
            }
            Operation::Allocate { align } => {
                let base = place_after(warp.local.end().max(warp.frame.base), *align);
                warp.local.map(base, EachLane(lanes).map(|lane| inputs[0][lane]).max().unwrap_or(0), true)?;
                outputs[0].fill(base);
            }
            Operation::SaveStack => outputs[0].fill(warp.local.end().max(warp.frame.base)),
            // Lanes share the layout of the stack, so it shrinks only when no other lane can need it.
            Operation::RestoreStack if lanes == warp.frame.callers & warp.alive => {
                warp.local.unmap_from(EachLane(lanes).map(|lane| inputs[0][lane]).max().unwrap_or(u64::MAX));
            }
            Operation::Exit => warp.alive &= !lanes,
            Operation::Trap => refuse!("the kernel trapped"),
            Operation::RestoreStack | Operation::Nothing => {}
        }
        for (destination, values) in destinations.iter().zip(outputs.iter()) {
            warp.frame.write(*destination, values, lanes);
        }
        Ok(())
    }

    fn branch(
        frame: &mut Frame,
        at: usize,
        (targets, indices): (&[usize], Option<&Lanes>),
        (all, taken): (u64, u64),
        uniform: bool,
    ) -> Result<()> {
        let mut ways: Vec<(usize, u64)> = Vec::new();
        let mut go = |next: usize, lanes: u64| match ways.iter_mut().find(|way| way.0 == next) {
            Some(way) => way.1 |= lanes,
            None => ways.push((next, lanes)),
        };
        for (index, lanes) in
            indices.map_or_else(|| vec![(0, taken)], |indices| group_by_value(indices, taken))
        {
            let Some(&next) = targets.get(index as usize) else {
                refuse!("`brx.idx` index {index} is past its table of {}", targets.len())
            };
            go(next, lanes);
        }
        if taken != all {
            go(at + 1, all & !taken);
        }
        match (&ways[..], frame.paths.last_mut()) {
            (&[(next, _)], Some(path)) => path.next = next,
            _ if uniform => refuse!("the lanes of a `.uni` branch go different ways"),
            _ => frame.part(&ways, frame.function.rejoin[at]),
        }
        Ok(())
    }

    fn call(&mut self, warp: &mut Warp, call: &Call, address: u64, lanes: u64) -> Result<()> {
        let index = (address.wrapping_sub(FUNCTION_BASE) / 16) as usize;
        let callable = self
            .module
            .functions
            .get(index)
            .filter(|each| !each.is_kernel && function_address(index) == address);
        let Some(signature) = callable else {
            refuse!("call to {address:#x}, which is not a device function")
        };
        let function = match &mut self.decoded[index] {
            Some(function) => function.clone(),
            empty => {
                empty.insert(Rc::new(Body::decode(&self.module, signature, &[], &mut self.spaces)?)).clone()
            }
        };
        if (call.arguments.len(), call.results.len()) != (function.parameters.len(), function.results.len()) {
            refuse!("the call does not match the parameters of `{}`", function.name);
        }
        if warp.callers.len() == MAX_CALL_DEPTH {
            refuse!("calls nest more than {MAX_CALL_DEPTH} deep");
        }
        let mut callee = Frame::enter(function.clone(), lanes, call.results.clone(), &mut warp.local)?;
        for (&argument, &parameter) in call.arguments.iter().zip(&function.parameters) {
            transfer((&warp.frame, argument), (&mut callee, parameter), lanes, &mut warp.local)?;
        }
        warp.callers.push(std::mem::replace(&mut warp.frame, callee));
        Ok(())
    }

    fn leave(warp: &mut Warp) -> Result<()> {
        let Some(caller) = warp.callers.pop() else {
            warp.alive = 0;
            return Ok(());
        };
        let callee = std::mem::replace(&mut warp.frame, caller);
        for (&result, &target) in callee.function.results.iter().zip(&callee.results) {
            transfer(
                (&callee, result),
                (&mut warp.frame, target),
                callee.callers & warp.alive,
                &mut warp.local,
            )?;
        }
        warp.local.unmap_from(callee.base + 1);
        Ok(())
    }
}
