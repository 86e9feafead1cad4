//===- Dependencies.h - Which sharings may depend on the same shares ------===//
// A probe on a sharing reveals shares of all that it is computed from, back to the nearest SNI
// gadgets. This searches backwards for those. The proof has an analysis of its own, so that a
// mistake here is caught there.

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

class Dependencies {
public:
  explicit Dependencies(ModuleOp module);

  bool dependsOnInput(Value sharing) const;
  /// An input of the entry, or an output of a gadget, that both depend on. Else null.
  Value commonOrigin(Value first, Value second) const;

private:
  /// A value, or a leaf, which stands for all its outputs. An array is one node.
  using Node = const void *;

  void add(ValueRange from, ValueRange to);
  void addLeaf(LeafOp leaf);
  llvm::SetVector<Node> ancestorsOf(Value value) const;

  DenseMap<Node, SmallVector<Node, 2>> parents;
  SmallVector<Value> inputs;
  /// The inputs and the leaves, each with a value that names it.
  SmallVector<std::pair<Node, Value>> origins;
};

} // namespace maskc::mask
