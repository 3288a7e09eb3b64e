//! Every row is printed, assembled by `llvm-mc`, and compared with our own encoding, and read back.

use std::io::Write;
use std::process::{Command, Stdio};

use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_backend::subtarget::TargetSpec;
use xllc_mc::Text;
use xllc_mc::assembler::{Code, Dialect};

use super::modifier::*;
use super::{Field, Format, I, ROWS, Row, RowFlags, condition};
use crate::encode::encode;
use crate::print::Printer;
use crate::processors;
use crate::registers::{V0, VCC};
use crate::subtarget::Subtarget;

fn sgprs(first: u16, width: u8) -> Reg {
    Reg::physical(first, width)
}

fn vgprs(first: u16, width: u8) -> Reg {
    Reg::physical(V0 + first, width)
}

fn with(inst: &Inst, modifiers: u32) -> Inst {
    Inst { modifiers, ..inst.clone() }
}

fn replacing(inst: &Inst, index: usize, operand: impl Into<Operand>) -> Inst {
    let mut inst = inst.clone();
    inst.operands[index] = operand.into();
    inst
}

fn plain(row: &Row, mask: Reg) -> Inst {
    let operand = |(index, &field): (u16, &Field)| match field {
        Field::V1 | Field::V2 => Operand::def(vgprs(3, field.width())),
        Field::Mask => Operand::def(mask),
        _ if field.is_result() => Operand::def(sgprs(16, field.width())),
        Field::Lanes => mask.into(),
        Field::Vcc => VCC.into(),
        Field::K16 | Field::Label => 5.into(),
        _ if row.format == Format::Vop => vgprs(7 * index + 9, field.width()).into(),
        _ => sgprs(4 * index + 40, field.width()).into(),
    };
    Inst::new(row.id, &(0..).zip(row.fields).map(operand).collect::<Vec<_>>())
}

fn vector_samples(chip: &Subtarget, row: &Row) -> Vec<Inst> {
    let (inst, first) = (plain(row, VCC), row.result_count());
    let field = row.fields[first];
    match row.id {
        I::v_readlane_b32 => vec![replacing(&inst, 2, 9), replacing(&inst, 2, sgprs(9, 1))],
        I::v_writelane_b32 => vec![replacing(&replacing(&inst, 1, sgprs(9, 1)), 2, 9)],
        I::v_madmk_f32 => vec![replacing(&inst, 2, 0x1234_5678)],
        I::v_madak_f32 => vec![replacing(&inst, 3, 0x1234_5678)],
        _ if row.has(RowFlags::PLAIN) => vec![inst],
        _ => {
            let mut all = vec![plain(row, sgprs(10, 2)), replacing(&inst, first, -7)];
            if !matches!(row.fields.last(), Some(Field::Lanes | Field::Vcc)) {
                all.push(replacing(&inst, first, sgprs(20, field.width())));
                all.extend(
                    (row.has_short_form(chip) && field.width() == 1).then(|| replacing(&inst, first, 0x1234)),
                );
            }
            if field.is_float() && first == 1 {
                let minus_two = [0xc000, 0xc000_0000u32 as i32 as i64, (-2f64).to_bits() as i64]
                    [field as usize - Field::F16 as usize];
                all.extend([
                    with(&inst, NEGATE),
                    with(&inst, NEGATE | ABSOLUTE),
                    replacing(&inst, first, minus_two),
                ]);
            }
            if row.has(RowFlags::COMPARES) {
                all.extend(
                    (0..if field.is_float() { 16 } else { 8 })
                        .map(|test| with(&inst, test << CONDITION_SHIFT)),
                );
            }
            if row.id == I::v_mov_b32 && chip.has(processors::DPP) {
                for control in [
                    0x1b,
                    0x101,
                    0x11f,
                    0x122,
                    0x130,
                    0x134,
                    0x138,
                    0x13c,
                    0x140,
                    0x141,
                    0x142,
                    0x143 | 1 << 11,
                ] {
                    all.push(with(
                        &Inst::new(
                            row.id,
                            &[inst.operands[0], inst.operands[1], (control | 0xa5 << 16).into()],
                        ),
                        DPP,
                    ));
                }
            }
            all
        }
    }
}

fn memory_samples(chip: &Subtarget, row: &Row) -> Vec<Inst> {
    let width = row.name.rsplit_once('x').and_then(|(_, count)| count.parse().ok()).unwrap_or(1);
    let data = vgprs(20, if row.name.contains("cmpswap") { 2 * width } else { width });
    let (descriptor, offset, none) = (sgprs(8, 4).into(), sgprs(5, 1).into(), Operand::Undef);
    let mut modes =
        vec![(0, none, descriptor, offset, 4095), (0, vgprs(3, 1).into(), descriptor, 0.into(), 0)];
    if !chip.has(processors::GLOBAL) {
        modes.push((ADDR64 | SLC, vgprs(3, 2).into(), descriptor, offset, 8));
    } else {
        modes.push((GLOBAL | SLC, vgprs(3, 2).into(), none, none, -4096));
        modes.push((GLOBAL, vgprs(3, 1).into(), sgprs(6, 2).into(), none, 4));
        modes.push((FLAT, vgprs(3, 2).into(), none, none, 12));
    }
    let mut all = Vec::new();
    for (modifiers, address, base, scalar_offset, offset) in modes {
        let data_operand = if row.has(RowFlags::STORE) { data.into() } else { none };
        let mut inst =
            with(&Inst::new(row.id, &[data_operand, address, base, scalar_offset, offset.into()]), modifiers);
        all.extend(row.has(RowFlags::STORE).then(|| inst.clone()));
        inst.operands
            .insert(0, Operand::def(if modifiers & (GLOBAL | FLAT) == 0 { data } else { vgprs(9, width) }));
        all.extend(row.has(RowFlags::LOAD).then(|| with(&inst, modifiers | GLC)));
    }
    all
}

fn lds_samples(row: &Row) -> Vec<Inst> {
    let bits: u8 = row.name.rsplit('_').next().unwrap()[1..].parse().unwrap();
    let (width, twice) = (bits.div_ceil(32), row.has(RowFlags::TWICE));
    let has_data = row.has(RowFlags::STORE) || row.name.contains("permute");
    let has_more = has_data && (twice || row.name.contains("cmpst"));
    let data = |present: bool, first: u16| if present { vgprs(first, width).into() } else { Operand::Undef };
    let silent =
        Inst::new(row.id, &[vgprs(3, 1).into(), data(has_data, 10), data(has_more, 20), 0x0305.into()]);
    let mut returning = silent.clone();
    returning.operands.insert(0, Operand::def(vgprs(30, if twice { 2 * width } else { width })));
    let is_silent = row.has(RowFlags::STORE) && !row.name.contains("wrxchg");
    let returns = row.has(RowFlags::LOAD | RowFlags::CONVERGENT);
    [is_silent.then_some(silent), returns.then_some(returning)].into_iter().flatten().collect()
}

fn samples(chip: &Subtarget, row: &Row) -> Vec<Inst> {
    let inst = plain(row, VCC);
    match row.format {
        Format::Vop => vector_samples(chip, row),
        Format::Memory => memory_samples(chip, row),
        Format::Ds => lds_samples(row),
        Format::Smem if row.has(RowFlags::LOAD) => vec![replacing(&inst, 2, 1020), inst],
        Format::Sop1 | Format::Sop2 if row.fields.last() == Some(&Field::B32) => {
            vec![replacing(&inst, row.fields.len() - 1, -100_000), inst]
        }
        _ if row.id == I::s_setreg_imm32_b32 => vec![replacing(&inst, 1, 3)],
        _ if row.id == I::s_cmpk => {
            (0..condition::BIT_CLEAR).map(|test| with(&inst, test << CONDITION_SHIFT)).collect()
        }
        _ if row.id == I::s_cmp => {
            let wide = Inst::new(row.id, &[sgprs(2, 2).into(), sgprs(6, 2).into()]);
            let narrow = (0..=condition::BIT_SET).map(|test| with(&inst, test << CONDITION_SHIFT));
            narrow
                .chain(
                    (condition::EQUAL_64..condition::NO_LANE)
                        .filter(|_| chip.has(processors::SCALAR_COMPARE_64))
                        .map(|test| with(&wide, test << CONDITION_SHIFT)),
                )
                .collect()
        }
        _ => vec![inst],
    }
}

fn check(processor: &str) {
    let chip = Subtarget::new(&TargetSpec::new(&processors::TABLE, "amdgcn--", processor, "")).unwrap();
    for row in ROWS.iter().filter(|row| row.format != Format::Pseudo) {
        assert_eq!(row.id.is_on(&chip), row.code(&chip).is_some(), "the features of `{}`", row.name);
    }
    let (mut text, mut expected) = (Text::default(), Vec::new());
    for row in ROWS.iter().filter(|row| row.code(&chip).is_some()) {
        for inst in samples(&chip, row) {
            let start = text.bytes.len();
            Printer { chip: &chip, names: None, text: &mut text }.instruction(&inst, row);
            let words = encode(&chip, &inst, row);
            let bytes = std::iter::once(words.first).chain(words.second).flat_map(u32::to_le_bytes);
            let (line, mut read) = (String::from_utf8_lossy(&text.bytes[start..]), Code::default());
            if inst.modifiers & DPP == 0 {
                assert!(chip.encode(line.trim(), &mut read).is_some(), "{line} is not read back");
                assert_eq!(read.bytes, bytes.clone().collect::<Vec<u8>>(), "{line}");
            }
            expected.push(format!(
                "[{}]",
                bytes.map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(",")
            ));
        }
    }
    let mut child = Command::new("/usr/lib/llvm-22/bin/llvm-mc")
        .args(["-triple=amdgcn--", &format!("-mcpu={}", chip.name()), "-show-encoding"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("LLVM 22's llvm-mc");
    child.stdin.take().unwrap().write_all(&text.bytes).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "llvm-mc refuses some instructions");
    let listing = String::from_utf8(output.stdout).unwrap();
    let theirs: Vec<(&str, &str)> =
        listing.lines().filter_map(|line| line.split_once("; encoding: ")).collect();
    assert_eq!(theirs.len(), expected.len());
    let wrong: Vec<_> = theirs.iter().zip(&expected).filter(|(theirs, ours)| theirs.1 != *ours).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_processor_encodes_as_llvm_mc_does() {
    processors::MODELS.iter().for_each(|model| check(model.names[0]));
}
