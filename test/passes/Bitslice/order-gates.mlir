// RUN: maskc-opt %s --split-input-file --mask-order-gates | FileCheck %s

!b = !mask.bool<32, 4>

// With four shares, a gate leaves no register for the second sum.
// CHECK-LABEL: func.func @operands_are_made_where_they_are_used
// CHECK-NEXT:    %[[A:.+]] = mask.xor
// CHECK-NEXT:    %[[FIRST:.+]] = mask.secand pini %[[A]], %[[A]]
// CHECK-NEXT:    %[[B:.+]] = mask.xor
// CHECK-NEXT:    mask.xor %[[FIRST]], %[[B]]
func.func @operands_are_made_where_they_are_used(%x: !b, %y: !b, %z: !b, %w: !b) -> !b {
  %a = mask.xor %x, %y : !b, !b
  %b = mask.xor %z, %w : !b, !b
  %first = mask.secand pini %a, %a : !b
  %sum = mask.xor %first, %b : !b, !b
  %second = mask.secand pini %sum, %sum : !b
  return %second : !b
}

// -----

!b = !mask.bool<32, 4>
!row = memref<2x!b>

// CHECK-LABEL: func.func @a_load_stays_before_a_store_to_its_place
// CHECK:         memref.load
// CHECK:         memref.store
func.func @a_load_stays_before_a_store_to_its_place(%row: !row, %i: index, %j: index, %x: !b, %y: !b) -> !b {
  %z = memref.load %row[%i] : !row
  %a = mask.xor %x, %y : !b, !b
  %b = mask.xor %z, %z : !b, !b
  memref.store %a, %row[%j] : !row
  %first = mask.secand pini %a, %a : !b
  %sum = mask.xor %first, %b : !b, !b
  %second = mask.secand pini %sum, %sum : !b
  return %second : !b
}
