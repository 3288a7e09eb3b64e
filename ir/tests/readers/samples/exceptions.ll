@kind = external constant ptr

declare i32 @personality(...)
declare i32 @throws()

define i32 @landing() personality ptr @personality {
entry:
  %result = invoke i32 @throws() to label %done unwind label %pad
done:
  %same = phi i32 [ %result, %entry ]
  ret i32 %result
pad:
  %thrown = landingpad { ptr, i32 } cleanup catch ptr @kind filter [1 x ptr] [ptr @kind]
  resume { ptr, i32 } %thrown
}

define void @funclets() personality ptr @personality {
entry:
  %first = invoke i32 @throws() to label %done unwind label %dispatch
dispatch:
  %choice = catchswitch within none [label %handler] unwind label %tidy
handler:
  %caught = catchpad within %choice [ptr @kind, i32 0]
  catchret from %caught to label %done
tidy:
  %cleaning = cleanuppad within none []
  cleanupret from %cleaning unwind to caller
done:
  ret void
}
