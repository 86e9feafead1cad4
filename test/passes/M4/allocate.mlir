// RUN: maskc-opt %s --pass-pipeline='builtin.module(m4.func(m4-allocate{harden}))' --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not='<r7>' --implicit-check-not='!m4.reg{{[^<]}}' --implicit-check-not=m4.spill

!r = !m4.reg

// CHECK-LABEL: m4.func @arguments_follow_the_aapcs spare
// CHECK-NEXT: ^bb0(%arg0: !m4.reg<r0>, %arg1: !m4.reg<r1>, %arg2: !m4.reg<r2>, %arg3: !m4.reg<r3>, %arg4: !m4.slot<incoming 0>):
// CHECK-NEXT: %[[FIFTH:.+]] = m4.reload %arg4
// CHECK-NEXT: %[[PASSED:.+]] = m4.spill %[[FIFTH]] : {{.*}} -> !m4.slot<outgoing 0>
// CHECK-NEXT: %[[STATUS:.+]] = m4.call @callee(%arg0, %arg1, %arg2, %arg3, %[[PASSED]]) : {{.*}} -> !m4.reg<r0>
// CHECK-NEXT: m4.return %[[STATUS]]
m4.func @arguments_follow_the_aapcs {
^entry(%a: !r, %b: !r, %c: !r, %d: !r, %e: !r):
  %status = m4.call @callee(%a, %b, %c, %d, %e) : (!r, !r, !r, !r, !r) -> !r
  m4.return %status : !r
}

// CHECK-LABEL: m4.func @swap_never_combines_its_values
// CHECK:      %[[SLOT:.+]] = m4.spill
// CHECK-NEXT: m4.mov
// CHECK-NEXT: m4.reload %[[SLOT]]
// CHECK-NEXT: m4.call
m4.func @swap_never_combines_its_values {
^entry(%a: !r, %b: !r):
  m4.call @callee(%b, %a) : (!r, !r) -> ()
  m4.return
}

// CHECK-LABEL: m4.func @across_a_call_a_secret_is_on_the_stack
// CHECK:      %[[X:.+]] = m4.ldr
// CHECK-DAG:  %[[SLOT:.+]] = m4.spill %[[X]]
// CHECK-DAG:  %[[P:.+]] = m4.mov %arg0 : (!m4.reg<r0>) -> !m4.reg<r{{[4-9]|10|11}}>
// CHECK:      m4.call
// CHECK-NEXT: %[[AGAIN:.+]] = m4.reload %[[SLOT]]
// CHECK-NEXT: %[[OFFSET:.+]] = m4.constant 70000
// CHECK-NEXT: m4.str %[[AGAIN]], [%[[P]], %[[OFFSET]]]
m4.func @across_a_call_a_secret_is_on_the_stack {
^entry(%p: !r):
  %offset = m4.constant 70000 : !r
  %x = m4.ldr secret [%p] : (!r) -> !r
  m4.call @callee() : () -> ()
  m4.str %x, [%p, %offset] : (!r, !r, !r) -> ()
  m4.return
}

// The loop wants the sum where its operand is, but no clear could come between the two.
// CHECK-LABEL: m4.func @result_avoids_an_operand_that_it_may_not_follow
// CHECK:      m4.loop
// CHECK-NEXT: ^bb0(%[[SUM:.+]]: !m4.reg<[[CARRIED:.+]]>):
// CHECK:        %[[NEXT:.+]] = m4.eor %[[SUM]],
// CHECK:        m4.mov %[[NEXT]] : {{.*}} -> !m4.reg<[[CARRIED]]>
m4.func @result_avoids_an_operand_that_it_may_not_follow {
^entry(%p: !r, %first: !r):
  %last = m4.loop (%first) : (!r) -> !r {
  ^body(%sum: !r):
    %x = m4.ldr secret [%p] : (!r) -> !r
    %next = m4.eor %sum, %x : (!r, !r) -> !r
    %flags = m4.cmp %p, imm 0 : (!r) -> !m4.flags
    m4.repeat ne %flags (%next : !r)
  }
  m4.return
}

// CHECK-LABEL: m4.func @result_replaces_an_operand_of_its_domain
// CHECK:      m4.loop
// CHECK-NEXT: ^bb0(%[[SUM:.+]]: !m4.reg<[[CARRIED:.+]]>):
// CHECK:        m4.eor %[[SUM]], {{.*}} -> !m4.reg<[[CARRIED]]>
// CHECK-NEXT:   m4.cmp
// CHECK-NEXT:   m4.repeat
m4.func @result_replaces_an_operand_of_its_domain {
^entry(%p: !r, %first: !r):
  %last = m4.loop (%first) : (!r) -> !r {
  ^body(%sum: !r):
    %x = m4.ldr secret [%p] {m4.domain = 0} : (!r) -> !r
    %next = m4.eor %sum, %x {m4.domain = 0} : (!r, !r) -> !r
    %flags = m4.cmp %p, imm 0 : (!r) -> !m4.flags
    m4.repeat ne %flags (%next : !r)
  }
  m4.return
}

// -----
// expected-error @+1 {{is already allocated}}
m4.func @twice {
  %x = m4.constant 1 : !m4.reg<r0>
  m4.return
}
