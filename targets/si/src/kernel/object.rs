//! Code as bytes and relocations, and the ELF header's description of the processor.

use cranelift_entity::EntityRef;
use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::{Opcode, Operand};
use xllc_ir::{Diagnostic, Result};
use xllc_mc::{ElfTarget, Stream};

use crate::encode::encode;
use crate::inline_asm::Assembled;
use crate::instructions::{Format, row_of};
use crate::passes::relax::block_offsets;
use crate::subtarget::{Runtime, Subtarget};

const R_ABS32: u32 = 6;
const R_ABS64: u32 = 3;
const R_REL32: u32 = 4;
pub const R_REL64: u32 = 5;
/// By a symbol operand's `relocation`.
pub const RELOCATION_TYPES: [u32; 7] = [R_ABS32, 1, 2, 10, 11, 8, 9];

pub fn elf_target(chip: &Subtarget, code_object: Option<u8>) -> ElfTarget {
    let is_hsa = chip.runtime == Runtime::Hsa;
    let store_addend = |kind: u32, field: &mut [u8], addend: i64| {
        let size = if matches!(kind, R_ABS64 | R_REL64) { 8 } else { 4 };
        field[..size].copy_from_slice(&addend.to_le_bytes()[..size]);
    };
    ElfTarget {
        machine: 224,
        is_64: true,
        flags: chip.model.elf_number | chip.id.elf_flags(is_hsa),
        os_abi: match chip.runtime {
            Runtime::Bare => 0,
            Runtime::Mesa => 66,
            Runtime::Hsa => 64,
        },
        abi_version: code_object.map_or(0, |version| version - 2),
        absolute: [None, None, Some(R_ABS32), Some(R_ABS64)],
        relative: [None, None, Some(R_REL32), Some(R_REL64)],
        store_addend: (!is_hsa).then_some(store_addend),
        nop: &[0, 0, 0x80, 0xbf],
        ..ElfTarget::default()
    }
}

pub fn encode_function(
    out: &mut Stream,
    chip: &Subtarget,
    names: FunctionEmitter,
    inline: Assembled,
) -> Result<()> {
    let mut sizes = inline.0.iter().map(|each| each.1 as u32);
    let offsets = block_offsets(names.machine, |inst| match row_of(inst) {
        Some(row) => encode(chip, inst, row).size(),
        None => inst.is(Opcode::INLINE_ASM).then(|| sizes.next()).flatten().unwrap_or(0),
    });
    let (mut inline, lines, mut here) = (inline.0.into_iter(), names.lines(), 0);
    for inst in names.machine.instructions() {
        lines.step(inst).inspect(|&location| out.location(location));
        let Some(row) = row_of(inst) else {
            if let Some((code, size)) = inst.is(Opcode::INLINE_ASM).then(|| inline.next()).flatten() {
                out.append(code);
                here += size as i64;
            }
            continue;
        };
        let mut words = encode(chip, inst, row);
        match words.reference {
            Some(Operand::Block(target)) if row.format == Format::Sopp => {
                let distance = i16::try_from((offsets[target.index()] - here - 4) / 4)
                    .map_err(|_| Diagnostic::new("inline assembly is too long for the branch over it"))?;
                words.bits |= u128::from(distance as u16);
            }
            Some(Operand::Block(target)) => {
                words.bits |= u128::from((offsets[target.index()] - here) as u32) << 32
            }
            Some(Operand::Symbol { symbol, offset, relocation }) => out.relocation(
                4,
                RELOCATION_TYPES[usize::from(relocation)],
                names.symbol_name(symbol),
                offset.into(),
            ),
            _ => {}
        }
        out.bytes(&words.bits.to_le_bytes()[..words.size() as usize]);
        here += i64::from(words.size());
    }
    Ok(())
}
