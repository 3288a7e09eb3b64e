// A stand-in for libcuda.so.1 that runs kernels on the simulator, XLLC_RUN, in the current folder.
// The function that FAIL names fails. A call that a real driver would refuse, or a leak, ends the program.
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern long starts;

enum { UNKNOWN_ERROR = 999 };
// Device memory is one allocation at a time, at an address that the host cannot use.
static const uint64_t ADDRESS = 0xdead000000000000;
static char *memory;
static size_t size;
static int initialised, context, depth;

#define MAY_FAIL() if (getenv("FAIL") && !strcmp(getenv("FAIL"), __func__)) return UNKNOWN_ERROR

static void move(const char *path, const char *mode, void *bytes, size_t count) {
  FILE *file = fopen(path, mode);
  assert((*mode == 'w' ? fwrite(bytes, 1, count, file) : fread(bytes, 1, count, file)) == count);
  fclose(file);
}

__attribute__((destructor)) static void all_given_back(void) { assert(!memory && !depth); }

int cuInit(unsigned flags) {
  assert(!flags && !initialised++);
  MAY_FAIL();
  return 0;
}

int cuDeviceGet(int *device, int ordinal) {
  assert(initialised);
  MAY_FAIL();
  *device = 40 + ordinal;
  return 0;
}

int cuDevicePrimaryCtxRetain(void **out, int device) {
  assert(device == 40);
  MAY_FAIL();
  *out = &context;
  return 0;
}

int cuCtxPushCurrent_v2(void *wanted) {
  assert(wanted == &context);
  MAY_FAIL();
  depth++;
  return 0;
}

int cuCtxPopCurrent_v2(void **out) {
  assert(depth-- == 1);
  *out = &context;
  return 0;
}

// A module and its function are both the text.
int cuModuleLoadData(const char **module, const char *text) {
  assert(depth);
  MAY_FAIL();
  *module = text;
  return 0;
}

int cuModuleGetFunction(const char **function, const char *module, const char *name) {
  assert(!strcmp(name, "nest") && strstr(module, ".entry nest("));
  MAY_FAIL();
  *function = module;
  return 0;
}

int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
  assert(depth && !memory && bytes);
  MAY_FAIL();
  memory = malloc(size = bytes);
  *address = ADDRESS;
  return 0;
}

int cuMemFree_v2(uint64_t address) {
  assert(depth && memory && address == ADDRESS);
  free(memory);
  memory = NULL;
  return 0;
}

int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t bytes) {
  assert(depth && to == ADDRESS && bytes <= size);
  MAY_FAIL();
  memcpy(memory, from, bytes);
  return 0;
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes) {
  assert(depth && from == ADDRESS && bytes <= size);
  memset(to, 0, bytes);  // a copy that fails may have begun
  MAY_FAIL();
  memcpy(to, memory, bytes);
  starts += !*(uint64_t *)memory;
  return 0;
}

int cuLaunchKernel(char *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned shared, void *stream, uint64_t **parameters, void **extra) {
  assert(depth && !shared && !stream && !extra && *parameters[0] == ADDRESS);
  MAY_FAIL();
  // A grid that is smaller than the nest makes each thread take several trips, as it must for a large one.
  if (getenv("ONE_BLOCK")) gx = gy = gz = 1;
  char launch[256];
  int length = sprintf(launch,
                       "{\"kernel\": \"nest\", \"grid\": [%u, %u, %u], \"block\": [%u, %u, %u],"
                       " \"args\": [{\"type\": \"buffer\", \"in\": \"buffer\", \"out\": \"buffer\"}]}",
                       gx, gy, gz, bx, by, bz);
  move("launch.json", "w", launch, length);
  move("kernel.ptx", "w", function, strlen(function));
  move("buffer", "w", memory, size);
  assert(!system("\"$XLLC_RUN\" kernel.ptx launch.json >/dev/null"));
  move("buffer", "r", memory, size);
  return 0;
}
