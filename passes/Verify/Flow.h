//===- Flow.h - How far back a probe on a sharing reaches -----------------===//
// To simulate share i of a sharing, sharewise code and PINI gadgets need share i of their inputs.
// An SNI gadget needs none. The *sources* of a sharing are the inputs and the leaves that such a
// need reaches. An array is one wire, and so is a value in all the iterations of a loop.
//
// The passes that place refreshes must not use this: the proof would repeat their mistakes.

#pragma once

#include "passes/Verify/Leaves.h"
#include "llvm/ADT/SparseBitVector.h"

namespace maskc::proof {

class Flow {
public:
  /// `stops` says whether a leaf is SNI.
  Flow(ModuleOp module, function_ref<bool(mask::LeafOp)> stops);

  /// Two inputs of a leaf, and the source that they have in common.
  struct Overlap {
    Value first, second, source;
  };
  std::optional<Overlap> overlapAmong(ArrayRef<Value> values) const;
  bool reachesEntry(Value value) const;
  /// The sources of `value` that are leaves.
  SmallVector<Operation *> leavesBehind(Value value) const;

private:
  void connect(Operation *op);
  void link(ValueRange from, ValueRange to);
  void addSource(Value value);

  DenseMap<Value, SmallVector<Value, 2>> successors;
  DenseMap<Value, llvm::SparseBitVector<>> sources;
  /// A value for each source, with the entry's inputs first.
  SmallVector<Value> origins;
  SmallVector<Operation *> leaves;
  size_t entryInputs = 0;
};

} // namespace maskc::proof
