//! An instruction as text, in the unified syntax.

use std::fmt::Write;

use xllc_backend::machine::{Class, Inst, Operand, Reg};
use xllc_isel::inline_asm::AsmOperand;
use xllc_mc::Text;

use crate::instructions::{
    Arm, ArmInst, Condition, DOMAINS, Field, Indexing, Letter, Reach, Row, Shift, Spread, decode_float,
};
use crate::registers::{CORE_NAMES, PAIR, S0, is_vfp, number_of, numbered};

/// Writes a block, or a symbol and its offset.
pub type Names<'a> = &'a dyn Fn(&mut Text, Operand);

/// A pair goes by its first register.
#[inline]
fn register(text: &mut Text, reg: Reg) -> &mut Text {
    match is_vfp(reg) {
        false => text.str(CORE_NAMES[reg.start() as usize]),
        true => text.byte(b"sdq"[usize::from(reg.width() / 2)]).uint(number_of(reg)),
    }
}

fn shift_by_constant(text: &mut Text, shift: Shift) {
    match shift {
        Shift::NONE => text,
        Shift::THROUGH_CARRY => text.str(", rrx"),
        _ => text.str(", ").str(shift.kind().name()).str(" #").uint(shift.amount()),
    };
}

/// What follows a shifted register. The shift's name is left out if it `is_mnemonic`.
fn shift_amount(text: &mut Text, shift: Shift, by_register: Option<Reg>, is_mnemonic: bool) {
    match by_register {
        Some(amount) if is_mnemonic => _ = register(text.str(", "), amount),
        Some(amount) => _ = register(text.str(", ").str(shift.kind().name()).byte(b' '), amount),
        None if is_mnemonic => _ = text.str(", #").uint(shift.amount()),
        None => shift_by_constant(text, shift),
    }
}

fn half_of_address(text: &mut Text, symbol: Operand, is_upper: bool, names: Names) {
    text.str(if is_upper { "#:upper16:" } else { "#:lower16:" });
    if matches!(symbol, Operand::Symbol { offset: 0, .. }) {
        names(text, symbol);
    } else {
        names(text.byte(b'('), symbol);
        text.byte(b')');
    }
}

pub fn print_list(text: &mut Text, class: Class, mask: u32) {
    let mut separator = "{";
    for number in (0..32).filter(|number| mask >> number & 1 != 0) {
        register(text.str(std::mem::replace(&mut separator, ", ")), numbered(class, number));
    }
    text.byte(b'}');
}

fn address(text: &mut Text, inst: &Inst, base: Reg, offset: Operand) {
    let indexing = inst.indexing();
    register(text.byte(b'['), base).str(if indexing == Indexing::After { "]" } else { "" });
    match offset {
        Operand::Imm(0) if indexing == Indexing::Offset => {}
        Operand::Imm(bytes) => _ = text.str(", #").int(bytes),
        _ => {
            register(text.str(if inst.subtracts() { ", -" } else { ", " }), offset.reg().expect("an index"));
            shift_by_constant(text, inst.shift());
        }
    }
    text.str(["]", "]!", ""][indexing as usize]);
}

fn address_of_elements(text: &mut Text, inst: &Inst, base: Reg, step: Operand) {
    register(text.byte(b'['), base);
    if let log2 @ 1.. = inst.elements().align_log2 {
        text.byte(b':').uint(8u32 << log2);
    }
    match step.reg() {
        Some(step) => register(text.str("], "), step),
        None => text.str(if inst.indexing() == Indexing::Offset { "]" } else { "]!" }),
    };
}

fn structures(text: &mut Text, inst: &Inst, run: Reg, spread: Spread) {
    let (elements, mut separator) = (inst.elements(), "{d");
    for number in elements.listed(run) {
        text.str(std::mem::replace(&mut separator, ", d")).uint(number);
        match spread {
            Spread::Whole => {}
            Spread::OneLane => _ = text.byte(b'[').uint(elements.lane).byte(b']'),
            Spread::AllLanes => _ = text.str("[]"),
        }
    }
    text.byte(b'}');
}

fn lane_type(text: &mut Text, inst: &Inst, row: &Row) {
    let elements = inst.elements();
    let letter = match row.lanes.letter {
        Letter::Spelled => {
            text.raw(row.suffix.as_bytes());
            return;
        }
        Letter::Bare => ".",
        Letter::I => ".i",
        Letter::F => ".f",
        Letter::Either(_) if elements.is_unsigned => ".u",
        Letter::S | Letter::Either(_) => ".s",
    };
    text.str(letter).uint(elements.bits() << u8::from(row.lanes.is_named_wide));
}

/// The first condition is in the high bits. Below come the lowest bits of the others, and then a one.
fn print_it(text: &mut Text, bits: u8) {
    text.str("\tit");
    for at in (bits.trailing_zeros() + 1..4).rev() {
        text.byte(if (bits >> at ^ bits >> 4) & 1 == 0 { b't' } else { b'e' });
    }
    text.byte(b'\t').str(Condition(bits >> 4).name()).byte(b'\n');
}

pub fn print_inst(text: &mut Text, inst: &Inst, names: Names) {
    let (arm, shift) = (Arm::of(inst).expect("a row of the table"), inst.shift());
    if let (Arm::It, &[Operand::Imm(bits)]) = (arm, &inst.operands[..]) {
        return print_it(text, bits as u8);
    }
    // A shifted move goes by its shift's name.
    let (row, is_shift) =
        (arm.row(), arm == Arm::Mov && shift != Shift::NONE && shift != Shift::THROUGH_CARRY);
    text.byte(b'\t').raw(if is_shift { shift.kind().name().as_bytes() } else { row.mnemonic.as_bytes() });
    if inst.modifiers != 0 {
        text.str(if inst.has_s_form() { "s" } else { "" }).str(inst.condition().name());
        // Of all else, an assembler finds the width by itself.
        text.str(if arm == Arm::Udf && inst.is_wide() { ".w" } else { "" });
    }
    lane_type(text, inst, row);
    let mut operands = inst.operands.iter().copied();
    let mut next = || operands.next().expect("an operand for each field");
    let reg = |operand: Operand| operand.reg().expect("a register");
    let imm = |operand: Operand| operand.imm().expect("a number");
    for (index, &field) in row.fields.iter().enumerate() {
        text.str(if index == 0 { "\t" } else { ", " });
        if let Field::Keyword(word) = field {
            text.str(word);
            continue;
        }
        let operand = next();
        match field {
            Field::Register { class: PAIR, .. } => {
                register(register(text, reg(operand).low()).str(", "), reg(operand).high());
            }
            Field::Register { .. } | Field::Repeated | Field::Vector { .. } => {
                _ = register(text, reg(operand))
            }
            Field::Flexible | Field::HalfWord { .. } if let Operand::Imm(value) = operand => {
                _ = text.byte(b'#').uint(value as u32)
            }
            Field::Flexible | Field::Rotated | Field::Saturated | Field::Packed(_) => {
                register(text, reg(operand));
                let amount = shift.is_by_register().then(|| reg(next()));
                shift_amount(text, shift, amount, is_shift);
            }
            Field::Address(Reach::Elements) => address_of_elements(text, inst, reg(operand), next()),
            Field::TableIndex(shift) => {
                register(register(text.byte(b'['), reg(operand)).str(", "), reg(next()));
                text.str(["]", ", lsl #1]"][shift as usize]);
            }
            Field::Address(_) => match (operand.reg(), next()) {
                (Some(base), offset) => address(text, inst, base, offset),
                (None, _) => names(text, operand),
            },
            Field::Exclusive => _ = register(text.byte(b'['), reg(operand)).byte(b']'),
            Field::Base => {
                let writes_back = inst.indexing() != Indexing::Offset;
                register(text, reg(operand)).str(if writes_back { "!" } else { "" });
            }
            Field::List(class) => print_list(text, class, imm(operand) as u32),
            Field::Number { prefix, .. } => _ = text.str(prefix).int(imm(operand)),
            Field::HalfWord { is_upper } => half_of_address(text, operand, is_upper, names),
            Field::Bits { .. } => _ = text.byte(b'#').int(imm(operand)).str(", #").int(imm(next())),
            Field::FloatConstant => _ = write!(text, "#{:?}", decode_float(imm(operand) as u8)),
            Field::Lane => {
                let unit = reg(operand).start() - S0;
                text.byte(b'd').uint(unit / 2).byte(b'[').uint(unit % 2).byte(b']');
            }
            Field::Target => names(text, operand),
            Field::Domain => {
                _ = text.str(DOMAINS.iter().find(|each| each.1 == imm(operand)).expect("a domain").0)
            }
            Field::Conditions | Field::Keyword(_) => {}
            Field::Scalar | Field::SpreadLane | Field::MovedLane(_) => {
                register(text, reg(operand)).byte(b'[').uint(inst.elements().lane).byte(b']');
            }
            Field::LeftShift | Field::RightShift | Field::WholeLane | Field::FirstLane => {
                text.byte(b'#').int(imm(operand));
            }
            Field::LaneConstant => _ = write!(text, "#{:#x}", imm(operand)),
            Field::Table => structures(text, inst, reg(operand), Spread::Whole),
            Field::Structures(_, spread) => structures(text, inst, reg(operand), spread),
        }
    }
    text.byte(b'\n');
}

/// Writes an operand of inline assembly, or says that its modifier does not suit it.
pub fn print_asm_operand(
    text: &mut Text,
    AsmOperand { operand, is_memory, modifier, .. }: AsmOperand,
    names: Names,
) -> bool {
    let is_pair = |reg: Reg| !is_vfp(reg) && reg.width() == 2;
    match (operand, modifier) {
        (Operand::Use(reg, _), "m") if is_memory => _ = register(text, reg),
        (Operand::Use(reg, _), "" | "A" | "a") if is_memory || modifier == "a" => {
            _ = register(text.byte(b'['), reg).byte(b']')
        }
        _ if is_memory => return false,
        (Operand::Def(reg, _) | Operand::Use(reg, _), "" | "P" | "q") => _ = register(text, reg),
        (Operand::Def(reg, _) | Operand::Use(reg, _), "Q") if is_pair(reg) => _ = register(text, reg.low()),
        (Operand::Def(reg, _) | Operand::Use(reg, _), "R" | "H") if is_pair(reg) => {
            _ = register(text, reg.high())
        }
        (Operand::Def(reg, _) | Operand::Use(reg, _), "e" | "f") if reg.width() == 4 => {
            _ = register(text, if modifier == "e" { reg.low() } else { reg.high() })
        }
        (Operand::Def(reg, _) | Operand::Use(reg, _), "y") if is_vfp(reg) && reg.width() == 1 => {
            _ = text.byte(b'd').uint(number_of(reg) / 2).byte(b'[').uint(number_of(reg) % 2).byte(b']')
        }
        (Operand::Imm(value), "") => _ = text.byte(b'#').int(value),
        (Operand::Imm(value), "P") => _ = text.int(value),
        (Operand::Imm(value), "B") => _ = text.int(!value),
        (Operand::Imm(value), "L") => _ = text.int(value & 0xffff),
        (Operand::Symbol { .. }, "" | "c" | "P") => names(text, operand),
        _ => return false,
    }
    true
}
