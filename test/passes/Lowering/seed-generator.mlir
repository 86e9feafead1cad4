// RUN: maskc-opt %s --mask-seed-generator=wipe --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @seeds_once_and_passes_the_state_on
// CHECK-NEXT: %[[STATE:.+]] = memref.alloca() : memref<29x!mask.word<32>>
// CHECK-NEXT: mask.wipe %[[STATE]] words 16
// CHECK:      mask.fill %[[STATE]], %c16 :
// CHECK-NEXT: mask.seed %[[STATE]]
// CHECK:      %[[BUFFER:.+]] = memref.alloca() : memref<32x!mask.word<32>>
// CHECK-NEXT: mask.fill %[[BUFFER]], %c17 from %[[STATE]]
// CHECK-NEXT: call @passes_on(%[[STATE]])
// CHECK-NEXT: call @draws_nothing()
func.func @seeds_once_and_passes_the_state_on() {
  %c17 = arith.constant 17 : index
  %buffer = memref.alloca() : memref<17x!mask.word<32>>
  mask.fill %buffer, %c17 : memref<17x!mask.word<32>>
  call @passes_on() : () -> ()
  call @draws_nothing() : () -> ()
  return
}

// CHECK:      func.func private @passes_on(%[[GIVEN:.+]]: memref<29x!mask.word<32>>)
// CHECK-NEXT: call @hides(%[[GIVEN]])
func.func private @passes_on() {
  call @hides() : () -> ()
  return
}

// CHECK:     func.func private @hides(%[[GIVEN:.+]]: memref<29x!mask.word<32>>)
// CHECK-NOT: mask.seed
// CHECK:     mask.fill %{{.+}}, %c1 from %[[GIVEN]] : memref<16xi32>
func.func private @hides() {
  %c1 = arith.constant 1 : index
  %buffer = memref.alloca() : memref<1xi32>
  mask.fill %buffer, %c1 : memref<1xi32>
  return
}

// CHECK:      func.func private @draws_nothing()
// CHECK-NEXT: return
func.func private @draws_nothing() { return }

// -----

func.func @buffer_of_the_caller(%buffer: memref<3x!mask.word<32>>, %count: index) {
  // expected-error @+1 {{needs a local array that has no other name, to make room for a block}}
  mask.fill %buffer, %count : memref<3x!mask.word<32>>
  return
}

// -----

func.func @part_of_a_block(%buffer: memref<3xi32>, %count: index, %state: memref<29x!mask.word<32>>) {
  // expected-error @+1 {{needs a buffer of whole blocks of 16 words, but got 'memref<3xi32>'}}
  mask.fill %buffer, %count from %state : memref<3xi32>, memref<29x!mask.word<32>>
  return
}

// -----

func.func @only_the_seed(%state: memref<16x!mask.word<32>>) {
  // expected-error @+1 {{needs a generator of 29 32-bit words, but got 'memref<16x!mask.word<32>>'}}
  mask.seed %state : memref<16x!mask.word<32>>
  return
}
