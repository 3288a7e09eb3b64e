; Thumb-2: narrow encodings, `it` blocks and table branches, beside A32 in one module. The object is what llvm-mc makes.
; RUN: xllc -verify-machineinstrs %s -o %t.s && FileCheck %s < %t.s
; RUN: xllc -filetype=obj %s -o %t.o && llvm-mc -triple=thumbv7-linux-gnueabihf -filetype=obj %t.s -o %t.mc.o
; RUN: diff <(llvm-objdump -dr %t.o | tail -n +4) <(llvm-objdump -dr %t.mc.o | tail -n +4)
target triple = "thumbv7-unknown-linux-gnueabihf"

; CHECK: .thumb
; CHECK-LABEL: sum:
; CHECK: add{{s?}} r0,
define i32 @sum(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: least:
; CHECK: cmp r0, r1
; CHECK-NEXT: it [[WHEN:..]]
; CHECK-NEXT: mov[[WHEN]] r
define i32 @least(i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  %least = select i1 %less, i32 %a, i32 %b
  ret i32 %least
}

; CHECK-LABEL: flag:
; CHECK: it lt
; CHECK-NEXT: movlt r{{[0-9]+}}, #1
define i32 @flag(i32 %a, i32 %b) {
  %less = call i32 asm "cmp $1, $2", "={@cclt},r,r"(i32 %a, i32 %b)
  ret i32 %less
}

; CHECK-LABEL: choose:
; CHECK: {{tb[bh]}} [pc, r
define void @choose(i32 %key, ptr %p) {
  switch i32 %key, label %done [i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %a  i32 5, label %c]
a:
  store volatile i8 1, ptr %p
  br label %b
b:
  store volatile i16 2, ptr %p
  br label %c
c:
  store volatile i32 3, ptr %p
  br label %d
d:
  store volatile i8 4, ptr %p
  br label %done
done:
  ret void
}

; CHECK: {{\.arm|\.code.32}}
; CHECK-LABEL: wide:
; CHECK-NOT: it
; CHECK: bx lr
define i32 @wide(i32 %a, i32 %b) "target-features"="-thumb-mode" {
  %less = icmp slt i32 %a, %b
  %least = select i1 %less, i32 %a, i32 %b
  ret i32 %least
}
