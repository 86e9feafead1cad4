// RUN: maskc-opt %s | maskc-opt | FileCheck %s
// RUN: maskc-opt %s --mlir-print-op-generic | maskc-opt | FileCheck %s

!w = !mask.word<32>

// CHECK-LABEL: func.func @scopes
// CHECK-NEXT: mask.leaf sni -> !mask.word<32>, i32 {
// CHECK-NEXT:   %[[INNER:.+]] = mask.domain -> !mask.word<32> {
// CHECK-NEXT:     mask.yield %arg0 : !mask.word<32>
// CHECK-NEXT:   }
// CHECK-NEXT:   mask.yield %[[INNER]], %arg1 : !mask.word<32>, i32
// CHECK:      mask.leaf none {
// CHECK-NEXT:   mask.domain {
func.func @scopes(%x: !w, %k: i32) {
  %0:2 = mask.leaf sni -> !w, i32 {
    %inner = mask.domain -> !w { mask.yield %x : !w }
    mask.yield %inner, %k : !w, i32
  }
  mask.leaf none { mask.domain {} }
  return
}

// CHECK-LABEL: func.func @memory
// CHECK-NEXT: mask.wipe %arg0 : memref<4x!mask.word<32>>
// CHECK-NEXT: mask.wipe %arg0 words 4 : memref<4x!mask.word<32>>
// CHECK-NEXT: mask.fill %arg0, %arg1 : memref<4x!mask.word<32>>
func.func @memory(%buffer: memref<4x!w>, %n: index) {
  mask.wipe %buffer : memref<4x!w>
  mask.wipe %buffer words 4 : memref<4x!w>
  mask.fill %buffer, %n : memref<4x!w>
  return
}

// CHECK-LABEL: func.func @failure
// CHECK-NEXT: mask.try @memory(%arg0, %arg1) : (memref<4x!mask.word<32>>, index)
func.func @failure(%buffer: memref<4x!w>, %n: index) -> i32 {
  %status = mask.try @memory(%buffer, %n) : (memref<4x!w>, index)
  return %status : i32
}
