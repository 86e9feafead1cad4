/* The clock of the STM32L4R5's random number generator. The generator itself has the registers of
 * the STM32F4's, so add this file and stm32f4_rng.c to a firmware. They need no other. */
#include <stdint.h>

void maskc_rng_start_clock(void);

#define RCC_AHB2ENR (*(volatile uint32_t *)0x4002104CU)
#define RCC_CCIPR (*(volatile uint32_t *)0x40021088U)
#define RCC_CRRCR (*(volatile uint32_t *)0x40021098U)

enum { AHB2ENR_RNGEN = 1 << 18, CCIPR_CLK48SEL = 3 << 26, CLK48SEL_HSI48 = 0 };
enum { CRRCR_HSI48ON = 1 << 0, CRRCR_HSI48RDY = 1 << 1 };
/* Over 30 microseconds at 120 MHz. */
enum { CLOCK_POLLS = 1024 };

/* Masked, so that what a handler writes to the same register is not lost. */
static void set_bits(volatile uint32_t *reg, uint32_t bits) {
  uint32_t primask;
  __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(primask) : : "memory");
  *reg |= bits;
  __asm__ volatile("msr primask, %0" : : "r"(primask) : "memory");
}

/* USB shares the choice of this clock, so it stays the firmware's. After a reset it is the HSI48.
 */
void maskc_rng_start_clock(void) {
  set_bits(&RCC_AHB2ENR, AHB2ENR_RNGEN);
  if ((RCC_CCIPR & CCIPR_CLK48SEL) != CLK48SEL_HSI48)
    return;
  set_bits(&RCC_CRRCR, CRRCR_HSI48ON);
  for (unsigned poll = 0; poll < CLOCK_POLLS; ++poll)
    if (RCC_CRRCR & CRRCR_HSI48RDY)
      break;
}
