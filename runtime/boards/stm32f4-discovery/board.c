/* STM32F4-Discovery: USART2 on PA2 (TX) and PA3 (RX), with the core left on its 16 MHz HSI. */
#include "stm32f4.h"

#define RCC_APB1ENR MASKC_REGISTER(0x40023840U)

enum { CLOCK_HZ = 16000000, BAUD = 115200 };
enum { APB1ENR_USART2EN = 1 << 17 };
enum { TX_PIN = 2, RX_PIN = 3 };

void maskc_serial_start(void) {
  RCC_AHB1ENR |= AHB1ENR_GPIOAEN;
  RCC_APB1ENR |= APB1ENR_USART2EN;
  (void)RCC_APB1ENR; /* A peripheral ignores accesses straight after its clock starts. */
  connect_to_usart(TX_PIN);
  connect_to_usart(RX_PIN);
  start_usart(USART2, CLOCK_HZ, BAUD);
}

uint8_t maskc_serial_read(void) { return read_usart(USART2); }

void maskc_serial_write(uint8_t byte) { write_usart(USART2, byte); }

bool maskc_select_masks(const struct maskc_masks *masks) {
  return masks->kind == MASKC_MASKS_RANDOM && masks->fail_after == MASKC_NEVER_FAIL;
}
