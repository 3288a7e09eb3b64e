// Builtins that touch the machine's state, and operations with two results.
// RUN: clang -O2 -mcx16 -fPIE -S -emit-llvm %s -o %t.ll
// RUN: for flags in -O0 -verify-machineinstrs -regalloc=regalloc2; do \
// RUN:   xllc -relocation-model=pic $flags -filetype=obj %t.ll -o %t.o && clang %t.o -o %t && %t | FileCheck %s || exit 1; done
// RUN: xllc %t.ll -o - | FileCheck %s --check-prefix=CODE

int printf(const char *, ...);
#define APART __attribute__((noinline))
typedef unsigned __int128 Wide;
typedef unsigned long long Limb;

static void *buffer[5];
static volatile int three = 3;

APART static void leave(int depth) {
  asm volatile("xor %%ebx, %%ebx; xor %%r12d, %%r12d; xor %%r15d, %%r15d" ::: "rbx", "r12", "r15");
  if (!depth) __builtin_longjmp(buffer, 1);
  leave(depth - 1);
  three = 0;
}

APART int resumed(int kept) {
  if (__builtin_setjmp(buffer)) return kept + 1;
  leave(three);
  return 0;
}

// CODE-LABEL: exchanged:
// CODE: cmpxchg16b
APART Wide exchanged(Wide *cell, int size) {
  // With both of these, `rbx` is the base pointer, and the instruction needs it too.
  _Alignas(64) volatile char aligned[1] = {1}, *grown = __builtin_alloca(size);
  grown[0] = 2;
  Wide old = __atomic_fetch_add(cell, (Wide)5 << 64 | 1, __ATOMIC_SEQ_CST);
  return old + aligned[0] + grown[0];
}

// CODE-LABEL: multiply_add:
// CODE-NOT: {{imul|cmp}}
// CODE: mulq
// CODE-NOT: {{imul|cmp}}
// CODE: adcq
APART Wide multiply_add(Limb left, Limb right, Limb term) { return (Wide)left * right + term; }

// CODE-LABEL: divided:
// CODE: idivl
// CODE-NOT: div
// CODE: ret
APART int divided(int left, int right) { return left / right * 100 + left % right; }

APART Limb carried(Limb low, Limb high) {
  Limb sum[2];
  unsigned char carry = __builtin_ia32_addcarryx_u64(0, low, low, sum);
  carry = __builtin_ia32_addcarryx_u64(carry, high, high, sum + 1);
  return sum[0] + sum[1] + 100 * carry;
}

int main(void) {
  int before = three, after = resumed(before);
  printf("%d %d\n", before, after); // CHECK: 3 4

  static Wide cell = -1ull;
  Wide old = exchanged(&cell, three), product = multiply_add(-three, 4, 20);
  printf("%d %d %d %d\n", (int)(old >> 64), (int)old, (int)(cell >> 64), (int)cell); // CHECK-NEXT: 1 2 6 0
  printf("%d %d %d\n", (int)(product >> 64), (int)product, divided(-17, three));     // CHECK-NEXT: 4 8 -502
  printf("%lld\n", carried(-three, -1));                                             // CHECK-NEXT: 93

  for (int mode = 0; mode < 4; mode++) {
    __builtin_set_flt_rounds(mode);
    printf("%d:%d ", __builtin_flt_rounds(), __builtin_ia32_stmxcsr() >> 13 & 3); // CHECK-NEXT: 0:3 1:0 2:2 3:1
  }
}
