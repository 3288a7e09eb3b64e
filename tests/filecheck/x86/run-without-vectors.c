// Code for a kernel touches no vector register, and floating point in it is refused.
// RUN: for option in -mgeneral-regs-only '-mno-sse -mno-80387 -msoft-float' '-Xclang -msoft-float'; do \
// RUN:   clang -O2 -fPIE -fno-vectorize $option -S -emit-llvm %s -o %t.ll && \
// RUN:   xllc -relocation-model=pic -verify-machineinstrs %t.ll -o %t.s && not grep xmm %t.s && \
// RUN:   clang %t.s -o %t && %t | FileCheck %s || exit 1; \
// RUN: done
// RUN: clang -O2 -fPIE -mno-implicit-float -DIMPLICIT -S -emit-llvm %s -o - | xllc -relocation-model=pic -o %t.s
// RUN: FileCheck %s --check-prefix=IMPLICIT --implicit-check-not=xmm < %t.s
// RUN: echo 'define double @f(double %a) { ret double %a }' | not xllc -mattr=-sse2 -o - 2>&1 | FileCheck %s --check-prefix=PASSED
// PASSED: `double` needs registers that the feature `-sse2` takes away
// RUN: echo 'define i32 @f(i32 %a) "use-soft-float"="true" { %b = sitofp i32 %a to float %c = bitcast float %b to i32 ret i32 %c }' \
// RUN:   | not xllc -o - 2>&1 | FileCheck %s --check-prefix=COMPUTED
// COMPUTED: `float` needs registers that the feature `+soft-float` takes away
// RUN: echo 'define void @f(ptr %p) { store x86_fp80 0xK0, ptr %p ret void }' | sed s/K0/K00000000000000000000/ \
// RUN:   | not xllc -mattr=-x87 -o - 2>&1 | FileCheck %s --check-prefix=X87
// X87: `x86_fp80` needs registers that the feature `-x87` takes away
#include <stdarg.h>

int printf(const char *, ...);
struct block { long words[8]; };

__attribute__((noinline)) long last(struct block block) { return block.words[7]; }
__attribute__((noinline)) void copy(struct block *to, const struct block *from) { *to = *from; }

#ifndef IMPLICIT
typedef int lanes __attribute__((vector_size(16)));
__attribute__((noinline)) void add(lanes *to, const lanes *from) { *to += *from; }
__attribute__((noinline)) void move(double *to, const double *from) { *to = *from; }
#endif

// The saves are skipped for a caller that passes no float.
// IMPLICIT-LABEL: sum:
// IMPLICIT: testb %al, %al
// IMPLICIT-COUNT-8: xmm
__attribute__((noinline)) long sum(int count, ...) {
    va_list list;
    long total = 0;
    for (va_start(list, count); count; count--)
        total += va_arg(list, long);
    return total;
}

int main(void) {
    static struct block one = {{1, 2, 3, 4, 5, 6, 7, 8}}, other;
    copy(&other, &one);
    // CHECK: 8 28
    printf("%ld %ld\n", last(other), sum(7, 1l, 2l, 3l, 4l, 5l, 6l, 7l));
#ifndef IMPLICIT
    static lanes total = {1, 2, 3, 4}, more = {10, 20, 30, 40};
    add(&total, &more);
    move((double *)&other, (double *)&one.words[4]);
    // CHECK: 44 5
    printf("%d %ld\n", total[3], other.words[0]);
#endif
}
