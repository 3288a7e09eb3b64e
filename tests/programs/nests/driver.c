// Runs each nest as xllc compiled it and as clang did, on separate and on overlapping arrays, and compares all memory.
// For each it prints in how many of the calls a runtime made the trips: on separate arrays, then on the others.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "nest.h"

extern const struct entry tested[], serial[];
// The stand-in runtimes count here.
long starts;

double table[TABLE][TABLE];
_Thread_local double own[TABLE];

// Room for any index that a nest makes of these sizes, on both sides of a pointer.
enum { ROOM = 4096, CELLS = 8 * ROOM };
struct memory {
  double pool[CELLS], table[TABLE][TABLE], own[TABLE];
  long result;
};
static struct memory expected, found;

static void run(const struct entry *nest, struct memory *memory, const long *call) {
  for (long i = 0; i < CELLS; i++) memory->pool[i] = (double)(i * 7919 % 1009) / 331;
  memcpy(table, memory->pool, sizeof table);
  memcpy(own, memory->pool, sizeof own);
  double *pool = memory->pool + ROOM;
  memory->result = nest->run(call[0], call[1], pool + call[2], pool + call[3], pool + 5 * ROOM);
  memcpy(memory->table, table, sizeof table);
  memcpy(memory->own, own, sizeof own);
}

int main(int count, char **words) {
  // n, m, and where a and b start. The first alone is counted as separate.
  static const long calls[][4] = {
      {19, 11, 0, 2 * ROOM}, {19, 11, 0, 0},       {19, 11, 1, 0},       {19, 11, 0, 3},       {19, 11, 180, 0},
      {0, 5, 0, 2 * ROOM},   {1, 1, 0, 2 * ROOM},  {2, 3, 0, 2 * ROOM},  {11, 19, 0, 2 * ROOM}, {12, 0, 0, 2 * ROOM},
      {12, 1, 0, 2 * ROOM},  {12, 12, 0, 2 * ROOM}, {12, 13, 0, 144},    {13, -2, 0, 2 * ROOM},
  };
  size_t used = count > 1 ? atoi(words[1]) : sizeof calls / sizeof *calls;
  for (int index = 0; tested[index].name; index++) {
    long runs[2] = {0, 0};
    for (size_t each = 0; each < used; each++) {
      const long *call = calls[each];
      run(&serial[index], &expected, call);
      starts = 0;
      run(&tested[index], &found, call);
      runs[each > 0] += starts > 0;
      if (memcmp(&expected, &found, sizeof found)) {
        fprintf(stderr, "%s differs for n = %ld, m = %ld, a at %ld, b at %ld\n", tested[index].name, call[0], call[1],
                call[2], call[3]);
        return 1;
      }
    }
    printf("%s %ld %ld\n", tested[index].name, runs[0], runs[1]);
  }
}
