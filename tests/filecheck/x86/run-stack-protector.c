// RUN: clang -O2 -fPIE -fstack-protector -S -emit-llvm %s -o %t.ll
// RUN: xllc -relocation-model=pic %t.ll -o %t.s && FileCheck %s < %t.s && clang %t.s -o %t
// RUN: %t
// RUN: not --crash %t overflow 2>&1 | FileCheck %s --check-prefix=SMASHED
// SMASHED: stack smashing detected

// CHECK-LABEL: fill:
// CHECK-NOT: __stack_chk_fail
__attribute__((noinline)) void fill(volatile char *p, int count) {
  while (count--)
    *p++ = 1;
}

// CHECK-LABEL: main:
// CHECK: %fs:40
int main(int count, char **words) {
  char buffer[64];
  fill(buffer, count > 1 ? 66 : 64);
  return 0;
}
