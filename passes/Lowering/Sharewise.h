//===- Sharewise.h - Code on single shares that may be regrouped ----------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// One probe there reveals a share of all that the code reads, so no proof depends on its steps.
inline bool isSharewise(Operation *op) {
  return op->getParentOfType<DomainOp>() && !op->getParentOfType<LeafOp>();
}

} // namespace maskc::mask
