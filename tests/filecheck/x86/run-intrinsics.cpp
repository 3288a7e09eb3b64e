// Intrinsics, on seeded inputs, give what the same IR gives through llc: in VEX's encodings and in the older ones.
// RUN: for level in "-DLONG -march=x86-64-v3" -march=x86-64-v2; do \
// RUN:   clang++ -std=c++20 -O1 -w -fPIE -fno-exceptions -maes -mpclmul $level -S -emit-llvm %s -o %t.ll && \
// RUN:   llc -O1 -relocation-model=pic -filetype=obj %t.ll -o %t.o && clang %t.o -o %t && \
// RUN:   qemu-x86_64 -cpu max %t > %t.expected && FileCheck %s < %t.expected || exit 1; \
// RUN:   for flags in -verify-machineinstrs -O0; do xllc -relocation-model=pic -filetype=obj $flags %t.ll -o %t.o && \
// RUN:     clang %t.o -o %t && qemu-x86_64 -cpu max %t | diff - %t.expected >&2 || exit 1; done; done
// CHECK: done

#include <immintrin.h>
#include "../../programs/each_intrinsic.h"

#ifdef LONG
#define AVX(...) __VA_ARGS__
#else
#define AVX(...)
#endif
#define BOTH(name) ONE(_mm_##name) AVX(ONE(_mm256_##name))
#define BOTH_WITH(name, suffix, ...) \
  WITH(_mm_##name, __m128##suffix, __VA_ARGS__) AVX(WITH(_mm256_##name, __m256##suffix, __VA_ARGS__))
#define COMPARE(how) ONE(_mm_comi##how##_ss) ONE(_mm_comi##how##_sd) ONE(_mm_ucomi##how##_ss) ONE(_mm_ucomi##how##_sd)
#define STRINGS(what) WITH(_mm_cmpistr##what, __m128i, a, b, 0x0c) WITH(_mm_cmpestr##what, __m128i, a, 5, b, 11, 0x44)
#define GATHER(kind, type, index) WITH(_mm_i##index##gather_##kind, __m128i, (type *)(memory + 512), a & 15, 8) \
  WITH(_mm256_i64gather_##kind, __m256i, (type *)(memory + 512), a & 15, 4)

int main() {
  BOTH(min_ps) BOTH(max_ps) BOTH(min_pd) BOTH(max_pd) BOTH(addsub_ps) BOTH(addsub_pd) BOTH(hadd_ps) BOTH(hadd_pd)
  BOTH(hsub_ps) BOTH(hsub_pd) BOTH(rcp_ps) BOTH(rsqrt_ps) BOTH(cvtps_epi32) BOTH(cvttps_epi32) BOTH(cvtpd_epi32)
  BOTH(cvttpd_epi32) BOTH(cvtpd_ps) BOTH(madd_epi16) BOTH(mulhi_epi16) BOTH(mulhi_epu16) BOTH(sad_epu8) BOTH(avg_epu8)
  BOTH(avg_epu16) BOTH(sll_epi16) BOTH(sll_epi32) BOTH(sll_epi64) BOTH(srl_epi16) BOTH(srl_epi32) BOTH(srl_epi64)
  BOTH(sra_epi16) BOTH(sra_epi32) BOTH(slli_epi16) BOTH(slli_epi32) BOTH(slli_epi64) BOTH(srli_epi16) BOTH(srli_epi32)
  BOTH(srli_epi64) BOTH(srai_epi16) BOTH(srai_epi32) BOTH(packs_epi16) BOTH(packs_epi32) BOTH(packus_epi16)
  BOTH(packus_epi32) BOTH(movemask_epi8) BOTH(movemask_ps) BOTH(movemask_pd) BOTH(hadd_epi16) BOTH(hadd_epi32)
  BOTH(hadds_epi16) BOTH(hsub_epi16) BOTH(hsub_epi32) BOTH(hsubs_epi16) BOTH(maddubs_epi16) BOTH(mulhrs_epi16)
  BOTH(shuffle_epi8) BOTH(sign_epi8) BOTH(sign_epi16) BOTH(sign_epi32) BOTH(blendv_ps) BOTH(blendv_pd)
  BOTH(blendv_epi8) BOTH(abs_epi8) BOTH(mul_epi32) BOTH(mullo_epi32) BOTH(adds_epu8) BOTH(min_epu16) BOTH(cmpgt_epi64)
  BOTH(cvtepi8_epi32) BOTH(cvtepu16_epi64) BOTH(unpackhi_epi8)
  ONE(_mm_min_ss) ONE(_mm_max_ss) ONE(_mm_min_sd) ONE(_mm_max_sd) ONE(_mm_cmplt_ss) ONE(_mm_cmpnle_sd)
  ONE(_mm_cvtsd_ss) ONE(_mm_rcp_ss) ONE(_mm_rsqrt_ss) ONE(_mm_cvtss_si32) ONE(_mm_cvtss_si64) ONE(_mm_cvttss_si32)
  ONE(_mm_cvtsd_si32) ONE(_mm_cvttsd_si64) ONE(_mm_minpos_epu16) ONE(_mm_testz_si128) ONE(_mm_testc_si128)
  ONE(_mm_testnzc_si128) ONE(_mm_lddqu_si128) ONE(_mm_maskmoveu_si128) ONE(_mm_aesenc_si128) ONE(_mm_aesenclast_si128)
  ONE(_mm_aesdec_si128) ONE(_mm_aesdeclast_si128) ONE(_mm_aesimc_si128)
  ONE(_mm_crc32_u8) ONE(_mm_crc32_u16) ONE(_mm_crc32_u32) ONE(_mm_crc32_u64)
  ONE(_addcarry_u32) ONE(_subborrow_u64)
  COMPARE(eq) COMPARE(neq) COMPARE(gt) COMPARE(ge) COMPARE(lt) COMPARE(le) STRINGS(m) STRINGS(i) STRINGS(a) STRINGS(c)
  STRINGS(o) STRINGS(s) STRINGS(z)
  BOTH_WITH(round_ps, , a, 1) BOTH_WITH(round_pd, d, a, 2) BOTH_WITH(dp_ps, , a, b, 0x73) BOTH_WITH(blend_ps, , a, b, 5)
  BOTH_WITH(mpsadbw_epu8, i, a, b, 5) BOTH_WITH(alignr_epi8, i, a, b, 3) BOTH_WITH(srai_epi16, i, a, 17)
  WITH(_mm_round_ss, __m128, a, b, 3) WITH(_mm_round_sd, __m128d, a, b, 0) WITH(_mm_dp_pd, __m128d, a, b, 0x31)
  WITH(_mm_insert_ps, __m128, a, b, 0x94) WITH(_mm_clmulepi64_si128, __m128i, a, b, 0x10)
  WITH(_mm_aeskeygenassist_si128, __m128i, a, 27)
#ifdef LONG
  BOTH(cvtph_ps) BOTH(sllv_epi32) BOTH(sllv_epi64) BOTH(srlv_epi32) BOTH(srlv_epi64) BOTH(srav_epi32)
  BOTH(permutevar_ps) BOTH(permutevar_pd) BOTH(testz_ps) BOTH(testz_pd) BOTH(testc_ps) BOTH(testc_pd) BOTH(testnzc_ps)
  BOTH(testnzc_pd) BOTH(fmaddsub_ps) BOTH(fmsubadd_pd) BOTH(fmadd_ps) BOTH(fnmsub_pd) BOTH(maskload_ps)
  BOTH(maskload_epi64) BOTH(maskstore_pd) BOTH(maskstore_epi32) ONE(_mm256_permutevar8x32_epi32)
  ONE(_mm256_permutevar8x32_ps) ONE(_mm256_testz_si256) ONE(_mm256_testc_si256) ONE(_mm256_testnzc_si256)
  ONE(_mm256_lddqu_si256) ONE(_bextr_u32) ONE(_bextr_u64) ONE(_bzhi_u32) ONE(_bzhi_u64) ONE(_pdep_u32) ONE(_pdep_u64)
  ONE(_pext_u32) ONE(_pext_u64) ONE(_blsi_u32) ONE(_blsr_u64) ONE(_blsmsk_u32) ONE(_lzcnt_u32) ONE(_tzcnt_u64)
  ONE(_mulx_u64)
  BOTH_WITH(cmp_ps, , a, b, 29) BOTH_WITH(cmp_pd, d, a, b, 12) BOTH_WITH(cvtps_ph, , a, 1)
  WITH(_mm256_permute2x128_si256, __m256i, a, b, 0x21) WITH(_mm256_permute4x64_epi64, __m256i, a, 0x4b)
  GATHER(epi32, int, 32) GATHER(epi64, long long, 32) GATHER(ps, float, 64) GATHER(pd, double, 64)
#endif
  printf("done\n");
}
