// RUN: maskc-opt %s --mask-simplify | FileCheck %s

!w = !mask.word<64>

// CHECK-LABEL: func.func @shifts_are_mod_64_if_either_end_is_wide
// CHECK-DAG: %[[UP:.+]] = mask.word.constant 3298534883328 : !mask.word<64>
// CHECK-DAG: %[[DOWN:.+]] = mask.word.constant 3 : !mask.word<8>
// CHECK-DAG: %[[NARROW:.+]] = mask.word.constant 768 : !mask.word<32>
// CHECK:     return %[[UP]], %[[DOWN]], %[[NARROW]]
func.func @shifts_are_mod_64_if_either_end_is_wide() -> (!w, !mask.word<8>, !mask.word<32>) {
  %three = arith.constant 3 : i32
  %by = arith.constant 104 : i32
  %up = mask.word.shl %three, %by : i32 -> !w
  %down = mask.word.shr %up, %by : !w, i32 -> !mask.word<8>
  %narrow = mask.word.shl %three, %by : i32 -> !mask.word<32>
  return %up, %down, %narrow : !w, !mask.word<8>, !mask.word<32>
}

// CHECK-LABEL: func.func @sums_and_rotations_wrap_at_64_bits
// CHECK-DAG: %[[SUM:.+]] = mask.word.constant 1 :
// CHECK-DAG: %[[TURNED:.+]] = mask.word.constant -3 :
// CHECK:     return %[[SUM]], %[[TURNED]]
func.func @sums_and_rotations_wrap_at_64_bits() -> (!w, !w) {
  %x = mask.word.constant -2 : !w
  %three = arith.constant 3 : i32
  %one = arith.constant 1 : i32
  %sum = mask.word.add %x, %three : !w, i32
  %turned = mask.word.rotl %x, %one : !w, i32
  return %sum, %turned : !w, !w
}
