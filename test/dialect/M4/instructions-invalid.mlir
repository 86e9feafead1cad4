// RUN: maskc-opt %s --split-input-file --verify-diagnostics

m4.func @only_add_and_sub_take_12_bits {
^entry(%x: !m4.reg):
  // expected-error @+1 {{cannot encode the immediate 257}}
  %y = m4.eor %x, imm 257 : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @immediate_past_12_bits {
^entry(%x: !m4.reg):
  // expected-error @+1 {{cannot encode the immediate 4097}}
  %y = m4.add %x, imm 4097 : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @immediate_does_not_wrap_around {
^entry(%x: !m4.reg):
  // expected-error @+1 {{cannot encode the immediate 2147483649}}
  %y = m4.cmp %x, imm 0x80000001 : (!m4.reg) -> !m4.flags
  m4.return
}

// -----
m4.func @no_second_operand {
^entry(%x: !m4.reg):
  // expected-error @+1 {{takes either an immediate or a register}}
  %y = m4.and %x, : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @two_second_operands {
^entry(%x: !m4.reg):
  // expected-error @+1 {{takes either an immediate or a register}}
  %y = m4.and %x, imm 1 %x : (!m4.reg, !m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @shifted_immediate {
^entry(%x: !m4.reg):
  // expected-error @+1 {{takes either an immediate or a register}}
  %y = m4.and %x, imm 1 lsl 1 : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @shift_by_nothing {
^entry(%x: !m4.reg):
  // expected-error @+1 {{needs a shift by 1 to 31, but got 0}}
  %y = m4.mov %x ror 0 : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @shift_by_a_word {
^entry(%x: !m4.reg):
  // expected-error @+1 {{needs a shift by 1 to 31, but got 32}}
  %y = m4.orr %x, %x lsl 32 : (!m4.reg, !m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @field_past_the_word {
^entry(%x: !m4.reg):
  // expected-error @+1 {{cannot take 9 bits from bit 24}}
  %y = m4.ubfx %x, 24, 9 : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @empty_field {
^entry(%x: !m4.reg):
  // expected-error @+1 {{cannot take 0 bits from bit 3}}
  %y = m4.ubfx %x, 3, 0 : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @far_offset {
^entry(%x: !m4.reg):
  // expected-error @+1 {{needs an offset from 0 to 4095, but got 4096}}
  %y = m4.ldr public [%x + 4096] : (!m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @negative_offset {
^entry(%x: !m4.reg):
  // expected-error @+1 {{needs an offset from 0 to 4095, but got -4}}
  m4.str %x, [%x + -4] : (!m4.reg, !m4.reg) -> ()
  m4.return
}

// -----
m4.func @index_and_offset {
^entry(%x: !m4.reg):
  // expected-error @+1 {{takes an index or an offset, but got both}}
  %y = m4.ldrb public [%x, %x + 1] : (!m4.reg, !m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @index_shifted_too_far {
^entry(%x: !m4.reg):
  // expected-error @+1 {{can shift an index by at most 3, but got 4}}
  %y = m4.ldrh public [%x, %x lsl 4] : (!m4.reg, !m4.reg) -> !m4.reg
  m4.return
}

// -----
m4.func @narrow_alu_would_set_flags {
^entry(%x: !m4.reg<r0>):
  // expected-error @+1 {{has no 16-bit encoding that leaves the flags alone}}
  %y = m4.eor %x, imm 1 {m4.narrow} : (!m4.reg<r0>) -> !m4.reg<r0>
  m4.return
}

// -----
m4.func @narrow_load_of_a_high_register {
^entry(%x: !m4.reg<r0>):
  // expected-error @+1 {{has no 16-bit encoding that leaves the flags alone}}
  %y = m4.ldr public [%x] {m4.narrow} : (!m4.reg<r0>) -> !m4.reg<r8>
  m4.return
}
