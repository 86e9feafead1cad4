//===- Extract.h - Runs code on symbols, to get its circuit ---------------===//
// Requires: mask-inline, mask-form-sharewise and mask-expand-gadgets{keep-sharewise} have run.

#pragma once

#include "passes/Verify/Leaves.h"
#include "passes/Verify/SourceCircuit.h"
#include "verifier/prover/Budget.h"

namespace maskc::proof {

/// What a recombining leaf gives: the sum that it computes, or a random word, which the theorem
/// says that the sum is to any one probe.
enum class Recombined { AsComputed, AsRandom };

/// `code` is a leaf, or a function whose arguments are arrays. Loops are unrolled and calls are
/// followed, as far as the budget allows. An array is one group of inputs for a leaf, as it
/// is one wire to its neighbours; for a function, each element is a group.
SourceCircuit extract(Operation *code, const Budget &budget,
                      Recombined recombined = Recombined::AsComputed);

} // namespace maskc::proof
