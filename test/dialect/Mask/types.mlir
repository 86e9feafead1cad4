// RUN: maskc-opt %s --split-input-file --verify-diagnostics | maskc-opt --split-input-file | FileCheck %s

// CHECK: @open(!mask.bool<1>, !mask.mod2k<32>, !mask.modq<3>)
func.func private @open(!mask.bool<1>, !mask.mod2k<32>, !mask.modq<3>)
// CHECK: @fixed(!mask.bool<32, 32>, !mask.mod2k<16, 1>, !mask.modq<2147483647, 3>)
func.func private @fixed(!mask.bool<32, 32>, !mask.mod2k<16, 1>, !mask.modq<2147483647, 3>)
// CHECK: @elements(memref<4x!mask.word<12>>, memref<256x!mask.modq<3329, 2>>)
func.func private @elements(memref<4x!mask.word<12>>, memref<256x!mask.modq<3329, 2>>)

// -----
// expected-error @+1 {{a word has 1 to 64 bits, but got 0}}
func.func private @no_bits(!mask.word<0>)

// -----
// expected-error @+1 {{a word has 1 to 64 bits, but got 65}}
func.func private @too_wide(!mask.bool<65>)

// -----
// expected-error @+1 {{a sharing has at most 32 shares, but got 33}}
func.func private @too_many_shares(!mask.mod2k<8, 33>)

// -----
// expected-error @+1 {{a sharing has at most 32 shares, but got 33}}
func.func private @too_many_residues(!mask.modq<3329, 33>)

// -----
// expected-error @+1 {{a modulus is from 3 to 2147483647, but got 1}}
func.func private @modulus_too_small(!mask.modq<1>)

// -----
// expected-error @+1 {{a modulus is from 3 to 2147483647, but got 2147483649}}
func.func private @modulus_too_large(!mask.modq<2147483649>)

// -----
// expected-error @+1 {{4096 is a power of two: write !mask.mod2k<12>}}
func.func private @power_of_two(!mask.modq<4096>)
