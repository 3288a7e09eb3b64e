; The hooks get the function and its return address, on entry and before each exit.
declare void @report(i64)

@caller = global ptr null

define void @__cyg_profile_func_enter(ptr %function, ptr %caller) noinline {
  store ptr %caller, ptr @caller
  %is_it = icmp eq ptr %function, @watched
  %number = select i1 %is_it, i64 1, i64 -1
  call void @report(i64 %number)
  ret void
}

define void @__cyg_profile_func_exit(ptr %function, ptr %caller) noinline {
  %on_entry = load ptr, ptr @caller
  %is_same = icmp eq ptr %caller, %on_entry
  %number = select i1 %is_same, i64 2, i64 -2
  call void @report(i64 %number)
  ret void
}

define i64 @after(i64 %number) noinline {
  %own = call ptr @llvm.returnaddress(i32 0)
  %on_entry = load ptr, ptr @caller
  %is_same = icmp eq ptr %own, %on_entry
  %result = select i1 %is_same, i64 %number, i64 -3
  ret i64 %result
}

define i64 @watched(i64 %number) noinline "instrument-function-entry-inlined"="__cyg_profile_func_enter"
    "instrument-function-exit-inlined"="__cyg_profile_func_exit" {
  %is_small = icmp ult i64 %number, 10
  br i1 %is_small, label %plain, label %onward
plain:
  ret i64 %number
onward:
  %result = musttail call i64 @after(i64 %number)
  ret i64 %result
}

define void @run() {
  ; Reports: 1 2 7 1 2 70
  %small = call i64 @watched(i64 7)
  call void @report(i64 %small)
  %large = call i64 @watched(i64 70)
  call void @report(i64 %large)
  ret void
}
