/* Converts arithmetic shares of one word to Boolean ones, at three orders. */
#include "1/a2b_1.h"
#include "2/a2b_2.h"
#include "3/a2b_3.h"
#include "board.h"
#include "startup.h"

typedef int Conversion(uint32_t *y, const uint32_t *x);

static void say(const char *line) {
  while (*line)
    maskc_serial_write((uint8_t)*line++);
  maskc_serial_write('\n');
}

/* A test, which is why it may put the shares together. */
static bool converts(Conversion *a2b, int shares) {
  uint32_t x[A2B_3_SHARES], y[A2B_3_SHARES], sum = 0, parity = 0;
  if (maskc_rng_fill(x, shares) || a2b(y, x))
    return false;
  for (int share = 0; share < shares; ++share) {
    sum += x[share];
    parity ^= y[share];
  }
  return sum == parity;
}

int main(void) {
  maskc_serial_start();
  say(converts(a2b_1, A2B_1_SHARES) ? "order 1: right" : "order 1: wrong");
  say(converts(a2b_2, A2B_2_SHARES) ? "order 2: right" : "order 2: wrong");
  say(converts(a2b_3, A2B_3_SHARES) ? "order 3: right" : "order 3: wrong");
  return 0;
}

void maskc_report_fault(uint32_t pc, uint32_t causes) {
  (void)pc, (void)causes;
  say("fault");
}
