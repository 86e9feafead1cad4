// RUN: maskc-opt %s --pass-pipeline='builtin.module(m4.func(m4-flatten))' --split-input-file --verify-diagnostics | FileCheck %s

!r0 = !m4.reg<r0>

// CHECK-LABEL: m4.func @loop
// CHECK:      m4.label [[#HEAD:]]
// CHECK-NEXT: %[[LESS:.+]], %{{.+}} = m4.subs %arg0
// CHECK-NEXT: m4.b if ne [[#HEAD]]
// CHECK-NEXT: m4.label 0
// CHECK-NEXT: m4.return %[[LESS]]
m4.func @loop {
^entry(%n: !r0):
  %last = m4.loop (%n) : (!r0) -> !r0 {
  ^body(%i: !r0):
    %less, %flags = m4.subs %i, imm 1 : (!r0) -> (!r0, !m4.flags)
    m4.repeat ne %flags (%less : !r0)
  }
  m4.label 0
  m4.return %last : !r0
}

// CHECK-LABEL: m4.func @other_side_is_out_of_the_branch_shadow
// CHECK:      m4.b if ge [[#ELSE:]]
// CHECK-NEXT: m4.str{{ }}
// CHECK-NEXT: m4.b [[#END:]]
// CHECK-NEXT: m4.nop
// CHECK-NEXT: m4.label [[#ELSE]]
// CHECK-NEXT: m4.strb
// CHECK-NEXT: m4.label [[#END]]
m4.func @other_side_is_out_of_the_branch_shadow {
^entry(%p: !r0):
  %flags = m4.cmp %p, imm 0 : (!r0) -> !m4.flags
  m4.if lt %flags {
    m4.str %p, [%p] : (!r0, !r0) -> ()
    m4.yield
  } else {
    m4.strb %p, [%p] : (!r0, !r0) -> ()
    m4.yield
  }
  m4.label 0
  m4.return
}

// CHECK-LABEL: m4.func @failed_call_goes_to_the_epilogue
// CHECK:      m4.b if hi [[#SKIP:]]
// CHECK-NEXT: m4.call @callee
// CHECK-NEXT: %[[STATUS:.+]] = m4.name : !m4.reg<r0>
// CHECK-NEXT: m4.cmp %[[STATUS]], imm 0
// CHECK-NEXT: m4.b if ne 0
// CHECK-NEXT: m4.label [[#SKIP]]
// CHECK-NEXT: m4.call @callee
// CHECK-NEXT: m4.label 0
m4.func @failed_call_goes_to_the_epilogue {
^entry(%p: !r0):
  %flags = m4.cmp %p, imm 0 : (!r0) -> !m4.flags
  m4.if ls %flags {
    m4.call checked @callee() : () -> ()
    m4.yield
  } else { m4.yield }
  m4.call @callee() : () -> ()
  m4.label 0
  m4.return
}

// -----
// expected-error @+1 {{has no epilogue: run m4-lay-out-frame first}}
m4.func @no_frame {
  m4.return
}
