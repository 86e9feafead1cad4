// RUN: split-file --leading-lines %s %t
// RUN: maskc-opt %t/forwarding --m4-clear=model=%models/m4.toml | FileCheck %s --check-prefix=PLAIN
// RUN: maskc-opt %t/forwarding --m4-clear=model=%models/strict.toml | FileCheck %s --check-prefix=STRICT
// RUN: maskc-opt %t/neighbours --m4-clear=model=%models/strict.toml --verify-diagnostics
// RUN: maskc-opt %t/virtual --m4-allocate='harden model=%models/strict.toml' --m4-clear=model=%models/strict.toml \
// RUN:   | FileCheck %s --check-prefix=EVEN

//--- forwarding
// PLAIN:       m4.ldr{{.*}} + 4]
// PLAIN-NEXT:  m4.eor
// STRICT:      m4.ldr{{.*}} + 4]
// STRICT-NEXT: m4.and {{.*}} {m4.clear}
// STRICT-NEXT: m4.eor
m4.func @next_operand_follows_a_loaded_word spare {
^entry(%p: !m4.reg<r0>):
  %x = m4.ldr secret [%p] : (!m4.reg<r0>) -> !m4.reg<r2>
  %y = m4.ldr secret [%p + 4] : (!m4.reg<r0>) -> !m4.reg<r4>
  %z = m4.eor %x, imm 1 : (!m4.reg<r2>) -> !m4.reg<r2>
  m4.return
}

//--- neighbours
m4.func @two_shares_side_by_side spare {
^entry(%p: !m4.reg<r0>):
  %x = m4.ldr secret [%p] : (!m4.reg<r0>) -> !m4.reg<r2>
  // expected-error @+1 {{writes next to a register that its result may not meet}}
  %y = m4.ldr secret [%p + 4] : (!m4.reg<r0>) -> !m4.reg<r3>
  m4.return
}

//--- virtual
// The random source may have left a mask in r1 or r3.
// EVEN:         m4.call
// EVEN-NEXT:    m4.constant 0 {m4.clear} : !m4.reg<r1>
// EVEN-NEXT:    m4.constant 0 {m4.clear} : !m4.reg<r3>
// EVEN-COUNT-3: m4.ldr secret {{.*}} : ({{.*}}) -> !m4.reg<{{r[02468]|r10|r12|lr}}>
m4.func @secrets_keep_apart {
^entry(%p: !m4.reg):
  m4.call @maskc_rng_fill() : () -> ()
  %x = m4.ldr secret [%p] : (!m4.reg) -> !m4.reg
  %y = m4.ldr secret [%p + 4] : (!m4.reg) -> !m4.reg
  %z = m4.ldr secret [%p + 8] : (!m4.reg) -> !m4.reg
  m4.str %x, [%p + 4] : (!m4.reg, !m4.reg) -> ()
  m4.str %y, [%p + 8] : (!m4.reg, !m4.reg) -> ()
  m4.str %z, [%p] : (!m4.reg, !m4.reg) -> ()
  m4.return
}
