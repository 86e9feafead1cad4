/* One masked round of Simon64, on fixed values. */
#include "board.h"
#include "refresh.h"
#include "simon.h"
#include "startup.h"

/* Only for show: a real secret is never whole. */
static int share(uint32_t *shares, uint32_t value) {
  const uint32_t plain[REFRESH_SHARES] = {value};
  return refresh(shares, plain);
}

static void write_word(uint32_t word) {
  for (int shift = 28; shift >= 0; shift -= 4)
    maskc_serial_write("0123456789abcdef"[word >> shift & 15]);
  maskc_serial_write('\n');
}

int main(void) {
  uint32_t left[SIMON_SHARES], x[SIMON_SHARES], y[SIMON_SHARES], key[SIMON_SHARES], result = 0;
  maskc_serial_start();
  if (share(x, 0x656b696c) || share(y, 0x20646e75) || share(key, 0x03020100) ||
      simon(left, x, y, key))
    return 1;
  for (int index = 0; index < SIMON_SHARES; ++index)
    result ^= left[index];
  write_word(result);
  return 0;
}

void maskc_report_fault(uint32_t pc, uint32_t causes) {
  write_word(pc);
  write_word(causes);
}
