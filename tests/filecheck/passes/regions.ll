; RUN: xllc-opt -passes='print<regions>' -disable-output %s 2>&1 | FileCheck %s

; The loop's header and its exit test bound no region, since `continue` goes round between them.
; CHECK: Printing analysis 'regions' for function 'f':
; CHECK-NEXT: %entry => %join
; CHECK-NEXT: %join => %done
; CHECK-NOT: =>
define void @f(i1 %a, i1 %continue, i1 %again) {
entry:
  br i1 %a, label %arm, label %join
arm:
  br label %join
join:
  br label %header
header:
  br i1 %continue, label %header, label %test
test:
  br i1 %again, label %header, label %done
done:
  ret void
}
