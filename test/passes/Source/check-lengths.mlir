// RUN: maskc-opt %s --mask-check-source --split-input-file --verify-diagnostics

// expected-error @+1 {{argument 'in0' needs both a type such as memref<?xi8> and mask.length}}
func.func @no_length(%array: memref<?xi8>, %n: i32) {
  return
}

// -----
// expected-error @+1 {{the position of an i32 argument}}
func.func @length_is_an_array(%array: memref<?xi8> {mask.length = 0}) {
  return
}

// -----
func.func private @callee(%array: memref<?xi8> {mask.length = 1}, %n: i32) {
  return
}
func.func @another_length(%array: memref<?xi8> {mask.length = 1}, %n: i32, %m: i32) {
  // expected-error @+1 {{the length that is passed for 'in0' is not that array's own}}
  call @callee(%array, %m) : (memref<?xi8>, i32) -> ()
  return
}

// -----
func.func @on_the_stack(%n: index) {
  // expected-error @+1 {{only an argument or a slice has a length that is known only at run time}}
  %array = memref.alloca(%n) : memref<?xi8>
  return
}
