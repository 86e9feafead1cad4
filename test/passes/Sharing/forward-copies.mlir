// RUN: maskc-opt %s --mask-forward-copies | FileCheck %s

!s = !mask.bool<32, 2>
!array = memref<4x!s>

// CHECK-LABEL: func.func @copy_that_is_only_read
// CHECK-NOT:   scf.for
// CHECK:       memref.load %arg0
func.func @copy_that_is_only_read(%x: !array) -> !s {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %copy = memref.alloca() : !array
  scf.for %i = %c0 to %c4 step %c1 {
    %own = memref.load %x[%i] : !array
    memref.store %own, %copy[%i] : !array
  }
  %y = memref.load %copy[%c1] : !array
  return %y : !s
}

// CHECK-LABEL: func.func @original_has_no_later_use
// CHECK-NOT:   scf.for
func.func @original_has_no_later_use(%v: !s) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %copy = memref.alloca() : !array
  %local = memref.alloca() : !array
  memref.store %v, %local[%c1] : !array
  scf.for %i = %c0 to %c4 step %c1 {
    %own = memref.load %local[%i] : !array
    memref.store %own, %copy[%i] : !array
  }
  memref.store %v, %copy[%c1] : !array
  %y = memref.load %copy[%c1] : !array
  return
}

// CHECK-LABEL: func.func @original_is_read_later
// CHECK:       scf.for
func.func @original_is_read_later(%v: !s) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %copy = memref.alloca() : !array
  %local = memref.alloca() : !array
  memref.store %v, %local[%c1] : !array
  scf.for %i = %c0 to %c4 step %c1 {
    %own = memref.load %local[%i] : !array
    memref.store %own, %copy[%i] : !array
  }
  memref.store %v, %copy[%c1] : !array
  %z = memref.load %local[%c1] : !array
  %y = memref.load %copy[%c1] : !array
  return
}

// CHECK-LABEL: func.func @copy_is_written
// CHECK:       scf.for
func.func @copy_is_written(%x: !array, %v: !s) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %copy = memref.alloca() : !array
  scf.for %i = %c0 to %c4 step %c1 {
    %own = memref.load %x[%i] : !array
    memref.store %own, %copy[%i] : !array
  }
  memref.store %v, %copy[%c1] : !array
  %y = memref.load %copy[%c1] : !array
  return
}

// CHECK-LABEL: func.func @original_is_written
// CHECK:       scf.for
func.func @original_is_written(%x: !array, %v: !s) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %copy = memref.alloca() : !array
  scf.for %i = %c0 to %c4 step %c1 {
    %own = memref.load %x[%i] : !array
    memref.store %own, %copy[%i] : !array
  }
  memref.store %v, %x[%c1] : !array
  %y = memref.load %copy[%c1] : !array
  return
}

// CHECK-LABEL: func.func @callee_writes_the_original
// CHECK:       scf.for
func.func @callee_writes_the_original(%x: !array, %v: !s) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %copy = memref.alloca() : !array
  scf.for %i = %c0 to %c4 step %c1 {
    %own = memref.load %x[%i] : !array
    memref.store %own, %copy[%i] : !array
  }
  call @change(%x) : (!array) -> ()
  %y = memref.load %copy[%c1] : !array
  return
}

// CHECK-LABEL: func.func @callee_takes_both
// CHECK:       scf.for
func.func @callee_takes_both(%x: !array, %v: !s) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %copy = memref.alloca() : !array
  scf.for %i = %c0 to %c4 step %c1 {
    %own = memref.load %x[%i] : !array
    memref.store %own, %copy[%i] : !array
  }
  call @both(%x, %copy) : (!array, !array) -> ()
  %y = memref.load %copy[%c1] : !array
  return
}

// CHECK-LABEL: func.func @copy_was_in_use
// CHECK:       scf.for
func.func @copy_was_in_use(%x: !array, %v: !s) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %copy = memref.alloca() : !array
  %z = memref.load %copy[%c1] : !array
  scf.for %i = %c0 to %c4 step %c1 {
    %own = memref.load %x[%i] : !array
    memref.store %own, %copy[%i] : !array
  }
  %y = memref.load %copy[%c1] : !array
  return
}

// CHECK-LABEL: func.func @only_a_part
// CHECK:       scf.for
func.func @only_a_part(%x: !array, %v: !s) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %copy = memref.alloca() : !array
  scf.for %i = %c0 to %c1 step %c1 {
    %own = memref.load %x[%i] : !array
    memref.store %own, %copy[%i] : !array
  }
  %y = memref.load %copy[%c1] : !array
  return
}

// CHECK-LABEL: func.func @another_index
// CHECK:       scf.for
func.func @another_index(%x: !array, %v: !s) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %copy = memref.alloca() : !array
  scf.for %i = %c0 to %c4 step %c1 {
    %own = memref.load %x[%c1] : !array
    memref.store %own, %copy[%i] : !array
  }
  %y = memref.load %copy[%c1] : !array
  return
}

func.func private @change(%x: !array) {
  mask.wipe %x : !array
  return
}
func.func private @both(%x: !array, %y: !array) {
  return
}
