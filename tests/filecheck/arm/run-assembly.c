// Inline and module-level assembly, and atomics of every size, through an assembler and straight to an object.
// RUN: clang --target=armv7-linux-gnueabihf -marm -mfpu=vfpv3 -O2 -S -emit-llvm %s -o %t.ll
// RUN: for flags in -verify-machineinstrs -O0; do \
// RUN:   xllc $flags %t.ll -o %t.s && xllc $flags -filetype=obj %t.ll -o %t.o || exit 1; \
// RUN:   for file in %t.s %t.o; do \
// RUN:     clang --target=armv7-linux-gnueabihf -fuse-ld=lld -static $file -o %t && qemu-arm %t | FileCheck %s || exit 1; \
// RUN:   done; \
// RUN: done

int printf(const char *, ...);
int twice(int);
__asm__(".text\n.globl twice\n.type twice, %function\ntwice: adds r0, r0 @ and again\n bx lr");

int cell = 5;
unsigned char byte = 250;
long long wide = 1ll << 40;
volatile double seed = 1.25;

int main(void) {
    int old, new, status;
    __asm__ volatile("1: ldrex %0, %3\n add %1, %0, %4\n strex %2, %1, %3\n teq %2, #0\n bne 1b"
                     : "=&r"(old), "=&r"(new), "=&r"(status), "+Q"(cell) : "I"(256) : "cc");
    printf("%d %d %d\n", old, cell, twice(21));
    // CHECK: 5 261 42

    long long sum = wide - 1;
    double real = seed;
    __asm__("adds %Q0, %Q0, #2\n adc %R0, %R0, #0" : "+r"(sum) : : "cc");
    __asm__("vmov.f64 d16, #3.0\n vmul.f64 %P0, %P0, d16" : "+w"(real) : : "d16", "q4");
    printf("%llx %.2f\n", sum, real);
    // CHECK-NEXT: 10000000001 3.75

    long long expected = 1;
    int first = __atomic_compare_exchange_n(&wide, &expected, -2, 0, 5, 5);
    int second = __atomic_compare_exchange_n(&wide, &expected, 0xffffffff, 0, 5, 5);
    __atomic_fetch_add(&wide, 1, 5);
    int before = __atomic_fetch_add(&byte, 10, 5);
    printf("%d %d %llx %llx %d %d\n", first, second, expected, __atomic_load_n(&wide, 5), before, byte);
    // CHECK-NEXT: 0 1 10000000000 100000000 250 4
}
