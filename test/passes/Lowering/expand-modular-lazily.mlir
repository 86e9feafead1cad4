// RUN: maskc-opt %s --mask-expand-modular | FileCheck %s

!w = !mask.word<12>
!big = !mask.word<31>

// A reduction ends in a correction, which has one `sar`, or takes an exact quotient.
// CHECK-LABEL: func.func @a_domain_reduces_what_leaves_it
// CHECK-NOT:     mask.word.sar
// CHECK:         mask.word.mulhi
// CHECK-NOT:     mask.word.{{sar|mulhi}}
func.func @a_domain_reduces_what_leaves_it(%x: !w, %y: !w) -> !w {
  %z = mask.domain -> !w {
    %a = mask.word.add %x, %y mod 3329 : !w
    %b = mask.word.sub %a, %x mod 3329 : !w
    %c = mask.word.mul %b, %a mod 3329 : !w
    mask.yield %c : !w
  }
  return %z : !w
}

// CHECK-LABEL: func.func @a_leaf_reduces_every_sum
// CHECK-COUNT-2: mask.word.sar
func.func @a_leaf_reduces_every_sum(%x: !w, %y: !w) -> !w {
  %z = mask.leaf sni -> !w {
    %sum = mask.domain -> !w {
      %a = mask.word.add %x, %y mod 3329 : !w
      %b = mask.word.add %a, %x mod 3329 : !w
      mask.yield %b : !w
    }
    mask.yield %sum : !w
  }
  return %z : !w
}

// CHECK-LABEL: func.func @a_sum_that_could_overflow_is_reduced_first
// CHECK-COUNT-2: mask.word.sar
func.func @a_sum_that_could_overflow_is_reduced_first(%x: !big, %y: !big) -> !big {
  %z = mask.domain -> !big {
    %a = mask.word.add %x, %y mod 2147483647 : !big
    %b = mask.word.add %a, %x mod 2147483647 : !big
    mask.yield %b : !big
  }
  return %z : !big
}
