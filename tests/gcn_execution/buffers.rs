//! Buffer resources, fat pointers and loads into LDS.

use crate::{CDNA, check, check_for, operands};

const RESOURCE: &str = "call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1";
const DECLARATIONS: &str = "
    declare ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1), i16, i64, i32)
    declare i64 @llvm.amdgcn.raw.ptr.buffer.load.i64(ptr addrspace(8), i32, i32, i32)
    declare i8 @llvm.amdgcn.raw.ptr.buffer.load.i8(ptr addrspace(8), i32, i32, i32)
    declare void @llvm.amdgcn.raw.ptr.buffer.store.i16(i16, ptr addrspace(8), i32, i32, i32)
    declare i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32, ptr addrspace(8), i32, i32, i32)
    declare i64 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i64(i64, i64, ptr addrspace(8), i32, i32, i32)
    declare void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8), ptr addrspace(3), i32, i32, i32, i32, i32)
    declare void @llvm.amdgcn.global.load.lds(ptr addrspace(1), ptr addrspace(3), i32, i32, i32)
    @row = addrspace(3) global [256 x i32] poison";

#[test]
fn an_access_beyond_the_records_does_nothing() {
    let body = format!(
        "%buffer = {RESOURCE}(ptr addrspace(1) %data, i16 0, i64 800, i32 159744)
        %own = shl i32 %id, 4
        %upper = add i32 %own, 8
        call void @llvm.amdgcn.raw.ptr.buffer.store.i16(i16 4660, ptr addrspace(8) %buffer, i32 %upper, i32 0, i32 0)
        %whole = call i64 @llvm.amdgcn.raw.ptr.buffer.load.i64(ptr addrspace(8) %buffer, i32 %own, i32 0, i32 0)
        %byte = call i8 @llvm.amdgcn.raw.ptr.buffer.load.i8(ptr addrspace(8) %buffer, i32 %own, i32 1, i32 0)
        %signed = sext i8 %byte to i64
        %now = load volatile i64, ptr addrspace(1) %second
        %sum = add i64 %whole, %signed
        %r = xor i64 %sum, %now"
    );
    let host = |id, a: u64, b: u64| {
        if id < 50 { a.wrapping_add((a >> 8) as i8 as u64) ^ (b & !0xffff | 0x1234) } else { b }
    };
    check("records", &body, DECLARATIONS, host);
}

#[test]
fn each_lane_may_have_its_own_resource() {
    let body = format!(
        "%buffer = {RESOURCE}(ptr addrspace(1) %result, i16 0, i64 16, i32 159744)
        %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 %id, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
        %seen = call i64 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i64(i64 5, i64 %b, ptr addrspace(8) %buffer, i32 8, i32 0, i32 0)
        %odd = and i32 %id, 1
        %side = shl i32 %odd, 3
        %chosen = call i64 @llvm.amdgcn.raw.ptr.buffer.load.i64(ptr addrspace(8) %buffer, i32 0, i32 %side, i32 0)
        %wide = zext i32 %old to i64
        %sum = add i64 %seen, %wide
        %r = xor i64 %sum, %chosen"
    );
    let host = |id: u32, a: u64, b: u64| {
        let chosen = if id % 2 == 1 { 5 } else { a >> 32 << 32 | u64::from((a as u32).wrapping_add(id)) };
        b.wrapping_add(a & 0xffff_ffff) ^ chosen
    };
    check("own-resources", &body, DECLARATIONS, host);
}

#[test]
fn a_fat_pointer_goes_through_loops_memory_and_calls() {
    let body = format!(
        "%cell = alloca ptr addrspace(7), addrspace(5)
        %buffer = {RESOURCE}(ptr addrspace(1) %data, i16 0, i64 1600, i32 159744)
        %start = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
        %end = getelementptr [2 x i64], ptr addrspace(7) %start, i32 %id
        br label %walk
    walk:
        %at = phi ptr addrspace(7) [%start, %entry], [%next, %walk]
        %next = getelementptr i64, ptr addrspace(7) %at, i32 2
        %is_there = icmp eq ptr addrspace(7) %at, %end
        br i1 %is_there, label %there, label %walk
    there:
        %upper = getelementptr i64, ptr addrspace(7) %at, i32 1
        %odd = trunc i32 %id to i1
        %chosen = select i1 %odd, ptr addrspace(7) %upper, ptr addrspace(7) %at
        store volatile ptr addrspace(7) %chosen, ptr addrspace(5) %cell
        %back = load volatile ptr addrspace(7), ptr addrspace(5) %cell
        %old = atomicrmw add ptr addrspace(7) %chosen, i64 3 monotonic
        %new = call i64 @read(ptr addrspace(7) %back)
        %r = add i64 %old, %new"
    );
    let rest = format!(
        "{DECLARATIONS}\ndefine i64 @read(ptr addrspace(7) %at) noinline {{\n%r = load i64, ptr addrspace(7) %at\nret i64 %r\n}}"
    );
    check("fat-pointers", &body, &rest, |id, a, b| ([a, b][id as usize % 2] << 1).wrapping_add(3));
}

#[test]
fn loads_into_lds_are_waited_for() {
    let body = format!(
        "%buffer = {RESOURCE}(ptr addrspace(1) %data, i16 0, i64 1600, i32 159744)
        %wave = and i32 %id, 64
        %low = getelementptr i32, ptr addrspace(3) @row, i32 %wave
        %high = getelementptr i32, ptr addrspace(3) %low, i32 128
        %own = shl i32 %id, 4
        call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %low, i32 4, i32 %own, i32 0, i32 0, i32 0)
        call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %second, ptr addrspace(3) %high, i32 4, i32 0, i32 0)
        %neighbour = xor i32 %id, 1
        %first = getelementptr i32, ptr addrspace(3) @row, i32 %neighbour
        %other = getelementptr i32, ptr addrspace(3) %first, i32 128
        %x = load i32, ptr addrspace(3) %first
        %y = load i32, ptr addrspace(3) %other
        %difference = sub i32 %x, %y
        %r = zext i32 %difference to i64"
    );
    let all = operands();
    check_for(&[CDNA], "to-lds", &body, DECLARATIONS, |id, _, _| {
        all[id as usize ^ 1][0].wrapping_sub(all[id as usize ^ 1][1]) & 0xffff_ffff
    });
}
