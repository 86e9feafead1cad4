// RUN: maskc-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK:      @known(memref<1xi8> {mask.direction = "inout", mask.name = "x"})
// CHECK-SAME: -> (i32 {mask.name = "y"}) attributes {mask.claim = "pini", mask.entry}
func.func private @known(memref<1xi8> {mask.direction = "inout", mask.name = "x"})
    -> (i32 {mask.name = "y"}) attributes {mask.claim = "pini", mask.entry}

// -----
// expected-error @+1 {{mask.claim must be "none", "probing", "ni", "sni" or "pini", not "secure"}}
func.func private @unknown_claim() attributes {mask.claim = "secure"}

// -----
// expected-error @+1 {{unknown attribute mask.claims}}
func.func private @misspelt() attributes {mask.claims = "sni"}

// -----
// expected-error @+1 {{mask.direction must be "in", "out" or "inout", not "up"}}
func.func private @unknown_direction(memref<1xi8> {mask.direction = "up"})

// -----
// expected-error @+1 {{mask.direction belongs on an argument}}
func.func private @direction_of_a_result() -> (i32 {mask.direction = "out"})

// -----
// expected-error @+1 {{mask.name must be a name, not 3}}
func.func private @number_as_name(i32 {mask.name = 3})
