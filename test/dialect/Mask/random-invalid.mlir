// RUN: maskc-opt %s --split-input-file --verify-diagnostics

func.func @modulus_too_small() {
  // expected-error @+1 {{needs a modulus from 3 to 2147483647, but got 1}}
  %y = mask.random mod 1 : !mask.word<1>
  return
}

// -----
func.func @result_of_the_wrong_width() {
  // expected-error @+1 {{mod 3329 gives 12 bits, but its result has 16}}
  %y = mask.random mod 3329 : !mask.word<16>
  return
}
