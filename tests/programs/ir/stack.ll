; Frames that are probed or realigned keep their objects apart and aligned.
declare void @report(i64)

define void @report_low_bits(ptr %address, i64 %mask) noinline {
  %number = ptrtoint ptr %address to i64
  %low = and i64 %number, %mask
  call void @report(i64 %low)
  ret void
}

define void @fill(ptr %start, i32 %count, i8 %byte) noinline {
  call void @llvm.memset.p0.i32(ptr %start, i8 %byte, i32 %count, i1 true)
  ret void
}

define void @report_byte(ptr %start, i32 %index) noinline {
  %at = getelementptr i8, ptr %start, i32 %index
  %byte = load volatile i8, ptr %at
  %wide = zext i8 %byte to i64
  call void @report(i64 %wide)
  ret void
}

define void @probed(i32 %count, i32, i32, i32, i32, i32, i64 %on_stack) noinline "probe-stack"="inline-asm" {
  %fixed = alloca [100000 x i8], align 256
  %grown = alloca i32, i32 %count, align 128
  %empty = alloca i8, i32 %0
  %bytes = shl i32 %count, 2
  call void @fill(ptr %fixed, i32 100000, i8 1)
  call void @fill(ptr %grown, i32 %bytes, i8 2)
  call void @report_low_bits(ptr %fixed, i64 255)
  call void @report_low_bits(ptr %grown, i64 127)
  call void @report_low_bits(ptr %empty, i64 7)
  call void @report_byte(ptr %fixed, i32 0)
  call void @report_byte(ptr %fixed, i32 99999)
  call void @report_byte(ptr %grown, i32 0)
  call void @report(i64 %on_stack)
  ret void
}

define void @finely_probed() noinline "probe-stack"="inline-asm" "stack-probe-size"="100" {
  %fixed = alloca [300 x i8]
  call void @fill(ptr %fixed, i32 300, i8 3)
  call void @report_byte(ptr %fixed, i32 299)
  ret void
}

define void @aligned() noinline alignstack(128) {
  %bottom = call ptr @llvm.stacksave.p0()
  call void @report_low_bits(ptr %bottom, i64 127)
  ret void
}

%line = type [40 x i32]
@line = global %line zeroinitializer, align 64

; Its argument lies wholly on the stack, even on ARM.
define void @takes_line(i64, i64, i64, i64, i64, i64, i64, ptr byval(%line) align 64 %copy) noinline {
  call void @report_low_bits(ptr %copy, i64 63)
  ret void
}

define void @passes_line(i32 %count) noinline {
  %grown = alloca i8, i32 %count
  call void @fill(ptr %grown, i32 %count, i8 4)
  call void @takes_line(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, ptr byval(%line) align 64 @line)
  call void @report_byte(ptr %grown, i32 0)
  ret void
}

define void @run() {
  ; Reports: 0 0 0 1 1 2 77
  call void @probed(i32 5001, i32 0, i32 0, i32 0, i32 0, i32 0, i64 77)
  ; Reports: 3 0
  call void @finely_probed()
  call void @aligned()
  ; Reports: 0 4 0 4
  call void @passes_line(i32 8)
  call void @passes_line(i32 24)
  ret void
}
