// RUN: maskc-opt %s --mask-lower-lengths | FileCheck %s

// CHECK-LABEL: func.func @rows_are_padded_to_words
// CHECK:         %[[PADDED:.+]] = arith.addi %arg1, %c3_i32
// CHECK:         %[[WORDS:.+]] = arith.shrui %[[PADDED]], %c2_i32
// CHECK:         %[[STRIDE:.+]] = arith.muli %[[WORDS]], %c4_i32
// CHECK:         %[[START:.+]] = arith.muli %[[STRIDE]], %
// CHECK:         mask.row %arg0[%arg2] at %[[START]]
func.func @rows_are_padded_to_words(
    %array: memref<?x!mask.bool<8, 2>> {mask.length = 1}, %n: i32, %share: index) {
  %row = mask.row %array[%share] : memref<?x!mask.bool<8, 2>>
  return
}

// CHECK-LABEL: func.func @public_bytes_are_wiped_one_by_one
// CHECK:         scf.for %{{.+}} = %c0_i32{{.*}} to %arg1
// CHECK:           memref.store %c0_i8, %arg0
// CHECK-NOT:     mask.wipe
func.func @public_bytes_are_wiped_one_by_one(%array: memref<?xi8> {mask.length = 1}, %n: i32) {
  mask.wipe %array : memref<?xi8>
  return
}
