// RUN: split-file --leading-lines %s %t
// RUN: maskc-opt %t/scalars --mask-wrap-entry='name=my.gadget count=33' | FileCheck %s --check-prefix=SCALARS
// RUN: maskc-opt %t/arrays --mask-wrap-entry=function=copy | FileCheck %s --check-prefix=ARRAYS --implicit-check-not=unreached
// RUN: maskc-opt %t/exact --mask-wrap-entry | FileCheck %s --check-prefix=NARROWED
// RUN: maskc-opt %t/refused --mask-wrap-entry --split-input-file --verify-diagnostics

// RUN: not maskc-opt %t/arrays --mask-wrap-entry 2>&1 | FileCheck %s --check-prefix=AMBIGUOUS
// RUN: not maskc-opt %t/arrays --mask-wrap-entry=function=cpy 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not maskc-opt %t/arrays --mask-wrap-entry='function=copy count=2' 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not maskc-opt %t/scalars --mask-wrap-entry=name=2fast 2>&1 | FileCheck %s --check-prefix=OPTIONS
// RUN: not maskc-opt %t/scalars --mask-wrap-entry=count=0 2>&1 | FileCheck %s --check-prefix=OPTIONS
// RUN: echo | not maskc-opt --mask-wrap-entry 2>&1 | FileCheck %s --check-prefix=EMPTY
// AMBIGUOUS: say which function to build, as FILE:FUNCTION; choose from copy, move.one, unreached
// UNKNOWN:   unknown function 'cpy'; did you mean 'copy'?
// COUNT:     is an array, and only a gadget on scalars takes a count
// OPTIONS:   the entry needs a name that starts with a letter, and a count from 1
// EMPTY:     this source has no function

//--- scalars
// SCALARS:      func.func private @[[GADGET:my_gadget_.*flip]](
// SCALARS:      func.func @my_gadget(%[[OUT:.+]]: memref<33x!mask.bool<8, 2>> {mask.direction = "out"},
// SCALARS-SAME:   %[[IN:.+]]: memref<33x!mask.bool<8, 2>> {mask.direction = "in"},
// SCALARS-SAME:   %[[KEYS:.+]]: memref<33xi32> {mask.direction = "in"}) attributes {mask.entry}
// SCALARS:      scf.for %[[I:.+]] = %c0 to %c33 step %c1
// SCALARS-NEXT:   %[[X:.+]] = memref.load %[[IN]][%[[I]]]
// SCALARS-NEXT:   %[[K:.+]] = memref.load %[[KEYS]][%[[I]]]
// SCALARS-NEXT:   %[[Y:.+]] = func.call @[[GADGET]](%[[X]], %[[K]])
// SCALARS-NEXT:   memref.store %[[Y]], %[[OUT]][%[[I]]]
func.func @flip(%x: !mask.bool<8, 2>, %k: i32) -> !mask.bool<8, 2> {
  %y = mask.xor %x, %k : !mask.bool<8, 2>, i32
  return %y : !mask.bool<8, 2>
}

//--- exact
// A source's word that a value fits is not taken.
// NARROWED: mask.word.resize %{{.+}} : !mask.word<8> -> !mask.word<2>
func.func @low(%x: !mask.bool<8, 2>) -> !mask.bool<2, 2> {
  %y = mask.sharewise %i (%a = %x : !mask.bool<8, 2>) -> !mask.bool<2, 2> {
    %b = mask.word.resize exact %a : !mask.word<8> -> !mask.word<2>
    mask.yield %b : !mask.word<2>
  }
  return %y : !mask.bool<2, 2>
}

//--- arrays
!array = memref<4x!mask.bool<8, 2>>
// ARRAYS:      func.func private @[[GADGET:copy_.*copy]](
// ARRAYS-NEXT:   call @[[HELPER:copy_.*move_one]](
// ARRAYS:      func.func private @[[HELPER]](
// ARRAYS:      func.func @copy(%[[TO:[^:]+]]: {{[^%]*}}"out"}, %[[FROM:[^:]+]]: {{[^%]*}}"in"}, %[[STATE:[^:]+]]: {{[^%]*}}"inout"})
// ARRAYS-NOT:    scf.for
// ARRAYS:        call @[[GADGET]](%[[FROM]], %[[STATE]], %[[TO]])
func.func @copy(%from: !array, %state: !array, %to: !array {mask.direction = "out"}) {
  call @move.one(%from, %state) : (!array, !array) -> ()
  call @move.one(%state, %to) : (!array, !array) -> ()
  return
}
func.func private @move.one(%from: !array, %to: !array) {
  %c0 = arith.constant 0 : index
  %x = memref.load %from[%c0] : !array
  memref.store %x, %to[%c0] : !array
  return
}
func.func @unreached() { return }

//--- refused
// expected-error @+1 {{argument 'in0' must be a sharing, an i32 or an array, but is '!mask.word<8>'}}
func.func @lone_word(%x: !mask.word<8>) { return }

// -----
// expected-error @+1 {{argument 'x' is named twice}}
func.func @same_name(%x: i32 {mask.name = "x"}) -> (i32 {mask.name = "x"}) { return %x : i32 }

// -----
// expected-error @+1 {{is a scalar, so it cannot be an output; return it instead}}
func.func @scalar_output(%x: i32 {mask.direction = "out"}) { return }

// -----
// expected-error @+1 {{is an output, but is never written}}
func.func @forgotten_output(%x: memref<4xi32> {mask.direction = "out"}) { return }

// -----
// expected-error @+1 {{a gadget has 1 to 64 arguments and results, but got 0}}
func.func @no_arguments() { return }
