// RUN: maskc-opt %s --mask-expand-modular | FileCheck %s --implicit-check-not=mask.random --implicit-check-not=' mod '

// CHECK-LABEL: func.func @two_words_leave_40_bits_to_spare
// CHECK-NEXT: mask.domain -> !mask.word<24>
// CHECK-COUNT-2: mask.random : !mask.word<32>
// CHECK:        mask.yield
func.func @two_words_leave_40_bits_to_spare() -> !mask.word<24> {
  %r = mask.random mod 16777215 : !mask.word<24>
  return %r : !mask.word<24>
}

// CHECK-LABEL: func.func @one_more_bit_takes_a_third_word
// CHECK-NEXT: mask.domain -> !mask.word<25>
// CHECK-COUNT-3: mask.random : !mask.word<32>
// CHECK:        mask.yield
func.func @one_more_bit_takes_a_third_word() -> !mask.word<25> {
  %r = mask.random mod 16777217 : !mask.word<25>
  return %r : !mask.word<25>
}

// CHECK-LABEL: func.func @one_domain_draws_two_digits
// CHECK-COUNT-2: mask.random : !mask.word<32>
// CHECK:        return
func.func @one_domain_draws_two_digits() -> (!mask.word<12>, !mask.word<12>) {
  %r:2 = mask.domain -> !mask.word<12>, !mask.word<12> {
    %first = mask.random mod 3329 : !mask.word<12>
    %second = mask.random mod 3329 : !mask.word<12>
    mask.yield %first, %second : !mask.word<12>, !mask.word<12>
  }
  return %r#0, %r#1 : !mask.word<12>, !mask.word<12>
}

// CHECK-LABEL: func.func @no_probe_sees_both_so_they_share_no_word
// CHECK-COUNT-4: mask.random : !mask.word<32>
// CHECK:        return
func.func @no_probe_sees_both_so_they_share_no_word() -> (!mask.word<12>, !mask.word<12>) {
  %first = mask.random mod 3329 : !mask.word<12>
  %second = mask.random mod 3329 : !mask.word<12>
  return %first, %second : !mask.word<12>, !mask.word<12>
}
