// RUN: maskc-opt %s --mask-form-sharewise | FileCheck %s

!b = !mask.bool<8, 3>
!q = !mask.modq<3329, 3>

// CHECK-LABEL: func.func @sharings_combine_share_by_share
// CHECK-NEXT: %[[Z:.+]] = mask.sharewise %{{.+}} (%[[X:.+]] = %arg0 : {{.*}}, %[[Y:.+]] = %arg1 :
// CHECK-NEXT:   %[[SHARE:.+]] = mask.word.sub %[[X]], %[[Y]] mod 3329
// CHECK-NEXT:   mask.yield %[[SHARE]]
// CHECK:      return %[[Z]]
func.func @sharings_combine_share_by_share(%x: !q, %y: !q) -> !q {
  %z = mask.sub %x, %y : !q
  return %z : !q
}

// CHECK-LABEL: func.func @public_term_enters_share_0_only
// CHECK:      mask.sharewise %[[I:.+]] (%[[X:.+]] = %arg0 :
// CHECK:        %[[FIRST:.+]] = arith.cmpi eq, %[[I]], %c0
// CHECK:        %[[KEPT:.+]] = arith.select %[[FIRST]], %c-1_i32, %c0_i32
// CHECK-NEXT:   %[[OWN:.+]] = arith.andi %arg1, %[[KEPT]]
// CHECK-NEXT:   %[[CUT:.+]] = mask.word.resize %[[OWN]] : i32 -> !mask.word<8>
// CHECK-NEXT:   mask.word.xor %[[X]], %[[CUT]]
func.func @public_term_enters_share_0_only(%x: !b, %k: i32) -> !b {
  %y = mask.xor %x, %k : !b, i32
  return %y : !b
}

// CHECK-LABEL: func.func @public_factor_enters_every_share
// CHECK-NEXT: mask.sharewise %{{.+}} (%[[X:.+]] = %arg0 :
// CHECK-NEXT:   mask.word.and %[[X]], %arg1
func.func @public_factor_enters_every_share(%x: !b, %k: i32) -> !b {
  %y = mask.and %x, %k : !b, i32
  return %y : !b
}

// CHECK-LABEL: func.func @embedded_value_is_reduced
// CHECK: %[[OWN:.+]] = arith.andi %arg0,
// CHECK: %[[RESIDUE:.+]] = mask.word.mul %[[OWN]], %c1_i32 mod 3329
// CHECK: mask.yield %[[RESIDUE]]
func.func @embedded_value_is_reduced(%k: i32) -> !q {
  %y = mask.embed %k : !q
  return %y : !q
}

// CHECK-LABEL: func.func @accesses_go_to_rows
// CHECK-NEXT: %[[X:.+]] = mask.sharewise %{{.+}} (%[[FROM:.+]] = %arg0 :
// CHECK-NEXT:   memref.load %[[FROM]][%arg2] : memref<4x!mask.word<8>>
// CHECK:      mask.sharewise %{{.+}} (%[[SHARE:.+]] = %[[X]] : {{.*}}, %[[TO:.+]] = %arg0 :
// CHECK-NEXT:   memref.store %[[SHARE]], %[[TO]][%arg2]
// CHECK-NEXT: }
// CHECK-NEXT: memref.load %arg1[%arg2] : memref<4xi32>
func.func @accesses_go_to_rows(%array: memref<4x!b>, %public: memref<4xi32>, %i: index) {
  %x = memref.load %array[%i] : memref<4x!b>
  memref.store %x, %array[%i] : memref<4x!b>
  %k = memref.load %public[%i] : memref<4xi32>
  return
}

// CHECK-LABEL: func.func @parity_of_a_byte_takes_three_folds
// CHECK:         mask.sharewise
// CHECK-COUNT-3:   mask.word.shr %{{.+}}, %c{{[124]}}_i32
// CHECK:           %[[BIT:.+]] = mask.word.resize %{{.+}} -> !mask.word<1>
// CHECK-NEXT:      mask.yield %[[BIT]]
func.func @parity_of_a_byte_takes_three_folds(%x: !b) -> !mask.bool<1, 3> {
  %y = mask.sharewise_parity %x masks [255] : !b -> !mask.bool<1, 3>
  return %y : !mask.bool<1, 3>
}
