// RUN: maskc-opt %s --mask-pair-halfwords | FileCheck %s

!w = !mask.word<12>
!h = !mask.word<16>
!s = !mask.word<32>

// CHECK-LABEL: func.func @two_products_in_one
// CHECK:       %[[X:.+]] = mask.load_word %arg0
// CHECK:       %[[Y:.+]] = mask.load_word %arg1
// CHECK-NEXT:  %[[SUM:.+]] = mask.word.dsp smuad %[[X]], %[[Y]]
// CHECK-NEXT:  mask.yield %[[SUM]]
func.func @two_products_in_one(%x: memref<8x!w>, %y: memref<8x!w>) -> !s {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = mask.domain -> !s {
    %x0 = memref.load %x[%c0] : memref<8x!w>
    %x1 = memref.load %x[%c1] : memref<8x!w>
    %y0 = memref.load %y[%c0] : memref<8x!w>
    %y1 = memref.load %y[%c1] : memref<8x!w>
    %a = mask.word.mul %x0, %y0 : !w -> !s
    %b = mask.word.mul %x1, %y1 : !w -> !s
    %sum = mask.word.add %a, %b : !s
    mask.yield %sum : !s
  }
  return %z : !s
}

// CHECK-LABEL: func.func @crossed
// CHECK:       mask.word.dsp smuadx
func.func @crossed(%x: memref<8x!w>, %y: memref<8x!w>) -> !s {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = mask.domain -> !s {
    %x0 = memref.load %x[%c0] : memref<8x!w>
    %x1 = memref.load %x[%c1] : memref<8x!w>
    %y0 = memref.load %y[%c1] : memref<8x!w>
    %y1 = memref.load %y[%c0] : memref<8x!w>
    %a = mask.word.mul %x0, %y0 : !w -> !s
    %b = mask.word.mul %x1, %y1 : !w -> !s
    %sum = mask.word.add %a, %b : !s
    mask.yield %sum : !s
  }
  return %z : !s
}

// Twice (-2^15)^2 does not fit in a signed word.
// CHECK-LABEL: func.func @no_share_sets_q
// CHECK:       mask.word.dsp smlald
func.func @no_share_sets_q(%x: memref<8x!h>, %y: memref<8x!h>) -> !h {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = mask.domain -> !h {
    %x0 = memref.load %x[%c0] : memref<8x!h>
    %x1 = memref.load %x[%c1] : memref<8x!h>
    %y0 = memref.load %y[%c0] : memref<8x!h>
    %y1 = memref.load %y[%c1] : memref<8x!h>
    %a = mask.word.mul %x0, %y0 : !h
    %b = mask.word.mul %x1, %y1 : !h
    %sum = mask.word.add %a, %b : !h
    mask.yield %sum : !h
  }
  return %z : !h
}

// CHECK-LABEL: func.func @not_for_two_unsigned_factors
// CHECK-NOT:   {{load_word|dsp}}
func.func @not_for_two_unsigned_factors(%x: memref<8x!h>, %y: memref<8x!h>) -> !s {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = mask.domain -> !s {
    %x0 = memref.load %x[%c0] : memref<8x!h>
    %x1 = memref.load %x[%c1] : memref<8x!h>
    %y0 = memref.load %y[%c0] : memref<8x!h>
    %y1 = memref.load %y[%c1] : memref<8x!h>
    %a = mask.word.mul %x0, %y0 : !h -> !s
    %b = mask.word.mul %x1, %y1 : !h -> !s
    %sum = mask.word.add %a, %b : !s
    mask.yield %sum : !s
  }
  return %z : !s
}

// CHECK-LABEL: func.func @not_across_two_words
// CHECK-NOT:   {{load_word|dsp}}
func.func @not_across_two_words(%x: memref<8x!w>, %y: memref<8x!w>) -> !s {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %z = mask.domain -> !s {
    %x0 = memref.load %x[%c1] : memref<8x!w>
    %x1 = memref.load %x[%c2] : memref<8x!w>
    %y0 = memref.load %y[%c1] : memref<8x!w>
    %y1 = memref.load %y[%c2] : memref<8x!w>
    %a = mask.word.mul %x0, %y0 : !w -> !s
    %b = mask.word.mul %x1, %y1 : !w -> !s
    %sum = mask.word.add %a, %b : !s
    mask.yield %sum : !s
  }
  return %z : !s
}

// CHECK-LABEL: func.func @not_at_an_index_that_may_be_odd
// CHECK-NOT:   {{load_word|dsp}}
func.func @not_at_an_index_that_may_be_odd(%x: memref<8x!w>, %y: memref<8x!w>, %at: index) -> !s {
  %c1 = arith.constant 1 : index
  %next = arith.addi %at, %c1 : index
  %z = mask.domain -> !s {
    %x0 = memref.load %x[%at] : memref<8x!w>
    %x1 = memref.load %x[%next] : memref<8x!w>
    %y0 = memref.load %y[%at] : memref<8x!w>
    %y1 = memref.load %y[%next] : memref<8x!w>
    %a = mask.word.mul %x0, %y0 : !w -> !s
    %b = mask.word.mul %x1, %y1 : !w -> !s
    %sum = mask.word.add %a, %b : !s
    mask.yield %sum : !s
  }
  return %z : !s
}

// CHECK-LABEL: func.func @not_past_a_store
// CHECK-NOT:   mask.load_word %arg0
// CHECK:       mask.word.dsp smulbb
// CHECK-NEXT:  mask.word.dsp smlabt
func.func @not_past_a_store(%x: memref<8x!w>, %y: memref<8x!w>, %new: !w) -> !s {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = mask.domain -> !s {
    %x0 = memref.load %x[%c0] : memref<8x!w>
    memref.store %new, %x[%c1] : memref<8x!w>
    %x1 = memref.load %x[%c1] : memref<8x!w>
    %y0 = memref.load %y[%c0] : memref<8x!w>
    %y1 = memref.load %y[%c1] : memref<8x!w>
    %a = mask.word.mul %x0, %y0 : !w -> !s
    %b = mask.word.mul %x1, %y1 : !w -> !s
    %sum = mask.word.add %a, %b : !s
    mask.yield %sum : !s
  }
  return %z : !s
}

// CHECK-LABEL: func.func @not_if_a_half_has_another_use
// CHECK-NOT:   mask.load_word %arg0
// CHECK:       mask.word.dsp smulbb
// CHECK-NEXT:  mask.word.dsp smlabt
func.func @not_if_a_half_has_another_use(%x: memref<8x!w>, %y: memref<8x!w>) -> !s {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %z = mask.domain -> !s {
    %x0 = memref.load %x[%c0] : memref<8x!w>
    %x1 = memref.load %x[%c1] : memref<8x!w>
    %y0 = memref.load %y[%c0] : memref<8x!w>
    %y1 = memref.load %y[%c1] : memref<8x!w>
    %a = mask.word.mul %x0, %y0 : !w -> !s
    %b = mask.word.mul %x1, %y1 : !w -> !s
    %sum = mask.word.add %a, %b : !s
    memref.store %x1, %x[%c2] : memref<8x!w>
    mask.yield %sum : !s
  }
  return %z : !s
}

// CHECK-LABEL: func.func @not_in_a_leaf
// CHECK-NOT:   {{load_word|dsp}}
func.func @not_in_a_leaf(%x: memref<8x!w>, %y: memref<8x!w>) -> !s {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %z = mask.leaf pini -> !s {
    %inner = mask.domain -> !s {
      %x0 = memref.load %x[%c0] : memref<8x!w>
      %x1 = memref.load %x[%c1] : memref<8x!w>
      %y0 = memref.load %y[%c0] : memref<8x!w>
      %y1 = memref.load %y[%c1] : memref<8x!w>
      %a = mask.word.mul %x0, %y0 : !w -> !s
      %b = mask.word.mul %x1, %y1 : !w -> !s
      %sum = mask.word.add %a, %b : !s
      mask.yield %sum : !s
    }
    mask.yield %inner : !s
  }
  return %z : !s
}

// The counter steps by words, so that the back end can carry a pointer.
// CHECK-LABEL: func.func @a_loop_with_even_steps
// CHECK:       scf.for %{{.+}} = %c0 to %c4 step %c1
// CHECK:         mask.word.dsp smuad
func.func @a_loop_with_even_steps(%x: memref<8x!w>, %y: memref<8x!s>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  mask.domain {
    scf.for %i = %c0 to %c8 step %c2 {
      %next = arith.addi %i, %c1 : index
      %x0 = memref.load %x[%i] : memref<8x!w>
      %x1 = memref.load %x[%next] : memref<8x!w>
      %a = mask.word.mul %x0, %x0 : !w -> !s
      %b = mask.word.mul %x1, %x1 : !w -> !s
      %sum = mask.word.add %a, %b : !s
      memref.store %sum, %y[%i] : memref<8x!s>
    }
    mask.yield
  }
  return
}
