/* GCC may call these from any C code. Newlib's would do, but they make unaligned accesses.
 * They are weak, so that a board may bring its own. */
#include <stddef.h>
#include <stdint.h>

void *memset(void *target, int value, size_t size) __attribute__((weak));
void *memmove(void *target, const void *source, size_t size) __attribute__((weak));
void *memcpy(void *target, const void *source, size_t size) __attribute__((weak, alias("memmove")));

void *memset(void *target, int value, size_t size) {
  uint8_t *to = target;
  while (size--)
    *to++ = (uint8_t)value;
  return target;
}

void *memmove(void *target, const void *source, size_t size) {
  uint8_t *to = target;
  const uint8_t *from = source;
  if ((uintptr_t)to < (uintptr_t)from)
    while (size--)
      *to++ = *from++;
  else
    while (size--)
      to[size] = from[size];
  return target;
}
