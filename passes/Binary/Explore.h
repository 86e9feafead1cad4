//===- Explore.h - Every path through the entry and the random source -----===//

#pragma once

#include "passes/Binary/Core.h"
#include "passes/Proof/Budget.h"

namespace maskc::binary {

/// Follows the entry, with each call of the random source both succeeding and, once, failing.
/// With `asOneLeaf`, it ignores the hints about leaves and lifts all of it.
void exploreEntry(const Firmware &firmware, const m4::Model &model, const proof::Budget &budget,
                  bool asOneLeaf, Observations &seen);

/// Follows maskc_rng_fill both ways at every branch, until no new secret stands anywhere.
void exploreFill(const Firmware &firmware, const m4::Model &model, Observations &seen);

} // namespace maskc::binary
