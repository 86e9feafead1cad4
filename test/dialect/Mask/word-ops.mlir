// RUN: maskc-opt %s | maskc-opt | FileCheck %s
// RUN: maskc-opt %s --mlir-print-op-generic | maskc-opt | FileCheck %s

!w = !mask.word<12>

// CHECK-LABEL: func.func @sources
// CHECK-NEXT: mask.word.constant 4294967295 : !mask.word<32>
// CHECK-NEXT: %[[R:.+]] = mask.random : !mask.word<12>
// CHECK-NEXT: mask.word.resize %arg0 : i32 -> !mask.word<12>
// CHECK-NEXT: mask.word.resize exact %[[R]] : !mask.word<12> -> !mask.word<4>
func.func @sources(%k: i32) {
  %0 = mask.word.constant 0xffffffff : !mask.word<32>
  %1 = mask.random : !w
  %2 = mask.word.resize %k : i32 -> !w
  %3 = mask.word.resize exact %1 : !w -> !mask.word<4>
  return
}

// CHECK-LABEL: func.func @types_are_given_only_where_they_differ
// CHECK-NEXT: %0 = mask.word.and %arg0, %arg0 : !mask.word<12>{{$}}
// CHECK-NEXT: %1 = mask.word.or %0, %arg1 : !mask.word<12>, i32{{$}}
// CHECK-NEXT: %2 = mask.word.xor %arg1, %1 : i32, !mask.word<12> -> !mask.word<12>
// CHECK-NEXT: %3 = mask.word.mulhi %2, %2 : !mask.word<12> -> !mask.word<32>
// CHECK-NEXT: %4 = mask.word.shl %3, %arg1 : !mask.word<32>, i32
// CHECK-NEXT: %5 = mask.word.shr %4, %arg1 : !mask.word<32>, i32
// CHECK-NEXT: %6 = mask.word.sar %5, %arg1 : !mask.word<32>, i32
// CHECK-NEXT: mask.word.rotl %6, %arg0 : !mask.word<32>, !mask.word<12>
func.func @types_are_given_only_where_they_differ(%x: !w, %k: i32) {
  %0 = mask.word.and %x, %x : !w
  %1 = mask.word.or %0, %k : !w, i32
  %2 = mask.word.xor %k, %1 : i32, !w -> !w
  %3 = mask.word.mulhi %2, %2 : !w -> !mask.word<32>
  %4 = mask.word.shl %3, %k : !mask.word<32>, i32
  %5 = mask.word.shr %4, %k : !mask.word<32>, i32
  %6 = mask.word.sar %5, %k : !mask.word<32>, i32
  %7 = mask.word.rotl %6, %x : !mask.word<32>, !w
  return
}

// CHECK-LABEL: func.func @modulus_is_optional
// CHECK-NEXT: %0 = mask.word.add %arg0, %arg0 : !mask.word<12>
// CHECK-NEXT: %1 = mask.word.add %0, %arg0 mod 3329 : !mask.word<12>
// CHECK-NEXT: %2 = mask.word.sub %1, %arg0 mod 3329 : !mask.word<12>
// CHECK-NEXT: mask.word.mul %2, %arg0 mod 3329 : !mask.word<12>
func.func @modulus_is_optional(%x: !w) {
  %0 = mask.word.add %x, %x : !w
  %1 = mask.word.add %0, %x mod 3329 : !w
  %2 = mask.word.sub %1, %x mod 3329 : !w
  %3 = mask.word.mul %2, %x mod 3329 : !w
  return
}
