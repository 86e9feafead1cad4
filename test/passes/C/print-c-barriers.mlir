// RUN: maskc-opt %s --mask-to-emitc --mask-print-c -o /dev/null | FileCheck %s

!w = !mask.word<32>

// CHECK: static void mix({{.*}}) {
// CHECK:   uint32_t [[SUM:v[0-9]+]] = v{{[0-9]+}} ^ v{{[0-9]+}};
// CHECK:   maskc_barrier([[SUM]]);
func.func @mix(%words: memref<2x!w>, %i: index, %j: index) {
  %x = memref.load %words[%i] : memref<2x!w>
  %y = memref.load %words[%j] : memref<2x!w>
  %sum = mask.word.xor %x, %y : !w
  memref.store %sum, %words[%i] : memref<2x!w>
  return
}
