// Frames around the reach of a 12-bit offset, and past that of a 16-bit constant.
// DEFINE: %{compile} = maskc-opt --pass-pipeline='builtin.module(m4-lay-out-frame, m4.func(m4-flatten, m4-relax), m4-print{output=%t.s})' -o /dev/null
// DEFINE: %{assemble} = sh %S/Inputs/assemble.sh %t.s

// RUN: sed 's/BYTES/4092/; s/LAST/4088/' %s | %{compile} && %{assemble}
// RUN: %code %t.s | FileCheck %s --check-prefix=B4092
// B4092: sub.w sp, sp, #0x1000
// B4092: ldr.n r0, [r0, #4]
// B4092: addw r1, sp, #4088
// B4092: add.w sp, sp, #0x1000

// RUN: sed 's/BYTES/4096/; s/LAST/4092/' %s | %{compile} && %{assemble}
// RUN: %code %t.s | FileCheck %s --check-prefix=B4096
// B4096: sub.w sp, sp, #0x1000
// B4096: addw r1, sp, #4092
// B4096: add.w sp, sp, #0x1000

// RUN: sed 's/BYTES/4100/; s/LAST/4096/' %s | %{compile} && %{assemble}
// RUN: %code %t.s | FileCheck %s --check-prefix=B4100
// B4100:      movw r12, #0x1008
// B4100-NEXT: sub.w sp, sp, r12
// B4100:      add.w r1, sp, #0x1000
// B4100:      movw r12, #0x1008
// B4100-NEXT: add.w sp, sp, r12

// RUN: sed 's/BYTES/65540/; s/LAST/65536/' %s | %{compile} && %{assemble}
// RUN: %code %t.s | FileCheck %s --check-prefix=B65540
// B65540:      movw r12, #8
// B65540-NEXT: movt r12, #1
// B65540-NEXT: sub.w sp, sp, r12
// B65540-NEXT: add.w r0, sp, #0x10000
// B65540-NEXT: ldr.n r0, [r0, #12]
// B65540-NEXT: add.w r1, sp, #0x10000
// B65540:      add.w sp, sp, r12

m4.func entry @frame locals BYTES {
^entry(%sixth: !m4.slot<incoming 1>):
  %x = m4.reload %sixth : (!m4.slot<incoming 1>) -> !m4.reg<r0>
  %last = m4.local LAST : !m4.reg<r1>
  m4.str %x, [%last] : (!m4.reg<r0>, !m4.reg<r1>) -> ()
  m4.return
}
