// The proof does not rely on the passes that place refreshes: without one of them, it finds the leak.
// RUN: split-file --leading-lines %s %t
// DEFINE: %{opt} = maskc-opt -o /dev/null --mask-wrap-entry
// DEFINE: %{unrefreshed} = --mask-inline --mask-form-sharewise --mask-expand-gadgets=keep-sharewise
// DEFINE: %{check} = FileCheck %s --strict-whitespace

// RUN: %{opt} %t/operand --mask-prepare-proof --mask-prove | %{check} --check-prefix=PROVED
// RUN: %{opt} %t/operand %{unrefreshed} --mask-prove | %{check} --check-prefixes=OPERAND,LEAK
// RUN: %{opt} %t/output --mask-prepare-proof --mask-prove=property=sni | %{check} --check-prefix=PROVED
// RUN: %{opt} %t/output %{unrefreshed} --mask-prove=property=sni | %{check} --check-prefixes=OUTPUT,LEAK
// PROVED:  "method": "composition"
// PROVED:  {{^}}  "verdict": "proved"
// OPERAND: is SNI, and its inputs may depend on each other
// OUTPUT:  an input may reach an output without passing an SNI gadget
// LEAK:    {{^}}  "verdict": "leak"

//--- operand
// The operands are dependent only through an array, a call and the second iteration of a loop.
!q = !mask.modq<7, 2>
func.func private @put(%to: memref<1x!q>, %from: memref<1x!q>) {
  %c0 = arith.constant 0 : index
  %x = memref.load %from[%c0] : memref<1x!q>
  memref.store %x, %to[%c0] : memref<1x!q>
  return
}
func.func @products(%out: memref<2x!q> {mask.direction = "out"}, %xs: memref<1x!q>, %ys: memref<1x!q>)
    attributes {mask.plain} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %copy = memref.alloca() : memref<1x!q>
  call @put(%copy, %xs) : (memref<1x!q>, memref<1x!q>) -> ()
  call @put(%copy, %xs) : (memref<1x!q>, memref<1x!q>) -> ()
  %x = memref.load %xs[%c0] : memref<1x!q>
  %y = memref.load %ys[%c0] : memref<1x!q>
  %last = scf.for %i = %c0 to %c2 step %c1 iter_args(%factor = %y) -> !q {
    %product = mask.secmul %x, %factor : !q
    memref.store %product, %out[%i] : memref<2x!q>
    %next = memref.load %copy[%c0] : memref<1x!q>
    scf.yield %next : !q
  }
  return
}

//--- output
!b = !mask.bool<8, 2>
func.func @sum(%x: !b, %y: !b) -> !b attributes {mask.plain, mask.claim = "sni"} {
  %z = mask.xor %x, %y : !b
  return %z : !b
}
