//! The intrinsics of matrix instructions and dot products.

use xllc_backend::expr::Expr;
use xllc_backend::intrinsics::Effect::{AcrossLanes, Pure};
use xllc_backend::intrinsics::Spread::Divergent;
use xllc_backend::intrinsics::{Row, row};
use xllc_ir::Type;

use super::Role::{Bits, Source, Zero};
use super::lower::Site;
use super::{Action, Role};
use crate::instructions::I;
use crate::instructions::modifier::{ABID, BLGP, CBSZ, CLAMP, NEGATE, SCALE_BYTES, SCALED, SELECT};
use crate::legalize::instruction;
use crate::processors::{CDNA4_INSTRUCTIONS, FMAC};

const PLAIN: &[Role] = &[Source; 3];
const CLAMPED: &[Role] = &[Source, Source, Source, Bits(CLAMP)];
const IN_HALVES: &[Role] = &[Source, Source, Source, Bits(SELECT << 2)];
const WITH_SIGNS: &[Role] = &[Bits(NEGATE), Source, Bits(NEGATE << 1), Source, Source, Bits(CLAMP)];

const fn matrix(
    name: &'static str,
    signature: &'static str,
    ids: &'static [I],
    roles: &'static [Role],
) -> Row<Action> {
    let needs = if ids.len() == 1 { ids[0].row().needs } else { crate::processors::MFMA };
    row(name, signature, AcrossLanes, Action::Form(ids, roles)).spreading(Divergent).needing(needs)
}

const fn mfma(name: &'static str, signature: &'static str, ids: &'static [I]) -> Row<Action> {
    matrix(name, signature, ids, &[Source, Source, Source, Bits(CBSZ), Bits(ABID), Bits(BLGP)])
}

const fn scaled(name: &'static str, signature: &'static str, id: I) -> Row<Action> {
    row(name, signature, AcrossLanes, Action::ScaledMatrix(id))
        .spreading(Divergent)
        .needing(CDNA4_INSTRUCTIONS)
}

const fn dot(name: &'static str, signature: &'static str, action: Action) -> Row<Action> {
    row(name, signature, Pure, action).needing(FMAC)
}

/// After `llvm.amdgcn.`. Of two WMMA rows with one name, the first is gfx11's.
#[rustfmt::skip]
pub static ROWS: &[Row<Action>] = &[
    mfma("mfma.f32.32x32x1f32", "v32f32:r32*2,=,imm*3", &[I::v_mfma_f32_32x32x1_2b_f32]),
    mfma("mfma.f32.16x16x1f32", "v16f32:r32*2,=,imm*3", &[I::v_mfma_f32_16x16x1_4b_f32]),
    mfma("mfma.f32.4x4x1f32", "v4f32:r32*2,=,imm*3", &[I::v_mfma_f32_4x4x1_16b_f32]),
    mfma("mfma.f32.32x32x2f32", "v16f32:r32*2,=,imm*3", &[I::v_mfma_f32_32x32x2_f32]),
    mfma("mfma.f32.16x16x4f32", "v4f32:r32*2,=,imm*3", &[I::v_mfma_f32_16x16x4_f32]),
    mfma("mfma.f32.32x32x4f16", "v32f32:r64*2,=,imm*3", &[I::v_mfma_f32_32x32x4_2b_f16]),
    mfma("mfma.f32.16x16x4f16", "v16f32:r64*2,=,imm*3", &[I::v_mfma_f32_16x16x4_4b_f16]),
    mfma("mfma.f32.4x4x4f16", "v4f32:r64*2,=,imm*3", &[I::v_mfma_f32_4x4x4_16b_f16]),
    mfma("mfma.f32.32x32x8f16", "v16f32:r64*2,=,imm*3", &[I::v_mfma_f32_32x32x8_f16]),
    mfma("mfma.f32.16x16x16f16", "v4f32:r64*2,=,imm*3", &[I::v_mfma_f32_16x16x16_f16]),
    mfma("mfma.f32.32x32x4bf16.1k", "v32f32:r64*2,=,imm*3", &[I::v_mfma_f32_32x32x4_2b_bf16, I::v_mfma_f32_32x32x4bf16_1k]),
    mfma("mfma.f32.16x16x4bf16.1k", "v16f32:r64*2,=,imm*3", &[I::v_mfma_f32_16x16x4_4b_bf16, I::v_mfma_f32_16x16x4bf16_1k]),
    mfma("mfma.f32.4x4x4bf16.1k", "v4f32:r64*2,=,imm*3", &[I::v_mfma_f32_4x4x4_16b_bf16, I::v_mfma_f32_4x4x4bf16_1k]),
    mfma("mfma.f32.32x32x8bf16.1k", "v16f32:r64*2,=,imm*3", &[I::v_mfma_f32_32x32x8_bf16, I::v_mfma_f32_32x32x8bf16_1k]),
    mfma("mfma.f32.16x16x16bf16.1k", "v4f32:r64*2,=,imm*3", &[I::v_mfma_f32_16x16x16_bf16, I::v_mfma_f32_16x16x16bf16_1k]),
    mfma("mfma.i32.32x32x4i8", "v32i32:r32*2,=,imm*3", &[I::v_mfma_i32_32x32x4_2b_i8]),
    mfma("mfma.i32.16x16x4i8", "v16i32:r32*2,=,imm*3", &[I::v_mfma_i32_16x16x4_4b_i8]),
    mfma("mfma.i32.4x4x4i8", "v4i32:r32*2,=,imm*3", &[I::v_mfma_i32_4x4x4_16b_i8]),
    mfma("mfma.i32.32x32x8i8", "v16i32:r32*2,=,imm*3", &[I::v_mfma_i32_32x32x8i8]),
    mfma("mfma.i32.16x16x16i8", "v4i32:r32*2,=,imm*3", &[I::v_mfma_i32_16x16x16i8]),
    mfma("mfma.f64.16x16x4f64", "v4f64:r64*2,=,imm*3", &[I::v_mfma_f64_16x16x4_f64]),
    mfma("mfma.f64.4x4x4f64", "f64:r64*2,=,imm*3", &[I::v_mfma_f64_4x4x4_4b_f64]),
    mfma("mfma.f32.32x32x4.xf32", "v16f32:r64*2,=,imm*3", &[I::v_mfma_f32_32x32x4_xf32]),
    mfma("mfma.i32.32x32x16.i8", "v16i32:r64*2,=,imm*3", &[I::v_mfma_i32_32x32x16_i8]),
    mfma("mfma.f32.32x32x16.fp8.fp8", "v16f32:r64*2,=,imm*3", &[I::v_mfma_f32_32x32x16_fp8_fp8]),
    mfma("mfma.f32.32x32x16.fp8.bf8", "v16f32:r64*2,=,imm*3", &[I::v_mfma_f32_32x32x16_fp8_bf8]),
    mfma("mfma.f32.32x32x16.bf8.fp8", "v16f32:r64*2,=,imm*3", &[I::v_mfma_f32_32x32x16_bf8_fp8]),
    mfma("mfma.f32.32x32x16.bf8.bf8", "v16f32:r64*2,=,imm*3", &[I::v_mfma_f32_32x32x16_bf8_bf8]),
    mfma("mfma.f32.32x32x16.f16", "v16f32:r128*2,=,imm*3", &[I::v_mfma_f32_32x32x16_f16]),
    mfma("mfma.f32.32x32x16.bf16", "v16f32:r128*2,=,imm*3", &[I::v_mfma_f32_32x32x16_bf16]),
    mfma("mfma.i32.32x32x32.i8", "v16i32:r128*2,=,imm*3", &[I::v_mfma_i32_32x32x32_i8]),
    mfma("mfma.f32.16x16x8.xf32", "v4f32:r64*2,=,imm*3", &[I::v_mfma_f32_16x16x8_xf32]),
    mfma("mfma.i32.16x16x32.i8", "v4i32:r64*2,=,imm*3", &[I::v_mfma_i32_16x16x32_i8]),
    mfma("mfma.f32.16x16x32.fp8.fp8", "v4f32:r64*2,=,imm*3", &[I::v_mfma_f32_16x16x32_fp8_fp8]),
    mfma("mfma.f32.16x16x32.fp8.bf8", "v4f32:r64*2,=,imm*3", &[I::v_mfma_f32_16x16x32_fp8_bf8]),
    mfma("mfma.f32.16x16x32.bf8.fp8", "v4f32:r64*2,=,imm*3", &[I::v_mfma_f32_16x16x32_bf8_fp8]),
    mfma("mfma.f32.16x16x32.bf8.bf8", "v4f32:r64*2,=,imm*3", &[I::v_mfma_f32_16x16x32_bf8_bf8]),
    mfma("mfma.f32.16x16x32.f16", "v4f32:r128*2,=,imm*3", &[I::v_mfma_f32_16x16x32_f16]),
    mfma("mfma.f32.16x16x32.bf16", "v4f32:r128*2,=,imm*3", &[I::v_mfma_f32_16x16x32_bf16]),
    mfma("mfma.i32.16x16x64.i8", "v4i32:r128*2,=,imm*3", &[I::v_mfma_i32_16x16x64_i8]),
    matrix("wmma.f32.16x16x16.f16", "v8f32:r256*2,=", &[I::whole_wmma_f32_f16], PLAIN),
    matrix("wmma.f32.16x16x16.f16", "v8f32:r128*2,=", &[I::v_wmma_f32_16x16x16_f16], PLAIN),
    matrix("wmma.f16.16x16x16.f16", "r256:r256*2,=,imm", &[I::whole_wmma_f16_f16], IN_HALVES),
    matrix("wmma.f16.16x16x16.f16", "r128:r128*2,=,imm", &[I::v_wmma_f16_16x16x16_f16], &[Source, Source, Source, Zero]),
    matrix("wmma.f32.16x16x16.bf16", "v8f32:r256*2,=", &[I::whole_wmma_f32_bf16], PLAIN),
    matrix("wmma.f32.16x16x16.bf16", "v8f32:r128*2,=", &[I::v_wmma_f32_16x16x16_bf16], PLAIN),
    matrix("wmma.bf16.16x16x16.bf16", "r256:r256*2,=,imm", &[I::whole_wmma_bf16_bf16], IN_HALVES),
    matrix("wmma.bf16.16x16x16.bf16", "r128:r128*2,=,imm", &[I::v_wmma_bf16_16x16x16_bf16], &[Source, Source, Source, Zero]),
    matrix("wmma.i32.16x16x16.iu8", "v8i32:imm,r128,imm,r128,=,imm", &[I::whole_wmma_i32_iu8], WITH_SIGNS),
    matrix("wmma.i32.16x16x16.iu8", "v8i32:imm,r64,imm,r64,=,imm", &[I::v_wmma_i32_16x16x16_iu8], WITH_SIGNS),
    matrix("wmma.i32.16x16x16.iu4", "v8i32:imm,r64,imm,r64,=,imm", &[I::whole_wmma_i32_iu4], WITH_SIGNS),
    matrix("wmma.i32.16x16x16.iu4", "v8i32:imm,r32,imm,r32,=,imm", &[I::v_wmma_i32_16x16x16_iu4], WITH_SIGNS),
    matrix("wmma.i32.16x16x32.iu4", "v8i32:imm,r64,imm,r64,=,imm", &[I::v_wmma_i32_16x16x32_iu4], WITH_SIGNS),
    matrix("wmma.f32.16x16x16.fp8.fp8", "v8f32:r64*2,=", &[I::v_wmma_f32_16x16x16_fp8_fp8], PLAIN),
    matrix("wmma.f32.16x16x16.fp8.bf8", "v8f32:r64*2,=", &[I::v_wmma_f32_16x16x16_fp8_bf8], PLAIN),
    matrix("wmma.f32.16x16x16.bf8.fp8", "v8f32:r64*2,=", &[I::v_wmma_f32_16x16x16_bf8_fp8], PLAIN),
    matrix("wmma.f32.16x16x16.bf8.bf8", "v8f32:r64*2,=", &[I::v_wmma_f32_16x16x16_bf8_bf8], PLAIN),
    scaled("mfma.scale.f32.16x16x128.f8f6f4", "v4f32:any*2,=,imm*3,i32,imm,i32", I::v_mfma_f32_16x16x128_f8f6f4),
    scaled("mfma.scale.f32.32x32x64.f8f6f4", "v16f32:any*2,=,imm*3,i32,imm,i32", I::v_mfma_f32_32x32x64_f8f6f4),
    dot("fdot2", "f32:v2f16*2,=,imm", Action::Form(&[I::v_dot2_f32_f16], CLAMPED)),
    dot("fdot2.f32.bf16", "f32:r32*2,=,imm", Action::Form(&[I::v_dot2_f32_bf16], CLAMPED)),
    dot("sdot2", "i32:v2i16*2,=,imm", Action::Form(&[I::v_dot2_i32_i16], CLAMPED)),
    dot("udot2", "i32:v2i16*2,=,imm", Action::Form(&[I::v_dot2_u32_u16], CLAMPED)),
    dot("sdot4", "i32:=*3,imm", Action::SignedDot(I::v_dot4_i32_i8, I::v_dot4_i32_iu8)),
    dot("sdot8", "i32:=*3,imm", Action::SignedDot(I::v_dot8_i32_i4, I::v_dot8_i32_iu4)),
    dot("udot4", "i32:=*3,imm", Action::Form(&[I::v_dot4_u32_u8], CLAMPED)),
    dot("udot8", "i32:=*3,imm", Action::Form(&[I::v_dot8_u32_u4], CLAMPED)),
    dot("sudot4", "i32:imm,=,imm,=,=,imm", Action::Form(&[I::v_dot4_i32_iu8], WITH_SIGNS)),
    dot("sudot8", "i32:imm,=,imm,=,=,imm", Action::Form(&[I::v_dot8_i32_iu4], WITH_SIGNS)),
];

impl<'e> Site<'_, 'e> {
    pub fn scaled_matrix(&self, id: I) -> Option<Expr<'e>> {
        let [a, b, addend, a_format, b_format, a_byte, a_scale, b_byte, b_scale] = *self.arguments else {
            return None;
        };
        let factor = |factor: Expr<'e>, format: Expr<'e>| {
            // Two formats of eight bits, two of six and one of four.
            let words = *[8, 8, 6, 6, 4].get(format.constant()? as usize)?;
            (factor.ty.is_vector() && factor.ty.element() == Type::I32 && factor.ty.lanes() >= words)
                .then(|| factor.first_lanes(words))
        };
        let field =
            |value: Expr<'e>, mask: u32| Some((value.constant()? as u32) << mask.trailing_zeros() & mask);
        let mut operands = vec![factor(a, a_format)?, factor(b, b_format)?, addend];
        let mut modifiers = field(a_format, CBSZ)? | field(b_format, BLGP)?;
        // As in LLVM, two zeros stand for no scales.
        if [a_scale, b_scale].iter().any(|scale| scale.constant() != Some(0)) {
            operands.extend([a_scale, b_scale]);
            modifiers |= SCALED | field(a_byte, SCALE_BYTES[0])? | field(b_byte, SCALE_BYTES[1])?;
        }
        operands.push(self.number(modifiers));
        Some(instruction(id, self.ty, &operands))
    }
}
