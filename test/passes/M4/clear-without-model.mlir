// RUN: maskc-opt %s --m4-clear | FileCheck %s

!r0 = !m4.reg<r0>
!r1 = !m4.reg<r1>
!r2 = !m4.reg<r2>
!r4 = !m4.reg<r4>

// CHECK-LABEL: m4.func entry @only_leftover_shares_are_zeroed
// CHECK-NEXT: ^bb0
// CHECK-NEXT: m4.ldr
// CHECK-NEXT: m4.ldr
// CHECK-NEXT: m4.str
// CHECK-NEXT: m4.constant 0 : !m4.reg<r1>
// CHECK-NEXT: m4.call
// CHECK-NEXT: m4.ldr
// CHECK-NEXT: m4.ldr
// CHECK-NEXT: m4.constant 0 : !m4.reg<r2>
// CHECK-NEXT: m4.return
m4.func entry @only_leftover_shares_are_zeroed {
^entry(%p: !r4):
  %x = m4.ldr secret [%p] {m4.domain = 0} : (!r4) -> !r1
  %y = m4.ldr secret [%p + 4] {m4.domain = 1} : (!r4) -> !r1
  m4.str %y, [%p] : (!r1, !r4) -> ()
  m4.call @maskc_rng_fill() : () -> ()
  %z = m4.ldr secret [%p] : (!r4) -> !r2
  %public = m4.ldr public [%p + 8] : (!r4) -> !r0
  m4.return
}
