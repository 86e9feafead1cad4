// RUN: maskc-opt %s --m4-mask-interrupts=latency=100 | FileCheck %s --implicit-check-not=m4.cpsid --implicit-check-not=m4.msr
// RUN: maskc-opt %s --m4-mask-interrupts='latency=100 finish' | FileCheck %s --check-prefix=FINISHED
// RUN: not maskc-opt %s --m4-mask-interrupts='latency=3 finish' 2>&1 | FileCheck %s --check-prefix=REFUSED

// FINISHED: module attributes {m4.masked_cycles = {{[1-9][0-9]}} : i64
// REFUSED: error: this cannot be built with an interrupt latency of 3 cycles

!r = !m4.reg

// CHECK-LABEL: m4.func @masks_only_around_secrets
// CHECK:      %[[CALLERS:.+]] = m4.mrs primask
// CHECK-NEXT: m4.ldr public
// CHECK-NEXT: m4.cpsid
// CHECK-NEXT: m4.ldr secret
// CHECK-NEXT: m4.msr %[[CALLERS]]
// CHECK-NEXT: m4.call
// CHECK-NEXT: m4.cpsid
// CHECK-NEXT: m4.str
// CHECK-NEXT: m4.msr %[[CALLERS]]
// CHECK-NEXT: m4.return
m4.func @masks_only_around_secrets {
^entry(%p: !r):
  %q = m4.ldr public [%p] : (!r) -> !r
  %x = m4.ldr secret [%q] : (!r) -> !r
  m4.call @callee() : () -> ()
  m4.str %x, [%p] : (!r, !r) -> ()
  m4.return
}

// CHECK-LABEL: m4.func @narrow_store_may_move_secret_neighbours
// CHECK:      m4.strb {{.*}}public_word
// CHECK-NEXT: m4.cpsid
// CHECK-NEXT: m4.strb
// CHECK-NEXT: m4.msr
m4.func @narrow_store_may_move_secret_neighbours {
^entry(%p: !r, %q: !r):
  m4.strb %p, [%p] {public_word} : (!r, !r) -> ()
  m4.strb %p, [%q] : (!r, !r) -> ()
  m4.return
}

// CHECK-LABEL: m4.func @declassified_value_is_stored_first
// CHECK:      m4.cpsid
// CHECK:      m4.str
// CHECK-NEXT: m4.msr
m4.func @declassified_value_is_stored_first {
^entry(%p: !r):
  %x = m4.ldr secret [%p] : (!r) -> !r
  %key = m4.reveal %x : (!r) -> !r
  %byte = m4.mov %key lsr 24 : (!r) -> !r
  m4.str %byte, [%p] : (!r, !r) -> ()
  m4.return
}

// CHECK-LABEL: m4.func @only_a_long_loop_gets_a_window
// CHECK:      m4.cpsid
// CHECK-NEXT: m4.loop
// CHECK:      iterations = 4
// CHECK-NEXT: m4.msr
// CHECK-NEXT: m4.isb
// CHECK-NEXT: m4.loop
// CHECK-NEXT: ^bb0
// CHECK-NEXT:   m4.cpsid
// CHECK:        m4.msr
// CHECK-NEXT:   m4.isb
// CHECK-NEXT:   m4.repeat
m4.func @only_a_long_loop_gets_a_window {
^entry(%p: !r, %n: !r):
  %short = m4.loop (%n) : (!r) -> !r {
  ^body(%i: !r):
    %x = m4.ldr secret [%p, %i] : (!r, !r) -> !r
    %next, %flags = m4.subs %i, imm 1 : (!r) -> (!r, !m4.flags)
    m4.repeat ne %flags (%next : !r)
  } {iterations = 4 : i32}
  %long = m4.loop (%n) : (!r) -> !r {
  ^body(%i: !r):
    %x = m4.ldr secret [%p, %i] : (!r, !r) -> !r
    %next, %flags = m4.subs %i, imm 1 : (!r) -> (!r, !m4.flags)
    m4.repeat ne %flags (%next : !r)
  }
  m4.return
}

// CHECK-LABEL: m4.func @call_on_one_side_costs_the_other_nothing
// CHECK:      m4.cpsid
// CHECK:      m4.if
// CHECK-NEXT:   m4.msr
// CHECK-NEXT:   m4.call
// CHECK-NEXT:   m4.cpsid
// CHECK:      m4.str
// CHECK-NEXT: m4.msr
m4.func @call_on_one_side_costs_the_other_nothing {
^entry(%p: !r):
  %x = m4.ldr secret [%p] : (!r) -> !r
  %flags = m4.cmp %p, imm 0 : (!r) -> !m4.flags
  m4.if eq %flags {
    m4.call @callee() : () -> ()
    m4.yield
  } else {
    m4.yield
  }
  m4.str %x, [%p] : (!r, !r) -> ()
  m4.return
}

// CHECK-LABEL: m4.func @public_function_is_left_alone
// CHECK-NOT:  m4.mrs
m4.func @public_function_is_left_alone {
^entry(%p: !r):
  %q = m4.ldr public [%p] : (!r) -> !r
  m4.str %q, [%q] : (!r, !r) -> ()
  m4.return
}
