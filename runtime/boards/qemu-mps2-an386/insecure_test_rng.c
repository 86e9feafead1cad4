/* INSECURE: predictable masks, for tests in QEMU, which emulates no random number generator. */
#include "board.h"
#include "maskc_rng.h"

static struct maskc_masks insecure_test_masks = {MASKC_MASKS_RANDOM, 0, MASKC_NEVER_FAIL};

bool maskc_select_masks(const struct maskc_masks *masks) {
  if (masks->kind > MASKC_MASKS_ONES)
    return false;
  insecure_test_masks = *masks;
  return true;
}

/* A counter through MurmurHash3's finaliser: well mixed, and good for any seed. */
static uint32_t next_word(struct maskc_masks *masks) {
  if (masks->kind != MASKC_MASKS_RANDOM)
    return masks->kind == MASKC_MASKS_ONES ? UINT32_MAX : 0;
  masks->seed += 0x9E3779B9U;
  uint32_t word = masks->seed;
  word = (word ^ word >> 16) * 0x85EBCA6BU;
  word = (word ^ word >> 13) * 0xC2B2AE35U;
  return word ^ word >> 16;
}

__attribute__((noinline)) int maskc_rng_fill(uint32_t *words, size_t count) {
  struct maskc_masks *masks = &insecure_test_masks;
  bool failed = count > masks->fail_after;
  if (masks->fail_after != MASKC_NEVER_FAIL)
    masks->fail_after = failed ? 0 : masks->fail_after - count;
  for (size_t index = 0; index < count; ++index)
    words[index] = failed ? 0 : next_word(masks);
  return failed;
}
