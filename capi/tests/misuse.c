/* Calls every function of the API, with wrong and null arguments too. */
#include <assert.h>
#include <string.h>
#include <xllc.h>

static const char KERNEL[] = "@tile = internal addrspace(3) global [64 x i32] undef\n"
                             "define amdgpu_kernel void @k(i32 %x, i64 %y) {\n"
                             "  store volatile i32 %x, ptr addrspace(3) @tile\n"
                             "  ret void\n"
                             "}\n";

static void is_refused(xllc_options *options, const char *message) {
    xllc_result *result = xllc_compile(KERNEL, sizeof KERNEL - 1, options);
    assert(strstr(xllc_result_error(result), message) && strstr(xllc_result_error_message(result), message));
    assert(!xllc_result_data(result) && !xllc_result_size(result) && !xllc_result_kernel_count(result));
    xllc_result_free(result);
    xllc_options_free(options);
}

int main(void) {
    assert(strchr(xllc_version(), '.'));
    xllc_options *options = xllc_options_new();
    xllc_options_set_triple(options, "amdgcn-amd-amdhsa");
    xllc_options_set_cpu(options, "gfx900");
    xllc_options_set_features(options, "");
    xllc_options_set_opt_level(options, 0);
    xllc_options_set_threads(options, 2);
    xllc_result *result = xllc_compile(KERNEL, sizeof KERNEL - 1, options);
    assert(!xllc_result_error(result) && strlen(xllc_result_data(result)) == xllc_result_size(result));
    assert(xllc_result_kernel_count(result) == 1 && !strcmp(xllc_result_kernel_name(result, 0), "k"));
    assert(xllc_result_kernel_resource(result, 0, XLLC_SHARED_BYTES) == 256);
    assert(xllc_result_kernel_resource(result, 0, XLLC_VECTOR_REGISTERS) > 0);
    assert(xllc_result_kernel_resource(result, 0, XLLC_HAS_DYNAMIC_STACK) == 0);
    assert(xllc_result_kernel_resource(result, 0, XLLC_OCCUPANCY) > 0);
    assert(xllc_result_kernel_resource(result, 0, 99) == -1 && xllc_result_kernel_resource(result, 1, 0) == -1);
    assert(!xllc_result_kernel_name(result, 1));
    xllc_result_free(result);

    const char broken[] = "define void @f() {\n  ret i32 %x\n}\n";
    result = xllc_compile(broken, sizeof broken - 1, options);
    assert(xllc_result_error_line(result) == 2 && xllc_result_error_column(result) == 11);
    assert(!strcmp(xllc_result_error_function(result), "f"));
    xllc_result_free(result);

    xllc_options_add_flag(options, "-time-passes");
    result = xllc_compile(KERNEL, sizeof KERNEL - 1, options);
    assert(strstr(xllc_result_log(result), "regalloc"));
    xllc_result_free(result);

    xllc_options_set_cpu(options, "gfx9000");
    is_refused(options, "did you mean `gfx900`");
    xllc_options_set_opt_level(options = xllc_options_new(), -1);
    is_refused(options, "no optimisation level -1");
    xllc_options_add_flag(options = xllc_options_new(), "-fp-contrct=fast");
    is_refused(options, "did you mean `fp-contract`");
    xllc_options_add_flag(options = xllc_options_new(), "-o=file");
    is_refused(options, "only for the `xllc` program");
    xllc_options_set_file_type(options = xllc_options_new(), 3);
    is_refused(options, "no file type 3");
    xllc_options_set_triple(options = xllc_options_new(), NULL);
    is_refused(options, "the triple is null");

    result = xllc_compile(NULL, 5, NULL);
    assert(strstr(xllc_result_error(result), "the source is null"));
    xllc_result_free(result);
    result = xllc_compile(NULL, 0, NULL);
    assert(!xllc_result_error(result));
    xllc_result_free(result);

    xllc_options_set_relocation_model(NULL, XLLC_PIC);
    xllc_options_free(NULL);
    assert(!xllc_result_error(NULL) && !xllc_result_size(NULL));
    xllc_result_free(NULL);
    return 0;
}
