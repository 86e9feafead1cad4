// RUN: maskc-opt %s --m4-clear=model=%models/m4.toml --m4-lay-out-frame \
// RUN:   | maskc-opt --pass-pipeline='builtin.module(m4.func(m4-flatten), m4-print)' -o /dev/null | %code | FileCheck %s

!r0 = !m4.reg<r0>
!r1 = !m4.reg<r1>
!r2 = !m4.reg<r2>
!r3 = !m4.reg<r3>
!r4 = !m4.reg<r4>

// The `and` reads y in r2, and the last `eor` reads x in r1, both through port B.
// CHECK-LABEL: two_stale_values_on_one_port:
// CHECK:      eor.w r2, r3, r2
// CHECK-NEXT: and.w r1, r1, r2
// CHECK-NEXT: and.w {{.*}} @ clear
// CHECK-NEXT: rsb.w r1, r1, r1
m4.func @two_stale_values_on_one_port spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %r = m4.ldr secret [%p + 8] : (!r0) -> !r3
  %w = m4.bic %r, %x {m4.domain = 0} : (!r3, !r1) -> !r4
  m4.str %w, [%p] : (!r4, !r0) -> ()
  %u = m4.eor %r, %y {m4.domain = 1} : (!r3, !r2) -> !r2
  %v = m4.and %x, %u {m4.domain = 2} : (!r1, !r2) -> !r1
  %z = m4.rsb %v, %v {m4.domain = 2} : (!r1, !r1) -> !r1
  m4.return
}

// CHECK-LABEL: old_destinations:
// CHECK:      mvn.w r1, r1
// CHECK-NEXT: mov.w r3, #1
// CHECK-NEXT: and.w {{.*}} @ clear
// CHECK-NEXT: movw r2, #0x1001
// CHECK:      add.w r1, r1, #1
// CHECK-NEXT: and.w {{.*}} @ clear
// CHECK-NEXT: ubfx r4, r0, #0, #4
m4.func @old_destinations spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %z = m4.ldr secret [%p + 8] : (!r0) -> !r3
  %w = m4.ldr secret [%p + 12] : (!r0) -> !r4
  %u = m4.mvn %x : (!r1) -> !r1
  %a = m4.constant 1 : !r3
  %b = m4.constant 4097 : !r2
  %v = m4.add %u, imm 1 : (!r1) -> !r1
  %c = m4.ubfx %p, 0, 4 : (!r0) -> !r4
  m4.return
}

// The address is built in r1, so the load reads the old r1 through port A.
// CHECK-LABEL: a_far_load_reads_its_destination:
// CHECK:      ldr.w r1, [r1, #
// CHECK-NEXT: and.w {{.*}} @ clear
// CHECK-NEXT: add.w r2, r2, #1
m4.func @a_far_load_reads_its_destination locals 8192 spare {
^entry(%p: !r0):
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %x = m4.ldr secret [%p] {m4.domain = 0} : (!r0) -> !r1
  %sp = m4.name : !m4.reg<sp>
  %z = m4.ldr secret [%sp + 4092] {m4.domain = 0} : (!m4.reg<sp>) -> !r1
  %u = m4.add %y, imm 1 : (!r2) -> !r2
  m4.return
}
