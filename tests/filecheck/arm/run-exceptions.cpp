// Exceptions pass through compiled frames of every shape: the unwind index, long entries, landing pads and filters.
// RUN: clang++ --target=armv7-linux-gnueabihf -marm -std=c++14 -O2 -S -emit-llvm %s -o %t.ll
// RUN: for flags in -verify-machineinstrs -O0 -frame-pointer=all -mattr=+thumb-mode '-function-sections -relocation-model=pic'; do \
// RUN:   xllc $flags %t.ll -o %t.s && xllc $flags -filetype=obj %t.ll -o %t.o || exit 1; \
// RUN:   for file in %t.s %t.o; do \
// RUN:     clang++ --target=armv7-linux-gnueabihf -fuse-ld=lld -static -Wl,--gc-sections $file -o %t && qemu-arm %t | FileCheck %s || exit 1; \
// RUN:   done; \
// RUN: done

#include <stdarg.h>

extern "C" int printf(const char *, ...);

struct Noisy {
    long id;
    ~Noisy() { printf("unwound %ld\n", id); }
};
struct Base { int code = 7; };
struct Derived : Base {};
volatile long seed = 3;

[[gnu::noinline]] inline long thrower(long kind) {
    if (kind == 0) throw 42;
    if (kind == 1) throw Derived();
    if (kind == 2) throw 1.5;
    return kind;
}

[[gnu::noinline]] long grown(long kind) {
    Noisy noisy{kind};
    volatile char *bytes = (char *)__builtin_alloca(seed * 100);
    bytes[0] = 1;
    return thrower(kind) + bytes[0];
}

[[gnu::noinline]] long large(int count, ...) {
    va_list list;
    va_start(list, count);
    volatile char bytes[5000];
    double kept = seed * 0.5;
    bytes[count] = 2;
    return grown(va_arg(list, long)) * kept + bytes[count];
}

[[gnu::noinline]] long filtered(long kind) throw(int, Base, double) { return large(1, kind) + 1; }

int main() {
    for (long kind = 0; kind < seed + 1; kind++) {
        long a = seed * 2, b = seed * 3, c = seed * 4, d = seed * 5;
        double e = seed * 1.5;
        try {
            printf("returned %ld\n", filtered(kind));
        } catch (int number) {
            printf("int %d\n", number);
        } catch (Base &base) {
            printf("base %d\n", base.code);
        } catch (...) {
            printf("other\n");
        }
        printf("kept %ld %ld %ld %ld %.1f\n", a, b, c, d, e);
    }
}

// CHECK: unwound 0
// CHECK-NEXT: int 42
// CHECK-NEXT: kept 6 9 12 15 4.5
// CHECK-NEXT: unwound 1
// CHECK-NEXT: base 7
// CHECK-NEXT: kept 6 9 12 15 4.5
// CHECK-NEXT: unwound 2
// CHECK-NEXT: other
// CHECK-NEXT: kept 6 9 12 15 4.5
// CHECK-NEXT: unwound 3
// CHECK-NEXT: returned 9
// CHECK-NEXT: kept 6 9 12 15 4.5
