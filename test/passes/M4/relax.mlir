// RUN: maskc-opt %s --pass-pipeline='builtin.module(m4.func(m4-relax))' --split-input-file --verify-diagnostics | FileCheck %s

!r0 = !m4.reg<r0>
!r8 = !m4.reg<r8>
!sp = !m4.reg<sp>

// CHECK-LABEL: m4.func @narrow_where_the_flags_stay
// CHECK:      m4.mov %arg1 {m4.narrow} :
// CHECK-NEXT: m4.mov %arg0 lsl 1 :
// CHECK-NEXT: m4.eor %arg0, %arg0 :
// CHECK-NEXT: m4.str %arg0, [%arg0 + 124] {m4.narrow} :
// CHECK-NEXT: m4.str %arg0, [%arg0 + 128] :
// CHECK-NEXT: m4.strh %arg0, [%arg0 + 1] :
// CHECK-NEXT: m4.strb %arg0, [%arg0, %arg0] {m4.narrow} :
// CHECK-NEXT: m4.str %arg1, [%arg0] :
// CHECK-NEXT: m4.str %arg0, [%arg2 + 1020] {m4.narrow} :
// CHECK-NEXT: m4.str %arg0, [%arg2 + 1024] :
// CHECK-NEXT: m4.strb %arg0, [%arg2] :
m4.func @narrow_where_the_flags_stay {
^entry(%low: !r0, %high: !r8, %sp: !sp):
  %a = m4.mov %high : (!r8) -> !r0
  %b = m4.mov %low lsl 1 : (!r0) -> !r0
  %c = m4.eor %low, %low : (!r0, !r0) -> !r0
  m4.str %low, [%low + 124] : (!r0, !r0) -> ()
  m4.str %low, [%low + 128] : (!r0, !r0) -> ()
  m4.strh %low, [%low + 1] : (!r0, !r0) -> ()
  m4.strb %low, [%low, %low] : (!r0, !r0, !r0) -> ()
  m4.str %high, [%low] : (!r8, !r0) -> ()
  m4.str %low, [%sp + 1020] : (!r0, !sp) -> ()
  m4.str %low, [%sp + 1024] : (!r0, !sp) -> ()
  m4.strb %low, [%sp] : (!r0, !sp) -> ()
  m4.return
}

// CHECK-LABEL: m4.func @loops_start_on_a_word
// CHECK:      m4.mov %arg0 :
// CHECK-NEXT: m4.label 1
// CHECK-NEXT: m4.b if ne 1 {m4.narrow}
// CHECK-NEXT: m4.nop
// CHECK-NEXT: m4.label 2
// CHECK-NEXT: m4.b if eq 3 {m4.narrow}
// CHECK-NEXT: m4.label 3
m4.func @loops_start_on_a_word {
^entry(%x: !r0):
  %y = m4.mov %x : (!r0) -> !r8
  m4.label 1
  m4.b if ne 1
  m4.label 2
  m4.b if eq 3
  m4.label 3
  m4.b if ne 2
  m4.return
}

// -----
m4.func @missing_label {
  // expected-error @+1 {{has no such label}}
  m4.b 1
  m4.return
}

// -----
m4.func @not_flat {
^entry(%flags: !m4.flags):
  // expected-error @+1 {{must be flattened first}}
  m4.loop () : () -> () { m4.repeat ne %flags }
  m4.return
}
