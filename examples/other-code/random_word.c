/* The data register of an STM32F4's generator. A real driver also waits for it, and checks it. */
#include <stdint.h>

uint32_t random_word(void) { return *(volatile uint32_t *)0x50060808; }
