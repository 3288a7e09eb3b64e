; RUN: (cat %s; for kind in divergent uniform; do \
; RUN:   echo "define void @$kind(ptr addrspace(1) %p, i32 $([ $kind = uniform ] && echo inreg) %x) { entry:"; \
; RUN:   echo "switch i32 %x, label %join ["; seq -f 'i32 %g,' 10 137 | sed -E 's/.* ([0-9]+),/& label %c\1/'; echo "]"; \
; RUN:   seq 10 137 | sed 's/.*/c&: store volatile i32 &, ptr addrspace(1) %p br label %join/'; \
; RUN:   echo "join: ret void }"; done) > %t.ll
; RUN: xllc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -verify-machineinstrs %t.ll -o - | FileCheck %s

; The values beyond the 128 cases are one, and only the loop and its test change the lanes.
; CHECK-LABEL: divergent:
; CHECK: v_min_u32_e32 [[KEY:v[0-9]+]], 0x80,
; CHECK: v_readfirstlane_b32 [[FIRST:s[0-9]+]], [[KEY]]
; CHECK: s_and_saveexec_b64
; CHECK-NOT: saveexec
; CHECK: s_cmp{{.*}} [[FIRST]],
; CHECK-NOT: saveexec
; CHECK: s_setpc_b64

; CHECK-LABEL: uniform:
; CHECK-NOT: v_readfirstlane_b32
; CHECK: s_setpc_b64
