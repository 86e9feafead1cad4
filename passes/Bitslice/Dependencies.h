//===- Dependencies.h - What a probe on a sharing reveals -----------------===//
// A probe on a sharing reveals shares of all that it is computed from, back to the nearest SNI
// gadgets. This searches backwards for those. The proof has an analysis of its own, so that a
// mistake here is caught there.

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

class Dependencies {
public:
  explicit Dependencies(ModuleOp module);

  bool dependsOnInput(Value sharing) const { return reaches(sharing, inputs); }
  /// On those that a conversion to arithmetic shares has drawn, before gadgets are expanded.
  bool dependsOnFreshShares(Value sharing) const { return reaches(sharing, freshShares); }
  /// An input of the entry, or an output of a gadget, that both depend on. Else null.
  Value commonOrigin(Value first, Value second) const;

  /// Takes `gate` to stop probes, or to pass them on to its operands.
  void setSni(SecAndOp gate, bool isSni);

private:
  /// A value, or a leaf, which stands for all its outputs. An array is one node.
  using Node = const void *;

  void add(ValueRange from, ValueRange to);
  void addLeaf(LeafOp leaf);
  void addGadget(Operation *gadget);
  bool reaches(Value value, const DenseSet<Node> &targets) const;
  llvm::SetVector<Node> ancestorsOf(Value value) const;

  DenseMap<Node, SmallVector<Node, 2>> parents;
  DenseSet<Node> inputs, freshShares;
  /// The inputs and the gadgets, each with a value that names it.
  SmallVector<std::pair<Node, Value>> origins;
};

} // namespace maskc::mask
