; The attributes of LLVM 22, each with the kinds of argument that it can have.
%pair = type { i32, i32 }

declare void @integers(i8 signext noundef range(i8 -5, 7), i8 zeroext inreg, i32 noext allocalign,
    i128 range(i128 -3, 170141183460469231731687303715884105727))
declare noalias nonnull align 64 dereferenceable(8) ptr @pointers(ptr writable dead_on_unwind,
    ptr byval(%pair) alignstack(16), ptr byref(i64) readonly, ptr nest nofree readnone,
    ptr dereferenceable_or_null(4) writeonly dead_on_return allocptr) "x"
declare void @more(ptr sret(%pair), ptr swiftself, ptr swifterror, ptr swiftasync, ptr initializes((-4, 0), (8, 12)), ptr inalloca(i32))
declare ptr @same(ptr returned, ptr preallocated(i32))
declare void @captures(ptr captures(none), ptr captures(address_is_null, read_provenance),
    ptr captures(ret: address, provenance), ptr captures(address, ret: provenance))
declare nofpclass(nan inf) float @classes(float nofpclass(all), float nofpclass(snan nzero psub norm))
declare void @none() memory(none)
declare void @some() memory(read, argmem: readwrite, inaccessiblemem: none)
declare void @others() memory(errnomem: write, target_mem0: read, target_mem1: readwrite)
declare ptr @one(i32) allocsize(0) allockind("alloc,zeroed,aligned") uwtable(sync) vscale_range(1,16)
declare ptr @two(i32, i32) allocsize(1,0) allockind("realloc,uninitialized") uwtable "key"="value"
declare void @a() alwaysinline cold convergent coro_elide_safe coro_only_destroy_when_complete
    disable_sanitizer_instrumentation fn_ret_thunk_extern inlinehint minsize mustprogress naked
    nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate nofree noimplicitfloat ssp
declare void @b() unnamed_addr hot jumptable noinline nomerge nonlazybind noprofile norecurse noredzone noreturn
    nosanitize_bounds nosanitize_coverage nosync nounwind null_pointer_is_valid optforfuzzing optnone
    presplitcoroutine returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress sspreq
declare void @c() optsize sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime
    sanitize_thread sanitize_type shadowcallstack skipprofile speculatable speculative_load_hardening sspstrong
    strictfp willreturn alignstack(32)
declare void @d() optdebug sanitize_realtime_blocking

define void @calls(ptr %p) {
  call void @a() builtin
  call void asm "", "=*m"(ptr elementtype(%pair) %p)
  ret void
}
