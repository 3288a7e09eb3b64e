// Each side of a call in another convention meets LLVM's other side.
// RUN: for side in CALLER CALLEE; do clang -O2 -w -fPIE -D$side -S -emit-llvm %s -o %t.$side.ll && \
// RUN:   llc -relocation-model=pic -filetype=obj %t.$side.ll -o %t.$side.llc || exit 1; done
// RUN: for flags in -O0 -verify-machineinstrs; do for pair in "CALLER CALLEE" "CALLEE CALLER"; do set -- $pair; \
// RUN:   xllc -relocation-model=pic -filetype=obj $flags %t.$1.ll -o %t.o && clang %t.o %t.$2.llc -o %t && \
// RUN:   %t | FileCheck %s || exit 1; done; done

int printf(const char *, ...);
typedef float Four __attribute__((vector_size(16)));
typedef struct { long one, two, three; } Large;

__attribute__((ms_abi)) double mixed(int a, double b, Four c, float d, Large e, long f);
__attribute__((ms_abi)) double listed(int count, ...);
__attribute__((preserve_most)) long most(long);
__attribute__((preserve_all)) long all(long);
__attribute__((preserve_none)) long none(long, long, long, long, long, long, long, long, long, long, long, long, long);

#ifdef CALLEE

__attribute__((noinline)) static void spoil(void) {
  asm volatile(".irp r, ax, cx, dx, si, di, 8, 9, 10, 11; mov $-1, %%r\\r; .endr;"
               ".irp r, 0, 1, 2, 5, 6, 7, 8, 15; pcmpeqb %%xmm\\r, %%xmm\\r; .endr" ::: "rax", "rcx", "rdx", "rsi", "rdi",
               "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm5", "xmm6", "xmm7", "xmm8", "xmm15");
}

__attribute__((ms_abi)) double mixed(int a, double b, Four c, float d, Large e, long f) {
  spoil();
  return a + b + c[2] + d + e.three + f;
}

__attribute__((ms_abi)) double listed(int count, ...) {
  __builtin_ms_va_list list;
  __builtin_ms_va_start(list, count);
  double total = 0;
  while (count--) total = total * 10 + (count & 1 ? __builtin_va_arg(list, double) : __builtin_va_arg(list, int));
  return total;
}

__attribute__((preserve_most)) long most(long number) { return spoil(), number + 1; }
__attribute__((preserve_all)) long all(long number) { return spoil(), number + 2; }

__attribute__((preserve_none)) long none(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                                         long k, long l, long m) {
  spoil();
  return ((a * 2 + b) * 2 + c) * 2 + d + e + f + g + h + i + j + 100 * k + 1000 * l + 10000 * m;
}

#else

static volatile long seed = 1;

// What is loaded before the call must still be there after it.
#define AROUND(call) ({ \
  long a = seed, b = seed, c = seed, d = seed, e = seed, f = seed, g = seed, h = seed; \
  double x = seed, y = seed, z = seed, result = call; \
  asm("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f), "+r"(g), "+r"(h), "+x"(x), "+x"(y), "+x"(z) : "x"(result)); \
  printf("%g %g\n", result, a + b + c + d + e + f + g + h + x + y + z); })

int main(void) {
  AROUND(mixed(1, 20, (Four){0, 0, 300, 0}, 4000, (Large){0, 0, 50000}, 600000)); // CHECK: 654321 11
  AROUND(listed(6, 1.0, 2, 3.0, 4, 5.0, 6));                                      // CHECK-NEXT: 123456 11
  AROUND(most(4));                                                                // CHECK-NEXT: 5 11
  AROUND(all(4));                                                                 // CHECK-NEXT: 6 11
  AROUND(none(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 2, 3, 4));                           // CHECK-NEXT: 43271 11
}

#endif
