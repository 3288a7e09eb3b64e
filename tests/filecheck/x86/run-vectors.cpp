// Vector operations give what the same IR gives through llc.
// RUN: clang++ -std=c++17 -O1 -w -fwrapv -fPIE -fno-exceptions -S -emit-llvm %s -o %t.ll
// RUN: llc -O0 -relocation-model=pic %t.ll -o %t.s && clang %t.s -o %t && %t > %t.expected
// RUN: FileCheck %s < %t.expected
// RUN: for flags in -verify-machineinstrs -O0; do xllc -relocation-model=pic -filetype=obj $flags %t.ll -o %t.o && \
// RUN:   clang %t.o -o %t && %t | diff - %t.expected || exit 1; done
// RUN: sed 's/"target-\(cpu\|features\)"="[^"]*"//g' %t.ll > %t.any.ll
// RUN: for cpu in core2 x86-64-v2 sandybridge x86-64-v3; do xllc -relocation-model=pic -filetype=obj -mcpu=$cpu %t.any.ll -o %t.o && \
// RUN:   clang %t.o -o %t && qemu-x86_64 -cpu max %t | diff - %t.expected >&2 || exit 1; done
// CHECK: done

#include "../../programs/vector_shapes.cpp"
