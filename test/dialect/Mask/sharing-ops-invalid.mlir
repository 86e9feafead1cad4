// RUN: maskc-opt %s --split-input-file --verify-diagnostics

func.func @and_of_arithmetic_shares(%x: !mask.mod2k<8>) {
  // expected-error @+1 {{must be Boolean sharing}}
  %y = "mask.secand"(%x, %x) <{variant = 0 : i32}> : (!mask.mod2k<8>, !mask.mod2k<8>) -> !mask.mod2k<8>
  return
}

// -----
func.func @rotation_wider_than_its_amount(%x: !mask.bool<16>, %by: !mask.mod2k<3>) {
  // expected-error @+1 {{needs a width that divides the amount's modulus 2^3, but got 16 bits}}
  %y = mask.rotate_by_share %x, %by : !mask.bool<16>, !mask.mod2k<3>
  return
}

// -----
func.func @rotation_of_an_odd_width(%x: !mask.bool<6>, %by: !mask.mod2k<3>) {
  // expected-error @+1 {{but got 6 bits}}
  %y = mask.rotate_by_share %x, %by : !mask.bool<6>, !mask.mod2k<3>
  return
}

// -----
func.func @rotation_at_two_orders(%x: !mask.bool<8, 2>, %by: !mask.mod2k<3, 3>) {
  // expected-error @+1 {{mixes sharings of 2 and 3 shares}}
  %y = mask.rotate_by_share %x, %by : !mask.bool<8, 2>, !mask.mod2k<3, 3>
  return
}

// -----
func.func @too_few_parities(%x: !mask.bool<8>) {
  // expected-error @+1 {{needs a mask for each of the result's 2 bits, but got 1}}
  %y = mask.sharewise_parity %x masks [1] : !mask.bool<8> -> !mask.bool<2>
  return
}

// -----
func.func @parity_of_missing_bits(%x: !mask.bool<8>) {
  // expected-error @+1 {{has mask 256, which is wider than the input's 8 bits}}
  %y = mask.sharewise_parity %x masks [256] : !mask.bool<8> -> !mask.bool<1>
  return
}

// -----
func.func @sum_in_two_groups(%x: !mask.mod2k<12>, %y: !mask.modq<3329>) {
  // expected-error @+1 {{needs two sharings of one type}}
  %z = mask.add %x, %y : !mask.mod2k<12>, !mask.modq<3329>
  return
}

// -----
func.func @and_of_two_sharings_is_not_linear(%x: !mask.bool<8>) {
  // expected-error @+1 {{operand #1 must be word or 32-bit signless integer}}
  %y = mask.and %x, %x : !mask.bool<8>
  return
}

// -----
func.func @variable_rotation_of_an_odd_width(%x: !mask.bool<5>, %by: i32) {
  // expected-error @+1 {{needs a constant amount to rotate 5 bits}}
  %y = mask.rotl %x, %by : !mask.bool<5>, i32
  return
}

// -----
func.func @resize_is_no_conversion(%x: !mask.bool<8>) {
  // expected-error @+1 {{that needs a conversion}}
  %y = mask.resize %x : !mask.bool<8> -> !mask.mod2k<8>
  return
}

// -----
func.func @resize_keeps_the_modulus(%x: !mask.modq<7>) {
  // expected-error @+1 {{that needs a conversion}}
  %y = mask.resize %x : !mask.modq<7> -> !mask.modq<5>
  return
}

// -----
func.func @arithmetic_shares_do_not_widen(%x: !mask.mod2k<8>) {
  // expected-error @+1 {{the carries of its shares would show}}
  %y = mask.resize %x : !mask.mod2k<8> -> !mask.mod2k<9>
  return
}

// -----
func.func @unpack_at_an_open_order(%x: !mask.bool<8>) {
  // expected-error @+1 {{expected a sharing with its number of shares}}
  %y:2 = mask.unpack %x : !mask.bool<8>
  return
}

// -----
func.func @unpack_too_few(%x: !mask.bool<8, 2>) {
  // expected-error @+1 {{has 1 shares for}}
  %y = "mask.unpack"(%x) : (!mask.bool<8, 2>) -> !mask.word<8>
  return
}

// -----
func.func @pack_of_another_width(%x: !mask.word<8>) {
  // expected-error @+1 {{needs shares of type '!mask.word<4>', but got '!mask.word<8>'}}
  %y = "mask.pack"(%x) : (!mask.word<8>) -> !mask.bool<4, 1>
  return
}

// -----
func.func @missing_row(%array: memref<4x!mask.bool<8, 2>>) {
  %c2 = arith.constant 2 : index
  // expected-error @+1 {{asks for share 2 of 2}}
  %row = mask.row %array[%c2] : memref<4x!mask.bool<8, 2>>
  return
}

// -----
func.func @sharewise_on_nothing() {
  // expected-error @+1 {{needs an operand or a result}}
  mask.sharewise %i () {}
  return
}

// -----
func.func @sharewise_without_its_arguments(%x: !mask.bool<8, 2>) {
  // expected-error @+1 {{needs a body with arguments}}
  "mask.sharewise"(%x) ({ mask.yield }) : (!mask.bool<8, 2>) -> ()
  return
}

// -----
func.func @sharewise_at_two_orders(%x: !mask.bool<8, 2>, %y: !mask.bool<8, 3>) {
  // expected-error @+1 {{mixes sharings of 2 and 3 shares}}
  mask.sharewise %i (%a = %x : !mask.bool<8, 2>, %b = %y : !mask.bool<8, 3>) {}
  return
}

// -----
func.func @sharewise_yields_another_width(%x: !mask.bool<8, 2>) {
  // expected-error @+1 {{must yield ('!mask.word<4>'), but yields ('!mask.word<8>')}}
  %y = mask.sharewise %i (%a = %x : !mask.bool<8, 2>) -> !mask.bool<4, 2> {
    mask.yield %a : !mask.word<8>
  }
  return
}

// -----
func.func @sharewise_sees_an_outer_word(%x: !mask.bool<8, 2>, %other: !mask.word<8>) {
  mask.sharewise %i (%a = %x : !mask.bool<8, 2>) {
    // expected-error @+1 {{inside mask.sharewise, which may see only one share}}
    %sum = mask.word.xor %a, %other : !mask.word<8>
  }
  return
}

// -----
func.func @sharewise_makes_a_sharing(%x: !mask.bool<8, 2>) {
  mask.sharewise %i (%a = %x : !mask.bool<8, 2>) {
    // expected-error @+1 {{inside mask.sharewise, which may see only one share}}
    %y = mask.pack %a, %a : !mask.bool<8, 2>
  }
  return
}

// -----
func.func @sharewise_writes_a_public_array(%x: !mask.bool<8, 2>, %array: memref<2xi32>, %k: i32) {
  mask.sharewise %i (%a = %x : !mask.bool<8, 2>) {
    // expected-error @+1 {{may write a public array inside mask.sharewise}}
    memref.store %k, %array[%i] : memref<2xi32>
  }
  return
}

// -----
func.func @sharewise_draws(%x: !mask.bool<8, 2>) {
  mask.sharewise %i (%a = %x : !mask.bool<8, 2>) {
    // expected-error @+1 {{is not allowed inside mask.sharewise}}
    %r = mask.random : !mask.word<8>
  }
  return
}

// -----
func.func @sharewise_calls(%x: !mask.bool<8, 2>) {
  mask.sharewise %i (%a = %x : !mask.bool<8, 2>) {
    // expected-error @+1 {{is not allowed inside mask.sharewise}}
    func.call @elsewhere() : () -> ()
  }
  return
}

// -----

func.func @circuit_is_not_the_table(%x: !mask.bool<2>) {
  // expected-error @+1 {{has 1 at index 3, but its circuit gives 0}}
  %y = mask.substitute %x table [0, 1, 1, 1] gates [0, 2, 4] outputs [6] : !mask.bool<2> -> !mask.bool<1>
  return
}

// -----

func.func @gate_reads_itself(%x: !mask.bool<2>) {
  // expected-error @+1 {{needs an XOR or an AND of earlier wires for wire 3}}
  %y = mask.substitute %x table [0, 0, 0, 1] gates [1, 2, 6] outputs [6] : !mask.bool<2> -> !mask.bool<1>
  return
}

// -----

func.func @table_is_too_short(%x: !mask.bool<2>) {
  // expected-error @+1 {{but got 2 bits and 2 entries}}
  %y = mask.substitute %x table [0, 1] gates [] outputs [2] : !mask.bool<2> -> !mask.bool<1>
  return
}
