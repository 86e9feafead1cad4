//===- Batch.h - A batch of equal gates costs what one gate costs ---------===//
// Values that share no random word are independent for any inputs, so a set of probes needs the
// shares that its view of each such part needs. Two parts that are equal but for the names of their
// inputs, and are seen by the same probes, need the same indices. One of them says it all.
//
// Parts that differ stay together in one circuit: each may need another index for the same probe.

#pragma once

#include "verifier/prover/Budget.h"
#include "verifier/prover/Circuit.h"

namespace maskc::proof {

/// Leaves a circuit that is NI, SNI or PINI exactly if the whole is. It is not so for probing
/// security, where the shares of an input are not independent. Once the time is spent, it drops no
/// more.
void dropRepeatedParts(Circuit &circuit, Property property, const Budget &budget);

} // namespace maskc::proof
