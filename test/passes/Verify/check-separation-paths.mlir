// RUN: maskc-opt %s --mask-wrap-entry --mask-prepare-proof --mask-check-separation \
// RUN:   --split-input-file --verify-diagnostics

!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @rare_side(%x: !b, %p: i32) -> !b {
  %x0, %x1 = mask.unpack %x : !b
  %magic = arith.constant 123456789 : i32
  %usual = arith.cmpi ne, %p, %magic : i32
  %y0 = scf.if %usual -> !w {
    scf.yield %x0 : !w
  } else {
    // expected-error @+2 {{by combining its shares without fresh randomness}}
    // expected-note @+1 {{mask one share}}
    %sum = mask.word.xor %x0, %x1 : !w
    scf.yield %sum : !w
  }
  %y = mask.pack %y0, %x1 : !b
  return %y : !b
}

// -----
!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @two_tests_agree(%x: !b, %p: i32) -> !b {
  %x0, %x1 = mask.unpack %x : !b
  %r = mask.random : !w
  %nine = arith.constant 9 : i32
  %above = arith.cmpi ugt, %p, %nine : i32
  %first = scf.if %above -> !w {
    %masked = mask.word.xor %x0, %r : !w
    scf.yield %masked : !w
  } else {
    scf.yield %x0 : !w
  }
  %within = arith.cmpi ule, %p, %nine : i32
  %y0, %y1 = scf.if %within -> (!w, !w) {
    scf.yield %first, %x1 : !w, !w
  } else {
    %sum = mask.word.xor %first, %x1 : !w
    scf.yield %sum, %r : !w, !w
  }
  %y = mask.pack %y0, %y1 : !b
  return %y : !b
}

// -----
!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @after_a_failed_index_check(%a: memref<4x!b>, %p: i32) -> !b {
  %far = arith.constant 5000 : i32
  %four = arith.constant 4 : i32
  %at = arith.subi %p, %far : i32
  %outside = arith.cmpi uge, %at, %four : i32
  scf.if %outside {
    mask.fail -4
  }
  %i = arith.index_castui %at : i32 to index
  %x = memref.load %a[%i] : memref<4x!b>
  %x0, %x1 = mask.unpack %x : !b
  // expected-error @+2 {{by combining its shares without fresh randomness}}
  // expected-note @+1 {{mask one share}}
  %sum = mask.word.xor %x0, %x1 : !w
  %y = mask.pack %sum, %x1 : !b
  return %y : !b
}

// -----
!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @row_picked_at_run_time(%a: memref<1x!b>, %p: i32) -> !b {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %bit = arith.andi %p, %one : i32
  %i = arith.index_castui %bit : i32 to index
  %some = mask.row %a[%i] : memref<1x!b>
  %first = mask.row %a[%zero] : memref<1x!b>
  %u = memref.load %some[%zero] : memref<1x!w>
  %v = memref.load %first[%zero] : memref<1x!w>
  // expected-error @+2 {{by combining its shares without fresh randomness}}
  // expected-note @+1 {{mask one share}}
  %sum = mask.word.xor %u, %v : !w
  %y = mask.pack %sum, %v : !b
  return %y : !b
}

// -----
!b = !mask.bool<8, 2>
!p = !mask.bool<32, 2>
!w = !mask.word<32>
func.func @packed_word_at_run_time(%a: memref<16x!b>, %p: i32) -> !p {
  %three = arith.constant 3 : i32
  %low = arith.andi %p, %three : i32
  %i = arith.index_castui %low : i32 to index
  %x = mask.load_word %a[%i] : memref<16x!b> -> !p
  %x0, %x1 = mask.unpack %x : !p
  // expected-error @+2 {{by combining its shares without fresh randomness}}
  // expected-note @+1 {{mask one share}}
  %sum = mask.word.xor %x0, %x1 : !w
  %y = mask.pack %sum, %x1 : !p
  return %y : !p
}

// -----
!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @after_a_word_that_is_not_reduced(%x: !b) -> !b {
  %x0, %x1 = mask.unpack %x : !b
  %r = mask.random mod 251 : !w
  %y1 = mask.word.add %x1, %r mod 251 : !w
  // expected-error @+2 {{by combining its shares without fresh randomness}}
  // expected-note @+1 {{mask one share}}
  %sum = mask.word.xor %x0, %x1 : !w
  %y = mask.pack %sum, %y1 : !b
  return %y : !b
}

// -----
!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @after_a_wipe_and_an_entry_that_is_not_written(%x: !b) -> !b {
  %x0, %x1 = mask.unpack %x : !b
  %local = memref.alloca() : memref<4x!b>
  mask.wipe %local : memref<4x!b>
  %table = mask.table : memref<256x!w>
  %y1 = mask.lookup %table[%x1] : memref<256x!w>, !w -> !w
  // expected-error @+2 {{by combining its shares without fresh randomness}}
  // expected-note @+1 {{mask one share}}
  %sum = mask.word.xor %x0, %x1 : !w
  %y = mask.pack %sum, %y1 : !b
  return %y : !b
}

// -----
!b = !mask.bool<8, 2>
!w = !mask.word<8>
func.func @share_moves_down_a_chain(%x: !b, %n: i32) -> !b {
  %x0, %x1 = mask.unpack %x : !b
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %none = mask.word.constant 0 : !w
  %last:7 = scf.for %i = %zero to %n step %one
      iter_args(%y = %none, %a = %none, %b = %none, %c = %none, %d = %none, %e = %none, %f = %x1)
      -> (!w, !w, !w, !w, !w, !w, !w) : i32 {
    // expected-error @+2 {{by combining its shares without fresh randomness}}
    // expected-note @+1 {{mask one share}}
    %sum = mask.word.xor %x0, %a : !w
    scf.yield %sum, %b, %c, %d, %e, %f, %none : !w, !w, !w, !w, !w, !w, !w
  }
  %y = mask.pack %last#0, %x1 : !b
  return %y : !b
}
