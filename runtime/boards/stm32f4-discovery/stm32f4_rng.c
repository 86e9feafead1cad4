/* maskc_rng_fill on the true random number generator of the STM32F405/407/415/417.
 *
 * This file stands alone: add it to any firmware, with GCC or Clang. It starts the generator on
 * the first call, and owns it from then on. It is not reentrant.
 *
 * No word from the generator is ever a C value. A compiler would put consecutive words in one
 * register or pipeline latch, and the distance of two masks can unmask a secret. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int maskc_rng_fill(uint32_t *words, size_t count);

struct rng_registers {
  uint32_t cr, sr, dr;
};

#define RNG ((volatile struct rng_registers *)0x50060800U)
#define RCC_CR (*(volatile uint32_t *)0x40023800U)
#define RCC_PLLCFGR (*(volatile uint32_t *)0x40023804U)
#define RCC_AHB2ENR (*(volatile uint32_t *)0x40023834U)

enum {
  CR_RNGEN = 1 << 2,
  SR_DRDY = 1 << 0,
  SR_CECS = 1 << 1,
  SR_SECS = 1 << 2,
  SR_CEIS = 1 << 5,
  SR_SEIS = 1 << 6,
  SR_ERRORS = SR_CECS | SR_SECS | SR_CEIS | SR_SEIS
};

enum {
  RCC_HSION = 1 << 0,
  RCC_PLLON = 1 << 24,
  RCC_PLLRDY = 1 << 25,
  RCC_PLLI2SON = 1 << 26,
  AHB2ENR_RNGEN = 1 << 6,
  PLLCFGR_FIELDS = 0x0F437FFF,
  /* The 16 MHz HSI, M = 16, N = 192, P = 4 and Q = 4. */
  PLLCFGR_48_MHZ = 16 | 192 << 6 | 1 << 16 | 4 << 24
};

enum {
  /* A poll takes over 4 cycles. A word takes 640 at the slowest legal RNG clock, HCLK / 16. */
  READY_POLLS = 2048,
  /* Over 2 ms at 26 MHz, the fastest that the core runs without the PLL. */
  LOCK_POLLS = 16384,
  /* Flushes what a seed error may have left on its way to DR. */
  WARM_UP_PAIRS = 6,
  /* A healthy generator repeats a word now and then, so one failure proves nothing. */
  ATTEMPTS = 4
};

static bool healthy;

/* Moves DR to `slot` and returns SR as it is afterwards. The instructions are 32 bits wide and set
 * no flags: the 16-bit forms pass the old value of their destination through a latch. */
static inline uint32_t move_word(volatile uint32_t *slot) {
  uint32_t carrier, public_word;
  __asm__ volatile(
      "and.w %[carrier], %[zero], %[zero]\n\t" /* clears the register and both operand latches */
      "str.w %[zero], [%[slot]]\n\t"           /* clears the slot, the store latch and the bus */
      "ldr.w %[carrier], [%[rng], #8]\n\t"
      "str.w %[carrier], [%[slot]]\n\t"
      "and.w %[carrier], %[zero], %[zero]\n\t"
      "str.w %[zero], [%[public_word]]\n\t"
      "ldr.w %[carrier], [%[rng], #4]" /* SR is public, so this clears the load latch */
      : [carrier] "=&r"(carrier)
      : [zero] "r"(0), [slot] "r"(slot), [rng] "r"(RNG), [public_word] "r"(&public_word)
      : "memory");
  return carrier;
}

/* Compares two words and wipes them. Only the answer is left, in registers, flags and latches. */
static inline bool equal_then_wipe(volatile uint32_t pair[2]) {
  uint32_t equal, first, second;
  __asm__ volatile("and.w %[first], %[zero], %[zero]\n\t"
                   "and.w %[second], %[zero], %[zero]\n\t"
                   "ldr.w %[first], [%[pair]]\n\t"
                   "ldr.w %[second], [%[pair], #4]\n\t"
                   "eor.w %[first], %[first], %[second]\n\t"
                   "clz %[first], %[first]\n\t"
                   "and.w %[equal], %[first], #32\n\t"
                   "and.w %[first], %[zero], %[zero]\n\t"
                   "and.w %[second], %[zero], %[zero]\n\t"
                   "str.w %[zero], [%[pair]]\n\t"
                   "str.w %[zero], [%[pair], #4]\n\t"
                   "ldr.w %[first], [%[pair]]"
                   : [equal] "=&r"(equal), [first] "=&r"(first), [second] "=&r"(second)
                   : [zero] "r"(0), [pair] "r"(pair)
                   : "memory");
  return equal != 0;
}

static bool await_word(void) {
  for (unsigned poll = 0; poll < READY_POLLS; ++poll) {
    uint32_t status = RNG->sr;
    if (status & (SR_DRDY | SR_ERRORS))
      return !(status & SR_ERRORS);
  }
  return false;
}

/* SR is checked again after each word: an error that strikes between the reads makes DR zero. */
static bool draw(volatile uint32_t *words, size_t count) {
  for (size_t index = 0; index < count; ++index)
    if (!await_word() || (move_word(&words[index]) & SR_ERRORS))
      return false;
  return true;
}

/* The repeated-word test, on two words that are thrown away: comparing masks would leak them. */
static bool words_change(void) {
  volatile uint32_t pair[2];
  pair[0] = 0;
  pair[1] = 0;
  bool drawn = draw(pair, 2);
  bool stuck = equal_then_wipe(pair);
  return drawn && !stuck;
}

/* Reports nothing: whether words arrive is the only test of the clock that matters. */
static void start_clock(void) {
  RCC_AHB2ENR |= AHB2ENR_RNGEN;
  /* The two PLLs share their source and divider, so neither is set up while the other runs. */
  if (!(RCC_CR & (RCC_PLLON | RCC_PLLI2SON))) {
    RCC_CR |= RCC_HSION;
    RCC_PLLCFGR = (RCC_PLLCFGR & ~(uint32_t)PLLCFGR_FIELDS) | PLLCFGR_48_MHZ;
    RCC_CR |= RCC_PLLON;
  }
  for (unsigned poll = 0; poll < LOCK_POLLS; ++poll)
    if (RCC_CR & RCC_PLLRDY)
      break;
}

/* The first start and the recovery from any error are the same steps. */
static bool restart(void) {
  start_clock();
  RNG->sr = 0;
  RNG->cr = 0;
  RNG->cr = CR_RNGEN;
  for (unsigned pair = 0; pair < WARM_UP_PAIRS; ++pair)
    if (!words_change())
      return false;
  return true;
}

__attribute__((noinline)) int maskc_rng_fill(uint32_t *words, size_t count) {
  /* An error casts doubt on the words before it too, so each attempt draws the whole batch. */
  for (unsigned attempt = 0; attempt < ATTEMPTS; ++attempt) {
    bool running = healthy && (RNG->cr & CR_RNGEN);
    healthy = (running || restart()) && draw(words, count) && words_change();
    if (healthy)
      return 0;
  }
  volatile uint32_t *rejected = words;
  for (size_t index = 0; index < count; ++index)
    rejected[index] = 0;
  return 1;
}
