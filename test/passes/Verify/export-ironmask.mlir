// RUN: split-file --leading-lines %s %t
// DEFINE: %{export} = maskc-opt -o /dev/null --mask-wrap-entry --mask-prepare-proof --mask-export-ironmask
// RUN: %{export} %t/boolean | FileCheck %s --check-prefix=BOOLEAN --implicit-check-not=CAR
// RUN: %{export} %t/modular | FileCheck %s --check-prefix=MODULAR
// RUN: %{export} %t/refused --split-input-file --verify-diagnostics
// RUN: not maskc-opt %t/boolean --mask-export-ironmask 2>&1 | FileCheck %s --check-prefix=NO-ENTRY
// NO-ENTRY: there is no entry: run mask-wrap-entry first

//--- boolean
// BOOLEAN:      #SHARES 2
// BOOLEAN-NEXT: #IN a b
// BOOLEAN-NEXT: #RANDOMS r0
// BOOLEAN-NEXT: #OUT c
// BOOLEAN:      [[PRODUCT:t[0-9]+]] = a0 * b1
// BOOLEAN-NEXT: [[MASKED:t[0-9]+]] = [[PRODUCT]] + r0
// BOOLEAN-NEXT: c0 = [[MASKED]] + 1 0
// BOOLEAN-NEXT: c1 = r0 + 1 0
!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @cross_term(%x: !b, %y: !b) -> !b {
  %x0, %x1 = mask.unpack %x : !b
  %y0, %y1 = mask.unpack %y : !b
  %r = mask.random : !w
  %product = mask.word.and %x0, %y1 : !w
  %masked = mask.word.xor %product, %r : !w
  %z = mask.pack %masked, %r : !b
  return %z : !b
}

//--- modular
// MODULAR:     #CAR 3329
// MODULAR-DAG: = a{{[01]}} + r0
// MODULAR-DAG: = a{{[01]}} + -1 r0
!q = !mask.modq<3329, 2>
func.func @refresh(%x: !q) -> !q {
  %y = mask.refresh sni %x : !q
  return %y : !q
}

//--- refused
// expected-error @+1 {{is shared neither in Boolean words nor mod q}}
func.func @power_of_two(%x: !mask.mod2k<8, 2>) -> !mask.mod2k<8, 2> {
  return %x : !mask.mod2k<8, 2>
}

// -----
// expected-error @+1 {{and nothing declassified}}
func.func @declassifies(%x: !mask.bool<8, 2>) -> i32 {
  %y = mask.declassify %x : !mask.bool<8, 2>
  return %y : i32
}

// -----
!b = !mask.bool<8, 2>
func.func @disjunction(%x: !b, %y: !b) -> !b {
  %x0, %x1 = mask.unpack %x : !b
  %y0, %y1 = mask.unpack %y : !b
  // expected-error @+1 {{IronMask cannot check this gadget: it has an operation that is no sum or product}}
  %either = mask.word.or %x0, %y0 : !mask.word<8>
  %z = mask.pack %either, %x1 : !b
  return %z : !b
}

// -----
// expected-error @+1 {{it draws no random word}}
func.func @no_randomness(%x: !mask.bool<8, 2>) -> !mask.bool<8, 2> {
  return %x : !mask.bool<8, 2>
}
