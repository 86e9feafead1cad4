//===- Parity.h - Short circuits for linear maps over GF(2) ---------------===//

#pragma once

#include "passes/Utils/WordBuilder.h"

namespace maskc::mask {

/// A word whose bit j is the parity of `input & masks[j]`.
Value buildParities(WordBuilder &b, Value input, ArrayRef<int64_t> masks);

} // namespace maskc::mask
