/* Noise to compute on, and a sum of the bytes that come out. */
#include "../report.h"

enum { BYTES = 2048 };
static _Alignas(256) uint8_t left[BYTES], right[BYTES], out[BYTES];

#define VECTOR(lane, count) lane __attribute__((ext_vector_type(count)))
#define KEPT static __attribute__((noinline))

/* Some words are equal on both sides, and some have extreme lanes. */
KEPT void make_noise(void) {
    static const uint32_t extremes[] = {0, -1, 0x80008000, 0x7f7f7f7f, 0x80000000, 0x7fffffff};
    uint32_t noise = 1;
#pragma clang loop vectorize(disable) unroll(disable)
    for (int i = 0; i < BYTES / 4; i++) {
        noise = noise * 1664525 + 1013904223;
        ((uint32_t *)left)[i] = noise >> 29 ? noise ^ noise >> 13 : extremes[(noise >> 8) % 6];
        ((uint32_t *)right)[i] = i % 7 ? (noise ^ noise >> 15) * 22695477 : ((uint32_t *)left)[i];
    }
}

KEPT void report_bytes(const void *bytes, int count) {
    uint32_t sum = 0;
#pragma clang loop vectorize(disable) unroll(disable)
    for (int i = 0; i < count; i++)
        sum = sum * 31 + ((const volatile uint8_t *)bytes)[i];
    report(sum);
}
