/* INSECURE: a generator's two registers, for code built with --rng inline that runs in QEMU.
 *
 * The code is as it is on the board. The MPU makes each of its loads from those registers fault,
 * and the handler serves the load with the test source. The link wraps maskc_serial_start, and
 * defines the three symbols. */
#include "board.h"
#include "maskc_rng.h"

#define SCB_VTOR MASKC_REGISTER(0xE000ED08U)
#define SCB_CFSR MASKC_REGISTER(0xE000ED28U)
#define SCB_MMFAR MASKC_REGISTER(0xE000ED34U)
#define MPU_CTRL MASKC_REGISTER(0xE000ED94U)
#define MPU_RBAR MASKC_REGISTER(0xE000ED9CU)
#define MPU_RASR MASKC_REGISTER(0xE000EDA0U)

enum { BLOCK_BYTES = 0x400, RBAR_VALID = 1 << 4, RASR_NO_ACCESS_TO_1_KIB = 9 << 1 | 1 };
enum { CTRL_ENABLE = 1 << 0, CTRL_PRIVDEFENA = 1 << 2, CFSR_DENIED_ACCESS = 0x82 };
enum { VECTORS = 16, HARD_FAULT = 3 };
/* The first half of `ldr.w Rt, [lr, #offset]`. */
enum { LOAD_FROM_LR = 0xF8DE };

extern const char maskc_generator_status[], maskc_generator_data[], maskc_generator_ready[];

/* What the handler pushes, and then what the core has. */
struct frame {
  uint32_t r4_to_r11[8], padding, exception_return;
  uint32_t r0_to_r3[4], r12, lr, pc, xpsr;
};

void start_serial(void) __asm__("__real_maskc_serial_start");
void start_generator(void) __asm__("__wrap_maskc_serial_start");
bool maskc_serve_generator(struct frame *frame);

static uint32_t vectors[VECTORS] __attribute__((aligned(1024)));
__attribute__((used)) static uint32_t usual_handler;

static uint32_t *register_in(struct frame *frame, unsigned number) {
  if (number < 4)
    return &frame->r0_to_r3[number];
  return number < 12 ? &frame->r4_to_r11[number - 4] : &frame->r12;
}

/* False for any other fault. A word that the source refuses shows as an error in the next status.
 */
__attribute__((used)) bool maskc_serve_generator(struct frame *frame) {
  static bool has_failed;
  if (SCB_CFSR != CFSR_DENIED_ACCESS)
    return false;
  const uint16_t *instruction = (const uint16_t *)frame->pc;
  unsigned number = instruction[1] >> 12;
  if (instruction[0] != LOAD_FROM_LR || number > 12)
    return false;
  uint32_t *value = register_in(frame, number);
  if (SCB_MMFAR == (uintptr_t)maskc_generator_data) {
    has_failed = maskc_rng_fill(value, 1) != 0;
  } else if (SCB_MMFAR == (uintptr_t)maskc_generator_status) {
    *value = has_failed ? UINT32_MAX : (uintptr_t)maskc_generator_ready;
    has_failed = false;
  } else {
    return false;
  }
  SCB_CFSR = CFSR_DENIED_ACCESS;
  frame->pc += 4;
  return true;
}

__attribute__((naked)) static void enter_fault(void) {
  __asm__ volatile("push {r4-r12, lr}\n\t"
                   "mov r0, sp\n\t"
                   "bl maskc_serve_generator\n\t"
                   "pop {r4-r12, lr}\n\t"
                   "cbz r0, 1f\n\t"
                   "bx lr\n"
                   "1:\tmovw r0, #:lower16:usual_handler\n\t"
                   "movt r0, #:upper16:usual_handler\n\t"
                   "ldr pc, [r0]");
}

void start_generator(void) {
  const volatile uint32_t *usual = (const volatile uint32_t *)SCB_VTOR;
  for (unsigned number = 0; number < VECTORS; ++number)
    vectors[number] = usual[number];
  usual_handler = vectors[HARD_FAULT];
  vectors[HARD_FAULT] = (uintptr_t)enter_fault;
  MPU_RBAR = (uintptr_t)maskc_generator_data / BLOCK_BYTES * BLOCK_BYTES | RBAR_VALID;
  MPU_RASR = RASR_NO_ACCESS_TO_1_KIB;
  MPU_CTRL = CTRL_ENABLE | CTRL_PRIVDEFENA;
  __asm__ volatile("dsb" ::: "memory");
  SCB_VTOR = (uintptr_t)vectors;
  __asm__ volatile("dsb\n\tisb" ::: "memory");
  start_serial();
}
