/* ChipWhisperer's CW308 with an STM32F303: USART1 on PA9 (TX) and PA10 (RX), the trigger on PA12.
 *
 * The core runs straight from the scope's clock, so that samples keep step with cycles. The chip
 * has no random number generator, so this board is for the lab only. */
#include "stm32f3_l4.h"

#define RCC_CR MASKC_REGISTER(0x40021000U)
#define RCC_CFGR MASKC_REGISTER(0x40021004U)
#define RCC_AHBENR MASKC_REGISTER(0x40021014U)
#define RCC_APB2ENR MASKC_REGISTER(0x40021018U)

enum { CLOCK_HZ = 7372800, BAUD = 230400 };
enum { CR_HSEON = 1 << 16, CR_HSERDY = 1 << 17, CR_HSEBYP = 1 << 18 };
enum { CFGR_SW = 3, CFGR_SW_HSE = 1, CFGR_SWS = 3 << 2, CFGR_SWS_HSE = 1 << 2 };
enum { AHBENR_GPIOAEN = 1 << 17, APB2ENR_USART1EN = 1 << 14 };
enum { TX_PIN = 9, RX_PIN = 10, ALTERNATE_USART = 7 };
enum { TRIGGER_PIN = 12, SPEED_HIGH = 3, BSRR_RESET_SHIFT = 16 };

/* A poll takes at least 6 cycles, so these last over 0.1 s. */
enum { BYTE_POLLS = 1 << 17 };

/* Waits for as long as it takes, since the scope may be set up later. */
static void take_external_clock(void) {
  RCC_CR |= CR_HSEBYP; /* It can be written only while HSEON is clear. */
  RCC_CR |= CR_HSEON;
  while (!(RCC_CR & CR_HSERDY))
    continue;
  RCC_CFGR = (RCC_CFGR & ~(uint32_t)CFGR_SW) | CFGR_SW_HSE;
  while ((RCC_CFGR & CFGR_SWS) != CFGR_SWS_HSE)
    continue;
}

void maskc_serial_start(void) {
  take_external_clock();
  RCC_AHBENR |= AHBENR_GPIOAEN;
  RCC_APB2ENR |= APB2ENR_USART1EN;
  (void)RCC_APB2ENR; /* A peripheral ignores accesses straight after its clock starts. */
  maskc_set_trigger(false);
  GPIO_OSPEEDR(GPIOA) |= (uint32_t)SPEED_HIGH << 2 * TRIGGER_PIN;
  set_pin_mode(GPIOA, TRIGGER_PIN, MODE_OUTPUT);
  connect_to_usart(GPIOA, TX_PIN, ALTERNATE_USART);
  connect_to_usart(GPIOA, RX_PIN, ALTERNATE_USART);
  start_usart(USART1, CLOCK_HZ / BAUD);
}

uint8_t maskc_serial_read(void) { return read_usart(USART1); }

void maskc_serial_write(uint8_t byte) { write_usart(USART1, byte); }

bool maskc_serial_await(void) {
  for (unsigned poll = 0; poll < BYTE_POLLS; ++poll)
    if (USART_ISR(USART1) & ISR_RXNE)
      return true;
  return false;
}

void maskc_set_trigger(bool high) {
  GPIO_BSRR(GPIOA) = 1U << (high ? TRIGGER_PIN : TRIGGER_PIN + BSRR_RESET_SHIFT);
}
