// RUN: maskc-opt %s --split-input-file --verify-diagnostics

func.func @lookup_in_an_argument(%array: memref<4x!mask.word<8>>, %i: !mask.word<2>) {
  // expected-error @+1 {{needs a mask.table or a constant table}}
  %x = mask.lookup %array[%i] : memref<4x!mask.word<8>>, !mask.word<2> -> !mask.word<8>
  return
}

// -----
func.func @index_can_leave_the_table(%i: !mask.word<2>) {
  %t = mask.table : memref<3x!mask.word<8>>
  // expected-error @+1 {{needs 2^2 entries for an index of 2 bits, but its table has 3}}
  %x = mask.lookup %t[%i] : memref<3x!mask.word<8>>, !mask.word<2> -> !mask.word<8>
  return
}

// -----
func.func @widest_index(%i: !mask.word<64>) {
  %t = mask.table : memref<4x!mask.word<8>>
  // expected-error @+1 {{needs 2^64 entries}}
  %x = mask.lookup %t[%i] : memref<4x!mask.word<8>>, !mask.word<64> -> !mask.word<8>
  return
}

// -----
func.func @result_narrower_than_an_entry(%i: !mask.word<2>) {
  %t = mask.table : memref<4x!mask.word<8>>
  // expected-error @+1 {{reads entries of 8 bits, but its result has 7}}
  %x = mask.lookup %t[%i] : memref<4x!mask.word<8>>, !mask.word<2> -> !mask.word<7>
  return
}

// -----
func.func @table_is_loaded(%i: index) {
  %t = mask.table : memref<4x!mask.word<8>>
  // expected-error @+1 {{cannot take a mask.table, which is only stored to and looked up}}
  %x = memref.load %t[%i] : memref<4x!mask.word<8>>
  return
}

// -----
func.func private @callee(memref<4x!mask.word<8>>)
func.func @table_is_passed() {
  %t = mask.table : memref<4x!mask.word<8>>
  // expected-error @+1 {{cannot take a mask.table}}
  func.call @callee(%t) : (memref<4x!mask.word<8>>) -> ()
  return
}
