// RUN: maskc-opt %s --mask-expand-slices --split-input-file | FileCheck %s --implicit-check-not=mask.slice

// CHECK:       func.func private @[[CLEAR:clear.+]](%[[WHOLE:.+]]: memref<32xi8>, %[[START:.+]]: i32)
// CHECK:         %[[AT:.+]] = arith.index_cast %[[START]]
// CHECK:         memref.store %{{.+}}, %[[WHOLE]][%[[AT]]]
// CHECK-LABEL: func.func @callee_takes_the_start
// CHECK-NEXT:    call @[[CLEAR]](%arg0, %arg1)
func.func private @clear(%block: memref<16xi8>) {
  %first = arith.constant 0 : index
  %zero = arith.constant 0 : i8
  memref.store %zero, %block[%first] : memref<16xi8>
  return
}
func.func @callee_takes_the_start(%array: memref<32xi8>, %start: i32) {
  %block = mask.slice %array[%start] : memref<32xi8> -> memref<16xi8>
  call @clear(%block) : (memref<16xi8>) -> ()
  return
}

// -----
!bytes = memref<?x!mask.bool<8, 2>>
!word = memref<4x!mask.bool<8, 2>>

// CHECK-LABEL:   func.func @only_an_aligned_word_stays_whole
// CHECK-COUNT-4:   memref.load %arg0
// CHECK:           mask.store_word %{{.+}}, %arg0
func.func @only_an_aligned_word_stays_whole(%array: !bytes {mask.length = 1}, %n: i32, %p: i32) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : i32
  %start = arith.muli %p, %c4 : i32
  %anywhere = mask.slice %array[%p] : !bytes -> !word
  %aligned = mask.slice %array[%start] : !bytes -> !word
  %x = mask.load_word %anywhere[%c0] : !word -> !mask.bool<32, 2>
  mask.store_word %x, %aligned[%c0] : !mask.bool<32, 2>, !word
  return
}
