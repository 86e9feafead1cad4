// RUN: maskc-opt %s --m4-clear=model=%models/m4.toml --m4-lay-out-frame \
// RUN:   | maskc-opt --pass-pipeline='builtin.module(m4.func(m4-flatten), m4-print)' -o /dev/null | FileCheck %s

!r0 = !m4.reg<r0>
!r1 = !m4.reg<r1>
!r2 = !m4.reg<r2>

// The entry may overwrite %old, but the load sends %old and the index to one latch.
// CHECK-LABEL: old_value_and_index_are_separated:
// CHECK:      ldr.w r1, [r0, #0]
// CHECK:      {{(mov|and).w}} r1, {{.*}} @ clear
// CHECK:      ldr.w r1, [r0, r2, lsl #2]
m4.func @old_value_and_index_are_separated spare {
^entry(%p: !r0):
  %old = m4.ldr secret [%p] {m4.domain = 0} : (!r0) -> !r1
  %i = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %entry = m4.ldr secret [%p, %i lsl 2] : (!r0, !r2) -> !r1
  %y = m4.mvn %entry {m4.domain = 0} : (!r1) -> !r1
  m4.return
}
