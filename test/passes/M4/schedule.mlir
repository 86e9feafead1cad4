// RUN: maskc-opt %s --pass-pipeline='builtin.module(m4.func(m4-allocate{harden}), m4-schedule{model=%models/m4.toml})' \
// RUN:   | FileCheck %s
// RUN: maskc-opt %s --pass-pipeline='builtin.module(m4.func(m4-allocate), m4-schedule)' | FileCheck %s --check-prefix=PLAIN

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

// CHECK-LABEL: m4.func @each_share_is_done_in_one_go
// CHECK:         m4.ldr secret {{.*}}m4.share = [[FIRST:.]]
// CHECK-NEXT:    m4.ldr secret {{.*}}m4.share = [[FIRST]]
// CHECK:         m4.ldr secret {{.*}}m4.share = [[SECOND:.]]
// CHECK-NEXT:    m4.ldr secret {{.*}}m4.share = [[SECOND]]
m4.func @each_share_is_done_in_one_go {
^entry(%p: !r):
  %x0 = m4.ldr secret [%p] {m4.domain = 0, m4.share = 0} : (!r) -> !r
  %x1 = m4.ldr secret [%p + 8] {m4.domain = 1, m4.share = 1} : (!r) -> !r
  %y0 = m4.ldr secret [%p + 4] {m4.domain = 2, m4.share = 0} : (!r) -> !r
  %y1 = m4.ldr secret [%p + 12] {m4.domain = 3, m4.share = 1} : (!r) -> !r
  %z0 = m4.eor %x0, %y0 {m4.domain = 4, m4.share = 0} : (!r, !r) -> !r
  %z1 = m4.eor %x1, %y1 {m4.domain = 5, m4.share = 1} : (!r, !r) -> !r
  m4.return
}

// PLAIN-LABEL: m4.func @load_passes_no_store_to_its_word
// PLAIN:      m4.ldr public [%arg0]
// PLAIN:      m4.strb
// PLAIN:      m4.ldrb public [%arg0 + 4]
m4.func @load_passes_no_store_to_its_word {
^entry(%p: !r):
  %x = m4.ldr public [%p] : (!r) -> !r
  %not = m4.mvn %x : (!r) -> !r
  m4.strb %not, [%p + 7] : (!r, !r) -> ()
  %y = m4.ldrb public [%p + 4] : (!r) -> !r
  m4.str %y, [%p] : (!r, !r) -> ()
  m4.str %not, [%p + 8] : (!r, !r) -> ()
  m4.return
}

// PLAIN-LABEL: m4.func @load_passes_stores_to_other_places
// PLAIN:      m4.ldr public
// PLAIN-NEXT: m4.ldr public
m4.func @load_passes_stores_to_other_places {
^entry(%p: !r, %q: !r):
  %x = m4.ldr public [%p] {array = 1 : i32} : (!r) -> !r
  %not = m4.mvn %x : (!r) -> !r
  m4.str %not, [%p + 8] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %not, [%q + 4] {array = 2 : i32} : (!r, !r) -> ()
  %y = m4.ldr public [%p + 4] {array = 1 : i32} : (!r) -> !r
  %z = m4.eor %y, %not : (!r, !r) -> !r
  m4.str %z, [%q] {array = 2 : i32} : (!r, !r) -> ()
  m4.return
}

// CHECK-LABEL: m4.func @a_share_is_loaded_inside_a_leaf_that_composes
// CHECK:      m4.ldr secret
// CHECK-NOT:  {{m4.(mvn|eor)}}
// CHECK:      m4.ldr secret
// CHECK:      m4.hint end
// CHECK:      m4.eor
m4.func @a_share_is_loaded_inside_a_leaf_that_composes {
^entry(%p: !r):
  %x = m4.ldr secret [%p] {m4.domain = 0, m4.share = 0} : (!r) -> !r
  m4.hint begin number 4 builtin {m4.composes}
  %z = m4.mvn %x {m4.domain = 1, m4.anchor = 0, m4.output = 0} : (!r) -> !r
  m4.hint output(%z : !r)
  m4.hint end
  %y = m4.ldr secret [%p + 4] {m4.domain = 2, m4.share = 0} : (!r) -> !r
  %w = m4.eor %y, %z {m4.domain = 2, m4.share = 0} : (!r, !r) -> !r
  m4.return
}

// CHECK-LABEL: m4.func @nothing_crosses_the_border_of_another_leaf
// CHECK:      m4.ldr secret [%arg0]
// CHECK-NEXT: m4.hint begin
// CHECK:      m4.hint end
// CHECK-NEXT: m4.ldr secret [%arg0 + 4]
m4.func @nothing_crosses_the_border_of_another_leaf {
^entry(%p: !r):
  %x = m4.ldr secret [%p] {m4.domain = 0, m4.share = 0} : (!r) -> !r
  m4.hint begin number 2
  %z = m4.mvn %x {m4.domain = 1} : (!r) -> !r
  m4.hint output(%z : !r)
  m4.hint end
  %y = m4.ldr secret [%p + 4] {m4.domain = 2, m4.share = 0} : (!r) -> !r
  %w = m4.eor %y, %z {m4.domain = 2, m4.share = 0} : (!r, !r) -> !r
  m4.return
}
