/* A frame ends in a zero, and has no other (COBS): its first byte is the distance to the first
 * zero of the content, and each zero is replaced by the distance to the next one or to the end. */
#include "simpleserial.h"

#include "board.h"

enum { COMMAND_AT = 1, SUBCOMMAND_AT, LENGTH_AT, DATA_AT };
enum { CRC_POLYNOMIAL = 0x4D };

static uint8_t frame[DATA_AT + MASKC_MAX_PAYLOAD + 1];

/* Of the content up to `end`. It has no branch on the data, which are shares. */
static uint8_t crc_up_to(unsigned end) {
  unsigned crc = 0;
  for (unsigned at = COMMAND_AT; at < end; ++at) {
    crc ^= frame[at];
    for (unsigned bit = 0; bit < 8; ++bit)
      crc = crc << 1 ^ (crc >> 7 & 1) * CRC_POLYNOMIAL;
  }
  return (uint8_t)crc;
}

/* Reads to the closing zero even if the frame is too long, to stay in step with the host. */
static uint8_t read_stuffed(unsigned *size) {
  uint8_t error = MASKC_OK;
  *size = 0;
  for (uint8_t byte = maskc_serial_read(); byte; byte = maskc_serial_read()) {
    if (*size < sizeof frame)
      frame[(*size)++] = byte;
    else
      error = MASKC_BAD_LENGTH;
    if (!maskc_serial_await())
      return MASKC_TIMED_OUT;
  }
  return error;
}

/* False if the distances lead past the end. */
static bool unstuff(unsigned size) {
  unsigned at = 0;
  while (at < size) {
    unsigned distance = frame[at];
    frame[at] = 0;
    at += distance;
  }
  return at == size;
}

uint8_t maskc_receive_frame(struct maskc_request *request) {
  unsigned size;
  uint8_t error = read_stuffed(&size);
  if (error)
    return error;
  if (size <= DATA_AT || !unstuff(size))
    return MASKC_STRAY_ZERO;
  unsigned length = frame[LENGTH_AT], received = size - DATA_AT - 1;
  if (length > MASKC_MAX_PAYLOAD || received > length)
    return MASKC_BAD_LENGTH;
  if (received < length)
    return MASKC_STRAY_ZERO;
  if (frame[size - 1] != crc_up_to(size - 1))
    return MASKC_BAD_CRC;
  request->command = frame[COMMAND_AT];
  request->subcommand = frame[SUBCOMMAND_AT];
  request->length = frame[LENGTH_AT];
  request->data = &frame[DATA_AT];
  return MASKC_OK;
}

/* A reply has no subcommand. */
void maskc_send_frame(uint8_t command, const uint8_t *data, uint8_t length) {
  unsigned size = COMMAND_AT;
  frame[size++] = command;
  frame[size++] = length;
  for (unsigned at = 0; at < length; ++at)
    frame[size++] = data[at];
  frame[size] = crc_up_to(size);
  ++size;

  frame[0] = 0;
  for (unsigned at = size, next_zero = size; at--;)
    if (!frame[at]) {
      frame[at] = (uint8_t)(next_zero - at);
      next_zero = at;
    }
  for (unsigned at = 0; at < size; ++at)
    maskc_serial_write(frame[at]);
  maskc_serial_write(0);
}
