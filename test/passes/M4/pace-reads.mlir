// RUN: maskc-opt %s --pass-pipeline='builtin.module(m4.func(m4-pace-reads))' | FileCheck %s --implicit-check-not=m4.nop

!r0 = !m4.reg<r0>

// CHECK-LABEL: m4.func @second_read_waits
// CHECK:         m4.read
// CHECK-NEXT:    m4.mvn
// CHECK-COUNT-2: m4.nop
// CHECK-NEXT:    m4.read
m4.func @second_read_waits {
  %r = m4.read {status = 4100 : i32, data = 4104 : i32, ready = 1 : i32, period = 8 : i32} : () -> !r0
  %a = m4.mvn %r : (!r0) -> !r0
  %s = m4.read {status = 4100 : i32, data = 4104 : i32, ready = 1 : i32, period = 8 : i32} : () -> !r0
  m4.return
}

// CHECK-LABEL: m4.func @read_waits_for_that_of_the_last_iteration
// CHECK:         m4.loop
// CHECK-COUNT-2: m4.nop
// CHECK-NEXT:    m4.read
m4.func @read_waits_for_that_of_the_last_iteration {
^entry(%n: !r0):
  %last = m4.loop (%n) : (!r0) -> !r0 {
  ^body(%i: !r0):
    %r = m4.read {status = 4100 : i32, data = 4104 : i32, ready = 1 : i32, period = 10 : i32} : () -> !m4.reg<r1>
    %less, %flags = m4.subs %i, imm 1 : (!r0) -> (!r0, !m4.flags)
    m4.repeat ne %flags (%less : !r0)
  }
  m4.return
}
