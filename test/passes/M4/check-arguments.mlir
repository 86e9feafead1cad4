// RUN: maskc-opt %s --m4-check-arguments --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: m4.func entry @two_inputs_may_overlap_if_one_is_public
// CHECK:      m4.tst %{{.+}}, imm 3
// CHECK-NEXT: m4.b if ne [[#REFUSE:]]
// CHECK:      m4.add %{{.+}}, imm 4
// CHECK:      m4.cmp %{{.+}}, imm 20
// CHECK-NEXT: m4.b if lo [[#REFUSE]]
// 1,036 is no immediate.
// CHECK:      m4.add %{{.+}}, imm 1020
// CHECK:      m4.subs %{{.+}}, imm 1032
// CHECK-NEXT: m4.b if lo [[#REFUSE]]
// CHECK-NEXT: m4.cmp %{{.+}}, imm 4
// CHECK-NEXT: m4.b if lo [[#REFUSE]]
// CHECK-NEXT: m4.label 0
// CHECK-NEXT: m4.leave
// CHECK-NEXT: m4.label [[#REFUSE]]
// CHECK-NEXT: %[[STATUS:.+]] = m4.constant -5
// CHECK-NEXT: m4.return %[[STATUS]]
module attributes {mask.interface = {arguments = [
    {direction = "out", encoding = "boolean", shares = 2, stride_bytes = 8, element_bytes = 1},
    {direction = "in", encoding = "boolean", shares = 2, stride_bytes = 4, element_bytes = 1},
    {direction = "in", encoding = "public", shares = 1, stride_bytes = 1024, element_bytes = 4}]}} {
  m4.func entry @two_inputs_may_overlap_if_one_is_public {
    m4.label 0
    m4.return
  }
}

// -----
module attributes {mask.interface = {arguments = [{}]}} {
  // expected-error @+1 {{must be laid out and flattened before its arguments are checked}}
  m4.func entry @too_early {
    m4.return
  }
}
