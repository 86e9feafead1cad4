// RUN: maskc-opt %s --split-input-file --mask-wrap-entry --mask-explain --verify-diagnostics | FileCheck %s

!q = !mask.modq<7, 2>

// The second product has one operand from an SNI gadget, so that only the square needs a refresh.
// CHECK-LABEL: func.func @cube
// CHECK-COUNT-3: mask.leaf builtin sni
// CHECK-NOT:     mask.leaf
func.func @cube(%x: !q) -> !q attributes {mask.plain} {
  // expected-remark @+1 {{needs independent operands}}
  %square = mask.secmul %x, %x : !q
  %cube = mask.secmul %square, %x : !q
  return %cube : !q
}

// -----

!q = !mask.modq<7, 2>

// CHECK-LABEL: func.func @independent
// CHECK:         mask.leaf builtin sni
// CHECK-NOT:     mask.leaf
func.func @independent(%x: !q, %y: !q) -> !q attributes {mask.plain, mask.claim = "sni"} {
  %z = mask.secmul %x, %y : !q
  return %z : !q
}

// -----

!q = !mask.modq<7, 2>

// CHECK-LABEL: func.func @pini
// CHECK-COUNT-2: mask.leaf builtin sni
// CHECK-NOT:     mask.leaf
func.func @pini(%x: !q, %y: !q) -> !q attributes {mask.plain, mask.claim = "pini"} {
  // expected-remark @+1 {{PINI lets only one operand}}
  %z = mask.secmul %x, %y : !q
  return %z : !q
}

// -----

!u = !mask.uint<8, 2>

// CHECK-LABEL: func.func @sni
// CHECK:         mask.leaf builtin sni
func.func @sni(%x: !u, %y: !u) -> !u attributes {mask.plain, mask.claim = "sni"} {
  // expected-remark @+1 {{the gadget claims SNI}}
  %z = mask.xor %x, %y : !u
  return %z : !u
}

// -----

!q = !mask.modq<7, 2>

// What is not plain is compiled as it was written, and mask-check-separation refuses it.
// CHECK-LABEL: func.func @as_written
// CHECK:         mask.leaf builtin sni
// CHECK-NOT:     mask.leaf
func.func @as_written(%x: !q) -> !q {
  %square = mask.secmul %x, %x : !q
  return %square : !q
}
