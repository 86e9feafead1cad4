//===- Explore.h - Every path through the entry and the random source -----===//

#pragma once

#include "verifier/checker/Core.h"
#include "verifier/prover/Budget.h"

namespace maskc::checker {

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
void exploreEntry(const Program &program, const leakage::Model &model, const proof::Budget &budget,
                  Way way, Observations &seen);

/// Follows maskc_rng_fill both ways at every branch, until no new secret stands anywhere.
void exploreFill(const Program &program, const leakage::Model &model, Observations &seen);

} // namespace maskc::checker
