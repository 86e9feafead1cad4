// RUN: maskc-opt %s --m4-check-privilege --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: m4.func entry @entry
// CHECK-NEXT: %[[MSP:.+]] = m4.mrs msp : !m4.reg<r12>
// CHECK-NEXT: m4.cmp %[[MSP]], imm 0
// CHECK-NEXT: m4.b if eq [[#REFUSE:]]
// CHECK:      m4.leave
// CHECK-NEXT: m4.label [[#REFUSE]]
// CHECK-NEXT: %[[STATUS:.+]] = m4.constant -6
// CHECK-NEXT: m4.return %[[STATUS]]
m4.func entry @entry {
  m4.call @masks() : () -> ()
  m4.label 0
  m4.return
}

m4.func @masks {
  m4.cpsid
  m4.return
}

// -----
// CHECK-LABEL: m4.func entry @never_masks
// CHECK-NEXT: m4.label 0
// CHECK-NEXT: m4.return
m4.func entry @never_masks {
  m4.label 0
  m4.return
}

// -----
// expected-error @+1 {{must be laid out and flattened before its caller is checked}}
m4.func entry @too_early {
  m4.cpsid
  m4.return
}
