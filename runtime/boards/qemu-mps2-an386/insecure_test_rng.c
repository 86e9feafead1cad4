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

/* A counter through MurmurHash3's finaliser: well mixed, and good for any seed. As on a real board,
 * no interrupt handler sees the word or the counter. */
static void put_next_word(uint32_t *slot, uint32_t *counter) {
  uint32_t word, primask, public_word;
  __asm__ volatile("mrs %[primask], primask\n\t"
                   "cpsid i\n\t"
                   "ldr.w %[word], [%[counter]]\n\t"
                   "add.w %[word], %[word], %[step]\n\t"
                   "str.w %[word], [%[counter]]\n\t"
                   "eor.w %[word], %[word], %[word], lsr #16\n\t"
                   "mul %[word], %[word], %[first]\n\t"
                   "eor.w %[word], %[word], %[word], lsr #13\n\t"
                   "mul %[word], %[word], %[second]\n\t"
                   "eor.w %[word], %[word], %[word], lsr #16\n\t"
                   "str.w %[word], [%[slot]]\n\t"
                   "mul %[word], %[step], %[step]\n\t" /* public values through every latch */
                   "eor.w %[word], %[step], %[step], lsr #1\n\t"
                   "str.w %[step], [%[public_word]]\n\t"
                   "ldr.w %[word], [%[public_word]]\n\t"
                   "msr primask, %[primask]"
                   : [word] "=&r"(word), [primask] "=&r"(primask)
                   : [slot] "r"(slot), [counter] "r"(counter), [public_word] "r"(&public_word),
                     [step] "r"(0x9E3779B9U), [first] "r"(0x85EBCA6BU), [second] "r"(0xC2B2AE35U)
                   : "memory");
}

__attribute__((noinline)) int maskc_rng_fill(uint32_t *words, size_t count) {
  struct maskc_masks *masks = &insecure_test_masks;
  bool failed = count > masks->fail_after;
  if (masks->fail_after != MASKC_NEVER_FAIL)
    masks->fail_after = failed ? 0 : masks->fail_after - count;
  for (size_t index = 0; index < count; ++index)
    if (!failed && masks->kind == MASKC_MASKS_RANDOM)
      put_next_word(&words[index], &masks->seed);
    else
      words[index] = !failed && masks->kind == MASKC_MASKS_ONES ? UINT32_MAX : 0;
  return failed;
}
