//! Runs an ALU instruction: fetches and modifies its sources, computes, and shapes and writes its result.
//!
//! Each step is a pass over the lanes that most instructions skip.

use super::instruction::{Alu, EXEC, LaneShuffle, M0, Part, Source, V0, Value};
use super::table::{Flags, Lane, Lanes, Type, WAVE};
use super::wave::Wave;
use crate::bits::{EachLane, ones, sign_extend};
use crate::error::{Result, refuse};
use crate::float::{Format, Rounding};

/// Room for one instruction's values.
pub struct Workspace {
    inputs: [Lanes; 3],
    low: Lanes,
    high: Lanes,
}

#[inline(always)]
fn update(values: &mut [u64], change: impl Fn(u64) -> u64) {
    for value in values {
        *value = change(*value);
    }
}

impl Part {
    #[inline(always)]
    fn extend(self, value: u64) -> u64 {
        if self.sign_extends { sign_extend(value, self.bits) as u64 } else { value & ones(self.bits) }
    }
}

impl LaneShuffle {
    fn source_of(self, lane: usize) -> Option<usize> {
        let (row, column, distance) = (lane & !15, lane & 15, self.control as usize & 15);
        match self.control {
            0..0x100 => Some(lane & !3 | self.control as usize >> (2 * (lane & 3)) & 3),
            0x100..0x110 => (column + distance < 16).then_some(lane + distance),
            0x110..0x120 => column.checked_sub(distance).map(|column| row + column),
            0x120..0x130 => Some(row + (column + 16 - distance) % 16),
            0x130 => (lane + 1 < WAVE).then_some(lane + 1),
            0x134 => Some((lane + 1) % WAVE),
            0x138 => lane.checked_sub(1),
            0x13c => Some((lane + WAVE - 1) % WAVE),
            0x140 => Some(lane ^ 15),
            0x141 => Some(lane ^ 7),
            0x142 => row.checked_sub(1),
            0x143 => (lane >= 32).then_some(31),
            0x150..0x160 => Some(row + distance),
            0x160..0x170 => Some(lane ^ distance),
            _ => Some(lane & !7 | self.control as usize >> (3 * (lane & 7)) & 7),
        }
    }

    /// Moves the values, and returns the lanes that still take part.
    fn apply(self, values: &mut Lanes, exec: u64) -> u64 {
        let (before, mut lanes) = (*values, 0);
        for lane in EachLane(exec) {
            let source = self.source_of(lane).filter(|&source| self.reads_idle || exec >> source & 1 == 1);
            values[lane] = source.map_or(0, |source| before[source]);
            let enabled = self.row_mask >> (lane / 16) & self.bank_mask >> (lane / 4 % 4) & 1 == 1;
            lanes |= u64::from(enabled && (source.is_some() || self.zero_fills)) << lane;
        }
        lanes
    }
}

/// The instruction with `m0` added to its register numbers, if it or the wave's indexing mode asks for that.
pub fn relocated(wave: &Wave, alu: &Alu) -> Result<Option<Alu>> {
    let m0 = wave.scalar(M0, 1);
    let (distance, operands) = match () {
        _ if wave.is_indexing && alu.is_vector => (m0 & 255, m0 >> 12),
        _ if alu.has(Flags::RELATIVE_SOURCE | Flags::RELATIVE_RESULT) => {
            (m0, u64::from(alu.has(Flags::RELATIVE_SOURCE)) | u64::from(alu.has(Flags::RELATIVE_RESULT)) << 3)
        }
        _ => return Ok(None),
    };
    let shift = |register: &mut u16| {
        // The sum wraps, so that a negative index reaches below its base.
        let moved = u32::from(*register).wrapping_add(distance as u32);
        if !if alu.is_vector { 256..512 } else { 0..104 }.contains(&moved) {
            refuse!("the index {} leads outside the registers", distance as i32);
        }
        *register = moved as u16;
        Ok(())
    };
    let mut moved = alu.clone();
    for (place, source) in
        moved.sources.iter_mut().enumerate().chain(moved.high_sources.iter_mut().enumerate())
    {
        match &mut source.value {
            Value::Register(register) if operands >> place & 1 == 1 && (*register >= V0) == alu.is_vector => {
                shift(register)?
            }
            _ => {}
        }
    }
    moved.result.as_mut().filter(|_| operands & 8 != 0).map(shift).transpose()?;
    Ok(Some(moved))
}

fn fetch(wave: &Wave, alu: &Alu, source: &Source, out: &mut Lanes) {
    let &Source { value, ty, part, absolute, negated } = source;
    let varies = matches!(value, Value::Register(V0..));
    match value {
        Value::Register(first @ V0..) => {
            let low = wave.vector(first);
            for lane in 0..WAVE {
                out[lane] = low[lane].into();
            }
            if ty.bits() == 64 {
                out.iter_mut()
                    .zip(wave.vector(first + 1))
                    .for_each(|(out, &high)| *out |= u64::from(high) << 32);
            }
        }
        _ => out[0] = wave.value(value, ty.registers(), 0),
    }
    let values = &mut out[..if varies { WAVE } else { 1 }];
    if part != Part::WHOLE {
        update(values, |x| part.extend(x >> part.shift));
    }
    if absolute || negated {
        let sign = 1 << (ty.bits() - 1);
        update(values, |x| x & !(sign * u64::from(absolute)) ^ (sign * u64::from(negated)));
    }
    if part != Part::WHOLE || matches!(ty, Type::I32 | Type::I16 | Type::U16 | Type::F16) {
        update(values, |x| ty.extend(x));
    }
    match ty.format() {
        Some(Format::Half) if alu.has(Flags::MIXED) => {
            update(values, |x| Format::Single.encode(Format::Half.value(x), Rounding::Nearest));
        }
        Some(format)
            if alu.has(Flags::FLUSHES)
                || wave.mode.flushes_inputs(format) && !alu.has(Flags::KEEPS_INPUTS) =>
        {
            update(values, |x| format.flush(x));
        }
        _ => {}
    }
    if !varies && alu.is_vector {
        *out = [out[0]; WAVE];
    }
}

/// Applies `omod`, the denormal mode and `clamp`.
fn shape(wave: &Wave, alu: &Alu, values: &mut Lanes) {
    let Some(format) = alu.ty.format() else {
        if alu.clamps && alu.ty.bits() < 64 {
            update(values, |x| alu.ty.saturate(x as i64));
        }
        return;
    };
    let mode = wave.mode;
    // Hardware ignores `omod` in IEEE mode, and where results may be denormal.
    if alu.scale != 0 && !mode.is_ieee() && mode.flushes_results(format) {
        update(values, |x| format.ldexp(x, alu.scale, mode.rounding(format)));
    }
    if mode.flushes_results(format)
        || alu.has(Flags::FLUSHES) && !(alu.has(Flags::MIXED) && format == Format::Half)
    {
        update(values, |x| format.flush(x));
    }
    if alu.clamps {
        update(values, |x| if format.is_nan(x) && !mode.clamps_nan() { x } else { format.saturate(x) });
    }
}

/// Returns the lanes that took part, and their flags.
fn compute(
    wave: &Wave,
    alu: &Alu,
    sources: &[Source],
    inputs: &mut [Lanes; 3],
    out: &mut Lanes,
) -> (u64, u64) {
    let swaps = usize::from(alu.has(Flags::REVERSED));
    for (place, source) in sources.iter().enumerate() {
        fetch(wave, alu, source, &mut inputs[if place < 2 { place ^ swaps } else { place }]);
    }
    let (lanes, carries) = match alu.is_vector {
        true => (wave.exec(), alu.mask_in.map_or(0, |mask| wave.value(mask, alu.mask_registers, 0))),
        false => (1, (wave.scc && alu.has(Flags::CARRY_IN)).into()),
    };
    let lanes = alu.shuffle.map_or(lanes, |shuffle| shuffle.apply(&mut inputs[swaps], lanes));
    let ty = if alu.has(Flags::MIXED) { Type::F32 } else { sources[swaps].ty };
    let f = ty.format().unwrap_or(Format::Single);
    let (r, ieee) = (wave.mode.rounding(alu.ty.format().unwrap_or(f)), wave.mode.is_ieee());
    let lane = Lane { index: 0, flag: false, ty, f, to: alu.ty, r, ieee, condition: alu.entry.condition };
    let flags = (alu.entry.compute)(lane, inputs, out, lanes, carries);
    shape(wave, alu, out);
    (lanes, flags)
}

#[inline(always)]
fn write(register: &mut [u32; WAVE], lanes: u64, value: impl Fn(usize, u32) -> u64) {
    if lanes & lanes.wrapping_add(1) == 0 {
        for (lane, old) in register[..lanes.count_ones() as usize].iter_mut().enumerate() {
            *old = value(lane, *old) as u32;
        }
    } else {
        EachLane(lanes).for_each(|lane| register[lane] = value(lane, register[lane]) as u32);
    }
}

impl Workspace {
    pub fn new() -> Self {
        Self { inputs: [[0; WAVE]; 3], low: [0; WAVE], high: [0; WAVE] }
    }

    /// Runs one instruction, or both halves of a `v_dual`.
    pub fn execute(&mut self, wave: &mut Wave, alus: &[Alu]) {
        let (Self { inputs, low, high }, alu) = (self, &alus[0]);
        let (lanes, flags) = compute(wave, alu, &alu.sources, inputs, low);
        if !alu.is_vector {
            return finish_scalar(wave, alu, low[0] & ones(alu.ty.bits()), flags != 0);
        }
        if !alu.high_sources.is_empty() {
            compute(wave, alu, &alu.high_sources, inputs, high);
        }
        if let [_, second @ Alu { result: Some(register), .. }] = alus {
            compute(wave, second, &second.sources, inputs, high);
            write(wave.vector_mut(*register), lanes, |lane, _| high[lane]);
        }
        if let Some(first) = alu.result {
            let (part, width) = (alu.part, ones(alu.ty.bits()));
            if alu.has(Flags::PAIRED) {
                write(wave.vector_mut(first + 1), lanes, |lane, _| high[lane]);
            }
            let register = wave.vector_mut(first);
            if alu.has(Flags::PACKED) {
                write(register, lanes, |lane, _| low[lane] & width | high[lane] << 16);
            } else if part == Part::WHOLE {
                write(register, lanes, |lane, _| low[lane] & width);
            } else {
                let kept = if alu.keeps_rest { !(ones(part.bits) << part.shift) } else { 0 };
                write(register, lanes, |lane, old| {
                    u64::from(old) & kept | part.extend(low[lane]) << part.shift
                });
            }
            if alu.ty.bits() == 64 {
                write(wave.vector_mut(first + 1), lanes, |lane, _| low[lane] >> 32);
            }
        }
        for mask in alu.mask_out.into_iter().chain(alu.has(Flags::CMPX).then_some(EXEC)) {
            wave.set_scalar(mask, alu.mask_registers, flags);
        }
    }
}

fn finish_scalar(wave: &mut Wave, alu: &Alu, value: u64, flag: bool) {
    let sets_exec = alu.has(Flags::SAVE_EXEC | Flags::WRITE_EXEC);
    if let Some(first) = alu.result {
        wave.set_scalar(
            first,
            alu.ty.registers(),
            if alu.has(Flags::SAVE_EXEC) { wave.exec() } else { value },
        );
    }
    if sets_exec {
        wave.set_scalar(EXEC, alu.ty.registers(), value);
    }
    if sets_exec || alu.has(Flags::NONZERO) {
        wave.scc = value != 0;
    } else if alu.has(Flags::CARRY_OUT) || alu.ty == Type::Flag {
        wave.scc = flag;
    }
}
