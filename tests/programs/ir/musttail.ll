; Forced tail calls. Each chain is far longer than the stack has room for frames.
declare void @report(i64)

define void @report_word(i32 %word) noinline {
  %wide = sext i32 %word to i64
  call void @report(i64 %wide)
  ret void
}

; Arguments on the stack change places.
define i64 @rotate(i32 %n, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i64 %f, i64 %g, i64 %h) noinline {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
end:
  %hundreds = mul i64 %f, 100
  %tens = mul i64 %g, 10
  %some = add i64 %hundreds, %tens
  %all = add i64 %some, %h
  ret i64 %all
more:
  %less = sub i32 %n, 1
  %callee = load volatile ptr, ptr @next
  %result = musttail call i64 %callee(i32 %less, i32 %e, i32 %b, i32 %c, i32 %d, i32 %a, i64 %g, i64 %h, i64 %f)
  ret i64 %result
}
@next = global ptr @rotate

; Structs by value change places; the large ones are copied by a call.
%large = type [100 x i32]
define i32 @exchange(i32 %n, ptr byval(%large) align 4 %one, ptr byval(%large) align 4 %other) noinline {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
end:
  %first = load i32, ptr %one
  %at = getelementptr i32, ptr %other, i32 99
  %last = load i32, ptr %at
  %tens = mul i32 %first, 10
  %sum = add i32 %tens, %last
  ret i32 %sum
more:
  %less = sub i32 %n, 1
  %result = musttail call i32 @exchange(i32 %less, ptr byval(%large) align 4 %other, ptr byval(%large) align 4 %one)
  ret i32 %result
}
@ones = global { i32, [98 x i32], i32 } { i32 1, [98 x i32] zeroinitializer, i32 2 }
@threes = global { i32, [98 x i32], i32 } { i32 3, [98 x i32] zeroinitializer, i32 4 }

; A result that goes through memory, and one that is extended.
%many = type { i64, i64, i64, i64, i64 }
define %many @count(i32 %n, i64 %total) noinline {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
end:
  %built = insertvalue %many zeroinitializer, i64 %total, 4
  ret %many %built
more:
  %less = sub i32 %n, 1
  %greater = add i64 %total, 2
  %result = musttail call %many @count(i32 %less, i64 %greater)
  ret %many %result
}

define signext i8 @narrow(i32 %n) noinline sspreq {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
end:
  ret i8 -3
more:
  %less = sub i32 %n, 1
  %result = musttail call signext i8 @narrow(i32 %less)
  ret i8 %result
}
@__stack_chk_guard = weak global i32 77
define weak void @__stack_chk_fail() {
  unreachable
}

; A thunk passes on the unnamed arguments, though it calls a function first.
define i64 @method(i32 %this, ...) noinline {
  %list = alloca [3 x i64], align 8
  call void @llvm.va_start.p0(ptr %list)
  %a = va_arg ptr %list, i32
  %b = va_arg ptr %list, double
  %c = va_arg ptr %list, i32
  %d = va_arg ptr %list, i64
  call void @report_word(i32 %this)
  call void @report_word(i32 %a)
  %whole = fptosi double %b to i32
  call void @report_word(i32 %whole)
  call void @report_word(i32 %c)
  ret i64 %d
}

define i64 @thunk(i32 %this, ...) noinline "thunk" {
  call void @report_word(i32 %this)
  %adjusted = add i32 %this, 8
  %result = musttail call i64 (i32, ...) @method(i32 %adjusted, ...)
  ret i64 %result
}

define void @run() {
  ; Reports: 231
  %rotated = call i64 @rotate(i32 3000001, i32 0, i32 0, i32 0, i32 0, i32 0, i64 1, i64 2, i64 3)
  call void @report(i64 %rotated)
  ; Reports: 32
  %exchanged = call i32 @exchange(i32 20001, ptr byval(%large) align 4 @ones, ptr byval(%large) align 4 @threes)
  call void @report_word(i32 %exchanged)
  ; Reports: 6000000
  %counted = call %many @count(i32 3000000, i64 0)
  %total = extractvalue %many %counted, 4
  call void @report(i64 %total)
  ; Reports: -3
  %byte = call signext i8 @narrow(i32 3000000)
  %extended = sext i8 %byte to i64
  call void @report(i64 %extended)
  ; Reports: 1 9 2 3 4 5
  %last = call i64 (i32, ...) @thunk(i32 1, i32 2, double 3.0, i32 4, i64 5)
  call void @report(i64 %last)
  ret void
}
