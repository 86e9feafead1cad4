// RUN: maskc-opt %s --m4-allocate=harden | FileCheck %s

!r = !m4.reg

// CHECK-LABEL: m4.func @a_word_in_its_array_is_loaded_again
// CHECK-NOT:     m4.spill
m4.func @a_word_in_its_array_is_loaded_again {
^entry(%p: !r):
  %w0 = m4.ldr secret [%p + 0] {array = 1 : i32} : (!r) -> !r
  %w1 = m4.ldr secret [%p + 4] {array = 1 : i32} : (!r) -> !r
  %w2 = m4.ldr secret [%p + 8] {array = 1 : i32} : (!r) -> !r
  %w3 = m4.ldr secret [%p + 12] {array = 1 : i32} : (!r) -> !r
  %w4 = m4.ldr secret [%p + 16] {array = 1 : i32} : (!r) -> !r
  %w5 = m4.ldr secret [%p + 20] {array = 1 : i32} : (!r) -> !r
  %w6 = m4.ldr secret [%p + 24] {array = 1 : i32} : (!r) -> !r
  %w7 = m4.ldr secret [%p + 28] {array = 1 : i32} : (!r) -> !r
  %w8 = m4.ldr secret [%p + 32] {array = 1 : i32} : (!r) -> !r
  %w9 = m4.ldr secret [%p + 36] {array = 1 : i32} : (!r) -> !r
  %w10 = m4.ldr secret [%p + 40] {array = 1 : i32} : (!r) -> !r
  %w11 = m4.ldr secret [%p + 44] {array = 1 : i32} : (!r) -> !r
  %w12 = m4.ldr secret [%p + 48] {array = 1 : i32} : (!r) -> !r
  m4.str %w12, [%p + 96] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w0, [%p + 100] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w1, [%p + 104] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w2, [%p + 108] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w3, [%p + 112] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w4, [%p + 116] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w5, [%p + 120] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w6, [%p + 124] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w7, [%p + 128] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w8, [%p + 132] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w9, [%p + 136] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w10, [%p + 140] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w11, [%p + 144] {array = 1 : i32} : (!r, !r) -> ()
  m4.return
}

// CHECK-LABEL: m4.func @a_word_that_may_be_overwritten_is_spilled
// CHECK:         m4.spill
m4.func @a_word_that_may_be_overwritten_is_spilled {
^entry(%p: !r):
  %w0 = m4.ldr secret [%p + 0] {array = 1 : i32} : (!r) -> !r
  %w1 = m4.ldr secret [%p + 4] {array = 1 : i32} : (!r) -> !r
  %w2 = m4.ldr secret [%p + 8] {array = 1 : i32} : (!r) -> !r
  %w3 = m4.ldr secret [%p + 12] {array = 1 : i32} : (!r) -> !r
  %w4 = m4.ldr secret [%p + 16] {array = 1 : i32} : (!r) -> !r
  %w5 = m4.ldr secret [%p + 20] {array = 1 : i32} : (!r) -> !r
  %w6 = m4.ldr secret [%p + 24] {array = 1 : i32} : (!r) -> !r
  %w7 = m4.ldr secret [%p + 28] {array = 1 : i32} : (!r) -> !r
  %w8 = m4.ldr secret [%p + 32] {array = 1 : i32} : (!r) -> !r
  %w9 = m4.ldr secret [%p + 36] {array = 1 : i32} : (!r) -> !r
  %w10 = m4.ldr secret [%p + 40] {array = 1 : i32} : (!r) -> !r
  %w11 = m4.ldr secret [%p + 44] {array = 1 : i32} : (!r) -> !r
  %w12 = m4.ldr secret [%p + 48] {array = 1 : i32} : (!r) -> !r
  m4.str %w12, [%p, %p] {array = 1 : i32} : (!r, !r, !r) -> ()
  m4.str %w0, [%p + 100] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w1, [%p + 104] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w2, [%p + 108] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w3, [%p + 112] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w4, [%p + 116] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w5, [%p + 120] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w6, [%p + 124] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w7, [%p + 128] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w8, [%p + 132] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w9, [%p + 136] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w10, [%p + 140] {array = 1 : i32} : (!r, !r) -> ()
  m4.str %w11, [%p + 144] {array = 1 : i32} : (!r, !r) -> ()
  m4.return
}
