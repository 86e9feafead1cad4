//===- Prelude.h - The C that every output starts with --------------------===//

#pragma once

#include "llvm/ADT/StringRef.h"

namespace maskc {

/// Whatever depends on the compiler or the processor is here; docs/portable-c.md has the switches.
constexpr llvm::StringLiteral kPrelude = R"(#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int maskc_rng_fill(uint32_t *words, size_t count);

#ifndef MASKC_HELPERS_2
#define MASKC_HELPERS_2

/* 1 if a shift takes the same steps whatever its amount. */
#ifndef MASKC_BARREL_SHIFTER
#define MASKC_BARREL_SHIFTER (UINT_MAX > 0xffff)
#endif

/* The widest product of two words that takes the same steps whatever they are: 64, 32 or 0 bits. */
#ifndef MASKC_PRODUCT_BITS
#if defined(__AVR_HAVE_MUL__) || (defined(__arm__) && !defined(__ARM_FEATURE_DSP))
#define MASKC_PRODUCT_BITS 32
#elif UINT_MAX == 0xffff || (defined(__riscv) && !defined(__riscv_mul))
#define MASKC_PRODUCT_BITS 0
#else
#define MASKC_PRODUCT_BITS 64
#endif
#endif

/* The RAM that a call may use. */
#ifndef MASKC_RAM_BYTES
#ifdef __AVR__
#include <avr/io.h>
#define MASKC_RAM_BYTES (1L + RAMEND - RAMSTART)
#else
#define MASKC_RAM_BYTES PTRDIFF_MAX
#endif
#endif

#ifdef __AVR__
#define MASKC_TABLES_IN_RAM 1L
#else
#define MASKC_TABLES_IN_RAM 0L
#endif

/* avr-gcc tells its assembler the size of each frame, with the spills. */
#if defined(__AVR__) && defined(__GNUC__) && !defined(__clang__)
#define MASKC_CHECK_FRAME(others)                                                                 \
  __asm__ volatile(".if .L__stack_usage > %0\n"                                                   \
                   ".error \"maskc: this gadget's stack does not fit the RAM (MASKC_RAM_BYTES)\"\n" \
                   ".endif" : : "n"((long)(MASKC_RAM_BYTES) - (others)))
#else
#define MASKC_CHECK_FRAME(others) (void)0
#endif

#ifdef __GNUC__
#define MASKC_HELPER __attribute__((unused)) static inline
#define MASKC_INLINE __attribute__((always_inline)) MASKC_HELPER
#define MASKC_NOINLINE __attribute__((noinline))
#else
#define MASKC_HELPER static inline
#define MASKC_INLINE static inline
#define MASKC_NOINLINE
#endif

/* After a barrier the compiler knows nothing of a value. */
#if defined(__GNUC__) && !defined(MASKC_NO_ASM)
#define MASKC_HIDE(type, value) __asm__ volatile("" : "+r"(value))
#else
#define MASKC_HIDE(type, value)                                                                   \
  do {                                                                                            \
    volatile type hidden = value;                                                                 \
    value = hidden;                                                                               \
  } while (0)
#endif

/* avr-gcc 5.4 takes bit 0 of a 32-bit sum that it has narrowed to be 0, so it may not see both. */
#if defined(__AVR__) && defined(__GNUC__)
#define MASKC_SUM(value) __asm__("" : "+r"(value))
#else
#define MASKC_SUM(value) (void)(value)
#endif

/* The output of every release has these two, and several may share a translation unit. */
#ifndef MASKC_HELPERS
#define MASKC_HELPERS
MASKC_INLINE uint32_t maskc_barrier(uint32_t word) {
  MASKC_HIDE(uint32_t, word);
  return word;
}

/* Every array is a whole number of words. */
MASKC_HELPER void maskc_wipe(void *memory, size_t bytes) {
  volatile unsigned char *next = (volatile unsigned char *)memory, *end = next + bytes;
  for (; next != end; next += 4) {
    next[0] = 0;
    next[1] = 0;
    next[2] = 0;
    next[3] = 0;
  }
}
#endif

MASKC_INLINE unsigned maskc_barrier16(unsigned word) {
  MASKC_HIDE(unsigned, word);
  return word;
}

/* For a shift by 31, avr-gcc tests the bit and skips an instruction. */
MASKC_INLINE uint32_t maskc_top_bit(uint32_t word) {
#if UINT_MAX > 0xffff
  return word >> 31;
#else
  return maskc_barrier16((unsigned)(word >> 16)) >> 15;
#endif
}

MASKC_INLINE uint32_t maskc_mask(uint32_t bit) { return maskc_barrier(0U - maskc_barrier(bit)); }

MASKC_INLINE uint32_t maskc_sign(uint32_t word) { return maskc_mask(maskc_top_bit(word)); }

MASKC_HELPER uint32_t maskc_choose(uint32_t bit, uint32_t one, uint32_t zero) {
  uint32_t mask = maskc_mask(bit);
  return maskc_barrier(one & mask) | maskc_barrier(zero & ~mask);
}

MASKC_HELPER uint32_t maskc_less(uint32_t x, uint32_t y) {
  return maskc_top_bit(maskc_barrier((~x & y) | (~(x ^ y) & maskc_barrier(x - y))));
}

MASKC_HELPER uint32_t maskc_differ(uint32_t x, uint32_t y) {
  return maskc_top_bit(maskc_barrier(maskc_barrier(x - y) | (y - x)));
}

MASKC_HELPER uint32_t maskc_shl(uint32_t word, uint32_t amount) {
#if MASKC_BARREL_SHIFTER
  return word << (amount & 31);
#else
  for (unsigned step = 1; step < 32; step *= 2, amount >>= 1)
    word = maskc_choose(amount & 1, word << step, word);
  return word;
#endif
}

MASKC_HELPER uint32_t maskc_shr(uint32_t word, uint32_t amount) {
#if MASKC_BARREL_SHIFTER
  return word >> (amount & 31);
#else
  for (unsigned step = 1; step < 32; step *= 2, amount >>= 1)
    word = maskc_choose(amount & 1, word >> step, word);
  return word;
#endif
}

MASKC_HELPER uint32_t maskc_mul(uint32_t x, uint32_t y) {
#if MASKC_PRODUCT_BITS >= 32
  return 1U * x * y;
#else
  uint32_t sum = 0;
  for (unsigned step = 0; step < 32; ++step, x <<= 1, y >>= 1)
    sum += x & maskc_mask(y & 1);
  return sum;
#endif
}

MASKC_HELPER uint32_t maskc_mulhi(uint32_t x, uint32_t y) {
#if MASKC_PRODUCT_BITS >= 64
  return (uint32_t)((uint64_t)x * y >> 32);
#else
  uint32_t x0 = x & 0xffff, x1 = x >> 16, y0 = y & 0xffff, y1 = y >> 16;
  uint32_t lower = maskc_mul(x1, y0) + (maskc_mul(x0, y0) >> 16);
  uint32_t upper = maskc_mul(x0, y1) + (lower & 0xffff);
  return maskc_mul(x1, y1) + (lower >> 16) + (upper >> 16);
#endif
}

/* The same for words in two's complement. */
MASKC_HELPER uint32_t maskc_signed_mulhi(uint32_t x, uint32_t y) {
#if MASKC_PRODUCT_BITS >= 64
  union { uint32_t word; int32_t number; } left = {x}, right = {y};
  return (uint32_t)((uint64_t)((int64_t)left.number * right.number) >> 32);
#else
  return maskc_mulhi(x, y) - (maskc_sign(x) & y) - (maskc_sign(y) & x);
#endif
}

/* Only a negative status, which no conversion of C is sure to bring back, needs this. */
MASKC_HELPER int maskc_status(uint32_t word) { return word >> 31 ? -(int)~word - 1 : (int)word; }
#endif

#ifndef MASKC_ARGUMENT_CHECKS
#define MASKC_ARGUMENT_CHECKS

/* A compiler may take a pointer to be aligned for its type, so it may not see the address. */
MASKC_INLINE uintptr_t maskc_address(const void *pointer) {
  uintptr_t address = (uintptr_t)pointer;
  MASKC_HIDE(uintptr_t, address);
  return address;
}

/* C99 has no alignof. On 32-bit Arm, a word boundary serves for 64 bits too. */
struct maskc_aligned_16 { char before; uint16_t value; };
struct maskc_aligned_32 { char before; uint32_t value; };
#ifdef __arm__
struct maskc_aligned_64 { char before; uint32_t value; };
#else
struct maskc_aligned_64 { char before; uint64_t value; };
#endif
#define MASKC_MISALIGNED(pointer, bits)                                                           \
  (maskc_address(pointer) & (offsetof(struct maskc_aligned_##bits, value) - 1U))

MASKC_INLINE bool maskc_overlap(const void *one, size_t bytes, const void *other, size_t others) {
  uintptr_t last = (uintptr_t)other + others - 1U;
  return (uintptr_t)(last - (uintptr_t)one) < bytes + others - 1U;
}

/* For arrays of run-time length. An empty one may be a null pointer, to which C adds nothing. */
#define MASKC_ADVANCE(pointer, elements) ((elements) ? (pointer) + (elements) : (pointer))

MASKC_INLINE uint32_t maskc_wraps(const void *array, uint32_t bytes) {
  return bytes > (uintptr_t)~(uintptr_t)array;
}

MASKC_INLINE uint32_t maskc_overlaps(const void *one, uint32_t bytes, const void *other,
                                     uint32_t others) {
  return bytes && others && maskc_overlap(one, (size_t)bytes, other, (size_t)others);
}
#endif
)";

} // namespace maskc
