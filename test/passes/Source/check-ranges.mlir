// RUN: maskc-opt %s --mask-wrap-entry --mask-check-ranges=python=1 --split-input-file | FileCheck %s

// CHECK-LABEL: func.func private @index_is_checked_once_0
// CHECK:         %[[FAILS:.+]] = arith.cmpi uge, %arg1, %c4
// CHECK-NEXT:    scf.if %[[FAILS]] {
// CHECK-NEXT:      mask.fail -4
// CHECK-NOT:     mask.fail
func.func @index_is_checked_once(%array: memref<4xi32>, %p: i32) {
  %first = arith.index_cast %p : i32 to index
  %x = memref.load %array[%first] : memref<4xi32>
  %again = arith.index_cast %p : i32 to index
  memref.store %x, %array[%again] : memref<4xi32>
  return
}

// -----
// CHECK-LABEL: func.func private @check_leaves_its_loop_0
// CHECK:         arith.cmpi uge, %arg1, %c13
// CHECK:         mask.fail -4
// CHECK:         scf.for
// CHECK-NOT:     mask.fail
func.func @check_leaves_its_loop(%array: memref<16xi32>, %p: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  scf.for %i = %c0 to %c4 step %c1 : i32 {
    %sum = arith.addi %p, %i : i32
    %at = arith.index_cast %sum : i32 to index
    memref.store %i, %array[%at] : memref<16xi32>
  }
  return
}

// -----
// CHECK-LABEL: func.func private @branch_shows_the_range_0
// CHECK-NOT:     mask.fail
func.func @branch_shows_the_range(%array: memref<4xi32>, %p: i32) {
  %c4 = arith.constant 4 : i32
  %fits = arith.cmpi ult, %p, %c4 : i32
  scf.if %fits {
    %at = arith.index_cast %p : i32 to index
    memref.store %p, %array[%at] : memref<4xi32>
  }
  return
}

// -----
// CHECK-LABEL: func.func private @long_shift_gives_zero_0
// CHECK:         %[[MASK:.+]] = arith.subi
// CHECK:         %[[AMOUNT:.+]] = arith.andi %arg1, %{{.+}} : i32
// CHECK-NEXT:    %[[SHIFTED:.+]] = mask.shr %arg0, %[[AMOUNT]]
// CHECK-NEXT:    mask.and %[[SHIFTED]], %[[MASK]]
func.func @long_shift_gives_zero(%x: !mask.bool<8, 2>, %p: i32) -> !mask.bool<8, 2> {
  %c31 = arith.constant 31 : i32
  %amount = arith.andi %p, %c31 {mask.amount} : i32
  %y = mask.shr %x, %amount : !mask.bool<8, 2>, i32
  return %y : !mask.bool<8, 2>
}

// -----
// CHECK-LABEL: func.func @output_at_an_input_starts_as_zero
// CHECK:         mask.wipe %arg0
// CHECK-NEXT:    call
func.func @output_at_an_input_starts_as_zero(%array: memref<4xi32> {mask.direction = "out"}, %p: i32) {
  %at = arith.index_cast %p : i32 to index
  memref.store %p, %array[%at] : memref<4xi32>
  return
}
