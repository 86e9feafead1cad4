//===- Openings.h - Leaves that add up the shares of a secret -------------===//
// A simulator of `declassify` may know the secret, which is public from then on. One of `recombine`
// may know it for the price of share index 0, where it lies from then on. That price is right only
// if the secret is x less the fresh shares 1 to n-1, so that it is uniform as long as one of those
// is not needed. The caller must show that, with verifier/conversions/Conversions.h.

#pragma once

#include "verifier/prover/Circuit.h"

namespace maskc::proof {

/// Lets a simulator know the secret of each input.
void openInputs(Circuit &circuit);

/// Lets it know `value`. Fails unless that is a sum of input shares, at most one of each index.
LogicalResult openSum(Circuit &circuit, NodeId value);

/// Writes the share of index `replaced` of each opening in terms of the others and of the secret.
Tuple withSecretsKnown(const Circuit &circuit, const Tuple &tuple, unsigned replaced);

/// Whether a set of probes that has no simulator under any such choice has none at all.
bool opensExactly(const Circuit &circuit, Property property);

/// If the outputs are the fresh shares of a conversion, makes them inputs and returns true. Without
/// inputs any leaf is PINI, but the conversion needs each probe to see only one of these indices.
bool takeFreshSharesAsInputs(Circuit &circuit);

} // namespace maskc::proof
