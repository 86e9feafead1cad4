// RUN: maskc-opt %s --mask-slice-rounds | FileCheck %s

!b = !mask.bool<1, 2>
!x = !mask.bool<2, 2>

// CHECK-LABEL: func.func @two_lookups_share_a_gate
// CHECK-NOT:     mask.substitute
// CHECK:         mask.secand
// CHECK-NOT:     mask.secand
// CHECK:         return
func.func @two_lookups_share_a_gate(%x: !x, %y: !x) -> (!b, !b) {
  %u = mask.substitute %x table [0, 0, 0, 1] gates [1, 2, 4] outputs [6] : !x -> !b
  %v = mask.substitute %y table [0, 0, 0, 1] gates [1, 2, 4] outputs [6] : !x -> !b
  return %u, %v : !b, !b
}

// CHECK-LABEL: func.func @dependent_lookups_stay
// CHECK-COUNT-2: mask.substitute
func.func @dependent_lookups_stay(%x: !x) -> !x {
  %y = mask.substitute %x table [0, 1, 0, 3] gates [1, 2, 4] outputs [2, 6] : !x -> !x
  %z = mask.substitute %y table [0, 1, 0, 3] gates [1, 2, 4] outputs [2, 6] : !x -> !x
  return %z : !x
}

// CHECK-LABEL: func.func @the_step_is_unrolled_and_the_rounds_stay
// CHECK:         scf.for {{.*}} iter_args
// CHECK-NOT:       {{scf.for|memref}}
// CHECK:           mask.secand
// CHECK-NOT:       {{mask.secand|memref}}
// CHECK:           scf.yield
// CHECK-COUNT-8: memref.store
func.func @the_step_is_unrolled_and_the_rounds_stay(%state: memref<8x!x>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %round = %c0 to %c8 step %c1 {
    scf.for %i = %c0 to %c8 step %c1 {
      %x = memref.load %state[%i] : memref<8x!x>
      %y = mask.substitute %x table [0, 1, 0, 3] gates [1, 2, 4] outputs [2, 6] : !x -> !x
      memref.store %y, %state[%i] : memref<8x!x>
    }
  }
  return
}
