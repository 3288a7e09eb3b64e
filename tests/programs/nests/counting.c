// Counts the calls of the real libgomp that more than one thread takes part in. Link with --wrap.
#include <omp.h>

extern long starts;
static void (*actual)(void *);

void __real_GOMP_parallel_loop_dynamic(void (*)(void *), void *, unsigned, long, long, long, long, unsigned);

static void observed(void *frame) {
  if (omp_get_thread_num() == 1) starts++;
  actual(frame);
}

void __wrap_GOMP_parallel_loop_dynamic(void (*worker)(void *), void *frame, unsigned threads, long from, long to,
                                       long step, long chunk, unsigned flags) {
  actual = worker;
  __real_GOMP_parallel_loop_dynamic(observed, frame, threads, from, to, step, chunk, flags);
}
