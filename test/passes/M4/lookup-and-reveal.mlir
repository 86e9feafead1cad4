// RUN: maskc-opt %s --m4-select | FileCheck %s
// RUN: maskc-opt %s --mask-compile-m4=model=%models/m4.toml --m4-print -o /dev/null | %code | FileCheck %s --check-prefix=ASM

!w = !mask.word<8>
!index = !mask.word<1>

memref.global "private" constant @box : memref<2xi8> = dense<[3, 5]>

// CHECK-LABEL: m4.func @lookups
// CHECK: %[[I:.+]] = m4.ldrb secret [%arg0] {array = 2 : i32}
// CHECK: %[[TABLE:.+]] = m4.local 0
// CHECK: m4.ldrb secret [%[[TABLE]], %[[I]]]
// CHECK: %[[BOX:.+]] = m4.address @box
// CHECK: m4.ldrb public [%[[BOX]], %[[I]]] {m4.domain = 0 : i32}

// The index and the entry of a mask.table never follow each other, on the bus or in a register.
// ASM-LABEL: lookups:
// ASM:      ldrb.n [[I:r[0-9]+]], [r0, #0]
// ASM:      ldr.n r7, [sp, #0] @ clear
// ASM-NOT:  ldr.w [[I]],
// ASM:      ldr.w {{r[0-9]+}}, [{{r[0-9]+}}, [[I]], lsl #2]
func.func @lookups(%in: memref<1x!index>, %out: memref<2x!w>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %table = mask.table : memref<2x!w>
  %box = memref.get_global @box : memref<2xi8>
  %i = memref.load %in[%c0] : memref<1x!index>
  %x = mask.lookup %table[%i] : memref<2x!w>, !index -> !w
  memref.store %x, %out[%c0] : memref<2x!w>
  %y = mask.domain -> !w {
    %entry = mask.lookup %box[%i] : memref<2xi8>, !index -> !w
    mask.yield %entry : !w
  }
  memref.store %y, %out[%c1] : memref<2x!w>
  return
}

// CHECK-LABEL: m4.func @reveal
// CHECK: m4.reveal

// The shift is not merged into the move, and a public value is stored without a clear.
// ASM-LABEL: reveal:
// ASM:      lsr.w [[X:r[0-9]+]], {{r[0-9]+}}, #3
// ASM-NEXT: mov.n [[PUBLIC:r[0-9]+]], [[X]]
// ASM-NEXT: str.n [[PUBLIC]], [r1, #0]
func.func @reveal(%in: memref<1x!w>, %out: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : i32
  %x = memref.load %in[%c0] : memref<1x!w>
  %y = mask.word.shr %x, %c3 : !w, i32
  %public = mask.word.reveal %y : !w
  memref.store %public, %out[%c0] : memref<1xi32>
  return
}
