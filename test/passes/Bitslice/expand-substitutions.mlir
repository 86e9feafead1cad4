// RUN: maskc-opt %s --mask-expand-substitutions | FileCheck %s

!x = !mask.bool<3, 2>
!y = !mask.bool<2, 2>

// CHECK-LABEL: func.func @independent_ands_share_a_word
// CHECK:         mask.secand
// CHECK-NOT:     mask.secand
func.func @independent_ands_share_a_word(%x: !x) -> !y {
  %y = mask.substitute %x table [0, 0, 0, 1, 0, 0, 2, 3] gates [1, 2, 4, 1, 4, 6] outputs [8, 10]
      : !x -> !y
  return %y : !y
}
