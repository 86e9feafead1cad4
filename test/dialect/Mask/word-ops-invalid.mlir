// RUN: maskc-opt %s --split-input-file --verify-diagnostics

func.func @constant_too_wide() {
  // expected-error @+1 {{has value 256, which does not fit 8 bits}}
  %x = mask.word.constant 256 : !mask.word<8>
  return
}

// -----
func.func @modulus_too_small(%x: !mask.word<1>) {
  // expected-error @+1 {{needs a modulus from 3 to 2147483647, but got 2}}
  %y = mask.word.add %x, %x mod 2 : !mask.word<1>
  return
}

// -----
func.func @residue_of_another_width(%x: !mask.word<8>) {
  // expected-error @+1 {{mod 3329 gives 12 bits, but its result has 8}}
  %y = mask.word.mul %x, %x mod 3329 : !mask.word<8>
  return
}

// -----
func.func @rotation_changes_the_width(%x: !mask.word<8>) {
  // expected-error @+1 {{rotates 8 bits, but its result has 16}}
  %y = mask.word.rotl %x, %x : !mask.word<8> -> !mask.word<16>
  return
}

// -----
func.func @variable_rotation_of_an_odd_width(%x: !mask.word<5>) {
  // expected-error @+1 {{needs a constant amount to rotate 5 bits}}
  %y = mask.word.rotl %x, %x : !mask.word<5>
  return
}

// -----
func.func @word_becomes_public(%x: !mask.word<8>) {
  // expected-error @+1 {{result #0 must be word}}
  %y = mask.word.xor %x, %x : !mask.word<8> -> i32
  return
}
