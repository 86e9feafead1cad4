// RUN: maskc-opt %s --split-input-file --mask-link --verify-diagnostics | FileCheck %s

// CHECK:      func.func private @first_step(
// CHECK:      func.func @first(
// CHECK-NEXT:   call @first_step(
// CHECK-NOT:  @second_step
// CHECK:      func.func @second(
// CHECK-NEXT:   call @first_step(
module {
  func.func private @first_step(%n: i32) { return }
  func.func @first(%n: i32) attributes {mask.entry} {
    call @first_step(%n) : (i32) -> ()
    return
  }
}
module {
  func.func private @second_step(%n: i32) { return }
  func.func @second(%n: i32) attributes {mask.entry} {
    call @second_step(%n) : (i32) -> ()
    return
  }
}

// -----

// Two readers are equal only if their tables are, and an entry keeps its name from another's function.
// CHECK:      memref.global "private" constant @table : memref<2xi8> = dense<[1, 2]>
// CHECK-NEXT: func.func private @b_(
// CHECK-NEXT:   memref.get_global @table :
// CHECK:      func.func @a() attributes {mask.entry, mask.interface = {entry = "a"}}
// CHECK-NEXT:   call @b_(
// CHECK:      memref.global "private" constant @table_ : memref<2xi8> = dense<[1, 3]>
// CHECK-NEXT: func.func private @read(
// CHECK-NEXT:   memref.get_global @table_ :
// CHECK:      func.func @b() attributes {mask.entry, mask.interface = {entry = "b"}}
// CHECK-NEXT:   call @read(
module attributes {mask.interface = {entry = "a"}} {
  func.func @a() attributes {mask.entry} {
    call @b() : () -> ()
    return
  }
  func.func private @b() {
    %0 = memref.get_global @table : memref<2xi8>
    return
  }
  memref.global "private" constant @table : memref<2xi8> = dense<[1, 2]>
}
module attributes {mask.interface = {entry = "b"}} {
  func.func @b() attributes {mask.entry} {
    call @read() : () -> ()
    return
  }
  func.func private @read() {
    %0 = memref.get_global @table : memref<2xi8>
    return
  }
  memref.global "private" constant @table : memref<2xi8> = dense<[1, 3]>
}

// -----

module {
  func.func @twice() attributes {mask.entry} { return }
}
module {
  // expected-error @+1 {{two entries are named twice}}
  func.func @twice() attributes {mask.entry} { return }
}

// -----

// expected-error @+1 {{is no module, and only modules can be linked}}
func.func @bare() { return }
