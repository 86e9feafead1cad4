/* Calls ENTRY in QEMU under a fast SysTick, whose handler logs every register of what it
 * interrupts. ticking.py loads a job into RAM, and gets it back in a file, with the log after it.
 */
#include "board.h"

#include <stddef.h>

#define SYST_CSR MASKC_REGISTER(0xE000E010U)
#define SYST_RVR MASKC_REGISTER(0xE000E014U)
#define JOB ((struct job *)0x21100000U)
#define STACK_TOP ((void (*)(void))0x21100000U)

enum { TICKS_FROM_THE_CORE = 7, MOST_ARGUMENTS = 8 };
enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_EXIT = 0x18, WRITE_BINARY = 5, APPLICATION_EXIT = 0x20026 };
enum { THREAD, CRITICAL_SECTION, UNPRIVILEGED, SUPERVISOR_CALL };

struct job {
  uint32_t caller, period, seed, fail_after;
  int32_t status;
  uint32_t primask;
  uint32_t *log;
  void *arguments[MOST_ARGUMENTS];
};

int ENTRY(void *, void *, void *, void *, void *, void *, void *, void *);
void reset(void);

__attribute__((used)) static uint32_t *volatile cursor;

/* Logs r4 to r11, and then the frame: r0 to r3, r12, lr, pc and xPSR. */
__attribute__((naked)) static void tick(void) {
  __asm__ volatile("ldr r0, =cursor\n\t"
                   "ldr r1, [r0]\n\t"
                   "stm r1!, {r4-r11}\n\t"
                   "mov r2, sp\n\t"
                   "push {r4-r11}\n\t"
                   "ldm r2, {r4-r11}\n\t"
                   "stm r1!, {r4-r11}\n\t"
                   "pop {r4-r11}\n\t"
                   "str r1, [r0]\n\t"
                   "bx lr\n\t"
                   ".ltorg");
}

static int host(int operation, uintptr_t argument) {
  register int r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

static void call(void) {
  void **a = JOB->arguments;
  JOB->status = ENTRY(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
  __asm__ volatile("mrs %0, primask" : "=r"(JOB->primask));
}

static void finish(void) {
  SYST_CSR = 0;
  static const char name[] = "result";
  uintptr_t open[] = {(uintptr_t)name, WRITE_BINARY, sizeof name - 1};
  uintptr_t write[] = {host(SYS_OPEN, (uintptr_t)open), (uintptr_t)JOB,
                       (uintptr_t)cursor - (uintptr_t)JOB};
  host(SYS_WRITE, (uintptr_t)write);
  host(SYS_EXIT, APPLICATION_EXIT);
}

static void supervisor(void) {
  if (JOB->caller == SUPERVISOR_CALL)
    call();
  finish();
}

static void fault(void) { host(SYS_EXIT, 0); }

/* So that the seed is in no register afterwards. */
__attribute__((noinline, zero_call_used_regs("all-gpr"))) static void seed(void) {
  maskc_select_masks(&(struct maskc_masks){MASKC_MASKS_RANDOM, JOB->seed, JOB->fail_after});
}

void reset(void) {
  seed();
  cursor = JOB->log;
  if (JOB->caller == CRITICAL_SECTION)
    __asm__ volatile("cpsid i" ::: "memory");
  SYST_RVR = JOB->period;
  SYST_CSR = TICKS_FROM_THE_CORE;
  if (JOB->caller >= UNPRIVILEGED)
    __asm__ volatile("msr control, %0\n\tisb" : : "r"(1) : "memory");
  if (JOB->caller != SUPERVISOR_CALL)
    call();
  if (JOB->caller >= UNPRIVILEGED)
    __asm__ volatile("svc 0" ::: "memory");
  finish();
}

__attribute__((section(".vectors"), used)) static void (*const vectors[16])(void) = {
    STACK_TOP, reset, fault, fault, [11] = supervisor, [15] = tick};
