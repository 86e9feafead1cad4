// RUN: maskc-opt %s --pass-pipeline='builtin.module(m4.func(m4-combine))' | FileCheck %s

!r = !m4.reg

// CHECK-LABEL: m4.func @shifts_and_complements_are_absorbed
// CHECK-NEXT: ^bb0(%[[X:.+]]: !m4.reg, %[[Y:.+]]: !m4.reg):
// CHECK-NEXT: %[[A:.+]] = m4.eor %[[Y]], %[[X]] lsl 3 {m4.domain = 0
// CHECK-NEXT: %[[B:.+]] = m4.rsb %[[Y]], %[[A]] lsr 1
// CHECK-NEXT: m4.bic %[[Y]], %[[B]]
m4.func @shifts_and_complements_are_absorbed {
^entry(%x: !r, %y: !r):
  %left = m4.mov %x lsl 3 {m4.domain = 0} : (!r) -> !r
  %a = m4.eor %left, %y {m4.domain = 0} : (!r, !r) -> !r
  %right = m4.mov %a lsr 1 : (!r) -> !r
  %b = m4.sub %right, %y : (!r, !r) -> !r
  %not = m4.mvn %b : (!r) -> !r
  %c = m4.and %y, %not : (!r, !r) -> !r
  m4.return %c : !r
}

// CHECK-LABEL: m4.func @nothing_is_absorbed_across_domains
// CHECK:      %[[SHIFTED:.+]] = m4.mov %arg0 lsr 3
// CHECK-NEXT: %[[FIELD:.+]] = m4.and %[[SHIFTED]], imm 1
// CHECK-NEXT: %[[LEFT:.+]] = m4.mov %[[FIELD]] lsl 1
// CHECK-NEXT: m4.eor %arg0, %[[LEFT]] {m4.domain = 2
m4.func @nothing_is_absorbed_across_domains {
^entry(%x: !r):
  %shifted = m4.mov %x lsr 3 {m4.domain = 0} : (!r) -> !r
  %field = m4.and %shifted, imm 1 {m4.domain = 1} : (!r) -> !r
  %left = m4.mov %field lsl 1 {m4.domain = 1} : (!r) -> !r
  %y = m4.eor %x, %left {m4.domain = 2} : (!r, !r) -> !r
  m4.return %y : !r
}

// CHECK-LABEL: m4.func @only_a_whole_field_is_extracted
// CHECK:      %[[FIELD:.+]] = m4.ubfx %arg0, 28, 4
// CHECK-NEXT: %[[HOLES:.+]] = m4.and %arg0, imm 80
// CHECK-NEXT: m4.orr %[[FIELD]], %[[HOLES]] lsr 4
m4.func @only_a_whole_field_is_extracted {
^entry(%x: !r):
  %shifted = m4.mov %x lsr 28 : (!r) -> !r
  %field = m4.and %shifted, imm 255 : (!r) -> !r
  %holes = m4.and %x, imm 80 : (!r) -> !r
  %down = m4.mov %holes lsr 4 : (!r) -> !r
  %both = m4.orr %field, %down : (!r, !r) -> !r
  m4.return %both : !r
}

// CHECK-LABEL: m4.func @a_leaf_accumulates_a_product_only_in_a_domain
// CHECK:      %[[A:.+]] = m4.mls %arg0, %arg0, %arg1
// CHECK-NEXT: %[[PRODUCT:.+]] = m4.mul %[[A]], %arg0
// CHECK-NEXT: %[[B:.+]] = m4.add %arg1, %[[PRODUCT]]
// CHECK-NEXT: m4.mla %[[B]], %arg0, %arg1
m4.func @a_leaf_accumulates_a_product_only_in_a_domain {
^entry(%x: !r, %y: !r):
  %square = m4.mul %x, %x {m4.domain = 0, m4.leaf = 0} : (!r, !r) -> !r
  %a = m4.sub %y, %square {m4.domain = 0, m4.leaf = 0} : (!r, !r) -> !r
  %product = m4.mul %a, %x {m4.leaf = 0} : (!r, !r) -> !r
  %b = m4.add %y, %product {m4.leaf = 0} : (!r, !r) -> !r
  %outside = m4.mul %b, %x : (!r, !r) -> !r
  %c = m4.add %outside, %y : (!r, !r) -> !r
  m4.return %c : !r
}

// CHECK-LABEL: m4.func @only_public_work_leaves_a_loop
// CHECK:      %[[X:.+]] = m4.ldr
// CHECK-NEXT: m4.add %arg0, imm 8
// CHECK-NEXT: m4.loop
// CHECK-NEXT:   m4.eor %[[X]], imm 1
m4.func @only_public_work_leaves_a_loop {
^entry(%p: !r):
  %x = m4.ldr secret [%p] : (!r) -> !r
  m4.loop () : () -> () {
    %q = m4.add %p, imm 8 : (!r) -> !r
    %y = m4.eor %x, imm 1 : (!r) -> !r
    m4.str %y, [%q] : (!r, !r) -> ()
    %flags = m4.cmp %p, %q : (!r, !r) -> !m4.flags
    m4.repeat ne %flags
  }
  m4.return
}

// CHECK-LABEL: m4.func @complement_is_skipped_unless_another_leaf_made_it
// CHECK:      %[[NOT:.+]] = m4.mvn %arg1
// CHECK-NEXT: %[[A:.+]] = m4.bic %arg1, %arg0 {m4.domain = 1
// CHECK-NEXT: %[[B:.+]] = m4.and %[[A]], %arg0 {m4.domain = 2
// CHECK-NEXT: m4.and %[[B]], %[[NOT]] {m4.domain = 2
m4.func @complement_is_skipped_unless_another_leaf_made_it {
^entry(%x: !r, %y: !r):
  %notx = m4.mvn %x {m4.domain = 0} : (!r) -> !r
  %noty = m4.mvn %y {m4.domain = 3, m4.leaf = 0} : (!r) -> !r
  %a = m4.and %notx, %y {m4.domain = 1, m4.leaf = 1} : (!r, !r) -> !r
  %b = m4.bic %a, %notx {m4.domain = 2, m4.leaf = 1} : (!r, !r) -> !r
  %c = m4.and %b, %noty {m4.domain = 2, m4.leaf = 1} : (!r, !r) -> !r
  m4.return %c : !r
}

// CHECK-LABEL: m4.func @mask_goes_only_if_the_shift_drops_its_bits
// CHECK:      %[[A:.+]] = m4.eor %arg1, %arg0 lsl 24
// CHECK-NEXT: %[[LOW:.+]] = m4.and %[[A]], imm 255
// CHECK-NEXT: m4.mov %[[LOW]] lsl 23
m4.func @mask_goes_only_if_the_shift_drops_its_bits {
^entry(%x: !r, %y: !r):
  %byte = m4.and %x, imm 255 : (!r) -> !r
  %top = m4.mov %byte lsl 24 : (!r) -> !r
  %a = m4.eor %y, %top : (!r, !r) -> !r
  %low = m4.and %a, imm 255 : (!r) -> !r
  %b = m4.mov %low lsl 23 : (!r) -> !r
  m4.return %b : !r
}

// CHECK-LABEL: m4.func @a_shift_goes_into_all_its_users_or_none
// CHECK-NEXT: ^bb0(%[[X:.+]]: !m4.reg, %[[Y:.+]]: !m4.reg):
// CHECK-NEXT: %[[A:.+]] = m4.eor %[[Y]], %[[X]] ror 8
// CHECK-NEXT: %[[B:.+]] = m4.add %[[A]], %[[X]] ror 8
// CHECK-NEXT: %[[LEFT:.+]] = m4.mov %[[B]] lsl 1
// CHECK-NEXT: %[[C:.+]] = m4.eor %[[Y]], %[[LEFT]] :
// CHECK-NEXT: m4.mul %[[C]], %[[LEFT]]
m4.func @a_shift_goes_into_all_its_users_or_none {
^entry(%x: !r, %y: !r):
  %turned = m4.mov %x ror 8 : (!r) -> !r
  %a = m4.eor %y, %turned : (!r, !r) -> !r
  %b = m4.add %turned, %a : (!r, !r) -> !r
  %left = m4.mov %b lsl 1 : (!r) -> !r
  %c = m4.eor %y, %left : (!r, !r) -> !r
  %d = m4.mul %c, %left : (!r, !r) -> !r
  m4.return %d : !r
}
