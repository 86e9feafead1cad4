// RUN: maskc-opt %s --mask-check-source | maskc-opt --mask-expand-transforms --cse | maskc-opt | FileCheck %s

!kem = memref<4x!mask.modq<3329, 2>>
!dsa = memref<2x!mask.modq<8380417, 2>>

// Two coefficients lie in each word. The first layer adds a bias of 2q, and then needs no sums of
// halves. Only the last layer leaves them from 0 to q - 1.
// CHECK-LABEL: func.func @two_lanes
// CHECK:      mask.wipe %arg0
// CHECK:      mask.sharewise
// CHECK-NOT:  mask.fill
// CHECK:      mask.word.add %{{.+}}, %c6658_i32
// CHECK:      mask.word.dsp smulwb
// CHECK-NOT:  mask.word.dsp {{qadd16|qsub16}}
// CHECK-COUNT-4: mask.word.dsp smlabb
// CHECK-COUNT-2: mask.word.dsp pkhtb
// CHECK-NOT:  mask.word.dsp
// CHECK:      mask.store_word {{.*}} {mask.same_share}
// CHECK:      {apart}
func.func @two_lanes(%y: !kem, %x: !kem) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  mask.transform %y, %x root 17 : !kem {
    scf.for %j = %c0 to %c2 step %c1 : i32 {
      %k = arith.addi %j, %c2 : i32
      %a = mask.get_coefficient %j : i32
      %b = mask.get_coefficient %k : i32
      %c, %d = mask.butterfly cooley_tukey %a, %b, %c1
      %e, %f = mask.butterfly cooley_tukey %c, %d, %c1
      mask.set_coefficient %e, %j : i32
      mask.set_coefficient %f, %k : i32
    }
  }
  return
}

// A bottom half would pass 2^15.
// CHECK-LABEL: func.func @no_room_for_a_bias
// CHECK:       mask.word.dsp qadd16
// CHECK:       mask.word.dsp qsub16
func.func @no_room_for_a_bias(%x: memref<4x!mask.modq<12289, 2>>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  mask.transform %x, %x root 1479 : memref<4x!mask.modq<12289, 2>> {
    scf.for %j = %c0 to %c2 step %c1 : i32 {
      %k = arith.addi %j, %c2 : i32
      %a = mask.get_coefficient %j : i32
      %b = mask.get_coefficient %k : i32
      %c, %d = mask.butterfly cooley_tukey %a, %b, %c1
      %e, %f = mask.butterfly cooley_tukey %c, %d, %c1
      mask.set_coefficient %e, %j : i32
      mask.set_coefficient %f, %k : i32
    }
  }
  return
}

// Different masks out take four products, and different masks in take three in the inverse form.
// CHECK-LABEL: func.func @forms_follow_the_masks
// CHECK-NOT:     mask.wipe
// CHECK:         mask.fill {{.*}} : memref<1xi32>
// CHECK-COUNT-4: mask.word.dsp smlal
// CHECK-NOT:     mask.word.dsp smlal
// CHECK:         mask.store_word
// CHECK-COUNT-3: mask.word.dsp smlal
// CHECK-NOT:     mask.word.dsp smlal
func.func @forms_follow_the_masks(%x: !dsa) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  mask.transform %x, %x root 1753 scale 5 shuffle none : !dsa {
    %a = mask.get_coefficient %c0 : i32
    %b = mask.get_coefficient %c1 : i32
    %c, %d = mask.butterfly cooley_tukey %a, %b, %c1 masks 2
    %e, %f = mask.butterfly gentleman_sande %c, %d, %c1
    mask.set_coefficient %e, %c0 : i32
    mask.set_coefficient %f, %c1 : i32
  }
  return
}

// An iteration takes two butterflies, and finds their masks and positions without a shift or an AND of
// its counter. The factors are loaded after the values.
// CHECK-LABEL: func.func @addresses_are_linear
// CHECK:         scf.for %[[GROUP:.+]] = %{{.+}} to %c2_i32
// CHECK-NOT:       arith.{{andi|shrui}} %[[GROUP]],
// CHECK:           scf.for %[[TURN:.+]] = %{{.+}} to %c4_i32
// CHECK-NOT:         arith.{{andi|shrui}} %[[TURN]],
// CHECK:             mask.load_word {{.*}} -> !mask.word<32>
// CHECK:             mask.load_word {{.*}} -> !mask.word<32>
// CHECK-COUNT-4:     memref.load
// CHECK-NOT:         arith.{{andi|shrui}} %[[TURN]],
// CHECK-COUNT-4:     mask.store_word {{.*}}
// CHECK-NEXT:      }
func.func @addresses_are_linear(%x: memref<32x!mask.modq<3329, 2>>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  %c16 = arith.constant 16 : i32
  %c32 = arith.constant 32 : i32
  mask.transform %x, %x root 17 : memref<32x!mask.modq<3329, 2>> {
    scf.for %group = %c0 to %c32 step %c16 : i32 {
      scf.for %i = %c0 to %c8 step %c1 : i32 {
        %j = arith.addi %group, %i : i32
        %k = arith.addi %j, %c8 : i32
        %a = mask.get_coefficient %j : i32
        %b = mask.get_coefficient %k : i32
        %c, %d = mask.butterfly cooley_tukey %a, %b, %c1 masks 32
        %e, %f = mask.butterfly cooley_tukey %c, %d, %c1
        mask.set_coefficient %e, %j : i32
        mask.set_coefficient %f, %k : i32
      }
    }
  }
  return
}
