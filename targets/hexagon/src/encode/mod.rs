//! Encodes packets: the order of their words, parse bits, extenders, new-value distances and duplexes.

mod duplex;
#[cfg(test)]
mod tests;
mod word;

use smallvec::SmallVec;
use xllc_backend::machine::{Inst, MachineFunction, Opcode, Operand, Reg, Symbol};
use xllc_backend::relax::block_starts;
use xllc_backend::subtarget::Features;
use xllc_ir::Block;
use xllc_mc::{Cfi, ElfTarget, FrameRules};

use crate::instructions::families::LOOP_ENDS;
use crate::instructions::{Hex, Kind, Modifiers, Relocation, is_extended, kind_of};
use crate::packet::{WORDS, new_value_operand, packets};
use crate::processors::elf_version;
use crate::registers::is_vector;

const PARSE_SHIFT: u32 = 14;
const NOT_LAST: u32 = 0b01;
const ENDS_LOOP: u32 = 0b10;
const LAST: u32 = 0b11;
const NOP: u32 = 0x7f00_0000;

pub fn elf_target(features: Features) -> ElfTarget {
    ElfTarget {
        machine: 164,
        flags: elf_version(features),
        absolute: [Some(8), Some(7), Some(6), None],
        relative: [None, None, Some(31), None],
        nop: &[0x00, 0xc0, 0x00, 0x7f],
        frames: FrameRules { return_address: 31, slot_bytes: 4, initial: &[Cfi::DefineCfa(29, 0)] },
        ..ElfTarget::default()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fixup {
    pub word: u32,
    pub kind: u32,
    pub symbol: Symbol,
    pub addend: i64,
}

#[derive(Debug, Default)]
pub struct Encoded {
    pub words: SmallVec<[u32; 4]>,
    pub fixups: SmallVec<[Fixup; 2]>,
}

/// A packet's instructions from slot 3 down, where `None` pads; and a duplex of two more, which comes last.
struct Arrangement<'a> {
    order: SmallVec<[Option<&'a Inst>; 4]>,
    duplex: Option<u32>,
    /// The word whose parse bits end a loop.
    loop_mark: Option<usize>,
}

impl<'a> Arrangement<'a> {
    fn new(packet: &'a [Inst]) -> Self {
        let loop_mark =
            packet.last().and_then(Hex::of).and_then(|hex| LOOP_ENDS.iter().position(|&end| end == hex));
        let mut insts: SmallVec<[Option<&Inst>; 4]> =
            packet[..packet.len() - usize::from(loop_mark.is_some())].iter().map(Some).collect();
        let (words, least) = (word_count(&insts), loop_mark.map_or(0, |mark| mark + 2));
        let found = (words > least).then(|| duplex::find(packet)).flatten();
        if let Some((pair, _)) = found {
            pair.iter().rev().for_each(|&index| _ = insts.remove(index));
        }
        insts.extend((words..least).map(|_| None));

        // Instructions for slots 0 and 1 fill upward, the last store first; the others fill downward.
        let slots = |inst: &Option<&Inst>| match inst {
            Some(inst) if inst.modifiers & Modifiers::NEW_VALUE != 0 => 1,
            _ => inst.and_then(kind_of).map_or(0b1111, Kind::slots),
        };
        let is_store = |inst: &Option<&Inst>| inst.and_then(kind_of) == Some(Kind::Store);
        let mut turn: SmallVec<[usize; 4]> = (0..insts.len()).collect();
        turn.sort_by_key(|&index| {
            let mask = slots(&insts[index]);
            (
                mask.count_ones(),
                !is_store(&insts[index]),
                if mask & 0b1100 == 0 { insts.len() - index } else { index },
            )
        });
        let mut by_slot = [None; WORDS as usize];
        for index in turn {
            let mask = slots(&insts[index]);
            let mut free =
                (0..by_slot.len()).filter(|&slot| mask >> slot & 1 != 0 && by_slot[slot].is_none());
            let slot = if mask & 0b1100 == 0 { free.next() } else { free.next_back() };
            by_slot[slot.expect("a packet that fits its slots")] = Some(insts[index]);
        }
        Self {
            order: by_slot.into_iter().rev().flatten().collect(),
            duplex: found.map(|(_, word)| word),
            loop_mark,
        }
    }
}

fn word_count(insts: &[Option<&Inst>]) -> usize {
    insts.iter().map(|inst| 1 + usize::from(inst.is_some_and(is_extended))).sum()
}

/// Where each block starts, in bytes from the first. `inline` has the size of each piece of inline assembly.
pub fn block_offsets(function: &MachineFunction, mut inline: impl Iterator<Item = u64>) -> Vec<i64> {
    let mut size = |packet: &[Inst]| {
        if Hex::of(&packet[0]).is_none() {
            return packet[0].is(Opcode::INLINE_ASM).then(|| inline.next()).flatten().unwrap_or(0) as i64;
        }
        let arrangement = Arrangement::new(packet);
        4 * (word_count(&arrangement.order) + usize::from(arrangement.duplex.is_some())) as i64
    };
    block_starts(function, |block| packets(&function[block].insts).map(&mut size).sum())
}

/// `distance` gives a block's offset from the packet. `None` if an operand does not fit its field.
pub fn encode_packet(packet: &[Inst], distance: impl Fn(Block) -> i64) -> Option<Encoded> {
    let Arrangement { order, duplex, loop_mark } = Arrangement::new(packet);
    let mut out = Encoded::default();
    for (position, inst) in order.iter().enumerate() {
        let Some(inst) = inst else {
            out.words.push(NOP);
            continue;
        };
        let new_value = match new_value_operand(inst) {
            Some(index) => new_value_field(&order[..position], inst.reg(index))?,
            None => 0,
        };
        let (extender, word) = word::encode(inst, new_value, &distance)?;
        for (index, operand) in inst.operands.iter().enumerate().take(Hex::of(inst)?.syntax().kinds.len()) {
            if let Operand::Symbol { symbol, offset, relocation } = *operand {
                let (kinds, is_relative) = relocation_types(
                    Hex::of(inst)?,
                    index,
                    Relocation::ALL[relocation as usize],
                    extender.is_some(),
                )?;
                // A distance counts from the start of the packet.
                let fixup = |(word, kind): (u32, u32)| Fixup {
                    word,
                    kind,
                    symbol,
                    addend: i64::from(offset) + if is_relative { 4 * i64::from(word) } else { 0 },
                };
                out.fixups.extend((out.words.len() as u32..).zip(kinds).map(fixup));
            }
        }
        out.words.extend(extender.into_iter().chain([word]));
    }
    let plain = out.words.len();
    for (index, word) in out.words.iter_mut().enumerate() {
        let is_last = index + 1 == plain && duplex.is_none();
        *word |= if is_last {
            LAST
        } else if loop_mark == Some(index) {
            ENDS_LOOP
        } else {
            NOT_LAST
        } << PARSE_SHIFT;
    }
    out.words.extend(duplex);
    Some(out)
}

/// Twice the distance back to the maker of a register, and one more for the odd half of a pair of vectors. For a vector,
/// only vector instructions count.
fn new_value_field(earlier: &[Option<&Inst>], reg: Reg) -> Option<u32> {
    let counts =
        |inst: &&Option<&Inst>| !is_vector(reg) || inst.and_then(kind_of).is_some_and(Kind::is_vector);
    (1..).zip(earlier.iter().rev().filter(counts)).find_map(|(distance, inst)| {
        let made = (*inst)?.operands.first()?.as_def()?;
        let is_source = made == reg || is_vector(reg) && made.covers(reg);
        is_source.then(|| 2 * distance + u32::from(reg.start() - made.start()))
    })
}

/// The ELF relocation types for an instruction's words, and whether they are relative to the program counter.
fn relocation_types(
    hex: Hex,
    operand: usize,
    relocation: Relocation,
    is_extended: bool,
) -> Option<(SmallVec<[u32; 2]>, bool)> {
    let bits = match hex.syntax().fields[operand]?.bits {
        // An absolute address takes the place of a 16-bit offset; the others have six bits.
        0 if hex.row().syntax().contains("#U0") => 6,
        0 => 16,
        bits => bits,
    };
    // The types for the extender, and for fields of 16 and 11 bits, come in a row.
    let family = |extender: u32| {
        [16, 11]
            .iter()
            .position(|&each| each == bits)
            .map(|index| vec![extender, extender + 1 + index as u32])
    };
    let is_branch = hex.row().kind.is_branch();
    let kinds = match (relocation, is_extended) {
        (Relocation::Absolute, false) => vec![1],
        (Relocation::Plt, false) => vec![36],
        (Relocation::DynamicPlt, false) => vec![49],
        (Relocation::Absolute, true) if is_branch => vec![16, 18],
        (Relocation::DynamicPlt, true) => vec![96, 95],
        (Relocation::Absolute, true) => vec![17, if bits == 16 { 23 } else { 36 - u32::from(bits) }],
        (Relocation::PcRelative, true) => vec![16, 65],
        (Relocation::Got, true) => family(69)?,
        (Relocation::DynamicGot, true) => family(75)?,
        (Relocation::InitialExec, true) => family(78)?,
        (Relocation::InitialExecGot, true) => family(80)?,
        (Relocation::TpRelative, true) => family(83)?,
        _ => return None,
    };
    Some((kinds.into(), is_branch || relocation == Relocation::PcRelative))
}
