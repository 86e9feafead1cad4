// RUN: maskc-opt %s --mask-check-source --split-input-file --verify-diagnostics

func.func @f(%x: !mask.bool<8, 2>) {
  // expected-error @+1 {{a step of the compiler's own}}
  %y = mask.recombine %x : !mask.bool<8, 2>
  return
}

// -----

func.func @f(%x: !mask.bool<12, 2>) {
  // expected-error @+1 {{a step of the compiler's own}}
  %y = mask.cast %x : !mask.bool<12, 2> -> !mask.modq<3329, 2>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{a step of the compiler's own}}
  %masks = mask.fresh : !mask.mod2k<8, 2>
  return
}

// -----

func.func @f(%x: !mask.uint<8, 2>) {
  // expected-error @+1 {{keeps the width}}
  %y = mask.convert %x : !mask.uint<8, 2> -> !mask.bool<9, 2>
  return
}

// -----

func.func @f(%p: memref<2xi16>) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{a step of the compiler's own}}
  %both = mask.load_word %p[%c0] : memref<2xi16> -> i32
  return
}
