// RUN: maskc-opt %s --mask-form-sharewise --mask-fuse-sharewise --split-input-file \
// RUN:   | FileCheck %s --implicit-check-not=mask.sharewise

!b = !mask.bool<8, 2>

// CHECK-LABEL: func.func @neighbours_fuse_across_public_work
// CHECK-NEXT: %[[TWICE:.+]] = arith.addi
// CHECK-NEXT: %[[Z:.+]] = mask.sharewise %{{.+}} (%[[X:.+]] = %arg0 : {{.*}}, %[[Y:.+]] = %arg1 : !mask.bool<8, 2>) -> !mask.bool<8, 2> {
// CHECK-NEXT:   %[[SUM:.+]] = mask.word.xor %[[X]], %[[Y]]
// CHECK-NEXT:   %[[SHIFTED:.+]] = mask.word.shl %[[SUM]], %[[TWICE]]
// CHECK-NEXT:   mask.yield %[[SHIFTED]] :
// CHECK:      return %[[Z]]
func.func @neighbours_fuse_across_public_work(%x: !b, %y: !b, %k: i32) -> !b {
  %sum = mask.xor %x, %y : !b
  %twice = arith.addi %k, %k : i32
  %z = mask.shl %sum, %twice : !b, i32
  return %z : !b
}

// CHECK-LABEL: func.func @loop_moves_inside
// CHECK:      mask.sharewise {{.*}}%[[ROW:[^ ]+]] = %arg1 : memref
// CHECK-NEXT:   scf.for %[[I:.+]] = {{.*}} iter_args(%[[SUM:.+]] = %{{.+}}) -> (!mask.word<8>)
// CHECK-NEXT:     %[[TERM:.+]] = memref.load %[[ROW]][%[[I]]]
// CHECK-NEXT:     %[[NEXT:.+]] = mask.word.xor %[[SUM]], %[[TERM]]
// CHECK-NEXT:     scf.yield %[[NEXT]]
func.func @loop_moves_inside(%x: !b, %array: memref<4x!b>, %from: index, %to: index) -> !b {
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %from to %to step %c1 iter_args(%sum = %x) -> !b {
    %term = memref.load %array[%i] : memref<4x!b>
    %next = mask.xor %sum, %term : !b
    scf.yield %next : !b
  }
  return %total : !b
}

// CHECK-LABEL: func.func @gadget_ends_a_run
// CHECK:      scf.for
// CHECK-NEXT:   %[[X:.+]] = mask.sharewise
// CHECK:        %[[FRESH:.+]] = mask.refresh sni %[[X]]
// CHECK-NEXT:   mask.sharewise %{{.+}} (%{{.+}} = %[[FRESH]]
func.func @gadget_ends_a_run(%array: memref<4x!b>, %from: index, %to: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %from to %to step %c1 {
    %x = memref.load %array[%i] : memref<4x!b>
    %fresh = mask.refresh sni %x : !b
    memref.store %fresh, %array[%i] : memref<4x!b>
  }
  return
}

// CHECK-LABEL: func.func @public_store_is_not_repeated_for_each_share
// CHECK-NEXT: scf.if
// CHECK-NEXT:   mask.sharewise
// CHECK:        }
// CHECK-NEXT:   memref.store %arg2, %arg1
func.func @public_store_is_not_repeated_for_each_share(%x: !b, %log: memref<4xi32>, %k: i32, %i: index, %on: i1) {
  scf.if %on {
    %y = mask.shl %x, %k : !b, i32
    memref.store %k, %log[%i] : memref<4xi32>
  }
  return
}

// CHECK-LABEL: func.func @only_outside_a_composable_leaf
// CHECK:         mask.leaf pini
// CHECK-COUNT-2:   mask.sharewise
// CHECK:         mask.sharewise
// CHECK-NEXT:      mask.word.shr
// CHECK-NEXT:      mask.word.shr
func.func @only_outside_a_composable_leaf(%x: !b, %k: i32) {
  mask.leaf pini {
    %0 = mask.shl %x, %k : !b, i32
    %1 = mask.shl %0, %k : !b, i32
  }
  %2 = mask.shr %x, %k : !b, i32
  %3 = mask.shr %2, %k : !b, i32
  return
}

// -----
!b = !mask.bool<8, 2>

// CHECK-LABEL: func.func @weaker_gadget_anywhere_stops_fusion
// CHECK-COUNT-2: mask.sharewise
func.func @weaker_gadget_anywhere_stops_fusion(%x: !b, %k: i32) -> !b {
  %0 = mask.shr %x, %k : !b, i32
  %1 = mask.shr %0, %k : !b, i32
  return %1 : !b
}
func.func @weaker() {
  mask.leaf ni {}
  return
}
