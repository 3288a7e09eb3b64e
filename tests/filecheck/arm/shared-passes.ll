; The shared passes that only ARM runs.
; RUN: xllc -mtriple=armv7-linux-gnueabihf -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=armv7-linux-gnueabihf -mattr=+strict-align %s -o - | FileCheck %s --check-prefix=STRICT

; CHECK-LABEL: big_endian:
; CHECK: ldrh [[HALF:r[0-9]+]], [r0, #2]
; CHECK-NEXT: revsh r0, [[HALF]]
; STRICT-LABEL: big_endian:
; STRICT-COUNT-2: ldrb
; STRICT-LABEL: interrupted:
define signext i16 @big_endian(ptr %p) {
  %at.high = getelementptr i8, ptr %p, i32 2
  %at.low = getelementptr i8, ptr %p, i32 3
  %high = load i8, ptr %at.high
  %low = load i8, ptr %at.low
  %high.wide = zext i8 %high to i16
  %low.wide = zext i8 %low to i16
  %raised = shl nuw i16 %high.wide, 8
  %number = or disjoint i16 %raised, %low.wide
  ret i16 %number
}

; The store may change the second byte.
; CHECK-LABEL: interrupted:
; CHECK: ldrb
; CHECK: strb
; CHECK: ldrb
define i32 @interrupted(ptr %p, ptr %q) {
  %at.high = getelementptr i8, ptr %p, i32 1
  %low = load i8, ptr %p
  store i8 0, ptr %q
  %high = load i8, ptr %at.high
  %high.wide = zext i8 %high to i32
  %low.wide = zext i8 %low to i32
  %raised = shl nuw i32 %high.wide, 8
  %number = or disjoint i32 %raised, %low.wide
  ret i32 %number
}

; CHECK-LABEL: tails:
; CHECK: bl report
; CHECK-NOT: bl report
; CHECK: .fnend
define void @tails(i1 zeroext %which) {
  br i1 %which, label %one, label %other
one:
  call void @first()
  call void @report(i32 7)
  br label %done
other:
  call void @second()
  call void @report(i32 7)
  br label %done
done:
  call void @first()
  ret void
}

; CHECK-LABEL: counted:
; CHECK-NOT: cmp
; CHECK: subs r1, r1, #1
; CHECK-NOT: {{cmp|bxeq}}
; CHECK: bne
define void @counted(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 5, ptr %at
  %next = add nuw nsw i32 %i, 1
  %last = icmp eq i32 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret void
}

; The result's register is busy until the branch, so the constant is made on the way out.
; CHECK-LABEL: early:
; CHECK-NOT: mvn r
; CHECK: mvneq r0, #4
define i32 @early(ptr %p, i32 %n) {
entry:
  %none = icmp eq i32 %n, 0
  br i1 %none, label %done, label %work
work:
  %a = load volatile i32, ptr %p
  %b = load volatile i32, ptr %p
  store volatile i32 %a, ptr %p
  store volatile i32 %b, ptr %p
  store volatile i32 %n, ptr %p
  %sum = load volatile i32, ptr %p
  br label %done
done:
  %result = phi i32 [ -5, %entry ], [ %sum, %work ]
  ret i32 %result
}

declare void @first()
declare void @second()
declare void @report(i32)
