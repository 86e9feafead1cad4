/* Signs a message with masked ML-DSA on an emulated Cortex-M4, and verifies it. Run it with `make`.
 */
#include "api.h"
#include "board.h"
#include "startup.h"

static uint8_t public_key[CRYPTO_PUBLICKEYBYTES], signature[CRYPTO_BYTES];
static uint8_t secret_key[CRYPTO_SECRETKEYBYTES] __attribute__((aligned(4)));
static uint8_t message[] = "the meter reads 1042";
/* A signature is valid only in its context, so one that was made for another purpose is refused. */
static const uint8_t context[] = "meter reading";

static void print(const char *text) {
  while (*text)
    maskc_serial_write((uint8_t)*text++);
}

static void verify(size_t length) {
  int status = crypto_sign_verify_ctx(signature, length, message, sizeof message - 1, context,
                                      sizeof context - 1, public_key);
  print((const char *)message);
  print(status ? ": refused\n" : ": accepted\n");
}

int main(void) {
  size_t length;
  maskc_serial_start();
  print(CRYPTO_ALGNAME ". In QEMU the randomness is predictable, and so is the key\n");
  if (crypto_sign_keypair(public_key, secret_key) ||
      crypto_sign_signature_ctx(signature, &length, message, sizeof message - 1, context,
                                sizeof context - 1, secret_key)) {
    print("failed\n");
    return 0;
  }
  verify(length);
  message[16] = '0';
  verify(length);
  return 0;
}

void maskc_report_fault(uint32_t pc, uint32_t causes) {
  (void)pc;
  (void)causes;
  print("fault\n");
}
