// RUN: maskc-opt %s --mask-batch | FileCheck %s
// RUN: maskc-opt %s --mask-batch --mask-expand-gadgets | FileCheck %s --check-prefix=LEAF
// RUN: maskc-opt %s --mask-batch=registers=7 | FileCheck %s --check-prefix=FEW

// FEW-NOT: batched

!b = !mask.bool<32, 2>
!row = memref<2x!b>

// CHECK-LABEL: func.func @a_gate_and_its_load_pass_another_element
// CHECK:         memref.load
// CHECK-NEXT:    memref.load
// CHECK-NEXT:    mask.secand
// CHECK-NEXT:    mask.secand {{.*}} {batched}
// CHECK-NEXT:    memref.store
// LEAF-LABEL:  func.func @a_gate_and_its_load_pass_another_element
// LEAF:          mask.leaf builtin pini
// LEAF-NEXT:       mask.domain
// LEAF-COUNT-2:      mask.random
// LEAF-COUNT-6:    mask.domain
// LEAF-NOT:      mask.{{domain|leaf}}
// LEAF:          return
func.func @a_gate_and_its_load_pass_another_element(%x: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.load %x[%c0] : !row
  %first = mask.secand pini %a, %a : !b
  memref.store %first, %x[%c0] : !row
  %b = memref.load %x[%c1] : !row
  %second = mask.secand pini %b, %b : !b
  memref.store %second, %x[%c1] : !row
  return
}

// CHECK-LABEL: func.func @dependent_gates_stay_apart
// CHECK-NOT:     batched
func.func @dependent_gates_stay_apart(%x: !row, %i: index) {
  %c0 = arith.constant 0 : index
  %a = memref.load %x[%c0] : !row
  %first = mask.secand pini %a, %a : !b
  %second = mask.secand pini %first, %a : !b
  memref.store %second, %x[%c0] : !row
  %b = memref.load %x[%i] : !row
  %third = mask.secand pini %b, %b : !b
  return
}
