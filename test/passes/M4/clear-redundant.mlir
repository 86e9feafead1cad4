// RUN: maskc-opt %s --m4-clear=model=%models/m4.toml --m4-lay-out-frame \
// RUN:   | maskc-opt --pass-pipeline='builtin.module(m4.func(m4-flatten), m4-print)' -o /dev/null | %code | FileCheck %s

!r0 = !m4.reg<r0>
!r1 = !m4.reg<r1>
!r2 = !m4.reg<r2>
!r3 = !m4.reg<r3>

// The load may send the old r1 to a latch, which holds that word already.
// CHECK-LABEL: redundant_clear_is_removed:
// CHECK:      eor.w r2, r0, r1
// CHECK-NEXT: ldr.w r1, [r0, #4]
m4.func @redundant_clear_is_removed spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.eor %p, %x : (!r0, !r1) -> !r2
  %public = m4.ldr public [%p + 4] : (!r0) -> !r1
  m4.return
}

// CHECK-LABEL: clear_of_the_latches_zeroes_a_spent_register:
// CHECK:      eor.w r3, r1, #1
// CHECK-NEXT: and.w r1, r7, r7{{.*}} @ clear
// CHECK-NEXT: eor.w r2, r2, #1
// CHECK-NOT:  r1, #0 @ clear
// CHECK:      pop.w
m4.func @clear_of_the_latches_zeroes_a_spent_register spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %x1 = m4.eor %x, imm 1 : (!r1) -> !r3
  %y1 = m4.eor %y, imm 1 : (!r2) -> !r2
  m4.str %x1, [%p] : (!r3, !r0) -> ()
  m4.return
}

// CHECK-LABEL: only_a_failed_call_leaves_anything_behind:
// CHECK:      bl redundant_clear_is_removed
// CHECK-NEXT: cmp.w r0, #0
// CHECK-NEXT: beq.w [[DONE:.L.*]]
// CHECK-DAG:  mla r7, r7, r7, r7 @ clear
// CHECK-DAG:  r12, {{.*}} @ clear
// CHECK:      [[DONE]]:
// CHECK-NOT:  @ clear
m4.func @only_a_failed_call_leaves_anything_behind spare {
  %status = m4.call @redundant_clear_is_removed() : () -> !r0
  %flags = m4.cmp %status, imm 0 : (!r0) -> !m4.flags
  m4.if ne %flags { m4.yield } else { m4.yield }
  m4.return %status : !m4.reg<r0>
}
