; The host's side of an offloaded loop, for 64-bit Linux. `-offload` links it into each module that needs it.
;
; The arrays travel in one buffer, laid out as backend/src/loopgen/kernel/mod.rs describes. The program's memory is
; written only after the last call that can fail, and only where the kernel changed a byte: the ranges may hold bytes
; that the loop never writes, which may be read-only or another thread's.

@xllc.library = constant [13 x i8] c"libcuda.so.1\00"
@xllc.kernel_name = constant [5 x i8] c"nest\00"
@xllc.cuInit.name = constant [7 x i8] c"cuInit\00"
@xllc.cuDeviceGet.name = constant [12 x i8] c"cuDeviceGet\00"
@xllc.cuDevicePrimaryCtxRetain.name = constant [25 x i8] c"cuDevicePrimaryCtxRetain\00"
@xllc.cuCtxPushCurrent_v2.name = constant [20 x i8] c"cuCtxPushCurrent_v2\00"
@xllc.cuCtxPopCurrent_v2.name = constant [19 x i8] c"cuCtxPopCurrent_v2\00"
@xllc.cuModuleLoadData.name = constant [17 x i8] c"cuModuleLoadData\00"
@xllc.cuModuleGetFunction.name = constant [20 x i8] c"cuModuleGetFunction\00"
@xllc.cuMemAlloc_v2.name = constant [14 x i8] c"cuMemAlloc_v2\00"
@xllc.cuMemFree_v2.name = constant [13 x i8] c"cuMemFree_v2\00"
@xllc.cuMemcpyHtoD_v2.name = constant [16 x i8] c"cuMemcpyHtoD_v2\00"
@xllc.cuMemcpyDtoH_v2.name = constant [16 x i8] c"cuMemcpyDtoH_v2\00"
@xllc.cuLaunchKernel.name = constant [15 x i8] c"cuLaunchKernel\00"

@xllc.cuInit = global ptr null
@xllc.cuDeviceGet = global ptr null
@xllc.cuDevicePrimaryCtxRetain = global ptr null
@xllc.cuCtxPushCurrent_v2 = global ptr null
@xllc.cuCtxPopCurrent_v2 = global ptr null
@xllc.cuModuleLoadData = global ptr null
@xllc.cuModuleGetFunction = global ptr null
@xllc.cuMemAlloc_v2 = global ptr null
@xllc.cuMemFree_v2 = global ptr null
@xllc.cuMemcpyHtoD_v2 = global ptr null
@xllc.cuMemcpyDtoH_v2 = global ptr null
@xllc.cuLaunchKernel = global ptr null
@xllc.context = global ptr null
; 0 until a thread starts to load the driver, 2 once it is ready, and 1 in between or if there is none.
@xllc.driver_state = global i32 0

declare ptr @dlopen(ptr, i32)
declare ptr @dlsym(ptr, ptr)
declare ptr @malloc(i64)
declare void @free(ptr)
declare ptr @memcpy(ptr, ptr, i64)
declare i32 @getpid()
declare i64 @process_vm_readv(i32, ptr, i64, ptr, i64, i64)
declare ptr @__errno_location()

; Stores a function of the driver in `slot`, and says whether it and all those before it are there.
define i1 @xllc.find(i1 %so_far, ptr %library, ptr %name, ptr %slot) {
  %function = call ptr @dlsym(ptr %library, ptr %name)
  store ptr %function, ptr %slot, align 8
  %found = icmp ne ptr %function, null
  %all = and i1 %so_far, %found
  ret i1 %all
}

; Loads the driver and takes the first GPU's primary context, once. Other threads do not wait for that.
define i1 @xllc.has_driver() {
entry:
  %device = alloca i32, align 4
  %state = atomicrmw umax ptr @xllc.driver_state, i32 1 acquire, align 4
  switch i32 %state, label %no [ i32 0, label %open  i32 2, label %yes ]
open:
  %library = call ptr @dlopen(ptr @xllc.library, i32 2)  ; RTLD_NOW
  %opened = icmp ne ptr %library, null
  br i1 %opened, label %find, label %no
find:
  %found0 = call i1 @xllc.find(i1 true, ptr %library, ptr @xllc.cuInit.name, ptr @xllc.cuInit)
  %found1 = call i1 @xllc.find(i1 %found0, ptr %library, ptr @xllc.cuDeviceGet.name, ptr @xllc.cuDeviceGet)
  %found2 = call i1 @xllc.find(i1 %found1, ptr %library, ptr @xllc.cuDevicePrimaryCtxRetain.name, ptr @xllc.cuDevicePrimaryCtxRetain)
  %found3 = call i1 @xllc.find(i1 %found2, ptr %library, ptr @xllc.cuCtxPushCurrent_v2.name, ptr @xllc.cuCtxPushCurrent_v2)
  %found4 = call i1 @xllc.find(i1 %found3, ptr %library, ptr @xllc.cuCtxPopCurrent_v2.name, ptr @xllc.cuCtxPopCurrent_v2)
  %found5 = call i1 @xllc.find(i1 %found4, ptr %library, ptr @xllc.cuModuleLoadData.name, ptr @xllc.cuModuleLoadData)
  %found6 = call i1 @xllc.find(i1 %found5, ptr %library, ptr @xllc.cuModuleGetFunction.name, ptr @xllc.cuModuleGetFunction)
  %found7 = call i1 @xllc.find(i1 %found6, ptr %library, ptr @xllc.cuMemAlloc_v2.name, ptr @xllc.cuMemAlloc_v2)
  %found8 = call i1 @xllc.find(i1 %found7, ptr %library, ptr @xllc.cuMemFree_v2.name, ptr @xllc.cuMemFree_v2)
  %found9 = call i1 @xllc.find(i1 %found8, ptr %library, ptr @xllc.cuMemcpyHtoD_v2.name, ptr @xllc.cuMemcpyHtoD_v2)
  %found10 = call i1 @xllc.find(i1 %found9, ptr %library, ptr @xllc.cuMemcpyDtoH_v2.name, ptr @xllc.cuMemcpyDtoH_v2)
  %found11 = call i1 @xllc.find(i1 %found10, ptr %library, ptr @xllc.cuLaunchKernel.name, ptr @xllc.cuLaunchKernel)
  br i1 %found11, label %start, label %no
start:
  %cuInit = load ptr, ptr @xllc.cuInit, align 8
  %cuInit.error = call i32 %cuInit(i32 0)
  switch i32 %cuInit.error, label %no [ i32 0, label %choose ]
choose:
  %cuDeviceGet = load ptr, ptr @xllc.cuDeviceGet, align 8
  %cuDeviceGet.error = call i32 %cuDeviceGet(ptr %device, i32 0)
  switch i32 %cuDeviceGet.error, label %no [ i32 0, label %retain ]
retain:
  %first = load i32, ptr %device, align 4
  %cuDevicePrimaryCtxRetain = load ptr, ptr @xllc.cuDevicePrimaryCtxRetain, align 8
  %cuDevicePrimaryCtxRetain.error = call i32 %cuDevicePrimaryCtxRetain(ptr @xllc.context, i32 %first)
  switch i32 %cuDevicePrimaryCtxRetain.error, label %no [ i32 0, label %ready ]
ready:
  store atomic i32 2, ptr @xllc.driver_state release, align 4
  br label %yes
yes:
  ret i1 true
no:
  ret i1 false
}

; The driver's handle for a kernel, or null. `state` holds null until it is loaded, and its own address once it has
; failed, so that no later run of the loop pays for failing again. Threads that race here load a module each.
define ptr @xllc.kernel(ptr %state, ptr %code) {
entry:
  %module = alloca ptr, align 8
  %function = alloca ptr, align 8
  %known = load atomic ptr, ptr %state acquire, align 8
  %is_new = icmp eq ptr %known, null
  br i1 %is_new, label %compile, label %old
old:
  %has_failed = icmp eq ptr %known, %state
  %usable = select i1 %has_failed, ptr null, ptr %known
  ret ptr %usable
compile:
  %cuModuleLoadData = load ptr, ptr @xllc.cuModuleLoadData, align 8
  %cuModuleLoadData.error = call i32 %cuModuleLoadData(ptr %module, ptr %code)
  switch i32 %cuModuleLoadData.error, label %failed [ i32 0, label %find ]
find:
  %loaded = load ptr, ptr %module, align 8
  %cuModuleGetFunction = load ptr, ptr @xllc.cuModuleGetFunction, align 8
  %cuModuleGetFunction.error = call i32 %cuModuleGetFunction(ptr %function, ptr %loaded, ptr @xllc.kernel_name)
  switch i32 %cuModuleGetFunction.error, label %failed [ i32 0, label %found ]
found:
  %handle = load ptr, ptr %function, align 8
  store atomic ptr %handle, ptr %state release, align 8
  ret ptr %handle
failed:
  store atomic ptr %state, ptr %state release, align 8
  ret ptr null
}

; Gives the first `count` arrays their places behind the frame, each at its own offset in a block of 256 bytes so
; that it keeps its alignment. Returns where the last one ends, or -1 if that is beyond any memory.
define i64 @xllc.place(ptr %frame, i64 %frame_size, i64 %count) {
entry:
  br label %array
array:
  %number = phi i64 [ 0, %entry ], [ %next, %array ]
  %used = phi i64 [ %frame_size, %entry ], [ %end, %array ]
  %row = mul i64 %number, 24
  %base = getelementptr i8, ptr %frame, i64 %row
  %start.at = getelementptr i8, ptr %base, i64 8
  %size.at = getelementptr i8, ptr %base, i64 16
  %shift.at = getelementptr i8, ptr %base, i64 24
  %start = load i64, ptr %start.at, align 8
  %size = load i64, ptr %size.at, align 8
  %ahead = sub i64 %start, %used
  %padding = and i64 %ahead, 255
  %shift = sub i64 %padding, %ahead
  store i64 %shift, ptr %shift.at, align 8
  %padded = add i64 %size, %padding
  %end = call i64 @llvm.uadd.sat.i64(i64 %used, i64 %padded)
  %next = add i64 %number, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %array, label %done
done:
  ret i64 %end
}

; Copies through the operating system, which reports an unreadable byte instead of ending the program. A range may
; hold some, since it covers accesses that the loop makes only under a condition.
define i1 @xllc.read(ptr %to, ptr %from, i64 %size) {
entry:
  %local = alloca i64, i32 2, align 8
  %remote = alloca i64, i32 2, align 8
  %local.size = getelementptr i8, ptr %local, i64 8
  %remote.size = getelementptr i8, ptr %remote, i64 8
  %self = call i32 @getpid()
  br label %test
test:
  %done = phi i64 [ 0, %entry ], [ %further, %part ]
  %left = sub i64 %size, %done
  switch i64 %left, label %part [ i64 0, label %yes ]
part:
  %to.rest = getelementptr i8, ptr %to, i64 %done
  %from.rest = getelementptr i8, ptr %from, i64 %done
  store ptr %to.rest, ptr %local, align 8
  store ptr %from.rest, ptr %remote, align 8
  store i64 %left, ptr %local.size, align 8
  store i64 %left, ptr %remote.size, align 8
  %count = call i64 @process_vm_readv(i32 %self, ptr %local, i64 1, ptr %remote, i64 1, i64 0)
  %further = add i64 %done, %count
  %advanced = icmp sgt i64 %count, 0
  br i1 %advanced, label %test, label %no
yes:
  ret i1 true
no:
  ret i1 false
}

; Fills `buffer` with the frame and the arrays.
define i1 @xllc.gather(ptr %buffer, ptr %frame, i64 %frame_size, i64 %count) {
entry:
  call ptr @memcpy(ptr %buffer, ptr %frame, i64 %frame_size)
  br label %array
array:
  %number = phi i64 [ 0, %entry ], [ %next, %array ]
  %row = mul i64 %number, 24
  %base = getelementptr i8, ptr %frame, i64 %row
  %start.at = getelementptr i8, ptr %base, i64 8
  %size.at = getelementptr i8, ptr %base, i64 16
  %shift.at = getelementptr i8, ptr %base, i64 24
  %start = load ptr, ptr %start.at, align 8
  %size = load i64, ptr %size.at, align 8
  %shift = load i64, ptr %shift.at, align 8
  %address = ptrtoint ptr %start to i64
  %offset = add i64 %address, %shift
  %copy = getelementptr i8, ptr %buffer, i64 %offset
  %is_read = call i1 @xllc.read(ptr %copy, ptr %start, i64 %size)
  %next = add i64 %number, 1
  %has_next = icmp ult i64 %next, %count
  %more = and i1 %is_read, %has_next
  br i1 %more, label %array, label %done
done:
  ret i1 %is_read
}

; Writes to the first `count` arrays the bytes in which `after` differs from `before`.
define void @xllc.commit(ptr %before, ptr %after, ptr %frame, i64 %count) {
entry:
  %nowhere = alloca i8
  br label %array
array:
  %number = phi i64 [ 0, %entry ], [ %next, %array.end ]
  %row = mul i64 %number, 24
  %base = getelementptr i8, ptr %frame, i64 %row
  %start.at = getelementptr i8, ptr %base, i64 8
  %size.at = getelementptr i8, ptr %base, i64 16
  %shift.at = getelementptr i8, ptr %base, i64 24
  %start = load ptr, ptr %start.at, align 8
  %size = load i64, ptr %size.at, align 8
  %shift = load i64, ptr %shift.at, align 8
  %address = ptrtoint ptr %start to i64
  %offset = add i64 %address, %shift
  %old.bytes = getelementptr i8, ptr %before, i64 %offset
  %new.bytes = getelementptr i8, ptr %after, i64 %offset
  switch i64 %size, label %byte [ i64 0, label %array.end ]
byte:
  %index = phi i64 [ 0, %array ], [ %index.next, %byte ]
  %old.at = getelementptr i8, ptr %old.bytes, i64 %index
  %new.at = getelementptr i8, ptr %new.bytes, i64 %index
  %home = getelementptr i8, ptr %start, i64 %index
  %old = load i8, ptr %old.at
  %new = load i8, ptr %new.at
  %changed = icmp ne i8 %old, %new
  %to = select i1 %changed, ptr %home, ptr %nowhere  ; a branch would be mispredicted
  store i8 %new, ptr %to
  %index.next = add nuw i64 %index, 1
  %is_last = icmp eq i64 %index.next, %size
  br i1 %is_last, label %array.end, label %byte
array.end:
  %next = add i64 %number, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %array, label %done
done:
  ret void
}

; Sends `size` bytes from `before` to the device, runs the kernel on them, and fetches `result_size` into `after`.
define i1 @xllc.run(ptr %state, ptr %kernel, ptr %before, i64 %size, ptr %after, i64 %result_size,
                    i32 %blocks.x, i32 %blocks.y, i32 %blocks.z, i32 %threads.x, i32 %threads.y, i32 %threads.z) {
entry:
  %buffer.at = alloca i64, align 8
  %parameters = alloca ptr, align 8
  %cuMemAlloc_v2 = load ptr, ptr @xllc.cuMemAlloc_v2, align 8
  %cuMemAlloc_v2.error = call i32 %cuMemAlloc_v2(ptr %buffer.at, i64 %size)
  switch i32 %cuMemAlloc_v2.error, label %no [ i32 0, label %send ]
send:
  %buffer = load i64, ptr %buffer.at, align 8
  %cuMemcpyHtoD_v2 = load ptr, ptr @xllc.cuMemcpyHtoD_v2, align 8
  %cuMemcpyHtoD_v2.error = call i32 %cuMemcpyHtoD_v2(i64 %buffer, ptr %before, i64 %size)
  switch i32 %cuMemcpyHtoD_v2.error, label %failed [ i32 0, label %launch ]
launch:
  store ptr %buffer.at, ptr %parameters, align 8
  %cuLaunchKernel = load ptr, ptr @xllc.cuLaunchKernel, align 8
  %cuLaunchKernel.error = call i32 %cuLaunchKernel(ptr %kernel, i32 %blocks.x, i32 %blocks.y, i32 %blocks.z,
      i32 %threads.x, i32 %threads.y, i32 %threads.z, i32 0, ptr null, ptr %parameters, ptr null)
  switch i32 %cuLaunchKernel.error, label %failed [ i32 0, label %fetch ]
fetch:
  ; The copy waits for the kernel, and reports its faults.
  %cuMemcpyDtoH_v2 = load ptr, ptr @xllc.cuMemcpyDtoH_v2, align 8
  %cuMemcpyDtoH_v2.error = call i32 %cuMemcpyDtoH_v2(ptr %after, i64 %buffer, i64 %result_size)
  switch i32 %cuMemcpyDtoH_v2.error, label %failed [ i32 0, label %fetched ]
fetched:
  %veto = load i64, ptr %after, align 8
  %is_exact = icmp eq i64 %veto, 0
  br label %release
failed:
  store atomic ptr %state, ptr %state release, align 8
  br label %release
release:
  %ran = phi i1 [ %is_exact, %fetched ], [ false, %failed ]
  %cuMemFree_v2 = load ptr, ptr @xllc.cuMemFree_v2, align 8
  call i32 %cuMemFree_v2(i64 %buffer)
  ret i1 %ran
no:
  ret i1 false
}

; The entry. It leaves `errno` and the thread's current CUDA context as they were.
define i1 @xllc.offload(ptr %state, ptr %code, ptr %frame, i64 %frame_size, i64 %arrays, i64 %written,
                        i32 %blocks.x, i32 %blocks.y, i32 %blocks.z, i32 %threads.x, i32 %threads.y, i32 %threads.z) {
entry:
  %popped = alloca ptr, align 8
  %errno.at = call ptr @__errno_location()
  %errno = load i32, ptr %errno.at, align 4
  %has_driver = call i1 @xllc.has_driver()
  br i1 %has_driver, label %enter, label %done
enter:
  %context = load ptr, ptr @xllc.context, align 8
  %cuCtxPushCurrent_v2 = load ptr, ptr @xllc.cuCtxPushCurrent_v2, align 8
  %cuCtxPushCurrent_v2.error = call i32 %cuCtxPushCurrent_v2(ptr %context)
  switch i32 %cuCtxPushCurrent_v2.error, label %done [ i32 0, label %load ]
load:
  %kernel = call ptr @xllc.kernel(ptr %state, ptr %code)
  %has_kernel = icmp ne ptr %kernel, null
  br i1 %has_kernel, label %allocate, label %leave
allocate:
  %result_size = call i64 @xllc.place(ptr %frame, i64 %frame_size, i64 %written)
  %size = call i64 @xllc.place(ptr %frame, i64 %frame_size, i64 %arrays)
  %before = call ptr @malloc(i64 %size)
  %after = call ptr @malloc(i64 %result_size)
  %has_before = icmp ne ptr %before, null
  %has_after = icmp ne ptr %after, null
  %has_both = and i1 %has_before, %has_after
  br i1 %has_both, label %gather, label %release
gather:
  %is_read = call i1 @xllc.gather(ptr %before, ptr %frame, i64 %frame_size, i64 %arrays)
  br i1 %is_read, label %run, label %release
run:
  %has_results = call i1 @xllc.run(ptr %state, ptr %kernel, ptr %before, i64 %size, ptr %after, i64 %result_size,
      i32 %blocks.x, i32 %blocks.y, i32 %blocks.z, i32 %threads.x, i32 %threads.y, i32 %threads.z)
  br i1 %has_results, label %commit, label %release
commit:
  call void @xllc.commit(ptr %before, ptr %after, ptr %frame, i64 %written)
  br label %release
release:
  %is_committed = phi i1 [ false, %allocate ], [ false, %gather ], [ false, %run ], [ true, %commit ]
  call void @free(ptr %before)
  call void @free(ptr %after)
  br label %leave
leave:
  %has_run = phi i1 [ false, %load ], [ %is_committed, %release ]
  %cuCtxPopCurrent_v2 = load ptr, ptr @xllc.cuCtxPopCurrent_v2, align 8
  call i32 %cuCtxPopCurrent_v2(ptr %popped)
  br label %done
done:
  %result = phi i1 [ false, %entry ], [ false, %enter ], [ %has_run, %leave ]
  store i32 %errno, ptr %errno.at, align 4
  ret i1 %result
}
