// RUN: maskc-opt %s --split-input-file --mask-form-sharewise --mask-expand-gadgets=keep-sharewise --mask-mark-composing \
// RUN:   | FileCheck %s

!b = !mask.bool<32, 2>

// CHECK-LABEL: func.func @among_gates
// CHECK:         mask.sharewise
// CHECK:         {mask.composes}
// CHECK:         mask.leaf builtin pini
// CHECK:         {mask.composes}
func.func @among_gates(%x: !b, %y: !b) -> !b {
  %sum = mask.xor %x, %y : !b, !b
  %z = mask.secand pini %sum, %y : !b
  return %z : !b
}

// -----

!b = !mask.bool<32, 2>

// CHECK-LABEL: func.func @a_weak_leaf_forbids_it
// CHECK-NOT:     mask.composes
func.func @a_weak_leaf_forbids_it(%x: !b, %y: !b) -> !b {
  %sum = mask.xor %x, %y : !b, !b
  %z = mask.secand pini %sum, %y : !b
  mask.leaf ni {
  }
  return %z : !b
}
