//! `si-fold-operands`: a short vector instruction can itself fetch its first source from another lane (DPP), or take a byte or
//! a half of either source (SDWA). That spares the move or the extraction. On RDNA a load can also fill the upper half
//! of a word, which spares joining the halves.

use xllc_backend::machine::{Constraint, Definitions, Inst, MachineFunction, Opcode, Operand, Site};
use xllc_backend::pipeline::FunctionContext;
use xllc_ir::{Block, Result};

use crate::instructions::modifier::{DPP, NEGATE, SDWA, SELECT_SHIFT};
use crate::instructions::{Field, Format, I, Row, RowFlags, is_literal, part, row_of};
use crate::plan::Plan;
use crate::processors;
use crate::registers::{V32, VECTOR_BANK};
use crate::subtarget::Subtarget;

/// A source that is fetched further back would stay alive for too long.
const REACH: u32 = 64;

pub fn run(context: &mut FunctionContext) -> Result<()> {
    let (chip, function) = (&context.shared.plan::<Plan>().chip, &mut context.machine);
    let is_foldable = |inst: &Inst| {
        inst.modifiers == DPP
            || joins_halves(chip, inst)
            || chip.has(processors::SDWA) && extracted_part(inst).is_some()
    };
    let is_candidate = |&block: &Block| function[block].insts.iter().any(is_foldable);
    let blocks: Vec<Block> =
        function.blocks_in_layout().filter(|_| chip.has(processors::DPP)).filter(is_candidate).collect();
    if blocks.is_empty() {
        return Ok(());
    }
    let definitions = Definitions::new(function);
    for block in blocks {
        for index in 0..function[block].insts.len() as u32 {
            let site = Site { block, index };
            if joins_halves(chip, &function[site]) {
                load_upper_half(function, &definitions, site);
            }
            let Some(row) = row_of(&function[site]).filter(|row| has_room(chip, row, &function[site])) else {
                continue;
            };
            let folder = Folder { chip, function, definitions: &definitions, site, row };
            if let Some(folded) = folder.with_dpp().or_else(|| folder.with_sdwa()) {
                function[site] = folded;
            }
        }
    }
    Ok(())
}

fn joins_halves(chip: &Subtarget, inst: &Inst) -> bool {
    inst.is(I::v_lshl_or_b32) && inst.operands[2] == Operand::Imm(16) && I::load_short_d16_hi.is_on(chip)
}

fn load_upper_half(function: &mut MachineFunction, definitions: &Definitions, join: Site) -> Option<()> {
    let load = |at: usize| {
        let half = function[join].operands[at].as_use().filter(|&half| definitions.has_one_use(half))?;
        let site = definitions.site(half).filter(|site| site.block == join.block)?;
        let id = [(I::load_ushort, I::load_short_d16_hi), (I::ds_read_u16, I::ds_read_u16_d16_hi)]
            .into_iter()
            .find(|each| function[site].is(each.0))?
            .1;
        // Not from the frame.
        function[site].operands.last()?.imm().map(|_| (site, id))
    };
    let ((high, id), _) = load(1).zip(load(3)).filter(|(high, low)| low.0.index < high.0.index)?;
    let (result, low, unused) = (function[join].reg(0), function[join].operands[3], function.new_reg(V32));
    function[join] = Inst::new(Opcode::UNDEF, &[Operand::def(unused)]);
    let inst = &mut function[high];
    (inst.opcode, inst.operands[0]) =
        (id.into(), Operand::Def(result, Constraint::Tied(inst.operands.len() as u16)));
    inst.operands.push(low);
    Some(())
}

fn has_room(chip: &Subtarget, row: &Row, inst: &Inst) -> bool {
    row.format == Format::Vop
        && inst.modifiers == 0
        && inst.operands.len() == row.fields.len()
        && matches!(row.fields.as_slice(), [Field::V1, sources @ ..] if sources.iter().all(|field| matches!(field, Field::B32 | Field::F32 | Field::F16)))
        && matches!(inst.operands[0], Operand::Def(_, Constraint::Any))
        && row.has_short_form(chip)
        && !row.has(RowFlags::PLAIN | RowFlags::DOT | RowFlags::CONSTANT)
        && !row.needs.has(processors::FP8)
}

/// The source, the part of it that an instruction extracts, and whether it extends the sign.
fn extracted_part(inst: &Inst) -> Option<(Operand, u32, bool)> {
    let id = row_of(inst).filter(|_| inst.modifiers == 0)?.id;
    let (source, start, bits) = match (id, &inst.operands[..]) {
        (I::v_lshrrev_b32 | I::v_ashrrev_i32, &[_, Operand::Imm(by), source]) => (source, by, 32 - by),
        (I::v_and_b32, &[_, Operand::Imm(mask @ (0xff | 0xffff)), source]) => {
            (source, 0, mask.count_ones().into())
        }
        (I::v_bfe_u32 | I::v_bfe_i32, &[_, source, Operand::Imm(start), Operand::Imm(bits)]) => {
            (source, start, bits)
        }
        _ => return None,
    };
    let part = match (start, bits) {
        (0 | 8 | 16 | 24, 8) => start as u32 / 8,
        (0, 16) => part::LOW_HALF,
        (16, 16) => part::HIGH_HALF,
        _ => return None,
    };
    source.as_use().map(|_| (source, part, matches!(id, I::v_ashrrev_i32 | I::v_bfe_i32)))
}

struct Folder<'a> {
    chip: &'a Subtarget,
    function: &'a MachineFunction,
    definitions: &'a Definitions,
    site: Site,
    row: &'static Row,
}

impl Folder<'_> {
    /// The instruction shortly before that makes a source for this one alone.
    fn maker(&self, source: Operand) -> Option<&Inst> {
        let reg = source.as_use().filter(|&reg| self.definitions.has_one_use(reg))?;
        let site = self
            .definitions
            .site(reg)
            .filter(|site| site.block == self.site.block && self.site.index - site.index < REACH)?;
        Some(&self.function[site])
    }

    fn with_dpp(&self) -> Option<Inst> {
        let inst = &self.function[self.site];
        let is_vector = |source: &Operand| {
            source.reg().is_some_and(|reg| self.function.bank_of(reg) == Some(VECTOR_BANK))
        };
        // With halves, the short encoding may not reach the registers.
        if !inst.operands[1..].iter().all(is_vector)
            || self.row.has(RowFlags::NARROWS)
            || self.row.fields.contains(&Field::F16)
        {
            return None;
        }
        (1..inst.operands.len()).find_map(|at| {
            // A move that keeps no old lanes.
            let maker = self
                .maker(inst.operands[at])
                .filter(|maker| maker.is(I::v_mov_b32) && maker.modifiers == DPP)?;
            let [_, moved, lanes, control] = maker.operands[..] else { return None };
            let id = if at == 1 {
                self.row.id
            } else {
                self.row.exchanged(self.chip).filter(|_| self.row.has(RowFlags::COMMUTES))?
            };
            let mut folded = Inst { modifiers: DPP, ..inst.derive(id, &inst.operands) };
            folded.operands.swap(1, at);
            folded.operands[1] = moved;
            folded.operands.extend([lanes, control]);
            Some(folded)
        })
    }

    fn with_sdwa(&self) -> Option<Inst> {
        let inst = &self.function[self.site];
        let extraction = |source: Operand| self.maker(source).and_then(extracted_part);
        if !self.chip.has(processors::SDWA)
            || inst.operands[1..].iter().all(|&source| extraction(source).is_none())
        {
            return None;
        }
        let mut folded = Inst { modifiers: SDWA, ..inst.clone() };
        for (index, &field) in (0..).zip(self.row.sources()) {
            let source = &mut folded.operands[index as usize + 1];
            let (whole, part, is_signed) = extraction(*source).unwrap_or((*source, part::WHOLE, false));
            let is_scalar = whole.reg().is_some_and(|reg| self.function.bank_of(reg) != Some(VECTOR_BANK));
            let is_half = field == Field::F16 && part >= part::LOW_HALF;
            if is_literal(self.chip, whole, field)
                || field.is_float() && part != part::WHOLE && !is_half
                || is_scalar && whole != *source
            {
                return None;
            }
            *source = whole;
            folded.modifiers |=
                part << (SELECT_SHIFT + 3 * index) | (u32::from(is_signed && !is_half) * NEGATE) << index;
        }
        Some(folded)
    }
}
