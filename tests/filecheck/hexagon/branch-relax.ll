; The filler stands for 9000 instructions: more than the 64 KiB that a conditional jump reaches.
; RUN: sed "s/FILLER/$(printf 'nop;%.0s' {1..9000})/" %s | xllc -mtriple=hexagon | FileCheck %s --check-prefix=FAR
; RUN: sed s/FILLER/nop/ %s | xllc -mtriple=hexagon | FileCheck %s --check-prefix=NEAR

; FAR: jump:t ##.LBB
; NEAR: jump:t .LBB
define void @spin(ptr %p) {
entry:
  br label %loop
loop:
  call void asm sideeffect "FILLER", ""()
  %v = load volatile i32, ptr %p
  %more = icmp ne i32 %v, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}
