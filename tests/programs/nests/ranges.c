// The range of an array may hold bytes that a nest never touches. Some here are unreadable, and some read-only.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "nest.h"

// `if (b[i] > 0) a[i] = b[i]`, for each i below n.
extern const struct entry tested[];
long starts;

enum { PAGE = 4096, CELLS = PAGE / sizeof(double) };

int main(void) {
  static double b[2 * CELLS];
  for (int i = 0; i < CELLS; i++) b[i] = i + 1;
  for (int protection = PROT_NONE; protection <= PROT_READ; protection += PROT_READ) {
    double *a = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(a + CELLS, PAGE, protection);
    errno = EDOM;
    tested[0].run(2 * CELLS, 0, a, b, NULL);
    printf("same %d, errno kept %d, on the GPU %ld\n", !memcmp(a, b, PAGE), errno == EDOM, starts);
  }
}
