/* The glue that maskc generates for each firmware, so that the harness fits any gadget. */
#ifndef MASKC_GADGET_H
#define MASKC_GADGET_H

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
