; What LLVM 23 and 24 added to the language. ir/tests/readers/samples/llvm-24.bc is this file, as LLVM 24 writes it.

module asm(target_features: "")
  ".set first_line, 1"
  ".set second_line, 2"

@byte = global b8 -3
@wide = global [2 x b128] [b128 -2, b128 5]
@splat = global <4 x float> splat (float 0x1.8p1)
@extended = global { fp128, fp128 } { fp128 1.1, fp128 f0x3FFF0000000000000000000000000001 }

declare void @report(i64)

define void @word(i32 %value) noinline flatten noipa nooutline prefalign(32) {
  %wide = zext i32 %value to i64
  call void @report(i64 %wide)
  ret void
}

define void @single(float %value) noinline denormal_fpenv(ieee, float: dynamic) {
  %bits = bitcast float %value to i32
  call void @word(i32 %bits)
  ret void
}

define void @literals() {
  ; Reports: 1060439283 1094713344 1036831949 1065353217
  call void @single(float f0x3F3504F3)
  call void @single(float 0x1.8p3)
  call void @single(float 1.000000e-01)
  ; Rounded by way of a double, this would be 1.
  call void @single(float 1.00000005960464477539062500001)
  ; Reports: 4286578688 4290772992 2143289349 2139095045
  call void @single(float -inf)
  call void @single(float -qnan)
  call void @single(float +nan(0x5))
  call void @single(float +snan(0x5))
  ; Reports: 1073757185 4286594509
  call void @word(i32 bitcast (<2 x half> <half f0x3C01, half 2.0> to i32))
  call void @word(i32 bitcast (<2 x bfloat> <bfloat 1.000000e-01, bfloat -inf> to i32))
  ; Reports: 1077936128 -7378697629483820646 1
  %lane = load volatile i32, ptr getelementptr (i8, ptr @splat, i32 12)
  call void @word(i32 %lane)
  %rounded = load volatile i64, ptr @extended
  call void @report(i64 %rounded)
  %spelled = load volatile i64, ptr getelementptr (i8, ptr @extended, i32 16)
  call void @report(i64 %spelled)
  ret void
}

define void @bytes() {
  ; Reports: 253 -1
  %address = bitcast ptr @byte to b64
  %again = bitcast b64 %address to ptr
  %byte = load volatile b8, ptr %again
  %number = bitcast b8 %byte to i8
  %word = zext i8 %number to i32
  call void @word(i32 %word)
  %upper = load volatile i64, ptr getelementptr (i8, ptr @wide, i32 8)
  call void @report(i64 %upper)
  ret void
}

define void @operations(i32 %six, <2 x i32> %divisors) noinline {
  ; Reports: 18 2 80 1086324736 4294967293
  %product = call i32 @llvm.clmul.i32(i32 %six, i32 7)
  call void @word(i32 %product)
  %extracted = call i32 @llvm.pext.i32(i32 %six, i32 13)
  call void @word(i32 %extracted)
  %deposited = call i32 @llvm.pdep.i32(i32 %six, i32 81)
  call void @word(i32 %deposited)
  %float = uitofp nsz nneg i32 %six to float
  call void @single(float %float)
  %quotients = call <2 x i32> @llvm.masked.sdiv.v2i32(<2 x i32> <i32 9, i32 -7>, <2 x i32> %divisors, <2 x i1> <i1 0, i1 1>)
  %quotient = extractelement <2 x i32> %quotients, i32 1
  call void @word(i32 %quotient)
  ret void
}

define void @atomics(ptr dead_on_return(8) %cell) noinline memory(readwrite, target_mem: none) {
  ; Reports: 8 1069547520 4294967295
  store <2 x i32> <i32 -1, i32 8>, ptr %cell
  ; No carry passes between the lanes.
  %old = atomicrmw elementwise add ptr %cell, <2 x i32> <i32 1, i32 0> monotonic, align 8
  %new = load atomic elementwise <2 x i32>, ptr %cell monotonic, align 8
  %second = extractelement <2 x i32> %new, i32 1
  call void @word(i32 %second)
  atomicrmw fmaximumnum ptr %cell, float 1.5 monotonic
  atomicrmw fminimumnum ptr %cell, float +qnan monotonic
  %largest = load float, ptr %cell
  call void @single(float %largest)
  %first = extractelement <2 x i32> %old, i32 0
  call void @word(i32 %first)
  ret void
}

define void @run() {
  %cell = alloca <2 x i32>, align 8
  call void @literals()
  call void @bytes()
  call void @operations(i32 6, <2 x i32> <i32 0, i32 2>)
  call void @atomics(ptr %cell)
  ret void
}
