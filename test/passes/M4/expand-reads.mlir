// RUN: maskc-opt %s --m4-expand-reads | FileCheck %s

// CHECK-LABEL: m4.func @one_read
// CHECK:      m4.subs %{{.+}}, imm 1
// CHECK-NEXT: m4.b if ne [[#LATE:]]
// CHECK-NEXT: m4.label [[#BACK:]]
// CHECK:      m4.ldr secret [%{{.+}} + 10]
// CHECK:      m4.ands
// CHECK-NEXT: m4.b if ne [[#FAILURE:]]
// CHECK:      m4.label [[#LATE]]
// CHECK-NEXT: m4.call @maskc_wait
// CHECK:      m4.b if ne [[#FAILURE]]
// CHECK-NEXT: m4.b [[#BACK]]
// CHECK:      m4.label [[#FAILURE]]
// CHECK:      m4.constant 1 : !m4.reg<r0>
// CHECK-NEXT: m4.label 0
m4.func @one_read {
  %base = m4.constant 4094 : !m4.reg<lr>
  %r = m4.read %base {status = 4100 : i32, data = 4104 : i32, ready = 1 : i32, period = 20 : i32}
      : (!m4.reg<lr>) -> !m4.reg<r1>
  m4.label 0
  m4.return
}
