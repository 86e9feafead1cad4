//===- Leaves.h - The leaves of a module, and what crosses their edges ----===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::proof {

/// The sharings, and arrays of them, that enter and leave a leaf.
struct Boundary {
  SmallVector<Value> inputs, outputs;

  static Boundary of(mask::LeafOp leaf);
};

/// The leaves of `module` that lie in no other.
SmallVector<mask::LeafOp> outermostLeaves(ModuleOp module);
bool isUnmasking(mask::LeafOp leaf);

} // namespace maskc::proof
