; llc's callers keep values across these calls in registers that C would not preserve.
; RUN: llvm-extract --func=main %s -S -o - | llc -relocation-model=pic -filetype=obj -o %t.caller.o
; RUN: llvm-extract --func=main --delete %s -S -o - | xllc -relocation-model=pic -verify-machineinstrs -o %t.s
; RUN: clang %t.caller.o %t.s -o %t && %t
target triple = "x86_64-unknown-linux-gnu"

define void @destroy() noinline {
  call void asm sideeffect "xorl %eax, %eax; xorl %ecx, %ecx; xorl %edx, %edx; xorl %r10d, %r10d; pxor %xmm9, %xmm9",
      "~{rax},~{rcx},~{rdx},~{r10},~{xmm9},~{flags}"()
  ret void
}

define coldcc i64 @rare(i64 %number) noinline {
  tail call void @destroy()
  ret i64 %number
}

define preserve_mostcc void @careful() noinline {
  tail call void @destroy()
  ret void
}

define i32 @main() {
  %set = call { i64, i64, i64 } asm sideeffect "movl $$1, %ecx; movl $$2, %r10d; movq %r10, %xmm9", "={rcx},={r10},={xmm9}"()
  %five = call coldcc i64 @rare(i64 5)
  %c = extractvalue { i64, i64, i64 } %set, 0
  %ten = extractvalue { i64, i64, i64 } %set, 1
  %nine = extractvalue { i64, i64, i64 } %set, 2
  %sum = call i64 asm sideeffect "movq %xmm9, %rax; addq %rcx, %rax; addq %r10, %rax", "=&{rax},{rcx},{r10},{xmm9}"(i64 %c, i64 %ten, i64 %nine)
  call preserve_mostcc void @careful()
  %again = call i64 asm sideeffect "addq %r10, %rax", "={rax},0,{r10}"(i64 %sum, i64 %ten)
  %all = add i64 %again, %five
  %wrong = icmp ne i64 %all, 12
  %status = zext i1 %wrong to i32
  ret i32 %status
}
