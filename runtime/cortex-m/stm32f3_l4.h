/* The ports and the USARTs that the STM32F3 and the STM32L4 have in common. */
#ifndef MASKC_STM32F3_L4_H
#define MASKC_STM32F3_L4_H

#include "board.h"

#define GPIO_MODER(port) MASKC_REGISTER(port)
#define GPIO_OSPEEDR(port) MASKC_REGISTER((port) + 0x08)
#define GPIO_PUPDR(port) MASKC_REGISTER((port) + 0x0C)
#define GPIO_BSRR(port) MASKC_REGISTER((port) + 0x18)
#define GPIO_AFR(port, pin) MASKC_REGISTER((port) + 0x20 + (pin) / 8 * 4)
#define USART_CR1(usart) MASKC_REGISTER(usart)
#define USART_CR3(usart) MASKC_REGISTER((usart) + 0x08)
#define USART_BRR(usart) MASKC_REGISTER((usart) + 0x0C)
#define USART_ISR(usart) MASKC_REGISTER((usart) + 0x1C)
#define USART_RDR(usart) MASKC_REGISTER((usart) + 0x24)
#define USART_TDR(usart) MASKC_REGISTER((usart) + 0x28)

enum { GPIOA = 0x48000000, GPIOG = 0x48001800, USART1 = 0x40013800, LPUART1 = 0x40008000 };
enum { MODE_OUTPUT = 1, MODE_ALTERNATE = 2, PULL_UP = 1 };
enum { CR1_UE = 1 << 0, CR1_RE = 1 << 2, CR1_TE = 1 << 3, CR3_OVRDIS = 1 << 12 };
enum { ISR_RXNE = 1 << 5, ISR_TC = 1 << 6 };

static inline void set_pin_mode(uintptr_t port, unsigned pin, uint32_t mode) {
  GPIO_MODER(port) = (GPIO_MODER(port) & ~(3U << 2 * pin)) | mode << 2 * pin;
}

static inline void connect_to_usart(uintptr_t port, unsigned pin, uint32_t function) {
  unsigned shift = 4 * (pin % 8);
  GPIO_AFR(port, pin) = (GPIO_AFR(port, pin) & ~(15U << shift)) | function << shift;
  GPIO_PUPDR(port) = (GPIO_PUPDR(port) & ~(3U << 2 * pin)) | (uint32_t)PULL_UP << 2 * pin;
  set_pin_mode(port, pin, MODE_ALTERNATE);
}

/* Reading does not clear an overrun here, as it does on the STM32F4, so none is detected. */
static inline void start_usart(uintptr_t usart, uint32_t divider) {
  USART_BRR(usart) = divider;
  USART_CR3(usart) = CR3_OVRDIS;
  USART_CR1(usart) = CR1_UE | CR1_TE | CR1_RE;
}

static inline void await_usart(uintptr_t usart, uint32_t flag) {
  while (!(USART_ISR(usart) & flag))
    continue;
}

static inline uint8_t read_usart(uintptr_t usart) {
  await_usart(usart, ISR_RXNE);
  return (uint8_t)USART_RDR(usart);
}

static inline void write_usart(uintptr_t usart, uint8_t byte) {
  await_usart(usart, ISR_TC);
  USART_TDR(usart) = byte; /* which clears TC */
  await_usart(usart, ISR_TC);
}

#endif
