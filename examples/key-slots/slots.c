#include "slots.h"

static int is_complete(const volatile struct slot *slot) {
  return slot->sequence == ~slot->complement;
}

/* One word at a time and in order, so that two shares of one value never follow each other. */
static void read_key(volatile uint32_t *key, const volatile struct slot *slot) {
  for (int at = 0; at < KEY_WORDS; ++at)
    key[at] = slot->key[at];
}

int slots_load(struct stored_key *stored) {
  /* If only one slot is complete, the order does not matter. */
  int newest = flash_slot(1)->sequence > flash_slot(0)->sequence;
  for (int attempt = 0; attempt < 2; ++attempt) {
    int number = newest ^ attempt, status;
    if (!is_complete(flash_slot(number)))
      continue;
    read_key(stored->key, flash_slot(number));
    status = crypto_kem_check((const uint8_t *)stored->key);
    if (status == CRYPTO_KEM_INVALID_KEY || status == CRYPTO_KEM_WRONG_FORMAT)
      continue;
    /* Any other failure says nothing about the key, so the older slot is no better. */
    stored->slot = number;
    stored->sequence = flash_slot(number)->sequence;
    return status;
  }
  stored->slot = 0;
  stored->sequence = 0;
  return SLOTS_EMPTY;
}

int slots_store(struct stored_key *stored) {
  int number = !stored->slot, status = flash_erase(number);
  const volatile struct slot *slot = flash_slot(number);
  uint32_t sequence = stored->sequence + 1, complement = ~sequence;
  for (int at = 0; at < KEY_WORDS && !status; ++at)
    status = flash_program(&slot->key[at], &stored->key[at]);
  if (!status)
    status = flash_program(&slot->sequence, &sequence);
  if (!status)
    status = flash_program(&slot->complement, &complement);
  if (!status) {
    stored->slot = number;
    stored->sequence = sequence;
  }
  return status;
}
