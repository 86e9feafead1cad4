// RUN: maskc-opt %s --mask-wrap-entry --mask-prepare-proof --mask-check-separation \
// RUN:   --split-input-file --verify-diagnostics
// RUN: echo | not maskc-opt --mask-check-separation 2>&1 | FileCheck %s
// CHECK: there is no entry: run mask-wrap-entry first

!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @mask_comes_first(%x: !b) -> !b {
  %x0, %x1 = mask.unpack %x : !b
  %r = mask.random : !w
  %masked = mask.word.xor %x0, %r : !w
  %sum = mask.word.xor %masked, %x1 : !w
  %y = mask.pack %sum, %r : !b
  return %y : !b
}

// -----
!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @mask_comes_last(%x: !b) -> !b {
  %x0, %x1 = mask.unpack %x : !b
  %r = mask.random : !w
  // expected-error @+2 {{by combining its shares without fresh randomness: one probe on it reveals a secret}}
  // expected-note @+1 {{mask one share with a fresh random word first, or write declassify(}}
  %sum = mask.word.xor %x0, %x1 : !w
  %masked = mask.word.xor %sum, %r : !w
  %y = mask.pack %masked, %r : !b
  return %y : !b
}

// -----
!b = !mask.bool<8, 3>
!w = !mask.word<8>
func.func @two_of_three_shares(%x: !b) -> !b {
  %x0, %x1, %x2 = mask.unpack %x : !b
  // expected-error-re @+2 {{combines shares 0 and 2 of {{.*}} 2 probes reveal a secret at order 2}}
  // expected-note @+1 {{mask one of them with a fresh random word first}}
  %sum = mask.word.xor %x0, %x2 : !w
  %y = mask.pack %sum, %x1, %x2 : !b
  return %y : !b
}

// -----
!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @random_cancels(%x: !b) -> !b {
  %x0, %x1 = mask.unpack %x : !b
  // expected-note @+1 {{that word is drawn here}}
  %r = mask.random : !w
  %y0 = mask.word.xor %x0, %r : !w
  %y1 = mask.word.xor %x1, %r : !w
  // expected-error @+2 {{uses a random word twice, so that it cancels between shares 0 and 1}}
  // expected-note @+1 {{draw another word for its second use}}
  %sum = mask.word.xor %y0, %y1 : !w
  %y = mask.pack %sum, %r : !b
  return %y : !b
}

// -----
!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @shares_in_one_domain(%x: !b) -> !b {
  %x0, %x1 = mask.unpack %x : !b
  %r = mask.random : !w
  // expected-error @+2 {{this domain lets shares 0 and 1 of}}
  // expected-note @+1 {{give each share a domain of its own}}
  %z:2 = mask.domain -> !w, !w {
    %y0 = mask.word.xor %x0, %r : !w
    %y1 = mask.word.xor %x1, %r : !w
    mask.yield %y0, %y1 : !w, !w
  }
  %y = mask.pack %z#0, %z#1 : !b
  return %y : !b
}

// -----
!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @shares_in_one_word(%x: !b) -> !b {
  %x0, %x1 = mask.unpack %x : !b
  %four = mask.word.constant 4 : !w
  %nibble = mask.word.constant 15 : !w
  %low = mask.word.and %x0, %nibble : !w
  %high = mask.word.shl %x1, %four : !w
  // expected-error-re @+2 {{puts shares 0 and 1 of {{.*}} in one word}}
  // expected-note @+1 {{keep each share in a word of its own}}
  %both = mask.word.or %low, %high : !w
  %y = mask.pack %both, %x1 : !b
  return %y : !b
}

// -----
!b = !mask.bool<8, 2>
func.func @isw_on_dependent_operands(%x: !b, %y: !b) -> !b {
  // expected-note @-1 {{comes from here}}
  %sum = mask.xor %x, %y : !b
  // expected-error @+2 {{this multiplies dependent sharings}}
  // expected-note @+1 {{for that operand, or use a gadget that is PINI}}
  %z = mask.secand isw %x, %sum : !b
  return %z : !b
}

// -----
!b = !mask.bool<8, 3>
func.func @refresh_or_pini_takes_them(%x: !b) -> !b {
  %fresh = mask.refresh sni %x : !b
  %y = mask.secand isw %x, %fresh : !b
  %z = mask.secand pini %y, %y : !b
  return %z : !b
}
