// RUN: maskc-opt %s --pass-pipeline='builtin.module(m4.func(m4-schedule-reads))' | FileCheck %s

!r = !m4.reg

// CHECK-LABEL: m4.func @reads_move_apart
// CHECK:      m4.mvn
// CHECK-NEXT: %[[R:.+]] = m4.read
// CHECK-NEXT: m4.mvn
// CHECK-NEXT: m4.eor %{{.+}}, %[[R]]
// CHECK-NEXT: %[[S:.+]] = m4.read
// CHECK-NEXT: m4.eor %{{.+}}, %[[S]]
m4.func @reads_move_apart {
^entry(%x: !r):
  %r = m4.read {status = 4100 : i32, data = 4104 : i32, ready = 1 : i32, period = 8 : i32} : () -> !r
  %s = m4.read {status = 4100 : i32, data = 4104 : i32, ready = 1 : i32, period = 8 : i32} : () -> !r
  %a = m4.mvn %x : (!r) -> !r
  %b = m4.mvn %a : (!r) -> !r
  %c = m4.eor %b, %r : (!r, !r) -> !r
  %d = m4.eor %c, %s : (!r, !r) -> !r
  m4.return %d : !r
}

// CHECK-LABEL: m4.func @word_waits_on_the_stack_for_its_leaf locals 4
// CHECK:      %[[R:.+]] = m4.read
// CHECK:      m4.str %[[R]], [%{{.+}}]
// CHECK:      m4.hint begin
// CHECK:      %[[LOADED:.+]] = m4.ldr secret
// CHECK:      m4.eor %{{.+}}, %[[LOADED]]
m4.func @word_waits_on_the_stack_for_its_leaf {
^entry(%x: !r):
  %a = m4.mvn %x : (!r) -> !r
  %b = m4.mvn %a : (!r) -> !r
  m4.hint begin
  %r = m4.read {status = 4100 : i32, data = 4104 : i32, ready = 1 : i32, period = 14 : i32} : () -> !r
  %s = m4.read {status = 4100 : i32, data = 4104 : i32, ready = 1 : i32, period = 14 : i32} : () -> !r
  %c = m4.eor %b, %r : (!r, !r) -> !r
  %d = m4.eor %c, %s : (!r, !r) -> !r
  m4.hint end
  m4.return %d : !r
}
