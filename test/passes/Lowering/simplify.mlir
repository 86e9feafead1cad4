// RUN: maskc-opt %s --mask-simplify | FileCheck %s

!w = !mask.word<8>

// CHECK-LABEL: func.func @equal_words_merge_but_never_cancel
// CHECK-NEXT: %[[MASKED:.+]] = mask.word.xor %arg0, %arg1
// CHECK-NEXT: %[[UNMASKED:.+]] = mask.word.xor %[[MASKED]], %arg1
// CHECK-NEXT: return %[[MASKED]], %[[UNMASKED]]
func.func @equal_words_merge_but_never_cancel(%x: !w, %r: !w) -> (!w, !w) {
  %masked = mask.word.xor %x, %r : !w
  %again = mask.word.xor %x, %r : !w
  %unmasked = mask.word.xor %again, %r : !w
  return %masked, %unmasked : !w, !w
}

// CHECK-LABEL: func.func @only_public_work_leaves_a_domain_or_a_loop
// CHECK-NEXT: %[[SQUARE:.+]] = arith.muli
// CHECK-NEXT: scf.for
// CHECK-NEXT:   mask.domain
// CHECK-NEXT:     mask.word.and %arg0, %[[SQUARE]]
func.func @only_public_work_leaves_a_domain_or_a_loop(%x: !w, %k: i32, %array: memref<4x!w>, %n: index, %m: index) {
  scf.for %i = %n to %m step %n {
    mask.domain {
      %square = arith.muli %k, %k : i32
      %y = mask.word.and %x, %square : !w, i32
      memref.store %y, %array[%i] : memref<4x!w>
    }
  }
  return
}

// CHECK-LABEL: func.func @nothing_leaves_a_branch
// CHECK-NEXT: scf.if
// CHECK-NEXT:   arith.muli
func.func @nothing_leaves_a_branch(%k: i32, %array: memref<4xi32>, %i: index, %on: i1) {
  scf.if %on {
    %square = arith.muli %k, %k : i32
    memref.store %square, %array[%i] : memref<4xi32>
  }
  return
}

// CHECK-LABEL: func.func @idle_domain_goes
// CHECK-NEXT: return %arg0
func.func @idle_domain_goes(%x: !w) -> !w {
  %y = mask.domain -> !w {
    %zero = arith.constant 0 : i32
    %same = mask.word.xor %x, %zero : !w, i32
    mask.yield %same : !w
  }
  return %y : !w
}

// CHECK-LABEL: func.func @a_known_branch_goes_unless_it_fails
// CHECK:      scf.if %true
// CHECK-NEXT:   mask.fail
// CHECK-NOT:  scf.if
// CHECK:      return %arg1
func.func @a_known_branch_goes_unless_it_fails(%x: !w, %y: !w, %array: memref<4x!w>, %i: index) -> !w {
  %true = arith.constant true
  %false = arith.constant false
  scf.if %true {
    mask.fail -1
  }
  scf.if %false {
    memref.store %x, %array[%i] : memref<4x!w>
  }
  %z = scf.if %false -> !w {
    scf.yield %x : !w
  } else {
    scf.yield %y : !w
  }
  return %z : !w
}

// CHECK-LABEL: func.func @a_false_comparison_is_its_opposite
// CHECK-NEXT: %[[OPPOSITE:.+]] = arith.cmpi uge, %arg0, %arg1
// CHECK-NEXT: return %[[OPPOSITE]]
func.func @a_false_comparison_is_its_opposite(%p: i32, %q: i32) -> i1 {
  %zero = arith.constant 0 : i32
  %less = arith.cmpi ult, %p, %q : i32
  %number = arith.extui %less : i1 to i32
  %isFalse = arith.cmpi eq, %number, %zero : i32
  return %isFalse : i1
}

// CHECK-LABEL: func.func @branch_on_a_known_share_goes
// CHECK-NOT:     scf.if
// CHECK:         memref.store %arg1
// CHECK-NOT:     memref.store
func.func @branch_on_a_known_share_goes(%x: !w, %y: !w, %array: memref<4x!w>, %i: index) {
  %is_wanted = arith.constant false
  mask.domain {
    scf.if %is_wanted {
      memref.store %x, %array[%i] : memref<4x!w>
    } else {
      memref.store %y, %array[%i] : memref<4x!w>
    }
  }
  return
}
