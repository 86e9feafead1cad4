// RUN: maskc-opt %s | maskc-opt | FileCheck %s
// RUN: maskc-opt %s --mlir-print-op-generic | maskc-opt | FileCheck %s

!r = !m4.reg

// CHECK: m4.table @table dense<[1, 2]> : tensor<2xi16>
m4.table @table dense<[1, 2]> : tensor<2xi16>

// CHECK-LABEL: m4.func entry @structured locals 16 spare {
// CHECK:      %[[LAST:.+]] = m4.loop(%arg0) domains [0, 1] : (!m4.reg) -> !m4.reg {
// CHECK-NEXT: ^bb0(%[[I:.+]]: !m4.reg):
// CHECK-NEXT:   %[[LESS:.+]], %[[FLAGS:.+]] = m4.subs %[[I]]
// CHECK-NEXT:   m4.repeat ne %[[FLAGS]](%[[LESS]] : !m4.reg)
// CHECK:      %[[STATUS:.+]] = m4.if hs %{{.+}} -> !m4.reg {
// CHECK-NEXT:   %[[CALLED:.+]] = m4.call @flat(%[[LAST]]) : (!m4.reg) -> !m4.reg
// CHECK-NEXT:   m4.yield %[[CALLED]] : !m4.reg
// CHECK-NEXT: } else {
// CHECK-NEXT:   m4.call checked @flat() : () -> ()
// CHECK:      m4.return %[[STATUS]] : !m4.reg
m4.func entry @structured locals 16 spare {
^entry(%n: !r):
  %last = m4.loop (%n) domains [0, 1] : (!r) -> !r {
  ^body(%i: !r):
    %less, %again = m4.subs %i, imm 1 : (!r) -> (!r, !m4.flags)
    m4.repeat ne %again (%less : !r)
  }
  %flags = m4.cmp %n, imm 4 : (!r) -> !m4.flags
  %status = m4.if hs %flags -> !r {
    %called = m4.call @flat(%last) : (!r) -> !r
    m4.yield %called : !r
  } else {
    m4.call checked @flat() : () -> ()
    m4.yield %n : !r
  }
  m4.return %status : !r
}

// CHECK-LABEL: m4.func @flat {
// CHECK-NEXT: m4.name : !m4.reg<sp>
// CHECK-NEXT: m4.name : !m4.slot<incoming 1>
// CHECK-NEXT: m4.push 16400
// CHECK-NEXT: m4.label 1
// CHECK-NEXT: m4.b if le 1 {m4.narrow}
// CHECK-NEXT: m4.b 1
// CHECK-NEXT: m4.nop
// CHECK-NEXT: m4.return pop 16400
m4.func @flat {
  %sp = m4.name : !m4.reg<sp>
  %slot = m4.name : !m4.slot<incoming 1>
  m4.push 0x4010
  m4.label 1
  m4.b if le 1 {m4.narrow}
  m4.b 1
  m4.nop
  m4.return pop 0x4010
}
