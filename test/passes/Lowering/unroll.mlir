// RUN: maskc-opt %s --mask-unroll=longest=8 | FileCheck %s

!w = !mask.word<32>

// CHECK-LABEL: func.func @short_loop
// CHECK:         scf.for
// CHECK-COUNT-4:   memref.store
// CHECK-NOT:     memref.store
func.func @short_loop(%x: memref<32x!w>, %y: memref<32x!w>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  scf.for %i = %c0 to %c32 step %c1 {
    %word = memref.load %x[%i] : memref<32x!w>
    memref.store %word, %y[%i] : memref<32x!w>
  }
  return
}

// CHECK-LABEL: func.func @no_number_of_copies_divides_the_trip_count
// CHECK:         memref.store
// CHECK-NOT:     memref.store
func.func @no_number_of_copies_divides_the_trip_count(%x: memref<32x!w>, %y: memref<32x!w>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c31 = arith.constant 31 : index
  scf.for %i = %c0 to %c31 step %c1 {
    %word = memref.load %x[%i] : memref<32x!w>
    memref.store %word, %y[%i] : memref<32x!w>
  }
  return
}
