// RUN: maskc-opt %s --split-input-file --verify-diagnostics

m4.func @loop_starts_elsewhere {
^entry(%x: !m4.reg<r0>, %y: !m4.reg<r1>):
  // expected-error @+1 {{has results in ('!m4.reg<r0>'), but first values in ('!m4.reg<r1>')}}
  %z = m4.loop (%y) : (!m4.reg<r1>) -> !m4.reg<r0> {
  ^body(%i: !m4.reg<r0>):
    %flags = m4.cmp %x, imm 0 : (!m4.reg<r0>) -> !m4.flags
    m4.repeat ne %flags (%x : !m4.reg<r0>)
  }
  m4.return
}

// -----
m4.func @loop_runs_elsewhere {
^entry(%x: !m4.reg<r0>, %y: !m4.reg<r1>):
  // expected-error @+1 {{but arguments in ('!m4.reg<r1>')}}
  %z = m4.loop (%x) : (!m4.reg<r0>) -> !m4.reg<r0> {
  ^body(%i: !m4.reg<r1>):
    %flags = m4.cmp %x, imm 0 : (!m4.reg<r0>) -> !m4.flags
    m4.repeat ne %flags (%x : !m4.reg<r0>)
  }
  m4.return
}

// -----
m4.func @loop_continues_elsewhere {
^entry(%x: !m4.reg<r0>, %y: !m4.reg<r1>):
  // expected-error @+1 {{but next values in ('!m4.reg<r1>')}}
  %z = m4.loop (%x) : (!m4.reg<r0>) -> !m4.reg<r0> {
  ^body(%i: !m4.reg<r0>):
    %flags = m4.cmp %x, imm 0 : (!m4.reg<r0>) -> !m4.flags
    m4.repeat ne %flags (%y : !m4.reg<r1>)
  }
  m4.return
}

// -----
m4.func @loop_never_repeats {
  m4.loop () : () -> () {
    // expected-error @+1 {{expects parent op 'm4.if'}}
    m4.yield
  }
  m4.return
}

// -----
m4.func @sides_yield_in_two_registers {
^entry(%x: !m4.reg<r0>, %y: !m4.reg<r1>):
  %flags = m4.cmp %x, imm 0 : (!m4.reg<r0>) -> !m4.flags
  // expected-error @+1 {{has results in ('!m4.reg<r0>'), but yields in ('!m4.reg<r1>')}}
  %z = m4.if eq %flags -> !m4.reg<r0> {
    m4.yield %x : !m4.reg<r0>
  } else {
    m4.yield %y : !m4.reg<r1>
  }
  m4.return
}

// -----
m4.func @side_returns {
^entry(%x: !m4.reg<r0>, %y: !m4.reg<r1>):
  %flags = m4.cmp %x, imm 0 : (!m4.reg<r0>) -> !m4.flags
  m4.if eq %flags {
    // expected-error @+1 {{expects parent op 'm4.func'}}
    m4.return
  } else {
    m4.yield
  }
  m4.return
}

// -----
m4.func @unknown_attribute {
  // expected-error @+1 {{unknown attribute m4.stack}}
  m4.nop {m4.stack = 8}
  m4.return
}
