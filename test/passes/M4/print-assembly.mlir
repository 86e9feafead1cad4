// RUN: split-file --leading-lines %s %t
// RUN: maskc-opt %t/forms --m4-print=output=%t/forms.s -o /dev/null
// RUN: %code %t/forms.s | FileCheck %s --implicit-check-not=.global
// RUN: sh %S/Inputs/assemble.sh %t/forms.s
// RUN: maskc-opt %t/refused --m4-print=output=%t/refused.s --split-input-file --verify-diagnostics
// RUN: test ! -e %t/refused.s

//--- forms
!r0 = !m4.reg<r0>
!r1 = !m4.reg<r1>
!r9 = !m4.reg<r9>

// CHECK:      .global gadget
// CHECK:      gadget:
// CHECK-NEXT: push.w {r4, r9, lr}
// CHECK-NEXT: .Lgadget.1:
// CHECK-NEXT: bl forms
// CHECK-NEXT: bls.n .Lgadget.1
// CHECK-NEXT: nop @ clear
// CHECK-NEXT: b.w .Lgadget.1
// CHECK-NEXT: pop.w {r4, r9, pc}
m4.func entry @gadget {
  m4.push 0x4210
  m4.label 1
  m4.call @forms() : () -> ()
  m4.b if ls 1 {m4.narrow}
  m4.nop {m4.clear}
  m4.b 1
  m4.return pop 0x4210
}

// CHECK-LABEL: {{^}}forms:
m4.func @forms {
^entry(%x: !r0, %y: !r1):
  // CHECK-NEXT: mov.w r0, #0xab00ab
  // CHECK-NEXT: mvn.w r0, #255
  // CHECK-NEXT: movw r0, #3329
  // CHECK-NEXT: movw r0, #0x5678
  // CHECK-NEXT: movt r0, #0x1234
  // CHECK-NEXT: movw r0, #:lower16:halves
  // CHECK-NEXT: movt r0, #:upper16:halves
  %pattern = m4.constant 0x00ab00ab : !r0
  %inverse = m4.constant -256 : !r0
  %short = m4.constant 3329 : !r0
  %long = m4.constant 0x12345678 : !r0
  %table = m4.address @halves : !r0

  // CHECK-NEXT: and.w r0, r0, r1
  // CHECK-NEXT: bic.w r0, r0, #1
  // CHECK-NEXT: orr.w r9, r0, r1, ror #8
  // CHECK-NEXT: orn.w r0, r0, r1
  // CHECK-NEXT: eor.w r0, r0, r1, asr #31
  // CHECK-NEXT: add.w r0, r0, #1
  // CHECK-NEXT: subw r0, r0, #3329
  // CHECK-NEXT: rsb.w r0, r1, #0
  // CHECK-NEXT: cmp.w r0, r1
  // CHECK-NEXT: subs.w r0, r0, #1
  // CHECK-NEXT: tst.w r0, #3
  // CHECK-NEXT: ands.w r0, r0, #3
  %0 = m4.and %x, %y : (!r0, !r1) -> !r0
  %1 = m4.bic %x, imm 1 : (!r0) -> !r0
  %2 = m4.orr %x, %y ror 8 : (!r0, !r1) -> !r9
  %3 = m4.orn %x, %y : (!r0, !r1) -> !r0
  %4 = m4.eor %x, %y asr 31 : (!r0, !r1) -> !r0
  %5 = m4.add %x, imm 1 : (!r0) -> !r0
  %6 = m4.sub %x, imm 3329 : (!r0) -> !r0
  %7 = m4.rsb %y, imm 0 : (!r1) -> !r0
  %8 = m4.cmp %x, %y : (!r0, !r1) -> !m4.flags
  %9:2 = m4.subs %x, imm 1 : (!r0) -> (!r0, !m4.flags)
  %tested = m4.tst %x, imm 3 : (!r0) -> !m4.flags
  %anded:2 = m4.ands %x, imm 3 : (!r0) -> (!r0, !m4.flags)

  // CHECK-NEXT: mov.n r0, r1
  // CHECK-NEXT: mov.w r0, r1
  // CHECK-NEXT: lsr.w r0, r1, #3
  // CHECK-NEXT: mvn.w r0, r1, lsl #3
  // CHECK-NEXT: lsl.w r0, r0, r1
  // CHECK-NEXT: lsr.w r0, r0, r1
  // CHECK-NEXT: asr.w r0, r0, r1
  // CHECK-NEXT: ror.w r0, r0, r1
  // CHECK-NEXT: ubfx r0, r1, #4, #12
  %10 = m4.mov %y {m4.narrow} : (!r1) -> !r0
  %11 = m4.mov %y : (!r1) -> !r0
  %12 = m4.mov %y lsr 3 : (!r1) -> !r0
  %13 = m4.mvn %y lsl 3 : (!r1) -> !r0
  %14 = m4.lsl %x, %y : (!r0, !r1) -> !r0
  %15 = m4.lsr %x, %y : (!r0, !r1) -> !r0
  %16 = m4.asr %x, %y : (!r0, !r1) -> !r0
  %17 = m4.ror %x, %y : (!r0, !r1) -> !r0
  %18 = m4.ubfx %y, 4, 12 : (!r1) -> !r0

  // CHECK-NEXT: mul r0, r1, r0
  // CHECK-NEXT: mla r9, r0, r0, r1
  // CHECK-NEXT: mls r9, r0, r0, r1
  // CHECK-NEXT: umull r9, r0, r0, r1
  %19 = m4.mul %y, %x : (!r1, !r0) -> !r0
  %20 = m4.mla %x, %x, %y : (!r0, !r0, !r1) -> !r9
  %21 = m4.mls %x, %x, %y : (!r0, !r0, !r1) -> !r9
  %22:2 = m4.umull %x, %y : (!r0, !r1) -> (!r9, !r0)

  // CHECK-NEXT: smull r9, r0, r0, r1
  // CHECK-NEXT: umlal r9, r0, r1, r1
  // CHECK-NEXT: smlal r9, r0, r1, r1
  // CHECK-NEXT: smlald r9, r0, r1, r1
  // CHECK-NEXT: smlaldx r9, r0, r1, r1
  // CHECK-NEXT: smmulr r9, r0, r1
  // CHECK-NEXT: smulwb r9, r0, r1
  // CHECK-NEXT: smulwt r9, r0, r1
  // CHECK-NEXT: smlawb r9, r0, r1, r1
  // CHECK-NEXT: smlawt r9, r0, r1, r1
  // CHECK-NEXT: smlabb r9, r0, r1, r1
  // CHECK-NEXT: smlabt r9, r0, r1, r1
  // CHECK-NEXT: smlatt r9, r0, r1, r1
  // CHECK-NEXT: smlad r9, r0, r1, r1
  // CHECK-NEXT: smladx r9, r0, r1, r1
  // CHECK-NEXT: smulbb r9, r0, r1
  // CHECK-NEXT: smulbt r9, r0, r1
  // CHECK-NEXT: smultt r9, r0, r1
  // CHECK-NEXT: smuad r9, r0, r1
  // CHECK-NEXT: smuadx r9, r0, r1
  // CHECK-NEXT: qadd16 r9, r0, r1
  // CHECK-NEXT: qsub16 r9, r0, r1
  // CHECK-NEXT: pkhtb r9, r0, r1, asr #16
  // CHECK-NEXT: mov.w r9, r1
  %signed:2 = m4.smull %x, %y : (!r0, !r1) -> (!r9, !r0)
  %sum:2 = m4.umlal %y, %y, %signed#0, %signed#1 : (!r1, !r1, !r9, !r0) -> (!r9, !r0)
  %more:2 = m4.smlal %y, %y, %sum#0, %sum#1 : (!r1, !r1, !r9, !r0) -> (!r9, !r0)
  %dual:2 = m4.smlald %y, %y, %more#0, %more#1 : (!r1, !r1, !r9, !r0) -> (!r9, !r0)
  %crossed:2 = m4.smlaldx %y, %y, %dual#0, %dual#1 : (!r1, !r1, !r9, !r0) -> (!r9, !r0)
  %rounded = m4.smmulr %x, %y : (!r0, !r1) -> !r9
  %bottom = m4.smulwb %x, %y : (!r0, !r1) -> !r9
  %top = m4.smulwt %x, %y : (!r0, !r1) -> !r9
  %bottomSum = m4.smlawb %x, %y, %y : (!r0, !r1, !r1) -> !r9
  %topSum = m4.smlawt %x, %y, %y : (!r0, !r1, !r1) -> !r9
  %halvesSum = m4.smlabb %x, %y, %y : (!r0, !r1, !r1) -> !r9
  %smlabt = m4.smlabt %x, %y, %y : (!r0, !r1, !r1) -> !r9
  %smlatt = m4.smlatt %x, %y, %y : (!r0, !r1, !r1) -> !r9
  %smlad = m4.smlad %x, %y, %y : (!r0, !r1, !r1) -> !r9
  %smladx = m4.smladx %x, %y, %y : (!r0, !r1, !r1) -> !r9
  %smulbb = m4.smulbb %x, %y : (!r0, !r1) -> !r9
  %smulbt = m4.smulbt %x, %y : (!r0, !r1) -> !r9
  %smultt = m4.smultt %x, %y : (!r0, !r1) -> !r9
  %smuad = m4.smuad %x, %y : (!r0, !r1) -> !r9
  %smuadx = m4.smuadx %x, %y : (!r0, !r1) -> !r9
  %added = m4.qadd16 %x, %y : (!r0, !r1) -> !r9
  %subtracted = m4.qsub16 %x, %y : (!r0, !r1) -> !r9
  %packed = m4.pkhtb %x, %y : (!r0, !r1) -> !r9
  %public = m4.reveal %y : (!r1) -> !r9

  // CHECK-NEXT: ldr.n r0, [r1, #124]
  // CHECK-NEXT: ldrh.w r9, [r0, r1, lsl #1]
  // CHECK-NEXT: ldrb.n r0, [r0, r1]
  // CHECK-NEXT: str.w r0, [r1, #0]
  // CHECK-NEXT: strh.n r0, [r1, #62]
  // CHECK-NEXT: strb.w r0, [r1, #4095]
  %23 = m4.ldr public [%y + 124] {m4.narrow} : (!r1) -> !r0
  %24 = m4.ldrh public [%x, %y lsl 1] : (!r0, !r1) -> !r9
  %25 = m4.ldrb public [%x, %y] {m4.narrow} : (!r0, !r1) -> !r0
  m4.str %x, [%y] : (!r0, !r1) -> ()
  m4.strh %x, [%y + 62] {m4.narrow} : (!r0, !r1) -> ()
  m4.strb %x, [%y + 4095] : (!r0, !r1) -> ()

  // CHECK-NEXT: mrs r0, primask
  // CHECK-NEXT: cpsid i
  // CHECK-NEXT: msr primask, r0
  // CHECK-NEXT: isb
  // CHECK-NEXT: bx lr
  %primask = m4.mrs primask : !r0
  m4.cpsid
  m4.msr %primask : !r0
  m4.isb
  m4.return
}

// CHECK:      .section .rodata.halves
// CHECK-NEXT: .p2align 2
// CHECK:      halves:
// CHECK-NEXT: .2byte 1, 65535
m4.table @halves dense<[1, -1]> : tensor<2xi16>

//--- refused
m4.func @no_register {
  // expected-error @+1 {{must be allocated, laid out and flattened before it is printed}}
  %x = m4.constant 1 : !m4.reg
  m4.return
}

// -----
m4.func @no_frame locals 4 {
  // expected-error @+1 {{must be allocated, laid out and flattened before it is printed}}
  %x = m4.local 0 : !m4.reg<r0>
  m4.return
}
