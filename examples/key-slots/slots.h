/* A masked key in two slots of flash, so that a power cut during a write never loses it. */
#ifndef SLOTS_H
#define SLOTS_H

#include "flash.h"

#define SLOTS_EMPTY 100

struct stored_key {
  uint32_t key[KEY_WORDS];
  /* Where the last good copy is. Set both to 0 for a new key on erased flash. */
  int slot;
  uint32_t sequence;
};

/* Reads the newest good key. Returns 0, SLOTS_EMPTY, or a status of the random source. */
int slots_load(struct stored_key *stored);
/* Writes the key over the other slot. Returns 0, or the status of the flash. */
int slots_store(struct stored_key *stored);

#endif
