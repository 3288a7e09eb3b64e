/* Short, unaligned and masked accesses next to pages that fault. */
#include "vectors.h"

enum { PAGE = 1 << 16 };
static _Alignas(PAGE) uint8_t pages[3][PAGE];

static void protect(void *page) {
#ifdef __hexagon__
    register long number __asm__("r6") = 226, result __asm__("r0") = (long)page, size __asm__("r1") = PAGE,
                         rights __asm__("r2") = 0;
    __asm__ volatile("trap0(#1)" : "+r"(result) : "r"(number), "r"(size), "r"(rights) : "memory");
    report(result);
#else
    report(0);
#endif
}

#define SHAPES(X) X(uint8_t, 128) X(uint16_t, 128) X(uint32_t, 32) X(uint8_t, 16) X(uint16_t, 32) X(uint32_t, 8)

/* The masked one changes just the lanes from `first` up to `end`. */
#define DEFINE(lane, count) \
    typedef VECTOR(lane, count) lane##count __attribute__((aligned(sizeof(lane)))); \
    KEPT void whole_##lane##count(void *place) { *(lane##count *)place += *(lane##count *)left; } \
    KEPT void masked_##lane##count(lane *place, lane first, lane end) { \
        lane##count index; \
        for (int i = 0; i < count; i++) \
            index[i] = i; \
        VECTOR(_Bool, count) mask = __builtin_convertvector((index >= first) & (index < end), VECTOR(_Bool, count)); \
        __builtin_masked_store(mask, __builtin_masked_load(mask, place, index) + *(lane##count *)right, place); \
    } \
    KEPT void try_##lane##count(int gap) { \
        lane *start = (lane *)pages[1], *end = (lane *)pages[2]; \
        whole_##lane##count(start + gap); \
        whole_##lane##count(end - count - gap); \
        masked_##lane##count(start - gap, gap, count - 1); \
        masked_##lane##count(end - gap, 0, gap); \
        report_bytes(start, 384); \
        report_bytes(pages[2] - 384, 384); \
    }
SHAPES(DEFINE)

/* The scalar core too reads the aligned words around an unaligned one. */
KEPT uint64_t scalars(const uint8_t *place) {
    uint64_t pair;
    uint32_t low, high;
    __builtin_memcpy(&pair, place, 8);
    __builtin_memcpy(&low, place, 4);
    __builtin_memcpy(&high, place + 4, 4);
    return pair + 3 * low + 5 * high;
}

void run(void) {
    make_noise();
    protect(pages[0]);
    protect(pages[2]);
    for (volatile int gap = 0; gap < 8; gap++) {
#define RUN(lane, count) try_##lane##count(gap);
        SHAPES(RUN)
        report(scalars(pages[1] + gap));
        report(scalars(pages[2] - 8 - gap));
    }
}
