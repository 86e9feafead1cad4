// RUN: split-file %s %t && cd %t

// The clears follow the model: here one latch, which only loads reach.
// RUN: maskc-opt code --m4-clear=model=loads.toml | FileCheck %s --check-prefix=LOADS
// LOADS:      m4.ldr
// LOADS-NEXT: m4.reload {{.*}} {m4.clear}
// LOADS-NEXT: m4.ldr
// LOADS-NEXT: m4.eor
// LOADS-NEXT: m4.eor

// RUN: not maskc-opt code --m4-clear=model=sticky.toml 2>&1 | FileCheck %s --check-prefix=STICKY
// STICKY: 'm4.ldr' op lets two values meet in 'latch' of the model 'sticky', and no clear can part them

// RUN: not maskc-opt code --m4-clear=model=missing.toml 2> errors
// RUN: not maskc-opt code --m4-clear=model=syntax.toml 2>> errors
// RUN: not maskc-opt code --m4-clear=model=format.toml 2>> errors
// RUN: not maskc-opt code --m4-clear=model=nameless.toml 2>> errors
// RUN: not maskc-opt code --m4-clear=model=key.toml 2>> errors
// RUN: not maskc-opt code --m4-clear=model=flag.toml 2>> errors
// RUN: not maskc-opt code --m4-clear=model=states.toml 2>> errors
// RUN: not maskc-opt code --m4-clear=model=state.toml 2>> errors
// RUN: not maskc-opt code --m4-clear=model=list.toml 2>> errors
// RUN: not maskc-opt code --m4-clear=model=kind.toml 2>> errors
// RUN: not maskc-opt code --m4-clear=model=port.toml 2>> errors
// RUN: FileCheck %s < errors
// CHECK: cannot read the model 'missing.toml'
// CHECK: syntax.toml:2:{{[0-9]+}}: error:
// CHECK: format.toml:1:1: error: a model must say format = 1
// CHECK: nameless.toml:1:1: error: a model needs a name
// CHECK: key.toml:4:1: error: unknown key 'register'; did you mean 'registers'?
// CHECK: flag.toml:3:16: error: 'memory' must be true or false
// CHECK: states.toml:3:9: error: expected up to 64 [state.NAME] tables
// CHECK: state.toml:3:11: error: expected a table with written_by, disturbed_by
// CHECK: list.toml:3:22: error: expected a list such as
// CHECK: kind.toml:3:23: error: expected "KIND.PORT"
// CHECK: port.toml:3:25: error: expected "KIND.PORT"

//--- code
!r0 = !m4.reg<r0>
!r1 = !m4.reg<r1>
!r2 = !m4.reg<r2>
m4.func @two_shares spare {
^entry(%p: !r0):
  %x = m4.ldr secret [%p] : (!r0) -> !r1
  %y = m4.ldr secret [%p + 4] : (!r0) -> !r2
  %x1 = m4.eor %x, imm 1 : (!r1) -> !r1
  %y1 = m4.eor %y, imm 1 : (!r2) -> !r1
  m4.return
}
//--- loads.toml
format = 1
name = "loads"
state.latch.written_by = ["load.data"]
//--- sticky.toml
format = 1
name = "sticky"
state.latch.disturbed_by = ["load.data"]
//--- syntax.toml
format = 1
name = "unclosed
//--- format.toml
format = 2
name = "m"
//--- nameless.toml
format = 1
//--- key.toml
format = 1
name = "m"
[leaks]
register = true
//--- flag.toml
format = 1
name = "m"
leaks.memory = "yes"
//--- states.toml
format = 1
name = "m"
state = 3
//--- state.toml
format = 1
name = "m"
state.a = 3
//--- list.toml
format = 1
name = "m"
state.a.written_by = "alu.first"
//--- kind.toml
format = 1
name = "m"
state.a.written_by = ["fpu.first"]
//--- port.toml
format = 1
name = "m"
state.a.disturbed_by = ["alu.fourth"]
