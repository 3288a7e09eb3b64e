/* Compiles LLVM IR to machine code, as llc does, with no LLVM inside.
 *
 * There is no global state and nothing to initialise. Threads may share options and results while none
 * changes or frees them. Bad input and bugs in the compiler come back as errors in the result.
 * Strings are UTF-8 and end with a zero; those that a function takes are copied.
 */
#ifndef XLLC_H
#define XLLC_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct xllc_options xllc_options;
typedef struct xllc_result xllc_result;

/* Such as "0.1.0". */
const char *xllc_version(void);

/* Options start as llc's defaults: the module's triple, -O2, assembly, static relocation. */
xllc_options *xllc_options_new(void);
void xllc_options_free(xllc_options *options);

enum { XLLC_ASSEMBLY = 0, XLLC_OBJECT = 1, XLLC_SHARED_OBJECT = 2 };
enum { XLLC_STATIC = 0, XLLC_PIC = 1 };

/* A wrong value is reported by xllc_compile. */
void xllc_options_set_triple(xllc_options *options, const char *triple);
void xllc_options_set_cpu(xllc_options *options, const char *cpu);
/* As for -mattr: "+ptx80,-other". */
void xllc_options_set_features(xllc_options *options, const char *features);
/* What errors call the input. */
void xllc_options_set_file_name(xllc_options *options, const char *name);
/* 0 to 3. */
void xllc_options_set_opt_level(xllc_options *options, int level);
/* XLLC_ASSEMBLY, XLLC_OBJECT, or for amdgcn-amd-amdhsa XLLC_SHARED_OBJECT. */
void xllc_options_set_file_type(xllc_options *options, int type);
/* XLLC_STATIC or XLLC_PIC. */
void xllc_options_set_relocation_model(xllc_options *options, int model);
/* The most threads for one compilation; 0, the default, is one for each core. The output is the same. */
void xllc_options_set_threads(xllc_options *options, size_t threads);
/* Any flag of the xllc program that is not about files, with its value after "=": "-fp-contract=fast". */
void xllc_options_add_flag(xllc_options *options, const char *flag);

/* Compiles text or bitcode. Null options are the defaults. The result is never null, and owns all that the
 * functions below return. */
xllc_result *xllc_compile(const void *source, size_t size, const xllc_options *options);
void xllc_result_free(xllc_result *result);

/* Null on success; else the error as llc would print it, with the source line and a caret. */
const char *xllc_result_error(const xllc_result *result);
/* Its parts, each null or 0 where there is none. Lines and columns count from 1. */
const char *xllc_result_error_message(const xllc_result *result);
const char *xllc_result_error_function(const xllc_result *result);
size_t xllc_result_error_line(const xllc_result *result);
size_t xllc_result_error_column(const xllc_result *result);

/* The assembly text or the object file; null after an error. A zero follows it, which the size does not
 * count, so PTX can go straight to cuModuleLoadData. */
const void *xllc_result_data(const xllc_result *result);
size_t xllc_result_size(const xllc_result *result);
/* What flags such as -print-after and -time-passes print; null after an error. */
const char *xllc_result_log(const xllc_result *result);

/* What a GPU kernel needs, together with all that it may call. */
enum {
    XLLC_ARGUMENT_BYTES = 0,
    XLLC_SHARED_BYTES = 1,      /* For a group of threads, without what the launch adds. */
    XLLC_VECTOR_REGISTERS = 2,  /* This and the rest are ptxas's to decide, so unknown for PTX. */
    XLLC_SCALAR_REGISTERS = 3,
    XLLC_STACK_BYTES = 4,       /* For each thread. */
    XLLC_HAS_DYNAMIC_STACK = 5, /* 1 if the kernel may need more stack than that. */
    XLLC_OCCUPANCY = 6          /* The most waves on one SIMD unit. */
};

/* Kernels are numbered from 0, in source order. */
size_t xllc_result_kernel_count(const xllc_result *result);
/* Null if there is no such kernel. */
const char *xllc_result_kernel_name(const xllc_result *result, size_t kernel);
/* -1 if there is no such kernel, or the figure is unknown. */
int64_t xllc_result_kernel_resource(const xllc_result *result, size_t kernel, int resource);

#ifdef __cplusplus
}
#endif

#endif
