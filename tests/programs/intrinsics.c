// Reports what each function of a table gives for CALLS sets of operands, of all magnitudes and both signs.
#include "report.h"

extern uint64_t (*const intrinsics[])(uint64_t, uint64_t, uint64_t, uint64_t);

static uint64_t operand(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  int64_t mixed = state ^ state >> 29;
  return state >> 63 ? mixed : mixed >> (state >> 57);
}

void run(void) {
  for (int index = 0; intrinsics[index]; index++)
    for (int call = 0; call < CALLS; call++) report(intrinsics[index](operand(), operand(), operand(), operand()));
}
