/* Flash in RAM, with a power supply that can fail. Put your chip's driver in its place. */
#include "flash.h"

enum { SLOT_WORDS = sizeof(struct slot) / 4 };

struct slot simulated_flash[2];
/* How many more words are erased or programmed before the power fails; negative for no limit. */
long words_until_cut = -1;
/* The bits that still change in the word at which it fails. */
uint32_t bits_before_cut = 0x00ff0f33;

static int write_word(const volatile uint32_t *word, uint32_t value) {
  volatile uint32_t *cell = (volatile uint32_t *)word;
  int is_cut = words_until_cut == 0;
  *cell = is_cut ? (*cell & ~bits_before_cut) | (value & bits_before_cut) : value;
  words_until_cut -= words_until_cut >= 0;
  return is_cut;
}

const volatile struct slot *flash_slot(int number) { return &simulated_flash[number]; }

int flash_erase(int number) {
  const volatile uint32_t *words = (const volatile uint32_t *)flash_slot(number);
  int status = 0;
  for (int at = 0; at < SLOT_WORDS && !status; ++at)
    status = write_word(words + at, UINT32_MAX);
  return status;
}

int flash_program(const volatile uint32_t *word, const uint32_t *value) {
  return write_word(word, *word & *value);
}
