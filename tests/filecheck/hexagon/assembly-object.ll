; Assembly text in an object gives the code and the relocations that llvm-mc makes of it.
; RUN: xllc -mtriple=hexagon -mcpu=hexagonv67 -filetype=obj %s -o %t.ours.o
; RUN: xllc -mtriple=hexagon -mcpu=hexagonv67 %s -o - | llvm-mc -triple=hexagon -mcpu=hexagonv67 -mno-compound -filetype=obj -o %t.theirs.o
; RUN: diff <(llvm-objdump -dr %t.ours.o | tail -n +4) <(llvm-objdump -dr %t.theirs.o | tail -n +4)
; RUN: sed 's/r9 = cl0/r9 = nonsense/' %s | not xllc -mtriple=hexagon -filetype=obj -o /dev/null 2>&1 | FileCheck %s
; CHECK: cannot assemble `r9 = nonsense(r9)` into an object: use -filetype=asm

module asm ".globl count; count: loop0(1f, r10)"
module asm "1: { r11 = add(r11, #100000) // extended"
module asm "     r9:8 = memd(r12) }:endloop0"
module asm "p0 = cmp.eq(r9, #3); if (!p0) jump:t 1b"
module asm "r0 = memw(r1); r2 = #-1; jumpr lr"
module asm "r10 = ##table + 8"
module asm "jump outside"

define i32 @f(i32 %x, i1 %skip) nounwind {
  br i1 %skip, label %done, label %work
work:
  call void asm sideeffect "r9 = cl0(r9)\0A{ r10 = add(r9,r9); memw(r12+#8) = r10.new }", "~{r9},~{r10}"()
  br label %done
done:
  ret i32 %x
}
