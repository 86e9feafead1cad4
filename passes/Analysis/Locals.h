//===- Locals.h - Where a function's arrays lie in its frame --------------===//

#pragma once

#include "dialect/Mask/Mask.h"

namespace maskc::mask {

/// Arrays that are never in use together share their memory. Each array of several shares is
/// zeroed before its first use, so no share of one overwrites a share of another.
struct Locals {
  /// With `elementBytes`, only the arrays whose elements have that size.
  explicit Locals(func::FuncOp function, std::optional<unsigned> elementBytes = std::nullopt);

  DenseMap<Value, uint32_t> offsets;
  uint32_t bytes = 0;
};

} // namespace maskc::mask
