//! Says in DWARF's operations where the bits of a binding are, as the registers and slots stand.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;
use xllc_ir::mask;

use super::allocation::{Name, Place};
use super::bindings::{Binding, Gives};
use super::contents::Contents;
use super::expression::{Operation, Pieces, Stack, Step};
use super::values::{Derivation, Held, Part, ValueId, Values};
use super::{DebugTarget, MachineDebug};
use crate::machine::{MachineFunction, Reg};

pub struct Describer<'a> {
    pub target: &'a DebugTarget,
    pub function: &'a MachineFunction,
    pub debug: &'a MachineDebug,
    pub values: &'a Values,
    pub address_bits: u32,
    pub contents: Contents,
    /// For each name, the place that was last given out for it.
    pub chosen: Vec<PackedOption<Place>>,
}

impl Describer<'_> {
    /// A value keeps its place as long as that holds it, and then takes the one that is likely to last.
    fn place_of(&mut self, name: Name) -> Option<Place> {
        let (places, chosen) = (self.contents.places(name), &mut self.chosen[name.index()]);
        let rank = |place: &Place| {
            let is_register = self.debug.allocation.is_register(*place);
            let is_saved = is_register && self.function.callee_saved.contains(place.index() as u16);
            (chosen.expand() == Some(*place), !is_register, is_saved, *place)
        };
        let best = places.iter().copied().max_by_key(rank)?;
        *chosen = best.into();
        Some(best)
    }

    /// A register, or the address of a spill.
    fn spell(&self, place: Place) -> Option<Operation> {
        let allocation = &self.debug.allocation;
        let Some(index) = place.index().checked_sub(allocation.unit_count as usize) else {
            return (self.target.register_number)(Reg::physical(place.index() as u16, 1))
                .map(Operation::Register);
        };
        let (slot, offset) = allocation.spills[index];
        match (*self.debug.slot_addresses.get(slot.index())?)? {
            Operation::Based(base, start) => Some(Operation::Based(base, start + i64::from(offset))),
            Operation::Frame(start) => Some(Operation::Frame(start + i64::from(offset))),
            _ => None,
        }
    }

    fn unit_bits(&self, reg: Reg) -> u32 {
        self.function.bank_of(reg).map_or(0, |bank| 8 * self.function.isa.banks[bank as usize].unit_bytes)
    }

    /// Pushes a value on DWARF's stack, and gives the number of its bits that are there.
    fn push(&mut self, stack: &mut Stack, id: ValueId) -> Option<u32> {
        let followed = &self.values.all[id];
        if let Some((source, derivation)) = followed.derived {
            let bits = self.push(stack, source)?;
            match derivation {
                Derivation::Offset(offset) => stack.add(offset),
                Derivation::Extension { signed } => stack.extend(bits, signed),
            }
            return Some(followed.bits).filter(|&bits| bits <= self.address_bits);
        }
        let [Part { held, bits }] = followed.parts[..] else { return None };
        let load = Operation::Load(if bits == self.address_bits {
            0
        } else {
            bits.div_ceil(8).next_power_of_two() as u8
        });
        match held {
            _ if bits > self.address_bits || bits != followed.bits => return None,
            // Debuggers disagree on what a vector register is as a number.
            Held::Register(reg) if self.unit_bits(reg) == self.address_bits => {
                let name = self.debug.allocation.names(reg).next()??;
                match self.place_of(name).and_then(|place| self.spell(place))? {
                    Operation::Register(number) if number < 32 => stack.out.push(Operation::Based(number, 0)),
                    Operation::Register(_) => return None,
                    address => stack.out.extend([address, load]),
                }
            }
            Held::Bits(number) => stack.out.push(Operation::Constant((number & mask(bits)) as i64)),
            Held::Address(id, offset) => stack.out.push(Operation::Address(id, offset)),
            Held::SlotAddress(slot) => stack.out.push((*self.debug.slot_addresses.get(slot.index())?)?),
            Held::ArgumentAddress(offset) => stack.out.push(Operation::Frame(offset)),
            Held::Argument(offset) => stack.out.extend([Operation::Frame(offset), load]),
            Held::Register(_) | Held::Ir(_) | Held::Lost => return None,
        }
        Some(bits)
    }

    pub fn describe(&mut self, binding: &Binding, bits: Range<u64>, pieces: &mut Pieces) {
        let followed = &self.values.all[binding.operands[0]];
        let is_stored = |part: &Part| {
            matches!(part.held, Held::Register(_) | Held::Bits(_) | Held::Argument(_) | Held::Lost)
        };
        let is_plain = binding.steps[..] == [Step::Argument(0)] && followed.derived.is_none();
        if let Gives::Bits(mut start) = binding.gives
            && is_plain
            && followed.parts.iter().all(|part| is_stored(part) && part.bits.is_multiple_of(8))
        {
            for &part in &followed.parts {
                self.describe_part(part, start, &bits, pieces);
                start = start.saturating_add(part.bits.into());
            }
            return;
        }
        let address_bits = self.address_bits;
        let fits = bits.end - bits.start <= address_bits.into();
        pieces.add(bits.clone(), |out| {
            let mut stack = Stack { out, address_bits };
            let push =
                |stack: &mut Stack, index: u32| self.push(stack, *binding.operands.get(index as usize)?);
            let width = stack.compute(&binding.steps, push)?;
            match binding.gives {
                Gives::Address(offset) if bits.start.is_multiple_of(8) => {
                    stack.add(offset.wrapping_add((bits.start / 8) as i64))
                }
                // Only a truth value is known to be extended by zeros.
                Gives::Bits(start)
                    if start == bits.start && fits && (width == 1 || bits.end - start <= width.into()) =>
                {
                    stack.extend(if width == 1 { 1 } else { address_bits }, false);
                    stack.out.push(Operation::Plain(gimli::DW_OP_stack_value));
                }
                _ => return None,
            }
            Some(())
        });
    }

    /// Adds those of the `wanted` bits of a variable that a part has, which starts at bit `start` of it.
    fn describe_part(
        &mut self,
        Part { held, bits }: Part,
        start: u64,
        wanted: &Range<u64>,
        pieces: &mut Pieces,
    ) {
        let end = start.saturating_add(bits.into()).min(wanted.end);
        // A register cannot be read from its middle, so only a whole run of `length` bits or its start is given.
        let runs = |length: u32| {
            let starts = (start..end).step_by(length.max(1) as usize).enumerate();
            starts
                .filter(|each| each.1 >= wanted.start)
                .map(move |(index, first)| (index, first..end.min(first.saturating_add(length.into()))))
        };
        match held {
            Held::Bits(number) => runs(self.address_bits).for_each(|(_, run)| {
                let constant = number >> (run.start - start) & mask((run.end - run.start) as u32);
                let location =
                    [Operation::Constant(constant as i64), Operation::Plain(gimli::DW_OP_stack_value)];
                pieces.put(run, &location);
            }),
            Held::Argument(offset) => {
                runs(bits).for_each(|(_, run)| pieces.put(run, &[Operation::Frame(offset)]))
            }
            Held::Register(reg) => {
                let names = self.debug.allocation.names(reg);
                let places: SmallVec<[Option<Place>; 4]> = names.map(|name| self.place_of(name?)).collect();
                if let Some(number) = self.whole_register(&places) {
                    return runs(bits).for_each(|(_, run)| pieces.put(run, &[Operation::Register(number)]));
                }
                for (index, run) in runs(self.unit_bits(reg)) {
                    let location = places.get(index).and_then(|place| self.spell((*place)?));
                    location.into_iter().for_each(|location| pieces.put(run.clone(), &[location]));
                }
            }
            _ => {}
        }
    }

    /// The number of the one register that several units make up.
    fn whole_register(&self, places: &[Option<Place>]) -> Option<u16> {
        let first = (*places.first()?).filter(|_| places.len() > 1)?.index();
        let is_run = places.iter().zip(first..).all(|(place, index)| *place == Some(Place::new(index)));
        let is_register = first + places.len() <= self.debug.allocation.unit_count as usize;
        (is_run && is_register)
            .then(|| (self.target.register_number)(Reg::physical(first as u16, places.len() as u8)))?
    }
}
