// RUN: maskc-opt %s --pass-pipeline='builtin.module(m4.func(m4-allocate))' | FileCheck %s

!r = !m4.reg

// CHECK-LABEL: m4.func @loads_pair_within_a_domain
// CHECK:      m4.ldr secret [%arg0]
// CHECK-NEXT: m4.ldr secret [%arg0 + 4]
// CHECK-NEXT: m4.mvn
// CHECK-NEXT: m4.ldr secret [%arg0 + 8]
m4.func @loads_pair_within_a_domain {
^entry(%p: !r):
  %x = m4.ldr secret [%p] {m4.domain = 0} : (!r) -> !r
  %not = m4.mvn %x {m4.domain = 0} : (!r) -> !r
  %y = m4.ldr secret [%p + 4] {m4.domain = 0} : (!r) -> !r
  %z = m4.ldr secret [%p + 8] {m4.domain = 1} : (!r) -> !r
  m4.return
}

// CHECK-LABEL: m4.func @load_passes_neither_a_store_nor_its_address
// CHECK:      m4.ldr public [%arg0]
// CHECK-NEXT: m4.str
// CHECK-NEXT: m4.ldr public [%arg0 + 4]
// CHECK-NEXT: %[[NEXT:.+]] = m4.add
// CHECK-NEXT: m4.ldr public [%[[NEXT]]]
m4.func @load_passes_neither_a_store_nor_its_address {
^entry(%p: !r):
  %x = m4.ldr public [%p] : (!r) -> !r
  m4.str %x, [%p + 4] : (!r, !r) -> ()
  %y = m4.ldr public [%p + 4] : (!r) -> !r
  %next = m4.add %p, imm 8 : (!r) -> !r
  %z = m4.ldr public [%next] : (!r) -> !r
  m4.return
}

// CHECK-LABEL: m4.func @load_passes_stores_to_other_places
// CHECK:      m4.ldr public [%arg0]
// CHECK-NEXT: m4.ldr public [%arg0 + 4]
// CHECK-NEXT: m4.strh
// CHECK-NEXT: m4.str
// CHECK-NEXT: m4.strb
// CHECK-NEXT: m4.ldr public [%arg0 + 8]
m4.func @load_passes_stores_to_other_places {
^entry(%p: !r, %q: !r):
  %x = m4.ldr public [%p] {array = 1 : i32} : (!r) -> !r
  m4.strh %x, [%p + 2] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %x, [%q + 4] {array = 2 : i32} : (!r, !r) -> ()
  %y = m4.ldr public [%p + 4] {array = 1 : i32} : (!r) -> !r
  m4.strb %y, [%p + 11] {array = 1 : i32} : (!r, !r) -> ()
  %z = m4.ldr public [%p + 8] {array = 1 : i32} : (!r) -> !r
  m4.str %z, [%q] {array = 2 : i32} : (!r, !r) -> ()
  m4.return
}
