//===- Rounds.h - The steps of mask-slice-rounds --------------------------===//
// They run in this order, on a copy of one function.

#pragma once

#include "passes/Analysis/Access.h"

namespace maskc::mask {

constexpr int64_t kMostStateBits = 512;

/// Whether it is an S-box that may be sliced.
inline bool isSBox(Operation *op) {
  return isa<SubstituteOp>(op) && kSlicedAttr.of(op) != BoolAttr::get(op->getContext(), false) &&
         isa<BoolType>(op->getResult(0).getType());
}

/// Whether `op` is or holds one, also through calls.
bool hasSBoxes(Operation *op);
/// Whether it is a loop with S-boxes that is not better left to mask-bitslice.
bool isRoundLoop(Operation *op);
/// Whether it is an array of Boolean sharings that is small enough to be a cipher's state.
bool isStateArray(Value value);

/// The Boolean sharings and the small arrays that moves and linear maps connect to an S-box.
DenseSet<Value> stateOf(func::FuncOp function);

/// Replaces the loops and calls within a round by straight code.
void unrollSteps(func::FuncOp function);
/// Forwards stores to loads, carries small arrays through loops and branches as values, and joins
/// the accesses to the bytes of a word.
void promoteArrays(func::FuncOp function);
/// Puts independent S-boxes next to each other.
void gatherSBoxes(func::FuncOp function);

/// Where the bits of a state are. A *cell* is as many bits as an S-box takes.
struct Layout {
  /// Whether loops and branches carry planes, or the values as they were written.
  bool carriesPlanes;
  /// This many low digits of a cell's number are the high digits of its lane.
  unsigned digits;

  /// For cells 0 to 31. Up to 16 cells take only even lanes, unless `digits` is 5.
  unsigned laneOf(unsigned cell) const {
    unsigned low = cell % (1U << digits), middle = cell % 16 >> digits;
    return digits == 5 ? cell : low << (5 - digits) | middle << 1 | cell / 16;
  }
};

/// There is a layout for the function, and then one for each round loop; the last one serves for
/// all that follow. Returns their bodies in that order, or nothing if no two S-boxes share a
/// circuit.
SmallVector<Block *> sliceState(func::FuncOp function, ArrayRef<Layout> layouts, bool explain);

/// Replaces a loop or a branch by one that also carries `types`, before all else. A loop starts
/// them from `inits`. The caller must add them to each terminator.
Operation *prependResults(Operation *op, TypeRange types, ValueRange inits);
/// Also removes what loops and branches carry in vain, and arrays that nothing reads.
void removeDeadCode(func::FuncOp function);

} // namespace maskc::mask
