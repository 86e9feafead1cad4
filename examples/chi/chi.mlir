// Keccak's chi step on one row of five 32-bit lanes. The type leaves the number of shares open.

!lane = !mask.bool<32>

func.func @chi(%y: memref<5x!lane> {mask.name = "y", mask.direction = "out"},
               %x: memref<5x!lane> {mask.name = "x"}) attributes {mask.claim = "pini"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %ones = arith.constant -1 : i32
  scf.for %i = %c0 to %c5 step %c1 {
    %j = func.call @next(%i) : (index) -> i32
    %i1 = arith.index_cast %j : i32 to index
    %k = func.call @next(%i1) : (index) -> i32
    %i2 = arith.index_cast %k : i32 to index
    %a = memref.load %x[%i] : memref<5x!lane>
    %b = memref.load %x[%i1] : memref<5x!lane>
    %c = memref.load %x[%i2] : memref<5x!lane>
    %not_b = mask.xor %b, %ones : !lane, i32
    %product = mask.secand pini %not_b, %c : !lane
    %lane = mask.xor %a, %product : !lane
    memref.store %lane, %y[%i] : memref<5x!lane>
  }
  return
}

memref.global "private" constant @successors : memref<5xi32> = dense<[1, 2, 3, 4, 0]>

func.func private @next(%i: index) -> i32 {
  %table = memref.get_global @successors : memref<5xi32>
  %j = memref.load %table[%i] : memref<5xi32>
  return %j : i32
}
