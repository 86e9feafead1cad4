/* The glue that maskc generates for each firmware, so that the harness fits any gadget. */
#ifndef MASKC_GADGET_H
#define MASKC_GADGET_H

#include "startup.h"

#include <stdbool.h>
#include <stdint.h>

enum { MASKC_DIRECTION_IN = 1, MASKC_DIRECTION_OUT = 2, MASKC_IDENTITY_BYTES = 8 };

struct maskc_argument {
  uint8_t *bytes;
  uint32_t size;
  uint32_t direction;
};

extern const uint32_t maskc_argument_count;
extern struct maskc_argument maskc_arguments[];

/* Only for the protocol "simpleserial", whose glue also gives each argument a buffer. */
extern const uint8_t maskc_identity[MASKC_IDENTITY_BYTES];

/* For that protocol too. Lays out the arrays of run-time length; false if they do not fit. */
bool maskc_place_arguments(void);

/* Puts one of them after the `used` bytes of the free RAM. */
static inline bool maskc_place(struct maskc_argument *array, uint32_t length,
                               uint32_t element_bytes, uint32_t shares, uint32_t *used) {
  uint32_t left = (uint32_t)((uintptr_t)maskc_free_end - (uintptr_t)maskc_free_start) - *used;
  if (length > (left / shares & ~3U) / element_bytes)
    return false;
  array->bytes = maskc_free_start + *used;
  array->size = ((length * element_bytes + 3) & ~3U) * shares;
  *used += array->size;
  return true;
}

/* Calls the gadget on maskc_arguments and returns its status. */
int maskc_call_gadget(void);

/* Not with zeros, so that an output which the gadget forgets to write or wipe shows. */
static inline void maskc_poison_outputs(void) {
  for (uint32_t index = 0; index < maskc_argument_count; ++index) {
    const struct maskc_argument *argument = &maskc_arguments[index];
    if (!(argument->direction & MASKC_DIRECTION_IN))
      for (uint32_t at = 0; at < argument->size; ++at)
        argument->bytes[at] = 0xC5;
  }
}

#endif
