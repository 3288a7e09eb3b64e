//! Prints every row with many operands, and compares its encoding with what `llvm-mc` makes of the text.

use std::io::Write;
use std::process::{Command, Stdio};

use xllc_backend::machine::{Inst, Operand, Reg, Symbol};
use xllc_backend::operands;
use xllc_mc::assembler::{Source, assemble};
use xllc_mc::{Section, SectionKind, Stream, Text};

use super::InstructionSet::{A32, Thumb};
use super::*;
use crate::assemble::UnifiedSyntax;
use crate::encode::{Site, elf, encode, neon};
use crate::print::print_inst;
use crate::registers::{DOUBLE, PAIR, QUAD, S0, SP, core, numbered};

/// Each way to fill a field: its operands, and the modifiers that go with them.
type Choices = Vec<(Vec<Operand>, u32)>;

fn plain(operands: &[Operand]) -> (Vec<Operand>, u32) {
    (operands.to_vec(), 0)
}

fn numbers(all: &[i64]) -> Choices {
    all.iter().map(|&each| plain(&[each.into()])).collect()
}

fn choices(arm: Arm, field: Field, position: u32) -> Choices {
    let blank = || Arm::Nop.on(&[]);
    let shifts = |all: &[(ShiftKind, u32)]| {
        all.iter().map(|&(kind, by)| (vec![core(7).into()], Shift::by(kind, by).0)).collect::<Vec<_>>()
    };
    let indexed = |indexing| blank().updating(indexing, 0, core(0)).modifiers;
    let outside = Operand::symbol(Symbol::Pool(0), 0);
    match field {
        Field::Register { class, role, .. } => {
            let mut all = match class {
                WORD => vec![1 + position, 8 + position % 4],
                PAIR => vec![2, 10],
                QUAD => vec![1 + position, 14 - position],
                _ => vec![2 + position, 29 - position],
            };
            // Thumb has short forms for a result that is also an operand.
            all.extend(
                (class == WORD && role == Role::Read && arm.row().has_s_form && position < 3).then_some(1),
            );
            all.extend((matches!(arm, Arm::Add | Arm::Sub) && position < 2).then_some(SP.start() as u32));
            all.into_iter().map(|number| plain(&[numbered(class, number).into()])).collect()
        }
        Field::Repeated => vec![plain(&[core(3).into()]), plain(&[core(12).into()])],
        Field::Packed(kind) => shifts(&[(kind, 1), (kind, 31)]),
        Field::TableIndex(_) => {
            vec![plain(&operands![core(15), core(3)]), plain(&operands![core(9), core(10)])]
        }
        Field::Conditions => Vec::new(),
        Field::Address(Reach::Elements) => {
            let after = indexed(Indexing::After);
            vec![
                plain(&operands![core(6), 0]),
                (operands![core(9), -1].to_vec(), after),
                (operands![core(1), core(12)].to_vec(), after),
            ]
        }
        Field::Flexible => {
            let mut all = numbers(&[0, 7, 8, 255, 0x1fc, 0x3fc, 0xf000_000f, 0x8000_0000]);
            all.extend(numbers(&[0x1fe, 0xab_00ab, 0xab00_ab00, 0x1212_1212]));
            all.extend([1, 12].map(|number| plain(&[core(number).into()])));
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
            let mut offsets: Vec<(Operand, u32)> = [0, 4, 28, 124, 128, 255, -255, 1020, -1020, 4095, -4095]
                .map(|bytes| (bytes.into(), 0))
                .to_vec();
            if reach != Reach::Float {
                offsets.extend([(14, false), (14, true), (5, false)].map(|(index, subtracts)| {
                    (core(index).into(), blank().subtracting(subtracts).modifiers)
                }));
            }
            offsets.extend(
                [ShiftKind::Signed, ShiftKind::Left].map(|kind| (core(7).into(), Shift::by(kind, 3).0)),
            );
            [(6, Indexing::Offset), (13, Indexing::Offset), (6, Indexing::Before), (6, Indexing::After)]
                .into_iter()
                .flat_map(|(base, mode)| {
                    offsets
                        .iter()
                        .map(move |&(offset, bits)| (vec![core(base).into(), offset], bits | indexed(mode)))
                })
                .collect()
        }
        Field::Exclusive => vec![plain(&[core(6).into()]), plain(&[core(14).into()])],
        Field::Base => {
            [(12, Indexing::Offset), (12, Indexing::After), (3, Indexing::After), (3, Indexing::Offset)]
                .map(|(base, mode)| (vec![core(base).into()], indexed(mode)))
                .to_vec()
        }
        Field::List(WORD) => numbers(&[0x10, 0x400, 0x4ff0, 0x0a05, 0x35, 0x4031]),
        Field::List(_) => numbers(&[1, 0xff00, 0x3 << 29]),
        Field::Number { prefix: "p", .. } => numbers(&[14, 15]),
        Field::Number { mask, bias, .. } => {
            numbers(&[1, 200, (1 << mask[1].count_ones()) - 1 + i64::from(bias)])
        }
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
        _ => vector_choices(field, position),
    }
}

fn vector_choices(field: Field, position: u32) -> Choices {
    let on = |elements| Arm::Nop.on(&[]).on_elements(elements).modifiers;
    match field {
        Field::Vector { .. } => [(DOUBLE, 30), (DOUBLE, 3), (QUAD, 14), (QUAD, 3)]
            .map(|(class, number)| plain(&[numbered(class, number - position).into()]))
            .to_vec(),
        Field::Scalar | Field::SpreadLane | Field::MovedLane(_) => [(7, 0), (2, 1), (15, 1), (5, 3), (31, 7)]
            .map(|(number, lane)| {
                (vec![numbered(DOUBLE, number).into()], on(Elements { lane, ..Elements::default() }))
            })
            .to_vec(),
        Field::LeftShift | Field::RightShift | Field::WholeLane | Field::FirstLane => {
            numbers(&[0, 1, 7, 8, 15, 16, 31, 32, 63, 64])
        }
        Field::LaneConstant => {
            numbers(&[0x5a, 0xa500, 0x5a_0000, 0xa500_0000, 0xa5ff, 0x5a_ffff, 0xff_00ff_0000_ff00])
        }
        Field::Table => [2, 4, 6, 8].map(|width| plain(&[Reg::physical(S0 + 30, width).into()])).to_vec(),
        Field::Structures(members, spread) => {
            let mut all = Vec::new();
            for (width, is_spaced) in
                [(2, false), (4, false), (6, false), (8, false), (4 * members - 2, true)]
            {
                for (lane, align_log2) in
                    [0, 1, 3, 7].into_iter().flat_map(|lane| (0..6).map(move |log2| (lane, log2)))
                {
                    let elements = Elements { lane, is_spaced, align_log2, ..Elements::default() };
                    if (lane == 0 || spread == Spread::OneLane) && (!is_spaced || members > 1) {
                        all.push((vec![Reg::physical(S0 + 28, width).into()], on(elements)));
                    }
                }
            }
            all
        }
        _ => unreachable!("not a field of NEON's"),
    }
}

fn forms(arm: Arm) -> Vec<Inst> {
    let row = arm.row();
    let types = (0..4).flat_map(|size| {
        [false, true].map(|is_unsigned| Elements { size, is_unsigned, ..Elements::default() })
    });
    let mut all: Vec<Inst> = match row.lanes.letter {
        Letter::Spelled if row.is_neon() => vec![arm.on(&[]).on_elements(Elements::of_bits(32))],
        Letter::Spelled => vec![arm.on(&[])],
        letter => types
            .filter(|each| !each.is_unsigned || matches!(letter, Letter::Either(_)))
            .map(|each| arm.on(&[]).on_elements(each))
            .collect(),
    };
    for (position, &field) in (0..).zip(&row.fields) {
        let extend = |inst: &Inst, (operands, modifiers): (Vec<Operand>, u32)| {
            let mut inst = inst.clone();
            inst.operands.extend(operands);
            inst.modifiers |= modifiers;
            if field == Field::Address(Reach::Elements) && inst.operands[2] == Operand::Imm(-1) {
                inst.operands[2] = neon::bytes_moved(&inst, arm).into();
            }
            inst
        };
        all = all
            .iter()
            .flat_map(|inst| {
                choices(arm, field, position).into_iter().map(move |choice| extend(inst, choice))
            })
            .collect();
    }
    // A register that is written twice, or is both the status and what is stored, makes the result unpredictable.
    let has_two = row.mnemonic.starts_with("strex") || arm == Arm::LoadTwo;
    all.retain(|inst| !has_two || !inst.reg(0).overlaps(inst.reg(1)));
    let flagged: Vec<Inst> =
        all.iter().filter(|_| row.has_s_form).map(|inst| inst.clone().setting_flags()).collect();
    all.extend(flagged);
    let conditions = (0..14).map(Condition).cycle();
    let conditional = all
        .iter()
        .filter(|_| row.takes_condition())
        .zip(conditions)
        .map(|(inst, condition)| inst.clone().when(condition));
    [conditional.collect(), all].concat()
}

/// The text and the bytes of every form of every real row that has an encoding. A relocated field holds its addend.
fn all_forms(set: InstructionSet) -> Vec<(String, Vec<u8>)> {
    let describe = |mut inst: Inst| {
        let (mut text, mut bytes) = (Text::default(), Vec::new());
        if set == Thumb && inst.condition() != Condition::ALWAYS && !inst.is(Arm::BranchIf) {
            let it = Arm::It.on(&[i64::from(inst.condition().0 << 4 | 8).into()]);
            print_inst(&mut text, &it, &|_, _| {});
            bytes.extend([inst.condition().0 << 4 | 8, 0xbf]);
            inst.set_in_block();
        }
        // llvm-mc makes these a `movw`, which is as long.
        let is_half_word = || inst.operands[1].imm().is_some_and(|value| (256..65536).contains(&value));
        if set == Thumb && inst.is(Arm::Mov) && !inst.has_s_form() && is_half_word() {
            return None;
        }
        let encoded = encode(&inst, Site { set, misalignment: Some(0), distance: &|_| None })?;
        if set == Thumb && inst.is(Arm::Udf) && encoded.size == 4 {
            inst.set_wide();
        }
        print_inst(&mut text, &inst, &|text, _| _ = text.str("outside"));
        let mut word = encoded.word.to_le_bytes();
        if let Some((kind, _, addend)) = encoded.relocation {
            elf::ELF.store_addend.unwrap()(kind, &mut word, addend);
        }
        bytes.extend(&word[..encoded.size]);
        Some((String::from_utf8(text.bytes).unwrap(), bytes))
    };
    let is_absent = |arm: Arm| {
        use Arm::*;
        let in_thumb = matches!(arm, Rsc | Ldmib | Ldmda | Stmib | Stmda | LoadJump | AddJump);
        // The last three are tested with labels.
        arm.row().mnemonic.is_empty()
            || if set == Thumb { in_thumb } else { arm.row().is_only_thumb }
            || matches!(arm, It | Cbz | Cbnz)
    };
    let of_row = |&arm: &Arm| {
        let encoded: Vec<_> = forms(arm).into_iter().filter_map(describe).collect();
        assert!(!encoded.is_empty(), "{arm:?} has no encoding in {set:?}");
        encoded
    };
    Arm::ALL.iter().filter(|&&arm| !is_absent(arm)).flat_map(of_row).collect()
}

fn text_section(command: &str, input: &[u8]) -> Vec<u8> {
    let script = format!("{command} | /usr/lib/llvm-22/bin/llvm-objcopy -O binary --only-section=.text - -");
    let mut child = Command::new("sh")
        .args(["-c", &script])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && !output.stdout.is_empty(), "LLVM 22 is missing, or refused the text");
    output.stdout
}

fn llvm_mc(set: InstructionSet, text: &str) -> Vec<u8> {
    let architecture = ["armv7", "thumbv7"][set as usize];
    let flags = "-mcpu=cortex-a15 -mattr=+vfp4,+neon -no-deprecated-warn -filetype=obj";
    text_section(
        &format!("/usr/lib/llvm-22/bin/llvm-mc -triple={architecture}-linux-gnueabihf {flags}"),
        text.as_bytes(),
    )
}

fn assembled(set: InstructionSet, text: &str) -> Result<Vec<u8>, String> {
    let (home, mut out) = (Section::usual(SectionKind::Code), Stream::new(true));
    crate::emit::enter_set(&mut out, set);
    for fragment in assemble(
        Source { text: text.as_bytes(), prelude: &[], home: &home, unique: "" },
        &UnifiedSyntax::starting_in(set),
    )? {
        out.align(1 << fragment.align_log2);
        out.append(fragment.code);
    }
    Ok(text_section("cat", &out.finish_for(&elf::ELF)?))
}

fn assert_same(forms: &[(String, Vec<u8>)], mut bytes: &[u8]) {
    for (line, ours) in forms {
        let theirs = bytes.split_off(..ours.len()).unwrap();
        assert!(ours == theirs, "{line} is {ours:02x?}, not {theirs:02x?}");
    }
    assert!(bytes.is_empty());
}

#[test]
fn every_row_encodes_as_llvm_mc_assembles_it() {
    for set in [A32, Thumb] {
        let forms = all_forms(set);
        assert_same(&forms, &llvm_mc(set, &forms.iter().map(|form| form.0.as_str()).collect::<String>()));
    }
}

#[test]
fn printed_instructions_are_read_back_to_the_same_bytes() {
    for set in [A32, Thumb] {
        let forms = all_forms(set);
        assert_same(
            &forms,
            &assembled(set, &forms.iter().map(|form| form.0.as_str()).collect::<String>()).unwrap(),
        );
    }
}

#[test]
fn other_spellings_mean_what_they_do_to_llvm_mc() {
    let both = "add r0, r1, #-4; mov r2, #-1; mov r2, #0x1234; cmp ip, #-7; and r0, r0, #0xffffff00; neg r1, r2; lsls r0, #3
        rrx r0, r1; ldmfd sp!, {r4-r7, pc}; stmia r0, {r1, r2}; ldr r0, [r1, +r2]; dmb; swi 0; vldr.64 d3, [r0]
        vpush {d8-d15}; vpop {q4-q5}; mcr p15, 0, r0, cr7, cr10, 5; movt r0, #:upper16:0x12345678; vmov.f64 d0, #1.0e0
        MOV A1, V2; it cs; movcs fp, sl; ite hs; ldrhhs r0, [r1]; ldrlo r0, [r1]; itete ne; bicsne r8, r1, r2, asl #2
        moveq r0, #1; addne r0, r1, r2; bxeq lr; vmov q0, q9; vand.u8 q0, q1; vadd.u16 d0, d1; vclt.s8 d0, d1, d2
        vext.32 q0, q1, q2, #3; vld1.u8 {q1}, [r0:128]!; vld1.32 {d0-d3}, [r0, :64], r2; vst2.f32 {d0[1], d2[1]}, [r0]
        vzip.32 d0, d1; vdup.f32 q0, r1; vtbl.8 d0, {q1}, d4; vmov.i8 q0, #255; ldr r0, =7; ldr r8, =0x1234
        .p2align 2; adr r8, 1f; ldr r8, 1f; vldr d0, 1f; b 2f; bne 2f; nop; nop; .p2align 2; 1: .long 2f-1b, 0; 2: bl outside; b 1b";
    let own = [
        "ADD R0, #1; ldrd r2, [r0, #8]; addeq r0, r1; muls r0, r1, r2",
        "1: cbz r0, 2f; nop; cbnz r7, 2f; .rept 60; nop; .endr; 2: add.w r0, r0, #1; add r0, r1, #4095; ldr.w r0, [r1]
        beq 3f; .rept 130; nop; .endr; 3: bne 1b; b 4f; .rept 1100; nop; .endr; 4: .inst.n 0xdefe; .inst.w 0xf3af8000
        tbb [pc, r0]; 5: .byte (6f-5b)/2, 0; 6: .p2align 3; .arm; bx lr; .thumb; bx lr",
    ];
    for (set, own) in [A32, Thumb].into_iter().zip(own) {
        for text in [both, own] {
            assert_eq!(assembled(set, text).unwrap(), llvm_mc(set, text), "{set:?}");
        }
    }
}

#[test]
fn what_has_no_encoding_is_refused() {
    let both = "ldr r0, [r1, #4096]; ldr r0, [r0], #4; vldr s0, [r0, #2]; lsl r0, r1, #32; ubfx r0, r1, #30, #3
        vpush {d8, d10}; dmbeq ish; clzs r0, r1; vadd.f32 d0, d1, q2; vmov.f32 s0, #0.1; vshr.s8 d0, d1, #9
        vmul.i64 d0, d1, d2; vmul.i16 d0, d1, d8[0]; vld3.8 {d0-d2}, [r0:128]; vmov.i16 d0, #0x101; .save {r4}";
    let own = [
        "add r0, r1, #0x101; ldrh r0, [r1, r2, lsl #1]; ldrd r1, r2, [r0]; orn r0, r1, r2",
        "moveq r0, #1; add r0, r1, r2, lsl r3; ldr r0, [r1, -r2]; ldr r0, [r1, #-256]; sub sp, r11, #4; rsc r0, r1, r2",
    ];
    for (set, own) in [A32, Thumb].into_iter().zip(own) {
        for line in both.split([';', '\n']).chain(own.split(';')) {
            assert!(assembled(set, line).is_err(), "{line} in {set:?}");
        }
    }
}

#[test]
fn every_rotated_byte_is_found_and_no_other_number() {
    for (byte, rotation) in (0..256u32).flat_map(|byte| (0..16).map(move |rotation| (byte, rotation))) {
        let value = byte.rotate_right(2 * rotation);
        let bits = A32.encode_immediate(value).unwrap();
        assert!(bits >> 8 <= rotation && (bits & 255).rotate_right(2 * (bits >> 8)) == value, "{value:#x}");
    }
    assert!(![0x101, 0x1fe, 0xf000_001f, u32::MAX].into_iter().any(|value| A32.is_immediate(value)));
}
