/* What the start-up code and the application expect of each other. */
#ifndef MASKC_STARTUP_H
#define MASKC_STARTUP_H

#include <stdint.h>

/* The RAM between .bss and the stack's reservation. Both ends are word-aligned. */
extern uint8_t maskc_free_start[], maskc_free_end[];

/* The core is reset when either returns. `causes` is the CFSR; `pc` is 0 if it was lost. */
int main(void);
void maskc_report_fault(uint32_t pc, uint32_t causes);

#endif
