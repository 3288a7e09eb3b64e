; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-early-if %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: triangle:
; CHECK: if (p0.new) memw(r0+#0) = r1
; OFF-NOT: if ({{.*}}) memw
define void @triangle(ptr %p, i32 %x) {
  %c = icmp sgt i32 %x, 9
  br i1 %c, label %then, label %join
then:
  store i32 %x, ptr %p
  br label %join
join:
  ret void
}

; CHECK-LABEL: has_a_call:
; CHECK-NOT: if ({{.*}}) memw
define void @has_a_call(ptr %p, i32 %x) {
  %c = icmp sgt i32 %x, 9
  br i1 %c, label %then, label %join
then:
  store i32 %x, ptr %p
  call void @triangle(ptr %p, i32 0)
  br label %join
join:
  ret void
}
