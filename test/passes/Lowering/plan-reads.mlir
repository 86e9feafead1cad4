// RUN: maskc-opt %s --mask-plan-randomness='capacity=4 reads' --mask-simplify | FileCheck %s --implicit-check-not=mask.fill

!w = !mask.word<32>
func.func @use(%x: !w) { return }

// CHECK-LABEL: func.func @each_strip_ends_with_a_test
// CHECK:      scf.for
// CHECK:        scf.for
// CHECK-NEXT:     mask.random
// CHECK:        }
// CHECK-NEXT:   mask.fill %{{.+}}, %c0
func.func @each_strip_ends_with_a_test() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %r = mask.random : !w
    func.call @use(%r) : (!w) -> ()
  }
  return
}

// CHECK-LABEL: func.func @test_comes_before_a_value_is_revealed
// CHECK:      mask.random
// CHECK-NEXT: mask.fill %{{.+}}, %c0
// CHECK-NEXT: mask.word.reveal
func.func @test_comes_before_a_value_is_revealed() -> i32 {
  %r = mask.random : !w
  %public = mask.word.reveal %r : !w
  return %public : i32
}

// CHECK-LABEL: func.func @leaf_that_reveals_gets_a_buffer
// CHECK:      mask.fill %{{.+}}, %c1
// CHECK-NOT:  mask.random
// CHECK:      return
func.func @leaf_that_reveals_gets_a_buffer() {
  mask.leaf sni {
    %r = mask.random : !w
    %public = mask.word.reveal %r : !w
  }
  return
}
