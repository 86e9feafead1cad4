// RUN: maskc-opt %s --mask-expand-gadgets --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=mask.random --implicit-check-not=mask.domain

!b = !mask.bool<8, 2>
!w = !mask.word<8>

// CHECK-LABEL: func.func @isw_masks_a_cross_product_before_adding_the_other
// CHECK-NEXT: %[[X:.+]]:2 = mask.unpack %arg0
// CHECK-NEXT: %[[Y:.+]]:2 = mask.unpack %arg1
// CHECK-NEXT: %[[Z:.+]]:2 = mask.leaf builtin sni
// CHECK-NEXT:   %[[P0:.+]] = mask.domain
// CHECK-NEXT:     mask.word.and %[[X]]#0, %[[Y]]#0
// CHECK:        %[[P1:.+]] = mask.domain
// CHECK-NEXT:     mask.word.and %[[X]]#1, %[[Y]]#1
// CHECK:        %[[R:.+]] = mask.random
// CHECK-NEXT:   %[[Z0:.+]] = mask.domain
// CHECK-NEXT:     mask.word.xor %[[P0]], %[[R]]
// CHECK:        %[[HALF:.+]] = mask.domain
// CHECK-NEXT:     %[[P01:.+]] = mask.word.and %[[X]]#0, %[[Y]]#1
// CHECK-NEXT:     mask.word.xor %[[R]], %[[P01]]
// CHECK:        %[[CROSS:.+]] = mask.domain
// CHECK-NEXT:     %[[P10:.+]] = mask.word.and %[[X]]#1, %[[Y]]#0
// CHECK-NEXT:     mask.word.xor %[[HALF]], %[[P10]]
// CHECK:        %[[Z1:.+]] = mask.domain
// CHECK-NEXT:     mask.word.xor %[[P1]], %[[CROSS]]
// CHECK:        mask.yield %[[Z0]], %[[Z1]]
// CHECK:      mask.pack %[[Z]]#0, %[[Z]]#1
func.func @isw_masks_a_cross_product_before_adding_the_other(%x: !b, %y: !b) -> !b {
  %z = mask.secand isw %x, %y : !b
  return %z : !b
}

// CHECK-LABEL: func.func @pini_blinds_a_share_before_another_index_uses_it
// CHECK-NEXT: %[[X:.+]]:2 = mask.unpack %arg0
// CHECK-NEXT: %[[Y:.+]]:2 = mask.unpack %arg1
// CHECK-NEXT: mask.leaf builtin pini
// CHECK-NEXT:   %[[FIRST:.+]]:3 = mask.domain
// CHECK-NEXT:     %[[R:.+]] = mask.random
// CHECK:          mask.word.xor %[[R]], %[[Y]]#0
// CHECK:        } {share = 0
// CHECK-NEXT:   %[[BLINDED:.+]] = mask.domain
// CHECK-NEXT:     mask.word.xor %[[Y]]#1, %[[FIRST]]#2
// CHECK:        } {share = 1
// CHECK-NEXT:   %[[SET0:.+]] = mask.domain
// CHECK-NEXT:     mask.word.and %[[BLINDED]], %[[X]]#0
// CHECK:        } {share = 0
// CHECK-NEXT:   mask.domain
// CHECK-NEXT:     mask.word.xor %[[SET0]], %[[FIRST]]#1
// CHECK:        %[[CLEAR1:.+]] = mask.domain
// CHECK:          mask.word.and %[[FIRST]]#0
// CHECK:        } {share = 1
// CHECK-NEXT:   %[[SET1:.+]] = mask.domain
// CHECK-NEXT:     mask.word.and %[[X]]#1, %[[BLINDED]]
// CHECK:        } {share = 1
// CHECK-NEXT:   mask.domain
// CHECK-NEXT:     mask.word.xor %[[CLEAR1]], %[[SET1]]
func.func @pini_blinds_a_share_before_another_index_uses_it(%x: !b, %y: !b) -> !b {
  %z = mask.secand pini %x, %y : !b
  return %z : !b
}

// CHECK-LABEL: func.func @sni_refresh_draws_for_every_pair
// CHECK-NEXT: %[[X:.+]]:3 = mask.unpack
// CHECK-NEXT: mask.leaf builtin sni
// CHECK-NEXT:   %[[D0:.+]]:3 = mask.domain
// CHECK-NEXT:     %[[R01:.+]] = mask.random
// CHECK-NEXT:     %[[A:.+]] = mask.word.add %[[X]]#0, %[[R01]]
// CHECK-NEXT:     %[[R02:.+]] = mask.random
// CHECK-NEXT:     %[[Y0:.+]] = mask.word.add %[[A]], %[[R02]]
// CHECK-NEXT:     mask.yield %[[R01]], %[[R02]], %[[Y0]]
// CHECK:        %[[D1:.+]]:2 = mask.domain
// CHECK-NEXT:     %[[B:.+]] = mask.word.sub %[[X]]#1, %[[D0]]#0
// CHECK-NEXT:     %[[R12:.+]] = mask.random
// CHECK-NEXT:     mask.word.add %[[B]], %[[R12]]
// CHECK:        %[[Y2:.+]] = mask.domain
// CHECK-NEXT:     %[[C:.+]] = mask.word.sub %[[X]]#2, %[[D0]]#1
// CHECK-NEXT:     mask.word.sub %[[C]], %[[D1]]#0
// CHECK:        mask.yield %[[D0]]#2, %[[D1]]#1, %[[Y2]]
func.func @sni_refresh_draws_for_every_pair(%x: !mask.mod2k<8, 3>) {
  %y = mask.refresh sni %x : !mask.mod2k<8, 3>
  return
}

// CHECK-LABEL: func.func @linear_refresh_draws_for_all_shares_but_one
// CHECK-NEXT: %[[X:.+]]:3 = mask.unpack
// CHECK-NEXT: mask.leaf builtin pini
// CHECK-NEXT:   %[[D0:.+]]:3 = mask.domain
// CHECK-COUNT-2:  mask.random
// CHECK:        mask.domain
// CHECK-NEXT:     mask.word.xor %[[X]]#1, %[[D0]]#1
// CHECK:        mask.domain
// CHECK-NEXT:     mask.word.xor %[[X]]#2, %[[D0]]#2
func.func @linear_refresh_draws_for_all_shares_but_one(%x: !mask.bool<8, 3>) {
  %y = mask.refresh linear %x : !mask.bool<8, 3>
  return
}

// CHECK-LABEL: func.func @refresh_separates_the_rotations
// CHECK-NEXT: %[[X:.+]]:2 = mask.unpack %arg0
// CHECK-NEXT: %[[BY:.+]]:2 = mask.unpack %arg1
// CHECK-NEXT: mask.leaf builtin sni
// CHECK-NEXT:   %[[FIRST:.+]]:2 = mask.domain
// CHECK-NEXT:     mask.word.rotl %[[X]]#0, %[[BY]]#0
// CHECK-NEXT:     mask.random
// CHECK:        %[[SECOND:.+]] = mask.domain
// CHECK-NEXT:     %[[TURNED:.+]] = mask.word.rotl %[[X]]#1, %[[BY]]#0
// CHECK-NEXT:     mask.word.xor %[[TURNED]], %[[FIRST]]#1
// CHECK:        mask.domain
// CHECK-NEXT:     mask.word.rotl %[[FIRST]]#0, %[[BY]]#1
// CHECK-NEXT:     mask.random
// CHECK:        mask.domain
// CHECK-NEXT:     mask.word.rotl %[[SECOND]], %[[BY]]#1
func.func @refresh_separates_the_rotations(%x: !b, %by: !mask.mod2k<3, 2>) {
  %y = mask.rotate_by_share %x, %by : !b, !mask.mod2k<3, 2>
  return
}

// CHECK-LABEL: func.func @one_share_needs_no_randomness
// CHECK: mask.domain
// CHECK-NEXT: mask.word.and
func.func @one_share_needs_no_randomness(%x: !mask.bool<8, 1>) {
  %y = mask.secand pini %x, %x : !mask.bool<8, 1>
  return
}

// CHECK-LABEL: func.func @short_work_is_repeated
// CHECK-NEXT: %[[X:.+]]:2 = mask.unpack
// CHECK:      %[[Y0:.+]] = mask.domain
// CHECK-NEXT:   mask.word.shl %[[X]]#0, %arg1
// CHECK:      %[[Y1:.+]] = mask.domain
// CHECK-NEXT:   mask.word.shl %[[X]]#1, %arg1
// CHECK:      mask.pack %[[Y0]], %[[Y1]]
func.func @short_work_is_repeated(%x: !b, %k: i32) -> !b {
  %y = mask.sharewise %i (%share = %x : !b) -> !b {
    %shifted = mask.word.shl %share, %k : !w, i32
    mask.yield %shifted : !w
  }
  return %y : !b
}

// CHECK-LABEL: func.func @loop_over_arrays_is_compiled_once
// CHECK:      scf.for %[[SHARE:.+]] = %c0 to %c2 step %c1
// CHECK-NEXT:   %[[ROW:.+]] = mask.row %arg0[%[[SHARE]]]
// CHECK-NEXT:   mask.domain
// CHECK-NEXT:     scf.for
// CHECK-NEXT:       memref.load %[[ROW]]
func.func @loop_over_arrays_is_compiled_once(%array: memref<4x!b>, %n: index) {
  mask.sharewise %share (%row = %array : memref<4x!b>) {
    scf.for %i = %n to %n step %n {
      %x = memref.load %row[%i] : memref<4x!w>
    }
  }
  return
}

// -----
func.func @open_order(%x: !mask.bool<8>) {
  // expected-error @+1 {{has no number of shares: run mask-set-order first}}
  %y = mask.refresh sni %x : !mask.bool<8>
  return
}
