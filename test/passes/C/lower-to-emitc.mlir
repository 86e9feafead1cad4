// RUN: maskc-opt %s --mask-to-emitc --split-input-file --verify-diagnostics | FileCheck %s

!w = !mask.word<12>
!array = memref<3x!mask.bool<12, 2>>

// CHECK-LABEL: emitc.func @every_word_passes_a_barrier
// CHECK-SAME: (%arg0: !emitc.ptr<ui16>, %arg1: !emitc.ptr<!emitc.opaque<"const uint16_t">>
// CHECK:      %[[X:.+]] = call_opaque "maskc_barrier16"
// CHECK-NEXT: %[[SUM:.+]] = add %[[X]], %[[X]]
// CHECK-NEXT: verbatim "MASKC_SUM({});" args %[[SUM]]
// CHECK-NEXT: %[[ONES:.+]] = literal "UINT32_C(0xfff)"
// CHECK-NEXT: %[[CUT:.+]] = bitwise_and %[[SUM]], %[[ONES]]
// CHECK-NEXT: %[[HIDDEN:.+]] = call_opaque "maskc_barrier16"(%[[CUT]])
// CHECK-NEXT: bitwise_xor %[[HIDDEN]], %[[X]]
// CHECK:      call_opaque "maskc_barrier16"
// CHECK:      assign
func.func @every_word_passes_a_barrier(%out: memref<3x!w>, %in: memref<3x!w>, %i: index) {
  %x = memref.load %in[%i] : memref<3x!w>
  %sum = mask.word.add %x, %x : !w
  %y = mask.word.xor %sum, %x : !w
  memref.store %y, %out[%i] : memref<3x!w>
  return
}

// CHECK-LABEL: emitc.func @rows_are_whole_words_apart
// CHECK:      %[[STRIDE:.+]] = literal "UINT32_C(4)"
// CHECK-NEXT: %[[OFFSET:.+]] = mul %arg1, %[[STRIDE]]
// CHECK-NEXT: add %arg0, %[[OFFSET]]
func.func @rows_are_whole_words_apart(%array: !array, %share: index) {
  %row = mask.row %array[%share] : !array
  return
}

// CHECK-LABEL: emitc.func @public_comparison_keeps_its_sign
// CHECK:      %[[A:.+]] = bitwise_xor %arg0,
// CHECK:      %[[B:.+]] = bitwise_xor %arg1,
// CHECK-NEXT: call_opaque "maskc_less"(%[[A]], %[[B]])
// CHECK:      call_opaque "maskc_less"(%arg0, %arg1)
func.func @public_comparison_keeps_its_sign(%a: i32, %b: i32) {
  %less = arith.cmpi slt, %a, %b : i32
  %below = arith.cmpi ult, %a, %b : i32
  return
}

// Only arrays of one element type share a pool.
// CHECK-LABEL: emitc.func @arrays_that_are_never_in_use_together_share_memory
// CHECK:      %[[POOL:.+]] = "emitc.variable"{{.*}}array<8xui16>
// CHECK-NEXT: literal "UINT32_C(0)"
// CHECK-NEXT: subscript %[[POOL]]
// CHECK:      literal "UINT32_C(0)"
// CHECK-NEXT: subscript %[[POOL]]
// CHECK:      "emitc.variable"{{.*}}array<4xui8>
func.func @arrays_that_are_never_in_use_together_share_memory() {
  %first = memref.alloca() : !array
  %second = memref.alloca() : !array
  %bytes = memref.alloca() : memref<4xi8>
  mask.wipe %first : !array
  mask.wipe %second : !array
  mask.wipe %bytes : memref<4xi8>
  return
}

// -----
func.func @draw_is_not_planned() {
  // expected-error @+1 {{must be expanded before it is lowered to C}}
  %r = mask.random : !mask.word<8>
  return
}

// -----
func.func @modulus_is_not_expanded(%x: !mask.word<12>) {
  // expected-error @+1 {{must be expanded before it is lowered to C}}
  %y = mask.word.add %x, %x mod 3329 : !mask.word<12>
  return
}
