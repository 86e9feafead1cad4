/* Between harness.c and the file that a test writes for its gadget. */
#include <stddef.h>
#include <stdint.h>

struct harness_variable {
  void *address;
  size_t bytes;
};

extern uint32_t harness_seed, harness_keep, harness_force, harness_words;
extern int32_t harness_status;
/* Ends with a null address. */
extern const struct harness_variable harness_variables[];

int harness_call(void);
void harness_run(void);
