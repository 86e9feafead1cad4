// RUN: maskc-opt %s --split-input-file --verify-diagnostics

m4.func @loop_starts_elsewhere {
^entry(%x: !m4.reg<r0>, %y: !m4.reg<r1>):
  // expected-error @+2 {{from parent to Region #0: successor operand type #0 '!m4.reg<r1>' should match successor input type #0 '!m4.reg<r0>'}}
  // expected-note @+1 {{region branch point}}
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
  // expected-error @+2 {{'!m4.reg<r0>' should match successor input type #0 '!m4.reg<r1>'}}
  // expected-note @+1 {{region branch point}}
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
  // expected-error @+1 {{from Operation m4.repeat to Region #0: successor operand type #0 '!m4.reg<r1>' should match}}
  %z = m4.loop (%x) : (!m4.reg<r0>) -> !m4.reg<r0> {
  ^body(%i: !m4.reg<r0>):
    %flags = m4.cmp %x, imm 0 : (!m4.reg<r0>) -> !m4.flags
    // expected-note @+1 {{region branch point}}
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
  // expected-error @+1 {{from Operation m4.yield to parent: successor operand type #0 '!m4.reg<r1>' should match}}
  %z = m4.if eq %flags -> !m4.reg<r0> {
    m4.yield %x : !m4.reg<r0>
  } else {
    // expected-note @+1 {{region branch point}}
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
