// RUN: maskc-opt %s --mask-split-words --split-input-file --verify-diagnostics | FileCheck %s

!w = !mask.word<40>
!row = memref<2x!w>

// CHECK-LABEL: func.func @a_sum_is_one_domain
// CHECK-NEXT: %[[X0:.+]] = mask.load_half %arg0[%arg1] : {{.*}} -> !mask.word<32>
// CHECK-NEXT: %[[X1:.+]] = mask.load_half high %arg0[%arg1] : {{.*}} -> !mask.word<8>
// CHECK-NEXT: %[[R0:.+]] = mask.random : !mask.word<32>
// CHECK-NEXT: %[[R1:.+]] = mask.random : !mask.word<8>
// CHECK-NEXT: %[[SUM:.+]]:2 = mask.domain -> !mask.word<32>, !mask.word<8>
// CHECK-NEXT:   mask.word.add %[[X0]], %[[R0]]
// CHECK:        %[[CARRY:.+]] = mask.word.shr
// CHECK-NEXT:   %[[HIGH:.+]] = mask.word.add %[[X1]], %[[R1]]
// CHECK-NEXT:   mask.word.add %[[HIGH]], %[[CARRY]]
// CHECK:      mask.store_halves %[[SUM]]#0, %[[SUM]]#1, %arg0[%arg1]
func.func @a_sum_is_one_domain(%row: !row, %i: index) {
  %x = memref.load %row[%i] : !row
  %r = mask.random : !w
  %y = mask.word.add %x, %r : !w
  memref.store %y, %row[%i] : !row
  return
}

// CHECK-LABEL: func.func @a_wide_table_is_two
// CHECK-NEXT: %[[LOW:.+]] = mask.table : memref<2x!mask.word<32>>
// CHECK-NEXT: %[[HIGH:.+]] = mask.table : memref<2x!mask.word<8>>
// CHECK-NEXT: %[[K0:.+]] = mask.word.constant 2 :
// CHECK-NEXT: %[[K1:.+]] = mask.word.constant 1 :
// CHECK-NEXT: memref.store %[[K0]], %[[LOW]]
// CHECK-NEXT: memref.store %[[K1]], %[[HIGH]]
// CHECK-NEXT: mask.lookup %[[LOW]][%arg1]
// CHECK-NEXT: mask.lookup %[[HIGH]][%arg1]
func.func @a_wide_table_is_two(%at: index, %i: !mask.word<1>) {
  %t = mask.table : !row
  %k = mask.word.constant 0x100000002 : !w
  memref.store %k, %t[%at] : !row
  %x = mask.lookup %t[%i] : !row, !mask.word<1> -> !w
  return
}

// CHECK-LABEL: func.func @loops_and_branches_carry_halves
// CHECK:      %[[LAST:.+]]:3 = scf.for {{.*}} iter_args(%[[X0:[^ ]+]] = %{{[^ ]+}}, %[[X1:[^ ]+]] = %{{[^ ]+}}, %[[N:[^ ]+]] = %arg1)
// CHECK-NEXT:   %[[NEXT:.+]]:2 = scf.if
// CHECK:          scf.yield
// CHECK:          scf.yield %[[X0]], %[[X1]]
// CHECK:        scf.yield %[[NEXT]]#0, %[[NEXT]]#1, %[[N]]
// CHECK:      mask.store_halves %[[LAST]]#0, %[[LAST]]#1, %arg0[%[[LAST]]#2]
func.func @loops_and_branches_carry_halves(%row: !row, %n: index, %flag: i1) {
  %first = mask.random : !w
  %last:2 = scf.for %i = %n to %n step %n iter_args(%x = %first, %m = %n) -> (!w, index) {
    %next = scf.if %flag -> !w {
      %y = mask.word.xor %x, %first : !w
      scf.yield %y : !w
    } else {
      scf.yield %x : !w
    }
    scf.yield %next, %m : !w, index
  }
  memref.store %last#0, %row[%last#1] : !row
  return
}

// -----
// expected-error @+1 {{passes wide words, so it must be inlined first}}
func.func @wide_argument(%x: !mask.word<33>) {
  return
}
