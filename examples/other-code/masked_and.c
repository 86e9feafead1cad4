/* z = x & y on two Boolean shares. As it is written, no value depends on x or y. */
#include <stdint.h>

uint32_t random_word(void);

void masked_and(uint32_t z[2], const uint32_t x[2], const uint32_t y[2]) {
  uint32_t mask = random_word();
  for (int i = 0; i < 2; ++i)
    z[i] = (mask ^ (x[i] & y[0])) ^ (x[i] & y[1]);
}
