//===- Kept.h - What writes the arrays that survive a failure -------------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// In the entry and in all that it calls.
DenseSet<Operation *> writersOfKeptArrays(ModuleOp module);

} // namespace maskc::mask
