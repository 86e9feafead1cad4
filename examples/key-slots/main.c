/* A masked key that is written back after each use, and survives a power cut. Run it with `make`.
 */
#include "board.h"
#include "slots.h"
#include "startup.h"

extern long words_until_cut;

static struct stored_key stored;
static uint8_t public_key[CRYPTO_PUBLICKEYBYTES], ciphertext[CRYPTO_CIPHERTEXTBYTES];

static void print(const char *text) {
  while (*text)
    maskc_serial_write((uint8_t)*text++);
}

/* What the device does after each reset. Returns 0 if it got the sender's key. */
static int receive(void) {
  uint8_t sent[CRYPTO_BYTES], received[CRYPTO_BYTES], difference = 0;
  if (crypto_kem_enc(ciphertext, sent, public_key) || slots_load(&stored) ||
      crypto_kem_dec(received, ciphertext, (uint8_t *)stored.key))
    return 1;
  for (int at = 0; at < CRYPTO_BYTES; ++at)
    difference |= sent[at] ^ received[at];
  print(slots_store(&stored) ? "received; the power failed during the write\n"
                             : "received; the refreshed key is stored\n");
  return difference;
}

static int run(void) {
  if (slots_load(&stored) != SLOTS_EMPTY || crypto_kem_keypair(public_key, (uint8_t *)stored.key) ||
      slots_store(&stored) || receive())
    return 1;
  words_until_cut = KEY_WORDS * 3 / 2;
  return receive() || receive();
}

int main(void) {
  maskc_serial_start();
  print(CRYPTO_ALGNAME ", with QEMU's predictable test randomness\n");
  print(run() ? "failed\n" : "the key survived\n");
  return 0;
}

void maskc_report_fault(uint32_t pc, uint32_t causes) {
  (void)pc;
  (void)causes;
  print("fault\n");
}
