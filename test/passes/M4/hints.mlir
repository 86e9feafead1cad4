// RUN: maskc-opt %s --m4-clear=model=%models/m4.toml --m4-lay-out-frame --mlir-print-debuginfo \
// RUN:   | maskc-opt --pass-pipeline='builtin.module(m4.func(m4-flatten), m4-print{output=%t.s})' -o /dev/null
// RUN: grep -v -w -F -e .loc -e .file %t.s | FileCheck %s
// RUN: FileCheck %s --check-prefix=LINES < %t.s
// RUN: sh %S/Inputs/assemble.sh %t.s

!r0 = !m4.reg<r0>
!r1 = !m4.reg<r1>
!r2 = !m4.reg<r2>

// Even within one domain, no secret may follow what a leaf leaves behind.
// CHECK-LABEL: leaf:
// CHECK:      maskc_hint 1, 1, 4
// CHECK-NEXT: maskc_hint 4, 0, 3
// CHECK-NEXT: ldr.w r1, [r0, #0]
// CHECK-NEXT: maskc_hint 3, 1, 2
// CHECK-NEXT: maskc_hint 2, 0, 0
// CHECK-NEXT: maskc_hint 6, 0, 0
// CHECK-NEXT: ldr.w r7, [sp, #0] @ clear
// CHECK-NEXT: ldr.w r2, [r0, #4]
// CHECK-NEXT: maskc_hint 4, 0, 0
// CHECK-NEXT: maskc_hint 5, 2, 0
// CHECK-NEXT: mov.w r0, r2
// CHECK:      pop.w
// CHECK-NEXT: maskc_hint 4, 0, 0
// LINES:      .file [[#FILE:]] "a\040\042b\042\052.py"
// LINES-NEXT: .loc [[#FILE]] 7 9
// LINES-NEXT: ldr.w r1, [r0, #0]
m4.func @leaf spare {
^entry(%p: !r0):
  m4.hint begin number 4 builtin
  %x = m4.ldr secret [%p] {m4.domain = 2} : (!r0) -> !r1 loc("folder/a \22b\22*.py":7:9)
  m4.hint output number 2 (%x : !r1)
  m4.hint end
  %y = m4.ldr secret [%p + 4] {m4.domain = 2} : (!r0) -> !r2
  %public = m4.reveal %y : (!r2) -> !r0
  m4.return
}

// CHECK-LABEL: hint_before_a_label:
// CHECK:      maskc_hint 1, 0, 0
// CHECK-NEXT: nop
// CHECK-NEXT: {{.L.*}}:
// CHECK:      maskc_hint 2, 0, 0
// CHECK-NEXT: nop
// CHECK-NEXT: {{.L.*}}.0:
m4.func @hint_before_a_label spare {
^entry(%n: !r0):
  m4.hint begin
  %last = m4.loop (%n) : (!r0) -> !r0 {
  ^body(%i: !r0):
    %next, %flags = m4.subs %i, imm 1 : (!r0) -> (!r0, !m4.flags)
    m4.repeat ne %flags (%next : !r0)
  }
  m4.hint end
  m4.return
}
