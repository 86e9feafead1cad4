/* Runs firmware with harness.c in simavr, and talks as that file's own main does on the host.
 *
 * usage: simulate_avr MCU FLASH.bin RUN FILL FILL_BYTES [ADDRESS BYTES]...
 *
 * Each reply ends with a hash of the executed addresses and the cycles outside maskc_rng_fill, as
 * 64-bit numbers. */
#include <simavr/sim_avr.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_VARIABLE = 6 };

struct cost {
  uint64_t path, cycles;
};

static char **arguments;

static size_t number(int index) { return strtoul(arguments[index], NULL, 10); }

/* Until the next call of harness_run. */
static struct cost run(avr_t *avr) {
  size_t stop = number(3), fill = number(4), fill_bytes = number(5);
  struct cost cost = {0, 0};
  do {
    avr_flashaddr_t address = avr->pc;
    avr_cycle_count_t before = avr->cycle;
    if (avr_run(avr) != cpu_Running || cost.cycles > 2000000000)
      exit(1);
    cost.path = (cost.path ^ address) * UINT64_C(0x100000001b3);
    if (address - fill >= fill_bytes)
      cost.cycles += avr->cycle - before;
  } while (avr->pc != stop);
  return cost;
}

int main(int count, char **words) {
  avr_t *avr = count >= FIRST_VARIABLE ? avr_make_mcu_by_name(words[1]) : NULL;
  FILE *flash = avr ? fopen(words[2], "rb") : NULL;
  arguments = words;
  if (!flash || avr_init(avr) != 0 || fread(avr->flash, 1, avr->flashend + 1, flash) == 0)
    return 2;
  run(avr);
  for (;;) {
    for (int at = FIRST_VARIABLE; at < count; at += 2)
      if (fread(avr->data + number(at), number(at + 1), 1, stdin) != 1)
        return 0;
    struct cost cost = run(avr);
    for (int at = FIRST_VARIABLE; at < count; at += 2)
      fwrite(avr->data + number(at), number(at + 1), 1, stdout);
    fwrite(&cost, sizeof cost, 1, stdout);
  }
}
