//===- ExpandGadgets.h - From gadgets to a leaf ---------------------------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// Replaces neighbouring gadgets, which are alike and read none of their results, by one leaf. The
/// k-th domains of all of them become one.
void expandInStep(ArrayRef<Operation *> batch);

} // namespace maskc::mask
