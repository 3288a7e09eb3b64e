/* Computed gotos, jump tables, atomics, division, and loops whose trips depend on one another through memory. */
#include "report.h"

static uint32_t __attribute__((noinline)) interpret(const volatile uint8_t *code) {
    static void *const steps[] = {&&stop, &&twice, &&thrice, &&mix};
    uint32_t value = 1, other = 7;
    goto *steps[*code++];
twice:
    value *= 2, other += value;
    goto *steps[*code++];
thrice:
    value *= 3;
    goto *steps[*code++];
mix:
    value ^= other, other -= 5;
    goto *steps[*code++];
stop:
    return value + other;
}

static int64_t __attribute__((noinline)) choose(int which, int64_t x, int32_t y) {
    switch (which) {
    case 0: return x / y;
    case 1: return x % y;
    case 2: return (uint64_t)x / (uint32_t)y;
    case 3: return (int32_t)x / y;
    case 4: return x << (y & 63) | (uint64_t)x >> (-y & 63);
    case 5: return (float)(int16_t)x / (float)y * 4096;
    case 6: return __builtin_popcountll(x) + __builtin_clz(y);
    case 8: return __builtin_bswap64(x);
    default: return x * y;
    }
}

void __attribute__((noinline)) smear(int32_t *to, const int32_t *from, int n) {
#pragma clang loop unroll(disable)
    for (int i = 0; i < n; i++)
        to[i] = (from[i] * 3 >> 1 ^ 5) * 7;
}

void run(void) {
    static const volatile uint8_t code[] = {1, 2, 3, 3, 2, 1, 1, 3, 0};
    report(interpret(code));
    for (volatile int which = 0; which < 10; which++)
        report(choose(which, -0x123456789abll * (which + 1), 1000 + which));

    static _Atomic uint8_t small[4];
    static _Atomic uint64_t wide = 5;
    small[1] += 200, small[1] += 100, small[2] ^= 9;
    uint64_t expected = 5;
    report(__c11_atomic_compare_exchange_strong(&wide, &expected, 1ull << 40, 5, 5));
    report(wide + small[0] + small[1] + 256 * small[2]);

    static int32_t cells[40] = {3};
    for (volatile int n = 1; n < 30; n += 4)
        smear(cells + 1, cells, n), report(cells[n]);
}
