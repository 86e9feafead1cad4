// RUN: maskc-opt %s --mask-strip-loops=latency=1000 | FileCheck %s

!w = !mask.word<32>

// CHECK-LABEL: func.func @long_loop
// CHECK:         %[[STRIDE:.+]] = arith.constant 50 : index
// CHECK-NEXT:    scf.for %[[START:.+]] = %c0 to %c1000 step %[[STRIDE]]
// CHECK-NEXT:      %[[END:.+]] = arith.addi %[[START]], %[[STRIDE]]
// CHECK-NEXT:      scf.for %{{.+}} = %[[START]] to %[[END]] step %c1
func.func @long_loop(%x: memref<1000x!w>, %y: memref<1000x!w>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1000 = arith.constant 1000 : index
  scf.for %i = %c0 to %c1000 step %c1 {
    %word = memref.load %x[%i] : memref<1000x!w>
    memref.store %word, %y[%i] : memref<1000x!w>
  }
  return
}

// CHECK-LABEL: func.func @known_remainder_gets_a_loop_of_its_own
// CHECK:         scf.for %{{.+}} = %c0 to %[[END:c1008.*]] step %c56
// CHECK:         %[[SUM:.+]] = scf.for %{{.+}} = %[[END]] to %c1009 step %c1
// CHECK:         memref.store %[[SUM]]
func.func @known_remainder_gets_a_loop_of_its_own(%x: memref<1009x!w>, %first: !w) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1009 = arith.constant 1009 : index
  %last = scf.for %i = %c0 to %c1009 step %c1 iter_args(%before = %first) -> !w {
    %word = memref.load %x[%i] : memref<1009x!w>
    memref.store %before, %x[%i] : memref<1009x!w>
    scf.yield %word : !w
  }
  memref.store %last, %x[%c0] : memref<1009x!w>
  return
}

// CHECK-LABEL: func.func @last_strip_of_an_unknown_length_is_short
// CHECK:         scf.for %[[START:.+]] = %c0 to %arg2 step %[[STRIDE:.+]] {
// CHECK-NEXT:      %[[LEFT:.+]] = arith.subi %arg2, %[[START]]
// CHECK-NEXT:      %[[IS_LAST:.+]] = arith.cmpi ult, %[[LEFT]], %[[STRIDE]]
// CHECK-NEXT:      arith.select %[[IS_LAST]], %[[LEFT]], %[[STRIDE]]
func.func @last_strip_of_an_unknown_length_is_short(%x: memref<1000x!w>, %y: memref<1000x!w>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %word = memref.load %x[%i] : memref<1000x!w>
    memref.store %word, %y[%i] : memref<1000x!w>
  }
  return
}

// CHECK-LABEL: func.func @short_loops_and_public_ones_stay
// CHECK-COUNT-2: scf.for
// CHECK-NOT:     scf.for
func.func @short_loops_and_public_ones_stay(%x: memref<8x!w>, %p: memref<1000xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c1000 = arith.constant 1000 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %word = memref.load %x[%i] : memref<8x!w>
    memref.store %word, %x[%c0] : memref<8x!w>
  }
  scf.for %i = %c0 to %c1000 step %c1 {
    %value = memref.load %p[%i] : memref<1000xi32>
    memref.store %value, %p[%c0] : memref<1000xi32>
  }
  return
}

// CHECK-LABEL: func.func @loops_within_a_block_stay
// CHECK-COUNT-3: scf.for
// CHECK-NOT:     scf.for
func.func @loops_within_a_block_stay(%x: memref<16x!w>, %n: i32, %byte: i8) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c16 = arith.constant 16 : i32
  %whole = arith.constant -4 : i32
  %first = arith.constant 0 : index
  %word = memref.load %x[%first] : memref<16x!w>
  %isShort = arith.cmpi ult, %n, %c16 : i32
  %length = scf.if %isShort -> i32 {
    scf.yield %n : i32
  } else {
    scf.yield %c16 : i32
  }
  %words = arith.shrui %length, %c2 : i32
  scf.for %i = %c0 to %words step %c1 : i32 {
    memref.store %word, %x[%first] : memref<16x!w>
  }
  %rest = arith.andi %n, %whole : i32
  scf.for %i = %rest to %n step %c1 : i32 {
    memref.store %word, %x[%first] : memref<16x!w>
  }
  %start = arith.extui %byte : i8 to i32
  scf.for %i = %start to %length step %c1 : i32 {
    memref.store %word, %x[%first] : memref<16x!w>
  }
  return
}

// CHECK-LABEL: func.func @the_greater_of_two_has_no_bound
// CHECK-COUNT-2: scf.for
func.func @the_greater_of_two_has_no_bound(%x: memref<16x!w>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c16 = arith.constant 16 : i32
  %first = arith.constant 0 : index
  %word = memref.load %x[%first] : memref<16x!w>
  %isLong = arith.cmpi ugt, %n, %c16 : i32
  %length = arith.select %isLong, %n, %c16 : i32
  scf.for %i = %c0 to %length step %c1 : i32 {
    memref.store %word, %x[%first] : memref<16x!w>
  }
  return
}

// CHECK-LABEL: func.func @a_wipe_stays
// CHECK:         scf.for
// CHECK-NOT:     scf.for
func.func @a_wipe_stays(%x: memref<1000x!w>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = mask.word.constant 0 : !w
  scf.for %i = %c0 to %n step %c1 {
    memref.store %zero, %x[%i] : memref<1000x!w>
  }
  return
}

func.func private @attempt(%x: memref<8x!w>) {
  return
}

// CHECK-LABEL: func.func @rejection_loop_is_not_copied
// CHECK:         scf.for
// CHECK-NOT:     scf.for
func.func @rejection_loop_is_not_copied(%x: memref<8x!w>, %is_open: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c821 = arith.constant 821 : index
  scf.for %i = %c0 to %c821 step %c1 {
    scf.if %is_open {
      %word = memref.load %x[%c0] : memref<8x!w>
      memref.store %word, %x[%c1] : memref<8x!w>
      func.call @attempt(%x) : (memref<8x!w>) -> ()
    }
  }
  return
}

// CHECK-LABEL: func.func private @every_call_is_short
// CHECK:         scf.for
// CHECK-NOT:     scf.for
func.func private @every_call_is_short(%x: memref<1000x!w>, %y: memref<1000x!w>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %word = memref.load %x[%i] : memref<1000x!w>
    memref.store %word, %y[%i] : memref<1000x!w>
  }
  return
}

// CHECK-LABEL: func.func private @one_call_may_be_long
// CHECK-COUNT-2: scf.for
func.func private @one_call_may_be_long(%x: memref<1000x!w>, %y: memref<1000x!w>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %word = memref.load %x[%i] : memref<1000x!w>
    memref.store %word, %y[%i] : memref<1000x!w>
  }
  return
}

func.func @caller(%x: memref<1000x!w>, %y: memref<1000x!w>, %n: index) {
  %c7 = arith.constant 7 : index
  %rest = arith.andi %n, %c7 : index
  call @every_call_is_short(%x, %y, %c7) : (memref<1000x!w>, memref<1000x!w>, index) -> ()
  call @every_call_is_short(%x, %y, %rest) : (memref<1000x!w>, memref<1000x!w>, index) -> ()
  call @one_call_may_be_long(%x, %y, %rest) : (memref<1000x!w>, memref<1000x!w>, index) -> ()
  call @one_call_may_be_long(%x, %y, %n) : (memref<1000x!w>, memref<1000x!w>, index) -> ()
  return
}
