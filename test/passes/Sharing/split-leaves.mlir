// RUN: maskc-opt %s --split-input-file --mask-form-sharewise --mask-split-leaves | FileCheck %s

!b = !mask.bool<32, 2>
!w = !mask.word<32>

// CHECK-LABEL: func.func @each_iteration_is_a_leaf
// CHECK-NOT:     mask.leaf
// CHECK:         scf.for
// CHECK:           memref.load
// CHECK:           mask.leaf sni
// CHECK-NEXT:        mask.random
// CHECK-NOT:         memref
// CHECK:             mask.yield
// CHECK:           memref.store
func.func @each_iteration_is_a_leaf(%x: memref<64x!b>, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  mask.leaf sni {
    scf.for %i = %zero to %n step %one {
      %r = mask.random : !w
      %old = memref.load %x[%i] : memref<64x!b>
      %x0, %x1 = mask.unpack %old : !b
      %y0 = mask.word.xor %x0, %r : !w
      %y1 = mask.word.xor %x1, %r : !w
      %new = mask.pack %y0, %y1 : !b
      memref.store %new, %x[%i] : memref<64x!b>
    }
  }
  return
}

// -----

!b = !mask.bool<32, 2>
!w = !mask.word<32>

// CHECK-LABEL: func.func @one_mask_for_all_iterations_keeps_the_leaf
// CHECK:         mask.leaf pini
// CHECK-NEXT:      mask.random
// CHECK-NEXT:      scf.for
// CHECK-NOT:     mask.leaf
func.func @one_mask_for_all_iterations_keeps_the_leaf(%x: memref<64x!b>, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  mask.leaf pini {
    %r = mask.random : !w
    scf.for %i = %zero to %n step %one {
      %new = mask.pack %r, %r : !b
      memref.store %new, %x[%i] : memref<64x!b>
    }
  }
  return
}
