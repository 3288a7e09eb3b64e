// x87 expressions, `__float128`, thread-locals and conversions that overflow.
// RUN: clang -O2 -fPIC -S -emit-llvm %s -o %t.ll
// RUN: for flags in -verify-machineinstrs -O0 -regalloc=regalloc2; do \
// RUN:   xllc -relocation-model=pic $flags %t.ll -o %t.s && xllc -relocation-model=pic $flags -filetype=obj %t.ll -o %t.o && \
// RUN:   clang %t.s -lm -o %t && %t | FileCheck %s && clang %t.o -lm -o %t && %t | FileCheck %s || exit 1; done

int printf(const char *, ...);

volatile long double seven = 7, two = 2;
volatile unsigned long largest = -1;
volatile __float128 quad = 10;
volatile _BitInt(256) huge = (_BitInt(256))1 << 200;
_Thread_local long counts[4] = {1, 2, 3, 4};

__attribute__((noinline)) long double _Complex pair(long double a, long double b) {
  return __builtin_complex(a - b, a / b);
}

__attribute__((noinline)) long bump(int index) { return ++counts[index] + counts[3]; }

int main(void) {
  long double _Complex both = pair(seven, two);
  // CHECK: 5 3.5 -24.5
  printf("%Lg %Lg %Lg\n", __real__ both, __imag__ both, -(seven * seven) / two);
  // CHECK-NEXT: 18446744073709551615 -3 18446744073709551613
  printf("%.0Lf %d %lu\n", (long double)largest, (int)(-seven / two), (unsigned long)(largest - two));
  // CHECK-NEXT: 1 0 2 3
  printf("%d %d %Lg %Lg\n", seven > two, seven == two, seven < two ? seven : two, __builtin_floorl(seven / two));
  // CHECK-NEXT: 2.5 1 -10
  printf("%g %d %ld\n", (double)(quad / 4), quad > 9, (long)-quad);
  // CHECK-NEXT: inf 1.60694e+60
  printf("%g %g\n", (float)huge, (double)huge);
  // CHECK-NEXT: 7
  printf("%ld\n", bump(seven - 6));
}
