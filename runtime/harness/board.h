/* What a board's folder supplies to the harness, besides maskc_rng_fill and board.ld. */
#ifndef MASKC_BOARD_H
#define MASKC_BOARD_H

#include <stdbool.h>
#include <stdint.h>

#define MASKC_REGISTER(address) (*(volatile uint32_t *)(address))

void maskc_serial_start(void);
uint8_t maskc_serial_read(void);
/* Returns once the byte has left, so that a reset cannot cut a reply short. */
void maskc_serial_write(uint8_t byte);

/* Only for the protocol "maskc". */

enum { MASKC_MASKS_RANDOM, MASKC_MASKS_ZEROS, MASKC_MASKS_ONES };
#define MASKC_NEVER_FAIL UINT32_MAX

/* The masks that the host wants for one call. */
struct maskc_masks {
  uint32_t kind;
  uint32_t seed;
  uint32_t fail_after; /* in words */
};

/* False if the board cannot give such masks. A real source refuses to be weakened. */
bool maskc_select_masks(const struct maskc_masks *masks);

/* Only for the protocol "simpleserial". */

/* True once a byte can be read, and false if none comes for about 0.1 s. */
bool maskc_serial_await(void);
void maskc_set_trigger(bool high);
/* Stops the generator's clock until the next reset, to show that calls then fail. False if the
 * board cannot. */
bool maskc_break_rng(void);

/* Only a lab's board without a generator defines this. Its masks then follow from `seed`, and the
 * host expects about `words` of them to be drawn. After a null seed, every fill must fail. */
enum { MASKC_SEED_BYTES = 64 };
void maskc_lab_only_seed(const uint8_t *seed, uint32_t words);

#endif
