// A nest gives the serial results in each floating-point mode, whichever the threads started in, and after a `fork`.
#include <fenv.h>
#include <pmmintrin.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nest.h"

extern const struct entry tested[], serial[];
long starts;
double table[TABLE][TABLE];
_Thread_local double own[TABLE];

static long count;
static double inputs[200000], expected[200000], found[200000];

static void compare(const char *when) {
  long before = starts;
  serial[0].run(count, 0, expected, inputs, inputs);
  tested[0].run(count, 0, found, inputs, inputs);
  printf("%s: same %d, started %d\n", when, !memcmp(expected, found, sizeof found), starts > before);
  fflush(stdout);
}

// With an argument, the nest is short enough for the simulator.
int main(int words, char **unused) {
  count = words > 1 ? 64 : 200000;
  for (long i = 0; i < count; i++) inputs[i] = i % 2 ? i : 0x1p-1022;
  compare("nearest");
  fesetround(FE_UPWARD);
  compare("upward");
  fesetround(FE_TONEAREST);
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  compare("flushed");
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
  if (words > 1) return 0;
  if (fork() == 0) {
    alarm(20);
    compare("child");
    _exit(0);
  }
  wait(0);
  compare("parent");
}
