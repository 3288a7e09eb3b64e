// Vector operations on NEON give what the same IR gives through llc.
// RUN: clang++ --target=armv7-linux-gnueabihf -mthumb -mfpu=neon -std=c++17 -O1 -w -fwrapv -fno-exceptions -S -emit-llvm %s -o %t.ll
// RUN: run() { clang --target=armv7-linux-gnueabihf -fuse-ld=lld -static %t.o -o %t && qemu-arm -cpu cortex-a9 %t; }; \
// RUN: llc -O0 -filetype=obj %t.ll -o %t.o && run > %t.expected && FileCheck %s < %t.expected || exit 1; \
// RUN: for flags in -verify-machineinstrs -O0 -mattr=-thumb-mode; do \
// RUN:   xllc -filetype=obj $flags %t.ll -o %t.o && run | diff - %t.expected >&2 || exit 1; done
// CHECK: done

#include "../../programs/vector_shapes.cpp"
