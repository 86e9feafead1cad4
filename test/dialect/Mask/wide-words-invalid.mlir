// RUN: maskc-opt %s --split-input-file --verify-diagnostics

func.func @product(%x: !mask.word<40>) {
  // expected-error @+1 {{works on at most 32 bits, but got 40}}
  %y = mask.word.mul %x, %x : !mask.word<40>
  return
}

// -----
func.func @narrow_product_of_wide_words(%x: !mask.word<40>) {
  // expected-error @+1 {{works on at most 32 bits, but got 40}}
  %y = mask.word.mulhi %x, %x : !mask.word<40> -> !mask.word<8>
  return
}

// -----
func.func @sum_mod_q(%x: !mask.word<40>) {
  // expected-error @+1 {{works on at most 32 bits, but got 40}}
  %y = mask.word.add %x, %x mod 3329 : !mask.word<40> -> !mask.word<12>
  return
}

// -----
func.func @variable_shift(%x: !mask.word<8>, %by: i32) {
  // expected-error @+1 {{needs a constant amount for more than 32 bits, but got 40}}
  %y = mask.word.shl %x, %by : !mask.word<8>, i32 -> !mask.word<40>
  return
}

// -----
func.func @variable_rotation_of_a_sharing(%x: !mask.bool<64>, %by: i32) {
  // expected-error @+1 {{needs a constant amount for more than 32 bits, but got 64}}
  %y = mask.rotl %x, %by : !mask.bool<64>, i32
  return
}

// -----
func.func @multiple_of_a_sharing(%x: !mask.mod2k<33>, %by: i32) {
  // expected-error @+1 {{works on at most 32 bits, but got 33}}
  %y = mask.mul %x, %by : !mask.mod2k<33>, i32
  return
}

// -----
func.func @rotation_by_a_share(%x: !mask.bool<64>, %by: !mask.mod2k<6>) {
  // expected-error @+1 {{works on at most 32 bits, but got 64}}
  %y = mask.rotate_by_share %x, %by : !mask.bool<64>, !mask.mod2k<6>
  return
}

// -----
func.func @parity(%x: !mask.bool<64>) {
  // expected-error @+1 {{works on at most 32 bits, but got 64}}
  %y = mask.sharewise_parity %x masks [1] : !mask.bool<64> -> !mask.bool<1>
  return
}

// -----
func.func @declassification(%x: !mask.bool<33>) {
  // expected-error @+1 {{works on at most 32 bits, but got 33}}
  %y = mask.declassify %x : !mask.bool<33>
  return
}

// -----
func.func @revelation(%x: !mask.word<40>) {
  // expected-error @+1 {{works on at most 32 bits, but got 40}}
  %y = mask.word.reveal %x : !mask.word<40>
  return
}

// -----
func.func @half_of_a_narrow_element(%a: memref<2x!mask.word<32>>, %i: index) {
  // expected-error @+1 {{needs elements of more than 32 bits, but got 32}}
  %y = mask.load_half %a[%i] : memref<2x!mask.word<32>> -> !mask.word<32>
  return
}

// -----
func.func @half_of_the_wrong_width(%a: memref<2x!mask.word<40>>, %i: index) {
  // expected-error @+1 {{needs a half of 8 bits, but got 16}}
  %y = mask.load_half high %a[%i] : memref<2x!mask.word<40>> -> !mask.word<16>
  return
}
