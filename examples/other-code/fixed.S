@ masked_and.c, with its grouping kept, and with zeros between the shares.
        .syntax unified
        .thumb

@ Zeroes a register, the operand latches and the ALU's result.
        .macro clear register
        and.w   \register, r7, r7
        .endm

        .macro one_share offset
        ldr     r1, [r5, #\offset]      @ x[i]
        ldr     r2, [r6]                @ y[0]
        and.w   r3, r1, r2
        eor.w   r3, r3, r0
        clear   r2
        ldr     r7, [sp]                @ a zero on the bus
        ldr     r2, [r6, #4]            @ y[1]
        and.w   r2, r2, r1
        clear   r1
        eor.w   r3, r3, r2
        str     r3, [r4, #\offset]      @ z[i]
        clear   r2
        clear   r3
        str     r7, [sp]
        ldr     r7, [sp]
        .endm

        .global masked_and
        .type   masked_and, %function
masked_and:
        push    {r3-r7, lr}
        mov     r4, r0
        mov     r5, r1
        mov     r6, r2
        bl      random_word
        mov.w   r7, #0
        str     r7, [sp]
        one_share 0
        one_share 4
        clear   r0
        pop     {r3-r7, pc}
        .size   masked_and, . - masked_and
