/* The one source of masks for code that maskc generates. */
#ifndef MASKC_RNG_H
#define MASKC_RNG_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Fills `words` with `count` uniform, independent words and returns 0. On failure it zeroes them
 * and returns another value. It returns in bounded time either way.
 *
 * Every word is a secret of its own: no two may follow each other through a register, a pipeline
 * latch or a memory word without a public value in between. No interrupt may be taken while one
 * is in a register or a latch.
 *
 * It should test for a stuck generator after every 128 words, and after the last. Code that was
 * built with --rng inline asks for no words to have just that test, which must then not recover. */
int maskc_rng_fill(uint32_t *words, size_t count);

#ifdef __cplusplus
}
#endif

#endif
