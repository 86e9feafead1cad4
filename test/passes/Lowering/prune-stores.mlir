// RUN: maskc-opt %s --mask-prune-stores --split-input-file | FileCheck %s

// CHECK-LABEL: func.func @filled_by_a_loop
// CHECK:       mask.wipe %{{.+}} words 0
func.func @filled_by_a_loop(%x: i32, %at: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %local = memref.alloca() : memref<4xi32>
  mask.wipe %local : memref<4xi32>
  scf.for %i = %c0 to %c4 step %c1 {
    memref.store %x, %local[%i] : memref<4xi32>
  }
  %y = memref.load %local[%at] : memref<4xi32>
  return
}

// -----
// CHECK-LABEL: func.func @filled_by_a_callee
// CHECK:       mask.wipe %{{.+}} words 0
func.func @filled_by_a_callee(%x: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %local = memref.alloca() : memref<2xi32>
  mask.wipe %local : memref<2xi32>
  call @put(%local, %c0, %x) : (memref<2xi32>, i32, i32) -> ()
  call @put(%local, %c1, %x) : (memref<2xi32>, i32, i32) -> ()
  return
}
// CHECK-LABEL: func.func @one_word_twice
// CHECK:       mask.wipe %{{[a-z]+}} :
func.func @one_word_twice(%x: i32) {
  %c1 = arith.constant 1 : i32
  %local = memref.alloca() : memref<2xi32>
  mask.wipe %local : memref<2xi32>
  call @put(%local, %c1, %x) : (memref<2xi32>, i32, i32) -> ()
  call @put(%local, %c1, %x) : (memref<2xi32>, i32, i32) -> ()
  return
}
// CHECK-LABEL: func.func @unknown_index_after_a_known_one
// CHECK:       mask.wipe %{{[a-z]+}} :
func.func @unknown_index_after_a_known_one(%x: i32) {
  %c1 = arith.constant 1 : i32
  %local = memref.alloca() : memref<2xi32>
  mask.wipe %local : memref<2xi32>
  call @put(%local, %c1, %x) : (memref<2xi32>, i32, i32) -> ()
  call @put(%local, %x, %x) : (memref<2xi32>, i32, i32) -> ()
  return
}
func.func private @put(%array: memref<2xi32>, %at: i32, %x: i32) {
  %i = arith.index_cast %at : i32 to index
  memref.store %x, %array[%i] : memref<2xi32>
  return
}

// -----
// CHECK-LABEL: func.func @read_first
// CHECK:       mask.wipe %{{[a-z]+}} :
func.func @read_first(%x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %local = memref.alloca() : memref<2xi32>
  mask.wipe %local : memref<2xi32>
  memref.store %x, %local[%c0] : memref<2xi32>
  %y = memref.load %local[%c1] : memref<2xi32>
  memref.store %x, %local[%c1] : memref<2xi32>
  return
}

// CHECK-LABEL: func.func @written_on_some_inputs
// CHECK:       mask.wipe %{{[a-z]+}} :
func.func @written_on_some_inputs(%x: i32, %p: i1, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %local = memref.alloca() : memref<1xi32>
  mask.wipe %local : memref<1xi32>
  scf.if %p {
    memref.store %x, %local[%c0] : memref<1xi32>
  }
  scf.for %i = %c0 to %n step %c1 {
    memref.store %x, %local[%c0] : memref<1xi32>
  }
  return
}

// CHECK-LABEL: func.func @narrow_stores_above_order_0
// CHECK:       mask.wipe %{{[a-z]+}} :
func.func @narrow_stores_above_order_0(%x: i16) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %local = memref.alloca() : memref<2xi16>
  mask.wipe %local : memref<2xi16>
  memref.store %x, %local[%c0] : memref<2xi16>
  memref.store %x, %local[%c1] : memref<2xi16>
  return
}

// CHECK-LABEL: func.func @failure_would_leave_the_callers_array
// CHECK-NEXT:  mask.wipe %arg0 :
func.func @failure_would_leave_the_callers_array(%out: memref<1xi32>, %x: i32, %p: i1) {
  mask.wipe %out : memref<1xi32>
  %c0 = arith.constant 0 : index
  scf.if %p {
    mask.fail 3
  }
  memref.store %x, %out[%c0] : memref<1xi32>
  return
}

// CHECK-LABEL: func.func private @read_under_another_name
// CHECK-NEXT:  mask.wipe %arg0 :
func.func private @read_under_another_name(%out: memref<1xi32>, %in: memref<1xi32>, %x: i32) {
  mask.wipe %out : memref<1xi32>
  %c0 = arith.constant 0 : index
  %y = memref.load %in[%c0] : memref<1xi32>
  memref.store %x, %out[%c0] : memref<1xi32>
  return
}
func.func @caller(%array: memref<1xi32>, %x: i32) {
  call @read_under_another_name(%array, %array, %x) : (memref<1xi32>, memref<1xi32>, i32) -> ()
  return
}

// -----
!w = !mask.word<32>
!shares = memref<1x!mask.bool<32, 2>>

// CHECK-LABEL: func.func @shares_keep_their_wipe_and_their_stores
// CHECK:         mask.wipe %{{[a-z]+}} :
// CHECK-COUNT-3: memref.store
func.func @shares_keep_their_wipe_and_their_stores(%x: !w, %y: !w) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %local = memref.alloca() : !shares
  %first = mask.row %local[%c0] : !shares
  %second = mask.row %local[%c1] : !shares
  mask.wipe %local : !shares
  memref.store %x, %first[%c0] : memref<1x!w>
  memref.store %x, %first[%c0] : memref<1x!w>
  memref.store %y, %second[%c0] : memref<1x!w>
  return
}

// CHECK-LABEL: func.func @shares_are_wiped_once
// CHECK:       mask.wipe %{{.+}} words 0
// CHECK:       func.func private @wipes
// CHECK-NEXT:  mask.wipe %arg0 :
func.func @shares_are_wiped_once() {
  %local = memref.alloca() : !shares
  mask.wipe %local : !shares
  call @wipes(%local) : (!shares) -> ()
  return
}
func.func private @wipes(%array: !shares) {
  mask.wipe %array : !shares
  return
}

// -----
!shares = memref<1x!mask.bool<32, 1>>
!row = memref<1x!mask.word<32>>

// CHECK-LABEL: func.func @order_0
// CHECK:       mask.wipe %{{.+}} words 0
// CHECK-NOT:   memref.store {{.+}} : memref<1x!mask.word
func.func @order_0(%key: !shares, %x: i16) attributes {mask.entry} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %local = memref.alloca() : memref<2xi16>
  mask.wipe %local : memref<2xi16>
  memref.store %x, %local[%c0] : memref<2xi16>
  memref.store %x, %local[%c1] : memref<2xi16>
  %row = mask.row %key[%c0] : !shares
  %word = mask.domain -> !mask.word<32> {
    %own = memref.load %row[%c0] : !row
    mask.yield %own : !mask.word<32>
  }
  mask.domain {
    memref.store %word, %row[%c0] : !row
  }
  return
}

// -----
// CHECK-LABEL: func.func @overwritten
// CHECK-NEXT:  memref.store %arg3
// CHECK-NEXT:  return
func.func @overwritten(%a: memref<4xi32>, %i: index, %x: i32, %y: i32) {
  memref.store %x, %a[%i] : memref<4xi32>
  memref.store %y, %a[%i] : memref<4xi32>
  return
}

// CHECK-LABEL:   func.func @stores_that_stay
// CHECK-COUNT-7: memref.store
func.func @stores_that_stay(%a: memref<4xi32>, %i: index, %j: index, %x: i32, %p: i1) {
  %zero = arith.constant 0 : i32
  // A constant.
  memref.store %zero, %a[%i] : memref<4xi32>
  // It may be read.
  memref.store %x, %a[%i] : memref<4xi32>
  %y = memref.load %a[%j] : memref<4xi32>
  // The call may end.
  memref.store %y, %a[%i] : memref<4xi32>
  scf.if %p {
    mask.fail 3
  }
  memref.store %x, %a[%i] : memref<4xi32>
  %z = memref.load %a[%i] : memref<4xi32>
  // The word may have changed since it was loaded.
  memref.store %y, %a[%j] : memref<4xi32>
  memref.store %z, %a[%i] : memref<4xi32>
  memref.store %x, %a[%j] : memref<4xi32>
  return
}
