// RUN: maskc-opt %s | maskc-opt | FileCheck %s
// RUN: maskc-opt %s --mlir-print-op-generic | maskc-opt | FileCheck %s

!b = !mask.bool<8, 2>
!a = !mask.mod2k<4, 2>
!q = !mask.modq<3329, 2>

// CHECK-LABEL: func.func @gadgets
// CHECK-NEXT: %0 = mask.secand isw %arg0, %arg1 : !mask.bool<8, 2>
// CHECK-NEXT: %1 = mask.secand pini %0, %arg1 : !mask.bool<8, 2>
// CHECK-NEXT: %2 = mask.refresh sni %1 : !mask.bool<8, 2>
// CHECK-NEXT: %3 = mask.refresh linear %arg2 : !mask.mod2k<4, 2>
// CHECK-NEXT: mask.rotate_by_share %2, %3 : !mask.bool<8, 2>, !mask.mod2k<4, 2>
func.func @gadgets(%x: !b, %y: !b, %amount: !a) {
  %0 = mask.secand isw %x, %y : !b
  %1 = mask.secand pini %0, %y : !b
  %2 = mask.refresh sni %1 : !b
  %3 = mask.refresh linear %amount : !a
  %4 = mask.rotate_by_share %2, %3 : !b, !a
  return
}

// CHECK-LABEL: func.func @boolean
// CHECK-NEXT: %0 = mask.xor %arg0, %arg0 : !mask.bool<8, 2>{{$}}
// CHECK-NEXT: %1 = mask.xor %0, %arg1 : !mask.bool<8, 2>, i32
// CHECK-NEXT: %2 = mask.and %1, %arg1 : !mask.bool<8, 2>, i32
// CHECK-NEXT: %3 = mask.shl %2, %arg1 : !mask.bool<8, 2>, i32
// CHECK-NEXT: %4 = mask.shr %3, %arg1 : !mask.bool<8, 2>, i32
// CHECK-NEXT: %5 = mask.rotl %4, %arg1 : !mask.bool<8, 2>, i32
// CHECK-NEXT: %6 = mask.sharewise_parity %5 masks [170, 204] : !mask.bool<8, 2> -> !mask.bool<2, 2>
// CHECK-NEXT: mask.resize %6 : !mask.bool<2, 2> -> !mask.bool<8, 2>
func.func @boolean(%x: !b, %k: i32) {
  %0 = mask.xor %x, %x : !b
  %1 = mask.xor %0, %k : !b, i32
  %2 = mask.and %1, %k : !b, i32
  %3 = mask.shl %2, %k : !b, i32
  %4 = mask.shr %3, %k : !b, i32
  %5 = mask.rotl %4, %k : !b, i32
  %6 = mask.sharewise_parity %5 masks [170, 204] : !b -> !mask.bool<2, 2>
  %7 = mask.resize %6 : !mask.bool<2, 2> -> !b
  return
}

// CHECK-LABEL: func.func @arithmetic
// CHECK-NEXT: %0 = mask.embed %arg1 : !mask.modq<3329, 2>
// CHECK-NEXT: %1 = mask.add %0, %arg0 : !mask.modq<3329, 2>{{$}}
// CHECK-NEXT: %2 = mask.sub %1, %arg1 : !mask.modq<3329, 2>, i32
// CHECK-NEXT: mask.mul %2, %arg1 : !mask.modq<3329, 2>, i32
func.func @arithmetic(%x: !q, %k: i32) {
  %0 = mask.embed %k : !q
  %1 = mask.add %0, %x : !q
  %2 = mask.sub %1, %k : !q, i32
  %3 = mask.mul %2, %k : !q, i32
  return
}

// CHECK-LABEL: func.func @between_levels
// CHECK-NEXT: %0:2 = mask.unpack %arg0 : !mask.modq<3329, 2>
// CHECK-NEXT: mask.pack %0#1, %0#0 : !mask.bool<12, 2>
// CHECK-NEXT: %[[ROW:.+]] = mask.row %arg1[%arg2] : memref<4x!mask.bool<8, 2>>
// CHECK-NEXT: return %[[ROW]] : memref<4x!mask.word<8>>
func.func @between_levels(%x: !q, %array: memref<4x!b>, %i: index) -> memref<4x!mask.word<8>> {
  %x0, %x1 = mask.unpack %x : !q
  %y = mask.pack %x1, %x0 : !mask.bool<12, 2>
  %row = mask.row %array[%i] : memref<4x!b>
  return %row : memref<4x!mask.word<8>>
}

// CHECK-LABEL: func.func @sharewise
// CHECK-NEXT: mask.sharewise %[[I:.+]] (%[[X:.+]] = %arg0 : !mask.bool<8, 2>, %[[ROW:.+]] = %arg1 : memref<4x!mask.bool<8, 2>>) -> !mask.bool<8, 2> {
// CHECK-NEXT:   memref.store %[[X]], %[[ROW]][%[[I]]] : memref<4x!mask.word<8>>
// CHECK-NEXT:   mask.yield %[[X]] : !mask.word<8>
// CHECK-NEXT: }
// CHECK-NEXT: mask.sharewise %{{.+}} (%{{.+}} = %arg0 : !mask.bool<8, 2>) {
// CHECK-NEXT: }
func.func @sharewise(%x: !b, %array: memref<4x!b>) {
  %y = mask.sharewise %i (%share = %x : !b, %row = %array : memref<4x!b>) -> !b {
    memref.store %share, %row[%i] : memref<4x!mask.word<8>>
    mask.yield %share : !mask.word<8>
  }
  mask.sharewise %i (%share = %x : !b) {}
  return
}
