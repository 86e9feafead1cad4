/* Vector table, reset and faults for every Cortex-M4 board. */
#include "startup.h"

#define SCB_AIRCR (*(volatile uint32_t *)0xE000ED0CU)
#define SCB_CCR (*(volatile uint32_t *)0xE000ED14U)
#define SCB_CFSR (*(volatile uint32_t *)0xE000ED28U)

enum { AIRCR_KEY = 0x05FA0000, AIRCR_SYSRESETREQ = 1 << 2, CCR_UNALIGN_TRP = 1 << 3 };
enum { FRAME_PC = 6, FRAME_WORDS = 8 };

/* From sections.ld. */
extern uint32_t maskc_data_image[], maskc_data_start[], maskc_data_end[];
extern uint32_t maskc_bss_start[], maskc_bss_end[], maskc_stack_top[];

void maskc_start(void);
void maskc_handle_fault(const uint32_t *frame);

__attribute__((noreturn)) static void reset_core(void) {
  SCB_AIRCR = AIRCR_KEY | AIRCR_SYSRESETREQ;
  for (;;)
    __asm__ volatile("dsb" ::: "memory");
}

void maskc_start(void) {
  const uint32_t *image = maskc_data_image;
  for (uint32_t *word = maskc_data_start; (uintptr_t)word < (uintptr_t)maskc_data_end; ++word)
    *word = *image++;
  for (uint32_t *word = maskc_bss_start; (uintptr_t)word < (uintptr_t)maskc_bss_end; ++word)
    *word = 0;
  /* An unaligned access would straddle two words, which may belong to two shares. */
  SCB_CCR |= CCR_UNALIGN_TRP;
  __asm__ volatile("dsb\n\tisb" ::: "memory");
  main();
  reset_core();
}

__attribute__((used)) void maskc_handle_fault(const uint32_t *frame) {
  uintptr_t address = (uintptr_t)frame;
  int readable = address >= (uintptr_t)maskc_data_start &&
                 address <= (uintptr_t)maskc_stack_top - sizeof(uint32_t) * FRAME_WORDS;
  maskc_report_fault(readable ? frame[FRAME_PC] : 0, SCB_CFSR);
  reset_core();
}

/* A wild stack pointer may be the fault, so continue on a fresh stack. The frame is below the
 * harness's own, out of reach of the handler's few words. */
__attribute__((naked)) static void enter_fault(void) {
  __asm__ volatile("mov r0, sp\n\t"
                   "movw r1, #:lower16:maskc_stack_top\n\t"
                   "movt r1, #:upper16:maskc_stack_top\n\t"
                   "mov sp, r1\n\t"
                   "b maskc_handle_fault");
}

/* No interrupt is ever enabled, so the table ends with the core's own exceptions. */
__attribute__((section(".vectors"), used)) static const struct {
  uint32_t *stack_top;
  void (*reset)(void);
  void (*exceptions[14])(void);
} vectors = {maskc_stack_top,
             maskc_start,
             {enter_fault, enter_fault, enter_fault, enter_fault, enter_fault, enter_fault,
              enter_fault, enter_fault, enter_fault, enter_fault, enter_fault, enter_fault,
              enter_fault, enter_fault}};
