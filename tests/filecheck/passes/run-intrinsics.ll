; The generic intrinsics of vectorisers and of fixed-point arithmetic. llc gives the same, but has no dependence masks.
; RUN: xllc -mtriple=x86_64-linux -relocation-model=pic -filetype=obj %s -o %t.o && clang %t.o -lm -o %t && %t | exactly CHECK

@format = private constant [13 x i8] c"%d %d %d %d\0A\00"
@table = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8], align 16

define void @show(<4 x i32> %v) noinline {
  %a = extractelement <4 x i32> %v, i32 0
  %b = extractelement <4 x i32> %v, i32 1
  %c = extractelement <4 x i32> %v, i32 2
  %d = extractelement <4 x i32> %v, i32 3
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}

define void @show_one(i32 %n) noinline {
  %v = insertelement <4 x i32> zeroinitializer, i32 %n, i32 0
  call void @show(<4 x i32> %v)
  ret void
}

define void @show_mask(<4 x i1> %mask) noinline {
  %v = zext <4 x i1> %mask to <4 x i32>
  call void @show(<4 x i32> %v)
  ret void
}

define void @show_live(<4 x i32> %v, <4 x i1> %mask, i32 %length) noinline {
  %live = call <4 x i32> @llvm.vp.merge(<4 x i1> %mask, <4 x i32> %v, <4 x i32> splat (i32 -1), i32 %length)
  call void @show(<4 x i32> %live)
  ret void
}

define void @show_table() noinline {
  %v = load <4 x i32>, ptr @table
  call void @show(<4 x i32> %v)
  ret void
}

define void @predicated(<4 x i32> %a, <4 x i32> %b, <4 x i1> %m, i32 %n) noinline {
  %sum = call <4 x i32> @llvm.vp.add(<4 x i32> %a, <4 x i32> %b, <4 x i1> %m, i32 %n)
  call void @show_live(<4 x i32> %sum, <4 x i1> %m, i32 %n)
  ; Both lanes that divide by zero are off.
  %quotient = call <4 x i32> @llvm.vp.sdiv(<4 x i32> %a, <4 x i32> %b, <4 x i1> %m, i32 %n)
  call void @show_live(<4 x i32> %quotient, <4 x i1> %m, i32 %n)
  %size = call <4 x i32> @llvm.vp.abs(<4 x i32> %a, i1 false, <4 x i1> %m, i32 %n)
  call void @show_live(<4 x i32> %size, <4 x i1> %m, i32 %n)
  %real = call <4 x float> @llvm.vp.sitofp(<4 x i32> %a, <4 x i1> %m, i32 %n)
  %bits = bitcast <4 x float> %real to <4 x i32>
  call void @show_live(<4 x i32> %bits, <4 x i1> %m, i32 %n)
  %less = call <4 x i1> @llvm.vp.icmp(<4 x i32> %a, <4 x i32> %b, metadata !"slt", <4 x i1> %m, i32 %n)
  %truths = zext <4 x i1> %less to <4 x i32>
  call void @show_live(<4 x i32> %truths, <4 x i1> %m, i32 %n)
  %total = call i32 @llvm.vp.reduce.add(i32 1000, <4 x i32> %a, <4 x i1> %m, i32 %n)
  call void @show_one(i32 %total)
  %most = call i32 @llvm.vp.reduce.smax(i32 -1000, <4 x i32> %a, <4 x i1> %m, i32 %n)
  call void @show_one(i32 %most)
  %loaded = call <4 x i32> @llvm.vp.load(ptr @table, <4 x i1> %m, i32 %n)
  call void @show_live(<4 x i32> %loaded, <4 x i1> %m, i32 %n)
  call void @llvm.vp.store(<4 x i32> %a, ptr @table, <4 x i1> %m, i32 %n)
  call void @show_table()
  ret void
}

define void @lanes(<4 x i32> %a, <4 x i32> %b, <4 x i1> %m, i32 %n) noinline {
  %packed = call <4 x i32> @llvm.experimental.vector.compress(<4 x i32> %a, <4 x i1> %m, <4 x i32> %b)
  call void @show(<4 x i32> %packed)
  %last = call i32 @llvm.experimental.vector.extract.last.active(<4 x i32> %a, <4 x i1> %m, i32 5)
  call void @show_one(i32 %last)
  %none = call i32 @llvm.experimental.vector.extract.last.active(<4 x i32> %a, <4 x i1> zeroinitializer, i32 5)
  call void @show_one(i32 %none)
  %found = call <4 x i1> @llvm.experimental.vector.match(<4 x i32> %a, <2 x i32> <i32 90, i32 17>, <4 x i1> %m)
  call void @show_mask(<4 x i1> %found)
  %length = call i32 @llvm.experimental.get.vector.length(i32 %n, i32 2, i1 false)
  call void @show_one(i32 %length)
  %both = shufflevector <4 x i32> %a, <4 x i32> %b, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %partial = call <4 x i32> @llvm.vector.partial.reduce.add(<4 x i32> %b, <8 x i32> %both)
  %total = call i32 @llvm.vector.reduce.add(<4 x i32> %partial)
  call void @show_one(i32 %total)
  %buckets = getelementptr i32, ptr @table, <4 x i32> <i32 1, i32 0, i32 1, i32 3>
  call void @llvm.experimental.vector.histogram.add(<4 x ptr> %buckets, i32 10, <4 x i1> %m)
  call void @show_table()
  %later = getelementptr i32, ptr @table, i32 %n
  %safe = call <4 x i1> @llvm.loop.dependence.war.mask.v4i1(ptr @table, ptr %later, i64 4)
  call void @show_mask(<4 x i1> %safe)
  %all = call <4 x i1> @llvm.loop.dependence.war.mask.v4i1(ptr %later, ptr @table, i64 4)
  call void @show_mask(<4 x i1> %all)
  %read = call <4 x i1> @llvm.loop.dependence.raw.mask.v4i1(ptr %later, ptr @table, i64 4)
  call void @show_mask(<4 x i1> %read)
  %count = zext i32 %n to i64
  call void @llvm.experimental.memset.pattern(ptr @table, i32 77, i64 %count, i1 false)
  call void @show_table()
  ret void
}

define void @fixed_point(<4 x i32> %a, <4 x i32> %b) noinline {
  %down = call <4 x i32> @llvm.sdiv.fix(<4 x i32> %a, <4 x i32> %b, i32 4)
  call void @show(<4 x i32> %down)
  %plain = call <4 x i32> @llvm.udiv.fix(<4 x i32> <i32 1, i32 2, i32 3, i32 4>, <4 x i32> %b, i32 8)
  call void @show(<4 x i32> %plain)
  %signed = call <4 x i32> @llvm.sdiv.fix.sat(<4 x i32> %a, <4 x i32> %b, i32 28)
  call void @show(<4 x i32> %signed)
  %unsigned = call <4 x i32> @llvm.udiv.fix.sat(<4 x i32> %a, <4 x i32> %b, i32 28)
  call void @show(<4 x i32> %unsigned)
  %product = call <4 x i32> @llvm.smul.fix.sat(<4 x i32> %a, <4 x i32> %b, i32 2)
  call void @show(<4 x i32> %product)
  ret void
}

define void @machine() noinline {
  %place = call ptr @llvm.addressofreturnaddress()
  %stored = load ptr, ptr %place
  %return = call ptr @llvm.returnaddress(i32 0)
  %is_same = icmp eq ptr %stored, %return
  %same = zext i1 %is_same to i32
  call void @show_one(i32 %same)
  %modes = call i64 @llvm.get.fpmode()
  call i32 @fesetround(i32 1024)
  %changed = call i32 @fegetround()
  call void @show_one(i32 %changed)
  call void @llvm.set.fpmode(i64 %modes)
  %restored = call i32 @fegetround()
  call void @show_one(i32 %restored)
  ret void
}

define i32 @main() {
  call void @predicated(<4 x i32> <i32 -50, i32 90, i32 17, i32 99>, <4 x i32> <i32 7, i32 0, i32 3, i32 0>, <4 x i1> <i1 1, i1 0, i1 1, i1 1>, i32 3)
  call void @lanes(<4 x i32> <i32 -50, i32 90, i32 17, i32 99>, <4 x i32> <i32 7, i32 0, i32 3, i32 6>, <4 x i1> <i1 1, i1 0, i1 1, i1 0>, i32 3)
  call void @fixed_point(<4 x i32> <i32 -50, i32 90, i32 17, i32 -99>, <4 x i32> <i32 7, i32 -7, i32 3, i32 -100>)
  call void @machine()
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare i32 @fesetround(i32)
declare i32 @fegetround()

; CHECK: -43 -1 20 -1
; CHECK: -7 -1 5 -1
; CHECK: 50 -1 17 -1
; CHECK: -1035468800 -1 1099431936 -1
; CHECK: 1 -1 0 -1
; CHECK: 967 0 0 0
; CHECK: 17 0 0 0
; CHECK: 1 -1 3 -1
; CHECK: -50 2 17 4
; CHECK: -50 17 3 6
; CHECK: 17 0 0 0
; CHECK: 5 0 0 0
; CHECK: 0 0 1 0
; CHECK: 2 0 0 0
; CHECK: 188 0 0 0
; CHECK: -50 22 17 4
; CHECK: 1 1 1 0
; CHECK: 1 1 1 1
; CHECK: 1 1 1 0
; CHECK: 77 77 77 4
; CHECK: -115 -206 90 15
; CHECK: 36 0 256 0
; CHECK: -1917396115 -2147483648 1521134250 265751101
; CHECK: -1 5 1521134250 268435456
; CHECK: -88 -158 12 2475
; CHECK: 1 0 0 0
; CHECK: 1024 0 0 0
; CHECK: 0 0 0 0
