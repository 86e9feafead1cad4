//===- Explore.h - Every path through the entry and the random source -----===//

#pragma once

#include "verifier/checker/Core.h"
#include "verifier/prover/Budget.h"

namespace maskc::checker {

/// From the quickest to the most exact.
enum class Way {
  /// Paths that meet become one, and a loop that is long, or may be, gets an invariant.
  Summarised,
  /// The same, with guessed leaves in place of hinted ones: one for each call that the entry makes,
  /// and one for each iteration of its outermost loops.
  Split,
  /// Only a loop that may be very long gets an invariant.
  Unrolled,
  /// Each path alone. What it finds is real, but there may be too many to follow them all.
  Apart,
  /// Each path is one circuit, whatever the hints say.
  AsOneLeaf,
};

/// Follows the entry, with each call of the random source both succeeding and failing.
void exploreEntry(const Program &program, const leakage::Model &model, const proof::Budget &budget,
                  Way way, Observations &seen);

/// Follows maskc_rng_fill both ways at every branch, until no new secret stands anywhere.
void exploreFill(const Program &program, const leakage::Model &model, const proof::Budget &budget,
                 Observations &seen);

/// Follows the two functions of the generator, for any state and any count up to `mostWords`.
void exploreGenerator(const Program &program, const leakage::Model &model,
                      const proof::Budget &budget, uint32_t mostWords, Observations &seen);

} // namespace maskc::checker
