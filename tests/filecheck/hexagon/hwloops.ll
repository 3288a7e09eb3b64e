; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-hwloops %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: nest:
; CHECK: loop1({{.*}},#20)
; CHECK: loop0({{.*}},r{{[0-9]+}})
; CHECK: :endloop0
; CHECK: :endloop1
; OFF-NOT: endloop
define void @nest(ptr %p) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i1, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j1, %inner ]
  store volatile i32 %i, ptr %p
  %j1 = add i32 %j, 1
  %more = icmp ne i32 %j1, 5000
  br i1 %more, label %inner, label %latch
latch:
  %i1 = add i32 %i, 1
  %last = icmp eq i32 %i1, 20
  br i1 %last, label %done, label %outer
done:
  ret void
}

; CHECK-LABEL: has_a_call:
; CHECK-NOT: endloop
define void @has_a_call(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @nest(ptr %p)
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, 9
  br i1 %more, label %loop, label %done
done:
  ret void
}

; With %n zero it makes 2^32 trips, which the count register cannot hold.
; CHECK-LABEL: may_wrap:
; CHECK-NOT: endloop
define void @may_wrap(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, -1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}
