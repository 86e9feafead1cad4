// RUN: maskc-opt %s --m4-clear=model=%models/m4.toml --split-input-file --verify-diagnostics

// expected-error @+1 {{must be allocated first, with harden if there is a model}}
m4.func @not_allocated spare {
  %x = m4.constant 1 : !m4.reg
  m4.return
}

// -----
// expected-error @+1 {{must be allocated first, with harden if there is a model}}
m4.func @no_spare_register {
  m4.return
}

// -----
!r0 = !m4.reg<r0>
!r1 = !m4.reg<r1>
!r2 = !m4.reg<r2>
m4.func @result_over_its_operand spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  // expected-error @+1 {{overwrites an operand that its result may not meet}}
  %z = m4.eor %x, %y : (!r1, !r2) -> !r1
  m4.return
}
