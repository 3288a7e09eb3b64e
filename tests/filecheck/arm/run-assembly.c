// Inline and module-level assembly, and atomics of every size, through an assembler and straight to an object.
// RUN: clang --target=armv7-linux-gnueabihf -marm -mfpu=neon -O2 -S -emit-llvm %s -o %t.ll
// RUN: for flags in -verify-machineinstrs -O0 -mattr=+thumb-mode; do \
// RUN:   xllc $flags %t.ll -o %t.s && xllc $flags -filetype=obj %t.ll -o %t.o || exit 1; \
// RUN:   for file in %t.s %t.o; do \
// RUN:     clang --target=armv7-linux-gnueabihf -fuse-ld=lld -static $file -o %t && qemu-arm %t | FileCheck %s || exit 1; \
// RUN:   done; \
// RUN: done

int printf(const char *, ...);
int twice(int);
__asm__(".text\n.globl twice\n.type twice, %function\ntwice: adds r0, r0 @ and again\n bx lr");

int clamped(int), resumed(void **);
__asm__(".macro function name\n .globl \\name\n .thumb_func\n \\name:\n .endm\n"
        ".thumb\n function clamped\n .fnstart\n .save {r4, lr}\n push {r4, lr}\n ldr r4, =0x12345\n"
        "cmp r0, r4\n ite gt\n movgt r0, r4\n addle r0, #1\n pop {r4, pc}\n .fnend\n .arm\n .p2align 2");

__attribute__((noinline)) int resumed(void **buffer) { __builtin_longjmp(buffer, 1); }

__attribute__((noinline)) static int is_odd(int number) {
    __asm__ goto("tst %0, #1\n bne %l[odd]" : : "r"(number) : "cc" : odd);
    return 0;
odd:
    return 1;
}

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

    typedef short Shorts __attribute__((vector_size(16)));
    Shorts lanes = {1, 2, 3, 32767};
    void *buffer[5];
    __asm__("vqadd.s16 %q0, %q0, %q0" : "+w"(lanes));
    if (!__builtin_setjmp(buffer)) resumed(buffer);
    printf("%d %x %d %d %d %d\n", clamped(7), clamped(1 << 20), is_odd(old), is_odd(old + 1), lanes[2], lanes[3]);
    // CHECK-NEXT: 8 12345 1 0 6 32767

    long long expected = 1;
    int first = __atomic_compare_exchange_n(&wide, &expected, -2, 0, 5, 5);
    int second = __atomic_compare_exchange_n(&wide, &expected, 0xffffffff, 0, 5, 5);
    __atomic_fetch_add(&wide, 1, 5);
    int before = __atomic_fetch_add(&byte, 10, 5);
    printf("%d %d %llx %llx %d %d\n", first, second, expected, __atomic_load_n(&wide, 5), before, byte);
    // CHECK-NEXT: 0 1 10000000000 100000000 250 4
}
