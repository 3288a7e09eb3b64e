; RUN: xllc -mtriple=hexagon-unknown-linux-musl -verify-machineinstrs %s -o %t.s && FileCheck %s < %t.s
; RUN: llvm-mc -triple=hexagon -filetype=obj %t.s -o /dev/null
; RUN: xllc -mtriple=hexagon-unknown-linux-musl -filetype=obj %s -o - | llvm-dwarfdump --eh-frame - | FileCheck %s --check-prefix=FRAME

; CHECK: .cfi_personality 155, DW.ref.__gxx_personality_v0
; CHECK: call may_throw
; CHECK: call _Unwind_Resume
; CHECK: .gcc_except_table
; CHECK: .long _ZTIi
; FRAME: Augmentation: "zPLR"
; FRAME: CFA=R30+8: R30=[CFA-8], R31=[CFA-4]
define i32 @catches() personality ptr @__gxx_personality_v0 {
  invoke void @may_throw() to label %second unwind label %pad
second:
  invoke void @may_throw() to label %done unwind label %pad
pad:
  %thrown = landingpad { ptr, i32 } cleanup catch ptr @_ZTIi
  %selector = extractvalue { ptr, i32 } %thrown, 1
  %wanted = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIi)
  %caught = icmp eq i32 %selector, %wanted
  br i1 %caught, label %done, label %onward
onward:
  resume { ptr, i32 } %thrown
done:
  %result = phi i32 [ 0, %second ], [ 1, %pad ]
  ret i32 %result
}

@_ZTIi = external constant ptr
declare void @may_throw()
declare i32 @__gxx_personality_v0(...)
