/* NUCLEO-L4R5ZI: LPUART1 on PG7 (TX) and PG8 (RX), which is the ST-LINK's virtual serial port.
 * The core runs from the 16 MHz HSI, at which the flash needs no wait state. */
#include "stm32f3_l4.h"

#define RCC_CR MASKC_REGISTER(0x40021000U)
#define RCC_CFGR MASKC_REGISTER(0x40021008U)
#define RCC_AHB2ENR MASKC_REGISTER(0x4002104CU)
#define RCC_APB1ENR1 MASKC_REGISTER(0x40021058U)
#define RCC_APB1ENR2 MASKC_REGISTER(0x4002105CU)
#define PWR_CR2 MASKC_REGISTER(0x40007004U)

enum { CLOCK_HZ = 16000000, BAUD = 115200 };
enum { CR_HSION = 1 << 8, CR_HSIRDY = 1 << 10 };
enum { CFGR_SW = 3, CFGR_SW_HSI = 1, CFGR_SWS = 3 << 2, CFGR_SWS_HSI = 1 << 2 };
enum { AHB2ENR_GPIOGEN = 1 << 6, APB1ENR1_PWREN = 1 << 28, APB1ENR2_LPUART1EN = 1 << 0 };
enum { CR2_IOSV = 1 << 9 };
enum { TX_PIN = 7, RX_PIN = 8, ALTERNATE_LPUART = 8, LPUART_DIVIDER_SCALE = 256 };

static void take_internal_clock(void) {
  RCC_CR |= CR_HSION;
  while (!(RCC_CR & CR_HSIRDY))
    continue;
  RCC_CFGR = (RCC_CFGR & ~(uint32_t)CFGR_SW) | CFGR_SW_HSI;
  while ((RCC_CFGR & CFGR_SWS) != CFGR_SWS_HSI)
    continue;
}

void maskc_serial_start(void) {
  take_internal_clock();
  RCC_AHB2ENR |= AHB2ENR_GPIOGEN;
  RCC_APB1ENR1 |= APB1ENR1_PWREN;
  RCC_APB1ENR2 |= APB1ENR2_LPUART1EN;
  (void)RCC_APB1ENR2;  /* A peripheral ignores accesses straight after its clock starts. */
  PWR_CR2 |= CR2_IOSV; /* Port G has a supply of its own, and is cut off until this. */
  connect_to_usart(GPIOG, TX_PIN, ALTERNATE_LPUART);
  connect_to_usart(GPIOG, RX_PIN, ALTERNATE_LPUART);
  start_usart(LPUART1, ((uint32_t)CLOCK_HZ * LPUART_DIVIDER_SCALE + BAUD / 2) / BAUD);
}

uint8_t maskc_serial_read(void) { return read_usart(LPUART1); }

void maskc_serial_write(uint8_t byte) { write_usart(LPUART1, byte); }

bool maskc_select_masks(const struct maskc_masks *masks) {
  return masks->kind == MASKC_MASKS_RANDOM && masks->fail_after == MASKC_NEVER_FAIL;
}
