// RUN: maskc-opt %s --mask-unroll-sums | FileCheck %s

!w = !mask.word<12>

// CHECK-LABEL: func.func @dot_product
// CHECK:          scf.for
// CHECK-COUNT-16:   mask.word.mul
// CHECK-NOT:      mask.word.mul
func.func @dot_product(%x: memref<32x!w>, %start: !w) -> !w {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %z = mask.domain -> !w {
    %total = scf.for %i = %c0 to %c32 step %c1 iter_args(%sum = %start) -> !w {
      %a = memref.load %x[%i] : memref<32x!w>
      %product = mask.word.mul %a, %a mod 3329 : !w
      %next = mask.word.add %sum, %product mod 3329 : !w
      scf.yield %next : !w
    }
    mask.yield %total : !w
  }
  return %z : !w
}

// CHECK-LABEL: func.func @not_in_a_leaf
// CHECK:       mask.word.mul
// CHECK-NOT:   mask.word.mul
func.func @not_in_a_leaf(%x: memref<32x!w>, %start: !w) -> !w {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %y = mask.leaf pini -> !w {
    %z = mask.domain -> !w {
      %total = scf.for %i = %c0 to %c32 step %c1 iter_args(%sum = %start) -> !w {
        %a = memref.load %x[%i] : memref<32x!w>
        %product = mask.word.mul %a, %a mod 3329 : !w
        %next = mask.word.add %sum, %product mod 3329 : !w
        scf.yield %next : !w
      }
      mask.yield %total : !w
    }
    mask.yield %z : !w
  }
  return %y : !w
}

// Horner's rule multiplies what it carries, and a running sum stores it.
// CHECK-LABEL:   func.func @not_for_other_loops
// CHECK-COUNT-2: mask.word.mul
// CHECK-NOT:     mask.word.mul
func.func @not_for_other_loops(%x: memref<32x!w>, %start: !w) -> !w {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %z = mask.domain -> !w {
    %value = scf.for %i = %c0 to %c32 step %c1 iter_args(%sum = %start) -> !w {
      %a = memref.load %x[%i] : memref<32x!w>
      %product = mask.word.mul %sum, %start mod 3329 : !w
      %next = mask.word.add %a, %product mod 3329 : !w
      scf.yield %next : !w
    }
    %total = scf.for %i = %c0 to %c32 step %c1 iter_args(%sum = %value) -> !w {
      %a = memref.load %x[%i] : memref<32x!w>
      %product = mask.word.mul %a, %a mod 3329 : !w
      %next = mask.word.add %sum, %product mod 3329 : !w
      memref.store %next, %x[%i] : memref<32x!w>
      scf.yield %next : !w
    }
    mask.yield %total : !w
  }
  return %z : !w
}
