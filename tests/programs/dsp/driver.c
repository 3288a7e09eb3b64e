/* Calls a kernel on noise: at every short length, where loop set-up and pipeline prologues go wrong, and then
 * at long ones. All of `out` is checked, so overruns show. */
#include "../report.h"
#include "kernel.h"

enum { WORDS = KERNEL_BYTES / 4 };
static _Alignas(16) uint32_t a[WORDS], b[WORDS], out[WORDS];

static void call(int shift, int n) {
    uint64_t sum = kernel(out, a + shift, b + 2 * shift, n);
    for (int i = 0; i < WORDS; i++)
        sum = sum * 31 + out[i];
    report(sum);
}

void run(void) {
    uint32_t noise = 1;
    for (int i = 0; i < WORDS; i++) {
        a[i] = noise = noise * 1664525 + 1013904223;
        b[i] = noise = (noise ^ noise >> 15) * 22695477 + 1;
    }
    for (int n = 0; n < 20; n++)
        call(n, n);
    for (int i = 0; i < 4; i++)
        call(i, KERNEL_MOST - 3 * i);
}
