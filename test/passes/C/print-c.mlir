// RUN: maskc-opt %s --mask-wrap-entry=count=3 --mask-compile-c --mask-print-c=output=%t.c -o /dev/null
// RUN: FileCheck %s < %t.c
// RUN: arm-none-eabi-gcc -std=c99 -pedantic -Wall -Wextra -Werror -ffreestanding -fsyntax-only %t.c
// RUN: rm %t.c && not maskc-opt %s --mask-print-c=output=%t.c 2>&1 | FileCheck %s --check-prefix=NOT-LOWERED
// RUN: test ! -e %t.c

// NOT-LOWERED: error: 'memref.global' op unable to find printer

// CHECK:      it carries NO GUARANTEE
// CHECK-NEXT: about transitions
// CHECK:      static const uint8_t gadget_{{.*}}table[2] = {1, 255};

// A failed fill still wipes the buffer.
// CHECK:      static int gadget_body({{.*}}) {
// CHECK:        uint32_t [[BUFFER:v[0-9]+]][3];
// CHECK:        int [[FILLED:v[0-9]+]] = maskc_rng_fill(
// CHECK-NEXT:   if ((status = [[FILLED]]) != 0) goto done;
// CHECK:        for (
// CHECK:        done:
// CHECK-NEXT:   maskc_wipe([[BUFFER]], UINT32_C(12));
// CHECK-NEXT:   return status;

// CHECK:      {{^}}int gadget(uint8_t* [[OUT:v[0-9]+]], const uint8_t* {{.*}}) {
// CHECK:        gadget_body([[OUT]],
// CHECK:        if (
// CHECK-NEXT:     maskc_wipe([[OUT]], UINT32_C(8));

memref.global constant @table : memref<2xi8> = dense<[1, -1]>

func.func @gadget(%x: !mask.bool<8, 2>, %k: i32) -> !mask.bool<8, 2> {
  %table = memref.get_global @table : memref<2xi8>
  %i = arith.index_cast %k : i32 to index
  %byte = memref.load %table[%i] : memref<2xi8>
  %term = arith.extui %byte : i8 to i32
  %sum = mask.xor %x, %term : !mask.bool<8, 2>, i32
  %y = mask.refresh sni %sum : !mask.bool<8, 2>
  return %y : !mask.bool<8, 2>
}
