; RUN: xllc-opt -passes=prepare,expand-intrinsics,expand-atomics,lower-switch,verify -S %s -o - | FileCheck %s

@text = private constant [4 x i8] c"abc\00"

; CHECK-LABEL: @copies(
; CHECK:      load i64, ptr %from, align 8
; CHECK:      load i32
; CHECK:      store i64
; CHECK:      store i32
; CHECK-NEXT: store i16 25185, ptr %to
; CHECK-NEXT: call void @memcpy(ptr %to, ptr %from, i64 4096)
define void @copies(ptr %to, ptr %from) {
  call void @llvm.memcpy(ptr align 8 %to, ptr align 8 %from, i64 12, i1 false)
  call void @llvm.memcpy(ptr align 2 %to, ptr align 2 @text, i64 2, i1 false)
  call void @llvm.memcpy(ptr align 8 %to, ptr align 8 %from, i64 4096, i1 false)
  ret void
}

; CHECK-LABEL: @narrow_atomic(
; CHECK: cmpxchg ptr {{.*}}, i32 {{.*}}, i32 {{.*}} acq_rel acquire, align 4
define i8 @narrow_atomic(ptr %p, i8 %x) {
  %old = atomicrmw nand ptr %p, i8 %x acq_rel
  ret i8 %old
}

; CHECK-LABEL: @wide_atomic(
; CHECK: call void @__atomic_load(i64 16, ptr %p, ptr {{.*}}, i32 2)
define i128 @wide_atomic(ptr %p) {
  %x = load atomic i128, ptr %p acquire, align 16
  ret i128 %x
}

; CHECK-LABEL: @vowels(
; CHECK: %[[INDEX:.*]] = sub i32 %c, 97
; CHECK: icmp ule i32 %[[INDEX]], 20
; CHECK: %[[BIT:.*]] = shl i32 1, %[[INDEX]]
; CHECK: and i32 %[[BIT]], 1065233
define i1 @vowels(i32 %c) {
  switch i32 %c, label %no [ i32 97, label %yes  i32 101, label %yes  i32 105, label %yes
                             i32 111, label %yes  i32 117, label %yes ]
yes:
  ret i1 true
no:
  ret i1 false
}

; The likeliest case is tested first.
; CHECK-LABEL: @weighted(
; CHECK-NEXT: icmp eq i32 %c, 5000
; CHECK: icmp eq i32 %c, 1
define i32 @weighted(i32 %c) {
  switch i32 %c, label %other [ i32 1, label %one  i32 5000, label %many ], !prof !0
one:
  ret i32 1
many:
  ret i32 2
other:
  ret i32 0
}

!0 = !{!"branch_weights", i32 1, i32 1, i32 100}
