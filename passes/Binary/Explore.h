//===- Explore.h - Every path through the entry and the random source -----===//

#pragma once

#include "passes/Binary/Core.h"
#include "passes/Proof/Budget.h"

namespace maskc::binary {

enum class Way {
  /// Leaf by leaf, and paths that meet become one.
  Joined,
  /// The same, but apart for each value of a `Choice` that is compared, such as a loop's bound.
  ByCases,
  /// Leaf by leaf, and each path alone.
  Apart,
  /// Each path is one circuit, whatever the hints say.
  AsOneLeaf,
};

/// Follows the entry, with each call of the random source both succeeding and failing.
void exploreEntry(const Firmware &firmware, const m4::Model &model, const proof::Budget &budget,
                  Way way, Observations &seen);

/// Follows maskc_rng_fill both ways at every branch, until no new secret stands anywhere.
void exploreFill(const Firmware &firmware, const m4::Model &model, Observations &seen);

} // namespace maskc::binary
