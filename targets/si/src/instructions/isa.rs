//! What shared code is told of the table, for each family of processors.

use xllc_backend::instruction_table;
use xllc_backend::machine::{Constraint, Inst, InstInfo, Isa, MachineFunction, OperandKind, RegSet, Traits};

use super::{Field, Format, I, ROWS, Row, RowFlags, condition, condition_of, modifier};
use crate::processors::{CDNA3_MATRICES, MFMA};
use crate::registers::{A0, BANKS, CLASSES, EVEN_CLASSES, EXEC, SPARE_VGPR, class};
use crate::subtarget::Subtarget;

const MEANINGS: &[(RowFlags, Traits)] = &[
    (RowFlags::LOAD, Traits::LOAD),
    (RowFlags::STORE, Traits::STORE),
    (RowFlags::EFFECT.union(RowFlags::MASKS), Traits::SIDE_EFFECTS),
    (RowFlags::CONVERGENT.union(RowFlags::MASKS).union(RowFlags::MATRIX), Traits::CONVERGENT),
    (RowFlags::BARRIER, Traits::SCHEDULING_BARRIER),
    (RowFlags::BRANCH.union(RowFlags::RETURN), Traits::TERMINATOR),
    (RowFlags::MAYBE, Traits::CONDITIONAL),
    (RowFlags::CALL, Traits::CALL),
    (RowFlags::RETURN, Traits::RETURN),
    (RowFlags::OPENS, Traits::OPENS_BLOCK),
    (RowFlags::CONSTANT, Traits::REMATERIALIZE),
];

/// `mask_latency` is that of a vector instruction that writes a lane mask.
const fn info(row: &Row, mask_words: u8, mask_latency: u8) -> InstInfo {
    let mut info = InstInfo { needs: row.needs, ..InstInfo::PLAIN };
    let mut index = 0;
    while index < MEANINGS.len() {
        if row.has(MEANINGS[index].0) {
            info.traits = info.traits.union(MEANINGS[index].1);
        }
        index += 1;
    }
    info.latency = match row.format {
        Format::Memory if row.has(RowFlags::LOAD) => 80,
        Format::Ds | Format::Smem if row.has(RowFlags::LOAD) => 8,
        Format::Vop if matches!(row.fields.as_slice(), [Field::Mask, ..]) => mask_latency,
        // Other waves hide these, and the order of selection keeps carries and tuples together.
        _ => 0,
    };
    let mut fields = row.fields.as_slice();
    while let [field, rest @ ..] = fields {
        // A mask holds zeros for the idle lanes, so one from another trip of a loop would not do.
        if matches!(field, Field::Mask) {
            info.traits = info.traits.union(Traits::CONVERGENT);
        }
        info.operands.push(match field {
            // These may be AGPRs.
            _ if row.has(RowFlags::MATRIX) || matches!(field, Field::A1) => OperandKind::Other,
            Field::Mask => OperandKind::Def(class(false, mask_words), Constraint::Any),
            _ if field.is_result() => {
                OperandKind::Def(class(!field.is_scalar_result(), field.width()), Constraint::Any)
            }
            Field::Lanes | Field::Vcc => OperandKind::Use(class(false, mask_words)),
            Field::K16 => OperandKind::Imm { min: -0x8000, max: 0xffff, shift: 0 },
            _ => OperandKind::Other,
        });
        fields = rest;
    }
    if row.has(RowFlags::MASKS) { info.with_implicit(&[], &[EXEC.start(), EXEC.start() + 1]) } else { info }
}

static GCN: Isa = Isa {
    banks: BANKS.split_at(2).0,
    classes: &CLASSES,
    instructions: instruction_table!(ROWS.len(), |row| info(&ROWS[row], 2, 0)),
    row_name: |row| &ROWS[row].name,
    invert_branch,
    commute: |_| false,
    issue_width: 1,
};

static CDNA2: Isa = Isa { classes: EVEN_CLASSES.split_at(CLASSES.len()).0, ..GCN };

/// A mask cannot be read for two states, which other work should fill.
static CDNA3: Isa =
    Isa { instructions: instruction_table!(ROWS.len(), |row| info(&ROWS[row], 2, 3)), ..CDNA2 };

/// Its sets of registers are larger, so only the functions that need AGPRs pay for them.
static WITH_ACCUMULATORS: Isa = Isa { banks: &BANKS, classes: &EVEN_CLASSES, ..CDNA3 };

static RDNA: Isa = Isa { instructions: instruction_table!(ROWS.len(), |row| info(&ROWS[row], 1, 0)), ..GCN };

pub fn isa_of(chip: &Subtarget) -> &'static Isa {
    if chip.mask_words() == 1 {
        &RDNA
    } else if chip.has(CDNA3_MATRICES) {
        &CDNA3
    } else if chip.has(MFMA) {
        &CDNA2
    } else {
        &GCN
    }
}

/// Lets a function name AGPRs, and have so many of them allocated.
pub fn with_accumulators(function: &mut MachineFunction, allocatable: u16) {
    function.isa = &WITH_ACCUMULATORS;
    if allocatable > 0 {
        function.allocatable =
            (function.allocatable - RegSet::of(SPARE_VGPR.units())).with(A0..A0 + allocatable);
    }
}

fn invert_branch(inst: &mut Inst) -> bool {
    if inst.is(I::branch_if) {
        let inverse = condition::inverse(condition_of(inst));
        inst.modifiers = inst.modifiers & !modifier::CONDITION | inverse << modifier::CONDITION_SHIFT;
    } else {
        inst.modifiers ^= modifier::INVERTED;
    }
    true
}
