// RUN: maskc-opt %s --pass-pipeline='builtin.module(m4.func(m4-schedule))' | FileCheck %s

!r = !m4.reg

// CHECK-LABEL: m4.func @address_is_computed_early
// CHECK:      %[[NEXT:.+]] = m4.add
// CHECK-NEXT: %[[NOT:.+]] = m4.mvn
// CHECK-NEXT: m4.str %[[NOT]], [%[[NEXT]]]
m4.func @address_is_computed_early {
^entry(%p: !r, %x: !r):
  %not = m4.mvn %x : (!r) -> !r
  %next = m4.add %p, %x : (!r, !r) -> !r
  m4.str %not, [%next] : (!r, !r) -> ()
  m4.return
}
