// NEON's intrinsics give what the same IR gives through llc: every fifth function of `arm_neon.h`, and some of its macros.
// RUN: compile="clang++ --target=armv7-linux-gnueabihf -mthumb -mfpu=neon -std=c++20 -O1 -w -fno-exceptions -fdenormal-fp-math=preserve-sign"; \
// RUN: echo '#include <arm_neon.h>' | $compile -xc++ -E - | sed -nE 's/.*target\("neon"\).* (v[a-z0-9_]+)\(.*/ONE(\1)/p' | \
// RUN:   grep -vE 'reinterpret|f16|p64|p128|vfm[as]' | sed -n '1~5p' > %t.h && test $(wc -l < %t.h) -gt 150 && \
// RUN: $compile -DFUNCTIONS=\"%t.h\" -S -emit-llvm %s -o %t.ll
// RUN: run() { clang --target=armv7-linux-gnueabihf -fuse-ld=lld -static %t.o -o %t && qemu-arm -cpu cortex-a9 %t; }; \
// RUN: llc -O1 -filetype=obj %t.ll -o %t.o && run > %t.expected && FileCheck %s < %t.expected || exit 1; \
// RUN: for flags in -verify-machineinstrs -O0 -mattr=-thumb-mode; do \
// RUN:   xllc -filetype=obj $flags %t.ll -o %t.o && run | diff - %t.expected >&2 || exit 1; done
// CHECK: done

#include <arm_neon.h>
#include "../../programs/each_intrinsic.h"

#define AT(type) ((type *)(memory + 512))

int main() {
#include FUNCTIONS
  WITH(vshrq_n_s16, int16x8_t, a, 5) WITH(vrshr_n_u64, uint64x1_t, a, 64) WITH(vsraq_n_u8, uint8x16_t, a, b, 3)
  WITH(vqshlq_n_s32, int32x4_t, a, 7) WITH(vqshlu_n_s8, int8x8_t, a, 2) WITH(vshll_n_u16, uint16x4_t, a, 16)
  WITH(vshrn_n_u32, uint32x4_t, a, 9) WITH(vqrshrun_n_s16, int16x8_t, a, 4) WITH(vrshrn_n_s64, int64x2_t, a, 31)
  WITH(vsliq_n_u32, uint32x4_t, a, b, 11) WITH(vsri_n_s16, int16x4_t, a, b, 16) WITH(vextq_u8, uint8x16_t, a, b, 13)
  WITH(vmul_lane_s16, int16x4_t, a, b, 3) WITH(vqdmull_lane_s32, int32x2_t, a, b, 1) WITH(vdupq_lane_u8, uint8x8_t, a, 6)
  WITH(vcvtq_n_f32_s32, int32x4_t, a, 12) WITH(vcvt_n_u32_f32, float32x2_t, a, 3) WITH(vgetq_lane_s16, int16x8_t, a, 5)
  WITH(vld1q_u8_x3, uint8x8_t, AT(uint8_t)) WITH(vld2q_u16, uint8x8_t, AT(uint16_t)) WITH(vld3q_u8, uint8x8_t, AT(uint8_t))
  WITH(vld4_f32, uint8x8_t, AT(float)) WITH(vld3_dup_s16, uint8x8_t, AT(int16_t)) WITH(vld1q_dup_u32, uint8x8_t, AT(uint32_t))
  WITH(vld1q_lane_u16, uint16x8_t, AT(uint16_t), a, 6) WITH(vld4q_lane_u32, uint32x4x4_t, AT(uint32_t), a, 3)
  printf("done\n");
}
