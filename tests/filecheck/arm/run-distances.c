// Literals that need several pools, offsets that no one instruction reaches, and all 32 `d` registers in motion.
// Each build must print what LLVM's does.
// RUN: clang --target=armv7-linux-gnueabihf -marm -mfpu=vfpv3 -O2 -ffp-contract=off -fno-vectorize -fno-slp-vectorize -S -emit-llvm %s -o %t.ll
// RUN: clang --target=armv7-linux-gnueabihf -marm -fuse-ld=lld -static %t.ll -o %t && qemu-arm %t > %t.expected
// RUN: for flags in '' -O0 -mattr=-d32 -register-limit=6 -relocation-model=pic -mattr=+thumb-mode '-O0 -mattr=+thumb-mode,+neon'; do \
// RUN:   xllc -verify-machineinstrs $flags %t.ll -o %t.s && xllc $flags -filetype=obj %t.ll -o %t.o || exit 1; \
// RUN:   for file in %t.s %t.o; do \
// RUN:     clang --target=armv7-linux-gnueabihf -fuse-ld=lld -static $file -o %t && qemu-arm %t | diff - %t.expected || exit 1; \
// RUN:   done; \
// RUN: done

int printf(const char *, ...);
volatile double seed = 0.37;
volatile int count = 7;

#define FOUR(step, n) step((4 * n)) step((4 * n + 1)) step((4 * n + 2)) step((4 * n + 3))
#define SIXTEEN(step, n) FOUR(step, (4 * n)) FOUR(step, (4 * n + 1)) FOUR(step, (4 * n + 2)) FOUR(step, (4 * n + 3))
#define SIXTY_FOUR(step, n) SIXTEEN(step, (4 * n)) SIXTEEN(step, (4 * n + 1)) SIXTEEN(step, (4 * n + 2)) SIXTEEN(step, (4 * n + 3))

#define STRAIGHT(n) x = x * 0.99 + n * 0.013 + seed;
#define BRANCHING(n) if (x > n * 0.9) x = x * 0.7f - seed * (n + 0.1);

__attribute__((noinline)) double literals(double x) {
    SIXTY_FOUR(STRAIGHT, 0) SIXTY_FOUR(STRAIGHT, 1) SIXTY_FOUR(STRAIGHT, 2) SIXTY_FOUR(BRANCHING, 0)
    return x;
}

__attribute__((noinline)) double far(int a, int b, int c, int d, short on_stack) {
    volatile struct { char gap[70000]; short half; double real; int word; } local;
    int e = count, f = count, g = count, h = count, i = count, j = count, k = count, l = count, m = count, n = count;
    local.half = on_stack, local.real = seed, local.word = a;
    count = count;
    int mixed = count * a ^ count * b ^ count * c ^ count * d ^ count * e ^ count * f ^ count * g;
    mixed += count * h ^ count * i ^ count * j ^ count * k ^ count * l ^ count * m ^ count * n;
    return local.half + local.real + local.word + mixed;
}

#define DECLARE(n) [n] = seed + n,
#define ROTATE(n) v[n] = v[n + 1];
#define ADD(n) sum = sum * 3 + v[n];

__attribute__((noinline)) double rotation(float single) {
    double v[25] = {SIXTEEN(DECLARE, 0) FOUR(DECLARE, 4) FOUR(DECLARE, 5)}, sum = 0;
    float other = seed;
    for (int trip = 0; trip < count; trip++) {
        float swapped = single;
        single = other, other = swapped, v[24] = v[0];
        SIXTEEN(ROTATE, 0) FOUR(ROTATE, 4) FOUR(ROTATE, 5)
        seed = v[3] + single;
    }
    SIXTEEN(ADD, 0) FOUR(ADD, 4) FOUR(ADD, 5)
    return sum + single - 2 * other;
}

int main(void) {
    printf("%a\n", literals(seed));
    printf("%a\n", far(count, count + 1, count + 2, count + 3, -count));
    printf("%a\n", rotation(count));
}
