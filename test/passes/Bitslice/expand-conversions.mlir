// RUN: maskc-opt %s --mask-expand-conversions | FileCheck %s

// CHECK-LABEL: func.func @halves_are_added_among_their_own_shares
// CHECK:         %[[LOW:.+]] = mask.secadd %{{.+}}, %{{.+}} among 3
// CHECK:         %[[HIGH:.+]] = mask.secadd %{{.+}}, %{{.+}} among 12
// CHECK-NEXT:    mask.secadd %[[LOW]], %[[HIGH]] : !mask.bool<8, 4>
func.func @halves_are_added_among_their_own_shares(%x: !mask.mod2k<8, 4>) -> !mask.bool<8, 4> {
  %y = mask.convert %x : !mask.mod2k<8, 4> -> !mask.bool<8, 4>
  return %y : !mask.bool<8, 4>
}

// CHECK-LABEL: func.func @only_a_masked_secret_is_recombined
// CHECK-NEXT:    %[[MASKS:.+]] = mask.fresh
// CHECK-NEXT:    %[[MASK:.+]] = mask.isolate %[[MASKS]] share 1
// CHECK-NEXT:    %[[REST:.+]] = mask.secadd subtracts %arg0, %[[MASK]]
// CHECK-NEXT:    %[[FIRST:.+]] = mask.recombine %[[REST]]
// CHECK-NEXT:    mask.xor %[[FIRST]], %[[MASKS]]
func.func @only_a_masked_secret_is_recombined(%x: !mask.bool<8, 2>) -> !mask.mod2k<8, 2> {
  %y = mask.convert %x : !mask.bool<8, 2> -> !mask.mod2k<8, 2>
  return %y : !mask.mod2k<8, 2>
}

// CHECK-LABEL: func.func @mod_q_the_fresh_shares_are_subtracted_too
// CHECK:         %[[MASKS:.+]] = mask.fresh
// CHECK:         mask.secadd subtracts {{.*}} : !mask.bool<13, 2>
// CHECK:         %[[REST:.+]] = mask.secadd {{.*}} : !mask.bool<12, 2>
// CHECK-NEXT:    %[[FIRST:.+]] = mask.recombine %[[REST]]
// CHECK-NEXT:    mask.sharewise {{.*}}%[[FIRST]]{{.*}}%[[MASKS]]
func.func @mod_q_the_fresh_shares_are_subtracted_too(%x: !mask.bool<3, 2>) -> !mask.modq<3329, 2> {
  %y = mask.convert %x : !mask.bool<3, 2> -> !mask.modq<3329, 2>
  return %y : !mask.modq<3329, 2>
}

// CHECK-LABEL: func.func @only_single_shares_take_an_adder_to_subtract_q
// CHECK:         mask.secadd {{.*}} among 2 :
// CHECK-COUNT-2: mask.secadd {{.*}} among 3 :
// CHECK:         mask.secadd {{.*}} among 8 :
// CHECK-COUNT-2: mask.secadd {{.*}} among 12 :
// CHECK-NOT:     among
// CHECK:         return
func.func @only_single_shares_take_an_adder_to_subtract_q(%x: !mask.modq<3329, 4>) -> !mask.bool<12, 4> {
  %y = mask.convert %x : !mask.modq<3329, 4> -> !mask.bool<12, 4>
  return %y : !mask.bool<12, 4>
}

// CHECK-LABEL: func.func @a_value_that_may_pass_q_goes_in_digits
// CHECK-COUNT-2: mask.recombine
// CHECK-NOT:     mask.recombine
func.func @a_value_that_may_pass_q_goes_in_digits(%x: !mask.bool<12, 2>) -> !mask.modq<3329, 2> {
  %y = mask.convert %x : !mask.bool<12, 2> -> !mask.modq<3329, 2>
  return %y : !mask.modq<3329, 2>
}

// CHECK-LABEL: func.func @one_share_is_its_own_conversion
// CHECK-NEXT:    mask.cast
// CHECK-NEXT:    return
func.func @one_share_is_its_own_conversion(%x: !mask.bool<8, 1>) -> !mask.mod2k<8, 1> {
  %y = mask.convert %x : !mask.bool<8, 1> -> !mask.mod2k<8, 1>
  return %y : !mask.mod2k<8, 1>
}
