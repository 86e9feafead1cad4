//===- Placement.h - Where the caller may put the entry's arguments -------===//

#pragma once

#include "dialect/Upstream.h"

namespace maskc::mask {

/// What the entry returns, with nothing touched, if an argument is misaligned or two overlap.
constexpr int32_t kMisplacedStatus = -5;

struct Placement {
  /// Of all rows with their padding, so a whole number of words. It is 0 for a length at run time.
  uint32_t bytes;
  unsigned elementBytes;
  /// Whether it may have any address: public bytes of run-time length.
  bool isUnaligned;
  /// The earlier arguments that it must not overlap: where both lengths are fixed, and the others.
  SmallVector<unsigned> apartFrom, apartAtRunTimeFrom;
};

/// One for each argument of the entry, or none without a `mask.interface` on `op` or its module.
SmallVector<Placement> placementsOf(Operation *op);

} // namespace maskc::mask
