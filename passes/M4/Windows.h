//===- Windows.h - Breaks long stretches with interrupts masked -----------===//

#pragma once

#include "passes/M4/Labels.h"

namespace maskc::m4 {

/// Restores `primask` for a moment wherever a stretch would take over `longest` estimated cycles.
void openWindows(FuncOp function, const Labels &labels, Value primask, double longest);

} // namespace maskc::m4
