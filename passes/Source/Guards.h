//===- Guards.h - Code for what ranges leave in doubt ---------------------===//

#pragma once

#include "passes/Analysis/Ranges.h"

namespace maskc::mask {

/// What a call returns when an index would leave its array, or a loop's bound is too large.
constexpr int kOutOfRangeStatus = -4;

/// Whether `op` has an index, a bound or an amount of a shift that is not shown to be in range.
bool needsGuard(Operation *op, const Findings &findings, Language language);

/// Fails for an index that turns out to be sure to leave its array.
LogicalResult insertGuards(ModuleOp module, const Findings &findings, Language language);

/// Makes each loop that is like `range(p, p + n)` or `range(p, q)`, for a p that may be large,
/// count from 0. Returns whether there was one, which outdates the findings.
bool countFromZero(ModuleOp module, const Findings &findings);

InFlightDiagnostic refuseIndex(Operation *access, Interval index);

} // namespace maskc::mask
