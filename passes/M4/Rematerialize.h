//===- Rematerialize.h - Loads that can be repeated instead of spilled ----===//
// A spill of a secret is two stores, one of zero. A word that is still in its array needs neither.

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

/// Whether `op` may change what `load` reads from an array.
bool mayOverwrite(Operation *op, Operation *load);

/// Gives a `fetch` number to each load of a word that stays in memory up to its last use.
void markRefetchable(FuncOp function);

/// The load of `value`, if it may be repeated. Its base must then live as long as `value` does.
LdrOp fetchOf(Value value);

} // namespace maskc::m4
