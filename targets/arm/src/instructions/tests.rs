//! Prints every row with many operands, and compares its encoding with what `llvm-mc` makes of the text.

use std::io::Write;
use std::process::{Command, Stdio};

use xllc_backend::machine::{Inst, Operand, Reg, Symbol};
use xllc_backend::operands;
use xllc_mc::Text;
use xllc_mc::assembler::{Code, Dialect};

use super::*;
use crate::assemble::UnifiedSyntax;
use crate::encode::encode;
use crate::print::print_inst;
use crate::registers::{PAIR, S0, core, numbered};

/// Each way to fill a field: its operands, and an instruction that holds only its modifiers.
fn choices(arm: Arm, field: Field, position: u32) -> Vec<(Vec<Operand>, u32)> {
    let plain = |operands: &[Operand]| (operands.to_vec(), 0);
    let numbers = |all: &[i64]| all.iter().map(|&each| plain(&[each.into()])).collect::<Vec<_>>();
    let blank = || Arm::Nop.on(&[]);
    let shifts = |all: &[(ShiftKind, u32)]| {
        all.iter().map(|&(kind, by)| (vec![core(7).into()], Shift::by(kind, by).0)).collect::<Vec<_>>()
    };
    let indexed = |indexing| blank().updating(indexing, 0, core(0)).modifiers;
    let outside = Operand::symbol(Symbol::Pool(0), 0);
    match field {
        Field::Write { class, .. } | Field::Read { class, .. } | Field::Update { class, .. } => {
            let all = match class {
                WORD => [1 + position, 8 + position],
                PAIR => [2, 10],
                _ => [2 + position, 29 - position],
            };
            all.map(|number| plain(&[numbered(class, number).into()])).to_vec()
        }
        Field::Flexible => {
            let mut all = numbers(&[0, 255, 0x3fc, 0xf000_000f, 0x8000_0000]);
            all.extend(shifts(&[
                (ShiftKind::Left, 0),
                (ShiftKind::Left, 31),
                (ShiftKind::Right, 32),
                (ShiftKind::Signed, 1),
                (ShiftKind::Rotate, 9),
            ]));
            all.extend(
                ShiftKind::ALL
                    .map(|kind| (operands![core(7), core(12)].to_vec(), Shift::by_register(kind).0)),
            );
            all.push((vec![core(14).into()], Shift::THROUGH_CARRY.0));
            all
        }
        Field::Rotated => shifts(&[0, 8, 16, 24].map(|by| (ShiftKind::Rotate, by))),
        Field::Saturated => shifts(&[(ShiftKind::Left, 0), (ShiftKind::Left, 5), (ShiftKind::Signed, 31)]),
        Field::Address(reach) => {
            let mut offsets: Vec<(Operand, u32)> =
                [0, 4, reach.mask(), -reach.mask()].map(|bytes| (bytes.into(), 0)).to_vec();
            if reach != Reach::Float {
                offsets.extend(
                    [false, true]
                        .map(|subtracts| (core(14).into(), blank().subtracting(subtracts).modifiers)),
                );
            }
            offsets.extend(
                (reach == Reach::Word).then_some((core(7).into(), Shift::by(ShiftKind::Signed, 3).0)),
            );
            let modes = if reach == Reach::Float || arm == Arm::Pld { 1 } else { 3 };
            let modes = [Indexing::Offset, Indexing::Before, Indexing::After].into_iter().take(modes);
            modes
                .flat_map(|mode| {
                    offsets
                        .iter()
                        .map(move |&(offset, bits)| (vec![core(6).into(), offset], bits | indexed(mode)))
                })
                .collect()
        }
        Field::Exclusive => vec![plain(&[core(6).into()]), plain(&[core(14).into()])],
        Field::Base => {
            [Indexing::Offset, Indexing::After].map(|mode| (vec![core(12).into()], indexed(mode))).to_vec()
        }
        Field::List(WORD) => numbers(&[0x10, 0x4ff0, 0x0a05]),
        Field::List(_) => numbers(&[1, 0xff00, 0x3 << 29]),
        Field::Number { prefix: "p", .. } => numbers(&[14, 15]),
        Field::Number { mask, bias, .. } => numbers(&[1, (1 << mask.count_ones()) - 1 + i64::from(bias)]),
        Field::HalfWord { .. } => [numbers(&[0, 0xabcd]), vec![plain(&[outside])]].concat(),
        Field::Bits { .. } => {
            vec![plain(&operands![0, 32]), plain(&operands![7, 9]), plain(&operands![31, 1])]
        }
        Field::FloatConstant => numbers(&(0..256).step_by(7).collect::<Vec<_>>()),
        Field::Lane => [0, 33, 62].map(|unit| plain(&[Reg::physical(S0 + unit, 1).into()])).to_vec(),
        Field::Target => vec![plain(&[outside])],
        Field::Domain if arm == Arm::Isb => numbers(&[15]),
        Field::Domain => numbers(&DOMAINS.map(|each| each.1)),
        Field::Keyword(_) => vec![plain(&[])],
    }
}

fn forms(arm: Arm) -> Vec<Inst> {
    let row = arm.row();
    let mut all = vec![arm.on(&[])];
    for (position, &field) in (0..).zip(row.fields) {
        let extend = |inst: &Inst, (operands, modifiers): (Vec<Operand>, u32)| {
            let mut inst = inst.clone();
            inst.operands.extend(operands);
            inst.modifiers |= modifiers;
            inst
        };
        all = all
            .iter()
            .flat_map(|inst| {
                choices(arm, field, position).into_iter().map(move |choice| extend(inst, choice))
            })
            .collect();
    }
    // A status register that is also stored makes the result unpredictable.
    all.retain(|inst| !row.mnemonic.starts_with("strex") || !inst.reg(0).overlaps(inst.reg(1)));
    let first = all[0].clone();
    all.extend((0..14).filter(|_| row.takes_condition()).map(|number| first.clone().when(Condition(number))));
    all.extend(row.may_set_flags.then(|| first.setting_flags().when(Condition::LS)));
    all
}

/// The line and the word of every form of every real row. A relocated field holds its addend.
fn all_forms() -> Vec<(String, u32)> {
    let real = Arm::ALL.iter().filter(|arm| !arm.row().mnemonic.is_empty());
    let describe = |inst: Inst| {
        let mut text = Text::default();
        print_inst(&mut text, &inst, &|text, _| _ = text.str("outside"));
        let line = String::from_utf8(text.bytes).unwrap();
        let encoded = encode(&inst, |_| None).unwrap_or_else(|| panic!("{line} has no encoding"));
        let mut bytes = encoded.word.to_le_bytes();
        if let Some((kind, _, addend)) = encoded.relocation {
            crate::encode::ELF.store_addend.unwrap()(kind, &mut bytes, addend);
        }
        (line, u32::from_le_bytes(bytes))
    };
    real.flat_map(|&arm| forms(arm)).map(describe).collect()
}

fn llvm_mc(text: &str) -> Vec<u32> {
    let script = "/usr/lib/llvm-22/bin/llvm-mc -triple=armv7-linux-gnueabihf -mcpu=cortex-a15 -mattr=+vfp4 -no-deprecated-warn -filetype=obj | \
                  /usr/lib/llvm-22/bin/llvm-objcopy -O binary --only-section=.text - -";
    let mut child =
        Command::new("sh").args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && !output.stdout.is_empty(),
        "llvm-mc 22 is missing, or refused the text"
    );
    output.stdout.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

fn read_back(line: &str) -> Option<u32> {
    let mut code = Code::default();
    UnifiedSyntax.encode(line.trim(), &mut code)?;
    Some(u32::from_le_bytes(code.bytes.try_into().unwrap()))
}

#[test]
fn every_row_encodes_as_llvm_mc_assembles_it() {
    let forms = all_forms();
    let words = llvm_mc(&forms.iter().map(|form| form.0.as_str()).collect::<String>());
    assert_eq!(words.len(), forms.len());
    for ((line, ours), theirs) in forms.into_iter().zip(words) {
        assert!(ours == theirs, "{line} is {ours:08x}, not {theirs:08x}");
    }
}

#[test]
fn printed_instructions_are_read_back_to_the_same_word() {
    for (line, word) in all_forms() {
        // A branch's addend is stored with its relocation.
        let addend = if line.contains("\toutside") { 0xff_ffff } else { 0 };
        assert_eq!(read_back(&line), Some(word & !addend), "{line}");
    }
}

#[test]
fn other_spellings_mean_what_they_do_to_llvm_mc() {
    let lines = [
        "ADD R0, #1",
        "add r0, r1, #-4",
        "mov r2, #-1",
        "mov r2, #0x1234",
        "cmp ip, #-7",
        "and r0, r0, #0xffffff00",
        "neg r1, r2",
        "lsls r0, #3",
        "rrx r0, r1",
        "movcs fp, sl",
        "bicsne r0, r1, r2, asl #2",
        "ldmfd sp!, {r4-r7, pc}",
        "stmia r0, {r1, r2}",
        "ldrd r2, [r0, #8]",
        "ldr r0, [r1, +r2]",
        "dmb",
        "swi 0",
        "vldr.64 d3, [r0]",
        "vpush {d8-d15}",
        "mcr p15, 0, r0, cr7, cr10, 5",
        "movt r0, #:upper16:0x12345678",
        "ldrhhs r0, [r1]",
        "ldrhs r0, [r1]",
        "vmov.f64 d0, #1.0e0",
    ];
    for (line, word) in lines.iter().zip(llvm_mc(&lines.join("\n"))) {
        assert_eq!(read_back(line), Some(word), "{line}");
    }
}

#[test]
fn what_has_no_encoding_is_refused() {
    let lines = [
        "add r0, r1, #0x101",
        "ldr r0, [r1, #4096]",
        "ldrh r0, [r1, r2, lsl #1]",
        "ldr r0, [r0], #4",
        "vldr s0, [r0, #2]",
        "ldrd r1, r2, [r0]",
        "lsl r0, r1, #32",
        "ubfx r0, r1, #30, #3",
        "vpush {d8, d10}",
        "dmbeq ish",
        "clzs r0, r1",
        "vadd.f32 d0, d1, d2",
        "ldr r0, =5",
        "vmov.f32 s0, #0.1",
    ];
    for line in lines {
        assert_eq!(read_back(line), None, "{line}");
    }
}

#[test]
fn every_rotated_byte_is_found_and_no_other_number() {
    for (byte, rotation) in (0..256u32).flat_map(|byte| (0..16).map(move |rotation| (byte, rotation))) {
        let value = byte.rotate_right(2 * rotation);
        let bits = encode_immediate(value).unwrap();
        assert!(bits >> 8 <= rotation && (bits & 255).rotate_right(2 * (bits >> 8)) == value, "{value:#x}");
    }
    assert!(![0x101, 0x1fe, 0xf000_001f, u32::MAX].into_iter().any(is_immediate));
}
