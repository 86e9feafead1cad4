/* The glue that maskc generates for each firmware, so that the harness fits any gadget. */
#ifndef MASKC_GADGET_H
#define MASKC_GADGET_H

#include <stdint.h>

struct maskc_argument {
  uint8_t *bytes;
  uint32_t size;
  uint32_t direction;
};

extern const uint32_t maskc_argument_count;
extern struct maskc_argument maskc_arguments[];

/* Calls the gadget on maskc_arguments and returns its status. */
int maskc_call_gadget(void);

#endif
