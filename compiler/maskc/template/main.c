/* Calls the gadget once, and prints the result on the board's serial port. */
#include "board.h"
#include "masked.h"
#include "startup.h"

#ifdef MASKED_STACK_BYTES
_Static_assert(MASKED_STACK_BYTES + 512 <= STACK_BYTES, "raise STACK_BYTES in the Makefile");
#endif

/* One row for each share. A row is a whole number of words, and holds `count` values. */
typedef struct {
  _Alignas(4) uint8_t rows[MASKED_SHARES][MASKED_x_STRIDE];
} Shared;

/* This sees the secret whole. In a product, secrets arrive in shares and stay so. */
static int split(Shared *shared, uint8_t secret) {
  uint32_t masks[MASKED_SHARES];
  int status = maskc_rng_fill(masks, MASKED_SHARES);
  for (int share = 1; share < MASKED_SHARES; ++share)
    secret ^= shared->rows[share][0] = (uint8_t)masks[share];
  shared->rows[0][0] = secret;
  return status;
}

static void print(const char *text) {
  for (; *text; ++text)
    maskc_serial_write((uint8_t)*text);
}

int main(void) {
  static Shared total, x, y;
  maskc_serial_start();
  if (split(&x, 200) || split(&y, 100) || masked(total.rows[0], x.rows[0], y.rows[0])) {
    print("the random source failed\n");
    return 1;
  }
  uint8_t value = 0;
  for (int share = 0; share < MASKED_SHARES; ++share)
    value ^= total.rows[share][0];
  print("masked(200, 100) = ");
  for (int unit = 100; unit; unit /= 10)
    maskc_serial_write((uint8_t)('0' + value / unit % 10));
  print("\n");
  return 0;
}

void maskc_report_fault(uint32_t pc, uint32_t causes) {
  (void)pc, (void)causes;
  print("fault\n");
}
