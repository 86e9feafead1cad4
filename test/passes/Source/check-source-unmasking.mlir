// RUN: maskc-opt %s --mask-check-source --split-input-file --verify-diagnostics

func.func @declassify_is_the_door(%x: !mask.bool<8, 2>) -> i32 {
  %y = mask.declassify %x : !mask.bool<8, 2>
  return %y : i32
}

// -----
func.func @reveal(%x: !mask.word<8>) -> i32 {
  // expected-error @+1 {{it would unmask without a refresh; use mask.declassify}}
  %y = mask.word.reveal %x : !mask.word<8>
  return %y : i32
}

// -----
func.func @leaf_that_poses_as_built_in() {
  // expected-error @+1 {{write a function with a mask.claim}}
  mask.leaf builtin pini {}
  return
}
