; RUN: xllc -march=nvptx64 -mcpu=sm_80 %s -o - | FileCheck %s
; Padding must not take a kernel past the 48 KiB that it may declare.
; RUN: sed 's/256 x i32/12288 x i32/' %s | xllc -march=nvptx64 -mcpu=sm_80 -o - | FileCheck %s --check-prefix=FULL

; CHECK: .shared .align 16 .b8 table
; FULL: .shared .align 4 .b8 table
@table = addrspace(3) global [256 x i32] poison, align 4
@flag = internal addrspace(3) global i8 poison

; CHECK-LABEL: second_byte(
; CHECK: ld.shared.u8 %[[BYTE:.*]], [table+1];
; CHECK: shl.b32 {{.*}}, %[[BYTE]], 8;
define i32 @second_byte(i8 zeroext %low) {
  %word = load i32, ptr addrspace(3) @table
  %field = and i32 %word, 65280
  %wide = zext i8 %low to i32
  %joined = or i32 %field, %wide
  ret i32 %joined
}
