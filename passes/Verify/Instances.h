//===- Instances.h - The entry for sample values of its public inputs -----===//
// For finding a witness, in a time that does not depend on any length. Of a long loop only a few
// iterations are run. Whatever the others may have changed is left out of all probes, so each probe
// that remains sees exactly what it would see in the whole.

#pragma once

#include "passes/Verify/SourceCircuit.h"
#include "verifier/prover/Budget.h"

namespace maskc::proof {

struct Instance {
  SourceCircuit circuit;
  /// The public inputs and the declassified values that it assumes, by name.
  SmallVector<std::pair<std::string, uint32_t>> publicValues;

  /// The same for the same `number`. The lowest ones have the simplest values.
  static Instance of(func::FuncOp entry, unsigned number, const Budget &budget);
};

} // namespace maskc::proof
