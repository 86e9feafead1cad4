/* Calls a library's functions for a test, which talks to it by QEMU's semihosting. */
#include "board.h"
#include "startup.h"

#include <stddef.h>

enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_READ = 6, READING = 0, WRITING = 4 };
enum { STACK_WORDS = 48 * 1024, PAINT = 0x25A5A5A5 };

struct {
  uint32_t function, arguments[8], seed, failing, bytes;
} request;
struct {
  uint32_t registers[13], fills, stack_bytes;
} reply;
uint32_t buffers[64 * 1024];
static uint32_t stack[STACK_WORDS] __attribute__((aligned(8)));

int __real_maskc_rng_fill(uint32_t *words, size_t count);

/* From fill number `failing` on, the source is broken, after it has written its words. */
int __wrap_maskc_rng_fill(uint32_t *words, size_t count) {
  __real_maskc_rng_fill(words, count);
  return reply.fills++ >= request.failing ? 77 : 0;
}

static uint32_t host(uint32_t operation, uint32_t first, uint32_t second, uint32_t third) {
  uint32_t block[] = {first, second, third};
  register uint32_t r0 __asm__("r0") = operation;
  register uint32_t *r1 __asm__("r1") = block;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

static bool transfer(uint32_t operation, uint32_t file, void *memory, uint32_t bytes) {
  for (uint32_t end = (uint32_t)memory + bytes, left; bytes; bytes = left)
    if ((left = host(operation, file, end - bytes, bytes)) >= bytes)
      return false;
  return true;
}

/* On its own stack, which ends at `top`. It keeps the registers as the function left them. */
__attribute__((naked)) static void call(uint32_t *top __attribute__((unused))) {
  __asm__("push {r4-r11, lr}\n mov r1, sp\n mov sp, r0\n push {r0, r1}\n"
          "ldr r12, =request\n ldm r12, {r0-r8}\n push {r5-r8}\n mov r12, r0\n"
          "mov r0, r1\n mov r1, r2\n mov r2, r3\n mov r3, r4\n mov r9, #9\n mov r10, #10\n"
          "mov r11, #11\n blx r12\n ldr lr, =reply\n stm lr, {r0-r12}\n"
          "ldr r1, [sp, #20]\n mov sp, r1\n pop {r4-r11, pc}\n .ltorg");
}

int main(void) {
  uint32_t in = host(SYS_OPEN, (uint32_t)":tt", READING, 3);
  uint32_t out = host(SYS_OPEN, (uint32_t)":tt", WRITING, 3);
  while (transfer(SYS_READ, in, &request, sizeof request) &&
         transfer(SYS_READ, in, buffers, request.bytes)) {
    uint32_t *lowest = stack, *top = stack + STACK_WORDS;
    for (volatile uint32_t *word = stack; word < top; ++word)
      *word = PAINT;
    maskc_select_masks(&(struct maskc_masks){MASKC_MASKS_RANDOM, request.seed, MASKC_NEVER_FAIL});
    reply.fills = 0;
    call(top);
    while (*lowest == PAINT)
      ++lowest;
    reply.stack_bytes = 4 * (top - 6 - lowest); /* without what `call` pushed */
    transfer(SYS_WRITE, out, &reply, sizeof reply);
    transfer(SYS_WRITE, out, buffers, request.bytes);
    transfer(SYS_WRITE, out, lowest, reply.stack_bytes);
  }
  return 0;
}

void maskc_report_fault(uint32_t pc, uint32_t causes) { (void)pc, (void)causes; }
