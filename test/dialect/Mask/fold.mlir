// RUN: maskc-opt %s --canonicalize --cse | FileCheck %s

!w = !mask.word<8>
!wide = !mask.word<32>
!b = !mask.bool<8, 2>

// CHECK-LABEL: func.func @constants_fold_within_their_width
// CHECK-DAG: %[[AND:.+]] = mask.word.constant 2 :
// CHECK-DAG: %[[OR:.+]] = mask.word.constant 203 :
// CHECK-DAG: %[[XOR:.+]] = mask.word.constant 201 :
// CHECK-DAG: %[[ADD:.+]] = mask.word.constant 148 :
// CHECK-DAG: %[[SUB:.+]] = mask.word.constant 57 :
// CHECK-DAG: %[[MUL:.+]] = mask.word.constant 94 :
// CHECK-DAG: %[[SHL:.+]] = mask.word.constant 80 :
// CHECK-DAG: %[[SHR:.+]] = mask.word.constant 25 :
// CHECK-DAG: %[[ROTL:.+]] = mask.word.constant 86 :
// CHECK:     return %[[AND]], %[[OR]], %[[XOR]], %[[ADD]], %[[SUB]], %[[MUL]], %[[SHL]], %[[SHR]], %[[ROTL]]
func.func @constants_fold_within_their_width() -> (!w, !w, !w, !w, !w, !w, !w, !w, !w) {
  %x = mask.word.constant 202 : !w
  %y = mask.word.constant 3 : !w
  %0 = mask.word.and %x, %y : !w
  %1 = mask.word.or %x, %y : !w
  %2 = mask.word.xor %x, %y : !w
  %3 = mask.word.add %x, %x : !w
  %4 = mask.word.sub %y, %x : !w
  %5 = mask.word.mul %x, %y : !w
  %6 = mask.word.shl %x, %y : !w
  %7 = mask.word.shr %x, %y : !w
  %8 = mask.word.rotl %x, %y : !w
  return %0, %1, %2, %3, %4, %5, %6, %7, %8 : !w, !w, !w, !w, !w, !w, !w, !w, !w
}

// CHECK-LABEL: func.func @public_operands_are_unsigned_except_for_sar
// CHECK-DAG: %[[HIGH:.+]] = mask.word.constant 32 : !mask.word<32>
// CHECK-DAG: %[[SAR:.+]] = mask.word.constant 4294967292 : !mask.word<32>
// CHECK-DAG: %[[LOW:.+]] = mask.word.constant 248 : !mask.word<8>
// CHECK-DAG: %[[RESIDUE:.+]] = mask.word.constant 4 : !mask.word<8>
// CHECK:     return %[[HIGH]], %[[SAR]], %[[LOW]], %[[RESIDUE]]
func.func @public_operands_are_unsigned_except_for_sar() -> (!wide, !wide, !w, !w) {
  %x = arith.constant -8 : i32
  %y = arith.constant 33 : i32
  %0 = mask.word.mulhi %x, %y : i32 -> !wide
  %1 = mask.word.sar %x, %y : i32 -> !wide
  %2 = mask.word.resize %x : i32 -> !w
  %3 = mask.word.sub %y, %2 mod 219 : i32, !w -> !w
  return %0, %1, %2, %3 : !wide, !wide, !w, !w
}

// CHECK-LABEL: func.func @neutral_operands
// CHECK-NEXT: %[[ZERO:.+]] = mask.word.constant 0
// CHECK-NEXT: %[[NEGATED:.+]] = mask.word.sub %[[ZERO]], %arg0
// CHECK-NEXT: %[[WIDER:.+]] = mask.word.xor %arg0, %[[ZERO]]
// CHECK-NEXT: return %arg0, %[[ZERO]], %[[NEGATED]], %[[WIDER]]
func.func @neutral_operands(%x: !w) -> (!w, !w, !w, !wide) {
  %zero = mask.word.constant 0 : !w
  %ones = mask.word.constant 255 : !w
  %0 = mask.word.xor %zero, %x : !w
  %1 = mask.word.shl %0, %zero : !w
  %2 = mask.word.and %1, %ones : !w
  %same = mask.word.resize %2 : !w -> !w
  %nothing = mask.word.mul %x, %zero : !w
  %negated = mask.word.sub %zero, %x : !w
  %wider = mask.word.xor %x, %zero : !w -> !wide
  return %same, %nothing, %negated, %wider : !w, !w, !w, !wide
}

// CHECK-LABEL: func.func @masks_never_cancel
// CHECK-NEXT: %[[MASKED:.+]] = mask.word.xor %arg0, %arg2
// CHECK-NEXT: %[[SUM:.+]] = mask.word.xor %[[MASKED]], %arg1
// CHECK-NEXT: mask.word.xor %[[SUM]], %arg2
func.func @masks_never_cancel(%x: !w, %y: !w, %r: !w) -> !w {
  %masked = mask.word.xor %x, %r : !w
  %sum = mask.word.xor %masked, %y : !w
  %unmasked = mask.word.xor %sum, %r : !w
  return %unmasked : !w
}

// CHECK-LABEL: func.func @draws_are_neither_merged_nor_dropped
// CHECK-COUNT-2: mask.random
// CHECK-COUNT-2: mask.refresh
// CHECK-COUNT-2: mask.secand
// CHECK-COUNT-2: mask.rotate_by_share
func.func @draws_are_neither_merged_nor_dropped(%x: !b, %amount: !mask.mod2k<3, 2>) {
  %0 = mask.random : !w
  %1 = mask.random : !w
  %2 = mask.refresh sni %x : !b
  %3 = mask.refresh sni %x : !b
  %4 = mask.secand pini %x, %x : !b
  %5 = mask.secand pini %x, %x : !b
  %6 = mask.rotate_by_share %x, %amount : !b, !mask.mod2k<3, 2>
  %7 = mask.rotate_by_share %x, %amount : !b, !mask.mod2k<3, 2>
  return
}

// CHECK-LABEL: func.func @idle_results_are_dropped
// CHECK-NEXT: %[[KEPT:.+]] = mask.leaf pini -> !mask.word<8> {
// CHECK-NEXT:   %[[SUM:.+]] = mask.word.add
// CHECK-NEXT:   mask.yield %[[SUM]] :
// CHECK:      return %arg0, %[[KEPT]]
func.func @idle_results_are_dropped(%x: !w) -> (!w, !w) {
  %passed, %unused, %kept = mask.leaf pini -> !w, !w, !w {
    %square = mask.word.mul %x, %x : !w
    %sum = mask.word.add %x, %x : !w
    mask.yield %x, %square, %sum : !w, !w, !w
  }
  return %passed, %kept : !w, !w
}
