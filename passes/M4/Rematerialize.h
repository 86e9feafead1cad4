//===- Rematerialize.h - Loads that can be repeated instead of spilled ----===//
// Spilling a secret takes two stores, the first of which zeroes the slot. A word that is still in
// its array needs neither.

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

/// For two accesses to arrays. A narrow one moves its whole word.
bool mayShareAWord(const Form &one, const Form &other);

/// Gives a `remat` number to each load of a word that stays in memory up to its last use.
void markRematerializableLoads(FuncOp function);

/// Null unless `op` is a load that may be rematerialised.
inline IntegerAttr rematNumberOf(Operation *op) {
  auto load = dyn_cast_if_present<LdrOp>(op);
  return load ? load.getRematAttr() : nullptr;
}

/// The load of `value`, if it may be repeated. Its base must then live as long as `value` does.
inline LdrOp rematerializableLoadOf(Value value) {
  return rematNumberOf(value.getDefiningOp()) ? value.getDefiningOp<LdrOp>() : nullptr;
}

} // namespace maskc::m4
