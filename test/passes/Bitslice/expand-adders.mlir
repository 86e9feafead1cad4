// RUN: maskc-opt %s --mask-narrow-gates --mask-expand-adders | FileCheck %s

!b = !mask.bool<32, 3>

// CHECK-LABEL: func.func @one_gate_for_each_doubling
// CHECK-COUNT-5: mask.secand pini
// CHECK-NOT:      mask.secand
func.func @one_gate_for_each_doubling(%x: !b, %y: !b) -> !b {
  %z = mask.secadd %x, %y : !b
  return %z : !b
}

// CHECK-LABEL: func.func @a_gate_on_two_shares_is_cheaper_than_the_linear_work_that_saves_it
// CHECK-COUNT-6: mask.secand pini %{{.+}}, %{{.+}} among 5
// CHECK-NOT:     mask.secand
func.func @a_gate_on_two_shares_is_cheaper_than_the_linear_work_that_saves_it(%x: !b, %y: !b) -> !b {
  %z = mask.secadd subtracts %x, %y among 5 : !b
  return %z : !b
}

// CHECK-LABEL: func.func @a_comparison_needs_only_the_last_carry
// CHECK-COUNT-5: mask.secand pini
// CHECK-NOT:     mask.secand
func.func @a_comparison_needs_only_the_last_carry(%x: !mask.bool<30, 2>, %y: !mask.bool<30, 2>) -> !mask.bool<1, 2> {
  %z = mask.secless %x, %y : !mask.bool<30, 2> -> !mask.bool<1, 2>
  return %z : !mask.bool<1, 2>
}

// CHECK-LABEL: func.func @a_wide_sum_has_gates_of_one_word
// CHECK-COUNT-9: mask.secand pini {{.*}} : !mask.bool<32, 3>
// CHECK-NOT:     mask.secand
func.func @a_wide_sum_has_gates_of_one_word(%x: !mask.bool<40, 3>, %y: !mask.bool<40, 3>) -> !mask.bool<40, 3> {
  %z = mask.secadd %x, %y : !mask.bool<40, 3>
  return %z : !mask.bool<40, 3>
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
// CHECK-COUNT-7: mask.secand pini
// CHECK-NOT:      mask.sec
func.func @each_further_addend_takes_one_gate(%w: !b, %x: !b, %y: !b, %z: !b) -> !b {
  %left = mask.secadd %w, %x : !b
  %right = mask.secadd %y, %z : !b
  %all = mask.secadd %left, %right : !b
  return %all : !b
}

// CHECK-LABEL: func.func @a_sum_that_is_needed_whole_has_its_adder
// CHECK-COUNT-10: mask.secand pini
// CHECK-NOT:      mask.sec
func.func @a_sum_that_is_needed_whole_has_its_adder(%x: !b, %y: !b, %z: !b) -> (!b, !b) {
  %part = mask.secadd %x, %y : !b
  %all = mask.secadd %part, %z : !b
  return %part, %all : !b, !b
}
