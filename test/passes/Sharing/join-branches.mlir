// RUN: maskc-opt %s --split-input-file --mask-join-branches | FileCheck %s

// CHECK-LABEL: func.func @otherwise_becomes_else
// CHECK-SAME:  (%[[P:.+]]: i32, %[[OLD:.+]]: i32, %[[A:.+]]: i32, %[[B:.+]]: i32)
// CHECK:         %[[BOTH:.+]]:2 = scf.if
// CHECK-NEXT:      scf.yield %[[A]], %[[A]]
// CHECK-NEXT:    } else {
// CHECK-NEXT:      scf.yield %[[OLD]], %[[B]]
// CHECK-NEXT:    }
// CHECK-NEXT:    return %[[BOTH]]#1
func.func @otherwise_becomes_else(%p: i32, %old: i32, %a: i32, %b: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %is = arith.cmpi ne, %p, %zero : i32
  %first = scf.if %is -> i32 { scf.yield %a : i32 } else { scf.yield %old : i32 }
  %not = arith.cmpi eq, %p, %zero : i32
  %second = scf.if %not -> i32 { scf.yield %b : i32 } else { scf.yield %first : i32 }
  return %second : i32
}

// -----

// CHECK-LABEL:   func.func @the_same_test_twice_stays
// CHECK-COUNT-2:   scf.if
func.func @the_same_test_twice_stays(%is: i1) {
  scf.if %is { mask.fail 1 }
  scf.if %is { mask.fail 2 }
  return
}
