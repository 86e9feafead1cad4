/* Ordinary C, for which compilers choose many different instructions. Each function is called as
   f(out, in), with 16 words in each. */
#include <stdint.h>

typedef uint32_t u32;
typedef uint64_t u64;

void wide(u32 *out, const u32 *in) {
  u64 a = in[0] | (u64)in[1] << 32, b = in[2] | (u64)in[3] << 32;
  u64 sum = (a + b) ^ (a - b) ^ (a >> 1) ^ (a * b) ^ ((u64)in[4] * in[5] + in[6] + in[7]);
  int64_t product = (int64_t)(int32_t)in[8] * (int32_t)in[9] + (int64_t)a;
  out[0] = sum, out[1] = sum >> 32, out[2] = product, out[3] = product >> 32;
  out[4] = ((int64_t)(int32_t)in[10] * (int32_t)in[11]) >> 32;
}

void narrow(u32 *out, const u32 *in) {
  const int8_t *bytes = (const int8_t *)in;
  int16_t low = in[1], high = in[1] >> 16;
  out[0] = bytes[1] * bytes[6] + (uint8_t)(in[2] >> 8) + (int8_t)in[3];
  out[1] = low * high + (int16_t)in[4] * (int16_t)in[5];
  out[2] = (in[6] & 0xFFFF) | in[7] << 16;
  out[3] = (in[8] & ~0x3F0U) | (in[9] << 4 & 0x3F0);
  out[4] = (int32_t)(in[10] << 7) >> 20;
}

void reversals(u32 *out, const u32 *in) {
  out[0] = __builtin_bswap32(in[0]);
  out[1] = (int16_t)__builtin_bswap16(in[1]);
  out[2] = __builtin_clz(in[2] | 1) + __builtin_ctz(in[3] | 0x100);
  out[3] = in[4] >> (in[5] & 31) | in[4] << (-in[5] & 31);
  out[4] = in[6] / (in[7] | 1) + (int32_t)in[8] % (int32_t)(in[9] >> 20 | 1);
}

void choices(u32 *out, const u32 *in) {
  int32_t x = in[0];
  out[0] = x > 127 ? 127 : x < -128 ? -128 : x;
  out[1] = in[1] >= 3329 ? in[1] - 3329 : in[1];
  out[2] = (in[2] == in[3]) + (x < 0 ? -(u32)x : (u32)x);
  out[3] = (in[4] | (u64)in[5] << 32) < (in[6] | (u64)in[7] << 32);
}

void cases(u32 *out, const u32 *in) {
  switch (in[0] & 7) {
  case 0:
    out[3] = in[1] + 3;
    break;
  case 1:
    out[1] = in[2] ^ in[3];
    break;
  case 2:
    out[7] = in[4] << 3;
    break;
  case 3:
    out[2] = ~in[5];
    break;
  case 4:
    out[9] = in[6] * 5;
    break;
  case 5:
    out[4] = in[7] >> 9;
    break;
  case 6:
    out[6] = 17;
    break;
  }
}

typedef struct {
  u32 words[6];
} Block;

void copies(u32 *out, const u32 *in) {
  Block block = *(const Block *)in;
  block.words[2] ^= in[9];
  *(Block *)out = block;
}

static u32 twice(u32 x) { return x + x; }

void indirect(u32 *out, const u32 *in) {
  u32 (*volatile step)(u32) = twice;
  for (int i = 0; i < 4; ++i)
    out[i] = step(in[i]);
}
