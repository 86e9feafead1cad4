// RUN: maskc-opt %s --m4-lay-out-frame --split-input-file --verify-diagnostics | FileCheck %s

!r0 = !m4.reg<r0>
!r1 = !m4.reg<r1>
!r5 = !m4.reg<r5>
!sp = !m4.reg<sp>

// The entry's 8 bytes, and the 32 of its deepest callee.
// CHECK: module attributes {m4.stack_bytes = 40
// CHECK-LABEL: m4.func entry @caller_saves_a_pair
// CHECK:      m4.push 16400
// CHECK-NEXT: m4.call
// CHECK:      m4.return pop 16400
m4.func entry @caller_saves_a_pair {
  m4.call @every_area() : () -> ()
  m4.call @no_frame() : () -> ()
  m4.return
}

// CHECK-LABEL: m4.func @no_frame
// CHECK-NOT:  m4.push
// CHECK:      m4.label 0
// CHECK-NEXT: m4.return{{$}}
m4.func @no_frame {
  %x = m4.constant 1 : !r0
  m4.return
}

// 4 outgoing, 8 of spills, 8 of arrays, 4 of padding, and r5 and lr.
// CHECK-LABEL: m4.func @every_area
// CHECK:      %[[SP:.+]] = m4.name : !m4.reg<sp>
// CHECK-NEXT: m4.push 16416
// CHECK-NEXT: m4.sub %[[SP]], imm 24 : (!m4.reg<sp>) -> !m4.reg<sp>
// CHECK-NEXT: %[[X:.+]] = m4.ldr slot [%[[SP]] + 36]
// CHECK-NEXT: m4.str %[[X]], [%[[SP]]] :
// CHECK:      m4.str %[[X]], [%[[SP]] + 8] {m4.clear}
// CHECK:      m4.add %[[SP]], imm 16 : (!m4.reg<sp>) -> !m4.reg<r0>
// CHECK:      m4.ldrb public [%{{.+}} + 13]
// CHECK-NEXT: m4.label 0
// CHECK-NEXT: %[[ZERO:.+]] = m4.constant 0
// CHECK-NEXT: m4.str %[[ZERO]], [%[[SP]]]
// CHECK-NEXT: m4.str %[[ZERO]], [%[[SP]] + 4]
// CHECK-NEXT: m4.str %[[ZERO]], [%[[SP]] + 8]
// CHECK-NEXT: m4.str %[[ZERO]], [%[[SP]] + 12]
// CHECK-NEXT: m4.str %[[ZERO]], [%[[SP]] + 16]
// CHECK-NEXT: m4.add %[[SP]], imm 24
// CHECK-NEXT: m4.return pop 16416
m4.func @every_area locals 8 {
^entry(%sixth: !m4.slot<incoming 1>):
  %x = m4.reload %sixth : (!m4.slot<incoming 1>) -> !r5
  %passed = m4.spill %x : (!r5) -> !m4.slot<outgoing 0>
  %saved = m4.spill %x {m4.clear} : (!r5) -> !m4.slot<spill 1>
  %address = m4.local 4 : !r0
  %sp = m4.name : !sp
  %byte = m4.ldrb public [%sp + 1] : (!sp) -> !r1
  m4.return
}

// CHECK-LABEL: m4.func @far_slot
// CHECK:      %[[PAGE:.+]] = m4.add %{{.+}}, imm 4096 : (!m4.reg<sp>) -> !m4.reg<r7>
// CHECK-NEXT: m4.str %arg0, [%[[PAGE]] + 4]
// CHECK-NEXT: m4.constant 0 : !m4.reg<r7>
// CHECK:      %[[OWN:.+]] = m4.add %{{.+}}, imm 4096 : (!m4.reg<sp>) -> !m4.reg<r1>
// CHECK-NEXT: m4.ldr slot [%[[OWN]] + 4] {spill} : (!m4.reg<r1>) -> !m4.reg<r1>
// A frame this large is wiped by a loop.
// CHECK:      m4.label 0
// CHECK-NEXT: %[[ZERO:.+]] = m4.constant 0
// CHECK:      m4.loop
// CHECK:        m4.str %[[ZERO]]
// CHECK:        m4.repeat
// CHECK:      m4.return pop 16512
m4.func @far_slot spare {
^entry(%x: !r0):
  %slot = m4.spill %x : (!r0) -> !m4.slot<spill 1025>
  %y = m4.reload %slot : (!m4.slot<spill 1025>) -> !r1
  m4.return
}

// -----
m4.func @far_slot_and_no_spare_register {
^entry(%x: !m4.reg<r0>):
  // expected-error @+1 {{is out of reach of sp, and no register is spare}}
  %slot = m4.spill %x : (!m4.reg<r0>) -> !m4.slot<spill 1024>
  m4.return
}

// -----
// expected-error @+1 {{bytes of stack; the limit is 16777216}}
m4.func @too_large locals 16777220 {
  m4.return
}
