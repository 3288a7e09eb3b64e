// Exceptions pass through compiled frames: unwind tables, landing pads, saved registers and a grown stack.
// RUN: clang++ -O2 -fPIE -S -emit-llvm %s -o %t.ll
// RUN: for flags in -verify-machineinstrs -O0 -regalloc=regalloc2 -frame-pointer=all; do \
// RUN:   xllc -relocation-model=pic $flags %t.ll -o %t.s && xllc -relocation-model=pic $flags -filetype=obj %t.ll -o %t.o && \
// RUN:   clang++ %t.s -o %t && %t | FileCheck %s && clang++ %t.o -o %t && %t | FileCheck %s || exit 1; done

extern "C" int printf(const char *, ...);

struct Noisy {
  long id;
  ~Noisy() { printf("unwound %ld\n", id); }
};
struct Base { int code; };
struct Derived : Base {};
volatile long seed = 3;

[[gnu::noinline]] long thrower(long kind) {
  if (kind == 0) throw 42;
  if (kind == 1) throw Derived{{7}};
  if (kind == 2) throw 1.5;
  return kind;
}

[[gnu::noinline]] long middle(long kind) {
  Noisy noisy{kind};
  volatile char *bytes = (char *)__builtin_alloca(seed * 100);
  bytes[0] = 1;
  return thrower(kind) + bytes[0];
}

[[gnu::noinline]] long plain(long kind) {
  long a = seed, b = seed * 5, c = seed * 7;
  return kind > 9 ? 0 : middle(kind) * a + b * c;
}

int main() {
  for (long kind = 0; kind < seed + 1; kind++) {
    long a = seed * 2, b = seed * 3, c = seed * 4, d = seed * 5, e = seed * 6, f = seed * 7, g = seed * 8;
    try {
      printf("returned %ld\n", plain(kind));
    } catch (int number) {
      printf("int %d\n", number);
    } catch (Base &base) {
      printf("base %d\n", base.code);
    } catch (...) {
      printf("other\n");
    }
    printf("kept %ld %ld %ld %ld %ld %ld %ld\n", a, b, c, d, e, f, g);
  }
}

// CHECK: unwound 0
// CHECK-NEXT: int 42
// CHECK-NEXT: kept 6 9 12 15 18 21 24
// CHECK-NEXT: unwound 1
// CHECK-NEXT: base 7
// CHECK-NEXT: kept 6 9 12 15 18 21 24
// CHECK-NEXT: unwound 2
// CHECK-NEXT: other
// CHECK-NEXT: kept 6 9 12 15 18 21 24
// CHECK-NEXT: unwound 3
// CHECK-NEXT: returned 327
// CHECK-NEXT: kept 6 9 12 15 18 21 24
