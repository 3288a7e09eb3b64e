; RUN: xllc-opt -passes=parallelize -verify-each -pass-remarks %s -o %t.ll 2>&1 | FileCheck %s --check-prefix=SAYS
; RUN: opt -passes=verify -disable-output %t.ll && FileCheck %s < %t.ll
; RUN: xllc-opt -passes=prepare,parallelize,verify -mtriple=hexagon %s | FileCheck %s --check-prefix=NARROW
; RUN: xllc -mtriple=hexagon -parallelize -verify-machineinstrs %s -o - | FileCheck %s --check-prefix=ON
; RUN: xllc -mtriple=x86_64 -parallelize -O0 %s -o - | FileCheck %s --check-prefix=ON
; RUN: xllc -mtriple=x86_64 -parallelize -stop-after=parallelize %s -o - | FileCheck %s --check-prefix=ON
; RUN: xllc -mtriple=x86_64 -parallelize -opt-disable=parallelize %s -o - | FileCheck %s --check-prefix=OFF
; RUN: xllc -mtriple=x86_64 -parallelize -opt-bisect-limit=0 %s -o - | FileCheck %s --check-prefix=OFF
; RUN: xllc -mtriple=x86_64 -parallelize -pass-remarks=offload %s -o - 2>&1 | not grep remark
; RUN: not xllc -mtriple=nvptx64 -parallelize %s -o - 2>&1 | FileCheck %s --check-prefix=GPU

; ON: GOMP_parallel_loop_dynamic
; OFF-NOT: GOMP
; GPU: error: `parallelize` needs a target with a C library, not a GPU
; NARROW: call void @GOMP_parallel_loop_dynamic(ptr @scale.parallel.{{[0-9]+}}, ptr {{%.*}}, i32 0, i32 0, i32 {{%.*}}, i32 1,

; The original loop stays, the counter's last value is merged, and the promises that libgomp breaks are gone.
; CHECK: define i32 @scale(ptr %a, ptr %b, i32 %n, float %by) #[[PLAIN:[0-9]+]]
; CHECK: %i = phi i32
; CHECK: store float %product, ptr %to
; CHECK: [[LAST:%[0-9]+]] = phi i32 [ %next, {{%[0-9]+}} ], [ {{%[0-9]+}}, {{%[0-9]+}} ]
; CHECK: call void @GOMP_parallel_loop_dynamic(ptr @[[WORKER:scale.parallel.[0-9]+]],
define i32 @scale(ptr captures(none) %a, ptr readonly %b, i32 %n, float %by) nounwind nosync memory(argmem: readwrite) {
entry:
  br label %loop
loop:
; SAYS: parallelize.ll:[[@LINE+1]]:3: remark: in function `scale`: loop %loop runs on threads where a check finds that there is enough work, indices are in range, arrays are apart [parallelize]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr float, ptr %b, i32 %i
  %value = load float, ptr %from
  %product = fmul float %value, %by
  %to = getelementptr float, ptr %a, i32 %i
  store float %product, ptr %to
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; Few trips are enough work if each clears a long row.
; SAYS-NEXT: `clear`: loop %loop runs on threads
define void @clear(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %row = getelementptr [100000 x i8], ptr %a, i64 %i
  call void @llvm.memset.p0.i64(ptr %row, i8 0, i64 80000, i1 false)
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

; SAYS-NEXT: `refused`: loop %short stays serial: it has too little work
; SAYS-NEXT: `refused`: loop %calls stays serial: it calls `pthread_self`
; SAYS-NEXT: `refused`: loop %shifts stays serial: one trip may touch memory that another writes
; SAYS-NEXT: `refused`: loop %wraps stays serial: an index may wrap around
; SAYS-NEXT: `refused`: loop %segment stays serial: it accesses another address space
; SAYS-NEXT: `refused`: loop %search stays serial: the number of its trips is not known when it starts
; SAYS-NOT: remark
; CHECK-LABEL: define void @refused(ptr captures(none) %a,
; CHECK-NOT: GOMP
; CHECK: ret void
define void @refused(ptr captures(none) %a, ptr addrspace(256) %local, i64 %first, i64 %n) {
entry:
  br label %short
short:
  %s = phi i64 [ 0, %entry ], [ %s.next, %short ]
  %s.to = getelementptr i64, ptr %a, i64 %s
  store i64 %s, ptr %s.to
  %s.next = add i64 %s, 1
  %s.more = icmp ne i64 %s.next, 100
  br i1 %s.more, label %short, label %calls
calls:
  %c = phi i64 [ 0, %short ], [ %c.next, %calls ]
  %self = call i64 @pthread_self()
  %c.to = getelementptr i64, ptr %a, i64 %c
  store i64 %self, ptr %c.to
  %c.next = add i64 %c, 1
  %c.more = icmp ne i64 %c.next, %n
  br i1 %c.more, label %calls, label %shifts
shifts:
  %h = phi i64 [ %first, %calls ], [ %h.next, %shifts ]
  %h.next = add i64 %h, 1
  %h.from = getelementptr i64, ptr %a, i64 %h.next
  %h.value = load i64, ptr %h.from
  %h.to = getelementptr i64, ptr %a, i64 %h
  store i64 %h.value, ptr %h.to
  %h.more = icmp slt i64 %h.next, %n
  br i1 %h.more, label %shifts, label %wraps
wraps:
  %w = phi i64 [ 0, %shifts ], [ %w.next, %wraps ]
  %w.low = trunc i64 %w to i16
  %w.to = getelementptr i64, ptr %a, i16 %w.low
  store i64 %w, ptr %w.to
  %w.next = add i64 %w, 1
  %w.more = icmp ne i64 %w.next, 1000000
  br i1 %w.more, label %wraps, label %segment
segment:
  %g = phi i64 [ 0, %wraps ], [ %g.next, %segment ]
  %g.to = getelementptr i64, ptr addrspace(256) %local, i64 %g
  store i64 %g, ptr addrspace(256) %g.to
  %g.next = add i64 %g, 1
  %g.more = icmp ne i64 %g.next, %n
  br i1 %g.more, label %segment, label %search
search:
  %p = phi ptr [ %a, %segment ], [ %p.next, %search ]
  %old = load i8, ptr %p
  store i8 1, ptr %p
  %p.next = getelementptr i8, ptr %p, i64 1
  %p.more = icmp ne i8 %old, 0
  br i1 %p.more, label %search, label %done
done:
  ret void
}

declare i64 @pthread_self() nounwind willreturn memory(none)

; CHECK: define internal void @[[WORKER]](
; CHECK: call i1 @GOMP_loop_dynamic_next(
; CHECK: br i1 {{.*}}, !llvm.loop ![[LOOP:[0-9]+]]
; CHECK: store float {{.*}}, !llvm.access.group ![[GROUP:[0-9]+]]
; CHECK: attributes #[[PLAIN]] = { nounwind }
; CHECK: ![[LOOP]] = distinct !{![[LOOP]], !{!"llvm.loop.parallel_accesses", ![[GROUP]]}}
; CHECK: ![[GROUP]] = distinct !{}
