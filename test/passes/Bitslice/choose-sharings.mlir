// RUN: maskc-opt %s --mask-choose-sharings --split-input-file --verify-diagnostics | FileCheck %s

!u = !mask.uint<16, 2>
!a = !mask.mod2k<16, 2>
!b = !mask.bool<16, 2>

// One adder is cheaper than three conversions.
// CHECK-LABEL: func.func @a_sum_between_boolean_work_stays_boolean(%arg0: !mask.bool<16, 2>
// CHECK-NEXT:    %[[SUM:.+]] = mask.secadd %arg0, %arg1
// CHECK-NEXT:    mask.xor %[[SUM]], %arg0
// CHECK-NOT:     mask.convert
func.func @a_sum_between_boolean_work_stays_boolean(%x: !u, %y: !u) -> !u {
  %sum = mask.add %x, %y : !u
  %z = mask.xor %sum, %x : !u
  return %z : !u
}

// CHECK-LABEL: func.func @one_conversion_serves_every_use
// CHECK-NEXT:    %[[SUM:.+]] = mask.add %arg0, %arg1 : !mask.mod2k
// CHECK-NEXT:    %[[BITS:.+]] = mask.convert %[[SUM]] : !mask.mod2k<16, 2> -> !mask.bool<16, 2>
// CHECK-NEXT:    mask.secand pini %[[BITS]], %[[BITS]]
// CHECK-NOT:     mask.convert
func.func @one_conversion_serves_every_use(%a: !a, %b: !a) -> !u {
  %x = mask.convert %a : !a -> !u
  %y = mask.convert %b : !a -> !u
  %sum = mask.add %x, %y : !u
  %z = mask.secand pini %sum, %sum : !u
  return %z : !u
}

// CHECK-LABEL: func.func @a_long_sum_is_arithmetic
// CHECK:         %[[X:.+]] = mask.convert %arg0 : !mask.bool<16, 2> -> !mask.mod2k<16, 2>
// CHECK:         %[[TOTAL:.+]] = scf.for {{.*}} -> (!mask.mod2k<16, 2>)
// CHECK-NEXT:      mask.add %{{.+}}, %[[X]]
// CHECK:         mask.convert %[[TOTAL]]
func.func @a_long_sum_is_arithmetic(%x: !u) -> !u {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %zero = mask.literal 0 : !u
  %total = scf.for %i = %c0 to %c9 step %c1 iter_args(%sum = %zero) -> !u {
    %next = mask.add %sum, %x : !u
    scf.yield %next : !u
  }
  return %total : !u
}

// CHECK-LABEL: func.func @a_shift_of_arithmetic_shares_is_a_product
// CHECK:         %[[EIGHT:.+]] = arith.constant 8
// CHECK-NEXT:    %[[Y:.+]] = mask.mul %arg0, %[[EIGHT]]
// CHECK-NEXT:    return %[[Y]]
func.func @a_shift_of_arithmetic_shares_is_a_product(%a: !a) -> !a {
  %c3 = arith.constant 3 : i32
  %x = mask.convert %a : !a -> !u
  %y = mask.shl %x, %c3 : !u, i32
  %z = mask.convert %y : !u -> !a
  return %z : !a
}

// -----

func.func @an_array_has_one_kind() {
  %open = memref.alloca() : memref<4x!mask.uint<8, 2>>
  %bits = mask.pin %open : memref<4x!mask.uint<8, 2>> -> memref<4x!mask.bool<8, 2>>
  // expected-error @+1 {{needed both with Boolean and with arithmetic shares}}
  %numbers = mask.pin %open : memref<4x!mask.uint<8, 2>> -> memref<4x!mask.mod2k<8, 2>>
  return
}
