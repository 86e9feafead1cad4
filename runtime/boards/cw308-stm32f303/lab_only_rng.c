/* FOR THE LAB ONLY: masks from a seed that the host sends in the clear, before each call. Whoever
 * hears the serial port knows every mask. Without a seed, each fill fails.
 *
 * Block n of the masks is ChaCha8's block function on the seed's 16 words, with n added to word 12.
 * The blocks are made before the trigger rises, as far as the pool holds them, so that a trace
 * shows masks being moved and not being made.
 *
 * As in the STM32F4's driver, no word is ever a C value, and no interrupt is taken while one is in
 * the core. */
#include "board.h"
#include "maskc_rng.h"

enum { BLOCK_WORDS = 16, COUNTER = 12, DOUBLE_ROUNDS = 4, POOL_WORDS = 2048 };

extern uint32_t maskc_lab_only_pool[POOL_WORDS]; /* from board.ld */

static const uint32_t zero_word = 0, one_word = 1;
static uint32_t public_word; /* what the clears store to and load from */
static uint32_t input[BLOCK_WORDS];
static uint32_t used, made; /* of the pool's words */
static bool seeded, broken;

/* *sum = *first + *second. A public value comes before and after, in the slot and in every latch.
 */
static inline void add_words(uint32_t *sum, const uint32_t *first, const uint32_t *second) {
  uint32_t x, y, primask;
  __asm__ volatile("mrs %[primask], primask\n\t"
                   "cpsid i\n\t"
                   "and.w %[x], %[zero], %[zero]\n\t"
                   "and.w %[y], %[zero], %[zero]\n\t"
                   "ldr.w %[y], [%[second]]\n\t"
                   "ldr.w %[x], [%[first]]\n\t"
                   "str.w %[zero], [%[sum]]\n\t"
                   "add.w %[x], %[x], %[y]\n\t"
                   "str.w %[x], [%[sum]]\n\t"
                   "and.w %[x], %[zero], %[zero]\n\t"
                   "and.w %[y], %[zero], %[zero]\n\t"
                   "str.w %[zero], [%[public_word]]\n\t"
                   "ldr.w %[x], [%[public_word]]\n\t"
                   "msr primask, %[primask]"
                   : [x] "=&r"(x), [y] "=&r"(y), [primask] "=&r"(primask)
                   : [sum] "r"(sum), [first] "r"(first), [second] "r"(second), [zero] "r"(0),
                     [public_word] "r"(&public_word)
                   : "memory");
}

#define MIX(sum, addend, mixed, right)                                                             \
  "add.w %[" #sum "], %[" #sum "], %[" #addend "]\n\t"                                             \
  "eor.w %[" #mixed "], %[" #mixed "], %[" #sum "]\n\t"                                            \
  "ror.w %[" #mixed "], %[" #mixed "], #" #right "\n\t"

/* These words do meet. None is a mask, since a word of the seed is still to be added to each. */
static inline void quarter_round(uint32_t *at_a, uint32_t *at_b, uint32_t *at_c, uint32_t *at_d) {
  uint32_t a, b, c, d, primask;
  // clang-format off
  __asm__ volatile("mrs %[primask], primask\n\t"
                   "cpsid i\n\t"
                   "ldr.w %[a], [%[at_a]]\n\t"
                   "ldr.w %[b], [%[at_b]]\n\t"
                   "ldr.w %[c], [%[at_c]]\n\t"
                   "ldr.w %[d], [%[at_d]]\n\t"
                   MIX(a, b, d, 16) MIX(c, d, b, 20) MIX(a, b, d, 24) MIX(c, d, b, 25)
                   "str.w %[a], [%[at_a]]\n\t"
                   "str.w %[b], [%[at_b]]\n\t"
                   "str.w %[c], [%[at_c]]\n\t"
                   "str.w %[d], [%[at_d]]\n\t"
                   "and.w %[a], %[at_a], %[at_a], lsl #1\n\t" /* a pointer is public */
                   "and.w %[b], %[at_a], %[at_a]\n\t"
                   "and.w %[c], %[at_a], %[at_a]\n\t"
                   "and.w %[d], %[at_a], %[at_a]\n\t"
                   "str.w %[at_a], [%[public_word]]\n\t"
                   "ldr.w %[a], [%[public_word]]\n\t"
                   "msr primask, %[primask]"
                   : [a] "=&r"(a), [b] "=&r"(b), [c] "=&r"(c), [d] "=&r"(d),
                     [primask] "=&r"(primask)
                   : [at_a] "r"(at_a), [at_b] "r"(at_b), [at_c] "r"(at_c), [at_d] "r"(at_d),
                     [public_word] "r"(&public_word)
                   : "memory");
  // clang-format on
}

static void add_block(void) {
  uint32_t *block = &maskc_lab_only_pool[made];
  for (unsigned word = 0; word < BLOCK_WORDS; ++word)
    add_words(&block[word], &input[word], &zero_word);
  for (unsigned round = 0; round < 2 * DOUBLE_ROUNDS; ++round)
    for (unsigned column = 0, slant = round % 2; column < 4; ++column)
      quarter_round(&block[column], &block[4 + (column + slant) % 4],
                    &block[8 + (column + 2 * slant) % 4], &block[12 + (column + 3 * slant) % 4]);
  for (unsigned word = 0; word < BLOCK_WORDS; ++word)
    add_words(&block[word], &block[word], &input[word]);
  add_words(&input[COUNTER], &input[COUNTER], &one_word);
  made += BLOCK_WORDS;
}

void maskc_lab_only_seed(const uint8_t *seed, uint32_t words) {
  uint8_t *bytes = (uint8_t *)input;
  seeded = seed && !broken;
  for (unsigned at = 0; at < MASKC_SEED_BYTES; ++at)
    bytes[at] = seeded ? seed[at] : 0;
  used = made = 0;
  while (seeded && made < words && made < POOL_WORDS)
    add_block();
}

bool maskc_break_rng(void) {
  broken = true;
  maskc_lab_only_seed(NULL, 0);
  return true;
}

__attribute__((noinline)) int maskc_rng_fill(uint32_t *words, size_t count) {
  if (!seeded) {
    for (size_t index = 0; index < count; ++index)
      words[index] = 0;
    return 1;
  }
  for (size_t index = 0; index < count; ++index) {
    if (used == made) {
      used = made = 0;
      add_block();
    }
    add_words(&words[index], &maskc_lab_only_pool[used++], &zero_word);
  }
  return 0;
}
