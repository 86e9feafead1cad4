/* Agrees on a key with ML-KEM-768, and encrypts with AES-256-GCM. Both sides run on one emulated
 * Cortex-M4. The key goes from one gadget to the next as shares, which this file never reads. */
#include "board.h"
#include "channel.h"
#include "startup.h"

enum { SHARES = ML_KEM_DECAPS_SHARES, MOST_BYTES = 64 };

typedef union {
  uint32_t words[SHARES * 8];
  uint8_t bytes[SHARES * 32];
} masked_key;

static _Alignas(4) uint8_t ek[ML_KEM_KEYGEN_ek_COUNT];

static struct {
  _Alignas(4) uint16_t s_hat[SHARES * ML_KEM_KEYGEN_s_hat_STRIDE];
  masked_key z;
  _Alignas(4) uint8_t h[32];
} dk;

static struct {
  _Alignas(4) uint8_t encapsulation[ML_KEM_ENCAPS_ciphertext_COUNT], tag[16];
  uint32_t length;
  uint8_t ciphertext[MOST_BYTES];
} packet;

/* Each key encrypts one message. To send more, count them in the nonce. */
static const _Alignas(4) uint8_t nonce[12];
static const uint32_t no_ad = 0;

/* Random shares are shares of a random seed. In a product, take them from a generator that FIPS 203
 * approves: the source of the masks need not be one. */
static int draw(masked_key *seed) { return maskc_rng_fill(seed->words, SHARES * 8); }

static void wipe(masked_key *key) {
  for (int i = 0; i < SHARES * 8; ++i)
    ((volatile uint32_t *)key->words)[i] = 0;
}

static int generate_keys(void) {
  static masked_key d;
  int failed = draw(&d) || draw(&dk.z) || ml_kem_keygen(ek, dk.s_hat, d.bytes) || hash_ek(dk.h, ek);
  wipe(&d);
  return failed;
}

static int seal(const uint8_t *message, uint32_t length) {
  static masked_key m, key;
  packet.length = length;
  int failed = length > MOST_BYTES || draw(&m) ||
               ml_kem_encaps(key.bytes, packet.encapsulation, ek, m.bytes) ||
               aes_gcm_encrypt(packet.ciphertext, packet.tag, key.bytes, nonce, NULL, &no_ad,
                               message, &packet.length);
  wipe(&m);
  wipe(&key);
  return failed;
}

/* A changed encapsulation gives an unrelated key, so the tag covers it too. */
static int unseal(uint8_t message[MOST_BYTES]) {
  static masked_key key;
  int failed = packet.length > MOST_BYTES ||
               ml_kem_decaps(key.bytes, packet.encapsulation, dk.s_hat, dk.z.bytes, ek, dk.h) ||
               aes_gcm_decrypt(message, key.bytes, nonce, NULL, &no_ad, packet.ciphertext,
                               &packet.length, packet.tag);
  wipe(&key);
  return failed;
}

static void print(const char *text) {
  while (*text)
    maskc_serial_write((uint8_t)*text++);
}

static void print_hex(const uint8_t *bytes, uint32_t length) {
  static const char digits[] = "0123456789abcdef";
  for (uint32_t i = 0; i < length; ++i)
    print((const char[]){digits[bytes[i] >> 4], digits[bytes[i] & 15], 0});
}

static void receive(const char *name) {
  static uint8_t message[MOST_BYTES + 1];
  print(name);
  print(unseal(message) ? "refused" : (const char *)message);
  print("\n");
}

int main(void) {
  static const uint8_t message[] = "Nobody has seen the key of this message.";
  maskc_serial_start();
  print("ML-KEM-768 and AES-256-GCM, with QEMU's predictable test randomness\n");
  if (generate_keys() || seal(message, sizeof message - 1)) {
    print("failed\n");
    return 1;
  }
  print("sent:     ");
  print_hex(packet.ciphertext, packet.length);
  print_hex(packet.tag, sizeof packet.tag);
  print("\n");
  receive("received: ");
  packet.encapsulation[0] ^= 1;
  receive("tampered: ");
  return 0;
}

void maskc_report_fault(uint32_t pc, uint32_t causes) {
  (void)pc;
  (void)causes;
  print("fault\n");
}
