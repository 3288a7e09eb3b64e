// A stand-in for libgomp that makes the trips one at a time, last first, so that any dependence shows in every run.
#include <stdbool.h>

extern long starts;
static long first, end;

int omp_get_max_threads(void) { return 3; }

void GOMP_parallel_loop_dynamic(void (*worker)(void *), void *frame, unsigned threads, long from, long to, long step,
                                long chunk, unsigned flags) {
  if (threads || step != 1 || chunk < 1 || flags || to - from < 2) __builtin_trap();
  starts++, first = from, end = to;
  worker(frame);
}

bool GOMP_loop_dynamic_next(long *from, long *to) {
  *to = end, *from = --end;
  return end >= first;
}

void GOMP_loop_end_nowait(void) {}
