//! Every row is printed, assembled by `llvm-mc`, and compared with our own encoding, and read back.

use std::io::Write;
use std::process::{Command, Stdio};

use xllc_backend::machine::{Inst, Operand, Reg};
use xllc_backend::subtarget::TargetSpec;
use xllc_mc::Text;
use xllc_mc::assembler::{Code, Dialect};

use super::modifier::*;
use super::{Field, Format, I, ROWS, Row, RowFlags, Wait, condition, dual, part, policy};
use crate::encode::encode;
use crate::print::Printer;
use crate::processors;
use crate::registers::{A0, M0, NULL, V0};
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
        Field::Mask => Operand::def(mask),
        Field::A1 => Operand::def(Reg::physical(A0 + 3, 1)),
        _ if field.is_scalar_result() => Operand::def(sgprs(16, field.width())),
        _ if field.is_result() => Operand::def(vgprs(4, field.width())),
        Field::Lanes => mask.into(),
        Field::Vcc => crate::registers::VCC.slice(0, mask.width()).into(),
        Field::Agpr => Reg::physical(A0 + 9, 1).into(),
        Field::K16 | Field::Label => 5.into(),
        _ if row.format == Format::Vop => vgprs(10 * index + 30, field.width()).into(),
        _ => sgprs(4 * index + 40, field.width()).into(),
    };
    Inst::new(row.id, &(0..).zip(&row.fields).map(operand).collect::<Vec<_>>())
}

fn matrix_samples(chip: &Subtarget, row: &Row, inst: Inst) -> Vec<Inst> {
    let mut all = vec![replacing(&inst, 3, 0), inst.clone()];
    if chip.has(processors::MFMA) {
        let agprs = |index: usize| Reg::physical(A0 + 32 * index as u16, inst.reg(index).width());
        all.push(replacing(&replacing(&inst, 0, Operand::def(agprs(0))), 3, agprs(3)));
        all.extend([1, 2].map(|index| replacing(&inst, index, agprs(index))));
    }
    if row.name.ends_with("f8f6f4") {
        let mut scaled = with(&inst, SCALED | 1 << 8 | 2 << 10 | NEGATE);
        scaled.operands.extend([vgprs(1, 1), vgprs(2, 1)].map(Operand::from));
        all.push(scaled);
    } else if row.name.ends_with("2b_f32") {
        all.push(with(&inst, ABSOLUTE | SELECT | (3 * NEGATE)));
    } else if row.name.ends_with("iu8") {
        all.push(with(&inst, NEGATE << 1 | CLAMP));
    } else if row.id == I::whole_wmma_f16_f16 {
        all.push(with(&inst, SELECT << 2));
    }
    all
}

fn lane_pattern_samples(chip: &Subtarget, inst: &Inst) -> Vec<Inst> {
    let controls = [
        (processors::DPP, &[0x1b, 0x101, 0x11f, 0x122, 0x140, 0x141 | 1 << 11][..]),
        (processors::DPP_ACROSS_ROWS, &[0x130, 0x134, 0x138, 0x13c, 0x142, 0x143]),
        (processors::DPP_SHARE, &[0x153]),
        (processors::DPP_FLIP, &[0x165]),
    ];
    let sample = |control: &i64| {
        let mut inst = with(inst, DPP | if inst.is(I::v_add_f32) { NEGATE | ABSOLUTE << 1 } else { 0 });
        inst.operands.push((control | 0xa5 << 16).into());
        inst
    };
    controls.into_iter().filter(|each| chip.has(each.0)).flat_map(|each| each.1).map(sample).collect()
}

fn dual_samples(chip: &Subtarget) -> Vec<Inst> {
    let other = Inst::new(I::v_mul_f32, &[Operand::def(vgprs(7, 1)), vgprs(1, 1).into(), vgprs(3, 1).into()]);
    let halves =
        ROWS.iter().filter(|row| row.id.is_on(chip)).filter_map(|row| Some((row, dual::code_of(row.id)?)));
    let sample = |(row, code): (&Row, u32)| {
        let half = vector_samples(chip, row).into_iter().find(|each| row.is_short(chip, each)).unwrap();
        dual::pair([(&other, 3), (&half, code)])
    };
    halves.map(sample).collect()
}

fn vector_samples(chip: &Subtarget, row: &Row) -> Vec<Inst> {
    let (inst, first) = (plain(row, chip.vcc()), row.result_count());
    let Some(&field) = row.fields.get(first) else { return vec![inst] };
    match row.id {
        I::v_readlane_b32 => vec![replacing(&inst, 2, 9), replacing(&inst, 2, sgprs(9, 1))],
        I::v_writelane_b32 => vec![replacing(&replacing(&inst, 1, sgprs(9, 1)), 2, 9)],
        I::v_madmk_f32 | I::v_fmamk_f32 => vec![replacing(&inst, 2, 0x1234_5678)],
        I::v_madak_f32 | I::v_fmaak_f32 => vec![replacing(&inst, 3, 0x1234_5678)],
        I::v_permlane16_b32 | I::v_permlanex16_b32 => {
            let inst = replacing(&replacing(&inst, 2, sgprs(9, 1)), 3, -1);
            vec![with(&inst, SELECT << 1), inst]
        }
        I::v_cvt_f32_fp8 if chip.has(processors::SDWA) => vec![with(&inst, SDWA | (2 * SELECT)), inst],
        _ if row.has(RowFlags::KEEPS_OLD) => vec![with(&inst, SELECT_RESULT), inst],
        _ if row.has(RowFlags::PLAIN | RowFlags::DOT)
            || field == Field::Agpr
            || row.name.contains("8") && row.name.contains("cvt") && !row.name.contains("u8") =>
        {
            vec![inst]
        }
        _ if row.has(RowFlags::MATRIX) => matrix_samples(chip, row, inst),
        _ if row.has(RowFlags::PACKED) && row.sources().len() > 1 => {
            let signs = if field.is_float() { NEGATE | ABSOLUTE << 1 } else { 0 };
            vec![
                with(&inst, SELECT << 1 | LOW_AGAIN | signs),
                replacing(&inst, 1, sgprs(20, field.width())),
                inst,
            ]
        }
        _ => {
            let mut all =
                vec![plain(row, sgprs(10, chip.mask_words())), inst.clone(), replacing(&inst, first, -7)];
            if !matches!(row.fields.last(), Some(Field::Lanes | Field::Vcc)) {
                all.push(replacing(&inst, first, sgprs(20, field.width())));
                all.extend(
                    ((row.has_short_form(chip) || chip.has(processors::LONG_LITERALS)) && field.width() == 1)
                        .then(|| replacing(&inst, first, 0x1234)),
                );
            }
            if field.is_float() && first == 1 {
                let minus_two = [0xc000, 0xc000_0000u32 as i32 as i64, (-2f64).to_bits() as i64]
                    [field as usize - Field::F16 as usize];
                all.extend([
                    replacing(&inst, first, vgprs(200, field.width())),
                    with(&inst, NEGATE),
                    with(&inst, NEGATE | ABSOLUTE),
                    replacing(&inst, first, minus_two),
                ]);
            }
            if row.has(RowFlags::COMPARES) {
                all.extend(
                    (1..if field.is_float() { 15 } else { 7 })
                        .map(|test| with(&inst, test << CONDITION_SHIFT)),
                );
            }
            if matches!(row.id, I::v_mov_b32 | I::v_add_f32) {
                all.extend(lane_pattern_samples(chip, &inst));
            }
            if matches!(row.id, I::v_or_b32 | I::v_add_f16) && chip.has(processors::SDWA) {
                let parts = SDWA | ((part::HIGH_HALF | part::LOW_HALF << 3) * SELECT);
                all.extend([with(&inst, parts | NEGATE), with(&replacing(&inst, 2, sgprs(9, 1)), parts)]);
            }
            // The comparisons that never hold are gone from gfx12.
            all.iter_mut()
                .filter(|each| row.has(RowFlags::COMPARES) && each.modifiers & CONDITION == 0)
                .for_each(|each| each.modifiers |= 2 << CONDITION_SHIFT);
            all
        }
    }
}

fn memory_samples(chip: &Subtarget, row: &Row) -> Vec<Inst> {
    let (width, model) = (row.data_words(), chip.model.memory);
    let data = vgprs(20, if row.name.contains("cmpswap") { 2 * width } else { width });
    let (descriptor, offset, none) = (sgprs(8, 4).into(), sgprs(5, 1).into(), Operand::Undef);
    let (narrow, wide) = (vgprs(3, 1).into(), vgprs(2, 2).into());
    let is_atomic = row.flags.contains(RowFlags::ATOMIC);
    let policy = if is_atomic { model.update[2] } else { model.nontemporal[1] | model.load[2] };
    let mut modes = vec![
        (0, none, descriptor, offset, 4095),
        (policy, narrow, descriptor, 0.into(), 0),
        (HAS_INDEX, wide, descriptor, offset, 0),
    ];
    if row.name.contains("_lds_") || row.id == I::atomic_pk_add_bf16 {
        modes.clear();
    }
    if chip.has(processors::GLOBAL) {
        modes.extend([
            (GLOBAL | policy, wide, none, none, -2048),
            (GLOBAL, narrow, sgprs(6, 2).into(), none, 4),
        ]);
    } else {
        modes.push((ADDR64, wide, descriptor, offset, 8));
    }
    if row.name.contains("_lds_") || row.id == I::load_dword && chip.has(processors::LOAD_TO_LDS) {
        let has_bit =
            |segment: u32| segment == 0 || !chip.has(processors::LDS_LOAD_OPCODES) || row.id != I::load_dword;
        let to_lds = modes.iter().filter(|mode| has_bit(mode.0 & SEGMENT)).map(
            |&(modifiers, address, base, scalar_offset, offset)| {
                with(
                    &Inst::new(row.id, &[M0.into(), address, base, scalar_offset, offset.into()]),
                    modifiers | TO_LDS,
                )
            },
        );
        let mut all: Vec<_> = to_lds.collect();
        if row.id == I::load_dword {
            all.extend(
                memory_samples(chip, I::load_ubyte.row())
                    .into_iter()
                    .map(|each| Inst { opcode: row.id.into(), ..each }),
            );
        }
        return all;
    }
    if chip.has(processors::FLAT) && crate::legalize::atomics::has_flat_form(chip, row.id) {
        modes.push((FLAT, wide, none, none, 12));
    }
    if chip.has(processors::ARCHITECTED_SCRATCH) && !is_atomic {
        modes.extend(
            [(none, none), (narrow, none), (none, offset), (narrow, offset)]
                .map(|(vector, scalar)| (SCRATCH, vector, none, scalar, 8)),
        );
    }
    let mut all = Vec::new();
    for (modifiers, address, base, scalar_offset, offset) in modes {
        let data_operand = if row.has(RowFlags::STORE) { data.into() } else { none };
        let mut inst =
            with(&Inst::new(row.id, &[data_operand, address, base, scalar_offset, offset.into()]), modifiers);
        all.extend(row.has(RowFlags::STORE).then(|| inst.clone()));
        inst.operands.insert(0, Operand::def(if modifiers & SEGMENT == 0 { data } else { vgprs(10, width) }));
        all.extend(
            row.has(RowFlags::LOAD)
                .then(|| with(&inst, modifiers | if is_atomic { policy::RETURNS } else { 0 })),
        );
        if chip.has(processors::MFMA) && !row.has(RowFlags::STORE) {
            all.push(replacing(&inst, 0, Operand::def(Reg::physical(A0 + 6, width))));
        }
    }
    all
}

fn lds_samples(row: &Row) -> Vec<Inst> {
    let (width, twice) = (row.data_words(), row.has(RowFlags::TWICE));
    let has_data = row.has(RowFlags::STORE) || row.name.contains("permute");
    let has_more = has_data && (twice || row.name.contains("cmpst"));
    let data = |present: bool, first: u16| if present { vgprs(first, width).into() } else { Operand::Undef };
    let silent =
        Inst::new(row.id, &[vgprs(3, 1).into(), data(has_data, 10), data(has_more, 20), 0x0305.into()]);
    let mut returning = silent.clone();
    returning.operands.insert(0, Operand::def(vgprs(30, if twice { 2 * width } else { width })));
    let is_silent = row.has(RowFlags::STORE) && !row.name.contains("wrxchg") && !row.has(RowFlags::PLAIN);
    let returns =
        row.has(RowFlags::LOAD | RowFlags::CONVERGENT) && super::family::returning(row.id) == row.id;
    [is_silent.then_some(silent), returns.then_some(returning)].into_iter().flatten().collect()
}

fn samples(chip: &Subtarget, row: &Row) -> Vec<Inst> {
    let inst = plain(row, chip.vcc());
    match row.format {
        Format::Dual => dual_samples(chip),
        Format::Cache => {
            let (model, mut all) = (chip.model.memory, vec![inst.clone()]);
            let actions = model.write_back.iter().flatten().chain(model.invalidate.into_iter().flatten());
            all.extend(actions.filter(|action| action.0 == row.id).map(|action| with(&inst, action.1)));
            all
        }
        _ if row.id == I::s_waitcnt => vec![replacing(&inst, 0, Wait([9, 3, 12, 0, 0]).encode(chip)), inst],
        _ if row.id == I::s_delay_alu => {
            [0, 0x4, 0x91, 0x5d7, 0x489].map(|code| replacing(&inst, 0, code)).into()
        }
        _ if row.id == I::s_waitcnt_vscnt => vec![replacing(&inst, 0, NULL)],
        _ if row.id == I::s_barrier_signal => vec![replacing(&inst, 0, -1)],
        _ if row.id == I::s_mov_b32 => vec![
            replacing(&inst, 0, Operand::def(M0)),
            replacing(&inst, 1, M0),
            replacing(&inst, 1, -100_000),
        ],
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
    let triple = if processor.starts_with("gfx6") { "amdgcn--" } else { "amdgcn-amd-amdhsa" };
    let chip = Subtarget::new(&TargetSpec::new(&processors::TABLE, triple, processor, "")).unwrap();

    let (mut text, mut expected, mut unread) = (Text::default(), Vec::new(), Vec::new());
    for row in ROWS.iter().filter(|row| row.id.is_on(&chip)) {
        for inst in samples(&chip, row) {
            let start = text.bytes.len();
            Printer { chip: &chip, names: None, text: &mut text }.instruction(&inst, row);
            let bytes: Vec<u8> = encode(&chip, &inst, row).bytes().collect();
            let (line, mut read) = (String::from_utf8_lossy(&text.bytes[start..]), Code::default());
            let is_scaled = row.has(RowFlags::MATRIX) && inst.modifiers & SCALED != 0;
            if inst.modifiers & (DPP | SDWA | TO_LDS) == 0
                && row.format != Format::Dual
                && !is_scaled
                && (chip.encode(line.trim(), &mut read).is_none() || read.bytes != bytes)
            {
                unread.push(line.trim().to_owned());
            }
            expected.push(format!(
                "[{}]",
                bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(",")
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
    assert!(output.status.success(), "llvm-mc refuses some instructions for {processor}");
    let listing = String::from_utf8(output.stdout).unwrap();
    let theirs: Vec<(&str, &str)> =
        listing.lines().filter_map(|line| line.split_once("; encoding: ")).collect();
    assert_eq!(theirs.len(), expected.len());
    let wrong: Vec<_> = theirs.iter().zip(&expected).filter(|(theirs, ours)| theirs.1 != *ours).collect();
    assert!(wrong.is_empty() && unread.is_empty(), "{processor}: {wrong:#?}\nnot read back: {unread:#?}");
}

#[test]
fn every_processor_encodes_as_llvm_mc_does() {
    let fails = |model: &&processors::Model| std::panic::catch_unwind(|| check(model.names[0])).is_err();
    let failed: Vec<_> = processors::MODELS.iter().filter(fails).map(|model| model.names[0]).collect();
    assert!(failed.is_empty(), "{failed:?}");
}
