//! Runs a memory instruction: finds each lane's place, checks it, and moves the data.

use super::Chip;
use super::instruction::{Access, Addressing, M0, PRIVATE_APERTURE, SHARED_APERTURE, Tuple, Value};
use super::table::{Transfer, WAVE};
use super::wave::Wave;
use crate::bits::{EachLane, ones, sign_extend};
use crate::error::{Result, refuse};
use crate::memory::{Memory, check_alignment, read_le, write_le};

const ADDRESS_MASK: u64 = ones(48);

#[derive(Clone, Copy)]
enum Place {
    Global(u64),
    Lds(u32),
    /// Lanes interleave by words, so the wave's base and the lane's own address stay apart.
    Private {
        base: u64,
        address: u32,
    },
    /// A buffer's records end after so many bytes of the access. Past them, loads give zero and stores are dropped.
    Clipped {
        address: u64,
        bytes: usize,
    },
}

/// The memory that waves share.
pub struct Memories {
    pub chip: Chip,
    pub global: Memory,
    pub lds: Memory,
}

fn register(wave: &Wave, first: u16, count: u16, lane: usize) -> u64 {
    wave.value(Value::Register(first), count, lane)
}

/// A buffer descriptor's base and stride, and the bytes that its records cover.
fn descriptor_fields(wave: &Wave, descriptor: u16) -> (u64, u64, u64) {
    let (low, records) = (wave.scalar(descriptor, 2), wave.scalar(descriptor + 2, 1));
    let stride = low >> 48 & ones(14);
    (low & ADDRESS_MASK, stride, records * stride.max(1))
}

/// `second` picks the second element of an instruction with two.
fn place(wave: &Wave, access: &Access, lane: usize, second: bool) -> Place {
    let word = |first: Option<u16>| first.map_or(0, |first| register(wave, first, 1, lane));
    let plus_offset = |address: u64| address.wrapping_add(access.offset);
    let flat_private = |address: u64| Place::Private { base: wave.flat_scratch(), address: address as u32 };
    match access.addressing {
        Addressing::Scalar { base, offset } => {
            let offset = plus_offset(wave.value(offset, 1, 0));
            match base.count {
                2 => Place::Global(wave.scalar(base.first, 2).wrapping_add(offset)),
                _ => match descriptor_fields(wave, base.first) {
                    (base, _, bytes) if offset < bytes => Place::Global(base + offset),
                    _ => Place::Clipped { address: 0, bytes: 0 },
                },
            }
        }
        Addressing::Lds { address, second_offset } => {
            Place::Lds((word(Some(address)) + if second { second_offset } else { access.offset }) as u32)
        }
        Addressing::Buffer { descriptor, scalar_offset, index, offset, address } => {
            let (base, stride, bytes) = descriptor_fields(wave, descriptor);
            let base = base + wave.value(scalar_offset, 1, 0);
            let within = plus_offset(word(offset)) & ones(32);
            match address {
                Some(first) => {
                    Place::Global((base + within).wrapping_add(register(wave, first, 2, lane)) & ADDRESS_MASK)
                }
                None if wave.scalar(descriptor, 2) >> 63 == 1 => {
                    Place::Private { base, address: within as u32 }
                }
                None => {
                    let (within, size) = (word(index) * stride + within, Access::size(access.transfer));
                    let (address, left) =
                        ((base + within) & ADDRESS_MASK, bytes.saturating_sub(within) as usize);
                    if left >= size {
                        Place::Global(address)
                    } else {
                        Place::Clipped { address, bytes: left & !3 }
                    }
                }
            }
        }
        Addressing::Flat { address } => {
            // The aperture is chosen before the offset is added.
            let address = register(wave, address, 2, lane);
            match address & !ones(32) {
                SHARED_APERTURE => Place::Lds(plus_offset(address) as u32),
                PRIVATE_APERTURE => flat_private(plus_offset(address)),
                _ => Place::Global(plus_offset(address)),
            }
        }
        Addressing::Global { address, base: None } => {
            Place::Global(plus_offset(register(wave, address, 2, lane)))
        }
        Addressing::Global { address, base: Some(base) } => {
            Place::Global(plus_offset(wave.scalar(base, 2).wrapping_add(word(Some(address)))))
        }
        Addressing::Scratch { vector, scalar } => flat_private(plus_offset(word(vector) + word(scalar))),
    }
}

fn copy(memory: &mut Memory, address: u64, data: &mut [u8], write: bool) -> Result<()> {
    let range = memory.locate(address, data.len(), 0, write)?;
    let bytes = &mut memory.bytes[range];
    if write {
        bytes.copy_from_slice(data)
    } else {
        data.copy_from_slice(bytes)
    }
    Ok(())
}

impl Memories {
    fn transfer(
        &mut self,
        wave: &mut Wave,
        lane: usize,
        place: Place,
        data: &mut [u8],
        write: bool,
    ) -> Result<()> {
        match place {
            Place::Global(address) => copy(&mut self.global, address, data, write),
            Place::Lds(address) => copy(&mut self.lds, address.into(), data, write),
            Place::Private { base, address } => {
                let piece = if address.is_multiple_of(4) { 4 } else { 1 };
                data.chunks_mut(piece).zip((0..).step_by(piece)).try_for_each(|(part, distance)| {
                    let own = u64::from(address.wrapping_add(distance));
                    let offset = (own / 4 * WAVE as u64 + lane as u64) * 4 + own % 4;
                    copy(&mut wave.scratch, base.wrapping_add(offset), part, write)
                        .map_err(|error| error.at(format!("private address {own}")))
                })
            }
            Place::Clipped { address, bytes } => {
                let (inside, outside) = data.split_at_mut(bytes);
                outside.fill(0);
                if bytes == 0 { Ok(()) } else { copy(&mut self.global, address, inside, write) }
            }
        }
    }

    fn check(&self, wave: &Wave, access: &Access, place: Place, size: u64) -> Result<()> {
        let is_si = self.chip == Chip::Si;
        let address = match place {
            Place::Global(address) => address,
            Place::Lds(address) if is_si && u64::from(address) + size > wave.scalar(M0, 1) => {
                refuse!("LDS address {address:#x} is beyond `m0`, which is {:#x}", wave.scalar(M0, 1))
            }
            Place::Lds(address) | Place::Private { address, .. } => address.into(),
            Place::Clipped { .. } => 0,
        };
        let align = match (access.transfer, access.addressing) {
            (Transfer::Update(..) | Transfer::UpdateReturning(..), _) => size,
            (_, Addressing::Scalar { .. }) => size.min(4),
            (_, Addressing::Lds { .. }) if is_si => size,
            _ if is_si => size.min(4),
            _ => 1,
        };
        check_alignment(address, align)
    }

    /// Returns whether a flat instruction reached LDS.
    pub fn execute(&mut self, wave: &mut Wave, access: &Access) -> Result<bool> {
        let size = Access::size(access.transfer);
        if let (Addressing::Scalar { .. }, Some(result)) = (access.addressing, access.result) {
            let (place, mut data) = (place(wave, access, 0, false), [0; 64]);
            self.check(wave, access, place, size as u64)?;
            self.transfer(wave, 0, place, &mut data[..size], false)?;
            if let Transfer::LoadSigned(_) = access.transfer {
                let extended = sign_extend(read_le(&data[..size]), 8 * size as u32);
                write_le(&mut data[..4], extended as u64);
            }
            result
                .registers()
                .zip(data.chunks(4))
                .for_each(|(each, word)| wave.set_scalar(each, 1, read_le(word)));
            return Ok(false);
        }
        let mut reached_lds = false;
        for lane in EachLane(wave.exec()) {
            let first = place(wave, access, lane, false);
            reached_lds |= matches!((first, access.addressing), (Place::Lds(_), Addressing::Flat { .. }));
            self.one_lane(wave, access, lane, first, size)
                .map_err(|error| error.at(format!("lane {lane}")))?;
        }
        Ok(reached_lds)
    }

    fn one_lane(
        &mut self,
        wave: &mut Wave,
        access: &Access,
        lane: usize,
        first: Place,
        size: usize,
    ) -> Result<()> {
        let gather = |tuple: Option<Tuple>| {
            let mut bytes = [0; 16];
            for (register, word) in
                tuple.iter().flat_map(|tuple| tuple.registers()).zip(bytes.as_chunks_mut().0)
            {
                *word = wave.vector(register)[lane].to_le_bytes();
            }
            bytes
        };
        let (mut x, mut y, mut loaded) = (gather(access.data[0]), gather(access.data[1]), [0; 16]);
        self.check(wave, access, first, size as u64)?;
        match access.transfer {
            Transfer::Store(_) | Transfer::StoreTwo(..) => {
                self.transfer(wave, lane, first, &mut x[..size], true)?
            }
            Transfer::StoreHigh(_) => self.transfer(wave, lane, first, &mut x[2..2 + size], true)?,
            _ => self.transfer(wave, lane, first, &mut loaded[..size], false)?,
        }
        if access.to_lds {
            let address = (wave.scalar(M0, 1) & ones(16)).wrapping_add(access.offset) + 4 * lane as u64;
            return self.transfer(wave, lane, Place::Lds(address as u32), &mut loaded[..size], true);
        }
        let narrow = read_le(&loaded[..4]);
        let extended = sign_extend(narrow, 8 * size.min(4) as u32) as u64;
        match (access.transfer, access.result) {
            (Transfer::LoadSigned(_), _) => write_le(&mut loaded[..4], extended),
            (Transfer::LoadHalf(_, signed, shift), Some(result)) => {
                let kept = u64::from(wave.vector(result.first)[lane]) & !(0xffff << shift);
                write_le(&mut loaded[..4], kept | (if signed { extended } else { narrow } & 0xffff) << shift);
            }
            (Transfer::LoadTwo(..) | Transfer::StoreTwo(..), result) => {
                let second = place(wave, access, lane, true);
                let data = if result.is_some() { &mut loaded[size..2 * size] } else { &mut y[..size] };
                self.check(wave, access, second, size as u64)?;
                self.transfer(wave, lane, second, data, result.is_none())?;
            }
            (Transfer::Update(atomic, ty) | Transfer::UpdateReturning(atomic, ty), _) => {
                if matches!(first, Place::Private { .. })
                    && !matches!(access.addressing, Addressing::Buffer { .. })
                {
                    refuse!("flat atomic on private memory");
                }
                let new =
                    atomic.update(ty, read_le(&loaded[..size]), read_le(&x[..size]), read_le(&y[..size]));
                self.transfer(wave, lane, first, &mut new.to_le_bytes()[..size], true)?;
            }
            _ => {}
        }
        for (register, word) in
            access.result.iter().flat_map(|tuple| tuple.registers()).zip(loaded.as_chunks().0)
        {
            wave.vector_mut(register)[lane] = u32::from_le_bytes(*word);
        }
        Ok(())
    }
}
