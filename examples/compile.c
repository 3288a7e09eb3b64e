/* Compiles a file through the C API, and says what its kernels need.
 *
 *     cc examples/compile.c -I PREFIX/include PREFIX/lib/libxllc.a -lm -o compile
 *     ./compile examples/saxpy-ptx.ll nvptx64-nvidia-cuda sm_80
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xllc.h>

static char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *bytes = length < 0 ? NULL : malloc((size_t)length + 1);
    rewind(file);
    if (bytes) *size = fread(bytes, 1, (size_t)length, file);
    fclose(file);
    return bytes;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: %s FILE TRIPLE CPU\n", argv[0]);
        return 2;
    }
    size_t size;
    char *source = read_file(argv[1], &size);
    if (!source) {
        perror(argv[1]);
        return 2;
    }
    xllc_options *options = xllc_options_new();
    xllc_options_set_file_name(options, argv[1]);
    xllc_options_set_triple(options, argv[2]);
    xllc_options_set_cpu(options, argv[3]);
    xllc_result *result = xllc_compile(source, size, options);
    xllc_options_free(options);
    free(source);

    const char *error = xllc_result_error(result);
    int status = error ? 1 : 0;
    if (error)
        fprintf(stderr, "%s\n", error);
    else
        fwrite(xllc_result_data(result), 1, xllc_result_size(result), stdout);
    for (size_t kernel = 0; kernel < xllc_result_kernel_count(result); kernel++)
        fprintf(stderr, "%s: %" PRId64 " bytes of arguments\n", xllc_result_kernel_name(result, kernel),
                xllc_result_kernel_resource(result, kernel, XLLC_ARGUMENT_BYTES));
    xllc_result_free(result);
    return status;
}
