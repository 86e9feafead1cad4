//===- Products.h - Gadgets whose products take many steps ----------------===//
// Such as those in GF(2^n). They have too many probes to search, and too many bits to enumerate.

#pragma once

#include "verifier/prover/Budget.h"
#include "verifier/prover/Circuit.h"

namespace maskc::proof {

/// Proves `property` against a stronger adversary that has fewer choices. False says nothing. It
/// may then have narrowed some sums of `circuit`, which changes no value and no probe.
bool provesByProducts(Circuit &circuit, Property property, const Budget &budget);

} // namespace maskc::proof
