/* maskc_rng_fill on the true random number generator of the STM32F405/407/415/417.
 *
 * This file stands alone: add it to any firmware, with GCC or Clang. It starts the generator on
 * the first call. Tasks and interrupt handlers may call it at once, or read the generator
 * themselves.
 *
 * No word from the generator is ever a C value. A compiler would put consecutive words in one
 * register or pipeline latch, and the distance of two masks can unmask a secret. An interrupt
 * would push a word onto the stack, so they are masked for as long as one is in the core. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int maskc_rng_fill(uint32_t *words, size_t count);

/* Called before each start of the generator. Another STM32 with the same generator defines its own.
 * It reports nothing: whether words arrive is the only test of the clock that matters. */
void maskc_rng_start_clock(void);

struct rng_registers {
  uint32_t cr, sr, dr;
};

#define RNG ((volatile struct rng_registers *)0x50060800U)
#define USUALLY(condition) __builtin_expect(!!(condition), 1)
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
  RCC_HSIRDY = 1 << 1,
  RCC_HSEON = 1 << 16,
  RCC_HSERDY = 1 << 17,
  RCC_PLLON = 1 << 24,
  RCC_PLLRDY = 1 << 25,
  RCC_PLLI2SON = 1 << 26,
  PLLCFGR_PLLSRC_HSE = 1 << 22,
  AHB2ENR_RNGEN = 1 << 6
};

enum {
  /* A poll takes over 12 cycles. A word takes 640 at the slowest legal RNG clock, HCLK / 16. */
  READY_POLLS = 1024,
  /* Over 2 ms at 26 MHz, the fastest that the core runs without the PLL. A crystal that takes
   * longer goes on starting through the later attempts. */
  CLOCK_POLLS = 16384,
  /* Flushes what a seed error may have left on its way to DR. */
  WARM_UP_PAIRS = 6,
  /* The most that come between two tests for a stuck generator. */
  TESTED_WORDS = 128,
  /* A healthy generator repeats a word now and then, so one failure proves nothing. */
  ATTEMPTS = 4
};

/* The starts are numbered from 1, so that a call notices one by a call that interrupted it. */
static volatile uint32_t latest_start, healthy_start;

__attribute__((always_inline)) static inline uint32_t mask_interrupts(void) {
  uint32_t primask;
  __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(primask) : : "memory");
  return primask;
}

__attribute__((always_inline)) static inline void restore_interrupts(uint32_t primask) {
  __asm__ volatile("msr primask, %0" : : "r"(primask) : "memory");
}

/* Moves `count` words, at least one, from DR to `*slot`, which it advances. False after an error or
 * too long a wait.
 *
 * Interrupts are masked from the poll on, so that no handler takes the word first. DMA, an NMI or,
 * for an unprivileged caller, any handler still can. DR then reads 0, and the loop polls again.
 *
 * The generator rests from the poll to the load, so all that SR said is tested only afterwards. An
 * iteration then lasts as long as a word takes under a core of 24 MHz, and the first poll succeeds.
 *
 * The instructions that touch a word are 32 bits wide and set no flags: the 16-bit forms pass the
 * old value of their destination through a latch. */
__attribute__((always_inline)) static inline bool draw(volatile uint32_t **slot, size_t count) {
  uint32_t carrier, status, primask, polls, public_word;
  __asm__ volatile(
      "mrs %[primask], primask\n\t"
      ".p2align 2\n"
      "1:\tmov.w %[polls], %[most_polls]\n"
      "2:\tcpsid i\n\t"
      "and.w %[carrier], %[zero], %[zero]\n\t" /* clears the register and both operand latches */
      "ldr.w %[status], [%[rng], #4]\n\t"      /* SR is public, so this clears the load latch */
      "cbz %[status], 3f\n\t"
      "ldr.w %[carrier], [%[rng], #8]\n\t"
      "cbz %[carrier], 3f\n\t"
      "str.w %[zero], [%[slot]]\n\t" /* clears the slot, the store latch and the bus */
      "str.w %[carrier], [%[slot]], #4\n\t"
      "and.w %[carrier], %[zero], %[zero]\n\t"
      "str.w %[zero], [%[public_word]]\n\t"
      "ldr.w %[carrier], [%[rng], #4]\n\t" /* an error may have struck since the poll */
      "msr primask, %[primask]\n\t"
      "cmp.w %[status], %[ready]\n\t"
      "bne 4f\n\t"
      "tst.w %[carrier], %[errors]\n\t"
      "bne 4f\n\t"
      "subs.w %[count], %[count], #1\n\t"
      "bne 1b\n\t"
      "b 4f\n\t"
      ".balign 4\n"
      "3:\tldr.w %[carrier], [%[rng], #4]\n\t"
      "orr.w %[status], %[status], %[carrier]\n\t"
      "tst.w %[status], %[errors]\n\t"
      "msr primask, %[primask]\n\t"
      "bne 4f\n\t"
      "subs.w %[polls], %[polls], #1\n\t"
      "bne 2b\n"
      "4:"
      : [carrier] "=&l"(carrier), [status] "=&l"(status), [primask] "=&r"(primask),
        [polls] "=&r"(polls), [slot] "+&r"(*slot), [count] "+&r"(count)
      : [zero] "r"(0), [rng] "r"(RNG), [public_word] "r"(&public_word),
        [most_polls] "i"(READY_POLLS), [ready] "i"(SR_DRDY), [errors] "i"(SR_ERRORS)
      : "cc", "memory");
  return count == 0;
}

/* Compares two words and wipes them. Only the answer is left, in registers, flags and latches. */
__attribute__((always_inline)) static inline bool equal_then_wipe(volatile uint32_t pair[2]) {
  uint32_t equal, first, second;
  uint32_t primask = mask_interrupts();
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
  restore_interrupts(primask);
  return equal != 0;
}

/* The repeated-word test, on two words that are thrown away: comparing masks would leak them. */
__attribute__((always_inline)) static inline bool words_change(void) {
  volatile uint32_t pair[2], *slot = pair;
  pair[0] = 0;
  pair[1] = 0;
  bool drawn = draw(&slot, 2);
  bool stuck = equal_then_wipe(pair);
  return drawn && !stuck;
}

/* Up to TESTED_WORDS, and then the test. With no words, it only tests. */
__attribute__((always_inline)) static inline bool draw_tested(volatile uint32_t **slot,
                                                              size_t count) {
  return USUALLY(!(RNG->sr & SR_ERRORS) && (!count || draw(slot, count)) && words_change());
}

__attribute__((noinline)) static bool draw_in_parts(volatile uint32_t *words, size_t count) {
  do {
    size_t part = count < TESTED_WORDS ? count : TESTED_WORDS;
    if (!draw_tested(&words, part))
      return false;
    count -= part;
  } while (count);
  return true;
}

/* Masked, so that what a handler writes to the same register is not lost. */
static void set_bits(volatile uint32_t *reg, uint32_t bits) {
  uint32_t primask = mask_interrupts();
  *reg |= bits;
  restore_interrupts(primask);
}

static void await_clock(uint32_t ready) {
  for (unsigned poll = 0; poll < CLOCK_POLLS; ++poll)
    if (RCC_CR & ready)
      break;
}

/* PLLCFGR is the firmware's, and is never written. After a reset it gives the generator 48 MHz from
 * the HSI. After Stop mode it is as the firmware left it, but the PLL and the HSE are off. */
__attribute__((weak)) void maskc_rng_start_clock(void) {
  set_bits(&RCC_AHB2ENR, AHB2ENR_RNGEN);
  /* A firmware that runs only the audio PLL has chosen their shared divider for that one alone. */
  if (!(RCC_CR & (RCC_PLLON | RCC_PLLI2SON))) {
    bool external = RCC_PLLCFGR & PLLCFGR_PLLSRC_HSE;
    set_bits(&RCC_CR, external ? RCC_HSEON : RCC_HSION);
    await_clock(external ? RCC_HSERDY : RCC_HSIRDY);
    set_bits(&RCC_CR, RCC_PLLON);
  }
  await_clock(RCC_PLLRDY);
}

/* The first start and the recovery from any error are the same steps. Gives this start's number,
 * or 0 if it fails. */
static uint32_t restart(void) {
  maskc_rng_start_clock();
  uint32_t primask = mask_interrupts();
  uint32_t start = ++latest_start;
  RNG->sr = 0;
  RNG->cr = 0;
  RNG->cr = CR_RNGEN;
  restore_interrupts(primask);
  for (unsigned pair = 0; pair < WARM_UP_PAIRS; ++pair)
    if (!draw_in_parts(NULL, 0))
      return 0;
  healthy_start = start;
  return start;
}

__attribute__((always_inline)) static inline bool is_running(uint32_t start) {
  return start && start == healthy_start && (RNG->cr & CR_RNGEN);
}

/* An error casts doubt on the words before it too, so each attempt draws the whole batch. So does
 * another call's restart, which has wiped the error flags. */
__attribute__((noinline)) static int fill_in_attempts(uint32_t *words, size_t count,
                                                      unsigned failed) {
  bool may_start = count || !latest_start;
  for (; failed < ATTEMPTS; ++failed) {
    /* Whoever asks for no words has read some itself, and no restart would make those good. */
    if (failed && count)
      healthy_start = 0;
    uint32_t start = latest_start;
    if (!is_running(start))
      start = may_start ? restart() : 0;
    if (start && draw_in_parts(words, count) && start == latest_start)
      return 0;
  }
  healthy_start = 0;
  volatile uint32_t *rejected = words;
  for (size_t index = 0; index < count; ++index)
    rejected[index] = 0;
  return 1;
}

/* The usual call makes its first attempt here, since the generator rests until the first poll. */
__attribute__((noinline)) int maskc_rng_fill(uint32_t *words, size_t count) {
  uint32_t start = latest_start;
  if (!USUALLY(count <= TESTED_WORDS && is_running(start)))
    return fill_in_attempts(words, count, 0);
  volatile uint32_t *slot = words;
  if (USUALLY(draw_tested(&slot, count) && start == latest_start))
    return 0;
  return fill_in_attempts(words, count, 1);
}
