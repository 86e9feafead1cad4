//===- Extract.h - Runs code on symbols, to get its circuit ---------------===//
// Requires: mask-inline, mask-form-sharewise and mask-expand-gadgets{keep-sharewise} have run.

#pragma once

#include "passes/Proof/Budget.h"
#include "passes/Proof/Circuit.h"

namespace maskc::proof {

/// The sharings, and arrays of them, that enter and leave a leaf.
struct Boundary {
  SmallVector<Value> inputs, outputs;

  static Boundary of(mask::LeafOp leaf);
};

/// The leaves of `module` that lie in no other.
SmallVector<mask::LeafOp> outermostLeaves(ModuleOp module);
bool isUnmasking(mask::LeafOp leaf);
bool isRecombining(mask::LeafOp leaf);
std::string nameOf(Value value);

/// `code` is a leaf, or a function whose arguments are arrays. Loops are unrolled and calls are
/// followed, as far as the budget allows. An array is one group of inputs for a leaf, as it
/// is one wire to its neighbours; for a function, each element is a group.
Circuit extract(Operation *code, const Budget &budget);

} // namespace maskc::proof
