// RUN: maskc-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{mask.unmasked cannot be false}}
func.func private @unmasked_that_is_false() attributes {mask.unmasked = false}

// -----
// expected-error @+1 {{mask.kept cannot be false}}
func.func private @kept_that_is_false(memref<1xi8> {mask.kept = false})

// -----
// expected-error @+1 {{mask.sliced cannot be "no"}}
func.func private @sliced_as_text() attributes {mask.sliced = "no"}

// -----
// expected-error @+1 {{mask.claim belongs on a function}}
module attributes {mask.claim = "sni"} {}

// -----
// expected-error @+1 {{mask.interface cannot be 1}}
module attributes {mask.interface = 1} {}

// -----
func.func @same_share_of_a_load(%a: memref<1xi8>, %i: index) {
  // expected-error @+1 {{mask.same_share belongs on a store}}
  %x = memref.load %a[%i] {mask.same_share} : memref<1xi8>
  return
}

// -----
func.func @amount_of_a_sum(%x: i32) {
  // expected-error @+1 {{mask.amount belongs on arith.andi}}
  %y = arith.addi %x, %x {mask.amount} : i32
  return
}

// -----
func.func @plain_xor(%x: !mask.bool<8, 2>) {
  // expected-error @+1 {{mask.plain belongs on a function, a loop or a gadget}}
  %y = mask.xor %x, %x {mask.plain} : !mask.bool<8, 2>
  return
}

// -----
func.func @apart_with_a_value(%x: !mask.bool<8, 2>) {
  // expected-error @+1 {{attribute 'apart' failed to satisfy constraint}}
  mask.sharewise %i (%a = %x : !mask.bool<8, 2>) {} {apart = 1}
  return
}

// -----
func.func @shares_without_results() {
  // expected-error @+1 {{needs one entry of 'shares' for each result}}
  mask.leaf ni {} {shares = array<i32: 0>}
  return
}

// -----
func.func @own_leaf_that_recombines() {
  // expected-error @+1 {{may recombine only if it is built in}}
  mask.leaf pini {} {recombines}
  return
}
