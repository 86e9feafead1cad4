/* Calls the gadget for a host on the serial port. docs/boards.md gives the protocol.
 *
 * This is a test fixture: shares cross the port and this code without any protection. */
#include "board.h"
#include "gadget.h"
#include "startup.h"

enum { COMMAND_CALL = 'C', COMMAND_RESET = 'R' };
enum {
  ANSWER_READY = '>',
  ANSWER_RETURNED = '=',
  ANSWER_NO_ROOM = 'M',
  ANSWER_REFUSED = '?',
  ANSWER_FAULT = '!'
};

static uint32_t read_word(void) {
  uint32_t word = 0;
  for (unsigned shift = 0; shift < 32; shift += 8)
    word |= (uint32_t)maskc_serial_read() << shift;
  return word;
}

static void write_word(uint32_t word) {
  for (unsigned shift = 0; shift < 32; shift += 8)
    maskc_serial_write((uint8_t)(word >> shift));
}

static uint32_t free_bytes(void) {
  return (uint32_t)((uintptr_t)maskc_free_end - (uintptr_t)maskc_free_start);
}

/* False if they do not fit. Their bytes are read even then, to stay in step with the host. */
static bool receive_arguments(void) {
  uint32_t used = 0;
  bool fits = true;
  for (uint32_t index = 0; index < maskc_argument_count; ++index) {
    struct maskc_argument *argument = &maskc_arguments[index];
    argument->direction = read_word();
    argument->size = read_word();
    fits = fits && argument->size <= free_bytes() - used;
    if (fits) {
      argument->bytes = maskc_free_start + used;
      used += (argument->size + 3) & ~3U;
    }
    if (!(argument->direction & MASKC_DIRECTION_IN))
      continue;
    for (uint32_t at = 0; at < argument->size; ++at) {
      uint8_t byte = maskc_serial_read();
      if (fits)
        argument->bytes[at] = byte;
    }
  }
  return fits;
}

static void send_outputs(void) {
  for (uint32_t index = 0; index < maskc_argument_count; ++index) {
    const struct maskc_argument *argument = &maskc_arguments[index];
    if (argument->direction & MASKC_DIRECTION_OUT)
      for (uint32_t at = 0; at < argument->size; ++at)
        maskc_serial_write(argument->bytes[at]);
  }
}

static void serve_call(void) {
  struct maskc_masks masks;
  masks.kind = read_word();
  masks.seed = read_word();
  masks.fail_after = read_word();
  if (!receive_arguments()) {
    maskc_serial_write(ANSWER_NO_ROOM);
    write_word(free_bytes());
    return;
  }
  if (!maskc_select_masks(&masks)) {
    maskc_serial_write(ANSWER_REFUSED);
    return;
  }
  maskc_poison_outputs(); /* Not while receiving: a pause there would overrun a real UART. */
  int status = maskc_call_gadget();
  maskc_serial_write(ANSWER_RETURNED);
  write_word((uint32_t)status);
  send_outputs();
}

void maskc_report_fault(uint32_t pc, uint32_t causes) {
  maskc_serial_write(ANSWER_FAULT);
  write_word(pc);
  write_word(causes);
}

int main(void) {
  maskc_serial_start();
  maskc_serial_write(ANSWER_READY);
  for (;;) {
    uint8_t command = maskc_serial_read();
    if (command == COMMAND_RESET)
      return 0;
    if (command == COMMAND_CALL)
      serve_call();
    else
      maskc_serial_write(ANSWER_REFUSED);
  }
}
