//! Code as bytes and relocations, and the ELF header's description of the processor.

use cranelift_entity::EntityRef;
use xllc_backend::emit::FunctionEmitter;
use xllc_backend::machine::Operand;
use xllc_ir::Body;
use xllc_mc::{ElfTarget, Stream};

use crate::encode::encode;
use crate::instructions::{Format, row_of};
use crate::passes::relax::block_offsets;
use crate::subtarget::{Runtime, Subtarget};

const R_ABS32: u32 = 6;
const R_ABS64: u32 = 3;
const R_REL32: u32 = 4;
pub const R_REL64: u32 = 5;
/// By a symbol operand's `relocation`.
const RELOCATION_TYPES: [u32; 7] = [R_ABS32, 1, 2, 10, 11, 8, 9];

pub fn elf_target(chip: &Subtarget, code_object_version: u64) -> ElfTarget {
    const XNACK_ANY: u32 = 0x100;
    const SRAMECC_ANY: u32 = 0x400;
    let (processor, features) = match chip.version {
        [6, 0, 0] => (0x20, 0),
        [6, ..] => (0x21, 0),
        [9, 0, 0] => (0x2c, XNACK_ANY),
        _ => (0x2f, XNACK_ANY | SRAMECC_ANY),
    };
    let is_hsa = chip.runtime == Runtime::Hsa;
    let store_addend = |kind: u32, field: &mut [u8], addend: i64| {
        let size = if matches!(kind, R_ABS64 | R_REL64) { 8 } else { 4 };
        field[..size].copy_from_slice(&addend.to_le_bytes()[..size]);
    };
    ElfTarget {
        machine: 224,
        is_64: true,
        flags: processor | if is_hsa { features } else { 0 },
        os_abi: match chip.runtime {
            Runtime::Bare => 0,
            Runtime::Mesa => 66,
            Runtime::Hsa => 64,
        },
        abi_version: if is_hsa { code_object_version as u8 - 2 } else { 0 },
        absolute: [None, None, Some(R_ABS32), Some(R_ABS64)],
        relative: [None, None, Some(R_REL32), Some(R_REL64)],
        store_addend: (!is_hsa).then_some(store_addend),
        nop: &[0, 0, 0x80, 0xbf],
        ..ElfTarget::default()
    }
}

pub fn encode_function(out: &mut Stream, chip: &Subtarget, names: FunctionEmitter, body: &Body) {
    let offsets = block_offsets(chip, body, names.machine);
    let mut bytes: Vec<u8> = Vec::new();
    for (inst, row) in names.machine.instructions().filter_map(|inst| Some((inst, row_of(inst)?))) {
        let (mut words, here) = (encode(chip, inst, row), bytes.len() as i64);
        match words.reference {
            Some(Operand::Block(target)) if row.format == Format::Sopp => {
                words.first |= ((offsets[target.index()] - here - 4) / 4) as u32 & 0xffff
            }
            Some(Operand::Block(target)) => words.second = Some((offsets[target.index()] - here) as u32),
            Some(Operand::Symbol { symbol, offset, relocation }) => out.relocation(
                here as u32 + 4,
                RELOCATION_TYPES[usize::from(relocation)],
                &names.symbol_name(symbol),
                offset.into(),
            ),
            _ => {}
        }
        bytes.extend(words.first.to_le_bytes());
        bytes.extend(words.second.into_iter().flat_map(u32::to_le_bytes));
    }
    out.bytes(&bytes);
}
