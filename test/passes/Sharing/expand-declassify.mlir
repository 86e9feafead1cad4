// RUN: maskc-opt %s --mask-expand-gadgets | FileCheck %s --implicit-check-not=mask.random

// CHECK-LABEL: func.func @shares_are_refreshed_and_then_summed_from_the_left
// CHECK:      %[[PUBLIC:.+]] = mask.leaf builtin pini -> i32
// CHECK:        %[[A:.+]]:3 = mask.domain
// CHECK-COUNT-2:  mask.random : !mask.word<8>
// CHECK:        %[[B:.+]]:2 = mask.domain
// CHECK:          mask.random : !mask.word<8>
// CHECK:        %[[C:.+]] = mask.domain
// CHECK:        %[[TOTAL:.+]] = mask.domain
// CHECK-NEXT:   %[[AB:.+]] = mask.word.xor %[[A]]#2, %[[B]]#1
// CHECK-NEXT:   %[[SUM:.+]] = mask.word.xor %[[AB]], %[[C]]
// CHECK-NEXT:   mask.yield %[[SUM]]
// CHECK:        %[[OUT:.+]] = mask.word.reveal %[[TOTAL]]
// CHECK-NEXT:   mask.yield %[[OUT]]
// CHECK:      return %[[PUBLIC]]
func.func @shares_are_refreshed_and_then_summed_from_the_left(%x: !mask.bool<8, 3>) -> i32 {
  %y = mask.declassify %x : !mask.bool<8, 3>
  return %y : i32
}

// CHECK-LABEL: func.func @everything_is_mod_q
// CHECK:      %[[X:.+]]:2 = mask.unpack
// CHECK:      %[[A:.+]]:2 = mask.domain
// CHECK-NEXT:   %[[R:.+]] = mask.random mod 3329
// CHECK-NEXT:   mask.word.add %[[X]]#0, %[[R]] mod 3329
// CHECK:      %[[B:.+]] = mask.domain
// CHECK-NEXT:   mask.word.sub %[[X]]#1, %[[A]]#0 mod 3329
// CHECK:      %[[SUM:.+]] = mask.word.add %[[A]]#1, %[[B]] mod 3329
// CHECK-NEXT: mask.yield %[[SUM]]
// CHECK:      mask.word.reveal
func.func @everything_is_mod_q(%x: !mask.modq<3329, 2>) -> i32 {
  %y = mask.declassify %x : !mask.modq<3329, 2>
  return %y : i32
}
