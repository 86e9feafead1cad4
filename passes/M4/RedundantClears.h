//===- RedundantClears.h - Removes the clears that a model does not need --===//
// Clears are inserted looking back, so a later one may do the work of an earlier one too.

#pragma once

#include "passes/M4/Processor.h"

namespace maskc::m4 {

/// Sweeps the instructions and hints from `first` on, up to any other operation. `state` holds
/// before `first`. Afterwards the run ends in the same state, so no other code is affected.
void sweepClears(Operation *first, Processor state, const Labels &labels, const Model &model);

} // namespace maskc::m4
