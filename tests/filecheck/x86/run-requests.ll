; RUN: for flags in -O0 -O2 '-O2 -filetype=obj'; do \
; RUN:   suffix=s; [[ $flags == *obj ]] && suffix=o; \
; RUN:   xllc $flags -relocation-model=pic -verify-machineinstrs %s -o %t.$suffix && clang %t.$suffix -o %t && %t | FileCheck %s || exit 1; \
; RUN: done
target triple = "x86_64-unknown-linux-gnu"

@format = constant [5 x i8] c"%lx\0A\00"
declare i32 @printf(ptr, ...)
declare ptr @mmap(ptr, i64, i32, i32, i32, i64)

define void @show(i64 %number) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

module asm "misaligned: call realigns"
module asm "ret"
module asm "chained: movq $7, %r10"
module asm "movq $5, %rdi"
module asm "jmp nested"
declare hidden i64 @misaligned()
declare hidden i64 @chained()

define hidden i64 @realigns() "stackrealign" {
  %object = alloca [16 x i8], align 16
  %address = ptrtoint ptr %object to i64
  %hidden = call i64 asm "", "=r,0"(i64 %address)
  %low = and i64 %hidden, 15
  ret i64 %low
}

define hidden i64 @nested(ptr nest %chain, i64 %first) noinline {
  %number = ptrtoint ptr %chain to i64
  %high = shl i64 %number, 4
  %both = or i64 %high, %first
  ret i64 %both
}

; The sum wraps at 32 bits.
define i32 @read_short(ptr addrspace(271) %pointer, i32 %index) noinline {
  %at = getelementptr i8, ptr addrspace(271) %pointer, i32 %index
  %value = load i32, ptr addrspace(271) %at
  ret i32 %value
}
@reader = global ptr @read_short
@negative = global ptr addrspace(270) inttoptr (i32 -2 to ptr addrspace(270))

define i32 @main() {
  ; CHECK: {{^}}0{{$}}
  %low = call i64 @misaligned()
  call void @show(i64 %low)

  ; CHECK-NEXT: 75
  ; CHECK-NEXT: 32
  %from_assembly = call i64 @chained()
  call void @show(i64 %from_assembly)
  %from_here = call i64 @nested(ptr nest inttoptr (i64 3 to ptr), i64 2)
  call void @show(i64 %from_here)

  ; CHECK-NEXT: 2a
  %page = call ptr @mmap(ptr inttoptr (i64 u0x90000000 to ptr), i64 4096, i32 3, i32 50, i32 -1, i64 0)
  store i32 42, ptr %page
  %reader = load volatile ptr, ptr @reader
  %value = call i32 %reader(i64 u0x1234567890000010, i64 u0x77777777fffffff0)
  %wide = zext i32 %value to i64
  call void @show(i64 %wide)

  ; CHECK-NEXT: fffffffffffffffe
  ; CHECK-NEXT: {{^}}fffffffe
  %signed = load volatile ptr addrspace(270), ptr @negative
  %extended = addrspacecast ptr addrspace(270) %signed to ptr
  %number = ptrtoint ptr %extended to i64
  call void @show(i64 %number)
  %unsigned = addrspacecast ptr %extended to ptr addrspace(271)
  %again = addrspacecast ptr addrspace(271) %unsigned to ptr
  %other = ptrtoint ptr %again to i64
  call void @show(i64 %other)

  ; CHECK-NEXT: 9f80
  %word = alloca i32
  store i32 u0x9f80, ptr %word
  call void @llvm.x86.sse.ldmxcsr(ptr %word)
  store i32 0, ptr %word
  call void @llvm.x86.sse.stmxcsr(ptr %word)
  %control = load i32, ptr %word
  %control.wide = zext i32 %control to i64
  call void @show(i64 %control.wide)
  ret i32 0
}
