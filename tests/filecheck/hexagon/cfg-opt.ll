; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -mcpu=hexagonv67 -opt-disable=hexagon-cfg-opt %s -o - | FileCheck %s --check-prefix=OFF

; CHECK-LABEL: returns_early:
; CHECK: if ({{!?}}p0.new) jumpr:{{n?t}} r31
; OFF-NOT: if ({{.*}}) jumpr
define void @returns_early(ptr %p, i32 %x) {
  %c = icmp sgt i32 %x, 9
  br i1 %c, label %work, label %done
work:
  store volatile i32 1, ptr %p
  call void asm sideeffect "nop", ""()
  br label %done
done:
  ret void
}

; CHECK-LABEL: has_work_on_both_sides:
; CHECK-NOT: if ({{.*}}) jumpr
define void @has_work_on_both_sides(ptr %p, i32 %x) {
  %c = icmp sgt i32 %x, 9
  br i1 %c, label %work, label %done
work:
  call void asm sideeffect "nop", ""()
  br label %done
done:
  store volatile i32 1, ptr %p
  ret void
}
