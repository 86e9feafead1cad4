/* A random source and a main for any target. The test writes and reads the variables by name. */
#include "harness.h"

uint32_t harness_seed;
uint32_t harness_keep; /* the bits of each word that are random */
uint32_t harness_force;
int32_t harness_status;
uint32_t harness_words;

#ifdef __AVR__
__attribute__((noinline)) /* so that its cycles can be left out */
#endif
int maskc_rng_fill(uint32_t *words, size_t count) {
  harness_words += (uint32_t)count;
  while (count--) {
    harness_seed ^= harness_seed << 13;
    harness_seed ^= harness_seed >> 17;
    harness_seed ^= harness_seed << 5;
    *words++ = (harness_seed & harness_keep) | harness_force;
  }
  return 0;
}

/* An emulator calls this, or stops at it. */
#ifdef __GNUC__
__attribute__((noinline))
#endif
void harness_run(void) {
  harness_words = 0;
  harness_status = harness_call();
}

#if defined(__AVR__)
int main(void) {
  for (;;)
    harness_run();
}
#elif __STDC_HOSTED__
#include <stdio.h>

/* Reads all the variables, runs, and writes them, until the input ends. */
int main(void) {
  const struct harness_variable *next;
  for (;;) {
    for (next = harness_variables; next->address; ++next)
      if (fread(next->address, next->bytes, 1, stdin) != 1)
        return 0;
    harness_run();
    for (next = harness_variables; next->address; ++next)
      if (fwrite(next->address, next->bytes, 1, stdout) != 1)
        return 1;
  }
}
#endif
