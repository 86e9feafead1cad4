// RUN: maskc-opt %s --mask-cut-inputs --split-input-file | FileCheck %s

!w = !mask.word<5>
!row = memref<4x!w>

// CHECK-LABEL: func.func private @a_load_is_cut_through_a_call
// CHECK-NEXT: %[[RAW:.+]] = mask.load_word %arg0[%arg1] bytes 1
// CHECK-NEXT: %[[X:.+]] = mask.word.resize %[[RAW]] : !mask.word<32> -> !mask.word<5>
// CHECK-NEXT: memref.store %[[X]]
func.func private @a_load_is_cut_through_a_call(%row: !row, %i: index) {
  %x = memref.load %row[%i] : !row
  memref.store %x, %row[%i] : !row
  return
}

// CHECK-LABEL: func.func @entry
func.func @entry(%in: !row {mask.direction = "inout"}, %out: !row {mask.direction = "out"},
                 %i: index) attributes {mask.entry} {
  call @a_load_is_cut_through_a_call(%in, %i) : (!row, index) -> ()
  // A sum is cut anyway, and an output holds only what the code wrote.
  // CHECK:      %[[RAW:.+]] = mask.load_word %arg0[%arg2] bytes 1
  // CHECK-NEXT: %[[OWN:.+]] = memref.load %arg1
  // CHECK-NEXT: mask.word.add %[[RAW]], %[[OWN]]
  %x = memref.load %in[%i] : !row
  %own = memref.load %out[%i] : !row
  %sum = mask.word.add %x, %own : !w
  // The constant is 0x1f1f1f1f.
  // CHECK:      %[[FOUR:.+]] = mask.load_word %arg0[%arg2] :
  // CHECK-NEXT: %[[KEPT:.+]] = arith.constant 522133279 : i32
  // CHECK-NEXT: %[[CUT:.+]] = mask.word.and %[[FOUR]], %[[KEPT]]
  // CHECK-NEXT: mask.store_word %[[CUT]]
  %four = mask.load_word %in[%i] : !row -> !mask.word<32>
  mask.store_word %four, %out[%i] : !mask.word<32>, !row
  return
}

// -----
!row = memref<4x!mask.word<40>>

// CHECK-LABEL: func.func @only_a_high_half_is_cut
// CHECK-NEXT: %[[LOW:.+]] = mask.load_half %arg0
// CHECK-NEXT: %[[RAW:.+]] = mask.load_half high %arg0{{.*}} -> !mask.word<32>
// CHECK-NEXT: %[[HIGH:.+]] = mask.word.resize %[[RAW]] : !mask.word<32> -> !mask.word<8>
// CHECK-NEXT: mask.store_halves %[[LOW]], %[[HIGH]]
func.func @only_a_high_half_is_cut(%row: !row, %i: index) attributes {mask.entry} {
  %low = mask.load_half %row[%i] : !row -> !mask.word<32>
  %high = mask.load_half high %row[%i] : !row -> !mask.word<8>
  mask.store_halves %low, %high, %row[%i] : !mask.word<32>, !mask.word<8>, !row
  return
}
