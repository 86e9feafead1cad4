//===- LoadRuns.h - Where a load would follow another ---------------------===//
// A load takes two cycles, but one straight after another load.

#pragma once

#include "dialect/M4/M4.h"

namespace maskc::m4 {

struct EarlierLoad {
  Operation *partner;
  /// What the instructions between the two read or write.
  RegisterSet touched;
};

/// The nearest load that the allocated `load` could follow, without passing `barrier`.
std::optional<EarlierLoad> earlierLoad(Operation *load, Operation *barrier);

} // namespace maskc::m4
