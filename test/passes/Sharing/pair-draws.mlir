// RUN: maskc-opt %s --mask-pair-draws | FileCheck %s

!q = !mask.modq<3329, 2>
!row = memref<8x!q>

// CHECK-LABEL: func.func @two_refreshes_draw_in_one_domain
// CHECK:         scf.for {{.*}} to %c4
// CHECK-COUNT-2:   memref.load
// CHECK:           mask.leaf builtin sni
// CHECK-NEXT:        mask.domain
// CHECK-NOT:         mask.domain
// CHECK-COUNT-2:       mask.random mod 3329
// CHECK-NOT:       mask.{{random|leaf}}
// CHECK-COUNT-2:   memref.store
func.func @two_refreshes_draw_in_one_domain(%x: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %old = memref.load %x[%i] : !row
    %new = mask.refresh sni %old : !q
    memref.store %new, %x[%i] : !row
  }
  return
}

// CHECK-LABEL: func.func @an_iteration_reads_the_one_before
// CHECK:         mask.refresh
func.func @an_iteration_reads_the_one_before(%x: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  scf.for %i = %c0 to %c6 step %c1 {
    %old = memref.load %x[%i] : !row
    %new = mask.refresh sni %old : !q
    %next = arith.addi %i, %c1 : index
    memref.store %new, %x[%next] : !row
  }
  return
}

// CHECK-LABEL: func.func @an_odd_number_of_iterations
// CHECK:         mask.refresh
func.func @an_odd_number_of_iterations(%x: !row) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c1 to %c8 step %c1 {
    %old = memref.load %x[%i] : !row
    %new = mask.refresh sni %old : !q
    memref.store %new, %x[%i] : !row
  }
  return
}
