// RUN: maskc-opt %s --mask-set-order=order=2 --mask-check-source --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func private @keeps_one_share
// CHECK:       mask.view {{.*}} -> memref<4x!mask.bool<8, 1>>
// CHECK:       func.func @caller({{.*}}!mask.bool<8, 3>
func.func private @keeps_one_share(%p: memref<4xi8>) attributes {mask.unmasked} {
  %x = mask.view %p : memref<4xi8> -> memref<4x!mask.bool<8, 1>>
  return
}
func.func @caller(%p: memref<4xi8>, %x: !mask.bool<8>) {
  func.call @keeps_one_share(%p) : (memref<4xi8>) -> ()
  return
}

// -----

func.func private @inner(%x: !mask.word<8>) attributes {mask.unmasked} {
  return
}
func.func @passes_a_share(%x: !mask.bool<8, 3>) {
  %a, %b, %c = mask.unpack %x : !mask.bool<8, 3>
  // expected-error @+1 {{takes only public values, and returns nothing}}
  func.call @inner(%a) : (!mask.word<8>) -> ()
  return
}

// -----

func.func private @masked() {
  return
}
func.func @calls_masked_code() attributes {mask.unmasked} {
  // expected-error @+1 {{may call only unmasked ones}}
  func.call @masked() : () -> ()
  return
}

// -----

func.func @view_in_masked_code(%p: memref<4xi8>) {
  // expected-error @+1 {{is allowed only in a function with mask.unmasked}}
  %x = mask.view %p : memref<4xi8> -> memref<4x!mask.bool<8, 1>>
  return
}

// -----

func.func @other_layout(%p: memref<4xi8>) attributes {mask.unmasked} {
  // expected-error @+1 {{needs one share of a known kind that lies in memory as}}
  %x = mask.view %p : memref<4xi8> -> memref<4x!mask.modq<3329, 1>>
  return
}

// -----

func.func @succeeds() {
  // expected-error @+1 {{needs a status other than 0}}
  mask.fail 0
  return
}
