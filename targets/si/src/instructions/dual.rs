//! The halves of a `v_dual`, which issues two vector instructions at once.

use xllc_backend::machine::{Inst, Operand};

use super::{I, Row, modifier};

/// By opcode. The last three can only come second.
#[rustfmt::skip]
const HALVES: [(I, u32); 16] = [
    (I::v_fmac_f32, 0), (I::v_fmaak_f32, 1), (I::v_fmamk_f32, 2), (I::v_mul_f32, 3), (I::v_add_f32, 4), (I::v_sub_f32, 5),
    (I::v_subrev_f32, 6), (I::v_mul_legacy_f32, 7), (I::v_mov_b32, 8), (I::v_cndmask_b32, 9), (I::v_max_f32, 10),
    (I::v_min_f32, 11), (I::v_dot2c_f32_f16, 12), (I::v_add_u32, 16), (I::v_lshlrev_b32, 17), (I::v_and_b32, 18),
];

/// The modifiers that hold each half's opcode.
const CODES: [u32; 2] = [modifier::CONDITION, 31 << modifier::SELECT_SHIFT];

pub fn code_of(id: I) -> Option<u32> {
    HALVES.iter().find(|half| half.0 == id).map(|half| half.1)
}

pub fn may_come_first(code: u32) -> bool {
    code < 16
}

pub struct Half<'a> {
    pub row: &'static Row,
    pub code: u32,
    pub result: Operand,
    /// As in the row's own instruction, filled up to three.
    pub sources: &'a [Operand],
}

pub fn halves(inst: &Inst) -> [Half<'_>; 2] {
    [0, 1].map(|index| {
        let code = modifier::field(inst.modifiers, CODES[index]);
        let row = HALVES.iter().find(|half| half.1 == code).expect("an opcode of the list").0.row();
        Half { row, code, result: inst.operands[index], sources: &inst.operands[2 + 3 * index..][..3] }
    })
}

/// The pair of two instructions with these opcodes.
pub fn pair(both: [(&Inst, u32); 2]) -> Inst {
    let mut inst = both[0].0.derive(I::v_dual, &both.map(|(half, _)| Operand::def(half.reg(0))));
    for ((half, code), mask) in both.into_iter().zip(CODES) {
        inst.operands.extend((1..4).map(|index| half.operands.get(index).copied().unwrap_or(Operand::Undef)));
        inst.modifiers |= code << mask.trailing_zeros();
    }
    inst
}
