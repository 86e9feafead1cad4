// RUN: maskc-opt %s --mask-split-sharings --split-input-file --verify-diagnostics | FileCheck %s

!b = !mask.bool<8, 2>

// CHECK-LABEL: func.func @loop_carries_each_share
// CHECK-SAME: (%arg0: !mask.word<8>, %arg1: !mask.word<8>, %arg2: index)
// CHECK-NEXT: %[[Y:.+]]:2 = scf.for {{.*}} iter_args(%[[A:.+]] = %arg0, %[[B:.+]] = %arg1)
// CHECK-NEXT:   scf.yield %[[B]], %[[A]]
// CHECK:      return %[[Y]]#0, %[[Y]]#1
func.func @loop_carries_each_share(%x: !b, %n: index) -> !b {
  %y = scf.for %i = %n to %n step %n iter_args(%carried = %x) -> !b {
    %a, %b = mask.unpack %carried : !b
    %swapped = mask.pack %b, %a : !b
    scf.yield %swapped : !b
  }
  return %y : !b
}

// CHECK-LABEL: func.func @arrays_stay_whole
// CHECK-SAME: memref<4x!mask.bool<8, 2>>
// CHECK-NEXT: call @loop_carries_each_share(%arg1, %arg2, %arg3)
func.func @arrays_stay_whole(%array: memref<4x!b>, %x: !b, %n: index) {
  %y = call @loop_carries_each_share(%x, %n) : (!b, index) -> !b
  return
}

// -----
func.func @gadget_is_not_expanded(%x: !mask.bool<8, 2>) {
  // expected-error @+1 {{failed to legalize operation 'mask.refresh'}}
  %y = mask.refresh sni %x : !mask.bool<8, 2>
  return
}
