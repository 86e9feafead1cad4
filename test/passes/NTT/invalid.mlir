// RUN: maskc-opt %s --split-input-file --mask-check-source --verify-diagnostics

func.func @a_mask_is_left(%x: memref<2x!mask.modq<17, 2>>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  mask.transform %x, %x root 3 : memref<2x!mask.modq<17, 2>> {
    %a = mask.get_coefficient %c0 : i32
    %b = mask.get_coefficient %c1 : i32
    // expected-error @+1 {{the masks of this butterfly's results are never removed}}
    %c, %d = mask.butterfly cooley_tukey %a, %b, %c1 random
    mask.set_coefficient %c, %c0 : i32
    mask.set_coefficient %d, %c1 : i32
  }
  return
}

// -----

func.func @both(%x: memref<2x!mask.modq<17, 2>>, %i: i32) {
  mask.transform %x, %x root 3 : memref<2x!mask.modq<17, 2>> {
    %a = mask.get_coefficient %i : i32
    // expected-error @+1 {{takes a number of masks or `random`, but got both}}
    %c, %d = mask.butterfly cooley_tukey %a, %a, %i masks 1 random
  }
  return
}

// -----

func.func @outside(%i: i32) {
  // expected-error @+1 {{a coefficient exists only inside its transform}}
  %a = mask.get_coefficient %i : i32
  return
}

// -----

func.func @large_root(%x: memref<2x!mask.modq<17, 2>>) {
  // expected-error @+1 {{the root and the scale of a transform must be below 17}}
  mask.transform %x, %x root 20 : memref<2x!mask.modq<17, 2>> {}
  return
}

// -----

func.func @dsp_is_the_compilers(%x: i32) {
  // expected-error @+1 {{is not supported in a source}}
  %y = mask.word.dsp qadd16 %x, %x : (i32, i32) -> i32
  return
}

// -----

func.func @dsp_operands(%x: i32) {
  // expected-error @+1 {{needs 3 operands, but got 2}}
  %y = mask.word.dsp smlabb %x, %x : (i32, i32) -> i32
  return
}

// -----

func.func @dsp_keeps_secrets(%x: !mask.word<32>) {
  // expected-error @+1 {{gives ('!mask.word<32>'), but got ('i32')}}
  %y = mask.word.dsp smmulr %x, %x : (!mask.word<32>, !mask.word<32>) -> i32
  return
}

// -----

func.func @parts_are_the_compilers(%x: memref<4x!mask.bool<8, 2>>, %i: index) {
  // expected-error @+1 {{a step of the compiler's own}}
  %y = mask.load_word %x[%i] bytes 1 : memref<4x!mask.bool<8, 2>> -> !mask.bool<32, 2>
  return
}
