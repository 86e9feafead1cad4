// RUN: maskc-opt %s --split-input-file --mask-wrap-entry --mask-inline --mask-choose-gates | FileCheck %s

!b = !mask.bool<32, 5>

// The first gate passes no probe on to x, so the second has a fresh operand too.
// CHECK-LABEL: func.func @one_operand_is_fresh
// CHECK:         mask.secand isw
// CHECK-NEXT:    mask.secand isw
func.func @one_operand_is_fresh(%x: !b) -> !b attributes {mask.claim = "pini"} {
  %fresh = mask.refresh sni %x : !b
  %y = mask.secand pini %x, %fresh {mask.plain} : !b
  %z = mask.secand pini %y, %x {mask.plain} : !b
  return %z : !b
}

// -----

!b = !mask.bool<32, 5>

// CHECK-LABEL: func.func @without_a_claim_it_stays_pini
// CHECK:         mask.secand pini
func.func @without_a_claim_it_stays_pini(%x: !b, %y: !b) -> !b {
  %z = mask.secand pini %x, %y {mask.plain} : !b
  return %z : !b
}

// -----

!b = !mask.bool<32, 5>

// CHECK-LABEL: func.func @only_independent_operands
// CHECK:         mask.secand isw
// CHECK:         mask.secand pini
func.func @only_independent_operands(%x: !b, %y: !b) -> !b attributes {mask.claim = "ni"} {
  %z = mask.secand pini %x, %y {mask.plain} : !b
  %sum = mask.xor %z, %x : !b
  %w = mask.secand pini %sum, %z {mask.plain} : !b
  return %w : !b
}

// -----

!b = !mask.bool<32, 5>

// CHECK-LABEL: func.func @gates_that_stay
// CHECK-NOT:     mask.secand isw
func.func @gates_that_stay(%x: !b, %y: !b) -> (!b, !b, !b) attributes {mask.claim = "ni"} {
  %named = mask.secand pini %x, %y : !b
  %few = mask.secand pini %x, %y among 7 {mask.plain} : !b
  %fresh = mask.fresh : !b
  %converting = mask.secand pini %x, %fresh {mask.plain} : !b
  return %named, %few, %converting : !b, !b, !b
}

// -----

!b = !mask.bool<32, 4>

// CHECK-LABEL: func.func @pini_draws_less_at_order_3
// CHECK:         mask.secand pini
func.func @pini_draws_less_at_order_3(%x: !b, %y: !b) -> !b attributes {mask.claim = "ni"} {
  %z = mask.secand pini %x, %y {mask.plain} : !b
  return %z : !b
}
