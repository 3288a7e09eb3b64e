// Under strict floating point, each operation sees the rounding mode and raises its exceptions where the program has it.
// RUN: clang -O2 -ffp-model=strict -fno-math-errno -fPIE -S -emit-llvm %s -o %t.x86.ll
// RUN: clang --target=armv7-linux-gnueabihf -marm -Xclang -fexperimental-strict-floating-point -O2 -ffp-model=strict \
// RUN:   -fno-math-errno -fno-pic -S -emit-llvm %s -o %t.arm.ll
// RUN: grep -q constrained.fcmps %t.x86.ll && grep -q constrained.fcmps %t.arm.ll
// RUN: for flags in -O2 -O0; do \
// RUN:   xllc $flags -relocation-model=pic %t.x86.ll -o %t.s && clang %t.s -lm -o %t && %t | FileCheck %s && \
// RUN:   xllc $flags %t.arm.ll -o %t.s && clang --target=armv7-linux-gnueabihf -fuse-ld=lld -static %t.s -lm -o %t && \
// RUN:   qemu-arm %t | FileCheck %s || exit 1; done
// RUN: for target in hexagon nvptx64-- amdgcn-amd-amdhsa; do \
// RUN:   clang --target=$target -nogpulib -Xclang -fexperimental-strict-floating-point -O2 -ffp-model=strict \
// RUN:     -DARITHMETIC_ONLY -S -emit-llvm %s -o %t.ll && grep -q constrained.fdiv %t.ll && xllc %t.ll -o %t.s || exit 1; done

typedef float pair __attribute__((vector_size(8)));

__attribute__((noinline)) void mixed(pair *values, double *wide, int *truth) {
  values[0] = values[1] / values[2] + values[3];
  *wide = (double)values[0][1] * *truth;
  *truth = *wide < 1;
}

#ifndef ARITHMETIC_ONLY
#include <fenv.h>
#include <stdio.h>

static void flags(const char *name) {
  int raised = fetestexcept(FE_ALL_EXCEPT);
  printf("%s:%s%s%s.\n", name, raised & FE_INVALID ? " invalid" : "", raised & FE_DIVBYZERO ? " pole" : "",
         raised & FE_INEXACT ? " inexact" : "");
  feclearexcept(FE_ALL_EXCEPT);
}

static volatile double zero = 0, small = 5, half = 2.5, quiet = __builtin_nan("");
static volatile unsigned long whole;
static volatile int truth;

int main(void) {
  // CHECK: 0x1.5555555555556p-2 0x1.5555555555555p-2 0x1.000002p+24 0x1.8p+1 0x1p+1
  double one = 1, three = 3;
  int odd = 0x1000001;
  fesetround(FE_UPWARD);
  double up = one / three, rounded = __builtin_rint(half), even = __builtin_roundeven(half);
  float converted = odd;
  fesetround(FE_DOWNWARD);
  double down = one / three;
  fesetround(FE_TONEAREST);
  printf("%a %a %a %a %a\n", up, down, converted, rounded, even);
  feclearexcept(FE_ALL_EXCEPT);

  // CHECK-NEXT: unused: pole.
  (void)(one / zero);
  flags("unused");
  // CHECK-NEXT: skipped:.
  double divisor = zero;
  for (int trip = 0; trip < 9; trip++)
    if (truth) small = one / divisor;
  flags("skipped");
  // CHECK-NEXT: equal:.
  truth = quiet == one;
  flags("equal");
  // CHECK-NEXT: less: invalid.
  truth = quiet < one;
  flags("less");
  // CHECK-NEXT: ordered:.
  truth = small < one;
  flags("ordered");
  // CHECK-NEXT: unsigned:.
  whole = small;
  flags("unsigned");
  // CHECK-NEXT: lanes:.
  pair values[4] = {{0}, {4, 6}, {2, 3}, {1, 1}};
  double wide;
  int factor = 2;
  mixed(values, &wide, &factor);
  flags("lanes");
  // CHECK-NEXT: 6 0
  printf("%g %d\n", wide, factor);
}
#endif
