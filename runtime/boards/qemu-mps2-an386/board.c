/* QEMU's mps2-an386: the first CMSDK UART. */
#include "board.h"

#define UART_DATA MASKC_REGISTER(0x40004000U)
#define UART_STATE MASKC_REGISTER(0x40004004U)
#define UART_CTRL MASKC_REGISTER(0x40004008U)
#define UART_BAUDDIV MASKC_REGISTER(0x40004010U)

enum { STATE_TX_FULL = 1 << 0, STATE_RX_FULL = 1 << 1 };
enum { CTRL_TX_ENABLE = 1 << 0, CTRL_RX_ENABLE = 1 << 1 };
enum { SMALLEST_DIVIDER = 16 };

void maskc_serial_start(void) {
  UART_BAUDDIV = SMALLEST_DIVIDER;
  UART_CTRL = CTRL_TX_ENABLE | CTRL_RX_ENABLE;
  (void)UART_DATA; /* Only a read makes QEMU look for input. The host has sent none yet. */
}

uint8_t maskc_serial_read(void) {
  while (!(UART_STATE & STATE_RX_FULL))
    continue;
  return (uint8_t)UART_DATA;
}

void maskc_serial_write(uint8_t byte) {
  UART_DATA = byte;
  while (UART_STATE & STATE_TX_FULL)
    continue;
}
