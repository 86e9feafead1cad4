//===- Sample.h - Seeks a leak in sets that are too large to enumerate ----===//
// The circuit runs on random masks, for two assignments of its inputs that a simulator could not
// tell apart. If the probed words are distributed differently, that is a leak. Finding no
// difference proves nothing.

#pragma once

#include "verifier/prover/Decide.h"

namespace maskc::proof {

struct OpenSet {
  /// By their positions in the circuit.
  SmallVector<size_t> probes;
  Allowance allowance;
};

struct Sampled {
  /// The runs for each assignment.
  size_t runs = 0;
  const OpenSet *leaking = nullptr;
  SmallVector<Evidence, 0> evidence;
};

Sampled sampleSets(const Circuit &circuit, ArrayRef<OpenSet> sets, const Budget &budget);

} // namespace maskc::proof
