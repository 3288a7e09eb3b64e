/* Intrinsics that touch memory. LLVM's code for this file is the reference. */
#include <hexagon_circ_brev_intrinsics.h>
#include <hexagon_protos.h>
#include <hexagon_types.h>
#include <stddef.h>

#include "vectors.h"

#define CIRCULAR(type, size, log2) \
    KEPT void circular_##size(int trips) { \
        void *from = left + 8, *to = out; \
        for (int trip = 0; trip < trips; trip++) { \
            type first = __builtin_HEXAGON_L2_loadr##size##_pci(&from, 1 << log2, 40, left); \
            type second = __builtin_HEXAGON_L2_loadr##size##_pcr(&from, 3 << 17 | 40, left); \
            __builtin_HEXAGON_S2_storer##size##_pci(&to, -(1 << log2), 56, first, out); \
            __builtin_HEXAGON_S2_storer##size##_pcr(&to, 2 << 17 | 56, second, out); \
        } \
        report((uint8_t *)from - left); \
        report_bytes(out, 64); \
    }
CIRCULAR(int8_t, b, 0)
CIRCULAR(int16_t, h, 1)
CIRCULAR(int32_t, i, 2)
CIRCULAR(int64_t, d, 3)

KEPT void bit_reversed(int trips) {
    static _Alignas(1 << 16) int32_t words[16];
    int32_t *to = words, *from = words, loaded;
    for (int trip = 0; trip < trips; trip++)
        to = __builtin_brev_stw(to, 3 * trip + 1, 1 << 10);
    report_bytes(words, sizeof words);
    for (int trip = 0; trip < trips; trip++)
        from = __builtin_brev_ldw(from, &loaded, 1 << 11), report(loaded);
}

KEPT void gathers(const HVX_Vector *in, HVX_Vector *to) {
    HVX_Vector words = in[0] & Q6_V_vsplat_R(0x3fc), halves = in[1] & Q6_V_vsplat_R(0x03fe03fe);
    HVX_VectorPair wide = Q6_W_vcombine_VV(words, in[2] & Q6_V_vsplat_R(0x3fe));
    HVX_VectorPred some = Q6_Q_vcmp_gt_VwVw(in[3], in[4]);
    Q6_vgather_ARMVw(to, (size_t)right, 1023, words);
    Q6_vgather_ARMVh(to + 1, (size_t)right, 1023, halves);
    Q6_vgather_ARMWw(to + 2, (size_t)right, 1023, wide);
    Q6_vgather_AQRMVw(to + 3, some, (size_t)right + 4, 1023, words);
    report_bytes(out, 384);
    Q6_vscatter_RMVwV((size_t)to, 1023, words, in[5]);
    Q6_vscatteracc_RMVhV((size_t)to, 1023, halves, in[6]);
    Q6_vscatter_QRMWwV(some, (size_t)to, 1023, wide, in[7]);
    Q6_vmem_QRIV(some, to + 8, in[8]);
    Q6_vmem_QnRIV_nt(some, to + 9, in[9]);
    report_bytes(out, BYTES);
}

KEPT void assembly(const HVX_Vector *in, HVX_VectorPair *to) {
    HVX_Vector chosen;
    __asm__("q0 = vcmp.gt(%1.h,%2.h)\n%0 = vmux(q0,%1,%3)" : "=v"(chosen) : "v"(in[0]), "v"(in[1]), "v"(in[2]) : "q0");
    __asm__("%0.h = vunpack(%1.b)" : "=v"(*to) : "v"(chosen) : "v0");
    report_bytes(out, sizeof *to);
}

void run(void) {
    static volatile int trips = 8;
    make_noise();
    circular_b(trips), circular_h(trips), circular_i(trips), circular_d(trips);
    bit_reversed(trips);
    gathers((HVX_Vector *)left, (HVX_Vector *)out);
    assembly((HVX_Vector *)left, (HVX_VectorPair *)out);
}
