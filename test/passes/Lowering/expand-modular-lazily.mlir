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

!r = !mask.word<23>

// CHECK-LABEL: func.func @a_sum_of_products_is_reduced_once
// CHECK:         %[[FIRST:.+]]:2 = mask.word.dsp umull
// CHECK:         %[[SECOND:.+]]:2 = mask.word.dsp umlal %{{.+}}, %{{.+}}, %[[FIRST]]#0, %[[FIRST]]#1
// CHECK:         %[[THIRD:.+]]:2 = mask.word.dsp umlal %{{.+}}, %{{.+}}, %[[SECOND]]#0, %[[SECOND]]#1
// CHECK:         mask.word.dsp umlal %{{.+}}, %{{.+}}, %[[THIRD]]#0, %[[THIRD]]#1
// CHECK-COUNT-1: mask.word.sar
// CHECK-NOT:     mask.word.{{sar|dsp}}
func.func @a_sum_of_products_is_reduced_once(%x: !r, %y: !r, %p: i32, %k: i32) -> !r {
  %z = mask.domain -> !r {
    %a = mask.word.mul %x, %p mod 8380417 : !r, i32
    %b = mask.word.mul %y, %k mod 8380417 : !r, i32
    %sum = mask.word.add %a, %b mod 8380417 : !r
    %c = mask.word.mul %y, %p mod 8380417 : !r, i32
    %rest = mask.word.sub %sum, %c mod 8380417 : !r
    mask.yield %rest : !r
  }
  return %z : !r
}

// CHECK-LABEL: func.func @a_leaf_reduces_every_product
// CHECK-NOT:     mask.word.dsp
func.func @a_leaf_reduces_every_product(%x: !r, %y: !r, %p: i32) -> !r {
  %z = mask.leaf sni -> !r {
    %sum = mask.domain -> !r {
      %a = mask.word.mul %x, %p mod 8380417 : !r, i32
      %b = mask.word.mul %y, %p mod 8380417 : !r, i32
      %c = mask.word.add %a, %b mod 8380417 : !r
      mask.yield %c : !r
    }
    mask.yield %sum : !r
  }
  return %z : !r
}
