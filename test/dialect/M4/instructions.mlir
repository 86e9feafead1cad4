// RUN: maskc-opt %s | maskc-opt | FileCheck %s
// RUN: maskc-opt %s --mlir-print-op-generic | maskc-opt | FileCheck %s

!r = !m4.reg

// CHECK-LABEL: m4.func @flexible_operand
// CHECK:      %0 = m4.and %arg0, %arg0 : (!m4.reg, !m4.reg) -> !m4.reg
// CHECK-NEXT: %1 = m4.bic %0, imm 16711935 : (!m4.reg) -> !m4.reg
// CHECK-NEXT: %2 = m4.orr %1, %arg0 lsl 1 :
// CHECK-NEXT: %3 = m4.orn %2, %arg0 lsr 31 :
// CHECK-NEXT: %4 = m4.eor %3, %arg0 ror 8 {m4.domain = 2 : i32} :
// CHECK-NEXT: %5 = m4.add %4, imm 4095 :
// CHECK-NEXT: %6 = m4.sub %5, %arg0 asr 2 :
// CHECK-NEXT: %7 = m4.rsb %6, imm 0 :
// CHECK-NEXT: %8 = m4.mov %7 :
// CHECK-NEXT: %9 = m4.mvn %8 lsl 3 :
// CHECK-NEXT: m4.cmp %9, %arg0 : (!m4.reg, !m4.reg) -> !m4.flags
// CHECK-NEXT: m4.subs %9, imm 1 : (!m4.reg) -> (!m4.reg, !m4.flags)
m4.func @flexible_operand {
^entry(%x: !r):
  %0 = m4.and %x, %x : (!r, !r) -> !r
  %1 = m4.bic %0, imm 0x00ff00ff : (!r) -> !r
  %2 = m4.orr %1, %x lsl 1 : (!r, !r) -> !r
  %3 = m4.orn %2, %x lsr 31 : (!r, !r) -> !r
  %4 = m4.eor %3, %x ror 8 {m4.domain = 2 : i32} : (!r, !r) -> !r
  %5 = m4.add %4, imm 4095 : (!r) -> !r
  %6 = m4.sub %5, %x asr 2 : (!r, !r) -> !r
  %7 = m4.rsb %6, imm 0 : (!r) -> !r
  %8 = m4.mov %7 : (!r) -> !r
  %9 = m4.mvn %8 lsl 3 : (!r) -> !r
  %10 = m4.cmp %9, %x : (!r, !r) -> !m4.flags
  %11:2 = m4.subs %9, imm 1 : (!r) -> (!r, !m4.flags)
  m4.return
}

// CHECK-LABEL: m4.func @shifts_and_products
// CHECK:      %0 = m4.lsl %arg0, %arg0 :
// CHECK-NEXT: %1 = m4.lsr %0, %arg0 :
// CHECK-NEXT: %2 = m4.asr %1, %arg0 :
// CHECK-NEXT: %3 = m4.ror %2, %arg0 :
// CHECK-NEXT: %4 = m4.ubfx %3, 24, 8 :
// CHECK-NEXT: %5 = m4.mul %4, %arg0 :
// CHECK-NEXT: %6 = m4.mla %5, %4, %arg0 :
// CHECK-NEXT: %7 = m4.mls %6, %5, %arg0 :
// CHECK-NEXT: m4.umull %7, %arg0 : (!m4.reg, !m4.reg) -> (!m4.reg, !m4.reg)
m4.func @shifts_and_products {
^entry(%x: !r):
  %0 = m4.lsl %x, %x : (!r, !r) -> !r
  %1 = m4.lsr %0, %x : (!r, !r) -> !r
  %2 = m4.asr %1, %x : (!r, !r) -> !r
  %3 = m4.ror %2, %x : (!r, !r) -> !r
  %4 = m4.ubfx %3, 24, 8 : (!r) -> !r
  %5 = m4.mul %4, %x : (!r, !r) -> !r
  %6 = m4.mla %5, %4, %x : (!r, !r, !r) -> !r
  %7 = m4.mls %6, %5, %x : (!r, !r, !r) -> !r
  %8:2 = m4.umull %7, %x : (!r, !r) -> (!r, !r)
  m4.return
}

// CHECK-LABEL: m4.func @addresses
// CHECK:      %0 = m4.ldr secret [%arg0] : (!m4.reg) -> !m4.reg
// CHECK-NEXT: %1 = m4.ldrh public [%arg0 + 4095] :
// CHECK-NEXT: %2 = m4.ldrb public [%arg0, %1] :
// CHECK-NEXT: m4.str %0, [%arg0, %2 lsl 3] :
// CHECK-NEXT: m4.strh %1, [%arg0 + 2] :
// CHECK-NEXT: m4.strb %2, [%arg0] :
m4.func @addresses {
^entry(%p: !r):
  %0 = m4.ldr secret [%p] : (!r) -> !r
  %1 = m4.ldrh public [%p + 4095] : (!r) -> !r
  %2 = m4.ldrb public [%p, %1] : (!r, !r) -> !r
  m4.str %0, [%p, %2 lsl 3] : (!r, !r, !r) -> ()
  m4.strh %1, [%p + 2] : (!r, !r) -> ()
  m4.strb %2, [%p] : (!r, !r) -> ()
  m4.return
}

// CHECK-LABEL: m4.func @constants_and_slots
// CHECK-NEXT: %0 = m4.constant -1 : !m4.reg<r12>
// CHECK-NEXT: m4.address @table : !m4.reg<lr>
// CHECK-NEXT: m4.local 8 : !m4.reg{{$}}
// CHECK-NEXT: %[[SLOT:.+]] = m4.spill %0 : (!m4.reg<r12>) -> !m4.slot<spill 3>
// CHECK-NEXT: m4.reload %[[SLOT]] : (!m4.slot<spill 3>) -> !m4.reg<r0>
m4.func @constants_and_slots {
  %0 = m4.constant -1 : !m4.reg<r12>
  %1 = m4.address @table : !m4.reg<lr>
  %2 = m4.local 8 : !r
  %3 = m4.spill %0 : (!m4.reg<r12>) -> !m4.slot<spill 3>
  %4 = m4.reload %3 : (!m4.slot<spill 3>) -> !m4.reg<r0>
  m4.return
}
m4.table @table dense<1> : tensor<1xi8>
