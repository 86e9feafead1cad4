/* Calls the gadget inside a trigger, for a host that measures it. docs/lab.md gives the commands.
 *
 * Shares cross the port and this code without any protection, but only in requests of their own:
 * the one that raises the trigger carries none, and starts by wiping what the others left. */
#include "board.h"
#include "gadget.h"
#include "maskc_rng.h"
#include "simpleserial.h"
#include "startup.h"

enum { SIMPLESERIAL_2_1 = 3 };
enum { GADGET_FAILED = 0x10, OUT_OF_RANGE, FAULTED };
enum { OFFSET_BYTES = 4, COUNT_BYTES = 4 };

/* It is null on a board with a generator, which then lacks the last command. */
#pragma weak maskc_lab_only_seed

static const uint8_t commands[] = {'v', 'w', 'i', 's', 'g', 'c', 'x', 'k'};

static uint8_t reply(const void *data, uint8_t length) {
  maskc_send_frame('r', data, length);
  return MASKC_OK;
}

static void acknowledge(uint8_t error) { maskc_send_frame('e', &error, 1); }

static uint32_t word_at(const uint8_t *bytes) {
  uint32_t word = 0;
  for (unsigned at = sizeof word; at--;)
    word = word << 8 | bytes[at];
  return word;
}

/* The bytes that the request's subcommand and offset name, or null if there are not so many. */
static uint8_t *part_of_argument(const struct maskc_request *request, uint32_t length) {
  if (request->subcommand >= maskc_argument_count)
    return NULL;
  const struct maskc_argument *argument = &maskc_arguments[request->subcommand];
  uint32_t offset = word_at(request->data);
  /* If the lengths are too large, the arrays stay where they were, and no call is made. */
  (void)maskc_place_arguments();
  if (offset > argument->size || length > argument->size - offset)
    return NULL;
  return argument->bytes + offset;
}

static uint8_t set_argument(const struct maskc_request *request) {
  if (request->length < OFFSET_BYTES)
    return MASKC_BAD_LENGTH;
  uint32_t length = (uint32_t)request->length - OFFSET_BYTES;
  uint8_t *part = part_of_argument(request, length);
  if (!part)
    return OUT_OF_RANGE;
  for (uint32_t at = 0; at < length; ++at)
    part[at] = request->data[OFFSET_BYTES + at];
  return MASKC_OK;
}

static uint8_t get_argument(const struct maskc_request *request) {
  if (request->length != OFFSET_BYTES + 1 || request->data[OFFSET_BYTES] > MASKC_MAX_PAYLOAD)
    return MASKC_BAD_LENGTH;
  uint8_t length = request->data[OFFSET_BYTES];
  const uint8_t *part = part_of_argument(request, length);
  return part ? reply(part, length) : OUT_OF_RANGE;
}

static uint8_t take_seed(const struct maskc_request *request) {
  if (!maskc_lab_only_seed)
    return MASKC_BAD_COMMAND;
  if (request->length != COUNT_BYTES + MASKC_SEED_BYTES)
    return MASKC_BAD_LENGTH;
  maskc_lab_only_seed(request->data + COUNT_BYTES, word_at(request->data));
  return MASKC_OK;
}

/* It replies too, so that the caller's registers come back long after the trigger has fallen. */
__attribute__((used)) static uint8_t call_in_trigger(void) {
  maskc_set_trigger(true);
  int status = maskc_call_gadget();
  maskc_set_trigger(false);
  reply(&status, sizeof status);
  return status ? GADGET_FAILED : MASKC_OK;
}

/* Earlier requests may have left shares in registers, which the gadget would save back to back,
 * and on the stack, which it would overwrite. */
__attribute__((naked, noinline)) static uint8_t wipe_and_call(void) {
  __asm__ volatile("push {r3-r11, lr}\n\t"
                   "mov.w r0, #0\n\t"
                   "movw r1, #:lower16:maskc_free_end\n\t"
                   "movt r1, #:upper16:maskc_free_end\n\t"
                   "mov r2, sp\n"
                   "1:\tstr.w r0, [r1], #4\n\t" /* also clears the store latch and the bus */
                   "cmp r1, r2\n\t"
                   "blo 1b\n\t"
                   "ldmdb r1, {r2-r12}\n\t" /* zeros, through the load latch */
                   "lsl.w r1, r0, #1\n\t"
                   "mul r1, r0, r0\n\t"
                   "and.w r1, r0, r0\n\t"
                   "bl call_in_trigger\n\t"
                   "pop {r3-r11, pc}");
}

static uint8_t call(const struct maskc_request *request) {
  if (request->length)
    return MASKC_BAD_LENGTH;
  if (!maskc_place_arguments())
    return OUT_OF_RANGE;
  maskc_poison_outputs();
  uint8_t error = wipe_and_call();
  if (maskc_lab_only_seed)
    maskc_lab_only_seed(NULL, 0); /* A seed serves one call. */
  return error;
}

static uint8_t serve(const struct maskc_request *request) {
  static const uint8_t version = SIMPLESERIAL_2_1;
  switch (request->command) {
  case 'v':
    return reply(&version, sizeof version);
  case 'w':
    return reply(commands, maskc_lab_only_seed ? sizeof commands : sizeof commands - 1);
  case 'i':
    return reply(maskc_identity, sizeof maskc_identity);
  case 's':
    return set_argument(request);
  case 'g':
    return get_argument(request);
  case 'c':
    return call(request);
  case 'k':
    return take_seed(request);
  case 'x':
    return maskc_break_rng() ? MASKC_OK : MASKC_BAD_COMMAND;
  default:
    return MASKC_BAD_COMMAND;
  }
}

void maskc_report_fault(uint32_t pc, uint32_t causes) {
  const uint32_t report[] = {pc, causes};
  maskc_set_trigger(false);
  reply(report, sizeof report);
  acknowledge(FAULTED);
}

int main(void) {
  maskc_serial_start();
  /* The first fill starts the generator, which would stretch the first trace. If it fails, so does
   * the gadget's own, and that is reported. */
  uint32_t unused;
  (void)maskc_rng_fill(&unused, 0);
  for (;;) {
    struct maskc_request request;
    uint8_t error = maskc_receive_frame(&request);
    acknowledge(error ? error : serve(&request));
  }
}
