// The rarer forms of inline assembly, as text and through xllc's own assembler.
// RUN: clang -O2 -fPIE -S -emit-llvm %s -o %t.ll
// RUN: xllc -relocation-model=pic -verify-machineinstrs %t.ll -o %t.s && clang %t.s -o %t && %t | FileCheck %s
// RUN: for flags in -O0 -register-limit=9; do xllc -relocation-model=pic $flags -filetype=obj %t.ll -o %t.o && \
// RUN:   clang %t.o -o %t && %t | FileCheck %s || exit 1; done
// RUN: clang -O2 -fPIE -masm=intel -DINTEL -S -emit-llvm %s -o %t.ll
// RUN: xllc -relocation-model=pic %t.ll -o %t.s && clang %t.s -o %t && %t | FileCheck %s --check-prefix=INTEL
// RUN: xllc -relocation-model=pic -filetype=obj %t.ll -o %t.o && clang %t.o -o %t && %t | FileCheck %s --check-prefix=INTEL

int printf(const char *, ...);
#define APART __attribute__((noinline))

#ifdef INTEL

long table[4] = {1, 20, 300, 4000};

APART long sum(long count, short extra) {
  long total;
  asm("movsx %0, %2\n lea rdx, [rip + %c4]\n 2: add %0, qword ptr [rdx + 8*%1 - 8]\n dec %1\n jnz 2b\n imul %0, %0, %3"
      : "=&r"(total), "+r"(count) : "r"(extra), "i"(-2), "i"(table) : "rdx", "memory");
  return total;
}

APART int is_odd(int number) {
  asm goto("test %0, 1\n jnz %l1" : : "r"(number) : : odd);
  return 0;
odd:
  return 1;
}

// INTEL: -628 0 1
int main(void) { printf("%ld %d %d\n", sum(3, -7), is_odd(4), is_odd(5)); }

#else

APART int classify(int number) {
  int doubled;
  asm goto("lea (%q1,%q1), %0; cmp $0, %1; jl %l2; je %l3" : "=&r"(doubled) : "r"(number) : : negative, zero);
  return doubled;
negative:
  return doubled - 100;
zero:
  return 77;
}

APART int flags(unsigned left, unsigned right) {
  _Bool carry;
  int zero;
  asm("sub %3, %2" : "=@ccc"(carry), "=@ccz"(zero), "+r"(left) : "g"(right));
  return carry * 10 + zero;
}

APART double scaled(long double value, double exponent, float term) {
  asm("fscale" : "+t"(value) : "u"(exponent));
  asm("faddp" : "+t"(value) : "u"(term) : "st(1)");
  return value;
}

APART int alternatives(int *cell, int number) {
  asm("addl %1, %0" : "+r,m"(*cell) : "m,r"(number));
  return *cell;
}

APART int swapped(int number) {
  asm("xchg %b0, %h0" : "+Q"(number));
  return number;
}

APART int repeated(int number) {
  asm(".macro step%= by, to; add $\\by, \\to; .endm; .irp by, 1, 20; step%= \\by, %0; .endr; .rept 2; shl %0; .endr"
      : "+r"(number));
  return number;
}

__attribute__((naked)) APART long bare(long left, long right) {
  asm("push %rdi; .cfi_adjust_cfa_offset 8; pop %rax; .cfi_adjust_cfa_offset -8; sub %rsi, %rax; ret");
}

int main(void) {
  int cell = 5;
  // CHECK: 8 -106 77
  printf("%d %d %d\n", classify(4), classify(-3), classify(0));
  // CHECK-NEXT: 10 1 0
  printf("%d %d %d\n", flags(1, 2), flags(2, 2), flags(3, 2));
  // The x87 stack would overflow if anything were left on it.
  double total = 0;
  for (int trip = 0; trip < 10; trip++) total += scaled(total * 0 + 1.5, 3, 0.25);
  // CHECK-NEXT: 122.5 12 3412 96 7
  printf("%g %d %x %d %ld\n", total, alternatives(&cell, 7), swapped(0x1234), repeated(3), bare(9, 2));
}

#endif
