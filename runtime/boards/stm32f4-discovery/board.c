/* STM32F4-Discovery: USART2 on PA2 (TX) and PA3 (RX), with the core left on its 16 MHz HSI. */
#include "board.h"

#define RCC_AHB1ENR MASKC_REGISTER(0x40023830U)
#define RCC_APB1ENR MASKC_REGISTER(0x40023840U)
#define GPIOA_MODER MASKC_REGISTER(0x40020000U)
#define GPIOA_PUPDR MASKC_REGISTER(0x4002000CU)
#define GPIOA_AFRL MASKC_REGISTER(0x40020020U)
#define USART2_SR MASKC_REGISTER(0x40004400U)
#define USART2_DR MASKC_REGISTER(0x40004404U)
#define USART2_BRR MASKC_REGISTER(0x40004408U)
#define USART2_CR1 MASKC_REGISTER(0x4000440CU)

enum { CLOCK_HZ = 16000000, BAUD = 115200 };
enum { AHB1ENR_GPIOAEN = 1 << 0, APB1ENR_USART2EN = 1 << 17 };
enum { TX_PIN = 2, RX_PIN = 3, MODE_ALTERNATE = 2, PULL_UP = 1, ALTERNATE_USART2 = 7 };
enum { SR_RXNE = 1 << 5, SR_TC = 1 << 6, CR1_RE = 1 << 2, CR1_TE = 1 << 3, CR1_UE = 1 << 13 };

static void connect_pin(unsigned pin) {
  GPIOA_AFRL = (GPIOA_AFRL & ~(15U << 4 * pin)) | (uint32_t)ALTERNATE_USART2 << 4 * pin;
  GPIOA_PUPDR = (GPIOA_PUPDR & ~(3U << 2 * pin)) | (uint32_t)PULL_UP << 2 * pin;
  GPIOA_MODER = (GPIOA_MODER & ~(3U << 2 * pin)) | (uint32_t)MODE_ALTERNATE << 2 * pin;
}

void maskc_serial_start(void) {
  RCC_AHB1ENR |= AHB1ENR_GPIOAEN;
  RCC_APB1ENR |= APB1ENR_USART2EN;
  (void)RCC_APB1ENR; /* A peripheral ignores accesses straight after its clock starts. */
  connect_pin(TX_PIN);
  connect_pin(RX_PIN);
  USART2_BRR = (CLOCK_HZ + BAUD / 2) / BAUD;
  USART2_CR1 = CR1_UE | CR1_TE | CR1_RE;
}

static void await_status(uint32_t flag) {
  while (!(USART2_SR & flag))
    continue;
}

uint8_t maskc_serial_read(void) {
  await_status(SR_RXNE);
  return (uint8_t)USART2_DR;
}

void maskc_serial_write(uint8_t byte) {
  await_status(SR_TC); /* Reading SR and then writing DR clears TC. */
  USART2_DR = byte;
  await_status(SR_TC);
}

bool maskc_select_masks(const struct maskc_masks *masks) {
  return masks->kind == MASKC_MASKS_RANDOM && masks->fail_after == MASKC_NEVER_FAIL;
}
