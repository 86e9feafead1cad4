/* The frames of SimpleSerial 2.1, ChipWhisperer's protocol. */
#ifndef MASKC_SIMPLESERIAL_H
#define MASKC_SIMPLESERIAL_H

#include <stdint.h>

enum { MASKC_MAX_PAYLOAD = 249 };

/* What an `e` frame says. */
enum {
  MASKC_OK,
  MASKC_BAD_COMMAND,
  MASKC_BAD_CRC,
  MASKC_TIMED_OUT,
  MASKC_BAD_LENGTH,
  MASKC_STRAY_ZERO
};

struct maskc_request {
  uint8_t command, subcommand, length;
  const uint8_t *data; /* good until the next frame is received or sent */
};

/* Waits for a frame, and returns MASKC_OK or what is wrong with it. */
uint8_t maskc_receive_frame(struct maskc_request *request);
void maskc_send_frame(uint8_t command, const uint8_t *data, uint8_t length);

#endif
