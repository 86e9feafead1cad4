//===- Products.h - Gadgets whose products take many steps ----------------===//
// Such as those in GF(2^n). They have too many probes to search, and too many bits to enumerate.

#pragma once

#include "verifier/prover/Budget.h"
#include "verifier/prover/Circuit.h"

namespace maskc::proof {

/// Proves `property` against a stronger adversary that has fewer choices. False says nothing. For
/// probing security, `circuit` has no probes on outputs, and `outputs` has them.
bool provesByProducts(const Circuit &circuit, Property property, ArrayRef<Probe> outputs,
                      const Budget &budget);

} // namespace maskc::proof
