// RUN: maskc-opt %s --mask-bitslice --split-input-file | FileCheck %s

!b = !mask.bool<16, 8>

// CHECK-LABEL: func.func @a_wide_gate_is_compiled_once
// CHECK-NOT:     mask.secand
// CHECK:         scf.for %{{.+}} to %c15
// CHECK:           mask.secand
// CHECK-NOT:     mask.secand
func.func @a_wide_gate_is_compiled_once(%z: memref<64x!b>, %x: memref<64x!b>, %y: memref<64x!b>) {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %end = arith.constant 64 : index
  scf.for %i = %first to %end step %step {
    %lhs = memref.load %x[%i] : memref<64x!b>
    %rhs = memref.load %y[%i] : memref<64x!b>
    %sum = mask.secadd %lhs, %rhs : !b
    memref.store %sum, %z[%i] : memref<64x!b>
  } {mask.sliced = true}
  return
}

// CHECK-LABEL: func.func @adders_that_feed_each_other_share_a_loop
// CHECK:         mask.secand
// CHECK-NOT:     scf.for
// CHECK:         mask.secand
// CHECK-NOT:     mask.secand
func.func @adders_that_feed_each_other_share_a_loop(%z: memref<64x!b>, %x: memref<64x!b>, %y: memref<64x!b>) {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %end = arith.constant 64 : index
  scf.for %i = %first to %end step %step {
    %lhs = memref.load %x[%i] : memref<64x!b>
    %rhs = memref.load %y[%i] : memref<64x!b>
    %sum = mask.secadd %lhs, %rhs : !b
    %all = mask.secadd %sum, %lhs : !b
    memref.store %all, %z[%i] : memref<64x!b>
  } {mask.sliced = true}
  return
}

// CHECK-LABEL: func.func @an_adder_that_needs_a_later_bit_waits_for_the_loop
// CHECK:         mask.secand
// CHECK:         scf.for
// CHECK:           mask.secand
func.func @an_adder_that_needs_a_later_bit_waits_for_the_loop(%z: memref<64x!b>, %x: memref<64x!b>, %y: memref<64x!b>) {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %end = arith.constant 64 : index
  %one = arith.constant 1 : i32
  scf.for %i = %first to %end step %step {
    %lhs = memref.load %x[%i] : memref<64x!b>
    %rhs = memref.load %y[%i] : memref<64x!b>
    %sum = mask.secadd %lhs, %rhs : !b
    %half = mask.shr %sum, %one : !b, i32
    %all = mask.secadd %sum, %half : !b
    memref.store %all, %z[%i] : memref<64x!b>
  } {mask.sliced = true}
  return
}

// The proofs would take the low bits of the sum to depend on %y, if they shared an array with the high ones.
// CHECK-LABEL: func.func @steps_with_other_sources_share_no_loop
// CHECK-COUNT-3: mask.secand
// CHECK:         scf.for
// CHECK:           mask.secand
func.func @steps_with_other_sources_share_no_loop(%z: memref<64x!b>, %w: memref<64x!b>, %x: memref<64x!b>, %y: memref<64x!b>) {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %end = arith.constant 64 : index
  %three = arith.constant 3 : i32
  scf.for %i = %first to %end step %step {
    %lhs = memref.load %w[%i] : memref<64x!b>
    %rhs = memref.load %x[%i] : memref<64x!b>
    %other = memref.load %y[%i] : memref<64x!b>
    %high = mask.shl %other, %three : !b, i32
    %mixed = mask.xor %rhs, %high : !b, !b
    %sum = mask.secadd %lhs, %mixed : !b
    memref.store %sum, %z[%i] : memref<64x!b>
  } {mask.sliced = true}
  return
}

// -----

!b = !mask.bool<64, 8>

// The second adder reads the first one's sum within the loop, so that operand cannot come from an array.
// CHECK-LABEL: func.func @a_sum_is_inverted_in_some_of_over_32_steps
// CHECK:         scf.for %{{.+}} to %c63
// CHECK:           mask.secand
// CHECK-NOT:       scf.for
// CHECK:           mask.secand
// CHECK-NOT:     mask.secand
func.func @a_sum_is_inverted_in_some_of_over_32_steps(%z: memref<64x!b>, %x: memref<64x!b>, %y: memref<64x!b>) {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %end = arith.constant 64 : index
  %some = arith.constant 0x12345678 : i32
  scf.for %i = %first to %end step %step {
    %lhs = memref.load %x[%i] : memref<64x!b>
    %rhs = memref.load %y[%i] : memref<64x!b>
    %sum = mask.secadd %lhs, %rhs : !b
    %flipped = mask.xor %sum, %some : !b, i32
    %all = mask.secadd %flipped, %lhs : !b
    memref.store %all, %z[%i] : memref<64x!b>
  } {mask.sliced = true}
  return
}

// -----

!b = !mask.bool<16, 2>

// CHECK-LABEL: func.func @two_shares_stay_straight
// CHECK-COUNT-15: mask.secand
func.func @two_shares_stay_straight(%z: memref<64x!b>, %x: memref<64x!b>, %y: memref<64x!b>) {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %end = arith.constant 64 : index
  scf.for %i = %first to %end step %step {
    %lhs = memref.load %x[%i] : memref<64x!b>
    %rhs = memref.load %y[%i] : memref<64x!b>
    %sum = mask.secadd %lhs, %rhs : !b
    memref.store %sum, %z[%i] : memref<64x!b>
  } {mask.sliced = true}
  return
}

// -----

!b = !mask.bool<5, 3>

// CHECK-LABEL: func.func @a_loop_over_the_budget_is_not_made
// CHECK-COUNT-4: mask.secand
func.func @a_loop_over_the_budget_is_not_made(%z: memref<64x!b>, %x: memref<64x!b>, %y: memref<64x!b>) {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %end = arith.constant 64 : index
  scf.for %i = %first to %end step %step {
    %lhs = memref.load %x[%i] : memref<64x!b>
    %rhs = memref.load %y[%i] : memref<64x!b>
    %sum = mask.secadd %lhs, %rhs : !b
    memref.store %sum, %z[%i] : memref<64x!b>
  } {mask.sliced = true}
  return
}
