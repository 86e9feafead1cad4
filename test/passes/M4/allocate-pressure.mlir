// Fourteen words and their pointer are live at once, which is one more than there are registers.
// RUN: maskc-opt %s --pass-pipeline='builtin.module(m4.func(m4-allocate))' \
// RUN:   | FileCheck %s --implicit-check-not=m4.spill --implicit-check-not=m4.reload

!r = !m4.reg

// CHECK-LABEL: m4.func @value_needed_last_is_spilled {
// CHECK: %[[FIRST:.+]] = m4.ldr public [%arg0]
// CHECK: %[[SLOT:.+]] = m4.spill %[[FIRST]] :
// CHECK: %[[AGAIN:.+]] = m4.reload %[[SLOT]] :
// CHECK: m4.str %[[AGAIN]], [%arg0]
m4.func @value_needed_last_is_spilled {
^entry(%p: !r):
  %0 = m4.ldr public [%p] : (!r) -> !r
  %1 = m4.ldr public [%p + 4] : (!r) -> !r
  %2 = m4.ldr public [%p + 8] : (!r) -> !r
  %3 = m4.ldr public [%p + 12] : (!r) -> !r
  %4 = m4.ldr public [%p + 16] : (!r) -> !r
  %5 = m4.ldr public [%p + 20] : (!r) -> !r
  %6 = m4.ldr public [%p + 24] : (!r) -> !r
  %7 = m4.ldr public [%p + 28] : (!r) -> !r
  %8 = m4.ldr public [%p + 32] : (!r) -> !r
  %9 = m4.ldr public [%p + 36] : (!r) -> !r
  %10 = m4.ldr public [%p + 40] : (!r) -> !r
  %11 = m4.ldr public [%p + 44] : (!r) -> !r
  %12 = m4.ldr public [%p + 48] : (!r) -> !r
  %13 = m4.ldr public [%p + 52] : (!r) -> !r
  m4.str %13, [%p + 52] : (!r, !r) -> ()
  m4.str %12, [%p + 48] : (!r, !r) -> ()
  m4.str %11, [%p + 44] : (!r, !r) -> ()
  m4.str %10, [%p + 40] : (!r, !r) -> ()
  m4.str %9, [%p + 36] : (!r, !r) -> ()
  m4.str %8, [%p + 32] : (!r, !r) -> ()
  m4.str %7, [%p + 28] : (!r, !r) -> ()
  m4.str %6, [%p + 24] : (!r, !r) -> ()
  m4.str %5, [%p + 20] : (!r, !r) -> ()
  m4.str %4, [%p + 16] : (!r, !r) -> ()
  m4.str %3, [%p + 12] : (!r, !r) -> ()
  m4.str %2, [%p + 8] : (!r, !r) -> ()
  m4.str %1, [%p + 4] : (!r, !r) -> ()
  m4.str %0, [%p] : (!r, !r) -> ()
  m4.return
}
