//===- Multiplexers.h - Masks that pass through multiplexers --------------===//
// A PINI gate computes m = w ^ x y as (~x & w) ^ (x & (y ^ w)). That hides from the search that w
// is only ever added, so it would have to enumerate. But the two halves are ~x & m and x & m. So
// the sum is written as m, and a probe on a half gets x and m, which reveal more.

#pragma once

#include "verifier/prover/Decide.h"

namespace maskc::proof {

/// Whether `circuit` has multiplexers, and `property` against those stronger probes.
bool provesByMultiplexers(const Circuit &circuit, Property property, Budget budget);

} // namespace maskc::proof
