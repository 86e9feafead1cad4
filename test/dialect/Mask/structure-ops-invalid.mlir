// RUN: maskc-opt %s --split-input-file --verify-diagnostics

func.func @domain_declassifies(%x: !mask.word<8>) {
  // expected-error @+2 {{'!mask.word<8>' should match successor input type #0 'i32'}}
  // expected-note @+1 {{region branch point}}
  %y = mask.domain -> i32 { mask.yield %x : !mask.word<8> }
  return
}

// -----
func.func @leaf_yields_nothing() {
  // expected-error @+2 {{has 0 operands, but region successor needs 1 inputs}}
  // expected-note @+1 {{region branch point}}
  %y = mask.leaf ni -> !mask.word<8> {}
  return
}

// -----
func.func @wipe_past_the_padding(%array: memref<5x!mask.bool<8, 2>>) {
  // expected-error @+1 {{zeroes 5 words of an array of 4}}
  mask.wipe %array words 5 : memref<5x!mask.bool<8, 2>>
  return
}

// -----
func.func @fill_of_bytes(%buffer: memref<4x!mask.word<8>>, %n: index) {
  // expected-error @+1 {{needs a buffer of 32-bit words}}
  mask.fill %buffer, %n : memref<4x!mask.word<8>>
  return
}

// -----
func.func @fill_past_the_end(%buffer: memref<4x!mask.word<32>>) {
  %c5 = arith.constant 5 : index
  // expected-error @+1 {{asks for 5 words, but its buffer holds 4}}
  mask.fill %buffer, %c5 : memref<4x!mask.word<32>>
  return
}

// -----
func.func @try_of_nothing(%k: i32) {
  // expected-error @+1 {{calls @missing, which is not a function}}
  %status = mask.try @missing(%k) : (i32)
  return
}

// -----
func.func @try_with_other_arguments(%k: i32) {
  // expected-error @+1 {{needs a callee of type '(i32, i32) -> ()', but got '(i32) -> ()'}}
  %status = mask.try @try_with_other_arguments(%k, %k) : (i32, i32)
  return
}
