// RUN: maskc-opt %s --m4-select --split-input-file --verify-diagnostics | FileCheck %s
// RUN: maskc-opt %s --m4-select=domains=false --split-input-file --verify-diagnostics | FileCheck %s --check-prefix=PLAIN

// PLAIN-NOT: {{domain =|domains \[}}
// PLAIN:     m4.ldrh secret {{.*}} {array = 1 : i32} :
// PLAIN-NOT: {{domain =|domains \[}}

!w = !mask.word<12>
!row = memref<3x!w>
!array = memref<3x!mask.bool<12, 2>>

// CHECK-LABEL: m4.func @words_carry_their_domain
// CHECK:      %[[X:.+]] = m4.ldrh secret [%arg0 + 10] {array = 1 : i32, m4.domain = 0 : i32}
// CHECK-NEXT: %[[K:.+]] = m4.ldrb public [%arg1 + 1] {array = 2 : i32} :
// CHECK-NEXT: %[[Y:.+]] = m4.eor %[[X]], %[[K]] {m4.domain = 0 : i32}
// CHECK-NEXT: m4.strh %[[Y]], [%arg0 + 10] {array = 1 : i32, m4.domain = 1 : i32}
func.func @words_carry_their_domain(%array: !array, %keys: memref<2xi8>) {
  %c1 = arith.constant 1 : index
  %row = mask.row %array[%c1] : !array
  %y = mask.domain -> !w {
    %x = memref.load %row[%c1] : !row
    %byte = memref.load %keys[%c1] : memref<2xi8>
    %k = arith.extui %byte : i8 to i32
    %sum = mask.domain -> !w {
      %inner = mask.word.xor %x, %k : !w, i32
      mask.yield %inner : !w
    }
    mask.yield %sum : !w
  }
  mask.domain { memref.store %y, %row[%c1] : !row }
  return
}

// CHECK-LABEL: m4.func @result_is_cut_only_if_it_may_overflow
// CHECK:      %[[X:.+]] = m4.ldrh secret [%arg0, %arg1 lsl 1]
// CHECK-NEXT: %[[SUM:.+]] = m4.add %[[X]], %[[X]]
// CHECK-NEXT: %[[CUT:.+]] = m4.ubfx %[[SUM]], 0, 12
// CHECK-NEXT: %[[AMOUNT:.+]] = m4.and %arg2, imm 31
// CHECK-NEXT: %[[LOW:.+]] = m4.lsr %[[CUT]], %[[AMOUNT]]
// CHECK-NEXT: m4.strh %[[LOW]]
func.func @result_is_cut_only_if_it_may_overflow(%row: !row, %i: index, %k: i32) {
  %x = memref.load %row[%i] : !row
  %sum = mask.word.add %x, %x : !w
  %low = mask.word.shr %sum, %k : !w, i32
  memref.store %low, %row[%i] : !row
  return
}

// CHECK-LABEL: m4.func @narrow_rotation_rotates_a_word_of_copies
// CHECK:      %[[X:.+]] = m4.ldrh
// CHECK-NEXT: %[[HIGH:.+]] = m4.mov %[[X]] lsl 16
// CHECK-NEXT: %[[COPIES:.+]] = m4.orr %[[X]], %[[HIGH]]
// CHECK-NEXT: %[[RIGHT:.+]] = m4.rsb %arg2, imm 0
// CHECK-NEXT: m4.ror %[[COPIES]], %[[RIGHT]]
func.func @narrow_rotation_rotates_a_word_of_copies(%row: memref<1x!mask.word<16>>, %i: index, %k: i32) {
  %x = memref.load %row[%i] : memref<1x!mask.word<16>>
  %y = mask.word.rotl %x, %k : !mask.word<16>, i32
  memref.store %y, %row[%i] : memref<1x!mask.word<16>>
  return
}

// CHECK-LABEL: m4.func @loop_walks_a_pointer_and_counts_down
// CHECK:      %[[TURNS:.+]] = m4.constant 3
// CHECK-NEXT: m4.loop(%[[TURNS]], %arg0) domains [0]
// CHECK-NEXT: ^bb0(%[[LEFT:.+]]: !m4.reg, %[[P:.+]]: !m4.reg):
// CHECK-NEXT:   m4.ldrh secret [%[[P]]]
// CHECK:        %[[NEXT:.+]] = m4.add %[[P]], imm 2
// CHECK-NEXT:   %[[LESS:.+]], %[[FLAGS:.+]] = m4.subs %[[LEFT]], imm 1
// CHECK-NEXT:   m4.repeat ne %[[FLAGS]](%[[LESS]], %[[NEXT]] :
func.func @loop_walks_a_pointer_and_counts_down(%row: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    mask.domain {
      %x = memref.load %row[%i] : !row
      memref.store %x, %row[%i] : !row
    }
  }
  return
}

// CHECK-LABEL: m4.func @loop_that_may_not_run_is_guarded
// CHECK:      %[[RUNS:.+]] = m4.cmp %arg1, %arg2
// CHECK-NEXT: m4.if lt %[[RUNS]]
// CHECK-NEXT:   m4.loop(%arg1)
// CHECK:          %[[NEXT:.+]] = m4.add %{{.+}}, imm 2
// CHECK-NEXT:     %[[AGAIN:.+]] = m4.cmp %[[NEXT]], %arg2
// CHECK-NEXT:     m4.repeat lt %[[AGAIN]]
func.func @loop_that_may_not_run_is_guarded(%array: memref<1xi32>, %from: i32, %to: i32) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : i32
  scf.for %i = %from to %to step %c2 : i32 {
    memref.store %i, %array[%c0] : memref<1xi32>
  }
  return
}

// CHECK-LABEL: m4.func @only_a_length_plus_one_is_not_zero
// CHECK-NOT:  m4.if
// CHECK:      m4.loop
// CHECK:      m4.if lt
// CHECK-NEXT:   m4.loop
func.func @only_a_length_plus_one_is_not_zero(%text: memref<?xi8> {mask.length = 1 : i64}, %n: i32,
                                              %other: i32, %array: memref<1xi32>) {
  %first = arith.constant 0 : index
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %padded = arith.addi %n, %c1 : i32
  scf.for %i = %c0 to %padded step %c1 : i32 {
    memref.store %i, %array[%first] : memref<1xi32>
  }
  %wrapping = arith.addi %other, %c1 : i32
  scf.for %i = %c0 to %wrapping step %c1 : i32 {
    memref.store %i, %array[%first] : memref<1xi32>
  }
  return
}

// CHECK-LABEL: m4.func @what_is_left_of_a_running_loop_is_not_zero
// CHECK:     m4.if lt
// CHECK-NOT: m4.if lt
func.func @what_is_left_of_a_running_loop_is_not_zero(%array: memref<1xi32>, %n: i32) {
  %first = arith.constant 0 : index
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c16 = arith.constant 16 : i32
  scf.for %start = %c0 to %n step %c16 : i32 {
    %left = arith.subi %n, %start : i32
    %isLast = arith.cmpi ult, %left, %c16 : i32
    %length = arith.select %isLast, %left, %c16 : i32
    scf.for %i = %c0 to %length step %c1 : i32 {
      memref.store %i, %array[%first] : memref<1xi32>
    }
  }
  return
}

// CHECK-LABEL: m4.func @fills locals 8
// CHECK:      %[[BUFFER:.+]] = m4.local 0
// CHECK-NEXT: m4.call checked @maskc_rng_fill(%[[BUFFER]], %arg0)
// CHECK-NEXT: %[[SUCCESS:.+]] = m4.constant 0
// CHECK-NEXT: m4.return %[[SUCCESS]]
func.func @fills(%n: index) {
  %buffer = memref.alloca() : memref<2x!mask.word<32>>
  mask.fill %buffer, %n : memref<2x!mask.word<32>>
  return
}

// CHECK-LABEL: m4.func entry @only_calls_that_may_fail_are_checked
// CHECK:      m4.call @loop_walks_a_pointer_and_counts_down(%arg0)
// CHECK-NEXT: m4.call checked @fills(%arg1)
func.func @only_calls_that_may_fail_are_checked(%row: !row, %n: index) attributes {mask.entry} {
  call @loop_walks_a_pointer_and_counts_down(%row) : (!row) -> ()
  call @fills(%n) : (index) -> ()
  return
}

// CHECK-LABEL: m4.func @wipe_covers_the_padding
// CHECK:         %[[ZERO:.+]] = m4.constant 0
// CHECK-COUNT-3: m4.str %[[ZERO]]
// CHECK-NEXT:    m4.str %[[ZERO]], [%arg0 + 12]
// CHECK-NEXT:    m4.return
func.func @wipe_covers_the_padding(%array: !array) {
  mask.wipe %array : !array
  return
}

// CHECK-LABEL: m4.func entry @table_lookup
// CHECK:      %[[TABLE:.+]] = m4.address @table
// CHECK-NEXT: %[[ENTRY:.+]] = m4.ldr public [%[[TABLE]], %arg0 lsl 2] {array = 1 : i32} :
// CHECK-NEXT: %[[FLAGS:.+]] = m4.cmp %[[ENTRY]], %arg1
// CHECK-NEXT: m4.if lo %[[FLAGS]]
// CHECK:      m4.table @table dense<[5, 6]>
memref.global constant @table : memref<2xi32> = dense<[5, 6]>
func.func @table_lookup(%i: index, %k: i32) -> i32 attributes {mask.entry} {
  %table = memref.get_global @table : memref<2xi32>
  %entry = memref.load %table[%i] : memref<2xi32>
  %below = arith.cmpi ult, %entry, %k : i32
  %least = arith.select %below, %entry, %k : i32
  return %least : i32
}

// -----
// expected-error @+1 {{passes values in registers, so it must be inlined first}}
func.func @word_as_an_argument(%x: !mask.word<8>) { return }

// -----
func.func @draw_is_not_planned() {
  // expected-error @+1 {{must be expanded before instructions are selected}}
  %r = mask.random : !mask.word<8>
  return
}

// -----
func.func @modulus_is_not_expanded(%k: i32) {
  // expected-error @+1 {{must be expanded before instructions are selected}}
  %y = mask.word.mul %k, %k mod 3329 : i32 -> !mask.word<12>
  return
}
