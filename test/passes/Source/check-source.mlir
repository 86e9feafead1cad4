// RUN: maskc-opt %s --mask-check-source --split-input-file --verify-diagnostics

func.func @wide_integer() {
  // expected-error @+1 {{type 'i64' is not supported}}
  %x = arith.constant 0 : i64
  return
}

// -----
func.func @matrix() {
  // expected-error @+1 {{an array is memref<N x T>}}
  %x = memref.alloca() : memref<2x2xi32>
  return
}

// -----
func.func @empty_array() {
  // expected-error @+1 {{an array has 1 to 4194304 elements, but got 0}}
  %x = memref.alloca() : memref<0xi32>
  return
}

// -----
func.func @array_as_a_value(%array: memref<4xi32>, %condition: i1) {
  // expected-error @+1 {{cannot give an array as its result}}
  %x = arith.select %condition, %array, %array : memref<4xi32>
  return
}

// -----
func.func @variable_step(%n: index) {
  // expected-error @+1 {{a positive, constant step}}
  scf.for %i = %n to %n step %n {}
  return
}

// -----
func.func @unsigned_loop(%n: index) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{a loop needs signed i32 or index bounds}}
  scf.for unsigned %i = %n to %n step %c1 {}
  return
}

// -----
func.func @sign_of_a_byte(%x: i8) {
  %below = arith.cmpi ult, %x, %x : i8
  // expected-error @+1 {{is supported on i32 and index only}}
  %less = arith.cmpi slt, %x, %x : i8
  return
}

// -----
func.func @select_of_secrets(%x: !mask.word<32>, %condition: i1) {
  // expected-error @+1 {{chooses between public values only; use scf.if}}
  %y = arith.select %condition, %x, %x : !mask.word<32>
  return
}

// -----
func.func @division(%x: i32) {
  // expected-error @+1 {{'arith.divui' op is not supported in a source}}
  %y = arith.divui %x, %x : i32
  return
}

// -----
func.func @own_fill(%buffer: memref<4x!mask.word<32>>, %n: index) {
  // expected-error @+1 {{'mask.fill' op is not supported in a source}}
  mask.fill %buffer, %n : memref<4x!mask.word<32>>
  return
}

// -----
// expected-error @+1 {{function 'declared' needs a body of one block}}
func.func private @declared()

// -----
// expected-error @+1 {{a function returns sharings, words and i32, but got 'i8'}}
func.func @returns_a_byte(%x: i8) -> i8 { return %x : i8 }

// -----
// expected-error @+1 {{must be inside a function}}
%outside = arith.constant 0 : i32

// -----
// expected-error @+1 {{a global must be a constant table of public values}}
memref.global @variable : memref<2xi32> = dense<0>

// -----
memref.global constant @table : memref<2xi32> = dense<0>
func.func @table_is_written_by_a_callee() {
  // expected-error @+1 {{this table is constant, but is written}}
  %table = memref.get_global @table : memref<2xi32>
  call @erase(%table) : (memref<2xi32>) -> ()
  return
}
func.func @erase(%array: memref<2xi32>) {
  mask.wipe %array : memref<2xi32>
  return
}

// -----
func.func @ping() {
  call @pong() : () -> ()
  return
}
func.func @pong() {
  // expected-error @+1 {{'ping' calls itself, so its stack would have no bound}}
  call @ping() : () -> ()
  return
}

// -----
// expected-error @+1 {{is an input, but is written}}
func.func private @written_input(%x: memref<4xi32> {mask.direction = "in"}) {
  mask.wipe %x : memref<4xi32>
  return
}

// -----
func.func @two_narrow_words_would_share_a_word() {
  // expected-error @+1 {{two of these words would lie in one word of memory}}
  %array = memref.alloca() : memref<2x!mask.word<8>>
  return
}

// -----
func.func @a_domain_round_a_sharing(%x: !mask.bool<8, 2>) {
  mask.domain {
    // expected-error @+1 {{a domain may hold work on single shares only}}
    %y = mask.refresh sni %x : !mask.bool<8, 2>
  }
  return
}

// -----
func.func @a_counter_that_would_overflow() {
  %start = arith.constant 2147483640 : i32
  %stop = arith.constant 2147483647 : i32
  %step = arith.constant 5 : i32
  // expected-error @+1 {{must be below 2^30}}
  scf.for %i = %start to %stop step %step : i32 {
  }
  return
}

// -----
func.func @an_index_would_fold_at_64_bits(%i: index) {
  // expected-error @+1 {{is not supported on index}}
  %j = arith.shrui %i, %i : index
  return
}
