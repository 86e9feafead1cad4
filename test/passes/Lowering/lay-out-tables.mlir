// RUN: maskc-opt %s --mask-lay-out-tables=spread | FileCheck %s --check-prefix=SPREAD
// RUN: maskc-opt %s --mask-lay-out-tables | FileCheck %s --check-prefix=PACKED --implicit-check-not=i32 --implicit-check-not='word<32>'

!w = !mask.word<5>

// SPREAD:     @[[COPY:also_read_.+]] : memref<2xi32> = dense<[200, 1]>
// SPREAD:     @also_read : memref<2xi8>
// SPREAD:     @[[ONLY:only_looked_up_.+]] : memref<2xi32> = dense<[7, 65535]>
// SPREAD-NOT: memref<2xi16>
memref.global "private" constant @also_read : memref<2xi8> = dense<[200, 1]>
memref.global "private" constant @only_looked_up : memref<2xi16> = dense<[7, 65535]>

// SPREAD-LABEL: func.func @local
// SPREAD-NEXT: %[[T:.+]] = mask.table : memref<2x!mask.word<32>>
// SPREAD-NEXT: mask.wipe %[[T]]
// SPREAD-NEXT: %[[WORD:.+]] = mask.word.resize %arg0
// SPREAD-NEXT: memref.store %[[WORD]], %[[T]]
// SPREAD-NEXT: %[[ENTRY:.+]] = mask.lookup %[[T]][%arg2]
// SPREAD-NEXT: mask.word.resize exact %[[ENTRY]] : !mask.word<32> -> !mask.word<5>
// PACKED:      %[[T:.+]] = mask.table : memref<2x!mask.word<5>>
// PACKED-NEXT: mask.wipe %[[T]]
func.func @local(%x: !w, %at: index, %i: !mask.word<1>) -> !w {
  %t = mask.table : memref<2x!w>
  memref.store %x, %t[%at] : memref<2x!w>
  %y = mask.lookup %t[%i] : memref<2x!w>, !mask.word<1> -> !w
  return %y : !w
}

// SPREAD: func.func @constants
// SPREAD: %[[WIDE:.+]] = memref.get_global @[[COPY]]
// SPREAD: %[[NARROW:.+]] = memref.get_global @also_read :
// SPREAD: memref.get_global @[[ONLY]]
// SPREAD: memref.load %[[NARROW]]
// SPREAD: mask.lookup %[[WIDE]]
func.func @constants(%at: index, %i: !mask.word<1>) {
  %a = memref.get_global @also_read : memref<2xi8>
  %b = memref.get_global @only_looked_up : memref<2xi16>
  %p = memref.load %a[%at] : memref<2xi8>
  %x = mask.lookup %a[%i] : memref<2xi8>, !mask.word<1> -> !mask.word<8>
  %y = mask.lookup %b[%i] : memref<2xi16>, !mask.word<1> -> !mask.word<16>
  return
}
