// RUN: maskc-opt %s --mask-plan-randomness=capacity=4 --mask-simplify | FileCheck %s \
// RUN:   --implicit-check-not=mask.random --implicit-check-not=mask.fill --implicit-check-not=mask.wipe
// RUN: maskc-opt %s --mask-plan-randomness='capacity=4 wipe' | FileCheck %s --check-prefix=WIPE
// RUN: not maskc-opt %s --mask-plan-randomness=capacity=0 2>&1 | FileCheck %s --check-prefix=EMPTY

// EMPTY: the buffer must hold at least one word

!w = !mask.word<32>
func.func @use(%x: !w) { return }

// CHECK-LABEL: func.func @each_draw_gets_a_word_of_its_own
// CHECK:      %[[BUFFER:.+]] = memref.alloca() : memref<2x!mask.word<32>>
// CHECK-NEXT: mask.fill %[[BUFFER]], %c2
// CHECK-NEXT: %[[R:.+]] = memref.load %[[BUFFER]][%c0]
// CHECK-NEXT: %[[WHOLE:.+]] = memref.load %[[BUFFER]][%c1]
// CHECK-NEXT: %[[S:.+]] = mask.word.resize %[[WHOLE]] : !mask.word<32> -> !mask.word<3>
// CHECK-NEXT: return %[[R]], %[[S]]
// WIPE-LABEL: func.func @each_draw_gets_a_word_of_its_own
// WIPE:      mask.wipe %[[BUFFER:.+]] words 2
// WIPE-NEXT: mask.fill %[[BUFFER]]
func.func @each_draw_gets_a_word_of_its_own() -> (!w, !mask.word<3>) {
  %r = mask.random : !w
  %s = mask.random : !mask.word<3>
  return %r, %s : !w, !mask.word<3>
}

// CHECK-LABEL: func.func @refill_comes_between_leaves_however_large
// CHECK:      %[[BUFFER:.+]] = memref.alloca() : memref<5x!mask.word<32>>
// CHECK-NEXT: mask.fill %[[BUFFER]], %c1
// CHECK-NEXT: %[[R:.+]] = memref.load %[[BUFFER]][%c0]
// CHECK-NEXT: mask.fill %[[BUFFER]], %c5
// CHECK-NEXT: mask.leaf sni
// CHECK-NEXT:   scf.for %[[I:.+]] = %c0 to %c5
// CHECK-NEXT:     memref.load %[[BUFFER]][%[[I]]]
// CHECK:      return %[[R]]
func.func @refill_comes_between_leaves_however_large() -> !w {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %r = mask.random : !w
  mask.leaf sni {
    scf.for %i = %c0 to %c5 step %c1 {
      %s = mask.random : !w
      func.call @use(%s) : (!w) -> ()
    }
  }
  return %r : !w
}

// CHECK-LABEL: func.func @long_loop_runs_in_strips
// CHECK:      scf.for %[[START:.+]] = %arg0 to %arg1 step %c2
// CHECK-NEXT:   %[[LEFT:.+]] = arith.subi %arg1, %[[START]]
// CHECK-NEXT:   %[[LAST:.+]] = arith.cmpi ult, %[[LEFT]], %c2
// CHECK-NEXT:   %[[TURNS:.+]] = arith.select %[[LAST]], %[[LEFT]], %c2
// CHECK-NEXT:   %[[STOP:.+]] = arith.addi %[[START]], %[[TURNS]]
// CHECK-NEXT:   %[[WORDS:.+]] = arith.muli %[[TURNS]], %c2
// CHECK-NEXT:   mask.fill %[[BUFFER:.+]], %[[WORDS]] : memref<4x!mask.word<32>>
// CHECK-NEXT:   scf.for %[[I:.+]] = %[[START]] to %[[STOP]]
// CHECK-NEXT:     %[[TURN:.+]] = arith.subi %[[I]], %[[START]]
// CHECK-NEXT:     %[[FIRST:.+]] = arith.muli %[[TURN]], %c2
// CHECK-NEXT:     memref.load %[[BUFFER]][%[[FIRST]]]
// CHECK-NEXT:     %[[SECOND:.+]] = arith.addi %[[FIRST]], %c1
// CHECK-NEXT:     memref.load %[[BUFFER]][%[[SECOND]]]
func.func @long_loop_runs_in_strips(%from: index, %to: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %from to %to step %c1 {
    %r = mask.random : !w
    %s = mask.random : !w
    %sum = mask.word.xor %r, %s : !w
    func.call @use(%sum) : (!w) -> ()
  }
  return
}

// CHECK-LABEL: func.func @side_of_a_branch_fills_for_itself
// CHECK:      scf.if
// CHECK-NEXT:   mask.fill %[[BUFFER:.+]], %c1
// CHECK-NEXT:   memref.load %[[BUFFER]][%c0]
func.func @side_of_a_branch_fills_for_itself(%on: i1) {
  scf.if %on {
    %r = mask.random : !w
    func.call @use(%r) : (!w) -> ()
  }
  return
}
