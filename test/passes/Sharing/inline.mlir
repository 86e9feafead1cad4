// RUN: maskc-opt %s --mask-inline --split-input-file | FileCheck %s --implicit-check-not=func.func

!b = !mask.bool<8, 2>
// CHECK-LABEL: func.func @shares_are_never_passed
// CHECK-NEXT: %[[ONCE:.+]] = mask.refresh sni %arg0
// CHECK-NEXT: %[[TWICE:.+]] = mask.refresh sni %[[ONCE]]
// CHECK-NEXT: return %[[TWICE]]
func.func @shares_are_never_passed(%x: !b) -> !b {
  %once = call @outer(%x) : (!b) -> !b
  %twice = call @outer(%once) : (!b) -> !b
  return %twice : !b
}
func.func private @outer(%x: !b) -> !b {
  %y = call @inner(%x) : (!b) -> !b
  return %y : !b
}
func.func private @inner(%x: !b) -> !b {
  %y = mask.refresh sni %x : !b
  return %y : !b
}

// -----
!array = memref<4x!mask.bool<8, 2>>
// CHECK-LABEL: func.func @repeated_work_on_arrays_stays_a_call
// CHECK-NEXT: mask.wipe %arg0 words 1
// CHECK-NEXT: call @twice(%arg0)
// CHECK-NEXT: call @twice(%arg0)
// CHECK:      func.func private @twice
func.func @repeated_work_on_arrays_stays_a_call(%array: !array) {
  call @once(%array) : (!array) -> ()
  call @twice(%array) : (!array) -> ()
  call @twice(%array) : (!array) -> ()
  return
}
func.func private @once(%array: !array) {
  mask.wipe %array words 1 : !array
  return
}
func.func private @twice(%array: !array) {
  mask.wipe %array : !array
  return
}

// -----
!b = !mask.bool<8, 2>
// CHECK-LABEL: func.func @leaf_keeps_the_claim_of_its_own_function
// CHECK-NEXT: %[[LEAF:.+]]:3 = mask.leaf ni -> !mask.word<8>, !mask.word<8>, i32 {
// CHECK-NEXT:   mask.unpack %arg0
// CHECK:      }
// CHECK-NEXT: %[[Y:.+]] = mask.pack %[[LEAF]]#0, %[[LEAF]]#1
// CHECK-NEXT: return %[[Y]], %[[LEAF]]#2
func.func @leaf_keeps_the_claim_of_its_own_function(%x: !b, %k: i32) -> (!b, i32)
    attributes {mask.claim = "pini"} {
  %y:2 = call @swap(%x, %k) : (!b, i32) -> (!b, i32)
  return %y#0, %y#1 : !b, i32
}
func.func private @swap(%x: !b, %k: i32) -> (!b, i32) attributes {mask.claim = "ni"} {
  %x0, %x1 = mask.unpack %x : !b
  %y = mask.pack %x1, %x0 : !b
  return %y, %k : !b, i32
}

// CHECK-LABEL: func.func @row_without_a_claim
// CHECK-NEXT: mask.leaf none {
// CHECK-NEXT:   mask.row
func.func @row_without_a_claim(%array: memref<4x!b>, %i: index) {
  %row = mask.row %array[%i] : memref<4x!b>
  return
}
