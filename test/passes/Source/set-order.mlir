// RUN: maskc-opt %s --mask-set-order=order=2 --split-input-file --verify-diagnostics | FileCheck %s
// RUN: echo 'func.func private @f(!mask.bool<8>)' > %t
// RUN: maskc-opt %t --mask-set-order=order=0 | FileCheck %s --check-prefix=LOWEST
// RUN: maskc-opt %t --mask-set-order=order=31 | FileCheck %s --check-prefix=HIGHEST
// RUN: not maskc-opt %t --mask-set-order=order=32 2>&1 | FileCheck %s --check-prefix=TOO-HIGH

// LOWEST:   !mask.bool<8, 1>
// HIGHEST:  !mask.bool<8, 32>
// TOO-HIGH: order 32 is too high: the limit is 31

// CHECK-LABEL: func.func @every_sharing_is_reached
// CHECK-SAME:  !mask.mod2k<4, 3>, %{{.+}}: memref<4x!mask.modq<3329, 3>>, %{{.+}}: !mask.bool<1, 3>
// CHECK-SAME:  -> !mask.mod2k<4, 3>
// CHECK:       scf.for {{.*}} -> (!mask.mod2k<4, 3>)
// CHECK-NEXT:    mask.refresh sni %{{.+}} : !mask.mod2k<4, 3>
func.func @every_sharing_is_reached(%x: !mask.mod2k<4>, %array: memref<4x!mask.modq<3329>>,
                                    %agrees: !mask.bool<1, 3>, %n: index) -> !mask.mod2k<4> {
  %y = scf.for %i = %n to %n step %n iter_args(%carried = %x) -> !mask.mod2k<4> {
    %fresh = mask.refresh sni %carried : !mask.mod2k<4>
    scf.yield %fresh : !mask.mod2k<4>
  }
  return %y : !mask.mod2k<4>
}

// -----
// expected-error @+1 {{is fixed at order 1, but the order is 2}}
func.func private @written_for_another_order(memref<4x!mask.bool<8, 2>>)
