//! Follows where each bit of a word comes from, to drop what only moves bits about.
//!
//! A word is described as a run of another word's bits, extended by zeros or by its sign. An extension that
//! changes no bit goes; stores, bit tests, multiplies and joins of half-words take their bits straight from the source.

use cranelift_entity::EntityRef;
use xllc_backend::machine::{Inst, Reg, Renames, Tour};
use xllc_backend::operands;
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::Result;

use crate::instructions::accesses::Accesses;
use crate::instructions::{Hex, Kind};
use crate::packet::stored_operand;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Field {
    source: Reg,
    offset: u8,
    width: u8,
    signed: bool,
}

impl Field {
    fn whole(source: Reg) -> Self {
        Self { source, offset: 0, width: 32, signed: false }
    }

    /// The run of this word's bits from `offset`, if it is a run of the source's too.
    fn part(self, offset: u8, width: u8, signed: bool) -> Option<Self> {
        let inside = self.width.checked_sub(offset).filter(|&inside| inside > 0 && width > 0)?;
        let (width, signed) = if width <= inside {
            (width, signed)
        } else {
            (inside, (signed || !self.signed).then_some(self.signed)?)
        };
        Some(Self { source: self.source, offset: self.offset + offset, width, signed })
    }
}

struct Origins(Vec<Option<Field>>);

impl Origins {
    fn of(&self, reg: Reg) -> Field {
        reg.as_virtual().and_then(|value| self.0[value.index()]).unwrap_or(Field::whole(reg))
    }
}

/// The bits that an instruction takes from its operand 1, as offset, width and whether it extends the sign.
fn taken_bits(inst: &Inst) -> Option<(u8, u8, bool)> {
    let number = |index: usize| inst.operands[index].imm().map(|number| number as u8);
    Some(match Hex::of(inst)? {
        hex @ (Hex::Sxtb | Hex::Zxtb) => (0, 8, hex == Hex::Sxtb),
        hex @ (Hex::Sxth | Hex::Zxth) => (0, 16, hex == Hex::Sxth),
        Hex::Asrh => (16, 16, true),
        hex @ (Hex::LsrImm | Hex::AsrImm) => (number(2)?, 32 - number(2)?, hex == Hex::AsrImm),
        hex @ (Hex::ExtractUnsigned | Hex::ExtractSigned) => {
            (number(3)?, number(2)?, hex == Hex::ExtractSigned)
        }
        _ => return None,
    })
    .filter(|&(offset, width, _)| offset + width <= 32)
}

/// How many bits an instruction's own result has, and whether the rest repeat its sign.
fn own_bits(hex: Hex) -> Option<(u8, bool)> {
    match hex {
        Hex::SaturateByte => Some((8, true)),
        Hex::SaturateUnsignedByte => Some((8, false)),
        Hex::SaturateHalf | Hex::AddHalves | Hex::SubHalves => Some((16, true)),
        Hex::SaturateUnsignedHalf => Some((16, false)),
        _ if hex.row().kind != Kind::Load => None,
        _ => Accesses::of(hex)
            .filter(|(loads, _)| loads.bytes < 4)
            .map(|(loads, _)| (8 * loads.bytes, loads.is_signed)),
    }
}

/// For each way to multiply, its row for words, and those for the low halves, a high and a low one, and the high ones.
const PRODUCTS: [[Hex; 4]; 3] = [
    [Hex::Mul, Hex::MulHalves, Hex::MulHighLow, Hex::MulHighHigh],
    [Hex::MulAdd, Hex::MulAddHalves, Hex::M2_mpy_acc_hl_s0, Hex::M2_mpy_acc_hh_s0],
    [Hex::MulSub, Hex::MulSubHalves, Hex::M2_mpy_nac_hl_s0, Hex::M2_mpy_nac_hh_s0],
];

/// By which half goes high, and which goes low.
const COMBINES: [[Hex; 2]; 2] =
    [[Hex::CombineLowHalves, Hex::A2_combine_lh], [Hex::CombineHighLow, Hex::A2_combine_hh]];

/// The width of two unsigned fields that `inst` has joined.
fn joined_bits(inst: &Inst, origins: &Origins) -> Option<(u8, bool)> {
    let shift = inst.is(Hex::OrShlImm).then(|| inst.operands[3].imm())?? as u8;
    let [low, high] = [1, 2].map(|index| origins.of(inst.reg(index)));
    let width = low.width.max(high.width + shift);
    (!low.signed && !high.signed && width < 32).then_some((width, false))
}

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let function = &mut context.machine;
    let (mut origins, mut renames) = (Origins(vec![None; function.registers.len()]), Renames::default());
    let order = context.analyses.order(function);
    let mut tour = Tour::new(order.blocks());
    while let Some(block) = tour.next(function) {
        for inst in &mut function[block].insts {
            let Some(hex) = Hex::of(inst) else { continue };
            let field = if let Some((offset, width, signed)) = taken_bits(inst) {
                let (operand, before) = (inst.reg(1), origins.of(inst.reg(1)));
                let field =
                    before.part(offset, width, signed).or(Field::whole(operand).part(offset, width, signed));
                inst.virtual_defs()
                    .filter(|_| field == Some(before))
                    .for_each(|value| renames.insert(value, operand));
                field
            } else {
                look_through(inst, hex, &origins);
                own_bits(hex).or_else(|| joined_bits(inst, &origins)).map(|(width, signed)| Field {
                    source: inst.reg(0),
                    offset: 0,
                    width,
                    signed,
                })
            };
            if let Some(value) = field.and(inst.virtual_defs().next()) {
                origins.0[value.index()] = field;
            }
        }
    }
    renames.apply(function);
    Ok(())
}

fn look_through(inst: &mut Inst, hex: Hex, origins: &Origins) -> Option<()> {
    let half = |index: usize| {
        Some(origins.of(inst.reg(index))).filter(|field| field.width >= 16 && field.offset % 16 == 0)
    };
    match hex {
        Hex::TestBitImm | Hex::TestNotBitImm => {
            let bit = origins.of(inst.reg(1)).part(inst.operands[2].imm()? as u8, 1, false)?;
            inst.operands[1..].copy_from_slice(&operands![bit.source, i64::from(bit.offset)]);
        }
        _ if let Some(&[_, low_low, high_low, high_high]) =
            PRODUCTS.iter().find(|rows| rows[..2].contains(&hex)) =>
        {
            let first = inst.operands.len() - 2;
            let mut halves = [half(first)?, half(first + 1)?];
            halves.sort_by_key(|field| field.offset == 0);
            if halves[0].offset == 16
                && (hex == low_low || halves.iter().all(|field| field.width == 16 && field.signed))
            {
                inst.opcode = if halves[1].offset == 16 { high_high } else { high_low }.into();
                inst.operands[first..].copy_from_slice(&operands![halves[0].source, halves[1].source]);
            }
        }
        // `combine` runs in any slot, and overwrites neither operand.
        Hex::OrShlImm if inst.operands[3] == 16.into() => {
            let kept = Some(origins.of(inst.reg(1))).filter(|field| field.width <= 16 && !field.signed)?;
            let part = |field: Option<Field>, own: Reg| {
                field.map_or((own, 0), |field| (field.source, usize::from(field.offset / 16)))
            };
            let (low, high) = (part(half(1).map(|_| kept), inst.reg(1)), part(half(2), inst.reg(2)));
            let combined = COMBINES[high.1][low.1].with(&[inst.reg(0)], &operands![high.0, low.0]);
            *inst = inst.derive(combined.opcode, &combined.operands);
        }
        _ => {
            let (index, bits) = (stored_operand(hex)?, 8 * Accesses::of(hex)?.0.bytes);
            let field = Some(origins.of(inst.reg(index))).filter(|field| bits < 32 && field.width >= bits)?;
            if field.offset == 16 && hex == Hex::StoreH {
                inst.opcode = Hex::StoreHighHalf.into();
            } else if field.offset != 0 {
                return None;
            }
            inst.operands[index] = field.source.into();
        }
    }
    Some(())
}
