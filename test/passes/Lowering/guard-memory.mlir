// RUN: maskc-opt %s --mask-guard-memory --split-input-file | FileCheck %s --implicit-check-not=mask.wipe

!array = memref<4x!mask.word<8>>

// CHECK-LABEL: func.func @what_could_be_read_stale_starts_as_zero
// CHECK-SAME: -> i32
// CHECK-NEXT: mask.wipe %arg0
// CHECK:      %[[LOCAL:.+]] = memref.alloca
// CHECK:      mask.wipe %[[LOCAL]]
// CHECK-NEXT: memref.load %[[LOCAL]]
// CHECK:      return %c0_i32
func.func @what_could_be_read_stale_starts_as_zero(
    %read: !array {mask.direction = "out"}, %written: !array {mask.direction = "out"},
    %state: !array {mask.direction = "inout"}, %i: index) attributes {mask.entry} {
  %local = memref.alloca() : !array
  %x = memref.load %read[%i] : !array
  %y = memref.load %state[%i] : !array
  %z = memref.load %local[%i] : !array
  memref.store %x, %written[%i] : !array
  return
}

// -----
!array = memref<4x!mask.word<8>>

// CHECK:      func.func private @[[BODY:.+_body]](
// CHECK-NEXT:   call @draws
// CHECK:      func.func @failure_wipes_all_but_the_inputs(
// CHECK-NEXT:   %[[STATUS:.+]] = mask.try @[[BODY]](%arg0, %arg1, %arg2)
// CHECK:        %[[FAILED:.+]] = arith.cmpi ne, %[[STATUS]], %c0_i32
// CHECK-NEXT:   scf.if %[[FAILED]] {
// CHECK-NEXT:     mask.wipe %arg0
// CHECK-NEXT:     mask.wipe %arg2
// CHECK-NEXT:   }
// CHECK-NEXT:   return %[[STATUS]]
func.func @failure_wipes_all_but_the_inputs(
    %out: !array {mask.direction = "out"}, %in: !array {mask.direction = "in"},
    %state: !array {mask.direction = "inout"}) attributes {mask.entry} {
  call @draws() : () -> ()
  return
}
func.func private @draws() {
  %r = mask.random : !mask.word<8>
  return
}
