// Each function is allocated by hand and read back as assembly, where r7 and [sp, #0] hold zero.
// RUN: maskc-opt %s --m4-clear=model=%models/m4.toml --m4-lay-out-frame \
// RUN:   | maskc-opt --pass-pipeline='builtin.module(m4.func(m4-flatten), m4-print)' -o /dev/null | %code | FileCheck %s

!r0 = !m4.reg<r0>
!r1 = !m4.reg<r1>
!r2 = !m4.reg<r2>
!r3 = !m4.reg<r3>
!r4 = !m4.reg<r4>
!slot = !m4.slot<spill 1>

// CHECK-LABEL: public_code_needs_no_clear:
// CHECK-NOT: @ clear
// CHECK:     bx lr
m4.func @public_code_needs_no_clear spare {
^entry(%p: !r0):
  %x = m4.ldr public [%p] : (!r0) -> !r1
  %y = m4.mul %x, %x : (!r1, !r1) -> !r1
  m4.str %y, [%p] : (!r1, !r0) -> ()
  m4.return
}

// CHECK-LABEL: one_domain_needs_no_clear:
// CHECK:      ldr.w r1, [r0, #0]
// CHECK-NEXT: ldr.w r2, [r0, #4]
// CHECK-NEXT: eor.w r1, r2, r1, lsl #1
// CHECK-NEXT: mul r2, r1, r2
// CHECK-NEXT: ldr.w r1, [r0, #8]
m4.func @one_domain_needs_no_clear spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] {m4.domain = 0} : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] {m4.domain = 0} : (!r0) -> !r2
  %u = m4.eor %y, %x lsl 1 {m4.domain = 0} : (!r2, !r1) -> !r1
  %v = m4.mul %u, %y {m4.domain = 0} : (!r1, !r2) -> !r2
  %z = m4.ldr secret [%p + 8] {m4.domain = 0} : (!r0) -> !r1
  m4.return
}

// CHECK-LABEL: function_of_one_value_needs_no_clear:
// CHECK:      ldr.w r1, [r0, #0]
// CHECK-NEXT: lsr.w r2, r1, #4
// CHECK-NEXT: eor.w r1, r1, r2
m4.func @function_of_one_value_needs_no_clear spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %high = m4.mov %x lsr 4 : (!r1) -> !r2
  %folded = m4.eor %x, %high : (!r1, !r2) -> !r1
  m4.return
}

// CHECK-LABEL: register:
// CHECK:      ldr.w r2, [r0, #4]
// CHECK-NEXT: mov.w r1, #0 @ clear
// CHECK-NEXT: mov.w r1, r2
// CHECK-NEXT: add.w r1, r0, #1
m4.func @register spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %copy = m4.mov %y : (!r2) -> !r1
  %public = m4.add %p, imm 1 : (!r0) -> !r1
  m4.return
}

// A load may send the old value of its register to a latch, even if it loads a public word.
// CHECK-LABEL: register_of_a_load:
// CHECK:      ldr.w r1, [r0, #0]
// CHECK-NEXT: mov.w r1, #0 @ clear
// CHECK-NEXT: ldr.w r1, [r0, #4]
m4.func @register_of_a_load spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %public = m4.ldr public [%p + 4] : (!r0) -> !r1
  m4.return
}

// An immediate leaves latch B alone, but two public registers clear both latches.
// CHECK-LABEL: operand_latches:
// CHECK:      eor.w r1, r0, r1
// CHECK-NEXT: add.w r3, r0, #1
// CHECK-NEXT: and.w {{r[0-9]+}}, r7, r7{{.*}} @ clear
// CHECK-NEXT: eor.w r2, r0, r2
// CHECK-NEXT: add.w r3, r0, r0
// CHECK-NEXT: eor.w r1, r1, #1
// CHECK-NEXT: and.w {{r[0-9]+}}, r7, r7{{.*}} @ clear
// CHECK-NEXT: eor.w r2, r2, #1
m4.func @operand_latches spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %x1 = m4.eor %p, %x : (!r0, !r1) -> !r1
  %a = m4.add %p, imm 1 : (!r0) -> !r3
  %y1 = m4.eor %p, %y : (!r0, !r2) -> !r2
  %b = m4.add %p, %p : (!r0, !r0) -> !r3
  %x2 = m4.eor %x1, imm 1 : (!r1) -> !r1
  %y2 = m4.eor %y1, imm 1 : (!r2) -> !r2
  m4.return
}

// CHECK-LABEL: move_does_not_reach_latch_a:
// CHECK:      eor.w r1, r1, #1
// CHECK-NEXT: mov.w r3, r0
// CHECK-NEXT: and.w {{r[0-9]+}}, r7, r7{{.*}} @ clear
// CHECK-NEXT: eor.w r2, r2, #1
m4.func @move_does_not_reach_latch_a spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %x1 = m4.eor %x, imm 1 : (!r1) -> !r1
  %public = m4.mov %p : (!r0) -> !r3
  %y1 = m4.eor %y, imm 1 : (!r2) -> !r2
  m4.return
}

// CHECK-LABEL: shifter:
// CHECK:      lsl.w r1, r1, #3
// CHECK-NEXT: add.w r3, r0, r0
// CHECK-NEXT: eor.w r2, r2, #1
// CHECK-NEXT: and.w {{r[0-9]+}}, r7, r7, lsl #1 @ clear
// CHECK-NEXT: lsl.w r2, r2, #3
m4.func @shifter spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %x1 = m4.mov %x lsl 3 : (!r1) -> !r1
  %public = m4.add %p, %p : (!r0, !r0) -> !r3
  %y1 = m4.eor %y, imm 1 : (!r2) -> !r2
  %y2 = m4.mov %y1 lsl 3 : (!r2) -> !r2
  m4.return
}

// CHECK-LABEL: multiplier:
// CHECK:      mul r1, r1, r0
// CHECK-NEXT: add.w r3, r0, r0
// CHECK-NEXT: mla r7, r7, r7, r7 @ clear
// CHECK-NEXT: mul r2, r2, r0
m4.func @multiplier spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %x1 = m4.mul %x, %p : (!r1, !r0) -> !r1
  %public = m4.add %p, %p : (!r0, !r0) -> !r3
  %y1 = m4.mul %y, %p : (!r2, !r0) -> !r2
  m4.return
}

// CHECK-LABEL: load_latch:
// CHECK:      ldr.w r1, [r0, #0]
// CHECK-NEXT: add.w r3, r0, r0
// CHECK-NEXT: str.w r3, [r0, #12]
// CHECK-NEXT: ldr.w r7, [sp, #0] @ clear
// CHECK-NEXT: ldr.w r2, [r0, #4]
// CHECK-NEXT: ldr.w r3, [r0, #12]
// CHECK-NEXT: ldr.w r4, [r0, #8]
m4.func @load_latch spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] {m4.domain = 0} : (!r0) -> !r1
  %public = m4.add %p, %p : (!r0, !r0) -> !r3
  m4.str %public, [%p + 12] : (!r3, !r0) -> ()
  %y = m4.ldr secret [%p + 4] {m4.domain = 1} : (!r0) -> !r2
  %again = m4.ldr public [%p + 12] : (!r0) -> !r3
  %z = m4.ldr secret [%p + 8] {m4.domain = 2} : (!r0) -> !r4
  m4.return
}

// The store of zero clears the store latch and the bus too, unless it is narrow: then the rest of
// its word goes along.
// CHECK-LABEL: memory_word:
// CHECK:      ldr.w r2, [r0, #4]
// CHECK-NEXT: ldr.w r7, [sp, #0] @ clear
// CHECK-NEXT: strh.w r7, [r0, #8] @ clear
// CHECK-NEXT: strh.w r1, [r0, #8]
// CHECK-NEXT: str.w r7, [r0, r3, lsl #2] @ clear
// CHECK-NEXT: str.w r2, [r0, r3, lsl #2]
// CHECK-NEXT: str.w r3, [r0, #8]
m4.func @memory_word spare {
^entry(%p: !r0, %i: !r3):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  m4.strh %x, [%p + 8] : (!r1, !r0) -> ()
  m4.str %y, [%p, %i lsl 2] : (!r2, !r0, !r3) -> ()
  m4.str %i, [%p + 8] : (!r3, !r0) -> ()
  m4.return
}

// CHECK-LABEL: spill_slot:
// CHECK:      ldr.w r2, [r0, #4]
// CHECK-NEXT: str.w r7, [sp, #[[#SLOT:]]] @ clear
// CHECK-NEXT: str.w r1, [sp, #[[#SLOT]]]
// CHECK-NEXT: eor.w r1, r1, #1
// CHECK-NEXT: str.w r1, [sp, #[[#SLOT]]]
// CHECK-NEXT: str.w r7, [sp, #[[#SLOT]]] @ clear
// CHECK-NEXT: str.w r2, [sp, #[[#SLOT]]]
m4.func @spill_slot spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %first = m4.spill %x : (!r1) -> !slot
  %x1 = m4.eor %x, imm 1 : (!r1) -> !r1
  %related = m4.spill %x1 : (!r1) -> !slot
  %unrelated = m4.spill %y : (!r2) -> !slot
  m4.return
}

// Both slots hold public values, so only the latch calls for a clear.
// CHECK-LABEL: store_latch:
// CHECK:      str.w r1, [sp,
// CHECK-NEXT: ldr.w r3, [r0, #8]
// CHECK-NEXT: add.w r3, r0, r0
// CHECK-NEXT: str.w r7, [sp, #0] @ clear
// CHECK-NEXT: str.w r2, [sp,
m4.func @store_latch spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %one = m4.spill %p : (!r0) -> !slot
  %two = m4.spill %p : (!r0) -> !m4.slot<spill 2>
  %first = m4.spill %x : (!r1) -> !slot
  %public = m4.ldr public [%p + 8] : (!r0) -> !r3
  %sum = m4.add %p, %p : (!r0, !r0) -> !r3
  %second = m4.spill %y : (!r2) -> !m4.slot<spill 2>
  m4.return
}

// CHECK-LABEL: bus_joins_a_load_and_a_store:
// CHECK:      ldr.w r2, [r0, #4]
// CHECK-NEXT: {{ldr|str}}.w r7, [sp, #0] @ clear
// CHECK-NEXT: str.w r1, [sp,
m4.func @bus_joins_a_load_and_a_store spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %public = m4.spill %p : (!r0) -> !slot
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %saved = m4.spill %x : (!r1) -> !slot
  m4.return
}

// CHECK-LABEL: back_edge_to_a_new_domain:
// CHECK:      [[HEAD:.L.*]]:
// CHECK-DAG:  ldr.w r7, [sp, #0] @ clear
// CHECK-DAG:  mov.w r2, #0 @ clear
// CHECK:      ldr.w r2, [r0, r1]
// CHECK:      bne.w [[HEAD]]
m4.func @back_edge_to_a_new_domain spare {
^entry(%p: !r0, %n: !r1):
  %last = m4.loop (%n) domains [0] : (!r1) -> !r1 {
  ^body(%i: !r1):
    %x = m4.ldr secret [%p, %i] {m4.domain = 0} : (!r0, !r1) -> !r2
    %next, %flags = m4.subs %i, imm 4 : (!r1) -> (!r1, !m4.flags)
    m4.repeat ne %flags (%next : !r1)
  }
  m4.return
}

// CHECK-LABEL: back_edge_within_a_domain:
// CHECK:      [[HEAD:.L.*]]:
// CHECK-NEXT: ldr.w r2, [r0, r1]
// CHECK-NEXT: subs.w
// CHECK-NEXT: bne.w [[HEAD]]
// CHECK-NEXT: nop @ clear
m4.func @back_edge_within_a_domain spare {
^entry(%p: !r0, %n: !r1):
  %last = m4.loop (%n) : (!r1) -> !r1 {
  ^body(%i: !r1):
    %x = m4.ldr secret [%p, %i] {m4.domain = 0} : (!r0, !r1) -> !r2
    %next, %flags = m4.subs %i, imm 4 : (!r1) -> (!r1, !m4.flags)
    m4.repeat ne %flags (%next : !r1)
  }
  m4.return
}

// CHECK-LABEL: first_iteration_is_cleared_before_the_loop:
// CHECK:      ldr.w r2, [r0, #0]
// CHECK-NEXT: ldr.w {{r2|r7}}, [sp, #0] @ clear
// CHECK:      [[HEAD:.L.*loop.1]]:
// CHECK-NEXT: ldr.w r2, [r0, r1]
// CHECK-NEXT: subs.w
// CHECK-NEXT: bne.w [[HEAD]]
m4.func @first_iteration_is_cleared_before_the_loop spare {
^entry(%p: !r0, %n: !r1):
  %other = m4.ldr secret [%p] {m4.domain = 1} : (!r0) -> !r2
  %last = m4.loop (%n) : (!r1) -> !r1 {
  ^body(%i: !r1):
    %x = m4.ldr secret [%p, %i] {m4.domain = 0} : (!r0, !r1) -> !r2
    %next, %flags = m4.subs %i, imm 4 : (!r1) -> (!r1, !m4.flags)
    m4.repeat ne %flags (%next : !r1)
  }
  m4.return
}

// CHECK-LABEL: carried_value_belongs_to_the_previous_iteration:
// CHECK:      {{.L.*}}:
// CHECK:      ldr.w r3, [r0, #0]
// CHECK-NEXT: mov.w r2, #0 @ clear
// CHECK-NEXT: mov.w r2, r3
m4.func @carried_value_belongs_to_the_previous_iteration spare {
^entry(%p: !r0, %public: !r2):
  %last = m4.loop (%public) domains [0] : (!r2) -> !r2 {
  ^body(%old: !r2):
    %x = m4.ldr secret [%p] {m4.domain = 0} : (!r0) -> !r3
    %new = m4.mov %x : (!r3) -> !r2
    %flags = m4.cmp %p, %p : (!r0, !r0) -> !m4.flags
    m4.repeat ne %flags (%new : !r2)
  }
  m4.return
}

// CHECK-LABEL: branch_shadow_only_while_a_register_is_secret:
// CHECK:      bne.w
// CHECK-NEXT: ldr.w r1, [r0, #0]
// CHECK:      blo.w
// CHECK-NEXT: nop @ clear
// CHECK-NEXT: eor.w r1, r1, #1
m4.func @branch_shadow_only_while_a_register_is_secret spare {
^entry(%p: !r0):
  %outer = m4.cmp %p, imm 0 : (!r0) -> !m4.flags
  m4.if eq %outer {
    %x = m4.ldr secret [%p] : (!r0) -> !r1
    %inner = m4.cmp %p, imm 1 : (!r0) -> !m4.flags
    m4.if hs %inner {
      %y = m4.eor %x, imm 1 : (!r1) -> !r1
      m4.yield
    } else { m4.yield }
    m4.yield
  } else { m4.yield }
  m4.return
}

// CHECK-LABEL: either_side_may_have_run:
// CHECK:      ldr.w r2, [r0, #4]
// CHECK-NEXT: {{.L.*}}:
// CHECK-DAG:  ldr.w r7, [sp, #0] @ clear
// CHECK-DAG:  mov.w r1, #0 @ clear
// CHECK:      ldr.w r1, [r0, #8]
// CHECK-NEXT: ldr.w r2, [r0, #12]
m4.func @either_side_may_have_run spare {
^entry(%p: !r0):
  %flags = m4.cmp %p, imm 0 : (!r0) -> !m4.flags
  m4.if eq %flags {
    %x = m4.ldr secret [%p] {m4.domain = 0} : (!r0) -> !r1
    m4.yield
  } else {
    %y = m4.ldr secret [%p + 4] {m4.domain = 1} : (!r0) -> !r2
    m4.yield
  }
  %u = m4.ldr secret [%p + 8] {m4.domain = 1} : (!r0) -> !r1
  %v = m4.ldr secret [%p + 12] {m4.domain = 1} : (!r0) -> !r2
  m4.return
}

// CHECK-LABEL: read_on_one_side_joins_no_domain:
// CHECK:      ldr.w r1, [r0, #0]
// CHECK-NEXT: ldr.w r7, [sp, #0] @ clear
// CHECK-NEXT: ldr.w r2, [r0, #4]
m4.func @read_on_one_side_joins_no_domain spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %flags = m4.cmp %p, imm 0 : (!r0) -> !m4.flags
  m4.if eq %flags {
    %z = m4.eor %x, %y {m4.domain = 0} : (!r1, !r2) -> !r3
    m4.yield
  } else { m4.yield }
  m4.return
}

// CHECK-LABEL: certain_read_joins_the_domain:
// CHECK:      ldr.w r1, [r0, #0]
// CHECK-NEXT: ldr.w r2, [r0, #4]
// CHECK-NEXT: eor.w r1, r1, r2
m4.func @certain_read_joins_the_domain spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %z = m4.eor %x, %y {m4.domain = 0} : (!r1, !r2) -> !r1
  m4.return
}

// CHECK-LABEL: call_and_return:
// CHECK:      eor.w r4, r4, #1
// CHECK-DAG:  ldr.w {{r4|r7}}, [sp, #0] @ clear
// CHECK-DAG:  and.w {{r4|r7}}, r7, r7{{.*}} @ clear
// CHECK:      bl public_code_needs_no_clear
// CHECK-NEXT: ldr.w r1, [sp,
// CHECK-DAG:  ldr.w r7, [sp, #0] @ clear
// CHECK-DAG:  mov.w r1, #0 @ clear
// CHECK:      pop.w
m4.func @call_and_return spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r4
  %saved = m4.spill %x : (!r4) -> !slot
  %y = m4.eor %x, imm 1 : (!r4) -> !r4
  m4.call @public_code_needs_no_clear(%p) : (!r0) -> ()
  %again = m4.reload %saved : (!slot) -> !r1
  m4.return
}

// CHECK-LABEL: foreign_code_may_leave_a_mask_anywhere:
// CHECK:     bl maskc_rng_fill
// CHECK-DAG: {{ldr.w r[0-9]+}}, [sp, #0] @ clear
// CHECK-DAG: str.w r7, [sp, #0] @ clear
// CHECK-DAG: mla r7, r7, r7, r7 @ clear
// CHECK-DAG: {{and.w r[0-9]+, r7, r7, lsl #1}} @ clear
// CHECK-DAG: r3, {{.*}} @ clear
// CHECK-DAG: r12, {{.*}} @ clear
// CHECK:     pop.w
m4.func @foreign_code_may_leave_a_mask_anywhere spare {
  m4.call @maskc_rng_fill() : () -> ()
  m4.return
}

// CHECK-LABEL: caller_of_the_entry_may_too:
// CHECK-DAG: ldr.w r7, [sp, #0] @ clear
// CHECK-DAG: mov.w r1, #0 @ clear
// CHECK:     ldr.w r1, [r0, #0]
m4.func entry @caller_of_the_entry_may_too spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  m4.return
}

// CHECK-LABEL: a_declassified_value_leaves_the_dead_registers:
// CHECK:      str.w r3, [r4, #0]
// CHECK-NOT:  mov.w r4, #0
// CHECK-DAG:  mov.w r2, #0{{$}}
// CHECK-DAG:  mov.w r3, #0{{$}}
// CHECK-NOT:  mov.w r4, #0
// CHECK:      bl other
// CHECK:      str.w r4, [r4, #0]
m4.func @a_declassified_value_leaves_the_dead_registers spare {
^entry(%p: !r0):
  %kept = m4.mov %p : (!r0) -> !r4
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %plain = m4.reveal %x : (!r1) -> !r2
  %square = m4.mul %plain, %plain : (!r2, !r2) -> !r3
  m4.str %square, [%kept] : (!r3, !r4) -> ()
  m4.call @other() : () -> ()
  m4.str %kept, [%kept] : (!r4, !r4) -> ()
  m4.return
}
