// RUN: maskc-opt %s --mask-wrap-entry --mask-check-ranges --split-input-file --verify-diagnostics

func.func @last_iteration_is_inside(%array: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  scf.for %i = %c0 to %c6 step %c3 {
    %x = memref.load %array[%i] : memref<4xi32>
  }
  return
}

// -----
func.func @last_iteration_is_outside(%array: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %next = arith.addi %i, %c1 : index
    // expected-error @+1 {{index 4 is outside an array of 4 elements}}
    %x = memref.load %array[%next] : memref<4xi32>
  }
  return
}

// -----
func.func @first_iteration_is_outside(%array: memref<4xi32>, %k: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %previous = arith.subi %i, %c1 : index
    // expected-error @+1 {{index -1 is outside an array of 4 elements}}
    memref.store %k, %array[%previous] : memref<4xi32>
  }
  return
}

// -----
func.func @access_that_never_happens(%array: memref<4xi32>) {
  %c4 = arith.constant 4 : index
  %never = arith.constant false
  scf.if %never {
    %x = memref.load %array[%c4] : memref<4xi32>
  }
  scf.for %i = %c4 to %c4 step %c4 {
    %x = memref.load %array[%i] : memref<4xi32>
  }
  return
}

// -----
func.func @row_past_the_last_share(%array: memref<4x!mask.bool<8, 2>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    // expected-error @+1 {{index 2 is outside an array of 2 shares}}
    %row = mask.row %array[%i] : memref<4x!mask.bool<8, 2>>
  }
  return
}

// -----
func.func @word_past_the_end(%x: memref<6x!mask.bool<8, 2>>) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{index 1 is outside an array of 1 whole words}}
  %y = mask.load_word %x[%c1] : memref<6x!mask.bool<8, 2>> -> !mask.bool<32, 2>
  return
}
