// RUN: maskc-opt %s --mask-narrow-gates --mask-expand-adders | FileCheck %s

!b = !mask.bool<32, 3>

// CHECK-LABEL: func.func @two_gates_for_each_doubling
// CHECK-COUNT-10: mask.secand pini
// CHECK-NOT:      mask.secand
func.func @two_gates_for_each_doubling(%x: !b, %y: !b) -> !b {
  %z = mask.secadd %x, %y : !b
  return %z : !b
}

// CHECK-LABEL: func.func @zero_shares_are_left_out
// CHECK:         scf.for
// CHECK-NEXT:      mask.secand pini %{{.+}}, %{{.+}} among 6
// CHECK:         mask.secand pini %{{[^ ]+}}, %{{[^ ]+}} : !mask.bool
func.func @zero_shares_are_left_out(%x: !b, %n: i32) -> !b {
  %c1 = arith.constant 1 : i32
  %first = mask.isolate %x share 1 : !b
  %second = mask.isolate %x share 2 : !b
  %last = scf.for %i = %c1 to %n step %c1 iter_args(%y = %first) -> !b : i32 {
    %next = mask.secand pini %y, %second : !b
    scf.yield %next : !b
  }
  %plus = mask.xor %last, %n : !b, i32
  %z = mask.secand pini %plus, %second : !b
  return %z : !b
}

// CHECK-LABEL: func.func @one_share_needs_no_gate
// CHECK-NOT:     mask.secand
// CHECK:         mask.add
func.func @one_share_needs_no_gate(%x: !b, %y: !b) -> !b {
  %lhs = mask.isolate %x share 1 : !b
  %rhs = mask.isolate %y share 1 : !b
  %z = mask.secadd %lhs, %rhs : !b
  return %z : !b
}

// CHECK-LABEL: func.func @each_further_addend_takes_one_gate
// CHECK-COUNT-12: mask.secand pini
// CHECK-NOT:      mask.sec
func.func @each_further_addend_takes_one_gate(%w: !b, %x: !b, %y: !b, %z: !b) -> !b {
  %left = mask.secadd %w, %x : !b
  %right = mask.secadd %y, %z : !b
  %all = mask.secadd %left, %right : !b
  return %all : !b
}

// CHECK-LABEL: func.func @a_sum_that_is_needed_whole_has_its_adder
// CHECK-COUNT-20: mask.secand pini
// CHECK-NOT:      mask.sec
func.func @a_sum_that_is_needed_whole_has_its_adder(%x: !b, %y: !b, %z: !b) -> (!b, !b) {
  %part = mask.secadd %x, %y : !b
  %all = mask.secadd %part, %z : !b
  return %part, %all : !b, !b
}
