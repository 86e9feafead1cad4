// RUN: split-file --leading-lines %s %t
// DEFINE: %{opt} = maskc-opt -o /dev/null --mask-set-order=order=2 --mask-wrap-entry --mask-prepare-proof
// The verdict on the whole is told from those on its parts by its indentation.
// DEFINE: %{check} = FileCheck %s --strict-whitespace

// RUN: %{opt} %t/isw --mask-prove=property=sni | %{check} --check-prefix=COMPOSED
// RUN: %{opt} %t/isw --mask-prove=property=pini | %{check} --check-prefix=NOT-PINI
// RUN: %{opt} %t/refreshed --mask-prove=property=pini | %{check} --check-prefix=COMPOSED
// RUN: %{opt} %t/dependent --mask-prove | %{check} --check-prefix=DEPENDENT
// RUN: %{opt} %t/linear --mask-prove=property=ni | %{check} --check-prefix=PROVED
// RUN: %{opt} %t/linear --mask-prove=property=sni | %{check} --check-prefix=LEAK
// RUN: %{opt} %t/witness --mask-prove | %{check} --check-prefix=WITNESS
// RUN: %{opt} %t/declassify --mask-prove | %{check} --check-prefix=DECLASSIFY
// RUN: %{opt} %t/unbounded --mask-prove | %{check} --check-prefix=UNBOUNDED
// RUN: sed "s/xor %%sum, %%count : !w, i32/xor %%sum, %%x1 : !w/" %t/unbounded | %{opt} --mask-prove | %{check} --check-prefix=LEAK
// RUN: %{opt} %t/linear --mask-prove='property=sni seconds=0' | %{check} --check-prefix=LATE
// COMPOSED: "method": "composition"
// COMPOSED: {{^}}  "verdict": "proved"
// PROVED:   {{^}}  "verdict": "proved"
// LEAK:     {{^}}  "verdict": "leak"
// LATE:     "reason": "the time limit was reached"
// LATE:     {{^}}  "verdict": "undecided"

// A proof is recalled for the same property only.
// RUN: rm -rf %t.cache && mkdir %t.cache
// RUN: %{opt} %t/isw --mask-prove='property=sni cache=%t.cache' | %{check} --check-prefix=PROVED --implicit-check-not=cached
// RUN: %{opt} %t/isw --mask-prove='property=sni cache=%t.cache' | %{check} --check-prefix=CACHED
// RUN: %{opt} %t/isw --mask-prove='property=pini cache=%t.cache' | %{check} --check-prefix=LEAK
// CACHED: "cached": true
// CACHED: {{^}}  "verdict": "proved"

// RUN: not %{opt} %t/isw --mask-prove=property=none 2>&1 | FileCheck %s --check-prefix=PROPERTY
// RUN: not maskc-opt %t/isw --mask-prove 2>&1 | FileCheck %s --check-prefix=NO-ENTRY
// PROPERTY: the property must be probing, ni, sni or pini
// NO-ENTRY: there is no entry: run mask-wrap-entry first

//--- isw
// NOT-PINI: "method": "whole"
// NOT-PINI: needs a refresh on all its inputs but one to be PINI
// NOT-PINI: {{^}}  "verdict": "leak"
!b = !mask.bool<8>
func.func @isw(%x: !b, %y: !b) -> !b {
  %z = mask.secand isw %x, %y : !b
  return %z : !b
}

//--- refreshed
!b = !mask.bool<8>
func.func @refreshed(%x: !b) -> !b {
  %fresh = mask.refresh sni %x : !b
  %z = mask.secand isw %x, %fresh : !b
  return %z : !b
}

//--- dependent
// With three shares, a linear refresh does not make the operands independent.
!b = !mask.bool<8>
func.func @dependent(%x: !b) -> !b {
  %stale = mask.refresh linear %x : !b
  // DEPENDENT: "the gadget at line [[@LINE+2]] is SNI, and its inputs may depend on each other"
  // DEPENDENT: {{^}}  "verdict": "leak"
  %z = mask.secand isw %x, %stale : !b
  return %z : !b
}

//--- linear
!b = !mask.bool<8>
func.func @linear(%x: !b) -> !b {
  %y = mask.refresh linear %x : !b
  return %y : !b
}

//--- witness
// WITNESS:      "secure_up_to": 1
// WITNESS:      "first": {
// WITNESS-NEXT: "[[SECRET:.+]]": 0
// WITNESS:      "kind": "input"
// WITNESS-NEXT: "text": "share 2 of [[SECRET]]"
!b = !mask.bool<8, 3>
func.func @witness(%x: !b) -> !b {
  %x0, %x1, %x2 = mask.unpack %x : !b
  // WITNESS:      "kind": "value"
  // WITNESS-NEXT: "line": [[@LINE+1]]
  %sum = mask.word.xor %x0, %x1 : !mask.word<8>
  %y = mask.pack %sum, %x1, %x2 : !b
  return %y : !b
}
// WITNESS:      "second": {
// WITNESS-NEXT: "[[SECRET]]": {{[1-9]}}
// WITNESS:      {{^}}  "verdict": "leak"

//--- declassify
func.func @declassify(%x: !mask.bool<8>) -> i32 {
  // DECLASSIFY: "declassified": [
  // DECLASSIFY: "line": [[@LINE+2]]
  // DECLASSIFY: {{^}}  "verdict": "proved"
  %y = mask.declassify %x : !mask.bool<8>
  return %y : i32
}

//--- unbounded
!b = !mask.bool<8, 3>
!w = !mask.word<8>
func.func @unbounded(%x: !b, %count: i32) -> !b {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %x0, %x1, %x2 = mask.unpack %x : !b
  // UNBOUNDED: "line [[@LINE+2]] loops a number of times that is known only at run time"
  // UNBOUNDED: {{^}}  "verdict": "undecided"
  %last = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %x0) -> !w : i32 {
    %next = mask.word.xor %sum, %count : !w, i32
    scf.yield %next : !w
  }
  %y = mask.pack %last, %x1, %x2 : !b
  return %y : !b
}
