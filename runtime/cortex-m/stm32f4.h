/* Port A and the USARTs of the STM32F4, for the boards that have one. */
#ifndef MASKC_STM32F4_H
#define MASKC_STM32F4_H

#include "board.h"

#define RCC_AHB1ENR MASKC_REGISTER(0x40023830U)
#define GPIOA_MODER MASKC_REGISTER(0x40020000U)
#define GPIOA_PUPDR MASKC_REGISTER(0x4002000CU)
#define GPIOA_AFR(pin) MASKC_REGISTER(0x40020020U + (pin) / 8 * 4)
#define USART_SR(usart) MASKC_REGISTER(usart)
#define USART_DR(usart) MASKC_REGISTER((usart) + 4)
#define USART_BRR(usart) MASKC_REGISTER((usart) + 8)
#define USART_CR1(usart) MASKC_REGISTER((usart) + 12)

enum { USART1 = 0x40011000, USART2 = 0x40004400 };
enum { AHB1ENR_GPIOAEN = 1 << 0 };
enum { MODE_OUTPUT = 1, MODE_ALTERNATE = 2, PULL_UP = 1, ALTERNATE_USART = 7 };
enum { SR_RXNE = 1 << 5, SR_TC = 1 << 6, CR1_RE = 1 << 2, CR1_TE = 1 << 3, CR1_UE = 1 << 13 };

static inline void set_pin_mode(unsigned pin, uint32_t mode) {
  GPIOA_MODER = (GPIOA_MODER & ~(3U << 2 * pin)) | mode << 2 * pin;
}

static inline void connect_to_usart(unsigned pin) {
  unsigned shift = 4 * (pin % 8);
  GPIOA_AFR(pin) = (GPIOA_AFR(pin) & ~(15U << shift)) | (uint32_t)ALTERNATE_USART << shift;
  GPIOA_PUPDR = (GPIOA_PUPDR & ~(3U << 2 * pin)) | (uint32_t)PULL_UP << 2 * pin;
  set_pin_mode(pin, MODE_ALTERNATE);
}

static inline void start_usart(uintptr_t usart, uint32_t clock_hz, uint32_t baud) {
  USART_BRR(usart) = (clock_hz + baud / 2) / baud;
  USART_CR1(usart) = CR1_UE | CR1_TE | CR1_RE;
}

static inline void await_usart(uintptr_t usart, uint32_t flag) {
  while (!(USART_SR(usart) & flag))
    continue;
}

static inline uint8_t read_usart(uintptr_t usart) {
  await_usart(usart, SR_RXNE);
  return (uint8_t)USART_DR(usart);
}

static inline void write_usart(uintptr_t usart, uint8_t byte) {
  await_usart(usart, SR_TC); /* Reading SR and then writing DR clears TC. */
  USART_DR(usart) = byte;
  await_usart(usart, SR_TC);
}

#endif
