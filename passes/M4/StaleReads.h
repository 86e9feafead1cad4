//===- StaleReads.h - Reorders instructions so that no stale read leaks ---===//
// An instruction reads the old value of a register that the one ahead writes. With another
// instruction between the two it reads the new value, and unlike a clear, that costs no cycle.

#pragma once

#include "passes/M4/Processor.h"

namespace maskc::m4 {

/// Runs on allocated code that has no clears yet. Whatever it leaves, the clears will part.
void scheduleAroundStaleReads(FuncOp function, const Labels &labels, const Model &model);

} // namespace maskc::m4
