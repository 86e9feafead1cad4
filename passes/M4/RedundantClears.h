//===- RedundantClears.h - Removes the clears that a model does not need --===//
// Each clear is inserted for what came before it, so a later one may make an earlier one redundant.
// A clear is redundant if, without it, no two shares follow each other in any register or latch.

#pragma once

#include "passes/M4/Processor.h"

namespace maskc::m4 {

/// Works on the straight-line code from `first` on, before which `state` holds. That code ends in
/// the same state afterwards, so no other code is affected.
void removeRedundantClears(Operation *first, Processor state, const Labels &labels,
                           const Model &model);

} // namespace maskc::m4
