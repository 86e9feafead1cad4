// RUN: maskc-opt %s --mask-bitslice=explain --verify-diagnostics | FileCheck %s

!b = !mask.bool<8, 2>
!row = memref<40x!b>

// CHECK-LABEL: func.func @an_adder_has_one_gate_for_each_carry
// CHECK-COUNT-2: mask.sharewise
// CHECK-COUNT-7: mask.secand pini {{.*}} !mask.bool<32, 2>
// CHECK-NOT:     mask.secand
// CHECK:         mask.store_word
func.func @an_adder_has_one_gate_for_each_carry(%z: !row, %x: !row, %y: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  // expected-remark @+1 {{with 3 transpositions}}
  scf.for %i = %c0 to %c32 step %c1 {
    %a = memref.load %x[%i] : !row
    %b = memref.load %y[%i] : !row
    %sum = mask.secadd %a, %b : !b
    memref.store %sum, %z[%i] : !row
  } {mask.sliced = true}
  return
}

// CHECK-LABEL: func.func @neighbours_share_their_planes
// CHECK-COUNT-3: {apart}
// CHECK-NOT:     {apart}
func.func @neighbours_share_their_planes(%z: !row, %x: !row, %y: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %t = memref.alloca() : !row
  // expected-remark @+2 {{joined the next loop}}
  // expected-remark @+1 {{with 3 transpositions}}
  scf.for %i = %c0 to %c32 step %c1 {
    %a = memref.load %x[%i] : !row
    %b = memref.load %y[%i] : !row
    %sum = mask.secadd %a, %b : !b
    memref.store %sum, %t[%i] : !row
  } {mask.sliced = true}
  scf.for %i = %c0 to %c32 step %c1 {
    %a = memref.load %t[%i] : !row
    %b = memref.load %y[%i] : !row
    %sum = mask.secadd %a, %b : !b
    memref.store %sum, %z[%i] : !row
  } {mask.sliced = true}
  return
}

// Adding 64 leaves the low six bits as they are, and its one carry is a bit of the operand.
// CHECK-LABEL: func.func @constant_planes_fold
// CHECK-NOT:     mask.secand
// CHECK:         return
func.func @constant_planes_fold(%z: !row, %x: !row, %y: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %k = mask.literal 64 : !b
  // expected-remark @+1 {{with 2 transpositions}}
  scf.for %i = %c0 to %c32 step %c1 {
    %a = memref.load %x[%i] : !row
    %sum = mask.secadd %a, %k : !b
    memref.store %sum, %z[%i] : !row
  } {mask.sliced = true}
  return
}

// CHECK-LABEL: func.func @dependent_iterations_stay
// CHECK:         mask.secadd
func.func @dependent_iterations_stay(%z: !row, %x: !row, %y: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  // expected-remark @+1 {{one iteration may touch an element that another writes}}
  scf.for %i = %c0 to %c32 step %c1 {
    %a = memref.load %z[%i] : !row
    %sum = mask.secadd %a, %a : !b
    %next = arith.addi %i, %c1 : index
    memref.store %sum, %z[%next] : !row
  } {mask.sliced = true}
  return
}

// CHECK-LABEL: func.func @code_that_is_not_plain_stays
// CHECK:         mask.secadd
func.func @code_that_is_not_plain_stays(%z: !row, %x: !row, %y: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  scf.for %i = %c0 to %c32 step %c1 {
    %a = memref.load %x[%i] : !row
    %b = memref.load %y[%i] : !row
    %sum = mask.secadd %a, %b : !b
    memref.store %sum, %z[%i] : !row
  }
  return
}

// CHECK-LABEL: func.func @lanes_are_folded_once_after_the_loop
// CHECK:         scf.for {{.*}} -> (!mask.bool<32, 2>)
// CHECK:           mask.secand
// CHECK-NEXT:      scf.yield
// CHECK-COUNT-6: mask.secand
// CHECK-NOT:     mask.secand
func.func @lanes_are_folded_once_after_the_loop(%x: memref<64x!mask.bool<1, 2>>) -> !mask.bool<1, 2> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %one = mask.literal 1 : !mask.bool<1, 2>
  // expected-remark @+1 {{since that is faster}}
  %all = scf.for %i = %c0 to %c64 step %c1 iter_args(%so_far = %one) -> !mask.bool<1, 2> {
    %bit = memref.load %x[%i] : memref<64x!mask.bool<1, 2>>
    %next = mask.secand pini %so_far, %bit : !mask.bool<1, 2>
    scf.yield %next : !mask.bool<1, 2>
  } {mask.plain}
  return %all : !mask.bool<1, 2>
}
