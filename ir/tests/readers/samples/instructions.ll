%pair = type { i32, [2 x float] }

@targets = constant [2 x ptr] [ptr blockaddress(@control, %far), ptr blockaddress(@control, %near)]

define i32 @arithmetic(i32 %0, i32, float %x, <4 x i16> %v, ptr %p) {
  %3 = add nuw nsw i32 %0, -1
  %9 = udiv exact i32 %3, %1
  or disjoint i32 %9, 8
  %"a b" = icmp samesign ult i32 %10, 3
  %f = fadd fast float %x, 1.0
  %g = fneg nnan contract float %f
  %c = fcmp nsz uge float %g, 0x7FF0000000000000
  %s = select ninf i1 %c, float %f, float undef
  %t = trunc nuw i32 %9 to i8
  %z = zext nneg i8 %t to i128
  %d = fpext float %s to double
  %i = fptosi double %d to i32
  %a = ptrtoint ptr %p to i64
  %b = bitcast i64 %a to <4 x i16>
  %w = shufflevector <4 x i16> %v, <4 x i16> %b, <2 x i32> <i32 7, i32 poison>
  %e = extractelement <2 x i16> %w, i64 1
  %n = insertelement <4 x i16> zeroinitializer, i16 %e, i32 %i
  %k = icmp eq <4 x i16> %n, splat (i16 2)
  %h = insertvalue %pair poison, float %x, 1, 0
  %m = extractvalue %pair %h, 1
  %r = freeze i32 %i
  %max = call i32 @llvm.smax.i32(i32 %r, i32 0)
  %root = call afn float @llvm.sqrt.f32(float %x), !fpmath !0
  %both = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %r, i32 1)
  %sum = call i16 @llvm.vector.reduce.add.v4i16(<4 x i16> %v)
  %sat = call i8 @llvm.fptosi.sat.i8.f32(float %x)
  ret i32 %max
}

define void @memory(ptr %p, <2 x i64> %offsets, i32 %n, <vscale x 2 x i32> %scalable, ...) {
  %slot = alloca %pair
  %many = alloca i64, i32 %n, align 16, addrspace(5)
  %field = getelementptr inbounds %pair, ptr %p, i32 %n, i32 1, i64 1
  %byte = getelementptr nusw nuw i8, ptr %field, i64 -4
  %spread = getelementptr i32, ptr %p, <2 x i64> %offsets
  %plain = load i64, ptr %byte, !range !1
  %seen = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4
  store atomic i32 %seen, ptr %slot release, align 4
  store volatile { i8, ptr } { i8 1, ptr @targets }, ptr %p, align 1
  %old = atomicrmw volatile uinc_wrap ptr %p, i64 %plain seq_cst
  %pair = cmpxchg weak volatile ptr %p, i32 0, i32 %n acq_rel monotonic, align 8
  fence syncscope("agent") seq_cst
  %next = va_arg ptr %p, double
  %lanes = icmp eq <vscale x 2 x i32> %scalable, zeroinitializer
  %count = tail call i32 (ptr, ...) @print(ptr nonnull %p, i32 signext %n) nounwind [ "tag"(i32 1, ptr %p), "empty"() ]
  %two = call { i32, i32 } asm sideeffect "mov $0, $1; }", "=r,=r,r,~{memory}"(i32 %n)
  %exact = call double @llvm.experimental.constrained.fadd.f64(double %next, double 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  notail call coldcc void %p()
  ret void
}

define i32 @control(i32 %n, ptr %target) {
entry:
  switch i32 %n, label %join [ i32 1, label %join i32 -1, label %define ], !prof !2
use:
  %early = add i32 %late, 1 ; a comment with } and "
  br i1 true, label %join, label %near
define:
  %late = mul i32 %n, %n
  indirectbr ptr %target, [label %use, label %far]
far:
  callbr void asm "", "!i"() to label %near [label %"the end"]
near:
  br label %"the end"
join:
  %all = phi i32 [ 1, %entry ], [ 1, %entry ], [ %early, %use ], [ %again, %join ]
  %again = sub i32 %all, 1
  br i1 undef, label %join, label %"the end"
"the end":
  unreachable
}

declare i32 @print(ptr, ...)
declare i32 @llvm.smax.i32(i32, i32)
declare float @llvm.sqrt.f32(float)
declare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32)
declare i16 @llvm.vector.reduce.add.v4i16(<4 x i16>)
declare i8 @llvm.fptosi.sat.i8.f32(float)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)

!0 = !{float 2.5}
!1 = !{i64 0, i64 10}
!2 = !{!"branch_weights", i32 1, i32 2, i32 3}
