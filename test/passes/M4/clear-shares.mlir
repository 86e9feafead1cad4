// Which words a share may follow, because of its index.
// RUN: maskc-opt %s --m4-clear=model=%models/m4.toml | FileCheck %s

!r0 = !m4.reg<r0>
!r1 = !m4.reg<r1>
!r2 = !m4.reg<r2>
!r4 = !m4.reg<r4>
!r5 = !m4.reg<r5>

// CHECK-LABEL: @only_one_index_needs_no_clear
// CHECK:      m4.ldr secret [%arg0]
// CHECK-NEXT: m4.ldr secret [%arg0 + 4]
// CHECK-NEXT: m4.clear
m4.func @only_one_index_needs_no_clear spare {
^entry(%p: !r0):
  %x0 = m4.ldr secret [%p] {m4.domain = 0, m4.share = 0} : (!r0) -> !r1
  %y0 = m4.ldr secret [%p + 4] {m4.domain = 1, m4.share = 0} : (!r0) -> !r2
  %x1 = m4.ldr secret [%p + 8] {m4.domain = 2, m4.share = 1} : (!r0) -> !r4
  m4.return
}

// CHECK-LABEL: @an_anchored_domain_meets_its_own_index_until_the_leaf_ends
// CHECK:      m4.ldr secret [%arg0]
// CHECK-NEXT: m4.hint begin
// CHECK-NEXT: m4.ldr secret [%arg0 + 4]
// CHECK-NEXT: m4.clear
// CHECK-NEXT: m4.ldr secret [%arg0 + 8]
// CHECK-NEXT: m4.hint end
// CHECK-NEXT: m4.clear
m4.func @an_anchored_domain_meets_its_own_index_until_the_leaf_ends spare {
^entry(%p: !r0):
  %x0 = m4.ldr secret [%p] {m4.domain = 0, m4.share = 0} : (!r0) -> !r1
  m4.hint begin number 4 builtin {m4.composes}
  %r = m4.ldr secret [%p + 4] {m4.domain = 1, m4.anchor = 0} : (!r0) -> !r2
  %s = m4.ldr secret [%p + 8] {m4.domain = 2, m4.anchor = 0} : (!r0) -> !r4
  m4.hint end
  %y0 = m4.ldr secret [%p + 12] {m4.domain = 3, m4.share = 0} : (!r0) -> !r5
  m4.return
}

// It may depend on the leaf's masks.
// CHECK-LABEL: @an_output_is_a_share_only_after_its_leaf
// CHECK:      m4.ldr secret [%arg0]
// CHECK-NEXT: m4.clear
// CHECK-NEXT: m4.ldr secret [%arg0 + 4]
// CHECK-NEXT: m4.hint output
// CHECK-NEXT: m4.hint end
// CHECK-NEXT: m4.ldr secret [%arg0 + 8]
m4.func @an_output_is_a_share_only_after_its_leaf spare {
^entry(%p: !r0):
  m4.hint begin number 4 builtin {m4.composes}
  %r = m4.ldr secret [%p] {m4.domain = 0, m4.anchor = 0} : (!r0) -> !r1
  %z0 = m4.ldr secret [%p + 4] {m4.domain = 1, m4.output = 0} : (!r0) -> !r2
  m4.hint output(%z0 : !r2)
  m4.hint end
  %y0 = m4.ldr secret [%p + 8] {m4.domain = 2, m4.share = 0} : (!r0) -> !r4
  m4.return
}

// CHECK-LABEL: @an_output_keeps_no_anchor_of_another_index
// CHECK:      m4.spill {{.*}}(!m4.reg<r1>) -> !m4.slot<spill 1>
// CHECK-NEXT: m4.clear
// CHECK-NEXT: m4.str
m4.func @an_output_keeps_no_anchor_of_another_index spare {
^entry(%p: !r0):
  m4.hint begin number 4 builtin {m4.composes}
  %z0 = m4.ldr secret [%p] {m4.domain = 0, m4.anchor = 1, m4.output = 0} : (!r0) -> !r1
  m4.hint output(%z0 : !r1)
  m4.hint end
  %y1 = m4.ldr secret [%p + 4] {m4.domain = 1, m4.share = 1} : (!r0) -> !r2
  %first = m4.spill %z0 : (!r1) -> !m4.slot<spill 1>
  m4.str %y1, [%p] {same_share, m4.domain = 1, m4.share = 1} : (!r2, !r0) -> ()
  m4.return
}
