// RUN: maskc-opt %s --split-input-file --mask-form-sharewise --mask-mark-overwrites | FileCheck %s

!b = !mask.bool<32, 2>
!row = memref<4x!b>

// CHECK-LABEL: func.func @an_output_may_hold_anything
// CHECK:         memref.store {{.*}} {mask.same_share}
// CHECK:         memref.store {{.*}} {mask.same_share}
// CHECK-NOT:     mask.same_share
func.func @an_output_may_hold_anything(%out: !row {mask.direction = "out"}, %state: !row {mask.direction = "inout"},
                                       %x: !b, %i: index) {
  %local = memref.alloca() : !row
  memref.store %x, %local[%i] : !row
  memref.store %x, %state[%i] : !row
  memref.store %x, %out[%i] : !row
  return
}

// -----

// CHECK-LABEL: func.func @a_weak_leaf_forbids_it
// CHECK-NOT:     mask.same_share
func.func @a_weak_leaf_forbids_it(%x: !mask.bool<32, 2>, %i: index) {
  %local = memref.alloca() : memref<4x!mask.bool<32, 2>>
  memref.store %x, %local[%i] : memref<4x!mask.bool<32, 2>>
  mask.leaf probing {
  }
  return
}

// -----

!b = !mask.bool<32, 2>
!row = memref<4x!b>

// CHECK-LABEL: func.func private @shared_with_other_entries
// CHECK:         memref.store {{.*}} {mask.same_share}
// CHECK-LABEL: func.func @an_output_is_zeroed_for_it
// CHECK-NEXT:    mask.wipe %arg0
func.func private @shared_with_other_entries(%given: !row, %x: !b, %i: index) attributes {no_inline} {
  memref.store %x, %given[%i] : !row
  return
}
func.func @an_output_is_zeroed_for_it(%out: !row {mask.direction = "out"}, %x: !b, %i: index) {
  call @shared_with_other_entries(%out, %x, %i) : (!row, !b, index) -> ()
  return
}
