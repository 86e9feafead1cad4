// RUN: maskc-opt %s --mask-expand-modular --cse | FileCheck %s --implicit-check-not=' mod '

!w = !mask.word<12>

// CHECK-LABEL: func.func @sum_adds_q_back_without_a_branch
// CHECK-NEXT: %[[Z:.+]] = mask.domain
// CHECK:        %[[SUM:.+]] = mask.word.add %arg0, %arg1 : !mask.word<12> -> !mask.word<32>
// CHECK:        %[[LESS:.+]] = mask.word.sub %[[SUM]], %c3329_i32
// CHECK:        %[[SIGN:.+]] = mask.word.sar %[[LESS]], %c31_i32
// CHECK:        %[[BACK:.+]] = mask.word.and %[[SIGN]], %c3329_i32
// CHECK-NEXT:   %[[RESIDUE:.+]] = mask.word.add %[[LESS]], %[[BACK]]
// CHECK-NEXT:   mask.word.resize exact %[[RESIDUE]] : !mask.word<32> -> !mask.word<12>
// CHECK:      return %[[Z]]
func.func @sum_adds_q_back_without_a_branch(%x: !w, %y: !w) -> !w {
  %z = mask.word.add %x, %y mod 3329 : !w
  return %z : !w
}

// CHECK-LABEL: func.func @difference
// CHECK: %[[LESS:.+]] = mask.word.sub %arg0, %arg1
// CHECK: mask.word.sar %[[LESS]], %c31_i32
func.func @difference(%x: !w, %y: !w) -> !w {
  %z = mask.word.sub %x, %y mod 3329 : !w
  return %z : !w
}

// 3346 is 17 mod 3329, and 17 * 2^32 / 3329 is 21932845.
// CHECK-LABEL: func.func @constant_factor_is_reduced_and_divided_ahead
// CHECK: %[[QUOTIENT:.+]] = mask.word.mulhi %arg0, %c21932845_i32
// CHECK: %[[PRODUCT:.+]] = mask.word.mul %arg0, %c17_i32
// CHECK: %[[MULTIPLE:.+]] = mask.word.mul %[[QUOTIENT]], %c3329_i32
// CHECK: mask.word.sub %[[PRODUCT]], %[[MULTIPLE]]
func.func @constant_factor_is_reduced_and_divided_ahead(%x: !w) -> !w {
  %k = arith.constant 3346 : i32
  %z = mask.word.mul %k, %x mod 3329 : i32, !w -> !w
  return %z : !w
}

// CHECK-LABEL: func.func @short_product_has_no_high_half
// CHECK:     mask.word.mul %arg0, %arg1
// CHECK-NOT: mask.word.mulhi %arg0
func.func @short_product_has_no_high_half(%x: !w, %y: !w) -> !w {
  %z = mask.word.mul %x, %y mod 3329 : !w
  return %z : !w
}

// 2^32 is 1353 mod 3329.
// CHECK-LABEL: func.func @long_product_folds_its_high_half
// CHECK: %[[HIGH:.+]] = mask.word.mulhi %arg0, %arg1
// CHECK: mask.word.mul %[[HIGH]], %c1353_i32
func.func @long_product_folds_its_high_half(%x: !mask.word<32>, %k: i32) -> !w {
  %z = mask.word.mul %x, %k mod 3329 : !mask.word<32>, i32 -> !w
  return %z : !w
}

// CHECK-LABEL: func.func @a_long_factor_is_reduced_first
// CHECK: %[[SHORT:.+]] = mask.word.sub %arg1
// CHECK: mask.word.mul %[[SHORT]], %arg0
func.func @a_long_factor_is_reduced_first(%x: !w, %k: i32) -> !w {
  %z = mask.word.mul %x, %k mod 3329 : !w, i32
  return %z : !w
}
