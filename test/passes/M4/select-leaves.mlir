// RUN: maskc-opt %s --mask-split-sharings --mask-simplify --m4-select --m4-combine | FileCheck %s

!w = !mask.word<32>
!b = !mask.bool<32, 2>

// An output that only passes through keeps its hint, and the inner leaf has none.
// CHECK-LABEL: m4.func @outputs
// CHECK:      %[[X0:.+]] = m4.ldr
// CHECK:      m4.hint begin number 2
// CHECK-NEXT: %[[Y:.+]] = m4.eor
// CHECK-NEXT: m4.hint output(%[[Y]] :
// CHECK-NEXT: m4.hint output number 1(%[[X0]] :
// CHECK-NEXT: m4.hint end
// The same work in another leaf is done again.
// CHECK:      m4.hint begin
// CHECK-NEXT: %[[Z:.+]] = m4.eor
// CHECK-NEXT: m4.hint output number 1(%[[Z]] :
// CHECK-NEXT: m4.str %[[Z]]
// CHECK-NEXT: m4.hint end
func.func @outputs(%array: memref<2x!b>, %out: memref<2x!w>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %row0 = mask.row %array[%c0] : memref<2x!b>
  %row1 = mask.row %array[%c1] : memref<2x!b>
  %x0 = memref.load %row0[%c0] : memref<2x!w>
  %x1 = memref.load %row1[%c0] : memref<2x!w>
  %same, %sum = mask.leaf ni -> !w, !w {
    %inner = mask.leaf sni -> !w {
      %y = mask.word.xor %x0, %x1 : !w
      mask.yield %y : !w
    }
    mask.yield %x0, %inner : !w, !w
  }
  %packed = mask.pack %sum, %same : !b
  %y0, %y1 = mask.unpack %packed : !b
  memref.store %y0, %out[%c0] : memref<2x!w>
  memref.store %y1, %out[%c1] : memref<2x!w>
  mask.leaf none {
    %z = mask.word.xor %x0, %x1 : !w
    memref.store %z, %row1[%c1] : memref<2x!w>
  }
  return
}
