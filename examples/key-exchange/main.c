/* A key exchange with masked ML-KEM, both sides on one emulated Cortex-M4. Run it with `make`. */
#include "api.h"
#include "board.h"
#include "startup.h"

static uint8_t public_key[CRYPTO_PUBLICKEYBYTES], ciphertext[CRYPTO_CIPHERTEXTBYTES];
static uint8_t secret_key[CRYPTO_SECRETKEYBYTES] __attribute__((aligned(4)));

static void print(const char *text) {
  while (*text)
    maskc_serial_write((uint8_t)*text++);
}

static void print_key(const char *name, const uint8_t *key) {
  static const char digits[] = "0123456789abcdef";
  print(name);
  for (int i = 0; i < CRYPTO_BYTES; ++i)
    print((const char[]){digits[key[i] >> 4], digits[key[i] & 15], 0});
  print("\n");
}

static int exchange(void) {
  uint8_t key[CRYPTO_BYTES];
  if (crypto_kem_keypair(public_key, secret_key) || crypto_kem_enc(ciphertext, key, public_key))
    return 1;
  print_key("sent:     ", key);
  if (crypto_kem_dec(key, ciphertext, secret_key))
    return 1;
  print_key("received: ", key);

  /* A ciphertext that was tampered with gives an unrelated key, and no error. */
  ciphertext[0] ^= 1;
  if (crypto_kem_dec(key, ciphertext, secret_key))
    return 1;
  print_key("tampered: ", key);
  return 0;
}

int main(void) {
  maskc_serial_start();
  print(CRYPTO_ALGNAME ", with QEMU's predictable test randomness\n");
  if (exchange())
    print("failed\n");
  return 0;
}

void maskc_report_fault(uint32_t pc, uint32_t causes) {
  (void)pc;
  (void)causes;
  print("fault\n");
}
