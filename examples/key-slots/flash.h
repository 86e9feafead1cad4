/* Two sectors of flash. Each function returns 0, or else the write may have been left half done. */
#ifndef FLASH_H
#define FLASH_H

#include "api.h"

enum { KEY_WORDS = CRYPTO_SECRETKEYBYTES / 4 };

struct slot {
  uint32_t key[KEY_WORDS];
  /* Written last, so they are complementary only once all of the key is written, z included. */
  uint32_t sequence, complement;
};

const volatile struct slot *flash_slot(int number);
/* Sets every bit of the slot. */
int flash_erase(int number);
/* Programs one erased word. */
int flash_program(const volatile uint32_t *word, const uint32_t *value);

#endif
