; RUN: xllc -mtriple=hexagon -stop-after=hexagon-gen-mux %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon -stop-after=hexagon-gen-mux -opt-disable=hexagon-gen-mux %s -o - | FileCheck %s --check-prefix=OFF

; The allocator copies %a, which lives on, and a predicated move overwrites the copy.
; CHECK-LABEL: @two_moves
; CHECK: MuxImmReg $p0, 1000, $r0
; OFF: IfMoveImm 1000
define i32 @two_moves(i32 %a, i32 %b) {
entry:
  %c = icmp sgt i32 %b, 9
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %r = phi i32 [ 1000, %then ], [ %a, %entry ]
  %m = mul i32 %r, %a
  ret i32 %m
}

; CHECK-LABEL: @one_move
; CHECK: IfMoveImm 1000
define i32 @one_move(i32 %a, i32 %b) {
entry:
  %c = icmp sgt i32 %b, 9
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %r = phi i32 [ 1000, %then ], [ %a, %entry ]
  ret i32 %r
}
